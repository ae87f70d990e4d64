"""Measures of how well scores agree with observed rates, with each cell's influence on them."""

import math
from collections.abc import Callable

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.score_tally import ScoreTally, memoize_pass
from pyeval.measures.cell_blocks import OUTCOMES, compute_dot, sum_over_cells
from pyeval.measures.logistic_recalibration import fit_intercept, fit_slope
from pyeval.measures.registry import REAL_LINE, UNBOUNDED, Formula, register_measure
from pyeval.measures.score_bins import (
    find_bins,
    get_uniform_edges,
    sum_by_bin,
)
from pyeval.measures.score_influence import BlockInfluence, CellFunction
from pyeval.measures.score_summaries import compute_brier_score


def register_probability_measure[Function: Formula](
    name: str, label: str, *aliases: str, **fields: object
) -> Callable[[Function], Function]:
    """Return a decorator that registers a summary of scores that are probabilities."""
    return register_measure(name, "summary", label, *aliases, needs_probabilities=True, **fields)


def _get_scores(tally: ScoreTally) -> FloatArray:
    return tally.scores.astype(np.float64, copy=False)


@register_probability_measure(
    "calibration_intercept",
    "Calibration intercept",
    "calibration_in_the_large",
    bounds=REAL_LINE,
    better=None,
    influence=lambda tally: fit_intercept(tally).compute_influence(_get_scores(tally), 0),
    undefined_reason=lambda tally: fit_intercept(tally).undefined_reason,
    interval="calibration_intercept",
)
def compute_calibration_intercept(tally: ScoreTally) -> float:
    """Return the intercept of a logistic regression with logit(score) as its offset; ideally 0."""
    return fit_intercept(tally).intercept


@register_probability_measure(
    "calibration_slope",
    "Calibration slope",
    bounds=REAL_LINE,
    better=None,
    influence=lambda tally: fit_slope(tally).compute_influence(_get_scores(tally), 1),
    undefined_reason=lambda tally: fit_slope(tally).undefined_reason,
    interval="calibration_slope",
)
def compute_calibration_slope(tally: ScoreTally) -> float:
    """Return the coefficient of logit(score) in a logistic regression; ideally 1."""
    return fit_slope(tally).slope


@memoize_pass
def compute_expected_events(tally: ScoreTally) -> np.float64:
    """Return the weighted sum of the scores."""
    return sum_over_cells(tally, lambda block: compute_dot(block.weights, block.scores)).sum()


@BlockInfluence
def compute_ratio_influence(tally: ScoreTally) -> CellFunction:
    """Return the influence values of the observed/expected ratio."""
    expected = compute_expected_events(tally)
    return lambda block: (OUTCOMES - tally.positives / expected * _get_scores(block)) / expected


@register_probability_measure(
    "observed_expected_ratio",
    "Observed/expected ratio",
    bounds=UNBOUNDED,
    better=None,
    influence=compute_ratio_influence,
    interval="observed_expected_ratio",
)
def compute_observed_expected_ratio(tally: ScoreTally) -> float:
    """Return the number of positives over the sum of the scores; ideally 1."""
    return float(tally.positives / compute_expected_events(tally))


def compute_ece_influence(
    tally: ScoreTally, scores: FloatArray | None = None, *, bins: int = 10
) -> FloatArray:
    """Return the influence values of the ECE at `scores`, by default the tally's."""
    edges, scores = get_uniform_edges(bins), _get_scores(tally) if scores is None else scores
    _, events, expected_events = sum_by_bin(tally, edges)
    signs = np.where(events < expected_events, -1, 1)[find_bins(tally, edges, scores)]
    return (signs * (OUTCOMES - scores) - np.abs(events - expected_events).sum() / tally.total) / tally.total


@register_probability_measure(
    "ece",
    "Expected calibration error",
    better="lower",
    influence=compute_ece_influence,
    interval="ece",
    uses_top_label=True,
)
def compute_ece(tally: ScoreTally, *, bins: int = 10) -> float:
    """Return the row-weighted mean of abs(observed rate - mean score) over `bins` of equal width."""
    _, events, expected_events = sum_by_bin(tally, get_uniform_edges(bins))
    return float(np.abs(events - expected_events).sum() / tally.total)


@BlockInfluence
def _compute_scaled_brier_influence(tally: ScoreTally) -> CellFunction:
    prevalence, brier = tally.positives / tally.total, compute_brier_score(tally)
    variance = prevalence * (1 - prevalence)
    expected_errors = brier * (OUTCOMES - prevalence) ** 2 / variance
    return lambda block: (expected_errors - (OUTCOMES - _get_scores(block)) ** 2) / (variance * tally.total)


@register_probability_measure(
    "scaled_brier",
    "Scaled Brier score",
    "brier_skill_score",
    "ipa",
    bounds=(-math.inf, 1),
    influence=_compute_scaled_brier_influence,
)
def compute_scaled_brier(tally: ScoreTally) -> float:
    """Return 1 - Brier score / that of predicting the prevalence for every row."""
    if not tally.has_both_classes:
        return math.nan
    return float(
        1 - compute_brier_score(tally) / (tally.positives / tally.total * tally.negatives / tally.total)
    )
