"""caret's printed report."""

import math
from collections.abc import Iterator, Mapping, Sequence

from pyeval.core.class_tally import ClassTally
from pyeval.formatting.r_layout import TextColumn, escape_as_r, get_display_width, iter_matrix, pad_text
from pyeval.formatting.r_numbers import (
    Number,
    format_label,
    format_p_values,
    format_scalar,
    format_vector,
    round_decimals,
)
from pyeval.stats.caret import Overall

_BLANK_ROW = ("", "")

# The binomial tail of a tiny table can lie exactly halfway between two roundings, as 11/32 = 0.34375 does.
# R's value is then one rounding error below or above, which decides its last digit. These are all the
# tails, by their no-information rate, for which that is visible with up to 8 digits.
_R_ROUND_DOWN_P_VALUES = {0.5: (11 / 32, 7 / 128, 163 / 256, 319 / 512), 0.25: (175 / 256,)}
_R_ROUND_UP_P_VALUES = {
    0.5: (5 / 16, 1 / 64, 9 / 256, 37 / 256, 93 / 256, 193 / 512, 1 / 1024, 1 / 4096),
    0.25: (1 / 256, 13 / 256),
}


def iter_report(
    tally: ClassTally,
    titles: tuple[str, str] | None,
    overall: Overall,
    by_class: Mapping[str, Sequence[Number]],
    positive: str | None,
    digits: int,
    width: int,
) -> Iterator[str]:
    """Yield the report in blocks of lines. `by_class` has the value of `positive`, or else of each class."""
    names = [format_label(level) for level in tally.levels]
    yield "Confusion Matrix and Statistics\n"
    yield from iter_matrix(names, _format_count_columns(tally, names), width, titles=titles)
    rows = _format_overall_rows(overall, digits)
    class_cells = [format_vector(values, digits) for values in zip(*by_class.values(), strict=True)]
    if positive is not None:
        rows += [_BLANK_ROW, *zip(by_class, class_cells[0], strict=True)]
        yield from _iter_named_values([*rows, _BLANK_ROW, ("'Positive' Class", positive), _BLANK_ROW], width)
        return
    yield "\nOverall Statistics"
    yield from _iter_named_values(rows, width)
    yield "\nStatistics by Class:\n"
    columns = [
        TextColumn.from_cells(f"Class: {name}", cells) for name, cells in zip(names, class_cells, strict=True)
    ]
    yield from iter_matrix(list(by_class), columns, width)


def _format_count_columns(tally: ClassTally, names: Sequence[str]) -> list[TextColumn]:
    weights = tally.weights.tolist()
    has_empty_cells = len(weights) < len(names) ** 2
    distinct = sorted({*weights, 0.0} if has_empty_cells else set(weights))
    if all(weight.is_integer() for weight in distinct):
        width = len(f"{distinct[-1]:.0f}")
        texts = [f"{weight:{width}.0f}" for weight in distinct]
    else:
        texts = format_vector(distinct, 7)
    text_by_weight = dict(zip(distinct, texts, strict=True))
    cells: list[dict[int, str]] = [{} for _ in names]
    for row, column, weight in zip(tally.predicted.tolist(), tally.reference.tolist(), weights, strict=True):
        cells[column][row] = text_by_weight[weight]
    return [TextColumn(name, column, texts[0]) for name, column in zip(names, cells, strict=True)]


def _format_overall_rows(overall: Overall, digits: int) -> list[tuple[str, str]]:
    def format_rounded(value: float, undefined: str) -> str:
        return undefined if math.isnan(value) else format_scalar(round_decimals(value, digits))

    accuracy_p_value, mcnemar_p_value = format_p_values(
        [_match_r_rounding(overall), overall.McnemarPValue], digits
    )
    return [
        ("Accuracy", format_rounded(overall.Accuracy, "NaN")),
        (
            "95% CI",
            f"({format_rounded(overall.AccuracyLower, 'NA')}, {format_rounded(overall.AccuracyUpper, 'NA')})",
        ),
        ("No Information Rate", format_rounded(overall.AccuracyNull, "NA")),
        ("P-Value [Acc > NIR]", accuracy_p_value),
        _BLANK_ROW,
        ("Kappa", format_rounded(overall.Kappa, "NaN")),
        _BLANK_ROW,
        ("Mcnemar's Test P-Value", mcnemar_p_value),
    ]


def _match_r_rounding(overall: Overall) -> float:
    tail = round(overall.AccuracyPValue, 13)
    for tails, direction in ((_R_ROUND_DOWN_P_VALUES, 0), (_R_ROUND_UP_P_VALUES, 1)):
        if tail in tails.get(overall.AccuracyNull, ()):
            return math.nextafter(tail, direction)
    return overall.AccuracyPValue


def _iter_named_values(rows: Sequence[tuple[str, str]], width: int) -> Iterator[str]:
    names = [f"{name} :" if name else "" for name, _ in rows]
    values = [escape_as_r(value) for _, value in rows]
    name_width, value_width = max(map(len, names)), max(map(get_display_width, values))
    columns = [[name.rjust(name_width) for name in names], [pad_text(value, value_width) for value in values]]
    return iter_matrix(
        [""] * len(rows), [TextColumn.from_cells("", cells) for cells in columns], width, right=False
    )
