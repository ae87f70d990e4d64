"""The interval and the test of the difference between two estimates."""

import math
from collections.abc import Callable

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.stats.binomial import Limits

# Below this, a confidence level cannot be told from 1.
_MIN_TAIL = 1e-15
_BISECTION_COUNT = 40

type EstimateWithLimits = tuple[FloatArray | float, FloatArray | float, FloatArray | float]


@suppress_float_warnings
def combine_limits(
    first: EstimateWithLimits, second: EstimateWithLimits, correlation: FloatArray | float
) -> Limits:
    """Return limits for the first estimate minus the second, each given as (estimate, low, high).

    This is Zou and Donner's (2008) recovery of variance estimates, which keeps each interval's asymmetry. An
    undefined `correlation` counts as 0.
    """
    (a, a_low, a_high), (b, b_low, b_high) = first, second
    correlation = np.clip(np.where(np.isfinite(correlation), correlation, 0), -1, 1)
    below, above = (
        np.sqrt((x - y) ** 2 + 2 * (1 - correlation) * np.multiply(x, y))
        for x, y in ((a - a_low, b_high - b), (a_high - a, b - b_low))
    )
    return a - b - below, a - b + above


def compute_equivalent_z(
    estimate: float, null: float, compute_limits: Callable[[float], tuple[float, float]]
) -> float:
    """Return the normal deviate of the confidence level at which a limit of `estimate` reaches `null`.

    A test with this statistic rejects exactly where the interval excludes `null`.
    """
    if estimate == null:
        return 0.0
    smallest, largest = 0.0, float(-special.ndtri(_MIN_TAIL))
    for _ in range(_BISECTION_COUNT):
        z = (smallest + largest) / 2
        low, high = compute_limits(math.erf(z / math.sqrt(2)))
        smallest, largest = (smallest, z) if low <= null <= high else (z, largest)
    return math.copysign(smallest, estimate - null)


@suppress_float_warnings
def compute_tango_statistic(
    only_first: float, only_second: float, total: float, difference: FloatArray | float
) -> FloatArray:
    """Return Tango's (1998) score statistic for a `difference` of paired proportions."""
    # The maximum-likelihood probability of `only_second`, given the difference, solves a quadratic.
    linear = (2 * total - only_first + only_second) * difference - only_first - only_second
    discriminant = linear**2 + 8 * total * only_second * difference * (1 - difference)
    probability = (np.sqrt(np.maximum(discriminant, 0)) - linear) / (4 * total)
    excess = only_first - only_second - total * difference
    return np.where(
        excess == 0, 0, excess / np.sqrt(total * (2 * probability + difference * (1 - difference)))
    )
