"""The distance between the scores and the smooth calibration curve: its mean, 90th percentile and maximum.

Austin and Steyerberg (2019), "The Integrated Calibration Index (ICI) and related metrics for quantifying the
calibration of logistic regression models", Statistics in Medicine 38, 4051-4065.
"""

from typing import Literal

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally, memoize_pass
from pyeval.measures.calibration_measures import register_probability_measure
from pyeval.measures.cell_blocks import CellBlock, compute_dot, sum_over_cells
from pyeval.measures.lowess import LowessFit, fit_lowess, get_row_weight
from pyeval.measures.registry import UNBOUNDED

E90_PROBABILITY = 0.9
_BISECTION_COUNT = 52
_MAX_SORTED_SCORES = 100_000
# The influence on a lowess fit is smooth in the score, so it is interpolated between this many scores.
_INFLUENCE_GRID_SIZE = 1000


def _compute_distance_influence(fit: LowessFit, coefficients: FloatArray, scores: FloatArray) -> FloatArray:
    """Return the influence values of the sum over the knots of `coefficients` times |deviation|."""
    grid = np.union1d(scores[:: len(scores) // _INFLUENCE_GRID_SIZE + 1], fit.knots)
    influence = np.where(fit.deviations < 0, -coefficients, coefficients) @ fit.compute_influence(grid)
    return np.array([np.interp(scores, grid, values) for values in influence])


def compute_ici_influence(tally: ScoreTally, scores: FloatArray | None = None) -> FloatArray:
    """Return the influence values of the ICI at `scores`, by default the tally's."""
    fit, scores = fit_lowess(tally), tally.scores if scores is None else scores
    distances = np.abs(np.interp(scores, fit.knots, fit.deviations)) - compute_ici(tally)
    return _compute_distance_influence(fit, fit.knot_proportions, scores) + distances / tally.total


def compute_e90_influence(tally: ScoreTally, scores: FloatArray | None = None) -> FloatArray:
    """Return approximate influence values of E90: those of the mean from the 85th to 95th percentile."""
    fit, scores = fit_lowess(tally), tally.scores if scores is None else scores
    order = np.abs(fit.deviations).argsort()
    ranks = np.append(0, fit.knot_proportions[order].cumsum()).clip(
        E90_PROBABILITY - 0.05, E90_PROBABILITY + 0.05
    )
    coefficients = np.empty(len(order))
    coefficients[order] = np.diff(ranks) / 0.1
    selected = np.abs(fit.deviations)[coefficients > 0]
    distances = np.abs(np.interp(scores, fit.knots, fit.deviations)).clip(selected.min(), selected.max())
    return _compute_distance_influence(fit, coefficients, scores) + distances / (0.1 * tally.total)


def compute_emax_influence(tally: ScoreTally, scores: FloatArray | None = None) -> FloatArray:
    """Return the influence values of Emax at `scores`, by default the tally's."""
    fit = fit_lowess(tally)
    coefficients = 1.0 * (np.arange(len(fit.knots)) == np.abs(fit.deviations).argmax())
    return _compute_distance_influence(fit, coefficients, tally.scores if scores is None else scores)


@register_probability_measure(
    "ici",
    "Integrated calibration index",
    "eavg",
    better="lower",
    influence=compute_ici_influence,
    interval="ici",
)
@memoize_pass
def compute_ici(tally: ScoreTally) -> float:
    """Return the mean distance between a score and the smooth (lowess) calibration curve."""
    fit = fit_lowess(tally)

    def compute_sum(block: CellBlock) -> float:
        return compute_dot(block.weights, np.abs(np.interp(block.scores, fit.knots, fit.deviations)))

    return float(sum_over_cells(tally, compute_sum) / tally.total)


@register_probability_measure(
    "e90",
    "90th percentile calibration error",
    bounds=UNBOUNDED,
    better="lower",
    influence=compute_e90_influence,
    interval="e90",
)
@memoize_pass
def compute_e90(tally: ScoreTally) -> float:
    """Return the 90th percentile of the distance between a score and the smooth calibration curve."""
    fit = fit_lowess(tally)
    return compute_absolute_quantile(tally, fit.knots, fit.deviations, E90_PROBABILITY)


@register_probability_measure(
    "emax",
    "Maximum calibration error",
    bounds=UNBOUNDED,
    better="lower",
    influence=compute_emax_influence,
    interval="emax",
)
def compute_emax(tally: ScoreTally) -> float:
    """Return the largest distance between a score and the smooth calibration curve."""
    return float(np.abs(fit_lowess(tally).deviations).max())


def compute_absolute_quantile(
    tally: ScoreTally, knots: FloatArray, values: FloatArray, probability: float
) -> float:
    """Return R's `quantile` over the rows of |f(score)|, where f is linear between `values` at `knots`.

    The rows with |f| below a bound form one range of scores between each pair of knots. With many scores,
    bisecting on that bound replaces a sort.
    """
    row_weight = get_row_weight(tally)
    rank, fraction = divmod((tally.total / row_weight - 1) * probability, 1)
    required_weights = np.minimum((rank + np.array([1, 2])) * row_weight, tally.total) - 1e-7 * row_weight
    if len(tally.scores) <= _MAX_SORTED_SCORES or len(knots) == 1:
        distances = np.abs(np.interp(tally.scores.astype(np.float64), knots, values))
        order = distances.argsort()
        ranks = (tally.events + tally.non_events)[order].cumsum().searchsorted(required_weights)
        return float(distances[order.take(ranks, mode="clip")] @ [1 - fraction, fraction])
    ascending, cumulative = tally.scores[::-1], tally.depths
    if not tally.is_stored:
        # `searchsorted` would copy a reversed or narrower array on each call.
        ascending = ascending.astype(np.float64, order="C")

    # Piece i covers (knots[i], knots[i + 1]].
    piece_ends = len(ascending) - np.append(0, ascending.searchsorted(knots[1:], "right"))
    end_depths = cumulative[piece_ends]

    def find_depths(limits: FloatArray, side: Literal["left", "right"]) -> FloatArray:
        """Return the weight above each limit, clipped to its piece. Few limits need a search."""
        depths = np.where(limits < knots[:-1], end_depths[:-1], end_depths[1:])
        rows, pieces = ((limits >= knots[:-1]) & (limits <= knots[1:])).nonzero()
        points = len(ascending) - ascending.searchsorted(limits[rows, pieces], side)
        depths[rows, pieces] = cumulative[points.clip(piece_ends[pieces + 1], piece_ends[pieces])]
        return depths

    @suppress_float_warnings
    def sum_weights_within(bounds: FloatArray) -> FloatArray:
        offsets = (np.multiply.outer([-1, 1], bounds)[..., None] - values[:-1]) / np.diff(values)
        crossings = knots[:-1] + np.nan_to_num(offsets, nan=np.inf, posinf=np.inf, neginf=-np.inf) * np.diff(
            knots
        )
        starts = find_depths(crossings.max(axis=0), "right")
        return (find_depths(crossings.min(axis=0), "left") - starts).sum(axis=1)

    low, high = np.zeros(2), np.full(2, np.abs(values).max())
    for _ in range(_BISECTION_COUNT):
        middle = (low + high) / 2
        is_enough = sum_weights_within(middle) >= required_weights
        low, high = np.where(is_enough, low, middle), np.where(is_enough, middle, high)
    return float(high[0] + fraction * (high[1] - high[0]))
