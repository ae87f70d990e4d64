"""Intervals and tail probabilities of a binomial proportion, at a cost that is independent of the count."""

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.stats.quantiles import compute_beta_quantile, compute_normal_quantile

type Limits = tuple[FloatArray, FloatArray]


def compute_exact_interval(
    successes: FloatArray | float, trials: FloatArray | float, confidence_level: float
) -> Limits:
    """Return Clopper and Pearson's interval, as R's `binom.test` does. It is NaN where `trials` is 0."""
    tail, failures = (1 - confidence_level) / 2, trials - successes
    low = compute_beta_quantile(successes, failures + 1, tail)
    high = compute_beta_quantile(successes + 1, failures, 1 - tail)
    if not low.ndim and successes > 0 and failures > 0:
        return low, high
    zero_or_nan = np.where(trials > 0, 0, np.nan)
    return np.where(successes > 0, low, zero_or_nan), np.where(failures > 0, high, zero_or_nan + 1)


@suppress_float_warnings
def compute_wilson_interval(
    successes: FloatArray | float, trials: FloatArray | float, confidence_level: float
) -> Limits:
    """Return Wilson's score interval, as R's `prop.test(correct = FALSE)` does."""
    z = compute_normal_quantile(confidence_level)
    center = successes + z**2 / 2
    half_width = z * np.sqrt(np.divide(successes * (trials - successes), trials) + z**2 / 4)
    low, high = (center - half_width) / (trials + z**2), (center + half_width) / (trials + z**2)
    # Set `low = 0` if `successes == 0`, and `high = 1` if `successes == trials`, to avoid rounding error.
    return low * (successes > 0), np.maximum(np.minimum(high, 1), successes == trials)


def compute_upper_tail(successes: float, trials: float, probability: float) -> float:
    """Return the probability of at least `successes` successes."""
    return float(special.betainc(successes, trials - successes + 1, probability)) if successes > 0 else 1.0
