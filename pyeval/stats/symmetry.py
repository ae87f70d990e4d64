"""Tests of the symmetry of a square table: McNemar's, and Bowker's for more than two classes."""

import math

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.stats.variance import build_sample

# The Wald test inverts a matrix with a row for each pair of classes.
_MAX_PAIR_COUNT = 100


def _list_pairs(class_count: int) -> tuple[Array, ...]:
    """Return what `np.triu_indices(class_count, 1)` does, in a fifth of its time for a few classes."""
    indexes = np.arange(class_count)
    return (indexes[:, None] < indexes).nonzero()


def compute_symmetry_test(cells: FloatArray) -> tuple[float, float]:
    """Return the statistic and p-value of R's `mcnemar.test`. They are NaN if a pair is never confused."""
    pair_count = len(cells) * (len(cells) - 1) // 2
    statistic = math.nan
    if pair_count == 1:
        above, below = cells.item(1), cells.item(2)
        if above + below > 0:
            statistic = (abs(above - below) - (above != below)) ** 2 / (above + below)
    else:
        upper = _list_pairs(len(cells))
        pair_totals = cells[upper] + cells.T[upper]
        if pair_totals.all():
            statistic = float(((cells[upper] - cells.T[upper]) ** 2 / pair_totals).sum())
    return statistic, float(special.chdtrc(pair_count, statistic))


def compute_symmetry_pvalue(tally: ClassTally) -> float:
    """Return the p-value of R's `mcnemar.test`, or under a design that of Korn and Graubard's Wald F test."""
    pair_count = len(tally.levels) * (len(tally.levels) - 1) // 2
    # With fewer occupied cells than pairs of classes, the test is undefined and the dense table may be large.
    if len(tally.weights) < pair_count:
        return math.nan
    if tally.sampling.is_simple:
        return compute_symmetry_test(tally.cells)[1]
    if pair_count > _MAX_PAIR_COUNT:
        return math.nan
    first, second = _list_pairs(len(tally.levels))
    predicted, reference = tally.predicted[:, None], tally.reference[:, None]
    signs = 1.0 * ((predicted == first) & (reference == second)) - (
        (predicted == second) & (reference == first)
    )
    differences = tally.weights @ signs
    sample, influence = build_sample(tally.sampling, tally.weights), signs - differences / tally.total
    covariance = sample.compute_covariance(influence[:, :, None], influence[:, None, :])
    degrees = sample.describe_domain().degrees_of_freedom
    if not degrees >= pair_count or np.linalg.matrix_rank(covariance) < pair_count:
        return math.nan
    statistic = differences @ np.linalg.solve(covariance, differences)
    return float(
        special.betainc((degrees - pair_count + 1) / 2, pair_count / 2, degrees / (degrees + statistic))
    )
