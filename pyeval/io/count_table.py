"""Read a saved table of counts."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
lazy import pandas as pd

from pyeval.core.arrays import FloatArray
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label, sort_labels
from pyeval.inputs.labels import check_class_count
from pyeval.io.columns import Column, ColumnType
from pyeval.io.file_set import FileSource, open_files
from pyeval.io.label_parsing import CellParser
from pyeval.io.options import ReadOptions
from pyeval.io.table import Row, Table

_COUNT = re.compile(r"\s*[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*", re.ASCII)


type RowRole = Literal["predicted", "reference"]


def read_count_table(
    source: FileSource, rows: RowRole, options: ReadOptions, levels: Sequence[Label] | None = None
) -> tuple[pd.DataFrame | FloatArray, Sequence[Label] | None]:
    """Return a table of counts with predictions in rows, and `levels` in the type of its labels.

    `rows` says what the file has in its rows. The first row and column name the classes, unless
    `options.header` is False.

    >>> import io
    >>> table, _ = read_count_table(io.BytesIO(b",0,1\\n0,40,10\\n1,5,45\\n"), "reference", ReadOptions())
    >>> table.values.tolist()
    [[40.0, 5.0], [10.0, 45.0]]
    """
    parser = CellParser(options)
    has_names = options.header is not False
    with open_files(source, replace(options, header=has_names)) as files:
        if len(files.paths) > 1:
            raise InputError(
                f"A table of counts is one file, but {source} has {len(files.paths):,}. Name one."
            )
        [table] = files.iter_tables([])
        row_names, counts = [], []
        for row in table.iter_rows(range(len(table.header))):
            row_names.append(row[0])
            check_class_count(max(len(row_names), len(row) - has_names), table.name)
            counts.append(_parse_counts(row[has_names:], table, len(row_names)))
    if not counts or not len(counts[0]):
        raise InputError(f"{table.name} has no counts. Give a table with a row and a column for each class.")
    matrix = np.array(counts)
    if not has_names:
        return matrix if rows == "predicted" else matrix.T, levels and parser.parse_levels(levels)
    row_labels, column_labels = _parse_names(row_names, table.header[1:], parser)
    has_numeric_corner = _COUNT.fullmatch(table.header[0]) and options.header is None
    if has_numeric_corner or not set(row_labels) & set(column_labels):
        raise InputError(
            t"The first row and column of {table.name} do not look like the names of the same classes. Pass "
            t"{Parameter('header', False)} if the file holds only counts, or match the names with "
            t"{Parameter('label_map')}."
        )
    # `pandas.crosstab` has no column for a class that was never predicted.
    classes = list(dict.fromkeys([*column_labels, *row_labels]))
    if row_labels == sort_labels(row_labels) and column_labels == sort_labels(column_labels):
        classes = sort_labels(classes)
    frame = pd.DataFrame(matrix, row_labels, column_labels).reindex(
        index=classes, columns=classes, fill_value=0
    )
    _validate_no_margins(matrix, row_labels, column_labels, table.name)
    return frame if rows == "predicted" else frame.T, levels and parser.parse_levels(levels)


def _parse_counts(cells: Row, table: Table, row_number: int) -> FloatArray:
    if not all(map(str.isdecimal, cells)):
        thousands = rf"\s*[1-9]\d{{0,2}}[{',.' if table.may_group_digits else ','}]\d{{3}}\s*"
        for cell in cells:
            if not _COUNT.fullmatch(cell) or re.fullmatch(thousands, cell):
                raise InputError(
                    f"Data row {row_number:,} of {table.name} holds {cell[:60]!r}, which is not a count. "
                    "Write each count as a number without a thousands separator, and 0 in an empty cell."
                )
        cells = [cell.replace(",", ".") for cell in cells]
    return np.fromiter(map(float, cells), np.float64, len(cells))


def _parse_names(
    row_names: Sequence[str], column_names: Sequence[str], parser: CellParser
) -> list[list[Label]]:
    axes = {
        Column("row names", ColumnType.LABEL): row_names,
        Column("column names", ColumnType.LABEL): column_names,
    }
    results = []
    parsed = parser.parse_columns(
        {column: EncodedColumn(np.arange(len(cells)), cells) for column, cells in axes.items()}
    )
    for (name, _), encoded in parsed.items():
        labels = [label for code in encoded.get_codes() if (label := encoded.values[code]) is not None]
        if len(set(labels)) < len(encoded):
            raise InputError(
                t"The table's {name} have a blank or repeated class. Name each class once, or pass "
                t"{Parameter('header', False)} if the file holds only counts."
            )
        results.append(labels)
    return results


def _validate_no_margins(
    matrix: FloatArray, row_labels: Sequence[Hashable], column_labels: Sequence[Hashable], name: str
) -> None:
    for counts, labels, others in (
        (matrix, row_labels, column_labels),
        (matrix.T, column_labels, row_labels),
    ):
        is_sum = len(counts) > 2 and np.allclose(counts[:-1].sum(axis=0), counts[-1])
        if is_sum and (labels[-1] not in others or np.allclose(counts[:, :-1].sum(axis=1), counts[:, -1])):
            raise InputError(
                f"In {name}, {labels[-1]!r} is the sum of the other classes, so it looks like totals. Delete "
                "it."
            )
