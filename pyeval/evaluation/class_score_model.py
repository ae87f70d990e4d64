"""A model with a score for each class: its measures by group, and its most probable class."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.class_scores import ClassScores
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError
from pyeval.core.labels import Label
from pyeval.evaluation.class_score_columns import ClassScoreColumns
from pyeval.evaluation.class_score_state import (
    build_class_scores,
    check_no_extra_columns,
    resolve_model_classes,
)
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.missing_rows import take_complete
from pyeval.evaluation.model import CONFIDENCE_LEVEL, Model, build_empty_interval, reshape_interval
from pyeval.evaluation.model_builder import build_label_model
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.state import EvaluationState
from pyeval.inputs.design import ALL_WEIGHTS_ZERO
from pyeval.inputs.labels import resolve_positive
from pyeval.io.columns import Column, ColumnType
from pyeval.measures.class_score_measures import (
    compute_class_score_value,
    compute_rows_value,
    resolve_average,
)
from pyeval.results.class_predictions import ClassPredictions
from pyeval.stats.class_score_intervals import estimate_class_score_interval
from pyeval.stats.interval_estimate import IntervalEstimate
from pyeval.stats.intervals import estimate_interval


class ClassScoreModel(Model):
    """Class scores. `prediction.tally` has the same entries as `entries`."""

    kinds = ("summary", "matrix")

    def __init__(
        self,
        name: str,
        entries: Entries,
        groups: Groups,
        prediction: ClassPredictions,
        positive: Label | None,
    ) -> None:
        super().__init__(name, entries, groups)
        self.prediction, self.positive = prediction, resolve_positive(positive, prediction.levels)

    def select_measures(self, requests: Sequence[MeasureRequest] | None) -> list[MeasureRequest]:
        """Add the macro average of each measure that has a value for each class."""
        return self.add_macro_averages(super().select_measures(requests or self._list_default_measures()))

    def _list_default_measures(self) -> list[MeasureRequest]:
        losses = ("log_loss", "brier", "ece") if self.prediction.has_probabilities else ()
        requests = [MeasureRequest(name) for name in ("auc", "average_precision", *losses)]
        if (class_count := len(self.prediction)) > 2:
            requests.append(MeasureRequest("top_k_accuracy", None, frozendict(k=5 if class_count > 5 else 2)))
        return requests

    def get_classes(self, request: MeasureRequest) -> tuple[Label | None, ...]:
        if request.average is not None or resolve_average(request.measure, None) is None:
            return (None,)
        return self.prediction.levels if self.positive is None else (self.positive,)

    @cached_property
    def tallies(self) -> list[ClassScores | None]:
        """The scores of all rows and then of each group, or None if the group has no rows."""
        scores = self.prediction.tally
        if len(self.groups) and scores.design is not None:
            scores = replace(scores, design=scores.design.with_stratum_sizes())
        members = self.groups.iter_members(self.entries)
        return [
            self.prediction.tally,
            *(scores.take(indexes) if len(indexes) else None for indexes in members),
        ]

    def _compute_estimates(self, request: MeasureRequest) -> FloatArray:
        measure, options = request.measure, request.options

        def compute_estimate(scores: ClassScores, label: Label | None) -> float:
            if label is None:
                return compute_class_score_value(measure, scores, request.average, options)
            return compute_rows_value(measure, scores.get_rows(scores.levels.index(label)), options)

        return np.array(
            [
                [np.nan if scores is None else compute_estimate(scores, label) for scores in self.tallies]
                for label in self.get_classes(request)
            ]
        )

    def _compute_intervals(self, request: MeasureRequest) -> list[IntervalEstimate]:
        measure, options, classes = request.measure, request.options, self.get_classes(request)

        def estimate_class(scores: ClassScores, label: Label | None) -> IntervalEstimate:
            if label is None:
                return estimate_class_score_interval(
                    measure, scores, request.average, options, CONFIDENCE_LEVEL
                )
            tally = scores.get_rows(scores.levels.index(label)).build_tally()
            return estimate_interval(measure, tally, options=options, confidence_level=CONFIDENCE_LEVEL)

        def estimate_group(scores: ClassScores) -> IntervalEstimate:
            parts = [estimate_class(scores, label) for label in classes]
            estimate, low, high, error = np.array([part[:4] for part in parts]).T
            reason = np.stack([part.reason for part in parts])
            return reshape_interval(
                IntervalEstimate(estimate, low, high, error, parts[0].method, reason), (-1, 1)
            )

        return [
            build_empty_interval(len(classes)) if scores is None else estimate_group(scores)
            for scores in self.tallies
        ]


def build_class_score_model(
    state: EvaluationState, model: ClassScoreColumns, groups: Groups
) -> ClassScoreModel:
    """Return the model of one matrix of class scores."""
    spec, all_entries = state.spec, state.class_score_entries
    assert all_entries is not None
    entries, omitted_count, dropped = take_complete(all_entries, spec, model.columns)
    if not len(entries):
        raise InputError(ALL_WEIGHTS_ZERO)
    scores = build_class_scores(entries, spec, resolve_model_classes(model, state))
    scores = replace(scores, omitted=dropped, order_id=all_entries.get_order_id())
    check_no_extra_columns(scores, model)
    return ClassScoreModel(
        model.name, entries, groups, ClassPredictions(scores, omitted_count), spec.positive
    )


def build_top_class_model(spec: EvaluationSpec, model: ClassScoreModel, positive: Label | None) -> LabelModel:
    """Return the labels that class scores predict: each row's most probable class."""
    scores, column = model.prediction.tally, Column(model.name, ColumnType.LABEL)
    categorical = {key: model.entries.categorical[key] for key in (*spec.by, spec.reference)}
    entries = Entries(
        {**categorical, column: EncodedColumn(scores.predicted, scores.levels)}, {}, model.entries.design
    )
    return build_label_model(
        spec, column, entries.aggregate(), model.groups, positive, model.prediction.n_omitted, scores.levels
    )
