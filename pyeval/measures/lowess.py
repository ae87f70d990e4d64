"""The smooth calibration curve: R's `lowess(scores, outcomes, iter = 0)`, computed from a tally.

Cleveland (1979), "Robust locally weighted regression and smoothing scatterplots", JASA 74, 829-836.
A local line is fitted at knots about 1% of the score range apart, and the curve is linear between them.
"""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyeval.core.arrays import Array, FloatArray, are_integers, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally, memoize_pass
from pyeval.measures.cell_blocks import CellBlock, cache_by_tally, find_points, map_cell_blocks, split_block

_SPAN = 2 / 3
_KNOT_SPACING = 0.01
# The kernel is 1 within the first fraction of the bandwidth, and 0 beyond the second.
_KERNEL_CORE, _KERNEL_EDGE = 0.001, 0.999
# A local line is replaced by a local mean where the scores' SD is below this fraction of their range.
_MIN_RELATIVE_SD = 0.001
# The tricube kernel times a squared distance is a polynomial of degree 11.
_NODE_COUNT = 12
_MAX_UNCOMPRESSED_SCORES = 2000


@dataclass(frozen=True, eq=False)
class LowessFit:
    """Local linear regressions of the outcome on the score, with one element per knot."""

    knots: FloatArray
    bandwidths: FloatArray
    # The kernel-weighted total, mean score and inverse score variance. The last is 0 for a local mean.
    kernel_totals: FloatArray
    mean_scores: FloatArray
    inverse_variances: FloatArray
    fitted: FloatArray
    slopes: FloatArray
    # The proportion of the rows whose nearest knot this is.
    knot_proportions: FloatArray

    @cached_property
    def deviations(self) -> FloatArray:
        """The fitted rate minus the score, at each knot."""
        return self.fitted - self.knots

    def compute_row_weights(self, scores: FloatArray) -> FloatArray:
        """Return the coefficient of a row's outcome in each fitted value, of shape (knots, scores)."""
        centers, means = self.knots[:, None], self.mean_scores[:, None]
        kernel = _compute_kernel(scores - centers, self.bandwidths[:, None])
        leverage = 1 + (centers - means) * self.inverse_variances[:, None] * (scores - means)
        return kernel * leverage / self.kernel_totals[:, None]

    def compute_influence(self, scores: FloatArray) -> FloatArray:
        """Return a row's influence on each fitted value, of shape (2, knots, scores), positives first."""
        row_weights = self.compute_row_weights(scores)
        local_lines = self.fitted[:, None] + self.slopes[:, None] * (scores - self.knots[:, None])
        return np.array([row_weights * (1 - local_lines), -row_weights * local_lines])


@cache_by_tally
@suppress_float_warnings
def fit_lowess(tally: ScoreTally) -> LowessFit:
    """Fit the curve to the scores that have weight."""
    row_weight = get_row_weight(tally)
    tally = tally.drop_empty_scores()
    knots = _select_knots(tally)
    bandwidths = _compute_bandwidths(tally, knots, max(_SPAN * tally.total, 2 * row_weight), row_weight)
    nodes = _compress_cells(tally, knots, bandwidths)
    distances = nodes.scores - knots[:, None]
    kernel = _compute_kernel(distances, bandwidths[:, None])
    totals = kernel @ nodes.weights
    mean_distances = (kernel * distances) @ nodes.weights / totals
    distances -= mean_distances[:, None]
    rates = kernel @ nodes.events / totals
    kernel *= distances
    variances = (kernel * distances) @ nodes.weights / totals
    is_linear = (variances > (_MIN_RELATIVE_SD * (knots[-1] - knots[0])) ** 2) & (bandwidths > 0)
    inverse_variances = np.where(is_linear, 1 / variances, 0)
    slopes = kernel @ nodes.events / totals * inverse_variances
    fitted = rates - slopes * mean_distances
    points = np.concatenate([[len(tally.scores)], find_points(tally, (knots[1:] + knots[:-1]) / 2), [0]])
    proportions = -np.diff(tally.tp[points] + tally.fp[points]) / tally.total
    mean_scores = knots + mean_distances
    return LowessFit(knots, bandwidths, totals, mean_scores, inverse_variances, fitted, slopes, proportions)


@memoize_pass
def get_row_weight(tally: ScoreTally) -> float:
    """Return the weight that stands for one row in a rank: 1 for whole weights, and else their mean."""
    is_whole = tally.sampling.has_integer_weights or all(
        map_cell_blocks(tally, lambda block: are_integers(block.weights))
    )
    return 1.0 if is_whole else float(tally.total / (tally.sampling.row_count or len(tally.scores)))


