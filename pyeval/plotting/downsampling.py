"""Selecting the few thousand points of a long curve that a chart can show."""

import math
import operator
from bisect import bisect_left
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.counts import Counts
from pyeval.core.score_tally import ScoreTally

DEFAULT_POINT_COUNT = 6000
_SEGMENT_COUNT = 2000


class CurvePoints(NamedTuple):
    """Exact counts at some cutoffs of a score tally, from "no row is positive" to "every row is".

    `counts[i]` holds for every cutoff from `cutoffs[i]` to the next distinct score, `next_scores[i]`,
    exclusive. The last of `next_scores` is meaningless.
    """

    cutoffs: Array
    next_scores: Array
    counts: Counts


def downsample_tally(
    tally: ScoreTally, point_count: int = DEFAULT_POINT_COUNT, cutoffs: Iterable[float] = ()
) -> CurvePoints:
    """Return the counts at about `point_count` points of `tally` at most, or at all points if they are fewer.

    Charts and the page read curves through this function only. It uses binary searches, and no full scan.
    The points are evenly spaced in each class's recall and in the score, and dense among the highest
    scores. They include `cutoffs`, and the two points around the top decile.
    """
    last = len(tally.scores)
    if last < point_count:
        indexes = np.arange(last + 1)
    else:
        proportions = np.linspace(0, 1, point_count // 4)
        decile = bisect_left(range(last), tally.total / 10, key=lambda i: tally.tp[i] + tally.fp[i])
        quantiles = [totals.searchsorted(proportions * totals[-1]) for totals in (tally.tp, tally.fp)]
        # A tie spans many quantiles, so the point before it is needed to draw its segment.
        tie_starts = [points[1:][points[1:] == points[:-1]] - 1 for points in quantiles]
        grid = _build_cutoff_grid(tally, point_count // 2)
        selected = [
            *quantiles,
            *tie_starts,
            np.geomspace(1, last, point_count // 16).astype(np.intp),
            [0, decile - 1, decile, last],
            [
                tally.find_point(cutoff) if tally.is_stored else _find_point(tally, cutoff)
                for cutoff in (*grid, *cutoffs)
            ],
        ]
        indexes = np.unique(np.concatenate(selected).clip(0, last)).astype(np.intp)
    # Only `ScoreTally.cutoffs` knows which dtype keeps the scores distinct.
    scores = np.concatenate([tally.scores[indexes[1:] - 1], tally.scores[indexes.clip(max=last - 1)]])
    values = ScoreTally(scores, tally.tp, tally.fp, direction=tally.direction).cutoffs
    return CurvePoints(values[: len(indexes)], values[len(indexes) :], tally.get_counts(indexes))


def _find_point(tally: ScoreTally, cutoff: float) -> int:
    """Return `tally.find_point(cutoff)` by binary search."""
    is_excluded = operator.lt if tally.direction == "higher" else operator.gt
    with np.errstate(over="ignore"):
        return bisect_left(tally.scores, True, key=lambda score: bool(is_excluded(score, cutoff)))


def _build_cutoff_grid(tally: ScoreTally, max_count: int) -> list[float]:
    """Return the round numbers across the scores, which are the cutoffs that a reader types."""
    low, high = sorted([float(tally.scores[0]), float(tally.scores[-1])])
    if not 1e-300 < high - low < math.inf:
        return []
    decimals = -math.ceil(math.log10((high - low) / max_count))
    step = 10.0**-decimals
    return [round(index * step, decimals) for index in range(int(low / step), int(high / step) + 1)]


def downsample_curve(x: FloatArray, y: FloatArray, segment_count: int = _SEGMENT_COUNT) -> Array:
    """Return the indexes of finite points that draw the same line as all of them.

    The path is split into `segment_count` parts of equal length. Each keeps its ends and its extremes in `y`.
    """
    is_finite = np.isfinite(x) & np.isfinite(y)
    finite = is_finite.nonzero()[0]
    if len(finite) <= 4 * segment_count:
        return finite
    # Usually only the ends are undefined, and a slice avoids a copy.
    selection = slice(finite[0], finite[-1] + 1) if finite[-1] - finite[0] < len(finite) else is_finite
    x, y = x[selection], y[selection]
    distances = np.zeros(len(x) - 1)
    for values in (x, y):
        steps = np.abs(np.diff(values))
        steps /= np.ptp(values) or 1
        distances += steps
    distances.cumsum(out=distances)
    edges = np.union1d(distances.searchsorted(np.linspace(0, distances[-1], segment_count)) + 1, [0, len(x)])
    indexes = [
        (start, stop - 1, start + y[start:stop].argmin(), start + y[start:stop].argmax())
        for start, stop in pairwise(edges.tolist())
    ]
    return finite[np.unique(np.array(indexes, dtype=np.intp))]
