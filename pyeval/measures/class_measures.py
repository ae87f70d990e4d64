"""Measures of one class against the rest. Each is elementwise on `Counts` of any shape."""

import sys

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.counts import Counts
from pyeval.core.errors import check_number
from pyeval.measures.registry import (
    MEASURES,
    SIGNED,
    UNBOUNDED,
    Fraction,
    Transformation,
    register_measure,
    register_proportion,
)

type Prevalence = FloatArray | float

# The square of an option must be finite.
_MAX_OPTION = sys.float_info.max**0.5


@register_proportion(
    "sensitivity",
    "class",
    "Sensitivity",
    "tpr",
    "true_positive_rate",
    "recall",
    "rec",
    "sens",
    uses_one_class=True,
    is_default=True,
    is_monotone=True,
)
def compute_sensitivity(counts: Counts) -> Fraction:
    """Return TP / P."""
    return counts.tp, counts.positives


@register_proportion(
    "specificity",
    "class",
    "Specificity",
    "tnr",
    "true_negative_rate",
    "spec",
    uses_one_class=True,
    is_default=True,
    is_monotone=True,
)
def compute_specificity(counts: Counts) -> Fraction:
    """Return TN / N."""
    return counts.tn, counts.negatives


@register_proportion(
    "fpr", "class", "False positive rate", "fallout", "fall", better="lower", uses_one_class=True
)
def compute_fpr(counts: Counts) -> Fraction:
    """Return FP / N."""
    return counts.fp, counts.negatives


@register_proportion(
    "fnr", "class", "False negative rate", "miss", "miss_rate", better="lower", uses_one_class=True
)
def compute_fnr(counts: Counts) -> Fraction:
    """Return FN / P."""
    return counts.fn, counts.positives


@register_proportion("precision", "class", "Precision", "prec", is_default=True)
def compute_precision(counts: Counts) -> Fraction:
    """Return TP / (TP + FP), whatever `prevalence` is."""
    return counts.tp, counts.predicted_positives


def compute_bayes_ppv(sensitivity: FloatArray, specificity: FloatArray, prevalence: Prevalence) -> FloatArray:
    """Return the positive predictive value at `prevalence`, with R's order of operations."""
    true_positives = sensitivity * prevalence
    return true_positives / (true_positives + (1 - specificity) * (1 - prevalence))


def compute_bayes_npv(sensitivity: FloatArray, specificity: FloatArray, prevalence: Prevalence) -> FloatArray:
    """Return the negative predictive value at `prevalence`, with R's order of operations."""
    true_negatives = specificity * (1 - prevalence)
    return true_negatives / ((1 - sensitivity) * prevalence + true_negatives)


def _check_prevalence(prevalence: Prevalence) -> Prevalence:
    for value in np.ravel(prevalence).tolist():
        check_number("prevalence", value, 0, 1)
    return prevalence


def _express_ppv(prevalence: Prevalence | None = None) -> Transformation | None:
    if prevalence is None:
        return None
    return Transformation(
        MEASURES["lr_positive"], lambda ratio: prevalence / (prevalence + (1 - prevalence) / ratio)
    )


@register_measure(
    "ppv",
    "class",
    "Positive predictive value",
    "pos_pred_value",
    fraction=lambda counts: (counts.tp, counts.predicted_positives),
    interval="proportion",
    transformation=_express_ppv,
)
def compute_ppv(counts: Counts, *, prevalence: Prevalence | None = None) -> FloatArray:
    """Return TP / (TP + FP), or Bayes' rule where `prevalence` is given."""
    if prevalence is None:
        return compute_precision(counts)
    return compute_bayes_ppv(
        compute_sensitivity(counts), compute_specificity(counts), _check_prevalence(prevalence)
    )


def _express_npv(prevalence: Prevalence | None = None) -> Transformation | None:
    if prevalence is None:
        return None
    return Transformation(
        MEASURES["lr_negative"], lambda ratio: (1 - prevalence) / (1 - prevalence + prevalence * ratio)
    )


