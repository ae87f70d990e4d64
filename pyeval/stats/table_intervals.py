"""Intervals of the measures of a whole table, and of averages over its classes."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.class_tally import ClassTally
from pyeval.core.counts import Counts
from pyeval.measures.lookup import compute_value
from pyeval.measures.ordinal_measures import get_positions
from pyeval.measures.registry import Measure, Options
from pyeval.stats.adjusted_interval import Linearization
from pyeval.stats.class_averages import compute_average_gradient, estimate_average_bias
from pyeval.stats.class_intervals import UNIT_COUNTS, compute_count_gradient, estimate_proportion_interval
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.linearization import (
    InfluenceRange,
    build_normal_interval,
    linearize_measure,
    use_multinomial_variance,
)
from pyeval.stats.numerical_influence import differentiate_cells
from pyeval.stats.one_vs_rest import CLASS_MASKS, IS_POSITIVE_CELL, build_one_vs_rest_sample
from pyeval.stats.variance import build_sample, sum_cells

# The number of observed errors at which the most distant possible error counts half.
_DISTANT_ERROR_SCALE = 20


def compute_cell_influence(gradient: Counts, tally: ClassTally) -> FloatArray:
    """Return each occupied cell's influence value, from the partial derivatives for each class's counts."""
    tp, fp, fn, tn = gradient
    is_correct = (tally.predicted == tally.reference).reshape(-1, *[1] * (tp.ndim - 1))
    # A row is a true negative of every class other than its reference and its predicted class.
    own_classes = np.where(
        is_correct, (tp - tn)[tally.reference], (fp - tn)[tally.predicted] + (fn - tn)[tally.reference]
    )
    return own_classes + tn.sum(axis=0)


def _find_influence_ranges(gradient: Counts, tally: ClassTally) -> list[InfluenceRange]:
    """Return the range of the influence values of all K² cells, in time linear in K."""
    tp, fp, fn, tn = gradient
    extremes = []
    for sign in (1, -1):
        predicted_terms = sign * (fp - tn)
        smallest, second = np.partition(predicted_terms, 1, axis=0)[:2]
        # An error's predicted class differs from its reference class.
        error_values = sign * (fn - tn) + np.where(predicted_terms == smallest, second, smallest)
        extremes.append(sign * np.fmin(sign * (tp - tn), error_values) + tn.sum(axis=0))
    minimums, maximums = extremes
    if len(tp) > 2:
        return [InfluenceRange(None, np.fmin.reduce(minimums), np.fmax.reduce(maximums))]
    return [InfluenceRange(tally.reference == index, minimums[index], maximums[index]) for index in (0, 1)]


def _linearize_gradient(estimate: FloatArray, gradient: Counts, tally: ClassTally) -> Linearization:
    sample = build_sample(tally.sampling, tally.weights)
    influence, ranges = compute_cell_influence(gradient, tally), _find_influence_ranges(gradient, tally)
    return use_multinomial_variance(linearize_measure(estimate, sample, influence, ranges), sample)


def _compute_ordinal_influence(measure: Measure, tally: ClassTally, options: Options) -> FloatArray:
    if measure.influence is None:
        return differentiate_cells(partial(measure, **options), tally)
    return measure.influence(tally, **options)


def _linearize_ordinal(measure: Measure, tally: ClassTally, options: Options) -> Linearization:
    """Linearize an ordinal measure, with the cells that the sample may lack.

    Those are the cells on and beside the diagonal, and the two most distant errors. The latter count less as
    more observed errors show how distant errors are.
    """
    order, cell_count = get_positions(tally).argsort(), len(tally.weights)
    predicted = np.concatenate([tally.predicted, order, order[1:], order[:-1], order[[0, -1]]])
    reference = np.concatenate([tally.reference, order, order[:-1], order[1:], order[[-1, 0]]])
    weights = np.zeros((len(predicted), *tally.weights.shape[1:]))
    weights[:cell_count] = tally.weights
    extended = replace(tally.with_weights(weights), predicted=predicted, reference=reference)
    influence, sample = (
        _compute_ordinal_influence(measure, extended, options),
        build_sample(tally.sampling, tally.weights),
    )
    # In a batch, a cell may be occupied only in other tables.
    occupied = np.where(tally.weights > 0, influence[:cell_count], np.nan)
    near = np.concatenate([occupied, influence[cell_count:-2]])
    error_count = sample.describe_domain(tally.predicted != tally.reference).observation_count
    fraction = _DISTANT_ERROR_SCALE / (_DISTANT_ERROR_SCALE + error_count)
    extremes = (
        reduce(near) + fraction * (reduce(np.concatenate([near, influence[-2:]])) - reduce(near))
        for reduce in (np.fmin.reduce, np.fmax.reduce)
    )
    linearization = linearize_measure(
        measure(tally, **options), sample, influence[:cell_count], [InfluenceRange(None, *extremes)]
    )
    return use_multinomial_variance(linearization, sample)


def _estimate_table_proportion(
    measure: Measure, tally: ClassTally, level: float, method: str
) -> IntervalEstimate:
    assert measure.fraction is not None
    one_class = Counts(*(count[None] for count in UNIT_COUNTS))
    is_success, is_trial = (
        compute_cell_influence(Counts(*np.outer(coefficients, np.ones(len(tally.levels)))), tally) > 0
        for coefficients in measure.fraction(one_class)
    )
    return estimate_proportion_interval(
        build_sample(tally.sampling, tally.weights), is_success, is_trial, level, method
    )


def _estimate_largest_prevalence(tally: ClassTally, level: float) -> IntervalEstimate:
    """Return the largest of the classes' limits, with Bonferroni's lower limit for over 2 candidates."""
    estimate_prevalences = partial(
        estimate_proportion_interval,
        build_one_vs_rest_sample(tally),
        IS_POSITIVE_CELL,
        np.full(4, True),
        outcome_classes=CLASS_MASKS,
    )
    prevalences = estimate_prevalences(level)
    low = np.fmax.reduce(prevalences.low)
    has_many_candidates = (prevalences.high >= low).sum(axis=0) > 2
    if has_many_candidates.any():
        simultaneous = estimate_prevalences(1 - 2 * (1 - level) / len(tally.levels))
        low = np.where(has_many_candidates, np.fmax.reduce(simultaneous.low), low)
    error = np.take_along_axis(prevalences.standard_error, prevalences.estimate.argmax(axis=0)[None], axis=0)[
        0
    ]
    estimate, high = prevalences.estimate.max(axis=0), np.fmax.reduce(prevalences.high)
    return build_interval_estimate(estimate, low, high, error, prevalences.method)


def estimate_table_interval(
    measure: Measure, tally: ClassTally, options: Options, confidence_level: float, method: str
) -> IntervalEstimate:
    """Return the interval of a table or ordinal measure."""
    if measure.interval == "largest_prevalence":
        return _estimate_largest_prevalence(tally, confidence_level)
    if measure.interval == "proportion":
        return _estimate_table_proportion(measure, tally, confidence_level, method)
    if measure.needs_order:
        linearization = _linearize_ordinal(measure, tally, options)
    else:
        gradient = compute_count_gradient(measure, tally.counts, options)
        linearization = _linearize_gradient(measure(tally.counts, **options), gradient, tally)
    method = method if method == "wald" else str(measure.interval)
    return build_normal_interval(
        linearization, method, measure.bounds, confidence_level, tally.sampling.is_simple
    )


@suppress_float_warnings
def compute_table_influence(
    measure: Measure,
    tally: ClassTally,
    *,
    average: str | None = None,
    class_index: int = 0,
    options: Options = frozendict(),
    zero_division: float = math.nan,
) -> FloatArray:
    """Return each cell's influence value for any measure of counts. Their weighted sum is 0.

    A class measure is taken as its `average`, or else for the class at `class_index`.
    """
    if measure.needs_order:
        influence = _compute_ordinal_influence(measure, tally, options)
    else:
        if average is not None:
            gradient = compute_average_gradient(measure, tally.counts, average, zero_division, options)
        else:
            gradient = compute_count_gradient(measure, tally.counts, options)
            if measure.is_per_class:
                is_selected = (np.arange(len(tally.levels)) == class_index).reshape(
                    -1, *[1] * (tally.weights.ndim - 1)
                )
                gradient = Counts(*np.where(is_selected, gradient, 0))
        influence = compute_cell_influence(gradient, tally)
    return influence - sum_cells(tally.weights, influence) / tally.total


def estimate_average_interval(
    measure: Measure,
    tally: ClassTally,
    average: str,
    zero_division: float,
    options: Options,
    confidence_level: float,
    method: str,
) -> IntervalEstimate:
    """Return the interval of a class measure's average."""
    estimate = compute_value(measure, tally, average=average, options=options, zero_division=zero_division)
    gradient = compute_average_gradient(measure, tally.counts, average, zero_division, options)
    linearization = _linearize_gradient(estimate, gradient, tally)
    interval = build_normal_interval(
        linearization, method, measure.bounds, confidence_level, tally.sampling.is_simple
    )
    if method == "wald" or average == "micro":
        return interval
    # Averaging reduces the standard error but not each class's bias, so the limits cover its correction.
    row_weight = build_sample(tally.sampling, tally.weights).describe_domain().observation_weight
    bias = estimate_average_bias(measure, tally.counts, average, row_weight, options)
    low, high = interval.low - np.maximum(bias, 0), interval.high - np.minimum(bias, 0)
    return interval._replace(low=np.maximum(low, measure.bounds[0]), high=np.minimum(high, measure.bounds[1]))
