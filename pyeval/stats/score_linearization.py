"""Linearizations of measures of a score tally, one or many at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from pyeval.core.arrays import FloatArray, iter_blocks
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.score_influence import CellFunction
from pyeval.stats.adjusted_interval import Linearization
from pyeval.stats.condensed_sample import evaluate_cells
from pyeval.stats.interval_estimate import IntervalEstimate
from pyeval.stats.linearization import InfluenceRange, build_normal_interval, linearize_measure
from pyeval.stats.variance import Sample

_MAX_BLOCK_ELEMENTS = 1 << 20


def iter_column_blocks(tally: ScoreTally, column_count: int) -> Iterator[slice]:
    """Yield blocks of measures, few enough that their influence values for every entry fit in a few MB."""
    indexes = tally.sampling.cell_indexes
    entry_count = 2 * column_count if indexes is None else max(len(indexes), 2 * column_count)
    return iter_blocks(column_count, max(_MAX_BLOCK_ELEMENTS // entry_count, 1))


def linearize_scores(estimate: ArrayLike, sample: Sample, influence: FloatArray) -> Linearization:
    """Return the linearization from influence values of shape (2, T, ...), positives first."""
    is_positive = np.repeat([True, False], influence.shape[1])
    influence = influence.reshape(len(is_positive), *influence.shape[2:])
    ranges = [InfluenceRange.from_cells(influence, mask) for mask in (is_positive, ~is_positive)]
    return linearize_measure(np.asarray(estimate, np.float64), sample, influence, ranges)


def build_adjusted_interval(
    tally: ScoreTally,
    estimate: ArrayLike,
    compute_influence: CellFunction,
    bounds: tuple[float, float],
    confidence_level: float,
) -> IntervalEstimate:
    """Return the adjusted normal interval from the function for a block's influence values."""
    cells = evaluate_cells(tally, compute_influence)
    linearization = linearize_scores(estimate, cells.build_sample(), cells.values)
    return build_normal_interval(
        linearization, "adjusted", bounds, confidence_level, tally.sampling.is_simple
    )