@register_measure(
    "npv",
    "class",
    "Negative predictive value",
    "neg_pred_value",
    fraction=lambda counts: (counts.tn, counts.predicted_negatives),
    interval="proportion",
    transformation=_express_npv,
)
def compute_npv(counts: Counts, *, prevalence: Prevalence | None = None) -> FloatArray:
    """Return TN / (TN + FN), or Bayes' rule where `prevalence` is given."""
    if prevalence is None:
        return counts.tn / counts.predicted_negatives
    return compute_bayes_npv(
        compute_sensitivity(counts), compute_specificity(counts), _check_prevalence(prevalence)
    )


@register_proportion(
    "pcfall", "class", "Prediction-conditioned fallout", "fdr", "false_discovery_rate", better="lower"
)
def compute_false_discovery_rate(counts: Counts) -> Fraction:
    """Return FP / (TP + FP)."""
    return counts.fp, counts.predicted_positives


@register_proportion("pcmiss", "class", "Prediction-conditioned miss", "false_omission_rate", better="lower")
def compute_false_omission_rate(counts: Counts) -> Fraction:
    """Return FN / (TN + FN)."""
    return counts.fn, counts.predicted_negatives


def _express_prevalence(prevalence: Prevalence | None = None) -> Transformation | None:
    if prevalence is None:
        return None
    return Transformation(MEASURES["prevalence"], lambda observed: 0 * observed + prevalence)


@register_measure(
    "prevalence",
    "class",
    "Prevalence",
    better=None,
    fraction=lambda counts: (counts.positives, counts.total),
    interval="proportion",
    transformation=_express_prevalence,
)
def compute_prevalence(counts: Counts, *, prevalence: Prevalence | None = None) -> FloatArray:
    """Return P / n, or `prevalence` where it is given."""
    if prevalence is None:
        return counts.positives / counts.total
    return np.zeros_like(counts.tp) + _check_prevalence(prevalence)


@register_proportion("detection_rate", "class", "Detection rate")
def compute_detection_rate(counts: Counts) -> Fraction:
    """Return TP / n."""
    return counts.tp, counts.total


@register_proportion("detection_prevalence", "class", "Rate of positive predictions", "rpp", better=None)
def compute_detection_prevalence(counts: Counts) -> Fraction:
    """Return (TP + FP) / n."""
    return counts.predicted_positives, counts.predicted_positives + counts.predicted_negatives


@register_proportion("rnp", "class", "Rate of negative predictions", better=None)
def compute_negative_prediction_rate(counts: Counts) -> Fraction:
    """Return (TN + FN) / n."""
    return counts.predicted_negatives, counts.predicted_positives + counts.predicted_negatives


@register_measure(
    "balanced_accuracy",
    "class",
    "Balanced accuracy",
    transformation=lambda: Transformation(MEASURES["youden"], lambda youden: (1 + youden) / 2),
    is_monotone=True,
)
def compute_balanced_accuracy(counts: Counts) -> FloatArray:
    """Return (sensitivity + specificity) / 2."""
    return (compute_sensitivity(counts) + compute_specificity(counts)) / 2


@register_measure(
    "youden",
    "class",
    "Youden's J",
    "youden_j",
    "j",
    "informedness",
    bounds=SIGNED,
    interval="rate_difference",
    is_monotone=True,
)
def compute_youden(counts: Counts) -> FloatArray:
    """Return sensitivity + specificity - 1."""
    return compute_sensitivity(counts) - compute_fpr(counts)


@register_measure("g_mean", "class", "G-mean", "geometric_mean")
def compute_g_mean(counts: Counts) -> FloatArray:
    """Return sqrt(sensitivity x specificity)."""
    return np.sqrt(compute_sensitivity(counts) * compute_specificity(counts))


@register_measure(
    "corner",
    "class",
    "Distance to the corner",
    "closest_topleft",
    "dist",
    bounds=(0, 2**0.5),
    better="lower",
    is_monotone=True,
)
def compute_corner_distance(counts: Counts) -> FloatArray:
    """Return sqrt(FNR^2 + FPR^2), from the ROC point to (0, 1)."""
    return np.sqrt(compute_fnr(counts) ** 2 + compute_fpr(counts) ** 2)


@register_measure("f_beta", "class", "F-beta")
def compute_f_beta(counts: Counts, *, beta: float = 1) -> FloatArray:
    """Return (1 + beta^2) TP / ((1 + beta^2) TP + beta^2 FN + FP)."""
    recall_weight = check_number("beta", beta, 0, _MAX_OPTION) ** 2
    weighted_tp = (1 + recall_weight) * counts.tp
    return weighted_tp / (weighted_tp + recall_weight * counts.fn + counts.fp)


