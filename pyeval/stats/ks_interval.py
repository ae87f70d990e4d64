"""The interval of the Kolmogorov-Smirnov statistic."""

import math

import numpy as np

from pyeval.stats.adjusted_interval import Linearization, compute_adjusted_limits
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.quantiles import compute_normal_quantile


def estimate_ks_interval(
    linearization: Linearization, class_sizes: tuple[float, float], confidence_level: float
) -> IntervalEstimate:
    """Return the adjusted interval of TPR - FPR at the largest gap, extended down for selecting that gap.

    Between equal distributions, the extension turns the pointwise bound into Kolmogorov's simultaneous one.
    It decreases as the statistic exceeds its noise, since fewer cutoffs can then have the largest gap.
    """
    estimate = linearization.estimate
    low, high = compute_adjusted_limits(linearization, (-1, 1), confidence_level)
    noise = np.sqrt(np.reciprocal(np.array(class_sizes, dtype=np.float64)).sum())
    simultaneous_bound = math.sqrt(-math.log((1 - confidence_level) / 2) / 2)
    extension = (simultaneous_bound - compute_normal_quantile(confidence_level) / 2) * noise
    low = np.maximum(low - extension * np.minimum(simultaneous_bound * noise / estimate, 1), 0)
    return build_interval_estimate(
        estimate, low, high, np.sqrt(linearization.variance), "adjusted normal, with selection"
    )
