"""The cells of a score tally in consecutive blocks, so that a sum over them needs constant memory."""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pyeval.core.arrays import Array, FloatArray, iter_blocks
from pyeval.core.score_tally import ScoreTally
from pyeval.core.threads import map_in_threads

# The outcome of each row of a (2, T) array of cells.
OUTCOMES = np.array([[1.0], [0.0]])
# Scores in a block, and in the blocks that a thread takes at once.
_BLOCK_SIZE, _TASK_SIZE = 1 << 15, 1 << 18


class CellBlock(NamedTuple):
    """Consecutive distinct scores in descending order, with the weight of each class at each."""

    scores: FloatArray
    events: FloatArray
    non_events: FloatArray

    @property
    def weights(self) -> FloatArray:
        return self.events + self.non_events


def map_cell_blocks[Result](tally: ScoreTally, function: Callable[[CellBlock], Result]) -> Iterator[Result]:
    """Yield `function` of each block of cells, from the highest score down."""

    def apply_function(block: ScoreTally) -> Result:
        return function(
            CellBlock(block.scores.astype(np.float64, copy=False), block.events, block.non_events)
        )

    def map_task(task: slice) -> list[Result]:
        results = []
        for start in range(task.start, min(task.stop, len(tally.scores)), _BLOCK_SIZE):
            points = slice(start, start + _BLOCK_SIZE + 1)
            scores = tally.scores[start : start + _BLOCK_SIZE]
            results.append(apply_function(ScoreTally(scores, tally.tp[points], tally.fp[points])))
        return results

    if tally.is_stored:
        yield from tally.map_blocks(apply_function)
        return
    tasks = iter_blocks(len(tally.scores), _TASK_SIZE)
    for results in map_in_threads(map_task, tasks, is_parallel=len(tally.scores) > _TASK_SIZE):
        yield from results


def sum_over_cells(tally: ScoreTally, compute_sums: Callable[[CellBlock], object]) -> FloatArray:
    """Return the total of `compute_sums` over the blocks of `tally`."""
    return np.sum(list(map_cell_blocks(tally, compute_sums)), axis=0)


def split_block(block: CellBlock, find_bins: Callable[[FloatArray], Array]) -> tuple[Array, Array]:
    """Return the bins that a block's scores fall in, and the index at which each starts."""
    outer_bins = find_bins(block.scores[[0, -1]])
    if outer_bins[0] == outer_bins[1]:
        return outer_bins[:1], np.zeros(1, np.intp)
    bins = find_bins(block.scores)
    starts = np.append(0, np.flatnonzero(bins[1:] != bins[:-1]) + 1)
    return bins[starts], starts


def compute_dot(first: FloatArray, second: FloatArray) -> float:
    """Return the dot product without BLAS, whose threads would compete with those of `map_cell_blocks`."""
    return np.einsum("i,i", first, second)


def cache_by_tally[Value](compute: Callable[[ScoreTally], Value]) -> Callable[[ScoreTally], Value]:
    """Keep the result of `compute` for as long as its tally exists, since several measures share one fit."""
    cache: WeakKeyDictionary[ScoreTally, Value] = WeakKeyDictionary()

    @wraps(compute)
    def get_value(tally: ScoreTally) -> Value:
        if tally not in cache:
            cache[tally] = compute(tally)
        return cache[tally]

    return get_value


def find_points(tally: ScoreTally, cutoffs: FloatArray) -> Array:
    """Return `tally.find_point` of each cutoff, for a tally of probabilities."""
    scores = tally.scores
    return len(scores) - scores[::-1].searchsorted(
        cutoffs.astype(scores.dtype) if scores.dtype.kind == "f" else cutoffs
    )
