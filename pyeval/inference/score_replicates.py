"""Resample scores without sorting them again: a resample is new weights for presorted cells."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import SELECT_ALL, Array, BoolArray, FloatArray, sum_by_index
from pyeval.core.score_tally import ScoreTally, compute_cumulative_sums
from pyeval.core.study_design import Sampling, StudyDesign
from pyeval.stats.percentiles import ResamplingDesign


class ScoreStatistic(NamedTuple):
    """What is computed from each resampled score tally."""

    formula: Callable[[ScoreTally], FloatArray | float]
    corners_suffice: bool = False

    def find_points(self, tally: ScoreTally) -> Array:
        """Return the points of the curve that the formula needs."""
        return tally.find_corners() if self.corners_suffice else np.arange(len(tally.tp))


class ScoreCells(NamedTuple):
    """The distinct combinations of reference class and scores, sorted by class."""

    classes: Array
    # Shape (score columns, cells): the index among each column's distinct scores.
    score_indexes: Array
    weights: FloatArray
    sampling: Sampling

    def build_design(self, statistic: Callable[[Array], FloatArray]) -> ResamplingDesign:
        """Return the design that resamples these cells."""
        return ResamplingDesign(
            np.split(self.weights, np.flatnonzero(np.diff(self.classes)) + 1), self.sampling, statistic
        )


def merge_entries(
    classes: Array, score_indexes: Sequence[Array], design: StudyDesign
) -> tuple[ScoreCells, Array]:
    """Return equal entries as one cell, so that their order has no effect, and an entry of each cell."""
    keys = np.array([classes, *score_indexes])
    order = np.lexsort(keys[::-1])
    keys = keys[:, order]
    is_first = np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0))
    cell_indexes = np.empty(len(order), dtype=np.intp)
    cell_indexes[order] = is_first.cumsum() - 1
    weights, sampling = (
        sum_by_index(cell_indexes, design.weights.values),
        Sampling.from_design(design, cell_indexes),
    )
    return ScoreCells(keys[0, is_first], keys[1:, is_first], weights, sampling), order[is_first]


class Ranking:
    """One column of scores as an order of the cells, from which any weights give a score tally."""

    def __init__(
        self,
        tally: ScoreTally,
        score_indexes: Array,
        is_positive: BoolArray,
        statistic: ScoreStatistic,
        points: Array | None = None,
    ) -> None:
        points = statistic.find_points(tally) if points is None else points
        self.statistic, self.scores, self.direction = statistic, tally.scores[points[1:] - 1], tally.direction
        design = tally.sampling.design
        is_fractional = not tally.sampling.has_integer_weights or (
            design is not None and design.strata is not None
        )
        self.sampling = Sampling("sampling", tally.sampling.row_count) if is_fractional else Sampling()
        # The positive cells from the most positive score down, and then the negative cells.
        keys = score_indexes + len(tally.scores) * ~is_positive
        order = keys.argsort(kind="stable")
        self.positive_ends, self.negative_ends = keys[order].searchsorted(
            [points, points + len(tally.scores)]
        )
        self.order = SELECT_ALL if (order[1:] > order[:-1]).all() else order

    def compute_values(self, batch: Array) -> FloatArray:
        """Return the statistic for each row of cell weights."""
        return np.array([self.statistic.formula(self._build_tally(weights)) for weights in batch])

    def _build_tally(self, weights: Array) -> ScoreTally:
        totals = compute_cumulative_sums(weights[self.order])
        tp, fp = totals.take(self.positive_ends), totals.take(self.negative_ends)
        fp -= fp[0]
        tally = ScoreTally(self.scores, tp, fp, self.sampling, self.direction)
        # A score that was not drawn only repeats a point of the ROC curve, but it has no precision.
        return tally if self.statistic.corners_suffice else tally.drop_empty_scores()


def build_score_design(tally: ScoreTally, statistic: ScoreStatistic) -> ResamplingDesign:
    """Return the design for one column of scores, whose cells are the steps between the points it needs."""
    points, sampling = statistic.find_points(tally), tally.sampling
    if sampling.design is not None and sampling.cell_indexes is not None:
        classes, score_indexes = np.divmod(sampling.cell_indexes, len(tally.scores))
        cells, _ = merge_entries(classes, [score_indexes], sampling.design)
    else:
        weights = np.diff([tally.tp[points], tally.fp[points]])
        classes, steps = weights.nonzero()
        cells = ScoreCells(classes, points[steps][None], weights[classes, steps], sampling)
    return cells.build_design(
        Ranking(tally, cells.score_indexes[0], cells.classes == 0, statistic, points).compute_values
    )
