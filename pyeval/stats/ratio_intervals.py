"""Intervals for the ratio of two independent proportions and for the odds ratio."""

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.counts import Counts
from pyeval.stats.binomial import Limits
from pyeval.stats.quantiles import compute_normal_quantile

# Roots are searched within exp(-50) to exp(50) times the estimate.
_LOG_RATIO_RANGE = 50.0
_BISECTION_COUNT = 48
_MAX_MODIFIED_COUNT = 3
_MIN_UNMODIFIED_TRIALS = 20
# The conditional distribution of an empty cell at its limit is about Poisson with a mean under 40.
_MAX_TERM_COUNT = 128
_NEWTON_STEP_COUNT = 12


def _reduce_small_count(count: FloatArray, trials: FloatArray | float = np.inf) -> FloatArray:
    """Subtract 1/2 from a count of at most 3, or of under 20 trials, for the limit on the side of 0.

    Large-sample limits are too close to such a count, and cover as little as 86%. The correction gives about
    the Poisson bound by which Brown, Cai and DasGupta (2001) modify Wilson's interval.
    """
    is_small = (count <= _MAX_MODIFIED_COUNT) | (trials < _MIN_UNMODIFIED_TRIALS)
    return np.where(is_small, np.maximum(count - 0.5, 0), count)


@suppress_float_warnings
def compute_koopman_interval(
    numerator: tuple[FloatArray, FloatArray],
    denominator: tuple[FloatArray, FloatArray],
    confidence_level: float,
) -> Limits:
    """Return Koopman's (1984) score interval for a ratio of proportions, each as (successes, trials)."""
    # The upper limit of a ratio is the reciprocal of the lower limit of its reciprocal.
    x1, n1, x2, n2 = map(np.array, zip((*numerator, *denominator), (*denominator, *numerator), strict=True))
    low, reciprocal = _solve_lower_score_limit(x1, n1, x2, n2, confidence_level)
    return low, 1 / reciprocal


def _solve_lower_score_limit(
    x1: FloatArray, n1: FloatArray, x2: FloatArray, n2: FloatArray, confidence_level: float
) -> FloatArray:
    z = compute_normal_quantile(confidence_level)
    x1, x2 = _reduce_small_count(x1, n1), n2 - _reduce_small_count(n2 - x2, n2)
    p1, p2 = x1 / n1, x2 / n2
    start = np.where(x2 > 0, p1 / p2, p1 * n2 * np.exp(_LOG_RATIO_RANGE / 2))
    ratio, step = start, _LOG_RATIO_RANGE
    for _ in range(_BISECTION_COUNT):
        step /= 2
        candidate = ratio * np.exp(-step)
        # The maximum-likelihood proportions under `candidate` solve a quadratic. This is its stable root.
        linear = candidate * (n1 + x2) + x1 + n2
        discriminant = np.maximum(linear**2 - 4 * (n1 + n2) * candidate * (x1 + x2), 0)
        fitted2 = 2 * (x1 + x2) / (linear + np.sqrt(discriminant))
        fitted1 = candidate * fitted2
        variance = fitted1 * (1 - fitted1) / n1 + candidate**2 * fitted2 * (1 - fitted2) / n2
        ratio = np.where((p1 - candidate * p2) ** 2 <= z**2 * variance, candidate, ratio)
    return np.where((n1 > 0) & (n2 > 0), np.where(x1 > 0, ratio, 0), np.nan)


@suppress_float_warnings
def compute_odds_ratio_interval(counts: Counts, confidence_level: float) -> Limits:
    """Return Woolf's log interval, or the exact conditional interval where a cell is empty."""
    tp, fp, fn, tn = counts
    is_defined = ~np.isnan(tp / fp * tn / fn)
    low = _compute_lower_odds_limit(tp, fp, fn, tn, confidence_level)
    high = 1 / _compute_lower_odds_limit(fp, tp, tn, fn, confidence_level)
    return np.where(is_defined, low, np.nan), np.where(is_defined, high, np.nan)


def _compute_lower_odds_limit(
    a: FloatArray, b: FloatArray, c: FloatArray, d: FloatArray, confidence_level: float
) -> FloatArray:
    """Return the lower limit of ad / bc."""
    reduced_a, reduced_d = _reduce_small_count(a), _reduce_small_count(d)
    log_error = np.sqrt(1 / reduced_a + 1 / b + 1 / c + 1 / reduced_d)
    low = np.array(
        reduced_a / b * reduced_d / c * np.exp(-compute_normal_quantile(confidence_level) * log_error)
    )
    is_infinite = (np.minimum(b, c) == 0) & (np.minimum(a, d) > 0)
    if is_infinite.any():
        a, d, opposite = (np.asarray(count)[is_infinite] for count in (a, d, b + c))
        low[is_infinite] = 1 / _solve_conditional_limit(a, d, opposite, (1 - confidence_level) / 2)
    return low


def _solve_conditional_limit(b: FloatArray, c: FloatArray, d: FloatArray, tail: float) -> FloatArray:
    """Return the odds ratio at which the table [[0, b], [c, d]] has probability `tail` given its margins."""
    indexes = np.arange(min(_MAX_TERM_COUNT, int(np.ceil(np.minimum(b, c).max()))))[:, None]
    # The log of P(first cell = index + 1) / P(first cell = 0) at an odds ratio of 1.
    factors = np.maximum(b - indexes, 0) * np.maximum(c - indexes, 0) / ((indexes + 1) * (d + indexes + 1))
    log_terms = np.log(factors).cumsum(axis=0)
    target = np.log(1 / tail - 1)
    # The log of the sum is convex and increasing in `log_ratio`, so Newton's method converges from above.
    log_ratio = ((target - log_terms) / (indexes + 1)).min(axis=0)
    for _ in range(_NEWTON_STEP_COUNT):
        terms = np.exp(log_terms + (indexes + 1) * log_ratio)
        total = terms.sum(axis=0)
        log_ratio -= (np.log(total) - target) * total / ((indexes + 1) * terms).sum(axis=0)
    return np.exp(log_ratio)
