"""Intervals of the calibration intercept, slope and observed/expected ratio, and Spiegelhalter's test.

Spiegelhalter (1986), "Probabilistic prediction in patient management and clinical trials", Statistics in
Medicine 5, 421-433. His statistic includes a variance, so it is registered here and not in `measures`.
"""

import math
from collections.abc import Callable

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally, memoize_pass
from pyeval.measures import calibration_measures
from pyeval.measures.cell_blocks import OUTCOMES, CellBlock, compute_dot, sum_over_cells
from pyeval.measures.logistic_recalibration import LogisticFit, fit_intercept, fit_slope
from pyeval.measures.registry import REAL_LINE, UNBOUNDED
from pyeval.stats.adjusted_interval import Linearization
from pyeval.stats.binomial import compute_exact_interval
from pyeval.stats.condensed_sample import evaluate_cells
from pyeval.stats.effective_size import compute_effective_weight
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.linearization import build_normal_interval
from pyeval.stats.quantiles import compute_normal_quantile, compute_t_quantile
from pyeval.stats.score_linearization import build_adjusted_interval
from pyeval.stats.variance import Sample

# A 95% interval whose variance is too small by this factor still covers 93.8%.
_MAX_VARIANCE_RATIO = 1.1


def _estimate_coefficient(
    fit_model: Callable[[ScoreTally], LogisticFit], index: int, tally: ScoreTally, confidence_level: float
) -> IntervalEstimate:
    fit = fit_model(tally)
    estimate = fit.slope if index else fit.intercept
    if not tally.sampling.is_simple:
        cells = evaluate_cells(
            tally, lambda block: fit.compute_influence(block.scores.astype(np.float64), index)
        )
        linearization = _linearize_coefficient(cells.build_sample(), estimate, cells.values.ravel())
        return build_normal_interval(linearization, "adjusted", REAL_LINE, confidence_level, False)
    variance, method = float(fit.covariance[index, index]), "Wald"
    if not index and _has_extreme_scores(tally):
        sandwich_variance = _compute_sandwich_variance(tally, fit)
        if sandwich_variance > _MAX_VARIANCE_RATIO * variance:
            variance, method = sandwich_variance, "Wald with the sandwich variance"
    error = math.sqrt(variance)
    half_width = compute_normal_quantile(confidence_level) * error
    return build_interval_estimate(estimate, estimate - half_width, estimate + half_width, error, method)


def _has_extreme_scores(tally: ScoreTally) -> bool:
    """Return whether the slope is significantly below 1, the value that the intercept's model assumes."""
    fit = fit_slope(tally)
    return fit.slope + compute_normal_quantile(0.95) * math.sqrt(fit.covariance[1, 1]) < 1


def _compute_sandwich_variance(tally: ScoreTally, intercept_fit: LogisticFit) -> float:
    def compute_sum(block: CellBlock) -> float:
        positive, negative = intercept_fit.compute_influence(block.scores, 0) ** 2
        return compute_dot(block.events, positive) + compute_dot(block.non_events, negative)

    return float(sum_over_cells(tally, compute_sum))


def _linearize_coefficient(sample: Sample, estimate: float, influence: FloatArray) -> Linearization:
    """Return the linearization with one more observation weighted by the design effect.

    The most influential row is an extreme score with the opposite outcome. The general rule gives that row
    its whole cluster's weight, which would dominate the limits of a survey with large clusters.
    """
    variance, domain = sample.compute_variance(influence), sample.describe_domain()
    weight = np.maximum(variance / (sample.weights @ influence**2), domain.observation_weight)
    changes = -weight * influence.min(), weight * influence.max()
    return Linearization(np.asarray(estimate), variance, domain.degrees_of_freedom, *changes)


def estimate_intercept(tally: ScoreTally, confidence_level: float) -> IntervalEstimate:
    """Return the calibration intercept, with `glm`'s Wald limits unless they would under-cover."""
    return _estimate_coefficient(fit_intercept, 0, tally, confidence_level)


def estimate_slope(tally: ScoreTally, confidence_level: float) -> IntervalEstimate:
    """Return the calibration slope, with `glm`'s Wald limits for independent rows."""
    return _estimate_coefficient(fit_slope, 1, tally, confidence_level)


def estimate_observed_expected_ratio(tally: ScoreTally, confidence_level: float) -> IntervalEstimate:
    """Return the ratio. For independent rows it is normal on the log scale, or exact with one class."""
    expected = calibration_measures.compute_expected_events(tally)
    estimate = tally.positives / expected
    if not tally.sampling.is_simple:
        influence = calibration_measures.compute_ratio_influence.prepare(tally)
        return build_adjusted_interval(tally, estimate, influence, UNBOUNDED, confidence_level)
    if not tally.has_both_classes:
        low, high = np.multiply(
            compute_exact_interval(tally.positives, tally.total, confidence_level), tally.total
        )
        return build_interval_estimate(estimate, low / expected, high / expected, 0, "Clopper-Pearson")
    log_error = math.sqrt(tally.negatives / tally.total / tally.positives)
    factor = math.exp(compute_normal_quantile(confidence_level) * log_error)
    limits = estimate / factor, estimate * factor
    return build_interval_estimate(estimate, *limits, estimate * log_error, "Wald on the log scale")


@memoize_pass
@suppress_float_warnings
def _compute_spiegelhalter_test(tally: ScoreTally) -> tuple[float, float]:
    """Return the statistic and its degrees of freedom. The design effect scales the null variance."""

    def compute_sums(block: CellBlock) -> list[float]:
        contrasts, expected_events = 1 - 2 * block.scores, block.weights * block.scores
        return [
            compute_dot(contrasts, block.events - expected_events),
            compute_dot(contrasts**2 * (1 - block.scores), expected_events),
        ]

    total, variance = sum_over_cells(tally, compute_sums)
    if tally.sampling.is_simple:
        return float(total / np.sqrt(variance)), math.inf
    if tally.sampling.weight_type is None:
        return math.nan, math.nan

    def compute_terms(block: ScoreTally) -> FloatArray:
        scores = block.scores.astype(np.float64)
        return (OUTCOMES - scores) * (1 - 2 * scores) - total / tally.total

    cells = evaluate_cells(tally, compute_terms)
    sample, terms = cells.build_sample(), cells.values
    statistic = total / np.sqrt(variance * compute_effective_weight(sample, terms.ravel()))
    return float(statistic), float(sample.describe_domain().degrees_of_freedom)


@calibration_measures.register_probability_measure(
    "spiegelhalter_z", "Spiegelhalter's z", bounds=REAL_LINE, better=None, interval="spiegelhalter_z"
)
def compute_spiegelhalter_z(tally: ScoreTally) -> float:
    """Return the Brier score's excess over that expected of calibrated scores, in standard errors."""
    return _compute_spiegelhalter_test(tally)[0]


def compute_spiegelhalter_pvalue(tally: ScoreTally) -> float:
    """Return the two-sided p-value of the hypothesis that the scores are the true rates."""
    statistic, degrees_of_freedom = _compute_spiegelhalter_test(tally)
    return float(2 * special.stdtr(degrees_of_freedom, -abs(statistic)))


def estimate_spiegelhalter_z(tally: ScoreTally, confidence_level: float) -> IntervalEstimate:
    """Return the statistic, with limits that exclude 0 exactly when the test is significant."""
    statistic, degrees_of_freedom = _compute_spiegelhalter_test(tally)
    quantile = compute_t_quantile(confidence_level, degrees_of_freedom)
    return build_interval_estimate(statistic, statistic - quantile, statistic + quantile, 1, "test inversion")
