"""Quantiles of the normal, t and beta distributions, from `scipy.special`."""

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy import special

from pyeval.core.arrays import FloatArray

# A beta quantile is accepted if its tail probability has at most this relative error.
_TAIL_TOLERANCE = 1e-6
_FLOAT_BIT_COUNT = 64


def compute_normal_quantile(confidence_level: float) -> float:
    """Return the z for which (-z, z) has probability `confidence_level`."""
    return float(-special.ndtri((1 - confidence_level) / 2))


def compute_t_quantile(confidence_level: float | FloatArray, degrees_of_freedom: ArrayLike) -> FloatArray:
    """Return the t for which (-t, t) has probability `confidence_level`. Infinite degrees give the normal."""
    return -special.stdtrit(degrees_of_freedom, (1 - confidence_level) / 2)


def compute_beta_quantile(a: ArrayLike, b: ArrayLike, probability: float) -> FloatArray:
    """Return the x at which the Beta(a, b) distribution function equals `probability`.

    SciPy 1.18's `betaincinv` can return a wrong root when `a` or `b` is 1000, and NaN for very large
    parameters. Every root is therefore verified with `betainc`, and found by bisection if it fails.
    """
    roots = special.betaincinv(a, b, probability)
    residuals = abs(special.betainc(a, b, roots) - probability)
    is_accurate = residuals <= _TAIL_TOLERANCE * min(probability, 1 - probability)
    if is_accurate.all() if roots.ndim else is_accurate:
        return roots
    roots, (a, b) = np.asarray(roots), np.broadcast_arrays(a, b)
    is_wrong = ~is_accurate & (a > 0) & (b > 0)
    if is_wrong.any():
        roots[is_wrong] = _bisect_beta_quantile(a[is_wrong], b[is_wrong], probability)
    return roots


def _bisect_beta_quantile(a: FloatArray, b: FloatArray, probability: float) -> FloatArray:
    # Non-negative floats sort as their bit patterns, so bisecting the integers gives full relative precision.
    low, high = np.zeros(len(a)).view(np.int64), np.ones(len(a)).view(np.int64)
    for _ in range(_FLOAT_BIT_COUNT):
        middle = (low + high) // 2
        is_below = special.betainc(a, b, middle.view(np.float64)) < probability
        low, high = np.where(is_below, middle, low), np.where(is_below, high, middle)
    return high.view(np.float64)
