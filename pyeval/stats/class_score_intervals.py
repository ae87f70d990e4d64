"""Influence values and intervals of the measures of a matrix of class scores."""

import math
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray, sum_by_index, suppress_float_warnings
from pyeval.core.class_scores import ClassScores
from pyeval.core.errors import check_confidence_level
from pyeval.core.score_rows import ScoreRows, compute_score_indexes
from pyeval.measures.averaging import average_classes, get_class_weights
from pyeval.measures.class_score_measures import (
    compute_row_values,
    get_calibration_rows,
    iter_class_rows,
    resolve_average,
)
from pyeval.measures.lookup import compute_value
from pyeval.measures.registry import Measure, Options
from pyeval.stats.class_intervals import estimate_proportion_interval
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.intervals import estimate_interval
from pyeval.stats.linearization import InfluenceRange, build_normal_interval, linearize_measure
from pyeval.stats.score_intervals import compute_score_influence
from pyeval.stats.variance import build_entry_sample


class EntryInfluence(NamedTuple):
    """An estimate, and its derivative with respect to each entry's weight."""

    estimate: float
    values: FloatArray
    # The range for an entry that the sample may lack, such as a misranked row of the smallest class.
    minimum: float
    maximum: float


@suppress_float_warnings
def compute_rows_influence(measure: Measure, rows: ScoreRows, options: Options) -> EntryInfluence:
    """Return a summary measure of one column of scores, whose weights are positive, with its influence."""
    tally = rows.build_tally()
    estimate = float(compute_value(measure, tally, options=options))
    if not math.isfinite(estimate):
        return EntryInfluence(estimate, np.full(len(rows.scores), np.nan), math.nan, math.nan)
    cells = compute_score_influence(measure, tally, None, options)
    values = cells[(~rows.is_positive).astype(np.intp), compute_score_indexes(rows.get_ranking_scores())]
    # The empty cells of negatives are left out: the larger class shows how often they occur.
    possible = np.append(cells[0][np.isfinite(cells[0])], values)
    return EntryInfluence(estimate, values, possible.min(), possible.max())


@suppress_float_warnings
def compute_class_score_influence(
    measure: Measure, scores: ClassScores, average: str | None, options: Options
) -> EntryInfluence:
    """Return a measure of class scores, whose weights must be positive, with its influence values."""
    average = resolve_average(measure, average)
    if average is None and measure.row_mean is not None:
        values, total = compute_row_values(measure, scores, options), scores.class_sizes.sum()
        estimate, (low, high) = float(np.average(values, weights=scores.weights)), measure.row_mean.bounds
        # A calibrated model's log losses above that of a uniform guess, ln K, exceed it by about 1.
        high = high if math.isfinite(high) else max(values.max(), 1 + math.log(len(scores.levels)))
        return EntryInfluence(
            estimate, (values - estimate) / total, (low - estimate) / total, (high - estimate) / total
        )
    if average is None:
        return compute_rows_influence(measure, get_calibration_rows(scores), options)
    if average == "micro":
        pooled = compute_rows_influence(measure, scores.get_pooled_rows(), options)
        return pooled._replace(values=pooled.values.reshape(len(scores.levels), -1).sum(axis=0))
    return _compute_average_influence(measure, scores, average, options)


def _compute_average_influence(
    measure: Measure, scores: ClassScores, average: str, options: Options
) -> EntryInfluence:
    sizes, reference = scores.class_sizes, scores.reference
    class_weights = get_class_weights(sizes, average)
    class_weights = class_weights / class_weights.sum()
    estimates, extremes = np.full(len(sizes), np.nan), np.zeros((len(sizes), 2))
    values = np.zeros(len(reference))
    for index, rows in iter_class_rows(scores, average):
        influence = compute_rows_influence(measure, rows, options)
        estimates[index], extremes[index] = influence.estimate, influence[2:]
        values += class_weights[index] * influence.values
    estimate, extremes = float(average_classes(estimates, class_weights)), extremes * class_weights[:, None]
    if average == "weighted":
        # A row also increases the weight of its class.
        values += (estimates[reference] - estimate) / sizes.sum()
    elif average == "hand_till":
        # The chain rule through weights that are divided by their class's total.
        class_means = sum_by_index(reference, values * _get_weights(scores), len(sizes)) / sizes
        values = (values - class_means[reference]) / sizes[reference]
        extremes = extremes[sizes > 0] / sizes[sizes > 0, None]
    return EntryInfluence(
        estimate, values, min(extremes.min(), values.min()), max(extremes.max(), values.max())
    )


def _get_weights(scores: ClassScores) -> Array | float:
    return 1.0 if scores.weights is None else scores.weights


def estimate_class_score_interval(
    measure: Measure,
    scores: ClassScores,
    average: str | None = None,
    options: Options = frozendict(),
    confidence_level: float = 0.95,
) -> IntervalEstimate:
    """Return `compute_class_score_value` with its interval, under the design of `scores`."""
    level, scores = check_confidence_level(confidence_level), scores.drop_zero_weights()
    average, bounds = resolve_average(measure, average), measure.bounds
    if average is None and measure.row_mean is None:
        tally = get_calibration_rows(scores).build_tally()
        return estimate_interval(measure, tally, options=options, confidence_level=level)
    sample = build_entry_sample(scores.get_design())
    if average is None and measure.interval == "proportion":
        is_success = compute_row_values(measure, scores, options) > 0
        return estimate_proportion_interval(sample, is_success, np.ones_like(is_success), level)
    estimate, values, minimum, maximum = compute_class_score_influence(measure, scores, average, options)
    if not math.isfinite(estimate):
        return build_interval_estimate(estimate, np.nan, np.nan, np.nan, "none", "the estimate is infinite")
    if average is None and measure.row_mean is not None:
        bounds = measure.row_mean.bounds
    ranges = [InfluenceRange(None, np.asarray(minimum), np.asarray(maximum))]
    linearization = linearize_measure(np.asarray(estimate), sample, values, ranges)
    return build_normal_interval(linearization, "adjusted", bounds, level, sample.is_simple)
