"""Validate a table that is already counted, given as an array or a data frame."""

from dataclasses import replace
from string import ascii_uppercase

import numpy as np
lazy import pandas as pd

from pyeval.core.arrays import FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import Label, parse_numbers
from pyeval.core.study_design import Sampling
from pyeval.inputs.columns import is_instance_of, split_frame
from pyeval.inputs.design import check_total
from pyeval.inputs.labels import (
    check_class_count,
    check_within_levels,
    is_explicit_order,
    match_label,
    to_levels,
)
from pyeval.inputs.numbers import to_numbers
from pyeval.inputs.table_orientation import check_orientation

# The names that pandas, R and spreadsheets give to a margin.
_MARGIN_NAMES = ("all", "sum", "total", "grand total")

type _Levels = tuple[Label, ...]


def tally_table(table: object, levels: object) -> ClassTally:
    """Return the tally of a square table with predictions in rows."""
    matrix = _to_square_matrix(table)
    check_orientation(*get_axis_titles(table) or ("", ""))
    given_levels = None if levels is None else to_levels(levels)
    axis_labels = _get_axis_labels(table, given_levels)
    rows, columns = axis_labels or (given_levels or _generate_names(len(matrix)),) * 2
    if len(rows) != len(matrix):
        raise InputError(t"{Parameter('levels')} names {len(rows)} classes, but the table has {len(matrix)}.")
    _check_no_margins(matrix, rows)
    ordered = given_levels or columns
    check_within_levels(columns, ordered)
    # A table scaled to proportions and back differs from its counts by rounding error only.
    rounded = np.rint(matrix)
    has_counts = bool((np.abs(matrix - rounded) <= 1e-14 * rounded).all())
    tally = ClassTally.from_matrix(
        ordered, _reindex_matrix(rounded if has_counts else matrix, rows, columns, ordered)
    )
    return replace(
        tally,
        sampling=Sampling("frequency" if has_counts else "sampling"),
        declared=ordered,
        is_ordered=given_levels is not None or axis_labels is None or _has_ordered_axis(table, columns),
    )


def _has_ordered_axis(table: object, columns: _Levels) -> bool:
    """Return whether a frame's columns are in the user's order. Numeric grades are spaced by value."""
    if getattr(getattr(table, "columns", None), "ordered", False):
        return True
    return is_explicit_order(columns) and parse_numbers(columns) is None


def _reindex_matrix(matrix: FloatArray, rows: _Levels, columns: _Levels, levels: _Levels) -> FloatArray:
    if rows == columns == levels:
        return matrix
    index_by_level = {level: index for index, level in enumerate(levels)}
    reindexed = np.zeros((len(levels), len(levels)))
    reindexed[np.ix_(*([index_by_level[label] for label in axis] for axis in (rows, columns)))] = matrix
    return reindexed


def get_axis_titles(table: pd.DataFrame) -> tuple[str, str] | None:
    """Return a pandas frame's axis names, or None if it has only the placeholders of `pandas.crosstab`."""
    if not is_instance_of(table, "pandas", "DataFrame"):
        return None
    row, column = table.index.name, table.columns.name
    if row in (None, "row_0") and column in (None, "col_0"):
        return None
    return "" if row is None else str(row), "" if column is None else str(column)


def _to_square_matrix(table: object) -> FloatArray:
    array = np.array(table, dtype=object) if isinstance(table, (list, tuple)) else np.asanyarray(table)
    if array.ndim != 2:
        raise InputError(
            f"data has shape {array.shape} and there is no reference. "
            "Give predicted labels and then true labels, or one square table."
        )
    if array.shape != (len(array), len(array)) or len(array) < 2:
        raise InputError(
            f"The table has shape {array.shape}; it must be square, with two or more classes. "
            "Add a row and a column for every class, or give the two label columns."
        )
    check_class_count(len(array), "The table")
    values, missing = to_numbers(np.ravel(array), "The table")
    if missing is not None:
        raise InputError(
            f"The table has {np.count_nonzero(missing)} missing cells. Write 0 for an empty cell."
        )
    matrix = values.astype(np.float64).reshape(array.shape)
    for extreme in (matrix.min(), matrix.max()):
        if not 0 <= extreme < np.inf:
            raise InputError(f"The table holds {extreme:g}. Cells must be finite and not negative.")
    check_total(matrix.sum(), "The table's cells")
    return matrix


def _get_axis_labels(table: pd.DataFrame, given_levels: _Levels | None) -> tuple[_Levels, _Levels] | None:
    """Return a frame's row and column labels, or None if it has none."""
    if (frame := split_frame(table)) is None:
        return None
    columns = to_levels(frame[1], "The table's columns")
    if not is_instance_of(table, "pandas", "DataFrame"):
        return columns, columns
    rows = to_levels(table.index, "The table's rows")
    # A default RangeIndex may not name the classes, but pandas also stores the labels 0, 1, ... as one.
    has_default_rows, has_default_columns = (
        isinstance(axis, pd.RangeIndex) and axis[0] == 0 and axis.name is None
        for axis in (table.index, table.columns)
    )
    if (
        has_default_rows
        and has_default_columns
        and given_levels is not None
        and set(given_levels) != set(columns)
    ):
        return None
    # In a table read from a file, the rows may be numbers and the header their text.
    row_labels = set(rows)
    matches = [column if column in row_labels else match_label(column, rows) for column in columns]
    if set(matches) == row_labels:
        return rows, tuple(label for label in matches if label is not None)
    if has_default_rows or has_default_columns:
        return (columns, columns) if has_default_rows else (rows, rows)
    raise InputError(
        f"The table's rows are {format_values(rows)} but its columns are {format_values(columns)}. "
        "Give both axes the same classes, or give the two label columns."
    )


def _generate_names(class_count: int) -> _Levels:
    """Return R's names for an unnamed table: A to Z, then A1 to Z1, and so on."""
    return tuple(f"{ascii_uppercase[index % 26]}{index // 26 or ''}" for index in range(class_count))


def _check_no_margins(matrix: FloatArray, labels: _Levels) -> None:
    if str(labels[-1]).casefold() in _MARGIN_NAMES and np.allclose(matrix[:-1].sum(axis=0), matrix[-1]):
        raise InputError(f"The table's last row and column, {labels[-1]!r}, are totals. Drop them.")
