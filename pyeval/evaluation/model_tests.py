"""Paired tests between the models of an evaluation, on all rows and in each group, with Holm's adjustment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from pyeval.core.arrays import Array
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import Label, resolve_levels
from pyeval.core.score_rows import ScoreRows
from pyeval.core.score_tally import apply_cutoff
from pyeval.evaluation.class_score_columns import ClassScoreColumns
from pyeval.evaluation.class_score_state import build_class_scores, resolve_model_classes
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.group_entries import split_groups
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import CONFIDENCE_LEVEL
from pyeval.evaluation.state import EvaluationState
from pyeval.evaluation.stored_entries import ScoreEntries
from pyeval.evaluation.stored_scores import get_score_rows, reduce_to_cutoff, take_complete_scores
from pyeval.inference.hypothesis import Hypothesis
from pyeval.inference.paired_measures import (
    PairedTest,
    PairedTestConfig,
    compare_class_scores,
    compare_labels,
    compare_scores,
)
from pyeval.io.columns import Column, ColumnType
from pyeval.measures.class_score_measures import resolve_average
from pyeval.stats.multiplicity import adjust_holm
lazy from pyeval.evaluation.result import Evaluation

# The columns of a model: labels, scores or class scores.
type ModelColumns = Column | ClassScoreColumns
type ModelPair = tuple[ModelColumns, ModelColumns]

# A test takes about a millisecond, so a report of more groups tests only all the rows.
MAX_TESTED_GROUPS = 1_000


class ModelTest(NamedTuple):
    """A model minus its baseline, on the rows that have both."""

    # 0 for all rows, and else 1 + the index in `Groups.keys`.
    group_index: int
    model: str
    baseline: str
    measure: str
    estimate: float
    baseline_estimate: float
    difference: float
    low: float
    high: float
    pvalue: float
    adjusted_pvalue: float
    method: str
    reason: str | None


def list_model_pairs(evaluation: Evaluation, baseline: str | None = None) -> list[ModelPair]:
    """Return each model with its baseline: the one of that name, or else the first of its kind."""
    spec = evaluation.state.spec
    kinds: list[Sequence[ModelColumns]] = [[*spec.predicted, *spec.class_scores], spec.scores]
    if baseline is None:
        return [(model, models[0]) for models in kinds for model in models[1:]]
    pairs = [
        (model, other)
        for models in kinds
        for other in models
        if other.name == baseline
        for model in models
        if model is not other
    ]
    if not pairs:
        names = format_values(model.name for models in kinds for model in models)
        raise InputError(
            t"{Parameter('baseline', baseline)} must be one of two models of the same kind. "
            t"The models are {names}."
        )
    return pairs


def run_default_tests(evaluation: Evaluation) -> list[ModelTest]:
    """Return the tests that a report shows: each model against the first of its kind."""
    pairs = list_model_pairs(evaluation)
    return run_model_tests(evaluation, pairs, tests_groups=len(evaluation._groups) <= MAX_TESTED_GROUPS)


def run_model_tests(
    evaluation: Evaluation,
    pairs: Sequence[ModelPair],
    requests: Sequence[MeasureRequest] | None = None,
    margin: float | None = None,
    *,
    tests_groups: bool = True,
) -> list[ModelTest]:
    """Test `requests` for each pair that supports them: by default the AUC of scores, and else the accuracy.

    The tests are two-sided. With a `margin`, they test whether the model is worse by more than that.
    """
    rows, testers = [], [_PairTester(evaluation, pair) for pair in pairs]
    for request in requests or ():
        if not any(tester.supports(request) for tester in testers):
            raise InputError(
                t"{Parameter('measures')} has {request.name!r}, for which no two models have the output."
            )
    for tester in testers:
        pair = tester.pair
        default = MeasureRequest("auc" if _is_score_column(pair[0]) else "accuracy")
        for request in filter(tester.supports, requests or [default]):
            request, compare = tester.prepare(request, margin)
            for index, entries in enumerate(tester.iter_entries(request, tests_groups)):
                test = compare(entries) if len(entries) else PairedTest(reason="the group has no rows")
                key, difference = (
                    (index, pair[0].name, pair[1].name, request.name),
                    test.estimate - test.baseline_estimate,
                )
                rows.append(ModelTest(*key, *test[:2], difference, *test[2:5], np.nan, *test[5:]))
    adjusted = adjust_holm(np.array([row.pvalue for row in rows])).tolist()
    return [row._replace(adjusted_pvalue=pvalue) for row, pvalue in zip(rows, adjusted, strict=True)]


def _is_score_column(model: ModelColumns) -> bool:
    return isinstance(model, Column) and model.type is ColumnType.NUMBER


def _get_pair_entries(state: EvaluationState, pair: ModelPair) -> ScoreEntries:
    """Return the entries that hold both models."""
    entries: ScoreEntries | None = state.class_score_entries
    if all(isinstance(model, Column) for model in pair):
        entries = state.score_entries if _is_score_column(pair[0]) else state.class_entries
    assert entries is not None
    return entries


class _PairTester:
    """Builds the inputs of two models' tests from the entries that have both."""

    def __init__(self, evaluation: Evaluation, pair: ModelPair) -> None:
        state = evaluation.state
        self.evaluation, self.pair, self.spec = evaluation, pair, state.spec
        self.class_columns = {
            model: resolve_model_classes(model, state)
            for model in pair
            if isinstance(model, ClassScoreColumns)
        }
        self.columns = [
            column for model in pair for column in ((model,) if isinstance(model, Column) else model.columns)
        ]
        self.entries = take_complete_scores(_get_pair_entries(state, pair), self.spec, self.columns)

    def supports(self, request: MeasureRequest) -> bool:
        """Return whether both models have the output that `request` needs."""
        if not _is_score_column(self.pair[0]):
            return not request.measure.needs_scores or len(self.class_columns) == 2
        if request.measure.needs_scores:
            return request.measure.kind == "summary" and request.average is None
        return self.spec.cutoff is not None

    def iter_entries(self, request: MeasureRequest, includes_groups: bool) -> Iterator[ScoreEntries]:
        """Yield all the entries, and then each group's. They are in memory unless `request` needs scores."""
        entries = self.entries
        if not request.measure.needs_scores:
            entries = reduce_to_cutoff(entries, self.spec, self.columns)
        yield entries
        if includes_groups:
            yield from split_groups(entries, self.evaluation._groups)

    def prepare(
        self, request: MeasureRequest, margin: float | None
    ) -> tuple[MeasureRequest, Callable[[ScoreEntries], PairedTest]]:
        """Return the request, as a macro average where it has no class, and the function that tests it."""
        measure, positive, options = request.measure, self.evaluation.positive, dict(request.options)
        has_classes = measure.is_per_class or (
            bool(self.class_columns) and measure.needs_scores and resolve_average(measure, None) is not None
        )
        if has_classes and request.average is None and positive is None:
            request = replace(request, average="macro")
        if "cutoff" in measure.options and self.spec.cutoff is not None:
            options.setdefault("cutoff", self.spec.cutoff)
        config = PairedTestConfig(
            measure, request.average, options, _build_hypothesis(request, margin), CONFIDENCE_LEVEL
        )
        if not measure.needs_scores:
            compare = self._prepare_labels(config)
            return request, lambda entries: compare(cast(Entries, entries))
        if self.class_columns and (request.average is not None or not has_classes):
            return request, lambda entries: compare_class_scores(
                config,
                *(
                    build_class_scores(cast(Entries, entries), self.spec, columns)
                    for columns in self.class_columns.values()
                ),
            )
        return request, lambda entries: compare_scores(
            config, *(self._get_rows(model, entries) for model in self.pair)
        )

    def _get_rows(self, model: ModelColumns, entries: ScoreEntries) -> ScoreRows:
        positive = self.evaluation.positive
        assert positive is not None
        column = model if isinstance(model, Column) else self.class_columns[model][positive]
        return get_score_rows(entries, self.spec, column, positive)

    def _prepare_labels(self, config: PairedTestConfig) -> Callable[[Entries], PairedTest]:
        matrices = [self.evaluation.confusions[model.name] for model in self.pair]
        tally, positive = matrices[0].tally, self.evaluation.positive
        levels = resolve_levels(matrices[1].levels, tally.levels)
        config = config._replace(options=matrices[0]._resolve_options(*config[:3]))
        class_index = 0 if positive is None else levels.index(positive)

        def encode(codes: Array) -> EncodedColumn[Label]:
            return EncodedColumn(codes, levels, None, tally.declared, tally.is_ordered)

        def compare(entries: Entries) -> PairedTest:
            first, second = (
                encode(self._get_labels(model, entries, levels).get_indexes(levels)) for model in self.pair
            )
            reference = encode(entries.categorical[self.spec.reference].get_indexes(levels))
            return compare_labels(config, (first, second), reference, entries.get_design(), class_index)

        return compare

    def _get_labels(
        self, model: ModelColumns, entries: Entries, levels: Sequence[Label]
    ) -> EncodedColumn[Label]:
        if isinstance(model, ClassScoreColumns):
            scores = build_class_scores(entries, self.spec, self.class_columns[model])
            return EncodedColumn(scores.predicted, scores.levels)
        if not _is_score_column(model):
            return entries.categorical[model]
        assert self.spec.cutoff is not None
        is_predicted = apply_cutoff(entries.numeric[model].values, self.spec.cutoff, self.spec.direction)
        return EncodedColumn(
            is_predicted.view(np.uint8), sorted(levels, key=lambda level: level == self.evaluation.positive)
        )


def _build_hypothesis(request: MeasureRequest, margin: float | None) -> Hypothesis:
    if margin is None:
        return Hypothesis()
    if request.measure.better is None:
        raise InputError(
            t"{Parameter('measures')} has {request.name!r}, which has no better direction. Leave it out."
        )
    return Hypothesis("less" if request.measure.better == "higher" else "greater", -margin)
