"""A column of scores: its prediction, and its measures by group."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.labels import Label
from pyeval.core.score_tally import ScoreTally
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.group_entries import LazySequence, split_groups
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import CONFIDENCE_LEVEL, Model, build_empty_interval, reshape_interval
from pyeval.evaluation.rounding import compute_auc_error_bound
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.stored_entries import ScoreEntries, get_summary
from pyeval.evaluation.stored_scores import get_score_rows
from pyeval.io.columns import Column
from pyeval.measures.lookup import compute_value
from pyeval.results.prediction import Prediction
from pyeval.stats.interval_estimate import IntervalEstimate
from pyeval.stats.intervals import estimate_interval


class ScoreModel(Model):
    """Scores that rank two classes. `prediction.rows` has the same rows as `score_entries`."""

    kinds = ("summary",)

    def __init__(
        self,
        column: Column,
        entries: ScoreEntries,
        groups: Groups,
        prediction: Prediction,
        spec: EvaluationSpec,
    ) -> None:
        super().__init__(column.name, get_summary(entries), groups)
        self.column, self.score_entries, self.prediction = column, entries, prediction
        self.spec, self.cutoff = spec, spec.cutoff

    def select_measures(self, requests: Sequence[MeasureRequest] | None) -> list[MeasureRequest]:
        """Leave out a default measure that needs probabilities, if the scores are not."""
        return [
            request
            for request in super().select_measures(requests)
            if requests is not None
            or self.prediction.tally.has_probabilities
            or not request.measure.needs_probabilities
        ]

    def get_classes(self, request: MeasureRequest) -> tuple[Label | None, ...]:
        return (self.prediction.positive,)

    @cached_property
    def tallies(self) -> Sequence[ScoreTally | None]:
        """The tally of all rows and then of each group, or None if the group has no rows.

        The tally of a small group of stored entries is built on each access, so that they do not add up.
        """
        spec, column, prediction = self.spec, self.column, self.prediction
        # The other columns would be copied for nothing.
        entries = self.score_entries
        if isinstance(entries, Entries):
            entries = replace(entries, numeric={column: entries.numeric[column]})
        parts = split_groups(entries, self.groups)

        def get_tally(index: int) -> ScoreTally | None:
            if index == 0:
                return prediction.tally
            part = parts[index - 1]
            return (
                get_score_rows(part, spec, column, prediction.positive).build_tally() if len(part) else None
            )

        tallies = LazySequence(1 + len(parts), get_tally)
        return list(tallies) if isinstance(entries, Entries) else tallies

    def get_positive_weights(self) -> FloatArray:
        """Return the weight of the positive class in all rows and then in each group."""
        is_positive = self.entries.categorical[self.spec.reference].find_value(self.prediction.positive)
        weights = self.entries.weights
        return self.sum_by_group(is_positive if weights is None else weights * is_positive)

    def compute_auc_error_bounds(self) -> FloatArray:
        """Return the most by which rounding can have changed the AUC of all rows and then of each group."""
        return np.array(
            [np.nan if tally is None else compute_auc_error_bound(tally) for tally in self.tallies]
        )

    def _get_options(self, request: MeasureRequest) -> dict[str, object]:
        has_cutoff = self.cutoff is not None and "cutoff" in request.measure.options
        return {"cutoff": self.cutoff, **request.options} if has_cutoff else dict(request.options)

    def _compute_estimates(self, request: MeasureRequest) -> FloatArray:
        measure, options = request.measure, self._get_options(request)
        return np.array(
            [
                [
                    np.nan if tally is None else compute_value(measure, tally, options=options)
                    for tally in self.tallies
                ]
            ]
        )

    def _compute_intervals(self, request: MeasureRequest) -> list[IntervalEstimate]:
        measure, options = request.measure, self._get_options(request)
        return [
            build_empty_interval(1)
            if tally is None
            else reshape_interval(
                estimate_interval(measure, tally, options=options, confidence_level=CONFIDENCE_LEVEL), (1, 1)
            )
            for tally in self.tallies
        ]
