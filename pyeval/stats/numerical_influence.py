"""Influence values by finite differences, for a measure that registers only its formula."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.core.class_tally import ClassTally
from pyeval.core.counts import Counts
from pyeval.core.score_tally import ScoreTally, compute_cumulative_sums
from pyeval.core.study_design import Sampling

_RELATIVE_STEP = 1e-4
# Up to this many distinct scores, each is perturbed separately. More are perturbed in about this many bins.
_MAX_BIN_COUNT = 64


def _choose_steps(weights: FloatArray) -> FloatArray:
    """Return a step relative to each cell's weight. An empty cell takes that of the smallest other cell."""
    smallest = np.where(weights > 0, weights, np.inf).min(axis=0, initial=np.inf)
    return _RELATIVE_STEP * np.maximum(weights, smallest)


def _differentiate(
    function: Callable[[FloatArray], FloatArray],
    weights: FloatArray,
    steps: FloatArray,
    index: tuple[int, ...],
) -> FloatArray:
    """Return the derivative for `weights[index]`. It is one-sided, since a weight cannot be negative."""
    values, perturbed = [function(weights)], weights.copy()
    for multiple in (1, 2):
        perturbed[index] = weights[index] + multiple * steps[index]
        values.append(function(perturbed))
    return (4 * (values[1] - values[0]) - (values[2] - values[0])) / (2 * steps[index])


@suppress_float_warnings
def differentiate_counts(
    function: Callable[[Counts], FloatArray], counts: Counts, is_elementwise: bool
) -> Counts:
    """Return the partial derivatives of an elementwise function, or of one that reduces the first axis."""
    weights = np.array(counts)
    steps, leading_shape = _choose_steps(weights), weights.shape[: 1 if is_elementwise else 2]
    derivatives = [
        _differentiate(lambda cells: function(Counts(*cells)), weights, steps, index)
        for index in np.ndindex(leading_shape)
    ]
    return Counts(*np.reshape(derivatives, weights.shape))


@suppress_float_warnings
def differentiate_cells(function: Callable[[ClassTally], FloatArray], tally: ClassTally) -> FloatArray:
    """Return the derivative for each cell of `tally`."""
    steps = _choose_steps(tally.weights)
    return np.array(
        [
            _differentiate(
                lambda weights: function(tally.with_weights(weights)), tally.weights, steps, (index,)
            )
            for index in range(len(steps))
        ]
    )


@suppress_float_warnings
def differentiate_scores(
    function: Callable[[ScoreTally], float], tally: ScoreTally, point: int = 0
) -> FloatArray:
    """Return the influence values of shape (2, T), from adding and removing one row's weight.

    That step is large enough for a formula with small discontinuities. No bin spans the curve's `point`.
    """
    cells, edges = tally.cell_weights.reshape(2, -1), np.union1d(_choose_bin_edges(tally), point)
    step = (
        tally.total / tally.sampling.row_count if tally.sampling.design and tally.sampling.row_count else 1.0
    )

    def evaluate_perturbed(class_index: int, scores: slice, change: FloatArray) -> float:
        perturbed = cells.copy()
        perturbed[class_index, scores] += change
        tp, fp = map(compute_cumulative_sums, perturbed.clip(0))
        return function(replace(tally, tp=tp, fp=fp, sampling=Sampling("sampling")).drop_empty_scores())

    influence = np.empty_like(cells)
    for class_index, bin_index in np.ndindex(2, len(edges) - 1):
        scores = slice(edges[bin_index], edges[bin_index + 1])
        weights = cells[class_index, scores]
        total = weights.sum()
        proportions = weights / total if total > 0 else np.full(len(weights), 1 / len(weights))
        # At most half of a class is removed, so that measures that need both classes stay defined.
        decrease = min(step, total, cells[class_index].sum() / 2)
        values = [
            evaluate_perturbed(class_index, scores, change * proportions) for change in (step, -decrease)
        ]
        influence[class_index, scores] = (values[0] - values[1]) / (step + decrease)
    return np.where(np.isinf(influence) & (cells == 0), np.nan, influence)


def _choose_bin_edges(tally: ScoreTally) -> Array:
    """Return points that split each class evenly on the logit scale, so that its tails have narrow bins."""
    score_count = len(tally.scores)
    if score_count <= _MAX_BIN_COUNT:
        return np.arange(score_count + 1)
    fractions = special.expit(np.linspace(-1, 1, _MAX_BIN_COUNT // 2) * np.log(score_count))
    edges = [totals.searchsorted(fractions * totals[-1]) for totals in (tally.tp, tally.fp)]
    return np.concatenate([[0, score_count], *edges])
