"""Parquet, with the columns that directories such as `region=north` supply."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import repeat
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import types

from pyeval.core.errors import InputError
from pyeval.inputs.labels import is_explicit_order
from pyeval.io.cells import format_cell
from pyeval.io.columns import ColumnType, build_nested_error, count_matches, normalize_column_name
from pyeval.io.table import EmptyFileError, Layout, Levels, Row, Scan, Table, TableRequest

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class ParquetTable(Table):
    """A Parquet file. PyArrow reads its schema, since DuckDB drops categories and extension types."""

    def __init__(self, request: TableRequest) -> None:
        super().__init__(request)
        with self._open() as file:
            self._schema, self._row_count = file.schema_arrow, file.metadata.num_rows
        stored_names = self._schema.names
        # The innermost directory takes precedence, and a stored column over any directory.
        parts = [part.partition("=") for part in request.path.absolute().parent.parts if "=" in part]
        partitions = {
            unquote(key): "" if value == _NULL_PARTITION else unquote(value) for key, _, value in parts
        }
        normalized_names = set(map(normalize_column_name, stored_names))
        partitions = {
            key: value
            for key, value in partitions.items()
            if normalize_column_name(key) not in normalized_names
        }
        self.header = [*stored_names, *partitions]
        self._constants = dict(enumerate(partitions.values(), len(stored_names)))
        if not self._row_count and not count_matches(self.header, request.columns):
            raise EmptyFileError
        for column in request.columns:
            index = self.find_indexes([column.name])[0][0]
            is_scalar = index in self._constants or not types.is_nested(self._schema.field(index).type)
            if not is_scalar and column.type is not ColumnType.NUMBER_LIST:
                raise build_nested_error(column.name, self.name)

    @contextmanager
    def _open(self) -> Iterator[pq.ParquetFile]:
        with self.request.path.open("rb") as stream:
            try:
                file = pq.ParquetFile(stream, pre_buffer=False, page_checksum_verification=True)
                extensions = (
                    (field.metadata or {}).get(b"ARROW:extension:name", b"") for field in file.schema_arrow
                )
                if any(name.startswith(b"pandas.") for name in extensions):
                    # Periods and intervals are plain integers and structs until pandas registers its types.
                    import_module("pandas.core.arrays.arrow.extension_types")
                    file = pq.ParquetFile(stream, pre_buffer=False, page_checksum_verification=True)
                yield file
            except MemoryError:
                raise
            except (pa.ArrowException, OSError, UnicodeError, OverflowError) as error:
                raise InputError(
                    f"{self.name} is a damaged or truncated Parquet file ({str(error).strip()}). Copy it "
                    "again."
                ) from error

    def _iter_columns(self, indexes: Sequence[int]) -> Iterator[tuple[int, dict[int, pa.Array]]]:
        """Yield the row count and the stored columns of each batch."""
        names = self._schema.names
        selected = {names[index] for index in indexes if index not in self._constants}
        # PyArrow selects by name, and reads a dot as a path into a struct.
        is_selectable = len(set(names)) == len(names) and not any("." in name for name in names)
        with self._open() as file:
            for batch in file.iter_batches(columns=list(selected) if is_selectable else None):
                stored = (index for index in indexes if index not in self._constants)
                yield len(batch), {index: batch[names[index] if is_selectable else index] for index in stored}

    def iter_rows(self, indexes: Sequence[int]) -> Iterator[Row]:
        total = 0
        numbers = [column.name for column in self.request.columns if column.type.is_number]
        number_indexes = {matches[0] for matches in self.find_indexes(numbers)}
        for row_count, arrays in self._iter_columns(indexes):
            total += row_count
            columns = (
                format_array(arrays[index], index in number_indexes)
                if index in arrays
                else repeat(self._constants[index], row_count)
                for index in indexes
            )
            yield from zip(*columns, strict=True)
        if total != self._row_count:
            raise InputError(
                f"{self.name} is damaged: it declares {self._row_count:,} rows and holds {total:,}."
            )

    def read_levels(self, index: int) -> Levels:
        if index in self._constants:
            return Levels()
        if not types.is_dictionary((field := self._schema.field(index)).type):
            return self._read_integer_levels(index) if types.is_integer(field.type) else Levels()
        # The dictionary of a Polars Categorical is a pool of strings in order of appearance.
        if any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ()):
            return Levels()
        _, arrays = next(self._iter_columns([index]), (0, {}))
        values = tuple(format_array(arrays[index].dictionary)) if arrays else ()
        # Arrow's own dictionaries are in order of appearance, while pandas and R keep the user's order.
        has_user_order = bool({b"pandas", b"r"} & set(self._schema.metadata or ())) and is_explicit_order(
            values
        )
        return Levels(values, field.type.ordered or has_user_order)

    def _read_integer_levels(self, index: int) -> Levels:
        """Return a pandas categorical's integer levels if all occur. The file stores only their count."""
        category_counts = {
            column["field_name"]: column["metadata"]["num_categories"]
            for column in (self._schema.pandas_metadata or {}).get("columns", ())
            if column["pandas_type"] == "categorical"
        }
        if (count := category_counts.get(self._schema.names[index])) is None:
            return Levels()
        values = {
            value
            for _, arrays in self._iter_columns([index])
            for value in arrays[index].drop_null().unique().to_pylist()
        }
        return Levels(tuple(map(str, sorted(values))), is_ordered=True) if len(values) == count else Levels()

    def build_scan(self, indexes: Sequence[int]) -> Scan | None:
        fields = {index: self._schema.field(index) for index in indexes if index not in self._constants}
        value_types = {index: _get_value_type(field.type) for index, field in fields.items()}
        if not all(map(_is_read_by_duckdb, value_types.values())):
            return None
        # DuckDB matches the columns of several files by name, ignoring letter case.
        names = self._schema.names
        has_unique_names = len({name.lower() for name in names}) == len(names)
        layout = Layout(
            "read_parquet",
            "hive_partitioning=false",
            tuple(f"#{index + 1}" if index in fields else None for index in indexes),
            tuple(value_types.get(index) for index in indexes),
            schema=tuple(field.name for field in fields.values()) if has_unique_names else tuple(names),
        )
        constants = {
            position: self._constants[index] for position, index in enumerate(indexes) if index not in fields
        }
        return Scan(layout, self._row_count, constants)


