"""The statistics of caret's `confusionMatrix`, with its undefined cases.

caret's predictive values always go through Bayes' rule and its F1 through precision and recall. Both differ
from the registry's ratios of counts in the last bits, which can show in the fourth decimal, and at 0/0.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import BoolArray, FloatArray, suppress_float_warnings
from pyeval.core.class_tally import ClassTally
from pyeval.core.counts import Counts
from pyeval.measures import class_measures
from pyeval.measures.class_measures import (
    Prevalence,
    compute_precision,
    compute_prevalence,
    compute_sensitivity,
    compute_specificity,
)
from pyeval.measures.table_measures import compute_kappa, compute_no_information_rate
from pyeval.stats.binomial import compute_exact_interval, compute_upper_tail
from pyeval.stats.effective_size import compute_effective_trials
from pyeval.stats.symmetry import compute_symmetry_pvalue
from pyeval.stats.variance import build_sample

type ClassStatistic = Callable[[Counts, Prevalence | None], FloatArray]

_CONFIDENCE_LEVEL = 0.95


class Overall(NamedTuple):
    """caret's `overall`, under its names and in its order."""

    Accuracy: float
    Kappa: float
    AccuracyLower: float
    AccuracyUpper: float
    AccuracyNull: float
    AccuracyPValue: float
    McnemarPValue: float


@suppress_float_warnings
def compute_overall(tally: ClassTally) -> Overall:
    """Return caret's overall statistics. Under a design, the accuracy's use its effective sample size."""
    tally.sampling.check_weight_type()
    counts = tally.counts
    successes, trials = float(counts.tp.sum()), float(counts.positives.sum())
    accuracy, baseline = (
        successes / trials if trials else math.nan,
        float(compute_no_information_rate(counts)),
    )
    if not tally.sampling.is_simple:
        sample, is_correct = build_sample(tally.sampling, tally.weights), tally.predicted == tally.reference
        proportion, _, effective_trials = compute_effective_trials(
            sample, is_correct, np.ones_like(is_correct), _CONFIDENCE_LEVEL
        )
        successes, trials = (proportion * effective_trials).item(), effective_trials.item()
    low = high = baseline_pvalue = symmetry_pvalue = math.nan
    if trials > 0:
        low, high = map(float, compute_exact_interval(successes, trials, _CONFIDENCE_LEVEL))
        baseline_pvalue = compute_upper_tail(successes, trials, baseline)
        symmetry_pvalue = compute_symmetry_pvalue(tally)
    return Overall(
        accuracy, float(compute_kappa(counts)), low, high, baseline, baseline_pvalue, symmetry_pvalue
    )


def _apply_bayes_rule(rule: Callable[[FloatArray, FloatArray, FloatArray], FloatArray]) -> ClassStatistic:
    return lambda counts, prevalence: rule(
        compute_sensitivity(counts),
        compute_specificity(counts),
        compute_prevalence(counts, prevalence=prevalence),
    )


def _ignore_prevalence(formula: Callable[[Counts], FloatArray]) -> ClassStatistic:
    return lambda counts, _: formula(counts)


def _compute_f1(counts: Counts) -> FloatArray:
    precision, recall = compute_precision(counts), compute_sensitivity(counts)
    return 2 * precision * recall / (precision + recall)


# Each statistic, and the margins for which R prints NA if they are 0. It prints any other 0/0 as NaN.
_BOTH_CLASSES = ("positives", "negatives")
_CLASS_STATISTICS: dict[str, tuple[ClassStatistic, tuple[str, ...]]] = {
    "Sensitivity": (_ignore_prevalence(compute_sensitivity), ("positives",)),
    "Specificity": (_ignore_prevalence(compute_specificity), ("negatives",)),
    "Pos Pred Value": (_apply_bayes_rule(class_measures.compute_bayes_ppv), _BOTH_CLASSES),
    "Neg Pred Value": (_apply_bayes_rule(class_measures.compute_bayes_npv), _BOTH_CLASSES),
    "Precision": (_ignore_prevalence(compute_precision), ("predicted_positives",)),
    "Recall": (_ignore_prevalence(compute_sensitivity), ("positives",)),
    "F1": (_ignore_prevalence(_compute_f1), ("positives", "predicted_positives")),
    "Prevalence": (lambda counts, prevalence: compute_prevalence(counts, prevalence=prevalence), ()),
    "Detection Rate": (_ignore_prevalence(class_measures.compute_detection_rate), ()),
    "Detection Prevalence": (_ignore_prevalence(class_measures.compute_detection_prevalence), ()),
    "Balanced Accuracy": (_ignore_prevalence(class_measures.compute_balanced_accuracy), _BOTH_CLASSES),
}
CLASS_STATISTICS = tuple(_CLASS_STATISTICS)

# The statistics that each mode of the report shows.
MODES = {
    "sens_spec": CLASS_STATISTICS[:4] + CLASS_STATISTICS[7:],
    "prec_recall": CLASS_STATISTICS[4:],
    "everything": CLASS_STATISTICS,
}


@suppress_float_warnings
def compute_class_statistic(name: str, counts: Counts, prevalence: Prevalence | None) -> FloatArray:
    """Return one of `CLASS_STATISTICS` by caret's formula."""
    return _CLASS_STATISTICS[name][0](counts, prevalence)


def find_na_values(name: str, counts: Counts) -> BoolArray:
    """Return where R prints the statistic as NA."""
    is_na = np.zeros(np.shape(counts.tp), dtype=bool)
    for margin in _CLASS_STATISTICS[name][1]:
        is_na |= getattr(counts, margin) == 0
    return is_na
