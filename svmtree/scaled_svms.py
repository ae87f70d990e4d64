"""Fit many linear SVMs on sparse rows, each under its own scaling of the features.

The overhead of ``LinearSVC.fit`` exceeds the time to solve a small problem. Problems that share no row and
no column are independent, so several are solved in one call, as the blocks of a block-diagonal matrix.
"""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import clone, config_context
from sklearn.svm import LinearSVC

from svmtree.arrays import Floats
from svmtree.naive_bayes import NaiveBayes
from svmtree.subproblems import BinarySubproblem, TrainingSet, map_in_parallel

# The limits of a batch, which keep its coefficients and its values in the processor's cache.
_MAX_BATCH_COEFFICIENT_COUNT = 400_000
_MAX_BATCH_VALUE_COUNT = 400_000


class SparseClassifier(NamedTuple):
    """A linear classifier's non-zero coefficients: those of the features of its support vectors."""

    columns: NDArray[np.int32]
    values: Floats
    intercept: float

    @classmethod
    def from_dense(cls, coefficients: Floats, intercept: float) -> SparseClassifier:
        columns = np.flatnonzero(coefficients != 0)
        return cls(columns.astype(np.int32), coefficients.take(columns), intercept)

    def to_dense(self, feature_count: int) -> Floats:
        coefficients = np.zeros(feature_count, dtype=np.float32)
        coefficients[self.columns] = self.values
        return coefficients


class ScaledSVMSolver:
    """Fits ``svm`` on features scaled by ``bayes``, and returns coefficients of the features in ``data``."""

    def __init__(self, data: TrainingSet, svm: LinearSVC, bayes: NaiveBayes, n_jobs: int | None) -> None:
        # Each block needs its own intercept, so that is a constant feature, as it is inside liblinear.
        self.data = replace(data, X=_append_ones_column(data.X))
        self.intercept_scale = svm.intercept_scaling if svm.fit_intercept else 0
        self.svm = clone(svm).set_params(fit_intercept=False)
        self.bayes = bayes
        self.n_jobs = n_jobs

    def fit_subproblems(self, subproblems: Iterable[BinarySubproblem]) -> Iterator[SparseClassifier]:
        return chain.from_iterable(
            map_in_parallel(self._fit_batch, self._generate_batches(subproblems), self.n_jobs)
        )

    def _generate_batches(self, subproblems: Iterable[BinarySubproblem]) -> Iterator[list[BinarySubproblem]]:
        row_count, column_count = self.data.X.shape
        # The primal solver's stopping rule, and an estimator's class weights, would apply to the whole batch.
        is_separable = self.svm.dual is True and not self.svm.class_weight
        max_size = _MAX_BATCH_COEFFICIENT_COUNT // column_count if is_separable else 1
        max_row_count = _MAX_BATCH_VALUE_COUNT * row_count / self.data.X.nnz
        batch: list[BinarySubproblem] = []
        for subproblem in subproblems:
            batch.append(subproblem)
            if len(batch) >= max_size or sum(len(item.rows) for item in batch) >= max_row_count:
                yield batch
                batch = []
        if batch:
            yield batch

    def _fit_batch(self, batch: Sequence[BinarySubproblem]) -> list[SparseClassifier]:
        data = self.data
        scales = np.full((len(batch), data.X.shape[1]), self.intercept_scale, dtype=np.float32)
        for row, subproblem in zip(scales, batch, strict=True):
            row[:-1] = self.bayes.compute_feature_scales(subproblem.sides)

        rows = np.concatenate([subproblem.rows for subproblem in batch])
        X = data.X[rows]
        ends = X.indptr[np.cumsum([len(subproblem.rows) for subproblem in batch])]
        for index, columns in enumerate(np.split(X.indices, ends[:-1])[1:], start=1):
            columns += index * scales.shape[1]
        X.data *= scales.take(X.indices)
        blocks = sparse.csr_array((X.data.astype(np.float64), X.indices, X.indptr), (len(rows), scales.size))
        del X

        targets = np.concatenate([data.get_targets(subproblem) for subproblem in batch], dtype=np.int8)
        with config_context(assume_finite=True):
            svm = copy(self.svm).fit(blocks, targets, data.fit_weight[rows])
        scales *= svm.coef_.reshape(scales.shape).astype(np.float32)
        return [SparseClassifier.from_dense(row[:-1], float(row[-1])) for row in scales]


def _append_ones_column(X: sparse.csr_array) -> sparse.csr_array:
    return sparse.hstack([X, sparse.csr_array(np.ones((X.shape[0], 1), dtype=X.dtype))], format="csr")
