"""Seeded inputs, and the calls that several benchmark modules share."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

import pyeval


def generate_scores(row_count: int, prevalence: float = 0.3) -> tuple[np.ndarray, np.ndarray]:
    """Return distinct probabilities and 0/1 reference labels."""
    rng = np.random.default_rng(row_count)
    reference = (rng.random(row_count) < prevalence).astype(np.int64)
    return special.expit(rng.normal(1.5 * reference - 1)), reference


def generate_labels(row_count: int, class_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return predicted and reference class indexes."""
    rng = np.random.default_rng(row_count)
    reference, guesses = rng.integers(class_count, size=(2, row_count))
    return np.where(rng.random(row_count) < 0.7, reference, guesses), reference


def generate_class_scores(row_count: int, class_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a matrix of class probabilities and reference class indexes."""
    rng = np.random.default_rng(row_count)
    reference, logits = rng.integers(class_count, size=row_count), rng.normal(size=(row_count, class_count))
    logits[np.arange(row_count), reference] += 2
    return special.softmax(logits, axis=1), reference


def compute_report_values(data: ArrayLike, reference: ArrayLike, **options: object) -> tuple[float, object]:
    """Return the accuracy and the sensitivity, through caret's overall statistics."""
    matrix = pyeval.confusion_matrix(data, reference, **options)
    return matrix.overall.to_numpy()[0], matrix.sensitivity


def compute_table_accuracy(table: ArrayLike) -> float:
    return np.trace(table) / np.sum(np.asarray(table))
