"""The score tally: the distinct scores, and each class's cumulative weight at each."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import Concatenate, Literal

import numpy as np

from pyeval.core.arrays import (
    MAX_EXACT_INTEGER,
    SELECT_ALL,
    Array,
    BoolArray,
    FloatArray,
    ReadOnlyArrays,
    Selection,
    iter_blocks,
)
from pyeval.core.counts import Counts
from pyeval.core.study_design import Sampling

# Which end of the score scale is more positive.
type ScoreDirection = Literal["higher", "lower"]
SCORE_DIRECTIONS = ("higher", "lower")

_SIMPLE_SAMPLING = Sampling()


@dataclass(frozen=True, eq=False)
class ScoreTally(ReadOnlyArrays):
    """T distinct scores on the user's scale, most positive first, and the T + 1 points of their curve.

    Point 0 predicts no row positive, and point i predicts the rows of `scores[:i]` positive. The cells that
    `sampling.cell_indexes` refers to are those of `cell_weights`.

    A `StoredTally` has the same interface. A formula needs bounded memory on it if it only indexes and
    searches the arrays, and makes any full pass with `map_blocks`.
    """

    scores: Array
    tp: FloatArray
    fp: FloatArray
    sampling: Sampling = _SIMPLE_SAMPLING
    direction: ScoreDirection = "higher"
    # In a block of a tally, the index of its first point in the whole.
    start = 0
    is_stored = False

    @property
    def positives(self) -> np.float64:
        return self.tp[-1]

    @property
    def negatives(self) -> np.float64:
        return self.fp[-1]

    @property
    def total(self) -> np.float64:
        return self.positives + self.negatives

    @property
    def depths(self) -> FloatArray:
        """The weight that each point predicts positive."""
        return self.tp + self.fp

    @property
    def has_both_classes(self) -> bool:
        return bool(self.positives > 0 and self.negatives > 0)

    @property
    def has_probabilities(self) -> bool:
        """Whether the scores can be probabilities of the positive class."""
        return self.direction == "higher" and bool(self.scores[-1] >= 0 and self.scores[0] <= 1)

    @property
    def events(self) -> FloatArray:
        """The positive class's weight at each score."""
        return self.tp[1:] - self.tp[:-1]

    @property
    def non_events(self) -> FloatArray:
        """The negative class's weight at each score."""
        return self.fp[1:] - self.fp[:-1]

    @property
    def cell_weights(self) -> FloatArray:
        """`events` followed by `non_events`: the flattened cells of shape (2, T)."""
        return np.concatenate([self.events, self.non_events])

    @property
    def cutoffs(self) -> Array:
        """The cutoff of each point: floats, or Python numbers where floats would merge large integers."""
        return self.get_cutoffs(SELECT_ALL)

    def get_cutoffs(self, points: Selection) -> Array:
        """Return `cutoffs` at all points, or at an ascending array of them."""
        scores = self.scores
        is_large = (
            scores.dtype.kind in "iu" and max(abs(int(scores[0])), abs(int(scores[-1]))) > MAX_EXACT_INTEGER
        )
        dtype = object if is_large else np.promote_types(scores.dtype, np.float64)
        if isinstance(points, slice):
            cutoffs = np.empty(len(scores) + 1, dtype)
            cutoffs[0], cutoffs[1:] = self.get_cutoff(0), scores
        else:
            cutoffs = scores[points - 1].astype(dtype)
            cutoffs[points == 0] = self.get_cutoff(0)
        return cutoffs

    def get_cutoff(self, point: int) -> float:
        """Return the cutoff of one point. That of point 0 is infinite."""
        if point == 0:
            return math.inf if self.direction == "higher" else -math.inf
        return self.scores[point - 1 : point].tolist()[0]

    def find_point(self, cutoff: float) -> int:
        """Return the point of the rule `score >= cutoff`, or `<=` if lower is positive, as NumPy compares."""
        return int(np.count_nonzero(apply_cutoff(self.scores, cutoff, self.direction)))

    def get_counts(self, points: Selection | int = SELECT_ALL) -> Counts:
        """Return the four counts at the selected points."""
        tp, fp = self.tp[points], self.fp[points]
        return Counts(tp, fp, self.positives - tp, self.negatives - fp)

    def map_counts(self, formula: Callable[[Counts], FloatArray]) -> FloatArray:
        """Apply an elementwise formula at every point, per block so that its temporary arrays stay small."""
        values = np.empty(len(self.tp))
        for points in iter_blocks(len(values), 1 << 13):
            values[points] = formula(self.get_counts(points))
        return values

    def map_blocks[Result](
        self, function: Callable[[ScoreTally], Result], indexes: Sequence[int] | None = None
    ) -> Iterator[Result]:
        """Yield `function` of each block, or of those at `indexes`. A tally in memory is its own only block.

        A block has consecutive scores with their points, and the class totals of the whole tally.
        """
        yield function(self)

    def memoize[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return `compute()`. A stored tally keeps the result under `key`, since a pass over it is slow."""
        return compute()

    def load(self) -> ScoreTally:
        """Return the tally in memory."""
        return self

    def merge_scores(self, points: Array) -> ScoreTally:
        """Return a tally in memory of only `points` and the ends. Merged cells take their middle score."""
        points = np.union1d(points, [0, len(self.scores)])
        scores = self.scores[(points[:-1] + points[1:]) // 2]
        return ScoreTally(
            scores, self.tp[points], self.fp[points], self._merge_sampling(points), self.direction
        )

    def _merge_sampling(self, points: Array) -> Sampling:
        if self.sampling.cell_indexes is None:
            return self.sampling
        new_indexes = np.repeat(np.arange(len(points) - 1), np.diff(points))
        return self.sampling.remap_cells(np.append(new_indexes, new_indexes + len(points) - 1))

    def find_corners(self) -> Array:
        """Return the points of the ROC curve, except those inside a run of one class."""
        classes = (self.events > 0) + 2 * (self.non_events > 0)
        return np.concatenate([[True], (classes[1:] != classes[:-1]) | (classes[1:] == 3), [True]]).nonzero()[
            0
        ]

    def drop_empty_scores(self) -> ScoreTally:
        """Return the tally without the scores that have no weight, as in a resample."""
        has_rows: BoolArray = (self.tp[1:] > self.tp[:-1]) | (self.fp[1:] > self.fp[:-1])
        if has_rows.all():
            return self
        points = np.append(True, has_rows)
        new_indexes = has_rows.cumsum() - 1
        sampling = self.sampling.remap_cells(
            np.append(new_indexes, new_indexes + new_indexes[-1] + 1).clip(0)
        )
        return replace(
            self, scores=self.scores[has_rows], tp=self.tp[points], fp=self.fp[points], sampling=sampling
        )


def memoize_pass[**Arguments, Result](
    function: Callable[Concatenate[ScoreTally, Arguments], Result],
) -> Callable[Concatenate[ScoreTally, Arguments], Result]:
    """Decorate a function of a tally and hashable arguments, so that it reads a stored tally once."""

    @wraps(function)
    def get_result(tally: ScoreTally, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        key = function, arguments, *options.items()
        return tally.memoize(key, lambda: function(tally, *arguments, **options))

    return get_result


def apply_cutoff(scores: Array, cutoff: float, direction: ScoreDirection) -> BoolArray:
    """Return the mask of the scores that are predicted positive. Integer scores are compared exactly."""
    if scores.dtype.kind in "iu" and math.isfinite(cutoff) and not isinstance(cutoff, (int, np.integer)):
        cutoff = math.ceil(cutoff) if direction == "higher" else math.floor(cutoff)
    with np.errstate(over="ignore"):
        return scores >= cutoff if direction == "higher" else scores <= cutoff


def compute_cumulative_sums(values: Array) -> FloatArray:
    """Return 0 followed by the cumulative sums of `values`."""
    sums = np.empty(len(values) + 1)
    sums[0] = 0
    sums[1:] = values.cumsum()
    return sums
