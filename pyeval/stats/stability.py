"""The population stability index (PSI) between two distributions of scores."""

from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally

# A bin that is empty in one sample counts as this many rows of it, which keeps the logarithm finite.
EMPTY_BIN_ROW_COUNT = 0.5


class BinnedScores(NamedTuple):
    """The weight in each bin, from the lowest scores, with bins on the last axis. Samples add fieldwise."""

    weights: FloatArray
    # The number of observations: rows, or the sum of frequency weights.
    observation_count: FloatArray


def compute_quantile_edges(tally: ScoreTally, bin_count: int) -> FloatArray:
    """Return the inner edges of bins of equal weight: the quantiles of NumPy's and R's default definition.

    An edge occurs at most twice. A repeated edge marks a score that fills a bin alone.
    """
    # Ranks count observations from 1, and a sampling weight of average size counts as one observation.
    observation_count = _count_observations(tally)
    ranks = 1 + (observation_count - 1) * np.arange(1, bin_count) / bin_count
    lower, upper = (
        _find_ranked_scores(tally, rounded, observation_count)
        for rounded in (np.floor(ranks), np.ceil(ranks))
    )
    with np.errstate(invalid="ignore"):
        edges = lower + (upper - lower) * (ranks % 1)
    edges = np.where(np.isfinite(edges), edges, lower)
    distinct, counts = np.unique(edges, return_counts=True)
    # A bin includes its upper edge, so an edge at the highest score would hide every decrease from it.
    counts[distinct == max(tally.get_cutoff(1), tally.get_cutoff(len(tally.scores)))] = 2
    return distinct.repeat(counts.clip(max=2))


def _count_observations(tally: ScoreTally) -> float:
    sampling = tally.sampling
    return float(
        sampling.row_count if sampling.weight_type == "sampling" and sampling.row_count else tally.total
    )


def _find_ranked_scores(tally: ScoreTally, ranks: FloatArray, observation_count: float) -> FloatArray:
    """Return the score of the observation at each of `ranks`, counted from the lowest score."""
    depths = ranks - 0.5 if tally.direction == "lower" else observation_count - ranks + 0.5
    points = tally.depths.searchsorted(depths * (tally.total / observation_count))
    return tally.scores[points - 1].astype(np.float64)


def bin_scores(tally: ScoreTally, edges: FloatArray) -> BinnedScores:
    """Return the weight between consecutive `edges`, and beyond both ends. A bin includes its upper edge.

    The bin between the two copies of a repeated edge holds exactly that score.
    """
    is_ascending = tally.direction == "lower"
    scores = tally.scores if is_ascending else tally.scores[::-1]
    # Edges take the precision of the scores, so that a float32 0.3 lies on the edge 0.3.
    with np.errstate(over="ignore"):
        typed_edges: Array = edges.astype(scores.dtype) if scores.dtype.kind == "f" else edges
    is_exclusive = np.append(edges[:-1] == edges[1:], False)[: len(edges)]
    counts = np.where(
        is_exclusive, scores.searchsorted(typed_edges), scores.searchsorted(typed_edges, "right")
    )
    counts = np.concatenate([[0], counts, [len(scores)]]).astype(np.intp)
    points = counts if is_ascending else len(scores) - counts
    weights = np.abs(np.diff(tally.tp[points] + tally.fp[points]))
    return BinnedScores(weights, np.asarray(_count_observations(tally)))


@suppress_float_warnings
def compute_psi_terms(expected: BinnedScores, actual: BinnedScores) -> FloatArray:
    """Return each bin's (actual - expected) ln(actual / expected) of proportions, which sum to the PSI."""
    first, second = (
        np.where(
            weights > 0,
            weights / weights.sum(axis=-1, keepdims=True),
            EMPTY_BIN_ROW_COUNT / observation_count[..., None],
        )
        for weights, observation_count in (expected, actual)
    )
    return np.where(
        (expected.weights > 0) | (actual.weights > 0), (second - first) * np.log(second / first), 0
    )
