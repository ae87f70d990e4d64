"""The columns of a pandas, Polars or PyArrow frame in memory, in the forms that the sources take."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import cast

import numpy as np
lazy import narwhals.stable.v2 as nw
lazy import pandas as pd
lazy import pyarrow as pa
lazy import pyarrow.compute as pc
lazy import pyarrow.parquet as pq

from pyeval.core.encoded_column import EncodedColumn
from pyeval.inputs.columns import is_instance_of, split_frame, to_column
from pyeval.inputs.factorization import factorize
from pyeval.io.cells import format_cell
from pyeval.io.columns import Column, build_duplicate_error, build_nested_error, count_matches, find_column
from pyeval.io.file_set import FRAME_NAME
from pyeval.io.label_parsing import check_value_count


class FrameColumns:
    """A frame's columns by name. The named levels of a pandas index count too, as in its Parquet file."""

    def __init__(self, frame: pd.DataFrame) -> None:
        is_arrow = is_instance_of(frame, "pyarrow", "Table")
        self._columns: list[object]
        self._columns, names = (
            (frame.columns, frame.column_names) if is_arrow else split_frame(frame) or ([], [])
        )
        if is_arrow and frame.schema.pandas_metadata:
            # These dictionaries have the order of pandas' categories, and not the order of appearance.
            self._columns = [
                column.to_pandas() if pa.types.is_dictionary(column.type) else column
                for column in frame.columns
            ]
        if is_instance_of(frame, "pandas", "DataFrame"):
            for level, name in enumerate(frame.index.names):
                if name is not None and name not in names:
                    self._columns.append(pd.Series(frame.index.get_level_values(level)))
                    names.append(name)
        self.header = list(map(str, names))

    def get_column(self, name: str) -> object:
        """Return the column called `name`. Raise `InputError` if there is none, or several that differ."""
        indexes = find_column(self.header, name, FRAME_NAME)
        first, *others = (convert_arrow_types(self._columns[index]) for index in indexes)
        if not all(first.equals(other) for other in others):
            raise build_duplicate_error(name, indexes, FRAME_NAME)
        return first

    def write_parquet(self, columns: Sequence[Column], path: Path) -> None:
        """Write those of `columns` that the frame has. The file gives the same result as the frame."""
        arrays = {}
        for column in columns:
            if count_matches(self.header, [column]):
                values = self.get_column(column.name)
                name = self.header[find_column(self.header, column.name, FRAME_NAME)[0]]
                arrays[name] = (
                    _to_arrow_levels(encode_cells(values, column))
                    if column.type.is_categorical
                    else _to_arrow(values)
                )
        # A file with only other columns gives the usual error for an absent one.
        pq.write_table(pa.table(arrays or {name: [None] for name in self.header}), path)


def convert_arrow_types(column: pd.Series) -> pd.Series:
    """Convert the Arrow types for which PyArrow has no dictionary encoding, or a wrong one."""
    is_arrow = is_instance_of(column, "pyarrow", "ChunkedArray", "Array")
    if not is_arrow and not hasattr(column.dtype, "pyarrow_dtype"):
        return column
    array = column if is_arrow else column.array.__arrow_array__()
    if array.type == pa.bool8():
        return array.cast(pa.int8()).cast(pa.bool_())
    if array.type in (pa.string_view(), pa.binary_view()):
        return array.cast(pa.large_string() if array.type == pa.string_view() else pa.large_binary())
    if pa.types.is_run_end_encoded(array.type):
        return pc.run_end_decode(array)
    if hasattr(array.type, "extension_name") or array.type in (pa.float16(), pa.null()):
        return array.to_pandas()
    return column


def encode_cells(values: object, column: Column) -> EncodedColumn[str]:
    """Factorize a label, group or identifier column, with each distinct value as a cell's text."""
    series = to_column(values, f"Column {column.name!r}")
    if isinstance(series, np.ndarray):
        is_nested = (
            series.dtype.kind == "O" and len(series) and isinstance(series[0], (list, dict, np.ndarray))
        )
        is_float32 = series.dtype == np.float32
    else:
        is_nested, is_float32 = series.dtype.is_nested(), series.dtype == nw.Float32
    if is_nested:
        raise build_nested_error(column.name, FRAME_NAME)
    encoded = factorize(series, f"Column {column.name!r}")
    check_value_count(len(encoded.values) // 4, column)

    def format_value(value: Hashable) -> str:
        return format_cell(np.float32(cast(float, value)) if is_float32 else value)

    return encoded.map_values(format_value)


def is_text(values: object) -> bool:
    """Return whether a column of scores or weights holds text, which needs the parser for files."""
    series = to_column(values, "scores")
    if not isinstance(series, np.ndarray):
        return series.dtype in (nw.String, nw.Categorical, nw.Enum)
    return series.dtype.kind == "O" and str in set(map(type, series))


def _to_arrow_levels(encoded: EncodedColumn[str]) -> pa.Array:
    texts = pa.array(encoded.values, pa.string()).take(encoded.get_codes())
    if not encoded.declared:
        return texts
    levels = pa.array(encoded.declared, pa.string())
    return pa.DictionaryArray.from_arrays(pc.index_in(texts, levels), levels, ordered=encoded.is_ordered)


def _to_arrow(values: pd.Series) -> pa.Array:
    if is_instance_of(values, "pyarrow", "ChunkedArray", "Array"):
        return values
    if is_instance_of(values, "polars", "Series"):
        return values.to_arrow()
    try:
        return pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError:
        # Arrow has no column of mixed types.
        return pa.array(map(format_cell, values), pa.string())
