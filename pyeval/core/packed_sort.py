"""Sorting scores together with their labels, without an argsort.

NumPy sorts values several times faster than it sorts indices. So a score's bits are shifted left, its label
goes into the freed lowest bit, and the resulting integers are sorted. The shift drops the sign, so negative
scores are kept apart from the others. Nothing is rounded: the scores come back bit for bit.
"""

from functools import partial
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, BoolArray
from pyeval.core.ordering import sort_in_place
from pyeval.core.threads import CHUNK_SIZE, map_chunks


class SortedKeys(NamedTuple):
    """Keys in ascending order: scores from high to low, and within a score the negative class first."""

    keys: Array
    is_upper: bool


def can_pack(scores: Array) -> bool:
    """Return whether the dtype of `scores` fits a 64-bit key."""
    return scores.dtype.kind in "biuf" and scores.itemsize <= 8


def _is_increasing_in_bits(dtype: np.dtype, is_upper: bool) -> bool:
    """Return whether the value increases with the bit pattern, which is false only for negative floats."""
    return is_upper or dtype.kind != "f"


def _pack_scores(scores: Array, is_positive: BoolArray, is_upper: bool, keys: Array) -> None:
    np.left_shift(scores.view(keys.dtype), 1, out=keys)
    if _is_increasing_in_bits(scores.dtype, is_upper):
        keys ^= keys.dtype.type((1 << 8 * keys.itemsize) - 2)
    keys |= is_positive


def unpack_scores(keys: Array, is_upper: bool, dtype: np.dtype) -> Array:
    """Return the scores that `keys` hold."""
    top_bit = 1 << (8 * keys.itemsize - 1)
    flipped = top_bit - 1 if _is_increasing_in_bits(dtype, is_upper) else 0
    has_top_bit = is_upper == (dtype.kind in "bu")
    bits = keys >> 1
    bits ^= keys.dtype.type(flipped | top_bit * has_top_bit)
    return bits.view(dtype)


def sort_packed(scores: Array, is_positive: BoolArray) -> list[SortedKeys]:
    """Return the sorted keys in one part for each sign, the higher scores first."""
    if scores.dtype.kind == "b":
        scores = scores.view(np.uint8)
    boundary = 1 << (8 * scores.itemsize - 1) if scores.dtype.kind == "u" else 0
    upper_counts = map_chunks(lambda rows: int(np.count_nonzero(scores[rows] >= boundary)), len(scores))
    # The number of upper scores before each chunk, and in all.
    *upper_starts, upper_count = accumulate(upper_counts, initial=0)
    keys = np.empty(len(scores), dtype=f"u{scores.itemsize}")

    def pack_one_sign(rows: slice) -> None:
        _pack_scores(scores[rows], is_positive[rows], upper_count > 0, keys[rows])

    def pack_both_signs(rows: slice) -> None:
        upper, upper_start = scores[rows] >= boundary, upper_starts[rows.start // CHUNK_SIZE]
        for is_upper, indexes, start in (
            (True, upper.nonzero()[0], upper_start),
            (False, (~upper).nonzero()[0], upper_count + rows.start - upper_start),
        ):
            target = keys[start : start + len(indexes)]
            _pack_scores(scores[rows].take(indexes), is_positive[rows].take(indexes), is_upper, target)

    if upper_count in (0, len(scores)):
        map_chunks(pack_one_sign, len(scores))
        parts = [SortedKeys(keys, upper_count > 0)]
    else:
        map_chunks(pack_both_signs, len(scores))
        parts = [SortedKeys(keys[:upper_count], True), SortedKeys(keys[upper_count:], False)]
    for part in parts:
        sort_in_place(part.keys)
    return parts


def get_positive_flags(keys: Array) -> BoolArray:
    """Return the labels that `keys` hold."""
    flags = keys.astype(np.uint8)
    flags &= 1
    return flags.view(np.bool_)


def _count_tied_pairs(keys: Array, rows: slice) -> int:
    """Return the pairs of a negative and a positive with equal scores, whose last negative is in `rows`."""
    next_keys = keys[rows.start + 1 : rows.stop + 1]
    last_negatives = ((keys[rows][: len(next_keys)] ^ next_keys) == 1).nonzero()[0]
    if not len(last_negatives):
        return 0
    boundaries = last_negatives + (rows.start + 1)
    negative_counts = boundaries - keys.searchsorted(keys[boundaries - 1])
    return int(negative_counts @ (keys.searchsorted(keys[boundaries], side="right") - boundaries))


def _sum_ranks(keys: Array, first_rank: int, rows: slice) -> tuple[int, int, int]:
    """Return the number of positives in `rows`, the sum of their ranks, and the number of tied pairs."""
    indexes = get_positive_flags(keys[rows]).nonzero()[0]
    rank_sum = int(np.add.reduce(indexes)) + len(indexes) * (first_rank + rows.start)
    return len(indexes), rank_sum, _count_tied_pairs(keys, rows)


def compute_rank_sum_auc(scores: Array, is_positive: BoolArray) -> float:
    """Return the AUC from the positives' ranks, in exact integers and with no tally held in memory."""
    chunk_sums, first_rank = [], 0
    for keys, _ in sort_packed(scores, is_positive):
        chunk_sums += map_chunks(partial(_sum_ranks, keys, first_rank), len(keys))
        first_rank += len(keys)
    positive_count, rank_sum, tied_count = map(sum, zip(*chunk_sums, strict=True))
    pair_count = positive_count * (len(scores) - positive_count)
    if pair_count == 0:
        return float("nan")
    # Negatives ranked above a positive, ties included since they sort first.
    discordant_count = rank_sum - positive_count * (positive_count - 1) // 2
    return (2 * (pair_count - discordant_count) + tied_count) / (2 * pair_count)
