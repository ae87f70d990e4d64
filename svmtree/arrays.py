"""Type aliases, and operations on CSR matrices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type Indexes = NDArray[np.intp]
type Floats = NDArray[np.floating]
# A dense array or a CSR matrix. SciPy has no type annotations, so `issparse` could not narrow a union.
type Matrix = Any


def replace_values(matrix: sparse.csr_array, values: Floats) -> sparse.csr_array:
    """Return a matrix that shares the sparsity pattern of ``matrix`` and stores ``values``."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def sum_by_class(X: Matrix, codes: Indexes, row_weights: Floats) -> Matrix:
    """Return the weighted sum of the rows of each class, with shape (classes, features)."""
    coordinates = codes.astype(np.int32), np.arange(len(codes), dtype=np.int32)
    return sparse.csr_array((row_weights.astype(X.dtype), coordinates)) @ X


def multiply_to_dense(left: Matrix, right: Matrix) -> Floats:
    """Return ``left @ right`` as a dense array."""
    product = left @ right
    return product.toarray() if sparse.issparse(product) else product
