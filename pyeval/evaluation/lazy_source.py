"""A lazy frame of Polars, DuckDB, Dask or PySpark as a `Source`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import narwhals.stable.v2 as nw
import numpy as np
lazy import duckdb
lazy import pandas as pd
lazy from pyspark.ml.functions import vector_to_array

from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError
from pyeval.core.labels import Label
from pyeval.core.spill_file import Workspace
from pyeval.evaluation.aggregation import FetchedColumns, LazyFrame
from pyeval.evaluation.engine_source import EngineSource
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.frame_columns import convert_arrow_types, encode_cells
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.streaming import iter_frame_batches
from pyeval.io.columns import (
    Column,
    ColumnType,
    build_duplicate_error,
    build_nested_error,
    check_list_lengths,
    find_column,
)
from pyeval.io.file_set import FRAME_NAME
from pyeval.io.options import ReadOptions
lazy from pyeval.io.relation import format_as_text


def list_column_names(frame: LazyFrame) -> list[str]:
    """Return the names of a lazy frame's columns, followed by that of a Dask index."""
    if not frame.implementation.is_dask():
        return (
            list(frame.to_native().columns)
            if not frame.implementation.is_polars()
            else frame.collect_schema().names()
        )
    native = frame.to_native()
    has_index = native.index.name is not None and native.index.name not in native.columns
    return list(map(str, [*native.columns, native.index.name] if has_index else native.columns))


def select_columns(frame: LazyFrame, columns: Sequence[Column]) -> LazyFrame:
    """Return `columns`, named c0, c1 and so on."""
    header, native = list_column_names(frame), frame.to_native()
    matches = [find_column(header, column.name, FRAME_NAME) for column in columns]
    if frame.implementation.is_spark_like():
        # Spark reads a dot in a name as a field of a struct.
        native = native.toDF(*(f"k{index}" for index in range(len(header))))
        for field in native.schema:
            if type(field.dataType).__name__ == "VectorUDT":
                native = native.withColumn(field.name, vector_to_array(native[field.name]))
    elif frame.implementation.is_duckdb():
        # DuckDB ignores letter case in names, and under a collation also in values.
        collations = (' COLLATE "binary"' if sql_type.id == "varchar" else "" for sql_type in native.types)
        native = native.select(
            ", ".join(f"#{index + 1}{collation} AS k{index}" for index, collation in enumerate(collations))
        )
    elif frame.implementation.is_dask():
        # An index whose name is also that of a column makes a group-by ambiguous.
        native = native.reset_index(drop=len(header) == len(native.columns))
        positions = {str(name): index for index, name in enumerate(native.columns)}
        matches = [[positions[header[index]] for index in indexes] for indexes in matches]
    frame = nw.from_native(native)
    for column, (first, *others) in zip(columns, matches, strict=True):
        for other in others:
            pair = frame.select(a=nw.nth(first), b=nw.nth(other))
            differs = (nw.col("a") != nw.col("b")) & ~nw.col("a").is_null() | (
                nw.col("a").is_null() != nw.col("b").is_null()
            )
            if len(pair.filter(differs).head(1).collect()):
                raise build_duplicate_error(column.name, [first, *others], FRAME_NAME)
    return frame.select(nw.nth(indexes[0]).alias(f"c{index}") for index, indexes in enumerate(matches))


