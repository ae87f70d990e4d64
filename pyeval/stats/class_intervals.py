"""Intervals of the measures of one class against the rest. Every method is elementwise."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from pyeval.core.arrays import BoolArray, FloatArray
from pyeval.core.counts import Counts
from pyeval.measures.class_measures import compute_fpr, compute_sensitivity, compute_youden
from pyeval.measures.registry import Measure, Options
from pyeval.stats.adjusted_interval import Linearization, compute_unseen_count
from pyeval.stats.binomial import Limits, compute_exact_interval, compute_wilson_interval
from pyeval.stats.effective_size import (
    compute_class_scales,
    compute_effective_trials,
    compute_effective_weight,
)
from pyeval.stats.interval_estimate import TOO_FEW_UNITS_IN_CLASS, IntervalEstimate, build_interval_estimate
from pyeval.stats.linearization import (
    InfluenceRange,
    build_normal_interval,
    linearize_measure,
    use_multinomial_variance,
)
from pyeval.stats.numerical_influence import differentiate_counts
from pyeval.stats.one_vs_rest import CLASS_MASKS, select_classes
from pyeval.stats.ratio_intervals import compute_koopman_interval, compute_odds_ratio_interval
from pyeval.stats.variance import Sample

# The four cells as tables of one row each, from which a linear function gives its coefficients.
UNIT_COUNTS = Counts(*np.eye(4))


@dataclass(frozen=True)
class ClassEstimand:
    """A class measure on a sample whose cells are TP, FP, FN and TN."""

    measure: Measure
    sample: Sample
    options: Options
    confidence_level: float
    # "exact", "wilson" or "wald".
    method: str

    @cached_property
    def counts(self) -> Counts:
        return Counts(*self.sample.weights)

    @cached_property
    def estimate(self) -> FloatArray:
        return self.measure(self.counts, **self.options)

    @cached_property
    def influence(self) -> FloatArray:
        return np.array(compute_count_gradient(self.measure, self.counts, self.options))

    def compute_effective_counts(self) -> Counts:
        """Return counts of independent rows that have the precision of the sample."""
        if self.sample.is_simple:
            return self.counts
        # Where a ratio is 0 or infinite, the difference of the two rates stands in for it.
        is_regular = np.isfinite(self.influence).all(axis=0) & (self.sample.weights > 0).all(axis=0)
        influence = np.where(
            is_regular, self.influence, differentiate_counts(compute_youden, self.counts, True)
        )
        positive, negative = compute_class_scales(self.sample, influence, CLASS_MASKS, self.confidence_level)
        tp, fp, fn, tn = self.counts
        return Counts(tp * positive, fp * negative, fn * positive, tn * negative)

    def linearize(self) -> Linearization:
        ranges = [InfluenceRange.from_cells(self.influence, mask) for mask in CLASS_MASKS]
        return use_multinomial_variance(
            linearize_measure(self.estimate, self.sample, self.influence, ranges), self.sample
        )

    def build_interval(self, limits: Limits, method_name: str) -> IntervalEstimate:
        """Return `limits`, which were computed from the effective counts, with the standard error."""
        suffix = "" if self.sample.is_simple else ", effective sample size"
        error = np.sqrt(self.linearize().variance)
        return build_interval_estimate(
            self.estimate, *limits, error, method_name + suffix, TOO_FEW_UNITS_IN_CLASS
        )


def compute_count_gradient(measure: Measure, counts: Counts, options: Options) -> Counts:
    """Return the partial derivatives of a class or table measure with respect to the four counts."""
    if measure.influence is not None:
        return measure.influence(counts, **options)
    return differentiate_counts(partial(measure, **options), counts, measure.is_per_class)


def estimate_proportion_interval(
    sample: Sample,
    is_success: BoolArray,
    is_trial: BoolArray,
    confidence_level: float,
    method: str = "exact",
    outcome_classes: Sequence[BoolArray] | None = None,
) -> IntervalEstimate:
    """Return the interval of the weight of the cells in `is_success` over that of the cells in `is_trial`."""
    if sample.is_simple:
        successes, trials = (sample.weights[mask].sum(axis=0) for mask in (is_success, is_trial))
        proportion = successes / trials
        variance, name = proportion * (1 - proportion) / trials, "Clopper-Pearson"
    else:
        proportion, variance, trials = compute_effective_trials(
            sample, is_success, is_trial, confidence_level, outcome_classes
        )
        successes, name = proportion * trials, "Korn-Graubard"
    if method == "wilson":
        limits, name = compute_wilson_interval(successes, trials, confidence_level), "Wilson"
    else:
        limits = compute_exact_interval(successes, trials, confidence_level)
    return build_interval_estimate(proportion, *limits, np.sqrt(variance), name)


def _estimate_proportion(estimand: ClassEstimand) -> IntervalEstimate:
    assert estimand.measure.fraction is not None
    is_success, is_trial = (part > 0 for part in estimand.measure.fraction(UNIT_COUNTS))
    outcome_classes = [select_classes(cells) for cells in (is_success, is_trial & ~is_success)]
    return estimate_proportion_interval(
        estimand.sample, is_success, is_trial, estimand.confidence_level, estimand.method, outcome_classes
    )


def _estimate_rate_difference(estimand: ClassEstimand) -> IntervalEstimate:
    """Return Newcombe's (1998) square-and-add interval for TPR - FPR."""
    counts, level = estimand.compute_effective_counts(), estimand.confidence_level
    compute_limits = compute_wilson_interval if estimand.method == "wilson" else compute_exact_interval
    tpr, (tpr_low, tpr_high) = compute_sensitivity(counts), compute_limits(counts.tp, counts.positives, level)
    fpr, (fpr_low, fpr_high) = compute_fpr(counts), compute_limits(counts.fp, counts.negatives, level)
    low = np.maximum(tpr - fpr - np.hypot(tpr - tpr_low, fpr_high - fpr), -1)
    high = np.minimum(tpr - fpr + np.hypot(tpr_high - tpr, fpr - fpr_low), 1)
    return estimand.build_interval((low, high), "Newcombe square-and-add")


