"""Faster forms of NumPy's `sort`, `argsort` and `unique` for long arrays."""

from itertools import chain, pairwise

import numpy as np

from pyeval.core.arrays import Array
from pyeval.core.threads import MIN_PARALLEL_ROWS, get_thread_count, map_in_threads

# Below this length, packing costs more than it saves.
_MIN_PACKED_LENGTH = 2048
# A table with up to this many slots per value is faster than a sort.
_MAX_SLOTS_PER_VALUE = 4


def sort_in_place(keys: Array) -> None:
    """Sort integers. A long array is partitioned first, so that each thread sorts one range of values."""
    if keys.itemsize <= 2:
        # For narrow keys, NumPy's stable sort is a radix sort.
        keys.sort(kind="stable")
    elif len(keys) < MIN_PARALLEL_ROWS:
        keys.sort()
    else:
        ranges = [keys]
        while len(ranges) < get_thread_count():
            ranges = list(chain.from_iterable(map_in_threads(_partition_at_median, ranges)))
        list(map_in_threads(np.ndarray.sort, ranges))


def _partition_at_median(keys: Array) -> tuple[Array, Array]:
    middle = len(keys) // 2
    keys.partition(middle)
    return keys[:middle], keys[middle:]


def _to_offsets(values: Array) -> Array:
    """Return a new uint64 array that starts at 0, and has the order and the ties of `values`."""
    if values.dtype.kind == "f":
        # Adding 0 converts -0.0. The bits of a negative float increase as it falls, so they are inverted.
        keys = np.add(values, 0, dtype=np.float64).view(np.int64)
        if keys.min() < 0:
            keys ^= (keys >> 63) & np.iinfo(np.int64).max
    else:
        keys = values.astype(np.uint64 if values.dtype.kind == "u" else np.int64)
    keys -= keys.min()
    return keys.view(np.uint64)


def sort_with_order(values: Array) -> tuple[Array, Array]:
    """Return `values` in ascending order, and their stable argsort. `values` must not hold NaN.

    NumPy sorts values several times faster than it sorts indexes, so each index is packed under the leading
    bits of its value. Values that differ only in the dropped bits are put in order afterwards.
    """
    if len(values) < _MIN_PACKED_LENGTH or values.dtype.kind not in "iuf" or not 2 < values.itemsize <= 8:
        order = values.argsort(kind="stable")
        return values.take(order), order
    keys, index_bit_count = _to_offsets(values), (len(values) - 1).bit_length()
    dropped_bit_count = max(0, int(keys.max()).bit_length() + index_bit_count - 64)
    keys >>= dropped_bit_count
    keys <<= index_bit_count
    keys |= np.arange(len(keys), dtype=np.uint64)
    sort_in_place(keys)
    order = (keys & ((1 << index_bit_count) - 1)).view(np.int64)
    sorted_values = take_in_threads(values, order)
    if dropped_bit_count and (sorted_values[1:] < sorted_values[:-1]).any():
        keys >>= index_bit_count
        is_like_next = keys[1:] == keys[:-1]
        indexes = (np.append(is_like_next, False) | np.append(False, is_like_next)).nonzero()[0]
        source_indexes = indexes[sorted_values[indexes].argsort(kind="stable")]
        order[indexes], sorted_values[indexes] = order[source_indexes], sorted_values[source_indexes]
    return sorted_values, order


def take_in_threads(values: Array, indexes: Array) -> Array:
    """Return `values[indexes]` for valid indexes. Random access waits on memory, which threads overlap."""
    if len(indexes) < MIN_PARALLEL_ROWS:
        return values.take(indexes)
    # `take` would copy a strided array on every call.
    values, result = np.ascontiguousarray(values), np.empty(len(indexes), values.dtype)
    edges = np.linspace(0, len(indexes), get_thread_count() + 1).astype(np.intp)
    # With mode="raise", `take` writes to a buffer first.
    chunks = (slice(start, stop) for start, stop in pairwise(edges))

    def take_chunk(chunk: slice) -> None:
        values.take(indexes[chunk], out=result[chunk], mode="wrap")

    list(map_in_threads(take_chunk, chunks))
    return result


def index_distinct(values: Array) -> tuple[Array, Array]:
    """Return what `np.unique(values, return_inverse=True)` does for one dimension."""
    if len(values) < _MIN_PACKED_LENGTH or values.dtype.kind not in "iuf":
        return np.unique(values, return_inverse=True)
    low, high = values.min(), values.max()
    if np.isnan(low):
        return np.unique(values, return_inverse=True)
    if values.dtype.kind != "f" and int(high) - int(low) < _MAX_SLOTS_PER_VALUE * len(values):
        offsets = _to_offsets(values).view(np.int64)
        is_present = np.zeros(int(high) - int(low) + 1, dtype=bool)
        is_present[offsets] = True
        distinct_offsets = is_present.nonzero()[0]
        index_by_offset = np.empty(len(is_present), dtype=np.intp)
        index_by_offset[distinct_offsets] = np.arange(len(distinct_offsets))
        # An offset that overflows a narrow type wraps back in the sum.
        return distinct_offsets.astype(values.dtype) + low, index_by_offset.take(offsets)
    sorted_values, order = sort_with_order(values)
    is_first = np.append(True, sorted_values[1:] != sorted_values[:-1])
    sorted_indexes, indexes = is_first.astype(np.intp), np.empty(len(values), dtype=np.intp)
    sorted_indexes[0] = 0
    indexes[order] = sorted_indexes.cumsum(out=sorted_indexes)
    return sorted_values[is_first], indexes
