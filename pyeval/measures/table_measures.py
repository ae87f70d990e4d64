"""Measures of a whole table. The classes are on the first axis, and any further axes are a batch."""

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.counts import Counts
from pyeval.measures.registry import SIGNED, Fraction, register_measure, register_proportion


@register_proportion("accuracy", "table", "Accuracy", "acc", is_default=True, is_monotone=True)
def compute_accuracy(counts: Counts) -> Fraction:
    """Return correct predictions / n."""
    return np.add.reduce(counts.tp), np.add.reduce(counts.positives)


@register_proportion("error_rate", "table", "Error rate", "err", "error", better="lower")
def compute_error_rate(counts: Counts) -> Fraction:
    """Return wrong predictions / n."""
    return np.add.reduce(counts.fn), np.add.reduce(counts.positives)


@register_measure(
    "no_information_rate", "table", "No-information rate", "nir", better=None, interval="largest_prevalence"
)
def compute_no_information_rate(counts: Counts) -> FloatArray:
    """Return the largest class's proportion of the reference."""
    class_sizes = counts.positives
    return np.maximum.reduce(class_sizes) / np.add.reduce(class_sizes)


def _compute_kappa_gradient(counts: Counts) -> Counts:
    """Return the partial derivatives, less a term that is the same for every cell of the table."""
    total = np.add.reduce(counts.positives)
    predicted, reference = counts.predicted_positives / total, counts.positives / total
    scale = 1 / (total * (1 - np.add.reduce(predicted * reference)))
    slope = (compute_kappa(counts) - 1) * scale
    return Counts(
        scale + slope * (predicted + reference), slope * reference, slope * predicted, 0 * reference
    )


@register_measure(
    "kappa",
    "table",
    "Kappa",
    "cohen_kappa",
    "cohens_kappa",
    bounds=SIGNED,
    is_default=True,
    influence=_compute_kappa_gradient,
)
def compute_kappa(counts: Counts) -> FloatArray:
    """Return Cohen's (accuracy - chance) / (1 - chance)."""
    class_sizes = counts.positives
    total = np.add.reduce(class_sizes)
    # R sums in extended precision, and the last bit decides how a Kappa such as 0.03125 is printed.
    chance = np.add.reduce((counts.predicted_positives / total) * (class_sizes / total), dtype=np.longdouble)
    chance = chance.astype(np.float64)
    return (np.add.reduce(counts.tp) / total - chance) / (1 - chance)


def _compute_margin_variances(counts: Counts) -> tuple[FloatArray, FloatArray]:
    predicted_variance = np.add.reduce(counts.predicted_positives * counts.predicted_negatives)
    return predicted_variance, np.add.reduce(counts.positives * counts.negatives)


def _compute_mcc_gradient(counts: Counts) -> Counts:
    predicted_variance, reference_variance = _compute_margin_variances(counts)
    covariance_term = np.array([counts.tn, -counts.fn, -counts.fp, counts.tp])
    predicted_term = np.array([counts.predicted_negatives, counts.predicted_positives]).repeat(2, axis=0)
    reference_term = np.array([counts.negatives, counts.positives, counts.negatives, counts.positives])
    variance_term = predicted_term / predicted_variance + reference_term / reference_variance
    scale = np.sqrt(predicted_variance) * np.sqrt(reference_variance)
    return Counts(*(covariance_term / scale - compute_mcc(counts) / 2 * variance_term))


@register_measure(
    "mcc",
    "table",
    "Matthews correlation",
    "phi",
    "mat",
    "matthews_corrcoef",
    bounds=SIGNED,
    influence=_compute_mcc_gradient,
)
def compute_mcc(counts: Counts) -> FloatArray:
    """Return the correlation of prediction and truth; Gorodkin's form for more than two classes."""
    covariance = np.add.reduce(counts.tp * counts.tn - counts.fp * counts.fn)
    predicted_variance, reference_variance = _compute_margin_variances(counts)
    # As ratios, since the product of the variances can overflow.
    return np.clip(covariance / reference_variance / np.sqrt(predicted_variance / reference_variance), -1, 1)
