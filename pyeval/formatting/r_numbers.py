"""Numbers as R rounds and formats them, derived from its output."""

import math
import sys
from collections.abc import Sequence

from pyeval.core.labels import Label

# R has two missing values and prints them differently. Here None is its NA.
type Number = float | None


def round_decimals(value: float, decimals: int) -> float:
    """Round as R's `round` does: to the nearer of the two candidates as doubles, and the even one on a tie.

    >>> round_decimals(0.0375, 3), round(0.0375, 3)
    (0.038, 0.037)
    """
    if not math.isfinite(value) or value == 0 or decimals + math.log10(abs(value)) > 15:
        return value
    magnitude, scale = abs(value), 10.0**decimals
    steps = math.floor(magnitude * scale)
    below, above = steps / scale, math.ceil(magnitude * scale) / scale
    rounds_up = above - magnitude < magnitude - below or (
        above - magnitude == magnitude - below and steps % 2 == 1
    )
    return math.copysign(above if rounds_up else below, value)


def _count_digits_and_exponent(value: float, digits: int) -> tuple[int, int]:
    """Return the significant digits, at most `digits`, that `value` needs, and its power of ten."""
    mantissa, exponent = f"{abs(value):.{digits - 1}e}".split("e")
    return max(1, len(mantissa.replace(".", "").rstrip("0"))), int(exponent)


def format_vector(values: Sequence[Number], digits: int) -> list[str]:
    """Format as R's `format` does: one notation, decimal count and width for all `values`.

    >>> format_vector([0.84946237, 0.05427, None], 4)
    ['0.84946', '0.05427', '     NA']
    """
    finite = {value for value in values if value is not None and math.isfinite(value)}
    format_spec, width = "", 0
    if finite:
        representations = [(*_count_digits_and_exponent(value, digits), value < 0) for value in finite]
        decimals = max(0, *(digit_count - exponent - 1 for digit_count, exponent, _ in representations))
        integer_width = max(
            max(exponent + 1, 1) + is_negative for _, exponent, is_negative in representations
        )
        fixed_width = integer_width + (decimals + 1 if decimals else 0)
        max_digit_count = max(digit_count for digit_count, _, _ in representations)
        exponent_width = 5 if any(abs(exponent) >= 100 for _, exponent, _ in representations) else 4
        scientific_width = (min(finite) < 0) + max_digit_count + (max_digit_count > 1) + exponent_width
        format_spec = f".{decimals}f" if fixed_width <= scientific_width else f".{max_digit_count - 1}e"
        width = min(fixed_width, scientific_width)
    # Adding 0.0 turns a negative zero into 0.
    texts = [
        "NA" if value is None else "NaN" if math.isnan(value) else format(value + 0.0, format_spec)
        for value in values
    ]
    width = max(width, *map(len, texts))
    return [text.rjust(width) for text in texts]


def format_scalar(value: Number) -> str:
    """Format as R's `as.character` does: up to 15 significant digits, in the shorter notation."""
    return format_vector([value], 15)[0]


def format_p_values(p_values: Sequence[float], digits: int) -> list[str]:
    """Format as R's `format.pval` does, where each value affects the format of the others.

    >>> format_p_values([3.6e-21, 0.85513214], 4)
    ['<2e-16', '0.8551']
    """
    epsilon = sys.float_info.epsilon
    large_values = [p for p in p_values if p >= epsilon]
    lowest_fixed_exponent = -4 if digits > 1 else -3
    fixed = [p for p in large_values if math.floor(math.log10(p)) >= lowest_fixed_exponent]
    texts: dict[float, str] = {}
    for group in (fixed, [p for p in large_values if p not in fixed]):
        if group:
            texts.update(zip(group, format_vector(group, digits), strict=True))
    digit_count = max(1, digits - 2)
    max_width = max(map(len, texts.values()), default=None)
    if max_width is not None and digit_count > 1 and digit_count + 6 > max_width:
        digit_count = max(1, max_width - 7)
    space = " " if digit_count > 1 or (max_width is not None and max_width > 6) else ""
    bound = f"<{space}{format_vector([epsilon], digit_count)[0]}"
    return ["NA" if math.isnan(p) else texts.get(p, bound) for p in p_values]


def format_label(label: Label) -> str:
    """Return `label` as R prints a factor's level."""
    if isinstance(label, bool):
        return "TRUE" if label else "FALSE"
    if isinstance(label, float):
        # Past 15 digits R would give two classes one name.
        return format_scalar(label) if float(format_scalar(label)) == label else f"{label:.0f}"
    return str(label)


def format_positive_suffix(positive: Label | None) -> str:
    """Return the end of a one-line result, which names its positive class."""
    return "" if positive is None else f"; positive class {format_label(positive)}"
