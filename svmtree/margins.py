"""Fitted binary classifiers side by side, as functions from rows to signed margins."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from svmtree.arrays import Floats, Matrix, multiply_to_dense

# A dense product is several times as fast as a sparse one, so up to this many coefficients are dense.
_MAX_DENSE_SIZE = 1 << 24


@dataclass(frozen=True)
class LinearMargins:
    """Linear classifiers, whose coefficients are ``coefficients + feature_factors @ classifier_factors``.

    The low-rank part keeps the memory proportional to the non-zero coefficients, not to classes x features.
    """

    coefficients: Matrix  # (features, classifiers)
    intercepts: Floats
    feature_factors: Floats  # (features, rank)
    classifier_factors: Floats  # (rank, classifiers)

    def compute_margins(self, X: Matrix) -> Floats:
        margins = multiply_to_dense(X, self.coefficients) + self.intercepts
        if len(self.classifier_factors):
            margins += X @ self.feature_factors @ self.classifier_factors
        return margins

    def get_coefficients(self, index: int) -> Floats:
        """Return the dense coefficients of one classifier."""
        column = self.coefficients[:, [index]]
        column = column.toarray() if sparse.issparse(column) else column
        return column.ravel() + self.feature_factors @ self.classifier_factors[:, index]


@dataclass(frozen=True)
class EstimatorMargins:
    """Any other classifiers."""

    estimators: Sequence[BaseEstimator]
    offsets: Floats | float = 0

    def compute_margins(self, X: Matrix) -> Floats:
        margins = [compute_estimator_margin(estimator, X) for estimator in self.estimators]
        return np.column_stack(margins) + self.offsets


type Margins = LinearMargins | EstimatorMargins


def pack_coefficients(coefficients: Matrix) -> Matrix:
    """Return (features, classifiers) coefficients in the layout that predicts fastest in bounded memory."""
    if not sparse.issparse(coefficients):
        return np.ascontiguousarray(coefficients)
    if np.prod(coefficients.shape) <= max(_MAX_DENSE_SIZE, 2 * coefficients.nnz):
        return coefficients.toarray(order="C")
    return coefficients.tocsr()


def compute_estimator_margin(estimator: BaseEstimator, X: Matrix) -> Floats:
    if hasattr(estimator, "decision_function"):
        return np.ravel(estimator.decision_function(X))
    # A squared-hinge SVM's margin estimates 2p - 1, so both kinds of estimator have one scale.
    has_probabilities = hasattr(estimator, "predict_proba")
    return 2.0 * (estimator.predict_proba(X)[:, 1] if has_probabilities else estimator.predict(X)) - 1
