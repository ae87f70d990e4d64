"""Bring any features to the scale that the default tree's constants assume.

Each step is a continuous function of the non-zero values, and multiplying all of them by one number changes
nothing. Term weights, counts, signed hashes, embeddings and tables therefore share one algorithm.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from svmtree import constants
from svmtree.arrays import Floats, Indexes, Matrix, replace_values


@dataclass(frozen=True)
class FeatureScaler:
    """Computes ``(X[:, columns] - offsets) * factors`` in single precision."""

    columns: Indexes
    offsets: Floats
    factors: Floats

    def transform(self, X: Matrix) -> Matrix:
        if len(self.columns) < X.shape[1]:
            X = X[:, self.columns]
        if not sparse.issparse(X):
            return ((X - self.offsets) * self.factors).astype(np.float32)
        if self.offsets.any():
            X = X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(self.offsets[np.newaxis])
        values = self.factors.take(X.indices)
        values *= X.data
        return replace_values(X, values.astype(np.float32))


class ScalingResult(NamedTuple):
    scaler: FeatureScaler
    # The root mean square of the norms of the scaled rows.
    row_norm: float
    # The non-zero values per feature, over the number of features. It is far below 1 for TF-IDF.
    rows_per_feature: float


def fit_scaler(X: sparse.csr_array, sample_weight: Floats) -> ScalingResult:
    """Fit the scaler on ``X``, which has no duplicate entries or stored zeros."""
    proportions = sample_weight / sample_weight.sum()
    values = np.ones(X.nnz)
    densities = proportions @ replace_values(X, values)
    columns = np.flatnonzero(densities) if X.nnz else np.arange(1)

    # Only columns without a zero are centred, which keeps the matrix sparse.
    values[:] = X.data
    offsets = np.zeros(X.shape[1])
    if (is_full := densities > 1 - 1e-9).any():
        offsets = np.where(is_full, proportions @ replace_values(X, values), 0)
        values -= offsets.take(X.indices)
    mean_squares = (proportions @ replace_values(X, np.square(values, out=values)))[columns]
    densities, offsets = densities[columns], offsets[columns]
    # A constant column keeps only the rounding error of its mean.
    is_variable = mean_squares > np.square(1e-12 * offsets)
    if not is_variable.any():
        return ScalingResult(FeatureScaler(columns, offsets, np.zeros(len(columns))), 1.0, 0.0)

    # A column in large units would dominate the norm. Small ones are not scaled up: they may be noise.
    limit = np.quantile(mean_squares[is_variable] / densities[is_variable], 0.5, method="lower")
    squared_factors = is_variable * limit / np.maximum(mean_squares, limit)
    # More rows per feature need less regularization, which a larger norm gives.
    rows_per_feature = float(sample_weight.sum() * densities.mean() / len(columns))
    squared_norm = float(np.clip(rows_per_feature, 1, constants.MAX_SQUARED_ROW_NORM))
    nonempty_proportion = proportions @ (np.diff(X.indptr) > 0)
    squared_factors *= squared_norm * nonempty_proportion / (squared_factors @ mean_squares)
    return ScalingResult(
        FeatureScaler(columns, offsets, np.sqrt(squared_factors)), squared_norm**0.5, rows_per_feature
    )
