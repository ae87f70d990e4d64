"""What the sources have in common whose rows stay inside an engine: files and lazy frames."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
lazy import narwhals.stable.v2 as nw

from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.labels import Label
from pyeval.core.study_design import StudyDesign
from pyeval.evaluation.aggregation import (
    ROW_COUNT,
    FetchedColumns,
    LazyFrame,
    build_weights,
    count_prefix_entries,
    group_rows,
)
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.rounding import compute_rounding_keys, decode_rounding_keys
from pyeval.evaluation.source import Source, check_row_count
from pyeval.evaluation.streaming import estimate_distinct_rows
from pyeval.inputs.design import DesignArguments, read_design
from pyeval.inputs.numbers import NumericColumn, to_numbers
from pyeval.io.columns import Column, ColumnType

_PREFIX_SIZE = 100_000


class EngineSource(Source):
    """A lazy query. Its columns are named c0, c1 and so on, which keeps the user's names out of queries."""

    # Known after the first aggregation, or on opening for files.
    row_count: int | None = None

    @abstractmethod
    def get_frame(self) -> LazyFrame:
        """Return the query, with the names that `get_names` gives."""

    @abstractmethod
    def fetch_columns(self, frame: LazyFrame) -> FetchedColumns:
        """Run a query that is derived from `get_frame`."""

    @abstractmethod
    def encode_columns(
        self, columns: Sequence[Column], fetched: FetchedColumns
    ) -> dict[Column, EncodedColumn[Label]]:
        """Return the fetched label, group and identifier `columns` with their values parsed."""

    def get_names(self, columns: Sequence[Column]) -> list[str]:
        """Return the query's names for `columns`. A column of lists has one name for each element."""
        names = []
        for column in dict.fromkeys(columns):
            name = f"c{self.spec.columns.index(column)}"
            if column.type is ColumnType.NUMBER_LIST:
                names += [f"{name}_{element}" for element in range(self.get_list_length(column))]
            else:
                names.append(name)
        return names

    def get_design_keys(self) -> list[Column]:
        """Return the columns of clusters and strata."""
        return [column for column in (self.spec.clusters, self.spec.strata) if column is not None]

    def round_scores(self, frame: LazyFrame, keys: Sequence[Column]) -> LazyFrame:
        """Replace the scores among `keys` by their rounding keys, if the specification rounds them."""
        names = self.get_names([column for column in keys if not column.type.is_categorical])
        if self.spec.round_scores is None or not names:
            return frame
        return frame.with_columns(
            compute_rounding_keys(nw.col(*names).cast(nw.Float64), self.spec.round_scores)
        )

    def has_few_entries(self, keys: Sequence[Column], limit: int) -> bool:
        if self.row_count is None or self.row_count <= limit:
            return True
        names = self.get_names([*keys, *self.get_design_keys()])
        frame = self.round_scores(self.get_frame(), keys).select(names)
        # Continuous scores show in a prefix, which spares a pass. Ties there say nothing about sorted rows.
        prefix_size = min(_PREFIX_SIZE, limit)
        counts = self.fetch_columns(count_prefix_entries(frame, names, prefix_size))
        return (
            np.asarray(counts[ROW_COUNT])[0] < 0.99 * prefix_size and estimate_distinct_rows(frame) <= limit
        )

    def aggregate(self, keys: Sequence[Column], limit: int) -> Entries | None:
        spec, names = self.spec, self.get_names([*keys, *self.get_design_keys()])
        frame = self.round_scores(self.get_frame(), keys)
        if self.row_count is not None and self.row_count > 2 * limit and self._has_scores(keys):
            # A prefix that exceeds the limit spares the engine from holding every distinct score.
            counts = self.fetch_columns(count_prefix_entries(frame, names, limit + limit // 4 + 1))
            if np.asarray(counts[ROW_COUNT])[0] > limit:
                return None
        weight_name = None if spec.weights is None else self.get_names([spec.weights])[0]
        fetched = self.fetch_columns(group_rows(frame, names, weight_name).head(limit + 1))
        row_counts = np.asarray(fetched[ROW_COUNT], dtype=np.int64)
        if len(row_counts) > limit:
            return None
        self.row_count = check_row_count(int(row_counts.sum()))
        design = (
            StudyDesign.from_counts(row_counts)
            if weight_name is None
            else StudyDesign(build_weights(fetched, spec.weight_type))
        )
        return self._build_entries(keys, fetched, design)

    def _has_scores(self, keys: Sequence[Column]) -> bool:
        return not all(column.type.is_categorical for column in keys)

    def select_rows(self, keys: Sequence[Column]) -> LazyFrame:
        """Return the query for `keys` and the study design, with one entry for each row."""
        weights = [] if self.spec.weights is None else [self.spec.weights]
        return self.round_scores(self.get_frame(), keys).select(
            self.get_names([*keys, *self.get_design_keys(), *weights])
        )

    def build_row_entries(self, keys: Sequence[Column], fetched: FetchedColumns) -> Entries:
        """Return the entries of some or all of the rows that `select_rows` gave."""
        spec, design = self.spec, None
        if spec.weights is not None:
            weights = to_numbers(fetched[self.get_names([spec.weights])[0]], "weights")
            values = (
                weights.values
                if weights.missing is None
                else np.where(weights.missing, np.nan, weights.values)
            )
            design = read_design(DesignArguments(values, spec.weight_type), {})
        return self._build_entries(keys, fetched, design)

    def _build_entries(
        self, keys: Sequence[Column], fetched: FetchedColumns, design: StudyDesign | None
    ) -> Entries:
        spec = self.spec
        categorical = [column for column in dict.fromkeys(keys) if column.type.is_categorical]
        encoded = self.encode_columns([*categorical, *self.get_design_keys()], fetched)
        if self.get_design_keys():
            design = design or StudyDesign.from_row_count(len(encoded[categorical[0]]))
            design = replace(
                design,
                clusters=spec.clusters and encoded[spec.clusters],
                strata=spec.strata and encoded[spec.strata],
            )
        numeric = {
            column: self._build_numbers(column, fetched)
            for column in dict.fromkeys(keys)
            if column not in encoded
        }
        return Entries({column: encoded[column] for column in categorical}, numeric, design)

    def _build_numbers(self, column: Column, fetched: FetchedColumns) -> NumericColumn:
        parts = [to_numbers(fetched[name], f"Column {column.name!r}") for name in self.get_names([column])]
        values, missing = parts[0]
        if column.type is ColumnType.NUMBER_LIST:
            masks = [part.missing for part in parts if part.missing is not None]
            values, missing = (
                np.column_stack([part.values for part in parts]),
                np.logical_or.reduce(masks) if masks else None,
            )
        decimals = self.spec.round_scores
        return NumericColumn(values if decimals is None else decode_rounding_keys(values, decimals), missing)