def _estimate_rate_ratio(estimand: ClassEstimand, is_positive: bool) -> IntervalEstimate:
    counts = estimand.compute_effective_counts()
    first, second = (counts.tp, counts.fp) if is_positive else (counts.fn, counts.tn)
    limits = compute_koopman_interval(
        (first, counts.positives), (second, counts.negatives), estimand.confidence_level
    )
    return estimand.build_interval(limits, "Koopman score")


def _estimate_odds_ratio(estimand: ClassEstimand) -> IntervalEstimate:
    limits = compute_odds_ratio_interval(estimand.compute_effective_counts(), estimand.confidence_level)
    return estimand.build_interval(limits, "Woolf, or exact conditional with an empty cell")


def _estimate_normal(estimand: ClassEstimand, method: str) -> IntervalEstimate:
    bounds, level, linearization = estimand.measure.bounds, estimand.confidence_level, estimand.linearize()
    if method == "adjusted":
        linearization = _allow_for_curvature(estimand, linearization)
    return build_normal_interval(linearization, method, bounds, level, estimand.sample.is_simple)


def _allow_for_curvature(estimand: ClassEstimand, linearization: Linearization) -> Linearization:
    """Evaluate the measure with the unseen rows in each cell, since its slope can be 0 at an empty one."""
    sample, count, changes = estimand.sample, compute_unseen_count(estimand.confidence_level), []
    for mask in CLASS_MASKS:
        weight = compute_effective_weight(sample, estimand.influence, mask)
        for index in mask.nonzero()[0]:
            cells = sample.weights.copy()
            cells[index] += count * weight
            changes.append((estimand.measure(Counts(*cells), **estimand.options) - estimand.estimate) / count)
    return linearization._replace(
        max_decrease=np.fmax(linearization.max_decrease, -np.fmin.reduce(changes)),
        max_increase=np.fmax(linearization.max_increase, np.fmax.reduce(changes)),
    )


def _estimate_from_signed_root(estimand: ClassEstimand) -> IntervalEstimate:
    """Square the limits of the signed root, since a measure of association has no slope at independence."""

    def compute_signed_root(counts: Counts) -> FloatArray:
        sign = np.sign(counts.tp * counts.tn - counts.fp * counts.fn)
        return sign * np.sqrt(estimand.measure(counts, **estimand.options))

    bound = estimand.measure.bounds[1] ** 0.5
    root_measure = replace(
        estimand.measure, formula=compute_signed_root, bounds=(-bound, bound), influence=None
    )
    root = _estimate_normal(replace(estimand, measure=root_measure, options={}), "adjusted")
    low, high = np.clip(0, root.low, root.high) ** 2, np.maximum(root.low**2, root.high**2)
    error = 2 * np.abs(root.estimate) * root.standard_error
    return build_interval_estimate(estimand.estimate, low, high, error, root.method)


_METHODS: dict[str, Callable[[ClassEstimand], IntervalEstimate]] = {
    "proportion": _estimate_proportion,
    "rate_difference": _estimate_rate_difference,
    "positive_ratio": partial(_estimate_rate_ratio, is_positive=True),
    "negative_ratio": partial(_estimate_rate_ratio, is_positive=False),
    "odds_ratio": _estimate_odds_ratio,
    "signed_root": _estimate_from_signed_root,
    **{method: partial(_estimate_normal, method=method) for method in ("adjusted", "wald", "log")},
}
_RATIO_METHODS = ("positive_ratio", "negative_ratio", "odds_ratio", "log")


def estimate_class_interval(estimand: ClassEstimand) -> IntervalEstimate:
    """Return the interval that the measure registers, or Wald's if the estimand's `method` asks for it."""
    method = str(estimand.measure.interval)
    if estimand.method == "wald":
        method = "log" if method in _RATIO_METHODS else "wald"
    return _METHODS[method](estimand)
