"""A long sorted array that is read from storage a page at a time."""

import operator
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike

from pyeval.core.arrays import Array, BoolArray, iter_blocks, make_read_only

# Elements between two entries of the in-memory index.
PAGE_SIZE = 1024
# A longer slice is another paged array.
_MAX_SLICE_LENGTH = 1 << 16


class PagedArray(NDArrayOperatorsMixin):
    """A read-only, one-dimensional array whose indexing and searches read only the pages that they need.

    Any other operation loads the whole array and keeps it, so its result is that of the NumPy array.
    """

    ndim = 1

    def __init__(
        self, read: Callable[[int, int], Array], positions: range, page_starts: Array, page_values: Array
    ) -> None:
        """Take a function of (start, stop), the positions in view, and the index of the pages."""
        self._read, self._positions = read, positions
        self._page_starts, self._page_values = page_starts, page_values
        self.dtype, self.shape, self.size = page_values.dtype, (len(positions),), len(positions)

    def __len__(self) -> int:
        return self.size

    def _read_slice(self, start: int, stop: int) -> Array:
        positions = self._positions[start:stop]
        if not positions:
            return np.empty(0, self.dtype)
        first, last = sorted([positions[0], positions[-1]])
        return self._read(first, last + 1)[:: positions.step]

    def __getitem__(self, key: object) -> object:
        if isinstance(key, slice):
            indexes = range(self.size)[key]
            if abs(indexes.step) > 1:
                return self.take(np.arange(indexes.start, indexes.stop, indexes.step))
            if indexes.step == 1 and len(indexes) <= _MAX_SLICE_LENGTH:
                return self._read_slice(indexes.start, indexes.stop)
            return PagedArray(self._read, self._positions[key], self._page_starts, self._page_values)
        if isinstance(key, (int, np.integer)):
            position = self._positions[key]
            return self._read(position, position + 1)[0]
        if isinstance(key, (list, np.ndarray)) and np.asarray(key).dtype.kind in "iu":
            return self.take(key)
        return self._loaded[key]  # type: ignore[call-overload]

    def take(self, indexes: ArrayLike, mode: Literal["raise", "clip"] = "raise") -> Array:
        """Return the elements at `indexes`, as `numpy.take` does."""
        flat = np.ravel(indexes).astype(np.intp)
        flat = flat.clip(0, self.size - 1) if mode == "clip" else flat + self.size * (flat < 0)
        if len(flat) and not 0 <= flat.min() <= flat.max() < self.size:
            raise IndexError(f"An index is out of bounds for size {self.size}.")
        distinct, inverse = np.unique(flat, return_inverse=True)
        values = np.empty(len(distinct), self.dtype)
        # One read spans a group, so dense indexes take larger groups.
        for members in _group_indexes(distinct // (PAGE_SIZE * (64 if len(distinct) > 10_000 else 4))):
            own = distinct[members]
            start = int(own[0])
            values[members] = self._read_slice(start, int(own[-1]) + 1)[own - start]
        return values[inverse].reshape(np.shape(indexes))[()]

    @cached_property
    def _index(self) -> tuple[Array, Array]:
        """The edges of this view's pages, and the values at the inner edges."""
        step = self._positions.step
        starts = ((self._page_starts - self._positions.start) * step)[::step]
        first, stop = starts.searchsorted([0, self.size])
        edges = np.concatenate([[0], starts[first:stop], [self.size]])
        return edges, np.ascontiguousarray(self._page_values[::step][first:stop])

    def searchsorted(self, values: ArrayLike, side: Literal["left", "right"] = "left") -> Array:
        """Return the insertion indexes of `values` in this ascending array."""
        flat, (edges, page_values) = np.ravel(values), self._index
        pages, indexes = page_values.searchsorted(flat, side), np.empty(len(flat), np.intp)
        for members in _group_indexes(pages):
            page = int(pages[members[0]])
            start, stop = edges[page : page + 2].tolist()
            indexes[members] = start + self._read_slice(start, stop).searchsorted(flat[members], side)
        return indexes.reshape(np.shape(values))[()]

    def count_prefix(self, is_in_prefix: Callable[[Array], BoolArray]) -> int:
        """Return the number of elements that meet a condition that only the first ones meet."""
        edges, page_values = self._index
        start, stop = edges[np.count_nonzero(is_in_prefix(page_values)) :][:2].tolist()
        return start + int(np.count_nonzero(is_in_prefix(self._read_slice(start, stop))))

    @cached_property
    def _loaded(self) -> Array:
        values = np.empty(self.size, self.dtype)
        for block in iter_blocks(self.size, 1 << 18):
            values[block] = self._read_slice(block.start, block.stop)
        return make_read_only(values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self._loaded, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: object, **options: object) -> object:
        arrays = (value._loaded if isinstance(value, PagedArray) else value for value in inputs)
        return operator.methodcaller(method, *arrays, **options)(ufunc)

    def __iter__(self) -> Iterator[object]:
        return iter(self._loaded)

    def __getattr__(self, name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._loaded, name)

    def __reduce__(self) -> tuple[object, ...]:
        return np.asarray, (self._loaded,)


def _group_indexes(keys: Array) -> Iterator[Array]:
    """Yield the indexes of each distinct key."""
    order = keys.argsort(kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1)).tolist()
    return (order[start:stop] for start, stop in pairwise([*starts, len(keys)]))
