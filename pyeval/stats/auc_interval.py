"""The default interval of an AUC, and of the difference between two."""

import math
from typing import NamedTuple

import numpy as np

from pyeval.core.score_tally import ScoreTally, memoize_pass
from pyeval.measures.score_influence import center_by_class, compute_placements
from pyeval.stats.condensed_sample import evaluate_cells
from pyeval.stats.delong import compute_class_variances
from pyeval.stats.effective_size import shrink_effective_weight
from pyeval.stats.interval_estimate import (
    TOO_FEW_UNITS_IN_CLASS,
    IntervalEstimate,
    build_interval_estimate,
    build_wald_estimate,
)
from pyeval.stats.quantiles import compute_normal_quantile, compute_t_quantile

# Under this many misranked rows, the variance estimate alone is unreliable.
_MIN_MISRANKED_COUNT = 20
_FIXED_POINT_STEP_COUNT = 12


class AucSummary(NamedTuple):
    """What the intervals of an AUC need of a sample."""

    estimate: float
    # NaN if a class has fewer than 2 sampling units.
    variance: float
    degrees_of_freedom: float
    # Effective sizes under a design.
    positive_count: float
    negative_count: float

    @property
    def misranked_count(self) -> float:
        """The smaller class's size, times the distance of the AUC from 0 or 1."""
        return min(self.positive_count, self.negative_count) * min(self.estimate, 1 - self.estimate)


@memoize_pass
def summarize_auc(tally: ScoreTally, estimate: float) -> AucSummary:
    """Return DeLong's variance of the AUC `estimate`, or its design-based variance."""
    tally.sampling.check_weight_type()
    sizes = [float(tally.positives), float(tally.negatives)]
    placements = evaluate_cells(tally, lambda block: compute_placements(block, estimate))
    if tally.sampling.is_simple:
        variances = compute_class_variances(placements)
        degrees = combine_degrees_of_freedom(variances, [size - 1 for size in sizes])
        return AucSummary(estimate, sum(variances), degrees, *sizes)
    sample = placements.build_sample()
    is_positive = np.arange(len(sample.weights)) < placements.values.shape[1]
    masks = is_positive, ~is_positive
    domains = [sample.describe_domain(mask) for mask in masks]
    class_degrees = [float(domain.degrees_of_freedom) for domain in domains]
    if np.isnan(class_degrees).any():
        return AucSummary(estimate, math.nan, math.nan, *sizes)
    influence = center_by_class(placements.weights, placements.values)
    variances = [float(sample.compute_variance(influence.ravel() * mask)) for mask in masks]
    degrees = min(
        combine_degrees_of_freedom(variances, class_degrees),
        float(sample.describe_domain().degrees_of_freedom),
    )
    for index, weights in enumerate(sample.weights.reshape(2, -1)):
        sizes[index] /= float(
            shrink_effective_weight(weights, influence[index], np.array(variances[index]), domains[index])
        )
    return AucSummary(estimate, float(sample.compute_variance(influence.ravel())), degrees, *sizes)


def combine_degrees_of_freedom(variances: list[float], degrees: list[float]) -> float:
    """Return Welch and Satterthwaite's degrees of freedom for a sum of variances."""
    total = sum(variances)
    if not total > 0:
        return min(degrees)
    return 1 / sum(
        (variance / total) ** 2 / count for variance, count in zip(variances, degrees, strict=True)
    )


def compute_auc_limits(summary: AucSummary, confidence_level: float) -> tuple[float, float, str]:
    """Return the limits and their method: logit-t, widened to Newcombe's where few rows are misranked."""
    estimate, variance, degrees, _, _ = summary
    if math.isnan(variance):
        return math.nan, math.nan, "logit-t"
    low = high = estimate
    if variance > 0 and 0 < estimate < 1:
        t = float(compute_t_quantile(confidence_level, degrees))
        factor = math.exp(-t * math.sqrt(variance) / (estimate * (1 - estimate)))
        low = estimate * factor / (estimate * factor + 1 - estimate)
        high = estimate / (estimate + (1 - estimate) * factor)
        if summary.misranked_count >= _MIN_MISRANKED_COUNT:
            return low, high, "logit-t"
    z = compute_normal_quantile(confidence_level)
    score_low, score_high = (_solve_score_limit(summary, side * z) for side in (-1, 1))
    return min(low, score_low), max(high, score_high), "logit-t and Newcombe score"


def _solve_score_limit(summary: AucSummary, z: float) -> float:
    """Return the root on the side of `z` of Newcombe's (2006) score equation, his method 5."""
    estimate, _, _, positive_count, negative_count = summary
    limit, mean_size = estimate, (positive_count + negative_count) / 2
    for _ in range(_FIXED_POINT_STEP_COUNT):
        # The equation is Wilson's, with a sample size that depends only weakly on the limit.
        shape = (1 - limit) / (2 - limit) + limit / (1 + limit)
        scale = z**2 * (1 + (mean_size - 1) * shape) / (positive_count * negative_count)
        half_width = math.copysign(math.sqrt(scale * estimate * (1 - estimate) + scale**2 / 4), z)
        limit = min(max((estimate + scale / 2 + half_width) / (1 + scale), 0), 1)
    return limit


def estimate_auc_interval(
    tally: ScoreTally, estimate: float, confidence_level: float, is_wald: bool
) -> IntervalEstimate:
    """Return the default interval of the AUC `estimate`, or DeLong's normal interval if `is_wald`."""
    summary = summarize_auc(tally, estimate)
    error = math.sqrt(summary.variance)
    if is_wald:
        half_width = compute_normal_quantile(confidence_level) * error
        low, high = np.clip([estimate - half_width, estimate + half_width], 0, 1)
        return build_wald_estimate(estimate, low, high, error, "DeLong", TOO_FEW_UNITS_IN_CLASS)
    low, high, method = compute_auc_limits(summary, confidence_level)
    return build_interval_estimate(estimate, low, high, error, method, TOO_FEW_UNITS_IN_CLASS)
