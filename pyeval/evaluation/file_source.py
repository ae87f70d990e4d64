"""Files as a `Source`, read by DuckDB."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
lazy import narwhals.stable.v2 as nw
lazy import pyarrow as pa

from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.labels import Label
from pyeval.core.study_design import StudyDesign
from pyeval.evaluation.aggregation import FetchedColumns, LazyFrame
from pyeval.evaluation.engine_source import EngineSource
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.source import FileSummary, check_row_count
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.io.columns import Column, ColumnType
from pyeval.io.file_set import FRAME_NAME
from pyeval.io.relation import Relation
from pyeval.io.typed_relation import TypedRelation


class FileSource(EngineSource):
    """The rows of `relation`, whose columns are those of `spec`. Opening it validates every cell."""

    row_count: int

    def __init__(self, relation: Relation, spec: EvaluationSpec) -> None:
        super().__init__(spec, relation.options)
        self._typed = TypedRelation(relation, self.parser)
        self.row_count = check_row_count(relation.row_count)
        self.files = _summarize_files([item for item in relation.row_counts if item[0] != FRAME_NAME])

    def get_list_length(self, column: Column) -> int:
        return self._typed.list_lengths[self.spec.columns.index(column)]

    def get_frame(self) -> LazyFrame:
        expressions = []
        for index, column in enumerate(self.spec.columns):
            expression = self._typed.get_expression(index)
            if column.type is ColumnType.NUMBER_LIST:
                # The alias makes DuckDB parse each list once.
                expressions.append(f"{expression} AS list{index}")
                expressions += [
                    f"list{index}[{number}] AS {name}"
                    for number, name in enumerate(self.get_names([column]), 1)
                ]
            else:
                expressions.append(f"{expression} AS c{index}")
        return nw.from_native(self._typed.select(expressions))

    def fetch_columns(self, frame: LazyFrame) -> FetchedColumns:
        with self._typed.relation.report_progress():
            return frame.to_native().fetchnumpy()

    def encode_columns(
        self, columns: Sequence[Column], fetched: FetchedColumns
    ) -> dict[Column, EncodedColumn[Label]]:
        indexes = {column: self.spec.columns.index(column) for column in columns}
        return {
            column: self._typed.decode(index, np.asarray(fetched[f"c{index}"]))
            for column, index in indexes.items()
        }

    def aggregate(self, keys: Sequence[Column], limit: int) -> Entries | None:
        spec = self.spec
        if spec.weights is None and not self.get_design_keys():
            indexes = [spec.columns.index(column) for column in keys]
            if counts := self._typed.count_combinations(indexes, limit + 1):
                categorical = {spec.columns[index]: encoded for index, encoded in counts.columns.items()}
                return (
                    None
                    if len(counts.row_counts) > limit
                    else Entries(categorical, {}, StudyDesign.from_counts(counts.row_counts))
                )
        if self.row_count <= limit and spec.round_scores is None and self._has_scores(keys):
            # NumPy sorts rows in less time than DuckDB takes to group them.
            return self.build_row_entries(keys, self.fetch_columns(self.select_rows(keys)))
        return super().aggregate(keys, limit)

    def iter_batches(self, keys: Sequence[Column], batch_size: int) -> Iterator[Entries]:
        query = self.select_rows(keys).to_native()
        with self._typed.relation.report_progress():
            for batch in query.to_arrow_reader(batch_size):
                columns = map(_share_memory, batch.columns)
                yield self.build_row_entries(keys, dict(zip(batch.schema.names, columns, strict=True)))


def _share_memory(column: pa.Array) -> object:
    """Return a NumPy view of numbers without nulls. PyArrow's own conversion would import pandas."""
    is_number = pa.types.is_integer(column.type) or pa.types.is_floating(column.type)
    return np.from_dlpack(column) if is_number and not column.null_count else column


def _summarize_files(row_counts: Sequence[tuple[str, int]]) -> tuple[FileSummary, ...]:
    """Name each file from the directory that holds them all, since a report is shared with others."""
    paths = [Path(os.path.abspath(name)) for name, _ in row_counts]
    # Files on different drives of Windows have no common directory.
    ancestors = [parent for path in paths[:1] for parent in path.parents]
    root = next((parent for parent in ancestors if all(path.is_relative_to(parent) for path in paths)), None)
    names = (path.name if root is None else path.relative_to(root).as_posix() for path in paths)
    return tuple(FileSummary(name, count) for name, (_, count) in zip(names, row_counts, strict=True))
