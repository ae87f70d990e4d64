"""Intervals of the net benefit, and of one rate of the ROC curve at a fixed value of the other."""

import math

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.score_tally import ScoreTally
from pyeval.measures import decision_measures
from pyeval.measures.cell_blocks import find_points
from pyeval.measures.decision_measures import Rate, interpolate_roc
from pyeval.stats.adjusted_interval import compute_adjusted_limits
from pyeval.stats.binomial import compute_wilson_interval
from pyeval.stats.effective_size import compute_class_scales
from pyeval.stats.interval_estimate import TOO_FEW_UNITS_IN_CLASS, IntervalEstimate, build_interval_estimate
from pyeval.stats.linearization import InfluenceRange, linearize_measure
from pyeval.stats.quantiles import compute_normal_quantile
from pyeval.stats.score_linearization import iter_column_blocks
from pyeval.stats.variance import build_sample

_SQUARE_AND_ADD = "Wilson, with the cutoff's uncertainty"


def estimate_net_benefits(
    tally: ScoreTally, cutoffs: FloatArray, confidence_level: float
) -> IntervalEstimate:
    """Return the net benefit at each of `cutoffs`, with pointwise limits."""
    estimates, points = decision_measures.compute_net_benefits(tally, cutoffs), find_points(tally, cutoffs)
    # Only the side of each cutoff matters, so merging the scores between cutoffs is exact.
    merged = tally.merge_scores(points)
    limits = np.empty((3, len(cutoffs)))
    for block in iter_column_blocks(merged, len(cutoffs)):
        limits[:, block] = _compute_net_benefit_limits(merged, cutoffs[block], confidence_level)
    low, high, error = limits
    return build_interval_estimate(estimates, low, high, error, "adjusted normal")


def _compute_net_benefit_limits(
    tally: ScoreTally, cutoffs: FloatArray, confidence_level: float
) -> FloatArray:
    estimates = decision_measures.compute_net_benefits(tally, cutoffs)
    influence = decision_measures.compute_net_benefit_influence(tally, cutoffs).reshape(-1, len(cutoffs))
    is_positive, untreated = np.repeat([True, False], len(tally.scores)), -estimates / tally.total
    # A row of either class can be on either side of a cutoff, even if none in the sample is.
    ranges = [
        InfluenceRange(is_positive, untreated, untreated + 1 / tally.total),
        InfluenceRange(~is_positive, untreated - cutoffs / (1 - cutoffs) / tally.total, untreated),
    ]
    linearization = linearize_measure(
        estimates, build_sample(tally.sampling, tally.cell_weights), influence, ranges
    )
    limits = compute_adjusted_limits(linearization, (-math.inf, 1), confidence_level)
    return np.array([*limits, np.sqrt(linearization.variance)])


def estimate_net_benefit(
    tally: ScoreTally, confidence_level: float, *, cutoff: float = 0.5
) -> IntervalEstimate:
    """Return the net benefit at one cutoff."""
    return estimate_net_benefits(tally, np.array([cutoff], dtype=np.float64), confidence_level).take(0)


def estimate_operating_point(
    tally: ScoreTally, fixed_rate: Rate, value: float, confidence_level: float
) -> IntervalEstimate:
    """Return the other rate where `fixed_rate` has `value`.

    Two margins are squared and added: Wilson's, for the rate at a known cutoff, and the curve's change over
    the range of ranks that the true cutoff can have in its class. Neither needs a density estimate.
    """
    estimate = interpolate_roc(tally, fixed_rate, value)
    if math.isnan(estimate):
        return build_interval_estimate(estimate, np.nan, np.nan, np.nan, _SQUARE_AND_ADD)
    counts = _compute_effective_counts(tally, fixed_rate, value, confidence_level)
    own_count, fixed_count = counts if fixed_rate == "specificity" else counts[::-1]
    quantile = compute_normal_quantile(confidence_level)
    if not min(own_count, fixed_count) > 0:
        return build_interval_estimate(
            estimate, np.nan, np.nan, np.nan, _SQUARE_AND_ADD, TOO_FEW_UNITS_IN_CLASS
        )
    shift = quantile * math.sqrt(value * (1 - value) / fixed_count) + 0.5 / fixed_count
    # Beyond the class's most extreme score, the sample does not bound the other rate.
    curve_low = interpolate_roc(tally, fixed_rate, value + shift) if value + shift <= 1 else 0
    curve_high = interpolate_roc(tally, fixed_rate, value - shift) if value >= shift else 1
    wilson_low, wilson_high = compute_wilson_interval(estimate * own_count, own_count, confidence_level)
    low = max(estimate - math.hypot(estimate - wilson_low, estimate - curve_low), 0)
    high = min(estimate + math.hypot(wilson_high - estimate, curve_high - estimate), 1)
    return build_interval_estimate(estimate, low, high, (high - low) / (2 * quantile), _SQUARE_AND_ADD)


def _compute_effective_counts(
    tally: ScoreTally, fixed_rate: Rate, value: float, confidence_level: float
) -> tuple[float, float]:
    """Return the effective numbers of positives and negatives."""
    if tally.sampling.is_simple:
        return float(tally.positives), float(tally.negatives)
    influence = decision_measures.compute_operating_point_influence(tally, fixed_rate, value).ravel()
    is_positive = np.repeat([True, False], len(tally.scores))
    sample = build_sample(tally.sampling, tally.cell_weights)
    scales = compute_class_scales(sample, influence, [is_positive, ~is_positive], confidence_level)
    return float(tally.positives * scales[0]), float(tally.negatives * scales[1])
