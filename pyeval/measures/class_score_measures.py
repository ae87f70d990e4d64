"""Measures of a matrix of class scores: means over the rows, and averages over the classes."""

import math
from collections.abc import Iterator

import numpy as np

from pyeval.core.arrays import BoolArray, FloatArray, suppress_float_warnings
from pyeval.core.class_scores import ClassScores
from pyeval.core.errors import InputError, Parameter, check_choice, check_integer
from pyeval.core.labels import MAX_CLASSES, get_default_positive
from pyeval.core.packed_sort import can_pack
from pyeval.core.score_rows import ScoreRows
from pyeval.measures.averaging import AVERAGES, average_classes, balance_classes, get_class_weights
from pyeval.measures.registry import Measure, Options, RowMean, register_measure
lazy from pyeval.measures.lookup import compute_value

AUC_AVERAGES = (*AVERAGES, "hand_till")


def _find_top_k_rows(scores: ClassScores, *, k: int = 2) -> BoolArray:
    return scores.reference_ranks < check_integer("k", k, 1, MAX_CLASSES)


@register_measure(
    "top_k_accuracy",
    "matrix",
    "Top-k accuracy",
    interval="proportion",
    row_mean=RowMean(_find_top_k_rows, (0, 1)),
)
def compute_top_k_accuracy(scores: ClassScores, *, k: int = 2) -> float:
    """Return the proportion of rows whose class is among the `k` with the best scores."""
    return float(np.average(_find_top_k_rows(scores, k=k), weights=scores.weights))


@suppress_float_warnings
def compute_row_values(measure: Measure, scores: ClassScores, options: Options) -> FloatArray:
    """Return each entry's term of a measure that has a `row_mean`."""
    assert measure.row_mean is not None
    return measure.row_mean.compute_values(scores, **options).astype(np.float64, copy=False)


def resolve_average(measure: Measure, average: str | None) -> str | None:
    """Validate `average`. Return None for the measure's form for a whole matrix, and by default "macro"."""
    if average is None:
        return None if measure.row_mean is not None or measure.uses_top_label else "macro"
    if measure.kind == "matrix":
        raise InputError(
            t"{measure.name!r} is one number for all classes. Leave out {Parameter('average', average)}."
        )
    check_choice("average", average, AUC_AVERAGES if measure.has_pairwise_average else AVERAGES)
    return average


def get_calibration_rows(scores: ClassScores) -> ScoreRows:
    """Return the rows whose calibration error is that of the matrix: past two classes, the top label's."""
    scores.check_probabilities("'ece'")
    if len(scores.levels) > 2:
        return scores.get_top_label_rows()
    positive = get_default_positive(scores.levels)
    return scores.get_rows(scores.tie_order[0] if positive is None else scores.levels.index(positive))


def iter_class_rows(scores: ClassScores, average: str) -> Iterator[tuple[int, ScoreRows]]:
    """Yield the index and the rows of each class that occurs, weighted as `average` requires."""
    if average == "hand_till":
        scores = balance_classes(scores)
    for index in np.flatnonzero(scores.class_sizes).tolist():
        yield index, scores.get_rows(index)


def compute_rows_value(measure: Measure, rows: ScoreRows, options: Options) -> float:
    """Return a summary measure of one column of scores, without building a tally where the ranks suffice."""
    if measure.rank_formula is not None and not options and rows.design is None and can_pack(rows.scores):
        return measure.rank_formula(rows.get_ranking_scores(), rows.is_positive)
    return float(compute_value(measure, rows.build_tally(), options=options))


def compute_class_score_value(
    measure: Measure,
    scores: ClassScores,
    average: str | None = None,
    options: Options = frozendict(),
    zero_division: float = math.nan,
) -> float:
    """Return a summary or matrix measure of class scores. An average covers the classes of the reference."""
    average, scores = resolve_average(measure, average), scores.drop_zero_weights()
    if average is None and measure.row_mean is not None:
        return float(np.average(compute_row_values(measure, scores, options), weights=scores.weights))
    if average is None or average == "micro":
        rows = get_calibration_rows(scores) if average is None else scores.get_pooled_rows()
        return compute_rows_value(measure, rows, options)
    values = np.full(len(scores.levels), np.nan)
    for index, rows in iter_class_rows(scores, average):
        values[index] = compute_rows_value(measure, rows, options)
    return float(average_classes(values, get_class_weights(scores.class_sizes, average), zero_division))
