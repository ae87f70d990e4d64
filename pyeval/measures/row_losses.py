"""Each row's loss under a matrix of class probabilities."""

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.class_scores import ClassScores


def compute_row_log_losses(scores: ClassScores) -> FloatArray:
    """Return -ln(probability of the reference class) for each entry."""
    scores.check_probabilities("'log_loss'")
    return 0 - np.log(scores.reference_scores, dtype=np.float64)


def compute_row_brier_scores(scores: ClassScores) -> FloatArray:
    """Return the sum over the classes of the squared error, for each entry."""
    scores.check_probabilities("'brier'")
    losses = np.zeros(len(scores.reference))
    for index, column in enumerate(scores.columns):
        losses += np.subtract(column, scores.reference == index, dtype=np.float64) ** 2
    return losses
