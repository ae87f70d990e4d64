"""The default interval of a measure that has no dedicated method.

The normal interval fails when a sample holds few of the rows that move the measure most, such as errors of
an accurate model: the variance estimate is then small or 0. This interval makes two adjustments.

1. It is normal on the scale that stabilizes the variance of a count: arcsine between two bounds, square root
   above one bound.
2. A sample of any size misses a kind of row with probability 1 - level when -ln(1 - level) such rows are
   expected (the "rule of three" at 95%). The effect of that many of the most influential rows is added to
   each half-width in quadrature.

For a Poisson count the limits are close to the mid-p limits. The second adjustment is of order 1 / n against
the half-width's 1 / sqrt(n), so it vanishes in large samples.
"""

import math
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.stats.binomial import Limits
from pyeval.stats.quantiles import compute_t_quantile


class Linearization(NamedTuple):
    """A measure's first-order behavior in a sample. The arrays have the shape of the estimate."""

    estimate: FloatArray
    variance: FloatArray
    degrees_of_freedom: FloatArray | float
    # The largest decrease and increase of the measure from one more independent observation. Both are >= 0.
    max_decrease: FloatArray
    max_increase: FloatArray


def compute_unseen_count(confidence_level: float) -> float:
    """Return the expected count of a kind of row at which a sample has none with probability 1 - level."""
    return -math.log1p(-confidence_level)


@suppress_float_warnings
def compute_adjusted_limits(
    linearization: Linearization, bounds: tuple[float, float], confidence_level: float
) -> Limits:
    """Return the adjusted limits, inside `bounds`."""
    estimate, variance, degrees_of_freedom, max_decrease, max_increase = linearization
    half_width = compute_t_quantile(confidence_level, degrees_of_freedom) * np.sqrt(variance)
    low, high = _compute_stabilized_limits(estimate, half_width, *bounds)
    unseen_count = compute_unseen_count(confidence_level)
    low = estimate - np.hypot(estimate - low, unseen_count * max_decrease)
    high = estimate + np.hypot(high - estimate, unseen_count * max_increase)
    return np.maximum(low, bounds[0]), np.minimum(high, bounds[1])


def _compute_stabilized_limits(
    estimate: FloatArray, half_width: FloatArray, minimum: float, maximum: float
) -> Limits:
    if math.isinf(minimum) and math.isinf(maximum):
        return estimate - half_width, estimate + half_width
    if math.isinf(minimum):
        low, high = _compute_stabilized_limits(-estimate, half_width, -maximum, math.inf)
        return -high, -low
    below, above = np.sqrt(np.maximum(estimate - minimum, 0)), np.sqrt(np.maximum(maximum - estimate, 0))
    if math.isinf(maximum):
        shift = half_width / (2 * below)
        low, high = np.maximum(below - shift, 0) ** 2, (below + shift) ** 2
    else:
        angle, shift = np.arctan2(below, above), half_width / (2 * below * above)
        low, high = (
            (maximum - minimum) * np.sin(np.clip(angle + sign * shift, 0, np.pi / 2)) ** 2 for sign in (-1, 1)
        )
    # The transformation has an infinite slope at a bound.
    is_interior = (below > 0) & (above > 0)
    # A count's limit is within twice the normal half-width. Other variances could put it far beyond.
    return (
        np.where(is_interior, np.maximum(minimum + low, estimate - 2 * half_width), estimate - half_width),
        np.where(is_interior, np.minimum(minimum + high, estimate + 2 * half_width), estimate + half_width),
    )
