"""Class labels: their type, their order, and the default positive class."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

type Label = bool | int | float | str

MAX_CLASSES = 10_000

# Labels that name their own polarity, as (negative, positive).
_POLAR_PAIRS = (
    ("no", "yes"),
    ("n", "y"),
    ("false", "true"),
    ("f", "t"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("absent", "present"),
    ("否", "是"),
    ("阴性", "阳性"),
)
_OPPOSITES = dict(_POLAR_PAIRS) | {positive: negative for negative, positive in _POLAR_PAIRS}
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")


def parse_number(label: Label) -> Decimal | None:
    """Return the number that `label` is or spells, or None."""
    if not isinstance(label, str):
        return Decimal(label)
    return Decimal(label) if _NUMBER.fullmatch(label.strip()) else None


def parse_numbers(labels: Sequence[Label]) -> list[Decimal] | None:
    """Return the numbers that `labels` are or spell, or None unless each is a different number."""
    numbers = [number for label in labels if (number := parse_number(label)) is not None]
    return numbers if len(set(numbers)) == len(labels) else None


def sort_labels(labels: Iterable[Label]) -> list[Label]:
    """Sort numbers by value, then text ignoring case first, identically in every locale."""

    def get_key(label: Label) -> tuple[int, float] | tuple[int, str, str, str]:
        return (1, label.casefold(), label.swapcase(), label) if isinstance(label, str) else (0, label)

    return sorted(labels, key=get_key)


def get_default_positive(levels: Sequence[Label]) -> Label | None:
    """Return the positive class that two labels imply: the larger number, or the second of a polar pair.

    >>> [get_default_positive(pair) for pair in [(0, 1), ("Yes", "No"), ("10", "2"), ("ham", "spam")]]
    [1, 'Yes', '10', None]
    """
    if len(levels) != 2:
        return None
    first, second = levels
    if not isinstance(first, str) and not isinstance(second, str):
        return max(first, second)
    if numbers := parse_numbers(levels):
        return first if numbers[0] > numbers[1] else second
    words = tuple(str(level).strip().casefold() for level in levels)
    return second if words in _POLAR_PAIRS else first if words[::-1] in _POLAR_PAIRS else None


def get_opposite_label(label: Label) -> Label | None:
    """Return the other class that a single label implies, in the same type and letter case, or None.

    >>> [get_opposite_label(label) for label in (0, -1, True, "No", "POS", "1", "ham")]
    [1, 1, False, 'Yes', 'NEG', '0', None]
    """
    if isinstance(label, bool):
        return not label
    if (number := parse_number(label)) is not None:
        if number not in (-1, 0, 1):
            return None
        return f"{int(number != 1)}" if isinstance(label, str) else int(number != 1)
    word = str(label).strip()
    if (opposite := _OPPOSITES.get(word.casefold())) is None:
        return None
    return opposite.upper() if word.isupper() else opposite.title() if word.istitle() else opposite


def resolve_levels(observed: Iterable[Label], declared: Sequence[Label] = ()) -> tuple[Label, ...]:
    """Return the declared levels, then the other observed labels, sorted. One label brings its opposite."""
    known = set(declared)
    levels = (*declared, *sort_labels(label for label in dict.fromkeys(observed) if label not in known))
    if len(levels) == 1 and (opposite := get_opposite_label(levels[0])) is not None:
        return tuple(sort_labels([levels[0], opposite]))
    return levels