def _compute_kernel(distances: FloatArray, bandwidths: FloatArray) -> FloatArray:
    distances = np.abs(distances)
    scaled = np.minimum(distances, bandwidths) / np.where(bandwidths > 0, bandwidths, 1)
    kernel = 1 - scaled * scaled * scaled
    kernel *= kernel * kernel
    kernel[distances > _KERNEL_EDGE * bandwidths] = 0
    kernel[distances <= _KERNEL_CORE * bandwidths] = 1
    return kernel


def _select_knots(tally: ScoreTally) -> FloatArray:
    """Return ascending scores: each the last within the spacing of the one before, or else the next."""
    scores = tally.scores[::-1]
    spacing, indexes = _KNOT_SPACING * (float(scores[-1]) - float(scores[0])), [0]
    while indexes[-1] < len(scores) - 1:
        limit = float(scores[indexes[-1]]) + spacing
        # `searchsorted` would copy the reversed view on each call.
        indexes.append(max(bisect_right(scores, limit, indexes[-1], key=float) - 1, indexes[-1] + 1))
    return scores[indexes].astype(np.float64)


def _compute_bandwidths(
    tally: ScoreTally, knots: FloatArray, span_weight: float, row_weight: float
) -> FloatArray:
    """Return the smallest distance from each knot that covers `span_weight`, rounded down to whole rows."""
    scores, cumulative = tally.scores, tally.depths
    required_weight = min(span_weight, cumulative[-1]) - row_weight * (1 - 1e-7)

    def measure_window(first_indexes: Array) -> tuple[FloatArray, FloatArray]:
        """Return the distances above and below each knot of the window that starts at `first_indexes`."""
        last_indexes = cumulative.searchsorted(cumulative[first_indexes] + required_weight, "right") - 1
        lowest = np.where(last_indexes < len(scores), scores.take(last_indexes, mode="clip"), -np.inf)
        return scores[first_indexes] - knots, knots - lowest

    # The distance above falls with the first index and the distance below rises, so bisect for the crossing.
    low, high = np.zeros(len(knots), np.intp), np.full(len(knots), len(scores) - 1)
    for _ in range(len(scores).bit_length()):
        middle = (low + high) // 2
        is_before_crossing = np.greater(*measure_window(middle))
        low, high = np.where(is_before_crossing, middle, low), np.where(is_before_crossing, high, middle)
    return np.minimum(np.maximum(*measure_window(low)), np.maximum(*measure_window(high)))


def _compress_cells(tally: ScoreTally, knots: FloatArray, bandwidths: FloatArray) -> CellBlock:
    """Return few nodes whose kernel-weighted sums equal those of the tally's cells.

    Between the kernels' breakpoints every summand is one polynomial, so interpolatory quadrature is exact.
    This makes the cost 12 passes over the cells in place of one pass per knot.
    """
    if len(tally.scores) <= _MAX_UNCOMPRESSED_SCORES:
        return CellBlock(tally.scores.astype(np.float64), tally.events, tally.non_events)
    offsets = np.outer([_KERNEL_CORE, _KERNEL_EDGE], bandwidths)
    # Each segment is open below and closed above. A kernel's support is closed on both sides.
    lower_edges = np.nextafter(knots - offsets, -np.inf)
    edges = np.union1d(lower_edges, knots + offsets).clip(np.nextafter(knots[0], -np.inf), knots[-1])
    edges = np.unique(edges)
    centers, radii = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2
    # A segment that is too narrow to hold distinct nodes is collapsed to its upper edge.
    is_point = radii < 1e-13 * np.abs(centers) + 1e-300
    centers, inverse_radii = np.where(is_point, edges[1:], centers), np.where(is_point, 0, 1 / radii)
    moments = np.zeros((_NODE_COUNT, 2, len(centers)))

    def sum_powers(block: CellBlock) -> tuple[Array, FloatArray]:
        segments, starts = split_block(block, lambda scores: edges.searchsorted(scores) - 1)
        # One segment broadcasts over its block.
        members = segments.repeat(np.diff(starts, append=len(block.scores))) if len(starts) > 1 else segments
        positions = (block.scores - centers[members]) * inverse_radii[members]
        terms, sums = np.array([block.events, block.non_events]), np.empty((_NODE_COUNT, 2, len(starts)))
        for power in range(_NODE_COUNT):
            np.add.reduceat(terms, starts, axis=1, out=sums[power])
            terms *= positions
        return segments, sums

    for segments, sums in map_cell_blocks(tally, sum_powers):
        moments[..., segments] += sums
    is_occupied = moments[0].any(axis=0)
    positions = np.polynomial.chebyshev.chebpts1(_NODE_COUNT)
    inverse_vandermonde = np.linalg.inv(np.vander(positions, increasing=True))
    events, non_events = np.einsum("pn,pcs->csn", inverse_vandermonde, moments[..., is_occupied]).reshape(
        2, -1
    )
    scores = (centers[:, None] + (radii * ~is_point)[:, None] * positions)[is_occupied].ravel()
    return CellBlock(scores[::-1], events[::-1], non_events[::-1])
