"""Convert scores to calibrated probabilities, without changing their order within a row.

Scores of training rows are overconfident, and cross-validation would multiply the time of a fit. So a second
tree is fitted on a fraction of the rows, and scores some of the others.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.utils.extmath import row_norms

from svmtree import constants
from svmtree.arrays import Floats, Indexes, Matrix
from svmtree.routing import Router
from svmtree.subproblems import TrainingSet

# A normal prior on the log of the inverse temperature and the logit of the uniform weight. It decides when
# few rows are held out, or all of them are classified correctly.
_PRIOR_MEANS = np.array([0.9, -5.0])
_PRIOR_DEVIATIONS = np.array([0.5, 1.0])
# Small sets give the calibration tree up to half of their rows, to reach this count.
_MIN_TRAINING_COUNT = 750
_MAX_HELD_OUT_COUNT = 1500


class Calibrator(NamedTuple):
    """A softmax mixed with the uniform distribution, which accounts for labels that no score predicts."""

    inverse_temperature: float
    uniform_weight: float

    def compute_probabilities(self, scores: Floats) -> Floats:
        probabilities = softmax(self.inverse_temperature * scores, axis=1)
        return (1 - self.uniform_weight) * probabilities + self.uniform_weight / scores.shape[1]


def fit_calibrator(data: TrainingSet, fit_router: Callable[[TrainingSet], Router]) -> Calibrator:
    """Return the calibrator of maximum posterior probability on held-out rows."""
    train_rows, held_out_rows = _split_rows(data.codes)
    if not len(held_out_rows):
        return _build_calibrator(_PRIOR_MEANS)
    train, held_out = data.select_rows(train_rows), data.select_rows(held_out_rows)
    try:
        scores = fit_router(train).compute_scores(_restore_row_norms(held_out.X, train.X))
    except ValueError:
        # The estimator needs more rows than the subset has, as k nearest neighbours can.
        return _build_calibrator(_PRIOR_MEANS)
    weights = held_out.sample_weight / held_out.sample_weight.mean()
    scores -= scores.max(axis=1, keepdims=True)
    true_scores = scores[np.arange(len(scores)), held_out.codes]

    def compute_loss(parameters: Floats) -> tuple[float, Floats]:
        """Return the negative log posterior and its gradient."""
        factor, uniform_weight = _build_calibrator(parameters)
        exponentials = np.exp(factor * scores)
        totals = exponentials.sum(axis=1)
        mean_scores = np.einsum("ij,ij->i", exponentials, scores) / totals
        softmax_parts = (1 - uniform_weight) * np.exp(factor * true_scores) / totals
        likelihoods = softmax_parts + uniform_weight / scores.shape[1]
        posteriors = softmax_parts / likelihoods
        gradient = np.array(
            [factor * posteriors * (true_scores - mean_scores), 1 - uniform_weight - posteriors]
        )
        z_scores = (parameters - _PRIOR_MEANS) / _PRIOR_DEVIATIONS
        loss = z_scores @ z_scores / 2 - weights @ np.log(likelihoods)
        return float(loss), z_scores / _PRIOR_DEVIATIONS - gradient @ weights

    result = minimize(compute_loss, _PRIOR_MEANS, jac=True, bounds=[(-8, 5), (-12, 3)], tol=1e-6)
    factor, uniform_weight = _build_calibrator(result.x)
    return Calibrator(factor * train.fraction**constants.TEMPERATURE_EXPONENT, uniform_weight)


def _build_calibrator(parameters: Floats) -> Calibrator:
    return Calibrator(float(np.exp(parameters[0])), float(expit(parameters[1])))


def _split_rows(codes: Indexes) -> tuple[Indexes, Indexes]:
    """Return a stratified sample with at least one row of each class, and a sample of the other rows."""
    fraction = np.clip(_MIN_TRAINING_COUNT / len(codes), constants.CALIBRATION_FRACTION, 0.5)
    shuffled = np.random.default_rng(0).permutation(len(codes))
    order = codes[shuffled].argsort(kind="stable")
    sizes = np.bincount(codes)
    ranks = np.arange(len(codes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    is_train = np.empty(len(codes), dtype=bool)
    is_train[order] = ranks < np.repeat(np.maximum(1, np.rint(fraction * sizes)), sizes)
    return np.sort(shuffled[is_train]), shuffled[~is_train][:_MAX_HELD_OUT_COUNT]


def _restore_row_norms(X: Matrix, X_train: Matrix) -> Matrix:
    """Scale each row so that its features that occur in ``X_train`` have the norm of the whole row.

    A vectorizer drops the unknown terms of a new text before it normalizes. Held-out rows were vectorized
    with the training rows, so without this step their scores would be smaller than those of new texts.
    """
    is_known = np.ones(X_train.shape[0]) @ abs(X_train) > 0
    known_norms = row_norms(X[:, is_known])
    factors = np.divide(row_norms(X), known_norms, out=np.ones_like(known_norms), where=known_norms > 0)
    return sparse.diags_array(factors) @ X
