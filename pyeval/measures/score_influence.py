"""The influence values of score summaries: the derivative with respect to each cell's weight.

Each function returns shape (2, T), positives first, and includes the empty cells.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally, memoize_pass

# Maps a tally or one of its blocks to a value for each of its cells.
type CellFunction = Callable[[ScoreTally], FloatArray]


@dataclass(frozen=True)
class BlockInfluence:
    """Decorates a function of a tally and options that returns a function for a block's influence values."""

    prepare: Callable[..., CellFunction]

    def __call__(self, tally: ScoreTally, **options: object) -> FloatArray:
        return self.prepare(tally, **options)(tally.load())


class StepInfluence(NamedTuple):
    """Influence values that depend only on a cell's class, and on its side of one point of the curve."""

    find_point: Callable[[ScoreTally], int]
    compute: CellFunction

    def __call__(self, tally: ScoreTally) -> FloatArray:
        return self.compute(tally)


def compute_placements(tally: ScoreTally, center: float = 0) -> FloatArray:
    """Return the proportion of negatives below a positive, and of positives above a negative.

    `center` is subtracted from both.
    """
    placements = np.empty((2, len(tally.tp) - 1))
    for row, counts, total in (
        (placements[0], tally.fp, -tally.negatives),
        (placements[1], tally.tp, tally.positives),
    ):
        np.add(counts[1:], counts[:-1], out=row)
        row /= 2 * total
    placements[0] += 1 - center
    placements[1] -= center
    return placements


def center_by_class(class_weights: Sequence[FloatArray], values: FloatArray) -> FloatArray:
    """Return, in place, the influence values of the sum of the two class means of `values`."""
    for row, weights in zip(values, class_weights, strict=True):
        total = weights.sum()
        # Subtracting a value that occurs first makes the result exactly 0 where a class has only one value.
        row -= row[weights.argmax()]
        row -= np.einsum("i,i", weights, row) / total
        row /= total
    return values


def _center_by_class(tally: ScoreTally, values: FloatArray) -> FloatArray:
    return center_by_class((tally.events, tally.non_events), values)


def compute_auc_influence(tally: ScoreTally) -> FloatArray:
    """Return (placement - AUC) / the class's total weight."""
    return _center_by_class(tally, compute_placements(tally))


@suppress_float_warnings
def compute_mean_height_influence(tally: ScoreTally, *, limits: tuple[float, float], axis: str) -> FloatArray:
    """Return the influence values of the ROC curve's mean height over `limits` of the "fpr" or "tpr" axis."""
    if axis == "tpr":
        # Swapping the classes and reversing the scores makes specificity against sensitivity a ROC curve.
        mirrored = ScoreTally(
            tally.scores, tally.negatives - tally.fp[::-1], tally.positives - tally.tp[::-1]
        )
        mirrored_limits = 1 - limits[1], 1 - limits[0]
        return compute_mean_height_influence(mirrored, limits=mirrored_limits, axis="fpr")[::-1, ::-1]
    (low, high), start, span = limits, tally.fp[:-1] / tally.negatives, tally.non_events / tally.negatives
    # Where each score's segment of the curve enters and leaves the range, as fractions of the segment.
    entry, leave = (
        np.where(span > 0, np.clip((limit - start) / span, 0, 1), limit > start) for limit in limits
    )
    inside, middle = leave - entry, (entry + leave) / 2
    mean_rate = entry * low + inside * (start + span * middle) + (1 - leave) * high
    # A negative moves right the positives inside the range that score below it.
    moved = tally.events * inside / tally.positives
    moved_below = moved[::-1].cumsum()[::-1] - moved * (1 - middle)
    return _center_by_class(tally, np.array([mean_rate, moved_below]) / (low - high))


def compute_youden_influence(tally: ScoreTally, point: int) -> FloatArray:
    """Return the influence values of TPR - FPR at one point of the curve."""
    is_above = np.arange(len(tally.scores)) < point
    return _center_by_class(tally, np.outer([1.0, -1.0], is_above))


@memoize_pass
def sum_precisions(tally: ScoreTally, added_weight: float = 0) -> float:
    """Return the sum over the positives of their precision, with negatives of `added_weight` on top."""

    def sum_block(block: ScoreTally) -> float:
        depths = block.depths[1:]
        precisions = block.tp[1:] / (depths + added_weight if added_weight else depths)
        return np.einsum("i,i", block.events, precisions)

    return sum(tally.map_blocks(sum_block))


def _compute_precision_slopes(block: ScoreTally) -> tuple[FloatArray, FloatArray]:
    """Return the precision at each score, and how a positive and a negative above it change its sum."""
    depths = block.depths[1:]
    precision, slopes = block.tp[1:] / depths, np.empty((2, len(depths)))
    np.divide(block.events, depths, out=slopes[0])
    np.multiply(slopes[0], precision, out=slopes[1])
    slopes[0] -= slopes[1]
    np.negative(slopes[1], out=slopes[1])
    return precision, slopes


@BlockInfluence
def compute_average_precision_influence(tally: ScoreTally) -> CellFunction:
    """Return the influence values of average precision. A row changes the precision at every lower score."""
    estimate = sum_precisions(tally) / tally.positives
    # By a block's last point: the sum of the slopes after it.
    later_sums = {len(tally.scores): np.zeros(2)}
    if tally.is_stored:
        parts = tally.map_blocks(lambda block: (block.start, _compute_precision_slopes(block)[1].sum(axis=1)))
        starts, sums = zip(*reversed(list(parts)), strict=True)
        later_sums |= zip(starts, np.cumsum(sums, axis=0), strict=True)

    def compute_block(block: ScoreTally) -> FloatArray:
        precision, influence = _compute_precision_slopes(block)
        influence[:, -1] += later_sums[block.start + len(precision)]
        for row in influence:
            row[::-1] = row[::-1].cumsum()
        precision -= estimate
        influence[0] += precision
        influence /= tally.positives
        return influence

    return compute_block


def _compute_large_tie_weight(tally: ScoreTally) -> float:
    """Return the weight of as many rows as the root of the number of positives."""
    return math.sqrt(tally.positives * tally.total / (tally.sampling.row_count or tally.total))


def compute_aucpr_influence(tally: ScoreTally) -> FloatArray | None:
    """Return average precision's influence values, or None if a large tie makes the two measures differ."""
    has_large_tie = tally.events.max() > _compute_large_tie_weight(tally)
    return None if has_large_tie else compute_average_precision_influence(tally)


def compute_break_even_influence(tally: ScoreTally) -> FloatArray | None:
    """Return the influence values of the recall at the depth that equals the number of positives."""
    depths = tally.depths
    recall = np.interp(tally.positives, depths, tally.tp) / tally.positives
    # The event rate at that depth is estimated in a window that grows as the root of the positives.
    window = _compute_large_tie_weight(tally) * np.array([-1, 1])
    end = depths.searchsorted(tally.positives)
    if depths[end] - depths[end - 1] > window[1]:
        # Inside a large tie, the value depends on ROCR's interpolation, which is differentiated numerically.
        return None
    edges = np.clip(tally.positives + window, 0, tally.total)
    event_rate = np.ptp(np.interp(edges, depths, tally.tp)) / np.ptp(edges)
    selected = np.clip((tally.positives - depths[:-1]) / np.diff(depths), 0, 1)
    return (
        np.array([selected * (1 - event_rate) + event_rate - recall, -selected * event_rate])
        / tally.positives
    )
