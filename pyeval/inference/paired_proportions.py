"""Differences in the rates and predictive values of two binary classifiers on the same rows.

Tango (1998), "Equivalence test and confidence interval for the difference in proportions for the
paired-sample design", Statistics in Medicine 17, 891-908.
Leisenring, Alonzo and Pepe (2000), "Comparisons of predictive values of binary medical diagnostic tests for
paired designs", Biometrics 56, 345-351.

`is_predicted` has shape (2, entries): whether each classifier predicts the class that `is_member` marks.
"""

import math
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import BoolArray, FloatArray, suppress_float_warnings
from pyeval.inference.hypothesis import Hypothesis
from pyeval.inference.mcnemar import compute_mcnemar_test
from pyeval.stats.binomial import compute_exact_interval
from pyeval.stats.difference import combine_limits, compute_tango_statistic
from pyeval.stats.effective_size import compute_effective_trials, compute_effective_weight
from pyeval.stats.interval_estimate import build_interval_estimate
from pyeval.stats.quantiles import compute_t_quantile
from pyeval.stats.variance import Sample

_BISECTION_COUNT = 50


class PairedDifference(NamedTuple):
    """The first classifier's value minus the second's. `statistic` is on the chi-square scale."""

    estimate: float
    low: float
    high: float
    pvalue: float
    statistic: float
    estimate_a: float
    estimate_b: float
    standard_error: float
    method: str
    # Why the limits are NaN, if they are.
    reason: str | None


@suppress_float_warnings
def compare_class_rates(
    sample: Sample, is_predicted: BoolArray, is_member: BoolArray, confidence_level: float
) -> PairedDifference:
    """Compare the proportions of a class that each classifier predicts as that class."""
    rates, influence = _linearize_proportions(
        sample, is_predicted & is_member, np.array([is_member, is_member])
    )
    error = np.sqrt(sample.compute_variance(influence[0] - influence[1]))
    # Both correct, only the first, only the second, neither.
    cells = np.bincount(2 * ~is_predicted[0] + ~is_predicted[1], sample.weights * is_member, 4)
    counts = cells / compute_effective_weight(sample, influence[0] - influence[1], is_member)
    degrees = math.inf if sample.is_simple else float(sample.describe_domain(is_member).degrees_of_freedom)
    if sample.is_simple:
        _, statistic, pvalue, _ = compute_mcnemar_test(cells, Hypothesis(), None)
    else:
        z = float(compute_tango_statistic(counts[1], counts[2], counts.sum(), 0))
        statistic, pvalue = z**2, Hypothesis().compute_pvalue(z, degrees)
    limits = _compute_tango_limits(counts, float(compute_t_quantile(confidence_level, degrees)))
    return _build_difference(rates, limits, error, statistic, pvalue, "McNemar, Tango")


@suppress_float_warnings
def compare_predictive_values(
    sample: Sample, is_predicted: BoolArray, is_member: BoolArray, confidence_level: float
) -> PairedDifference:
    """Compare the proportions of each classifier's predictions of a class that belong to that class."""
    values, (first, second) = _linearize_proportions(sample, is_predicted & is_member, is_predicted)
    terms = []
    for value, is_trial in zip(values, is_predicted, strict=True):
        trials = sample.weights @ is_trial
        if not sample.is_simple:
            trials = compute_effective_trials(
                sample, is_trial & is_member, is_trial, confidence_level, (is_member, ~is_member)
            )[2]
        terms.append((value, *compute_exact_interval(value * trials, trials, confidence_level)))
    variances = sample.compute_variance(first) * sample.compute_variance(second)
    limits = combine_limits(terms[0], terms[1], sample.compute_covariance(first, second) / np.sqrt(variances))
    z, degrees = _compute_generalized_score(sample, is_predicted, is_member)
    error = np.sqrt(sample.compute_variance(first - second))
    pvalue = Hypothesis().compute_pvalue(z, degrees)
    return _build_difference(values, np.array(limits), error, z**2, pvalue, "Leisenring, Newcombe")


def _linearize_proportions(
    sample: Sample, is_success: BoolArray, is_trial: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Return two proportions, and their influence values of shape (2, entries)."""
    trials = is_trial @ sample.weights
    proportions = is_success @ sample.weights / trials
    return proportions, (is_success - proportions[:, None] * is_trial) / trials[:, None]


def _compute_tango_limits(counts: FloatArray, quantile: float) -> FloatArray:
    _, only_first, only_second, _ = counts
    inner, outer = np.full(2, (only_first - only_second) / counts.sum()), np.array([-1.0, 1.0])
    for _ in range(_BISECTION_COUNT):
        middle = (inner + outer) / 2
        is_inside = np.abs(compute_tango_statistic(only_first, only_second, counts.sum(), middle)) <= quantile
        inner, outer = np.where(is_inside, middle, inner), np.where(is_inside, outer, middle)
    return inner if math.isfinite(quantile) else np.full(2, np.nan)


def _compute_generalized_score(
    sample: Sample, is_predicted: BoolArray, is_member: BoolArray
) -> tuple[float, float]:
    """Return the signed root of Leisenring's statistic, and its degrees of freedom."""
    prediction_counts = is_predicted.sum(axis=0)
    pooled_value, first_proportion = (
        np.array([is_member * prediction_counts, is_predicted[0]])
        @ sample.weights
        / (prediction_counts @ sample.weights)
    )
    terms = (is_member - pooled_value) * (is_predicted[0] - prediction_counts * first_proportion)
    score, variance = sample.weights @ terms, sample.weights @ terms**2
    z = 0.0 if variance == 0 else float(score / np.sqrt(variance))
    if sample.is_simple:
        return z, math.inf
    effective_weight = compute_effective_weight(sample, terms - score / sample.weights.sum())
    return z / math.sqrt(effective_weight), float(
        sample.describe_domain(prediction_counts > 0).degrees_of_freedom
    )


def _build_difference(
    values: FloatArray, limits: FloatArray, error: FloatArray, statistic: float, pvalue: float, method: str
) -> PairedDifference:
    low, high = limits
    interval = build_interval_estimate(values[0] - values[1], low, high, error, method)
    if np.isnan(interval.estimate):
        statistic = pvalue = math.nan
    estimate, low, high, standard_error = map(float, interval[:4])
    first, second = values.tolist()
    return PairedDifference(
        estimate, low, high, pvalue, statistic, first, second, standard_error, method, interval.reason.item()
    )
