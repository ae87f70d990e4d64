"""The t-test of a mean over cross-validation folds, corrected for their shared training rows.

Nadeau and Bengio (2003), "Inference for the generalization error", Machine Learning 52, 239-281.
Shao and Wu (1989), "A general theory for jackknife variance estimation", Annals of Statistics 17, 1176-1197.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings

_MIN_LARGE_CLASS_SIZE = 50
_MAX_BALANCED_RATIO = 2


class FoldTest(NamedTuple):
    """A mean over the folds, with its limits and the test that it is 0."""

    estimate: float
    low: float
    high: float
    statistic: float
    df: int
    pvalue: float


@dataclass(frozen=True)
class FoldDesign:
    """The sizes that determine the variance of a mean over the folds."""

    test_to_train_ratio: float
    min_class_size: int


def requires_training_values(class_sizes: Array) -> bool:
    """Return whether the classes are small or imbalanced enough for the jackknife variance to matter.

    Otherwise it rarely exceeds Nadeau and Bengio's, and predicting the training rows is not worth its cost.
    """
    smallest, largest = class_sizes.min(), class_sizes.max()
    return bool(smallest < _MIN_LARGE_CLASS_SIZE or largest > _MAX_BALANCED_RATIO * smallest)


@suppress_float_warnings
def compute_plain_test(test_values: FloatArray, confidence_level: float) -> FoldTest:
    """Compute R's `t.test` of the defined values, which is NaN if they are constant."""
    values = test_values[~np.isnan(test_values)]
    variance = _compute_sample_variance(values) / max(len(values), 1)
    return _build_test(values, variance or math.nan, confidence_level)


@suppress_float_warnings
def compute_corrected_test(
    test_values: FloatArray,
    training_values: FloatArray,
    design: FoldDesign,
    value_range: float,
    confidence_level: float,
) -> FoldTest:
    """Compute the t-test with the larger of Nadeau and Bengio's variance and the jackknife's.

    The former understates the variance of the fitted model itself, which dominates if a class is rare. The
    folds' training sets are delete-d jackknife samples, so the values on them estimate that variance.
    `value_range` is the most by which the measure's value can differ from the estimate.
    """
    values = test_values[~np.isnan(test_values)]
    if len(values) < 2:
        return _build_test(values, math.nan, confidence_level)
    variance = _compute_sample_variance(values) * (1 / len(values) + design.test_to_train_ratio)
    is_constant = variance == 0
    if len(finite_values := training_values[np.isfinite(training_values)]) > 1:
        variance = max(variance, float(finite_values.var()) / design.test_to_train_ratio)
    if is_constant and math.isfinite(value_range):
        # Clopper and Pearson's limit for the proportion of the smallest class that could behave differently
        # although no row of it did.
        proportion = 1 - ((1 - confidence_level) / 2) ** (1 / design.min_class_size)
        quantile = special.stdtrit(len(values) - 1, (1 + confidence_level) / 2)
        variance = max(variance, (value_range * proportion / quantile) ** 2)
    return _build_test(values, variance or math.nan, confidence_level)


def _compute_sample_variance(values: FloatArray) -> float:
    """Return the variance, with rounding error in constant values set to 0."""
    if len(values) < 2:
        return math.nan
    deviation = float(values.std(ddof=1))
    return 0.0 if deviation <= 1e-12 * max(1, abs(values.mean())) else deviation**2


def _build_test(values: FloatArray, variance: float, confidence_level: float) -> FoldTest:
    mean, df = float(values.mean()) if len(values) else math.nan, max(len(values) - 1, 0)
    standard_error = math.sqrt(variance)
    half_width = standard_error * special.stdtrit(df, (1 + confidence_level) / 2)
    statistic = mean / standard_error
    pvalue = 2 * special.stdtr(df, -abs(statistic))
    return FoldTest(mean, mean - half_width, mean + half_width, statistic, df, pvalue)
