"""DeLong, DeLong and Clarke-Pearson's (1988) variance of the AUC, for counts of independent rows."""

import math

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.stats.condensed_sample import CellValues


def compute_variance_of_mean(values: FloatArray, weights: FloatArray) -> float:
    """Return the squared standard error of a mean under frequency weights. It is NaN for under 2 rows."""
    count = weights.sum()
    if count < 2:
        return math.nan
    # Centered on a value that occurs, so that equal values give a variance of exactly 0.
    deviations = values - values[weights.argmax()]
    deviations -= np.einsum("i,i", weights, deviations) / count
    return float(np.einsum("i,i,i", weights, deviations, deviations) / (count * (count - 1)))


def compute_class_variances(placements: CellValues) -> list[float]:
    """Return each class's term of the variance, from placements or their differences."""
    return list(map(compute_variance_of_mean, placements.values, placements.weights, strict=True))
