"""Find the points of a curve at which an objective is largest, a block at a time."""

from collections.abc import Callable

import numpy as np

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.score_tally import ScoreTally
from pyeval.core.stored_tally import StoredTally

# Maps a tally or one of its blocks to a value for each of its points. NaN excludes a point.
type Objective = Callable[[ScoreTally], FloatArray]

# Far more than the rounding error of a bound, and too little to add many blocks.
_BOUND_TOLERANCE = 1e-9


def find_maxima(
    tally: ScoreTally,
    objective: Objective,
    get_tolerance: Callable[[float], float],
    *,
    skips_origin: bool,
    is_bounded_by_corners: bool,
    max_count: int | None = None,
) -> tuple[Array, float]:
    """Return the first `max_count` points within `get_tolerance(maximum)` of the maximum, and the maximum.

    A block of the ROC curve lies in a rectangle. `is_bounded_by_corners` states that `objective` is largest
    at its upper left or lower right corner, so that most blocks need not be read.
    """

    def evaluate(block: ScoreTally) -> FloatArray:
        values = objective(block)
        # A block's first point is the last of the block before it.
        if skips_origin or block.start:
            values[0] = np.nan
        return values

    def select_points(block: ScoreTally, values: FloatArray, maximum: float) -> Array:
        return (values >= maximum - get_tolerance(maximum)).nonzero()[0][:max_count] + block.start

    if not isinstance(tally, StoredTally):
        values = evaluate(tally)
        maximum = float(np.fmax.reduce(values))
        return select_points(tally, values, maximum), maximum
    indexes = np.arange(len(tally.blocks))
    if is_bounded_by_corners and tally.has_both_classes:
        indexes = _find_candidate_blocks(tally.get_block_edges(), objective)
    maxima = np.array([*tally.map_blocks(lambda block: np.fmax.reduce(evaluate(block)), indexes.tolist())])
    maximum = float(np.fmax.reduce(maxima, initial=np.nan))
    best_indexes = indexes[maxima >= maximum - get_tolerance(maximum)][:max_count].tolist()
    points = tally.map_blocks(lambda block: select_points(block, evaluate(block), maximum), best_indexes)
    return np.concatenate([indexes[:0], *points])[:max_count], maximum


def _find_candidate_blocks(edges: ScoreTally, objective: Objective) -> Array:
    """Return the blocks whose bound reaches the largest value at an edge between blocks."""
    tp, fp = edges.tp, edges.fp
    # The last element gives the totals.
    corners = ScoreTally(
        edges.scores, np.concatenate([tp[1:], tp[:-1], tp[-1:]]), np.concatenate([fp[:-1], fp[1:], fp[-1:]])
    )
    bounds = np.fmax.reduce(objective(corners)[:-1].reshape(2, -1))
    attained = np.fmax.reduce(objective(edges)[1:], initial=-np.inf)
    return np.flatnonzero(bounds >= attained - _BOUND_TOLERANCE * max(abs(attained), 1))
