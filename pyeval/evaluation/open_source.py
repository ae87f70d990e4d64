"""Open files or a frame as a `Source`."""

import io
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

lazy import narwhals.stable.v2 as nw

from pyeval.core.errors import InputError, Parameter
from pyeval.evaluation.aggregation import LazyFrame
from pyeval.evaluation.frame_columns import FrameColumns, is_text
from pyeval.evaluation.frame_source import FrameSource
from pyeval.evaluation.source import Source
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.inputs.columns import is_instance_of
from pyeval.io.columns import Column, ColumnType, count_matches, find_column
from pyeval.io.file_set import FRAME_NAME, FileSet, open_files
from pyeval.io.options import ReadOptions
lazy from pyeval.evaluation.file_source import FileSource
lazy from pyeval.evaluation.lazy_source import LazySource, list_column_names, select_columns
lazy from pyeval.io.connection import connect
lazy from pyeval.io.file_relation import FileRelation
lazy from pyeval.io.joined_relation import JoinedRelation

type _Input = FileSet | FrameColumns | LazyFrame


def read_source[Result](
    source: object,
    spec: EvaluationSpec,
    options: ReadOptions,
    consume: Callable[[Source], Result],
    *,
    reference_source: object = None,
    key: str | None = None,
    expand_spec: Callable[[Sequence[str]], EvaluationSpec] | None = None,
) -> Result:
    """Open `source`, and return what `consume` computes from it.

    `reference_source` holds the reference column, and pairs with `source` by `key` or by row order.
    `expand_spec` receives the source's column names, and returns the specification to use as `Source.spec`.
    """
    if key is not None and reference_source is None:
        raise InputError(
            t"{Parameter('key', key)} pairs two sources. Give {Parameter('reference_source')} too."
        )
    with ExitStack() as stack:
        first = _open_input(source, "source", options, stack)
        key_columns = [] if key is None else [Column(key, ColumnType.IDENTIFIER)]
        if expand_spec is not None:
            spec = expand_spec(
                _read_header(first, [spec.reference] if reference_source is None else key_columns)
            )
        if reference_source is not None:
            second = _open_input(reference_source, "reference_source", options, stack)
            return consume(_open_pair((first, second), spec, key_columns, options, stack))
        if not isinstance(first, FileSet) and (opened := _open_frame(first, spec, options)):
            return consume(opened)
        files = _convert_to_files(first, spec.columns, options, stack)
        connection = stack.enter_context(connect(files.temp_directory, options.progress is not None))
        return consume(FileSource(FileRelation(connection, files, spec.columns), spec))


def _open_pair(
    inputs: Sequence[_Input],
    spec: EvaluationSpec,
    key_columns: Sequence[Column],
    options: ReadOptions,
    stack: ExitStack,
) -> Source:
    if not key_columns and not all(isinstance(source, FileSet) for source in inputs):
        raise InputError(
            t"Rows pair by order only between two files. Name the shared column with {Parameter('key')}."
        )
    first, second = (
        _convert_to_files(source, [*key_columns, *spec.columns], options, stack) for source in inputs
    )
    reference = spec.reference
    if reference in spec.predicted:
        # Columns are identified by name, and a submission often uses the solution's.
        spec = replace(spec, reference=reference._replace(name=f"{reference.name} (reference)"))
    connection = stack.enter_context(connect(first.temp_directory, options.progress is not None))
    reference_index, key = spec.columns.index(spec.reference), next(iter(key_columns), None)
    return FileSource(
        JoinedRelation(connection, (first, second), spec.columns, (reference_index, reference), key), spec
    )


def _open_input(source: object, parameter: str, options: ReadOptions, stack: ExitStack) -> _Input:
    if isinstance(source, (str, os.PathLike, io.BufferedIOBase, io.RawIOBase)):
        return stack.enter_context(open_files(source, options))  # type: ignore[arg-type]
    if is_instance_of(source, "pandas", "DataFrame") or is_instance_of(source, "pyarrow", "Table"):
        return FrameColumns(source)
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return FrameColumns(source if frame.implementation.is_polars() else frame.to_arrow())
    if isinstance(frame, nw.LazyFrame):
        return frame
    raise InputError(
        t"{Parameter(parameter)} is a {type(source).__name__}. Give a path, a glob, a binary stream, or a "
        t"frame of pandas, Polars, PyArrow, DuckDB, Dask or PySpark."
    )


def _read_header(source: _Input, required: Sequence[Column]) -> Sequence[str]:
    if isinstance(source, FileSet):
        return source.read_header(required)
    return source.header if isinstance(source, FrameColumns) else list_column_names(source)


def _open_frame(frame: FrameColumns | LazyFrame, spec: EvaluationSpec, options: ReadOptions) -> Source | None:
    """Return None if the frame has numbers that only the parser for files reads."""
    numeric = [column for column in spec.columns if not column.type.is_encoded]
    if isinstance(frame, FrameColumns):
        needs_parser = any(
            column.type is ColumnType.NUMBER_LIST or is_text(frame.get_column(column.name))
            for column in numeric
        )
        return None if needs_parser else FrameSource(frame, spec, options)
    selected = select_columns(frame, spec.columns)
    dtypes = dict(zip(spec.columns, selected.collect_schema().dtypes(), strict=True))
    # The rows of a distributed frame may not fit on this machine.
    is_local = frame.implementation.is_polars() or frame.implementation.is_duckdb()
    return (
        None
        if is_local and any(dtypes[column] == nw.String for column in numeric)
        else LazySource(selected, spec, options)
    )


def _convert_to_files(
    source: _Input, columns: Sequence[Column], options: ReadOptions, stack: ExitStack
) -> FileSet:
    """Return the files, or else those of `columns` that the frame has, as a temporary Parquet file."""
    if isinstance(source, FileSet):
        return source
    if not isinstance(source, FrameColumns):
        header = list_column_names(source)
        names = (
            list(
                {
                    header[find_column(header, column.name, FRAME_NAME)[0]]: None
                    for column in columns
                    if count_matches(header, [column])
                }
            )
            or header
        )
        collected = select_columns(source, list(map(Column, names))).collect()
        source = FrameColumns(collected.rename(dict(zip(collected.columns, names, strict=True))).to_native())
    temp_directory = Path(
        stack.enter_context(tempfile.TemporaryDirectory(prefix="pyeval-", dir=options.temp_directory))
    )
    source.write_parquet(columns, temp_directory / "frame")
    return FileSet({FRAME_NAME: temp_directory / "frame"}, options, temp_directory)
