"""Build the models of a state, through the same tally builders that arrays use."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from pyeval.core.encoded_column import EncodedColumn, merge_declared
from pyeval.core.errors import InputError
from pyeval.core.labels import Label, resolve_levels
from pyeval.core.score_tally import apply_cutoff
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.missing_rows import take_complete
from pyeval.evaluation.score_model import ScoreModel
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.state import EvaluationState
from pyeval.evaluation.stored_entries import ScoreEntries, get_summary
from pyeval.evaluation.stored_scores import get_score_rows, reduce_to_cutoff, take_complete_scores
from pyeval.inputs.design import ALL_WEIGHTS_ZERO
from pyeval.inputs.label_columns import LabelSample, align_labels, build_class_tally
from pyeval.inputs.score_columns import BinaryClasses
from pyeval.io.columns import Column
from pyeval.results.confusion_builder import build_confusion_matrix
from pyeval.results.prediction import Prediction


def build_label_models(state: EvaluationState, groups: Groups, positive: Label | None) -> list[LabelModel]:
    """Return a model for each predicted column. They all have the same levels."""
    spec = state.spec
    samples = {column: take_complete(state.class_entries, spec, [column]) for column in spec.predicted}
    declared: tuple[Label, ...] = ()
    if len(samples) > 1 and spec.levels is None:
        columns = [
            sample.entries.categorical[key]
            for column, sample in samples.items()
            for key in (spec.reference, column)
        ]
        observed = chain.from_iterable(column.list_observed() for column in columns)
        declared = resolve_levels(observed, merge_declared(columns)[0])
    models = []
    for column, (entries, omitted_count, _) in samples.items():
        if not len(entries):
            raise InputError(ALL_WEIGHTS_ZERO)
        models.append(build_label_model(spec, column, entries, groups, positive, omitted_count, declared))
    return models


def build_label_model(
    spec: EvaluationSpec,
    column: Column,
    entries: Entries,
    groups: Groups,
    positive: Label | None,
    omitted_count: int,
    declared: tuple[Label, ...],
) -> LabelModel:
    """Return the model of one column of complete `entries`. Its levels include those `declared`."""
    reference = entries.categorical[spec.reference]
    named_columns = {
        f"the predictions in {column.name!r}": entries.categorical[column],
        f"the reference in {spec.reference.name!r}": reference.with_levels(declared)
        if declared
        else reference,
    }
    aligned = align_labels(LabelSample(named_columns, entries.design), spec.levels, positive)
    tally = build_class_tally(*aligned.columns, design=aligned.design)
    matrix = build_confusion_matrix(tally, positive, None, spec.mode, omitted_count)
    return LabelModel(column, spec.reference, entries, groups, matrix)


def build_predictions(
    entries: ScoreEntries, spec: EvaluationSpec, columns: Sequence[Column], classes: BinaryClasses
) -> tuple[ScoreEntries, list[Prediction]]:
    """Return the entries that have all of `columns` and, unless there are none, each column's prediction."""
    complete, omitted_count, dropped = take_complete(get_summary(entries), spec, columns)
    complete_scores = (
        complete if isinstance(entries, Entries) else take_complete_scores(entries, spec, columns)
    )
    predictions = []
    for column in columns if len(complete) else ():
        rows = get_score_rows(complete_scores, spec, column, classes.positive)
        if isinstance(entries, Entries):
            rows = replace(rows, omitted=dropped, order_id=entries.get_order_id())
        predictions.append(
            Prediction(rows.build_tally(), *classes, rows, omitted_count, spec.positive is None)
        )
    return complete_scores, predictions


def build_score_model(
    state: EvaluationState, column: Column, groups: Groups, classes: BinaryClasses
) -> ScoreModel:
    """Return the model of one score column."""
    assert state.score_entries is not None
    complete, predictions = build_predictions(state.score_entries, state.spec, [column], classes)
    if not predictions:
        raise InputError(ALL_WEIGHTS_ZERO)
    return ScoreModel(column, complete, groups, predictions[0], state.spec)


def build_cutoff_model(spec: EvaluationSpec, column: Column, model: ScoreModel) -> LabelModel:
    """Return the labels that a score column predicts at `spec.cutoff`."""
    assert spec.cutoff is not None
    prediction, entries = model.prediction, reduce_to_cutoff(model.score_entries, spec, [column])
    negative = next(level for level in prediction.levels if level != prediction.positive)
    is_predicted = apply_cutoff(entries.numeric[column].values, spec.cutoff, spec.direction)
    predicted: EncodedColumn[Label] = EncodedColumn(
        is_predicted.view(np.uint8), [negative, prediction.positive]
    )
    labels = replace(entries, categorical={**entries.categorical, column: predicted}, numeric={}).aggregate()
    matrix = prediction.confusion_matrix(spec.cutoff, mode=spec.mode)
    return LabelModel(column, spec.reference, labels, model.groups, matrix)
