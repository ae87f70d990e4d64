"""Predicted and true label sets as boolean matrices, and their counts by label and by row."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy import sparse

from pyeval.core.arrays import Array, FloatArray, ReadOnlyArrays
from pyeval.core.counts import Counts

# Shape (rows, labels).
type Matrix = Array | sparse.csr_array


@dataclass(frozen=True, eq=False)
class MultilabelTally(ReadOnlyArrays):
    """Two indicator matrices, each dense or sparse, with the rows' positive weights or None."""

    predicted: Matrix
    reference: Matrix
    weights: FloatArray | None = None

    @cached_property
    def label_counts(self) -> Counts:
        """The weighted counts of each label, over the rows."""
        row_count = self.reference.shape[0]
        counts = _build_counts([_sum_rows(matrix, None) for matrix in self._matrices], row_count)
        if self.weights is None:
            return counts
        weighted = _build_counts(
            [_sum_rows(matrix, self.weights) for matrix in self._matrices], self.weights.sum()
        )
        # A difference of weights can leave 1e-17 in place of 0, which would make an undefined ratio finite.
        return Counts(*np.where(np.array(counts) > 0, np.maximum(weighted, 0), 0))

    @cached_property
    def row_counts(self) -> Counts:
        """The counts of each row, over the labels."""
        return _build_counts(
            [_sum_rows(matrix.T, None) for matrix in self._matrices], self.reference.shape[1]
        )

    @cached_property
    def _matrices(self) -> tuple[Matrix, Matrix, Matrix]:
        return self.predicted * self.reference, self.predicted, self.reference


def _sum_rows(matrix: Matrix, weights: FloatArray | None) -> FloatArray:
    if not isinstance(matrix, np.ndarray):
        return (np.ones(matrix.shape[0]) if weights is None else weights) @ matrix
    if weights is None:
        return np.einsum("ij->j", matrix.view(np.uint8), dtype=np.uint32).astype(np.float64)
    return np.einsum("i,ij->j", weights, matrix)


def _build_counts(sums: list[FloatArray], total: float) -> Counts:
    tp, predicted_positives, positives = sums
    fp = predicted_positives - tp
    return Counts(tp, fp, positives - tp, total - positives - fp)
