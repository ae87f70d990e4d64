"""Intervals from a measure's influence values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import BoolArray, FloatArray, suppress_float_warnings
from pyeval.stats.adjusted_interval import Linearization, compute_adjusted_limits, compute_unseen_count
from pyeval.stats.effective_size import compute_effective_weight
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.quantiles import compute_t_quantile
from pyeval.stats.variance import Sample, sum_cells

# Under a design, a few heavy rows can decide one limit while light rows take the other's share of errors.
# The unseen rows then get one tail's probability, which at 95% is this many times as many of them.
_DESIGN_FACTOR = compute_unseen_count(0.975) / compute_unseen_count(0.95)
_ZERO_TOLERANCE = 1e-12


class InfluenceRange(NamedTuple):
    """The smallest and largest influence value that a row can have, among cells with similar weights."""

    # The cells, such as those of one reference class. None is all of them.
    mask: BoolArray | None
    minimum: FloatArray
    maximum: FloatArray

    @classmethod
    def from_cells(cls, influence: FloatArray, mask: BoolArray | None) -> InfluenceRange:
        """Return the range of the influence values in `mask`, empty cells included."""
        values = influence if mask is None else influence[mask]
        return cls(mask, np.fmin.reduce(values), np.fmax.reduce(values))


@suppress_float_warnings
def linearize_measure(
    estimate: FloatArray, sample: Sample, influence: FloatArray, ranges: Sequence[InfluenceRange]
) -> Linearization:
    """Return the variance of a measure, and how far one more observation can move it."""
    mean = sum_cells(sample.weights, influence) / sample.weights.sum(axis=0)
    influence, domain = influence - mean, sample.describe_domain()
    if not sample.is_simple:
        # Effective weights are ratios of influence values, so rounding error must not stand in for 0.
        scale = np.fmax.reduce([maximum - minimum for _, minimum, maximum in ranges])
        influence = np.where((np.abs(influence) < _ZERO_TOLERANCE * scale) & np.isfinite(scale), 0, influence)
    max_decrease = max_increase = np.zeros(np.shape(estimate))
    for mask, minimum, maximum in ranges:
        weight = compute_effective_weight(sample, influence, mask)
        # A class without rows has no weight of its own.
        weight = np.where(np.isnan(weight), domain.unit_weight, weight)
        weight = weight if sample.is_simple else _DESIGN_FACTOR * weight
        max_decrease = np.fmax(max_decrease, weight * (mean - minimum))
        max_increase = np.fmax(max_increase, weight * (maximum - mean))
    variance = sample.compute_variance(influence)
    return Linearization(estimate, variance, domain.degrees_of_freedom, max_decrease, max_increase)


@suppress_float_warnings
def build_normal_interval(
    linearization: Linearization,
    method: str,
    bounds: tuple[float, float],
    confidence_level: float,
    is_simple: bool,
) -> IntervalEstimate:
    """Return the "wald", the "log", or else the adjusted interval, inside `bounds`.

    The first two use the normal quantile for counts of independent rows, as their sources do.
    """
    estimate, error = linearization.estimate, np.sqrt(linearization.variance)
    if method not in ("wald", "log"):
        limits = compute_adjusted_limits(linearization, bounds, confidence_level)
        return build_interval_estimate(estimate, *limits, error, "adjusted normal")
    degrees = np.inf if is_simple else linearization.degrees_of_freedom
    half_width = compute_t_quantile(confidence_level, degrees) * error
    if method == "log":
        low, high = estimate * np.exp(-half_width / estimate), estimate * np.exp(half_width / estimate)
    else:
        low, high = estimate - half_width, estimate + half_width
    name = "Wald on the log scale" if method == "log" else "Wald"
    return build_interval_estimate(
        estimate, np.maximum(low, bounds[0]), np.minimum(high, bounds[1]), error, name
    )


def use_multinomial_variance(linearization: Linearization, sample: Sample) -> Linearization:
    """Remove the factor n / (n - 1) from the variance of independent counts, as formulas for tables do."""
    if not sample.is_simple:
        return linearization
    total = sample.weights.sum(axis=0)
    return linearization._replace(variance=linearization.variance * (total - 1) / total)
