"""Efron's (1987) bias-corrected and accelerated (BCa) choice of a bootstrap's percentiles."""

from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import Array, FloatArray, iter_blocks
from pyeval.stats.cell_sampler import get_batch_size

# The jackknife deletes a row of every cell, or else about this many evenly spaced rows.
_MAX_JACKKNIFE_COUNT = 1000
_MIN_COUNT_PER_CLASS = 20


def compute_acceleration(
    statistic: Callable[[Array], FloatArray], classes: Sequence[FloatArray], stratified: bool, width: int
) -> FloatArray:
    """Return a sixth of the skewness of the rows' jackknife influence values, or 0 if that is undefined."""
    weights, starts = np.concatenate(classes), np.cumsum([0, *map(len, classes)])
    max_count = max(_MIN_COUNT_PER_CLASS, _MAX_JACKKNIFE_COUNT // len(classes))
    strata = []
    for start, class_weights in zip(starts, classes, strict=False):
        cells, row_counts = _select_cells(class_weights, max_count)
        strata.append((_compute_jackknife_values(statistic, weights, start + cells, width), row_counts))
    if not stratified:
        values, row_counts = map(np.concatenate, zip(*strata, strict=True))
        strata = [(values, row_counts)]
    cubes = squares = np.zeros(())
    for values, row_counts in strata:
        total = row_counts.sum()
        influence = (np.tensordot(row_counts, values, 1) / total - values) * (total - 1) / total
        cubes, squares = (
            cubes + np.tensordot(row_counts, influence**3, 1),
            squares + np.tensordot(row_counts, influence**2, 1),
        )
    return np.asarray(np.nan_to_num(cubes / (6 * squares**1.5), posinf=0, neginf=0))


def compute_bca_tails(
    tail: float, below_count: FloatArray, defined_count: Array, acceleration: FloatArray
) -> list[FloatArray]:
    """Return the lower and upper tail probabilities that replace `tail`.

    `below_count` is the number of replicates below the estimate, with ties counting half.
    """
    # The estimate itself counts as a tie, which keeps the bias finite.
    bias = special.ndtri((below_count + 0.5) / (defined_count + 1))

    def compute_tail(sign: int) -> FloatArray:
        z = sign * bias + special.ndtri(tail)
        return special.ndtr(sign * bias + z / np.maximum(1 - sign * acceleration * z, 0))

    return [compute_tail(1), compute_tail(-1)]


def _select_cells(weights: FloatArray, max_count: int) -> tuple[Array, FloatArray]:
    """Return at most `max_count` of a class's cells, and the number of rows that each represents."""
    if len(weights) <= max_count:
        return np.arange(len(weights)), weights
    step = weights.sum() / max_count
    return weights.cumsum().searchsorted((np.arange(max_count) + 0.5) * step), np.full(max_count, step)


def _compute_jackknife_values(
    statistic: Callable[[Array], FloatArray], weights: FloatArray, cells: Array, width: int
) -> FloatArray:
    values = []
    for block in iter_blocks(len(cells), get_batch_size(len(weights), width)):
        batch = np.tile(weights, (len(cells[block]), 1))
        batch[np.arange(len(batch)), cells[block]] -= 1
        values.append(statistic(batch))
    return np.concatenate(values)
