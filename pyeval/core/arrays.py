"""Array types, and the NumPy helpers that every layer shares."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type FloatArray = NDArray[np.float64]
type BoolArray = NDArray[np.bool_]
# An index array, a boolean mask or a slice.
type Selection = Array | slice

# Selects every element without a copy.
SELECT_ALL = slice(None)

# Rows per block: small enough that a block's temporary arrays stay in the processor cache.
BLOCK_SIZE = 1 << 15

# Above this magnitude, float64 cannot represent every integer.
MAX_EXACT_INTEGER = 2**53

# A decorator. Undefined values are NaN by design, so NumPy's warnings about them are redundant.
suppress_float_warnings = np.errstate(divide="ignore", invalid="ignore")


def iter_blocks(length: int, size: int = BLOCK_SIZE) -> Iterator[slice]:
    """Yield consecutive slices of at most `size` elements that cover `length`."""
    return (slice(start, start + size) for start in range(0, length, size))


def sum_by_index(indexes: Array, weights: Array | None, length: int = 0) -> FloatArray:
    """Sum `weights` over its first axis by `indexes`, keeping any trailing axes. None counts the indexes."""
    if weights is None or weights.ndim == 1:
        return np.bincount(indexes, weights, length).astype(np.float64, copy=False)
    batch_size = math.prod(weights.shape[1:])
    flat_indexes = indexes[:, None] * batch_size + np.arange(batch_size)
    sums = sum_by_index(flat_indexes.ravel(), weights.ravel(), length * batch_size)
    return sums.reshape(-1, *weights.shape[1:])


def are_integers(values: FloatArray) -> bool:
    """Return whether no value has a fractional part. NaN is ignored."""
    return not any((values[block] > np.floor(values[block])).any() for block in iter_blocks(len(values)))


def make_read_only(array: Array) -> Array:
    """Return a view of `array` that cannot be written to."""
    view = array.view()
    view.setflags(write=False)
    return view


class ReadOnlyArrays:
    """A base for frozen dataclasses, which makes their array fields read-only, also after unpickling."""

    def __post_init__(self) -> None:
        fields = vars(self)
        for name, value in fields.items():
            if isinstance(value, np.ndarray) and value.flags.writeable:
                fields[name] = make_read_only(value)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.__post_init__()
