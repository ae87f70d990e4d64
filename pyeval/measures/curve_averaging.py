"""Curves of several runs on one grid, as ROCR's `plot(avg=)` draws them."""

from collections.abc import Sequence

import numpy as np

from pyeval.core.arrays import FloatArray


def _interpolate_values(grid: FloatArray, coordinates: FloatArray, values: FloatArray) -> FloatArray:
    """Interpolate linearly, with constant ends. Points with equal coordinates count as their mean."""
    if not len(coordinates):
        return np.full(len(grid), np.nan)
    distinct, indexes = np.unique(coordinates, return_inverse=True)
    return np.interp(grid, distinct, np.bincount(indexes, values) / np.bincount(indexes))


def replace_infinite_cutoffs(cutoffs: FloatArray) -> FloatArray:
    """Return the cutoffs with each infinite one moved to one mean gap beyond the finite ones."""
    finite = cutoffs[np.isfinite(cutoffs)]
    if not len(finite):
        return np.sign(cutoffs)
    gap = np.ptp(finite) / (len(finite) - 1) if len(finite) > 1 else 1
    return np.clip(cutoffs, finite.min() - gap, finite.max() + gap)


def interpolate_runs(runs: Sequence[Sequence[FloatArray]], along: int) -> tuple[FloatArray, FloatArray]:
    """Return an even grid over coordinate `along`, and all coordinates on it, as (runs, coordinates, grid).

    Each run is its coordinates, such as (x, y). The grid has as many points as the longest run.
    """
    tables = [np.array(run) for run in runs]
    tables = [table[:, np.isfinite(table).all(axis=0)] for table in tables]
    coordinates = np.concatenate([table[along] for table in tables])
    point_count = max(table.shape[1] for table in tables)
    grid = (
        np.linspace(coordinates.min(), coordinates.max(), point_count) if point_count else np.array([np.nan])
    )
    return grid, np.array(
        [[_interpolate_values(grid, table[along], values) for values in table] for table in tables]
    )