def _get_value_type(data_type: pa.DataType) -> pa.DataType | None:
    """Return the type of a column's values, or None for text."""
    value_type = data_type.value_type if types.is_dictionary(data_type) else data_type
    return None if value_type in (pa.string(), pa.large_string(), pa.string_view()) else value_type


def _is_read_by_duckdb(value_type: pa.DataType | None) -> bool:
    """Return whether DuckDB gives the values of this type as PyArrow does."""
    if value_type is None:
        return True
    if types.is_list(value_type) or types.is_large_list(value_type) or types.is_fixed_size_list(value_type):
        return types.is_integer(value_type.value_type) or value_type.value_type in (
            pa.float32(),
            pa.float64(),
        )
    tests = (types.is_integer, types.is_boolean, types.is_decimal128, types.is_date32, types.is_timestamp)
    return value_type in (pa.float32(), pa.float64()) or any(test(value_type) for test in tests)


def format_array(array: pa.Array, is_number: bool = False) -> list[str]:
    """Return each value as a cell's text. Unless `is_number`, a float32 has its shortest form."""
    if hasattr(array.type, "extension_name") and array.type.extension_name.startswith("pandas."):
        return list(map(format_cell, pa.chunked_array([array]).to_pandas()))
    if array.type in (pa.float16(), pa.float32()) and not is_number:
        return list(map(format_cell, array.to_numpy(zero_copy_only=False)))
    return list(map(format_cell, array.to_pylist()))
