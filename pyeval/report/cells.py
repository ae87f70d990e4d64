"""A table's cells as text, and the splitting of a wide table into parts that fit a page."""

from collections.abc import Callable, Mapping, Sequence

from pyeval.formatting.estimates import format_estimates
from pyeval.formatting.labels import escape_control_characters
from pyeval.formatting.numbers import UNDEFINED, format_count, format_p_value, format_upper_bound
from pyeval.report.document import Column, NumberFormat, Table, TextColumn

_FORMATTERS: Mapping[NumberFormat, Callable[[float], str]] = frozendict(
    {
        "count": format_count,
        "percent": "{:.1%}".format,
        "p_value": format_p_value,
        "upper_bound": format_upper_bound,
        "score": "{:.6g}".format,
        # A rounded cutoff could move a row to the other class.
        "cutoff": str,
    }
)


def format_cells(column: Column, min_decimals: int = 2) -> list[str]:
    """Return the values of `column` as single lines of text."""
    if isinstance(column, TextColumn):
        return [escape_control_characters(text) for text in column.values]
    if column.number_format == "estimate":
        return format_estimates(column.values, column.limits, min_decimals)
    formatter = _FORMATTERS[column.number_format]
    return [formatter(value) if value == value else UNDEFINED for value in column.values.tolist()]


def format_columns(table: Table, min_decimals: int = 2) -> list[list[str]]:
    """Return each column of `table` as its title followed by its cells."""
    return [
        [escape_control_characters(column.title), *format_cells(column, min_decimals)]
        for column in table.columns
    ]


def split_columns(widths: Sequence[int], key_count: int, max_width: int) -> list[list[int]]:
    """Return groups of column indexes whose `widths` sum to at most `max_width`, each led by the key columns.

    >>> split_columns([10, 30, 30, 30], key_count=1, max_width=80)
    [[0, 1, 2], [0, 3]]
    """
    keys = list(range(key_count))
    groups = [keys.copy()]
    for index in range(key_count, len(widths)):
        if groups[-1] != keys and sum(widths[i] for i in (*groups[-1], index)) > max_width:
            groups.append(keys.copy())
        groups[-1].append(index)
    return groups
