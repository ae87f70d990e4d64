"""Sums of a tally of probabilities over bins of the score."""

import numpy as np

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.errors import check_integer
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.cell_blocks import CellBlock, map_cell_blocks, split_block

MAX_BIN_COUNT = 1_000_000


def get_uniform_edges(bins: object) -> FloatArray:
    """Return the edges of `bins` equal-width bins from 0 to 1."""
    bin_count = check_integer("bins", bins, 1, MAX_BIN_COUNT)
    return np.arange(bin_count + 1) / bin_count


def find_bins(tally: ScoreTally, edges: FloatArray, scores: FloatArray) -> Array:
    """Return the bin index of each score. A bin includes its upper edge, and the first also its lower."""
    # Edges take the precision of the tally's scores, so that a float32 0.3 lies on the edge 0.3.
    inner_edges = edges[1:-1].astype(tally.scores.dtype) if tally.scores.dtype.kind == "f" else edges[1:-1]
    return inner_edges.astype(np.float64).searchsorted(scores)


def sum_by_bin(tally: ScoreTally, edges: FloatArray) -> FloatArray:
    """Return each bin's weight, weight of events and sum of scores, of shape (3, bins)."""
    return tally.memoize((sum_by_bin, edges.tobytes()), lambda: _sum_by_bin(tally, edges)).copy()


def _sum_by_bin(tally: ScoreTally, edges: FloatArray) -> FloatArray:
    def sum_block(block: CellBlock) -> tuple[Array, list[FloatArray]]:
        weights, (bins, starts) = (
            block.weights,
            split_block(block, lambda scores: find_bins(tally, edges, scores)),
        )
        return bins, [
            np.add.reduceat(terms, starts) for terms in (weights, block.events, weights * block.scores)
        ]

    sums = np.zeros((3, len(edges) - 1))
    for bins, block_sums in map_cell_blocks(tally, sum_block):
        sums[:, bins] += block_sums
    return sums
