"""Intervals of the measures that reduce a score tally to one number."""

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.lookup import compute_value
from pyeval.measures.registry import Measure, Options
from pyeval.measures.score_influence import BlockInfluence, StepInfluence, sum_precisions
from pyeval.measures.score_summaries import compute_auc
from pyeval.stats.adjusted_interval import Linearization, compute_unseen_count
from pyeval.stats.auc_interval import estimate_auc_interval, summarize_auc
from pyeval.stats.condensed_sample import evaluate_cells
from pyeval.stats.effective_size import compute_effective_weight
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.ks_interval import estimate_ks_interval
from pyeval.stats.linearization import InfluenceRange, build_normal_interval, linearize_measure
from pyeval.stats.numerical_influence import differentiate_scores
from pyeval.stats.validation_intervals import VALIDATION_INTERVALS
from pyeval.stats.variance import Sample

_UNSEEN_COUNT = compute_unseen_count(0.95)


def compute_score_influence(
    measure: Measure, tally: ScoreTally, cutoff: float | None, options: Options
) -> FloatArray:
    """Return the influence values of shape (2, T): the registered ones, or else finite differences."""
    tally = tally.load()
    if measure.influence is not None and (influence := measure.influence(tally, **options)) is not None:
        return influence
    point = 0 if cutoff is None else tally.find_point(cutoff)
    return differentiate_scores(
        lambda perturbed: float(compute_value(measure, perturbed, cutoff=cutoff, options=options)),
        tally,
        point,
    )


def _list_influence_ranges(
    measure: Measure, tally: ScoreTally, estimate: float, sample: Sample, influence: FloatArray
) -> list[InfluenceRange]:
    """Return the effect on the measure, per unit of weight, that a row outside the sample can have."""
    is_positive = np.arange(len(influence)) < len(influence) // 2
    if measure.interval == "mean_placement":
        # The probits make the influence of extreme scores unbounded, so the range is the empirical AUC's.
        return [
            InfluenceRange(mask, *np.array([-estimate, 1 - estimate]) / total)
            for mask, total in ((is_positive, tally.positives), (~is_positive, tally.negatives))
        ]
    if measure.interval != "mean_precision":
        return [InfluenceRange.from_cells(influence, mask) for mask in (is_positive, ~is_positive)]
    # The top negative's influence grows with the log of the sample size, as does the evidence about it.
    # One observation is therefore taken to cost at most the contribution of a positive of equal weight.
    ranges = [InfluenceRange(is_positive, *np.array([-1, 1 - estimate]) / tally.positives)]
    if not sample.is_simple:
        # In a case-control sample, a negative outweighs many positives and its effect is far from linear.
        added_weight = _UNSEEN_COUNT * float(compute_effective_weight(sample, influence, ~is_positive))
        loss = (sum_precisions(tally) - sum_precisions(tally, added_weight)) / added_weight
        ranges.append(InfluenceRange(~is_positive, *np.array([-min(loss, 1), 0]) / tally.positives))
    if measure.has_final_value:
        # The break-even point jumps from 0 when the highest tie gets its first positive.
        ranges.append(InfluenceRange.from_cells(influence, is_positive))
    return ranges


def linearize_score_measure(
    measure: Measure, tally: ScoreTally, estimate: float, cutoff: float | None, options: Options
) -> Linearization:
    """Return the measure's variance, and how far one more observation can move it."""
    tally.sampling.check_weight_type()
    if isinstance(measure.influence, BlockInfluence):
        cells = evaluate_cells(tally, measure.influence.prepare(tally, **options))
    else:
        in_memory = (
            tally.merge_scores(np.array([measure.influence.find_point(tally)]))
            if isinstance(measure.influence, StepInfluence)
            else tally.load()
        )
        cells = evaluate_cells(
            in_memory, lambda whole: compute_score_influence(measure, whole, cutoff, options)
        )
    sample, influence = cells.build_sample(), cells.values.ravel()
    ranges = _list_influence_ranges(measure, tally, estimate, sample, influence)
    linearization = linearize_measure(np.asarray(estimate), sample, influence, ranges)
    if measure.variance is not None and sample.is_simple:
        return linearization._replace(variance=np.asarray(measure.variance(tally, **options)))
    return linearization


def _get_class_sizes(tally: ScoreTally) -> tuple[float, float]:
    """Return the effective numbers of positives and negatives."""
    if tally.sampling.is_simple:
        return float(tally.positives), float(tally.negatives)
    return summarize_auc(tally, compute_auc(tally))[3:]


def estimate_score_interval(
    measure: Measure,
    tally: ScoreTally,
    cutoff: float | None,
    options: Options,
    confidence_level: float,
    is_wald: bool,
) -> IntervalEstimate:
    """Return the interval that the measure registers, or Wald's if `is_wald`."""
    estimate = float(compute_value(measure, tally, cutoff=cutoff, options=options))
    if measure.interval == "auc":
        return estimate_auc_interval(tally, estimate, confidence_level, is_wald)
    if not np.isfinite(estimate):
        return build_interval_estimate(estimate, np.nan, np.nan, np.nan, "none", "the estimate is infinite")
    if isinstance(measure.interval, str) and measure.interval in VALIDATION_INTERVALS and not is_wald:
        return VALIDATION_INTERVALS[measure.interval](tally, confidence_level, **options)
    linearization = linearize_score_measure(measure, tally, estimate, cutoff, options)
    if measure.interval == "largest_gap" and not is_wald:
        return estimate_ks_interval(linearization, _get_class_sizes(tally), confidence_level)
    method = "wald" if is_wald else str(measure.interval)
    return build_normal_interval(
        linearization, method, measure.bounds, confidence_level, tally.sampling.is_simple
    )
