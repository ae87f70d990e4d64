"""A column of predicted labels: its confusion matrix, and its measures by group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pyeval.core.arrays import FloatArray, sum_by_index
from pyeval.core.class_tally import ClassTally
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.labels import Label
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import CONFIDENCE_LEVEL, Model, build_empty_interval, reshape_interval
from pyeval.inputs.label_columns import build_class_tally
from pyeval.io.columns import Column
from pyeval.measures.lookup import compute_value
from pyeval.results.confusion import ConfusionMatrix
from pyeval.stats.interval_estimate import IntervalEstimate
from pyeval.stats.intervals import estimate_interval

# The most counts in one batch of groups.
_MAX_BATCH_SIZE = 1_000_000


class LabelModel(Model):
    """Predicted labels, from a column or from scores at a cutoff."""

    kinds = ("table", "ordinal", "class")

    def __init__(
        self, column: Column, reference: Column, entries: Entries, groups: Groups, matrix: ConfusionMatrix
    ) -> None:
        super().__init__(column.name, entries, groups)
        self.matrix = matrix
        self.predicted, self.reference = (
            EncodedColumn(
                entries.categorical[key].get_indexes(matrix.levels),
                matrix.levels,
                None,
                matrix.tally.declared,
                matrix.tally.is_ordered,
            )
            for key in (column, reference)
        )

    def select_measures(self, requests: Sequence[MeasureRequest] | None) -> list[MeasureRequest]:
        """Add the macro average of each class measure that has a value for each class."""
        return self.add_macro_averages(super().select_measures(requests))

    def get_classes(self, request: MeasureRequest) -> tuple[Label | None, ...]:
        if request.average is not None or not request.measure.is_per_class:
            return (None,)
        return self.matrix.levels if self.matrix.positive is None else (self.matrix.positive,)

    def _compute_estimates(self, request: MeasureRequest) -> FloatArray:
        parts = []
        for batch in (self._get_overall_batch(), *self._batches):
            values = compute_value(
                request.measure, batch, average=request.average, options=self._get_options(request, True)
            )
            parts.append(self._select_classes(request, values).reshape(-1, batch.weights.shape[1]))
        return np.concatenate(parts, axis=1)

    def compute_group_limits(
        self, request: MeasureRequest, confidence_level: float
    ) -> tuple[FloatArray, FloatArray]:
        """Return each group's limits at any level, for a measure that has one class or none."""
        parts = self._compute_intervals(request, confidence_level)[1:]
        return np.concatenate([part.low[0] for part in parts]), np.concatenate(
            [part.high[0] for part in parts]
        )

    def _compute_intervals(
        self, request: MeasureRequest, confidence_level: float = CONFIDENCE_LEVEL
    ) -> list[IntervalEstimate]:
        class_count = len(self.get_classes(request))
        tallies = self._batches if self.matrix.tally.sampling.is_simple else self._group_tallies
        parts = []
        for tally in (self.matrix.tally, *tallies):
            if tally is None:
                parts.append(build_empty_interval(class_count))
                continue
            options = self._get_options(request, tally.weights.ndim > 1)
            interval = estimate_interval(
                request.measure,
                tally,
                average=request.average,
                options=options,
                confidence_level=confidence_level,
            )
            if (index := self._get_positive_index(request)) is not None:
                interval = interval.take(index)
            parts.append(reshape_interval(interval, (class_count, -1)))
        return parts

    def _get_options(self, request: MeasureRequest, is_batch: bool) -> dict[str, object]:
        options = self.matrix._resolve_options(request.measure, request.average, request.options)
        return {
            name: value[:, None] if is_batch and isinstance(value, np.ndarray) else value
            for name, value in options.items()
        }

    def _get_positive_index(self, request: MeasureRequest) -> int | None:
        first, *others = self.get_classes(request)
        return None if first is None or others else self.matrix.levels.index(first)

    def _select_classes(self, request: MeasureRequest, values: FloatArray) -> FloatArray:
        index = self._get_positive_index(request)
        return values if index is None else values[index]

    def _get_overall_batch(self) -> ClassTally:
        return self.matrix.tally.with_weights(self.matrix.tally.weights[:, None])

    @cached_property
    def _batches(self) -> list[ClassTally]:
        return list(self._iter_batches())

    def _iter_batches(self) -> Iterator[ClassTally]:
        """Yield the groups' tables without their design, with a batch axis over consecutive groups."""
        overall, group_count = self.matrix.tally, len(self.groups)
        class_count = len(overall.levels)
        batch_size = max(1, _MAX_BATCH_SIZE // max(len(overall.weights), class_count))
        group_indexes = self.groups.get_indexes(self.entries)
        order = group_indexes.argsort()
        starts = range(0, group_count, batch_size)
        batches = np.split(order, group_indexes[order].searchsorted(starts[1:]))
        for start, members in zip(starts, batches, strict=False):
            size = min(batch_size, group_count - start)
            cells = self.reference.raw[members] * class_count + self.predicted.raw[members]
            cells, cell_indexes = np.unique(cells, return_inverse=True)
            weights = None if self.entries.weights is None else self.entries.weights[members]
            sums = sum_by_index(
                cell_indexes * size + group_indexes[members] - start, weights, len(cells) * size
            )
            reference, predicted = np.divmod(cells, class_count)
            yield replace(
                overall.with_weights(sums.reshape(-1, size)), predicted=predicted, reference=reference
            )

    @cached_property
    def _group_tallies(self) -> list[ClassTally | None]:
        """Each group's table with its design, or None if the group has no rows."""
        design = self.entries.get_design().with_stratum_sizes()
        return [
            build_class_tally(
                self.predicted.take(members), self.reference.take(members), design=design.take(members)
            )
            if len(members)
            else None
            for members in self.groups.iter_members(self.entries)
        ]