class LazySource(EngineSource):
    """The rows of `frame`, which comes from `select_columns`. Each aggregation runs its query again."""

    def __init__(self, frame: LazyFrame, spec: EvaluationSpec, options: ReadOptions) -> None:
        super().__init__(spec, options)
        self._frame, self._progress = frame, options.progress
        self._list_lengths: dict[Column, int] = {}
        self._unordered: set[Column] = set()
        for column, (name, dtype) in zip(spec.columns, frame.collect_schema().items(), strict=True):
            if column.type is ColumnType.NUMBER_LIST:
                self._split_lists(column, name, dtype)
            elif dtype.is_nested():
                raise build_nested_error(column.name, FRAME_NAME)
            elif column.type.is_number:
                self._convert_numbers(column, name, dtype)
            elif frame.implementation.is_dask() and _have_different_categories(frame.to_native()[name]):
                self._unordered.add(column)
            if frame.implementation.is_dask() and dtype.is_float():
                # Dask's group-by fails on float16, and on Arrow floats that hold both 0 and -0.
                number = nw.col(name) if dtype in (nw.Float32, nw.Float64) else nw.col(name).cast(nw.Float32)
                self._frame = self._frame.with_columns(number + 0)

    def _convert_numbers(self, column: Column, name: str, dtype: nw.dtypes.DType) -> None:
        """Cast scores or weights to a type that every engine groups and returns exactly."""
        number = nw.col(name)
        if isinstance(dtype, nw.Decimal):
            # Through text, the result is the nearest float, as it is for a file.
            number = number.cast(nw.String).cast(nw.Float64) if dtype.scale else number.cast(nw.Int64)
        elif dtype in (nw.Int128, nw.UInt128):
            number = number.cast(nw.Int64)
        elif dtype == nw.Boolean:
            number = number.cast(nw.Float64)
        elif not dtype.is_numeric():
            raise InputError(f"Column {column.name!r} holds {dtype}. Convert it to numbers.")
        self._frame = self._frame.with_columns(number)

    def _split_lists(self, column: Column, name: str, dtype: nw.dtypes.DType) -> None:
        if not isinstance(dtype, (nw.List, nw.Array)):
            raise InputError(f"Column {column.name!r} holds {dtype}. Convert it to lists of numbers.")
        lists = nw.col(name).cast(nw.List(nw.Float64))
        lengths = self._frame.select(length=lists.list.len()).drop_nulls()
        extremes = lengths.select(low=nw.col("length").min(), high=nw.col("length").max()).collect().row(0)
        self._list_lengths[column] = check_list_lengths(column, *extremes)
        self._frame = self._frame.with_columns(
            lists.list.get(index).alias(element) for index, element in enumerate(self.get_names([column]))
        )

    def get_list_length(self, column: Column) -> int:
        return self._list_lengths[column]

    def get_frame(self) -> LazyFrame:
        return self._frame

    def fetch_columns(self, frame: LazyFrame) -> FetchedColumns:
        if frame.implementation.is_duckdb():
            return _decode_enums(frame, dict(_select_plain_types(frame).fetchnumpy()))
        return _get_columns(
            frame.collect(engine="streaming") if frame.implementation.is_polars() else frame.collect()
        )

    def iter_batches(self, keys: Sequence[Column], batch_size: int) -> Iterator[Entries]:
        frame = self.select_rows(keys)
        assert self.row_count is not None
        if frame.implementation.is_duckdb():
            batches = (
                _decode_enums(frame, dict(zip(batch.schema.names, batch.columns, strict=True)))
                for batch in _select_plain_types(frame).to_arrow_reader(batch_size)
            )
        else:
            score_name = self.get_names(self.spec.scores)[0]
            natives = iter_frame_batches(frame, batch_size, self.row_count, score_name)
            batches = (_get_columns(nw.from_native(native, eager_only=True)) for native in natives)
        for fetched in Workspace(progress=self._progress).track(
            batches, math.ceil(self.row_count / batch_size)
        ):
            yield self.build_row_entries(keys, fetched)

    def encode_columns(
        self, columns: Sequence[Column], fetched: FetchedColumns
    ) -> dict[Column, EncodedColumn[Label]]:
        cells = {column: encode_cells(fetched[self.get_names([column])[0]], column) for column in columns}
        for column in self._unordered & cells.keys():
            cells[column] = replace(cells[column], declared=(), is_ordered=False)
        return self.parser.parse_columns(cells)


def _get_columns(frame: nw.DataFrame) -> FetchedColumns:  # type: ignore[type-arg]
    return {name: convert_arrow_types(frame[name].to_native()) for name in frame.columns}


def _select_plain_types(frame: LazyFrame) -> duckdb.DuckDBPyRelation:
    """Return a query that can be fetched without PyArrow or pandas, which are slow to import."""
    relation, schema = frame.to_native(), frame.collect_schema()
    expressions = []
    for (name, dtype), sql_type in zip(schema.items(), relation.types, strict=True):
        if dtype == nw.Enum:
            expressions.append(f"coalesce(enum_code({name})::INTEGER, -1) AS {name}")
        elif (
            (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128))
            or dtype.is_float()
            or dtype == nw.Boolean
        ):
            expressions.append(name)
        else:
            expressions.append(f"coalesce({format_as_text(name, sql_type, ColumnType.GROUP)}, '') AS {name}")
    return relation.select(", ".join(expressions))


def _decode_enums(frame: LazyFrame, columns: dict[str, object]) -> FetchedColumns:
    for name, dtype in frame.collect_schema().items():
        if isinstance(dtype, nw.Enum):
            columns[name] = pd.Series(
                pd.Categorical.from_codes(np.asarray(columns[name]), dtype.categories, ordered=True)
            )
    return columns


def _have_different_categories(column: pd.Series) -> bool:
    """Return whether a Dask categorical's partitions differ in their categories, which then have no order."""
    if column.dtype != "category" or column.cat.known:
        return False
    categories = column.map_partitions(lambda part: str(part.cat.categories.tolist()), meta=(None, "object"))
    return len(set(categories.compute())) > 1
