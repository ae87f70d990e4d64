"""Combine the rows and classes of two predictions."""

from dataclasses import replace

from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.core.score_rows import ScoreRows, concatenate_rows
from pyeval.inputs.score_columns import resolve_binary_classes
lazy from pyeval.results.prediction import Prediction


def merge_predictions(first: Prediction, second: Prediction) -> Prediction:
    """Return the prediction that one pass over both batches would give."""
    if first.tally.direction != second.tally.direction:
        directions = [Parameter("direction", batch.tally.direction) for batch in (first, second)]
        raise InputError(t"The predictions have {directions[0]} and {directions[1]}. Give both the same.")
    batches = first, second
    observed = list(dict.fromkeys(label for batch in batches for label in _list_observed(batch)))
    # A one-class batch only implies its default, such as 1 for labels that are all 1 of 1 and 2.
    fixed = {
        batch.positive for batch in batches if not batch.is_default_positive or batch.tally.has_both_classes
    }
    if len(fixed) > 1:
        raise InputError(
            t"The positive classes differ: {first.positive!r} and {second.positive!r}. "
            t"Give both the same {Parameter('positive')}."
        )
    declared = next((batch.levels for batch in batches if set(batch.levels) >= set(observed)), ())
    classes = resolve_binary_classes(
        observed, declared, next(iter(fixed), None), "The sum of the predictions"
    )
    rows = concatenate_rows([_get_rows(batch, classes.positive) for batch in batches])
    return type(first)(
        rows.build_tally(),
        *classes,
        rows if first.rows is not None and second.rows is not None else None,
        first.n_omitted + second.n_omitted,
        first.is_default_positive and second.is_default_positive,
    )


def _list_observed(batch: Prediction) -> list[Label]:
    return [
        label
        for label in batch.levels
        if (batch.tally.positives if label == batch.positive else batch.tally.negatives)
    ]


def _get_rows(batch: Prediction, positive: Label) -> ScoreRows:
    rows = batch.rows or ScoreRows.from_tally(batch.tally)
    if batch.positive == positive:
        return rows
    return replace(rows, is_positive=~rows.is_positive & (positive in batch.levels))
