"""A score tally in bins: the columns of the gains table and of the calibration table."""

import numpy as np

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.core.errors import (
    InputError,
    Parameter,
    check_choice,
    check_confidence_level,
    check_integer,
    check_number,
)
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.lookup import check_probabilities
from pyeval.measures.score_bins import MAX_BIN_COUNT, find_bins, get_uniform_edges, sum_by_bin
from pyeval.stats.binomial import Limits, compute_exact_interval
from pyeval.stats.effective_size import compute_effective_trials
from pyeval.stats.variance import build_sample

# Under a sampling design, each bin's interval takes a pass over the rows.
_MAX_DESIGN_BIN_COUNT = 1000


@suppress_float_warnings
def compute_gains_columns(tally: ScoreTally, bins: object) -> dict[str, Array]:
    """Return bins of equal weight, most positive first. A tie across an edge is divided in proportion."""
    bin_count = check_integer("bins", bins, 1, MAX_BIN_COUNT)
    cumulative, depths = tally.depths, np.arange(1, bin_count + 1) / bin_count
    edges = tally.total * np.arange(bin_count + 1) / bin_count
    edges[-1] = tally.total
    after_edges = cumulative.searchsorted(edges)
    points = np.union1d(after_edges - 1, after_edges).clip(0, len(tally.scores))
    tp, fp = (np.interp(edges, cumulative[points], counts[points]) for counts in (tally.tp, tally.fp))
    weights, events = np.full(bin_count, tally.total / bin_count), np.diff(tp)
    rates, recalls = np.minimum(events / weights, 1), tp[1:] / tally.positives
    # Rounding error in fractional weights must not move an edge to the adjacent score.
    tolerance = 0 if tally.sampling.has_integer_weights else 1e-12 * tally.total
    first_scores = tally.scores[cumulative.searchsorted(edges[:-1] + tolerance, side="right") - 1]
    last_scores = tally.scores[cumulative.searchsorted(edges[1:] - tolerance) - 1]
    return {
        "depth": depths,
        "max_score": np.maximum(first_scores, last_scores),
        "min_score": np.minimum(first_scores, last_scores),
        "rows": weights,
        "events": events,
        "rate": rates,
        "lift": rates / (tally.positives / tally.total),
        "cumulative_events": tp[1:],
        "cumulative_rate": tp[1:] / edges[1:],
        "cumulative_capture": recalls,
        "cumulative_lift": recalls / depths,
        "ks": np.abs(recalls - fp[1:] / tally.negatives),
    }


@suppress_float_warnings
def compute_calibration_columns(
    tally: ScoreTally, bins: object = 10, strategy: str = "uniform", confidence_level: float = 0.95
) -> dict[str, Array]:
    """Return the observed rate in bins that include their upper edge, as caret's `calibration` does."""
    check_choice("strategy", strategy, ("uniform", "quantile"))
    check_probabilities(tally, "Calibration")
    edges = _resolve_edges(tally, bins, strategy)
    weights, events, score_sums = sum_by_bin(tally, edges)
    low, high = _compute_rate_limits(tally, edges, events, weights, check_confidence_level(confidence_level))
    count_type = np.int64 if tally.sampling.has_integer_weights else np.float64
    return {
        "score_from": edges[:-1].copy(),
        "score_to": edges[1:],
        "mean_score": score_sums / weights,
        "rows": weights.astype(count_type),
        "events": events.astype(count_type),
        "rate": events / weights,
        "low": low,
        "high": high,
    }


def _resolve_edges(tally: ScoreTally, bins: object, strategy: str) -> FloatArray:
    if not np.ndim(bins):  # type: ignore[arg-type]
        return get_uniform_edges(bins) if strategy == "uniform" else _compute_quantile_edges(tally, bins)
    if strategy == "quantile":
        raise InputError(
            t"{Parameter('bins')} and {Parameter('strategy', strategy)} both set the edges. Give one."
        )
    return np.union1d([check_number("bins", edge, 0, 1) for edge in np.asarray(bins).tolist()], [0.0, 1.0])


def _compute_quantile_edges(tally: ScoreTally, bins: object) -> FloatArray:
    """Return edges at observed scores. Tied rows stay in one bin, so there may be fewer than `bins`."""
    bin_count = check_integer("bins", bins, 1, MAX_BIN_COUNT)
    steps = np.arange(1, bin_count)
    if tally.sampling.has_integer_weights:
        weights_below = np.floor((tally.total - 1) * steps / bin_count) + 1
    else:
        weights_below = tally.total * steps / bin_count
    inner_edges = tally.scores[tally.depths.searchsorted(tally.total - weights_below, side="right") - 1]
    return np.append(tally.scores[-1], np.union1d(inner_edges, tally.scores[:1])).astype(np.float64)


def _compute_rate_limits(
    tally: ScoreTally, edges: FloatArray, events: FloatArray, weights: FloatArray, confidence_level: float
) -> Limits:
    """Return Clopper and Pearson's limits, or under a sampling design Korn and Graubard's."""
    if tally.sampling.is_simple:
        return compute_exact_interval(events, weights, confidence_level)
    tally.sampling.check_weight_type()
    if len(weights) > _MAX_DESIGN_BIN_COUNT:
        raise InputError(
            t"{Parameter('bins')} gives {len(weights):,} bins. With sampling weights, clusters or strata, "
            t"the limit is {_MAX_DESIGN_BIN_COUNT:,}."
        )
    # Only a cell's bin matters. An edge takes the precision of the scores, as in `find_bins`.
    ascending = tally.scores[::-1]
    inner_edges = edges[1:-1].astype(ascending.dtype) if ascending.dtype.kind == "f" else edges[1:-1]
    tally = tally.merge_scores(len(ascending) - ascending.searchsorted(inner_edges, "right"))
    sample = build_sample(tally.sampling, tally.cell_weights)
    cell_bins = np.tile(find_bins(tally, edges, tally.scores), 2)
    is_positive, trials = np.repeat([True, False], len(tally.scores)), np.zeros(len(weights))
    for index in weights.nonzero()[0]:
        is_in_bin = cell_bins == index
        trials[index] = compute_effective_trials(
            sample, is_in_bin & is_positive, is_in_bin, confidence_level, (is_positive, ~is_positive)
        )[2]
    return compute_exact_interval(events / weights * trials, trials, confidence_level)
