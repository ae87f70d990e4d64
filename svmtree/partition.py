"""The paper's knapsack problem: find two halves of the classes whose sample counts are closest."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

# 500 MB of reachable sums, in at most this many Python integers.
_MAX_TABLE_BITS = 4_000_000_000
_MAX_TABLE_CELLS = 300_000
# Rounded counts gain little from a finer grid, since swaps refine the result.
_ROUNDED_TOTAL = 1_000_000


def balanced_partition(counts: ArrayLike) -> tuple[list[int], list[int]]:
    """Split K classes into halves of floor(K/2) and ceil(K/2) whose totals are closest.

    This is the dynamic programme of Huang and Wei (2019). It is exact for whole counts while its
    table fits in 500 MB: up to about 1,000 classes, with ``(K + 2)**2 * sum(counts)`` below 3.2e10.
    Beyond that, and for fractional counts, it solves for rounded counts (past 1,000 classes it alternates
    them by size) and then swaps pairs of classes while a swap narrows the gap.

    Parameters
    ----------
    counts : array-like of shape (K,)
        The non-negative size of each class; K is at least 2.

    Returns
    -------
    left, right : list of int
        Ascending indices into ``counts``. ``left`` holds index 0.

    Raises
    ------
    ValueError
        If ``counts`` has fewer than 2 values, or one that is negative or not finite.

    Examples
    --------
    >>> balanced_partition([500, 30, 200, 310])
    ([0, 1], [2, 3])
    """
    sizes = np.asarray(counts, dtype=np.float64)
    if sizes.ndim != 1 or len(sizes) < 2:
        raise ValueError(f"`counts` must list the sizes of at least 2 classes; got shape {sizes.shape}.")
    if (invalid := sizes[~np.isfinite(sizes) | (sizes < 0)]).size:
        raise ValueError(f"`counts` must be finite and not negative; got {invalid[0]}.")

    # An empty extra class lets either side be the smaller half when K is odd.
    padded = np.append(sizes, np.zeros(len(sizes) % 2))
    cell_count = (len(padded) // 2 + 1) ** 2
    max_total = 2 * _MAX_TABLE_BITS // cell_count
    if cell_count > _MAX_TABLE_CELLS:
        is_selected = _refine_partition(padded, padded.argsort(kind="stable").argsort() % 2 == 0)
    elif padded.sum() <= max_total and not np.any(padded % 1):
        is_selected = _find_smaller_half(padded)
    else:
        rounded = np.rint(padded / padded.sum() * min(max_total, _ROUNDED_TOTAL))
        is_selected = _refine_partition(padded, _find_smaller_half(rounded))

    is_left = is_selected[: len(sizes)] == is_selected[0]
    return np.flatnonzero(is_left).tolist(), np.flatnonzero(~is_left).tolist()


def _find_smaller_half(whole_sizes: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Mark the half of an even number of classes with the largest sum not above half the total."""
    sizes = [int(size) for size in whole_sizes]
    half = len(sizes) // 2
    sum_mask = (2 << sum(sizes) // 2) - 1

    # Bit s of reachable[k][i] is set if some i of the first k classes sum to s.
    reachable = [{0: 1}]
    for k, size in enumerate(sizes, start=1):
        previous = reachable[-1]
        feasible_counts = range(max(0, k - half), min(k, half) + 1)
        reachable.append(
            {i: previous.get(i, 0) | ((previous.get(i - 1, 0) << size) & sum_mask) for i in feasible_counts}
        )

    is_selected = np.zeros(len(sizes), dtype=bool)
    selected_count, total = half, reachable[-1][half].bit_length() - 1
    for k in reversed(range(len(sizes))):
        if not (reachable[k].get(selected_count, 0) >> total) & 1:
            is_selected[k] = True
            selected_count, total = selected_count - 1, total - sizes[k]
    return is_selected


def _refine_partition(sizes: NDArray[np.float64], is_selected: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Repeat the swap across the halves that narrows the gap most, until none does."""
    by_size = sizes.argsort(kind="stable")
    for _ in sizes:  # bounded, because float rounding could make two swaps undo each other for ever
        inside, outside = by_size[is_selected[by_size]], by_size[~is_selected[by_size]]
        gap = sizes[inside].sum() - sizes[outside].sum()
        above = np.searchsorted(sizes[outside], sizes[inside] - gap / 2)
        partners = outside[np.clip([above - 1, above], 0, len(outside) - 1)]
        gaps = np.abs(gap - 2 * (sizes[inside] - sizes[partners]))
        side, best = np.unravel_index(gaps.argmin(), gaps.shape)
        if gaps[side, best] >= abs(gap):
            break
        is_selected[inside[best]], is_selected[partners[side, best]] = False, True
    return is_selected