@register_measure(
    "f1",
    "class",
    "F1",
    "f1_score",
    is_default=True,
    transformation=lambda: Transformation(MEASURES["jaccard"], lambda jaccard: 2 * jaccard / (1 + jaccard)),
    is_monotone=True,
)
def compute_f1(counts: Counts) -> FloatArray:
    """Return 2 TP / (2 TP + FP + FN), so a class that is never predicted scores 0."""
    return compute_f_beta(counts)


@register_proportion("jaccard", "class", "Jaccard index", "iou", "threat_score", "critical_success_index")
def compute_jaccard(counts: Counts) -> Fraction:
    """Return TP / (TP + FP + FN)."""
    return counts.tp, counts.positives + counts.fp


@register_measure("f", "class", "Precision-recall F measure")
def compute_f_measure(counts: Counts, *, alpha: float = 0.5) -> FloatArray:
    """Return ROCR's 1 / (alpha / precision + (1 - alpha) / recall), undefined where precision is."""
    alpha = check_number("alpha", alpha, 0, 1)
    return 1 / (alpha / compute_precision(counts) + (1 - alpha) / compute_sensitivity(counts))


@register_measure(
    "lr_positive",
    "class",
    "Positive likelihood ratio",
    "lr+",
    "plr",
    "lr_pos",
    bounds=UNBOUNDED,
    interval="positive_ratio",
)
def compute_positive_likelihood_ratio(counts: Counts) -> FloatArray:
    """Return sensitivity / (1 - specificity)."""
    return compute_sensitivity(counts) / compute_fpr(counts)


@register_measure(
    "lr_negative",
    "class",
    "Negative likelihood ratio",
    "lr-",
    "nlr",
    "lr_neg",
    bounds=UNBOUNDED,
    better="lower",
    interval="negative_ratio",
)
def compute_negative_likelihood_ratio(counts: Counts) -> FloatArray:
    """Return (1 - sensitivity) / specificity."""
    return compute_fnr(counts) / compute_specificity(counts)


@register_measure(
    "odds_ratio", "class", "Diagnostic odds ratio", "odds", "dor", bounds=UNBOUNDED, interval="odds_ratio"
)
def compute_odds_ratio(counts: Counts) -> FloatArray:
    """Return (TP x TN) / (FP x FN)."""
    return (counts.tp * counts.tn) / (counts.fp * counts.fn)


@register_measure("lift", "class", "Lift", bounds=UNBOUNDED)
def compute_lift(counts: Counts) -> FloatArray:
    """Return sensitivity / rate of positive predictions."""
    return compute_sensitivity(counts) / compute_detection_prevalence(counts)


@register_measure("mi", "class", "Mutual information", interval="signed_root")
def compute_mutual_information(counts: Counts) -> FloatArray:
    """Return the information, in bits, that the prediction holds about the truth."""
    cells = counts.to_matrix() / counts.total
    independent = cells.sum(axis=1, keepdims=True) * cells.sum(axis=0, keepdims=True)
    terms = np.where(cells == 0, 0, cells * np.log2(cells / independent))
    return np.clip(terms.sum(axis=(0, 1)), 0, 1)


@register_measure("chisq", "class", "Chi-square statistic", bounds=UNBOUNDED, interval="signed_root")
def compute_chi_square(counts: Counts) -> FloatArray:
    """Return Pearson's statistic, with no continuity correction."""
    margins = counts.positives * counts.negatives * counts.predicted_positives * counts.predicted_negatives
    return counts.total * (counts.tp * counts.tn - counts.fp * counts.fn) ** 2 / margins


@register_measure("cost", "class", "Cost", bounds=UNBOUNDED, better="lower")
def compute_cost(counts: Counts, *, cost_fp: float = 1, cost_fn: float = 1) -> FloatArray:
    """Return (cost_fp x FP + cost_fn x FN) / n."""
    cost_fp = check_number("cost_fp", cost_fp, 0, _MAX_OPTION)
    cost_fn = check_number("cost_fn", cost_fn, 0, _MAX_OPTION)
    return (cost_fp * counts.fp + cost_fn * counts.fn) / counts.total
