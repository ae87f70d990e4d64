"""The gradient and the bias of a class measure's average over the classes."""

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.counts import Counts
from pyeval.measures.averaging import average_classes, get_count_weights, pool_classes
from pyeval.measures.registry import Measure, Options
from pyeval.stats.class_intervals import compute_count_gradient
from pyeval.stats.one_vs_rest import IS_POSITIVE_CELL


def compute_average_gradient(
    measure: Measure, counts: Counts, average: str, zero_division: float, options: Options
) -> Counts:
    """Return the partial derivatives of an average, by the chain rule, in time linear in the classes."""
    weights = get_count_weights(counts, average)
    if average == "micro":
        pooled_gradient = compute_count_gradient(measure, pool_classes(counts, weights), options)
        return Counts(*(derivative * weights for derivative in pooled_gradient))
    values = measure(counts, **options)
    is_defined = (weights > 0) & ~np.isnan(values)
    gradient = np.where(is_defined, np.array(compute_count_gradient(measure, counts, options)) * weights, 0)
    if average == "weighted":
        deviations = np.where(is_defined, values, zero_division) - average_classes(
            values, weights, zero_division
        )
        gradient[IS_POSITIVE_CELL] += np.nan_to_num(deviations)
    return Counts(*(gradient / weights.sum(axis=0)))


def estimate_average_bias(
    measure: Measure, counts: Counts, average: str, row_weight: FloatArray, options: Options
) -> FloatArray:
    """Return the jackknife estimate of the bias of a macro or weighted average, class by class."""
    cells, values, weights = np.array(counts), measure(counts, **options), get_count_weights(counts, average)
    bias = np.zeros(values.shape)
    for index, cell in enumerate(cells):
        reduced = cells.copy()
        reduced[index] = np.maximum(cell - row_weight, 0)
        change = measure(Counts(*reduced), **options) - values
        reduced_weights = get_count_weights(Counts(*reduced), average)
        bias += np.where(
            np.isfinite(change), change * reduced_weights * np.maximum(cell / row_weight, np.sign(cell)), 0
        )
    return bias.sum(axis=0) / weights.sum(axis=0)
