"""The band of the smooth calibration curve, and intervals for its distance from the ideal line.

A distance is an absolute value, so noise biases it upwards where the curve is near the line. A normal or
percentile interval then never reaches 0, the distance of a calibrated model. These intervals allow for that.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.errors import check_confidence_level
from pyeval.core.score_tally import ScoreTally
from pyeval.measures import calibration_error, calibration_measures
from pyeval.measures.cell_blocks import OUTCOMES, cache_by_tally, find_points
from pyeval.measures.lookup import check_probabilities
from pyeval.measures.lowess import fit_lowess
from pyeval.measures.score_bins import get_uniform_edges, sum_by_bin
from pyeval.stats.adjusted_interval import compute_adjusted_limits
from pyeval.stats.binomial import compute_wilson_interval
from pyeval.stats.effective_size import compute_effective_weight
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.quantiles import compute_t_quantile
from pyeval.stats.score_linearization import iter_column_blocks, linearize_scores
from pyeval.stats.variance import Sample, build_sample

_GRID_SIZE = 256
# A deviation within this many standard errors of 0 may be 0.
_MAX_NOISE_RATIO = 3
# Bonferroni's divisor for a simultaneous band. It holds the level in simulations of calibrated scores.
_INDEPENDENT_KNOT_COUNT = 12
_BIAS_ADJUSTED, _FROM_BAND = "bias-adjusted normal", "from the curve's band"


class _Grid(NamedTuple):
    """A tally with neighbouring scores merged. That changes a variance negligibly, and bounds its cost."""

    scores: FloatArray
    sample: Sample
    degrees_of_freedom: float
    # The weight that carries the information of one independent outcome.
    effective_weight: float
    tally: ScoreTally


class _KnotVariances(NamedTuple):
    sampling: FloatArray
    # The variance if the scores were the true rates. It stays positive where one class has no rows nearby.
    calibrated: FloatArray
    effective_trials: FloatArray

    @property
    def standard_errors(self) -> FloatArray:
        return np.sqrt(np.maximum(self.sampling, self.calibrated))


@cache_by_tally
def _build_grid(tally: ScoreTally) -> _Grid:
    by_rank = np.linspace(0, len(tally.scores), _GRID_SIZE + 1).astype(np.intp)
    by_value = find_points(tally, np.linspace(float(tally.scores[-1]), float(tally.scores[0]), _GRID_SIZE))
    merged = tally.merge_scores(np.append(by_rank, by_value))
    scores, sample = merged.scores.astype(np.float64), build_sample(merged.sampling, merged.cell_weights)
    residuals = (OUTCOMES - scores).ravel()
    effective_weight = compute_effective_weight(sample, residuals - sample.weights @ residuals / tally.total)
    return _Grid(
        scores, sample, float(sample.describe_domain().degrees_of_freedom), float(effective_weight), merged
    )


@cache_by_tally
@suppress_float_warnings
def _compute_knot_variances(tally: ScoreTally) -> _KnotVariances:
    fit, (scores, sample, _, effective_weight, merged) = fit_lowess(tally), _build_grid(tally)
    influence = np.hstack(list(fit.compute_influence(scores))).T
    variances = [
        sample.compute_variance(influence[:, knots]) for knots in iter_column_blocks(merged, len(fit.knots))
    ]
    squares = (
        fit.compute_row_weights(scores) ** 2 * sample.weights.reshape(2, -1).sum(axis=0) * effective_weight
    )
    return _KnotVariances(
        np.concatenate(variances), squares @ (scores * (1 - scores)), 1 / squares.sum(axis=1)
    )


@suppress_float_warnings
def compute_calibration_curve(tally: ScoreTally, confidence_level: float) -> dict[str, FloatArray]:
    """Return the smooth curve at its knots, with pointwise limits: the wider of normal and Wilson's."""
    check_probabilities(tally, "A calibration curve")
    confidence_level = check_confidence_level(confidence_level)
    fit, variances = fit_lowess(tally), _compute_knot_variances(tally)
    quantile = compute_t_quantile(confidence_level, _build_grid(tally).degrees_of_freedom)
    rates, half_widths = fit.fitted.clip(0, 1), quantile * np.sqrt(variances.sampling)
    trials = variances.effective_trials
    low, high = compute_wilson_interval(rates * trials, trials, confidence_level)
    low, high = np.minimum(low, fit.fitted - half_widths), np.maximum(high, fit.fitted + half_widths)
    return {"score": fit.knots, "rate": rates, "low": low.clip(0, 1), "high": high.clip(0, 1)}


def _build_mean_distance_interval(
    tally: ScoreTally,
    estimate: float,
    influence: FloatArray,
    terms: FloatArray,
    term_errors: FloatArray,
    confidence_level: float,
) -> IntervalEstimate:
    """Return the interval of a sum of absolute `terms`, whose standard errors are `term_errors`."""
    linearization = linearize_scores(estimate, _build_grid(tally).sample, influence)
    low, high = compute_adjusted_limits(linearization, (-math.inf, math.inf), confidence_level)
    max_bias = math.sqrt(2 / math.pi) * term_errors[np.abs(terms) < _MAX_NOISE_RATIO * term_errors].sum()
    low, high = np.clip([low - max_bias, high], 0, 1)
    return build_interval_estimate(estimate, low, high, np.sqrt(linearization.variance), _BIAS_ADJUSTED)


def estimate_ici(tally: ScoreTally, confidence_level: float) -> IntervalEstimate:
    """Return the integrated calibration index with its interval."""
    fit = fit_lowess(tally)
    influence = calibration_error.compute_ici_influence(tally, _build_grid(tally).scores)
    terms, errors = fit.knot_proportions * [fit.deviations, _compute_knot_variances(tally).standard_errors]
    estimate = calibration_error.compute_ici(tally)
    return _build_mean_distance_interval(tally, estimate, influence, terms, errors, confidence_level)


@suppress_float_warnings
def estimate_ece(tally: ScoreTally, confidence_level: float, *, bins: int = 10) -> IntervalEstimate:
    """Return the expected calibration error with its interval."""
    grid = _build_grid(tally)
    influence = calibration_measures.compute_ece_influence(tally, grid.scores, bins=bins)
    weights, *totals = sum_by_bin(tally, get_uniform_edges(bins))
    variances = (
        np.maximum(*(total * (1 - total / weights) for total in totals)).clip(0) * grid.effective_weight
    )
    terms, errors = (totals[0] - totals[1]) / tally.total, np.sqrt(variances) / tally.total
    estimate = float(np.abs(terms).sum())
    return _build_mean_distance_interval(tally, estimate, influence, terms, errors, confidence_level)


def _build_band_interval(
    tally: ScoreTally,
    estimate: float,
    influence: FloatArray,
    summarize: Callable[[FloatArray, float], float],
    confidence_level: float,
) -> IntervalEstimate:
    """Return the interval of `summarize(distances at the knots, signed quantile)`, from the band."""
    fit, grid = fit_lowess(tally), _build_grid(tally)
    levels = np.array([confidence_level, 1 - (1 - confidence_level) / _INDEPENDENT_KNOT_COUNT])
    pointwise, simultaneous = compute_t_quantile(levels, grid.degrees_of_freedom)
    low = high = math.nan
    if math.isfinite(pointwise):
        curve, errors = (
            compute_calibration_curve(tally, confidence_level),
            _compute_knot_variances(tally).standard_errors,
        )
        low = summarize(np.maximum(np.abs(fit.deviations) - simultaneous * errors, 0), -pointwise)
        high = summarize(np.maximum(curve["high"] - fit.knots, fit.knots - curve["low"]), pointwise)
    error = np.sqrt(grid.sample.compute_variance(influence.ravel()))
    return build_interval_estimate(estimate, low, high, error, _FROM_BAND)


def estimate_e90(tally: ScoreTally, confidence_level: float) -> IntervalEstimate:
    """Return the 90th percentile of the calibration error with its interval."""
    grid, probability = _build_grid(tally), calibration_error.E90_PROBABILITY
    unit_count = tally.total / grid.effective_weight

    def summarize(distances: FloatArray, quantile: float) -> float:
        # The rank of a sample quantile varies too.
        shifted = np.clip(
            probability + quantile * math.sqrt(probability * (1 - probability) / unit_count), 0, 1
        )
        return calibration_error.compute_absolute_quantile(tally, fit_lowess(tally).knots, distances, shifted)

    influence = calibration_error.compute_e90_influence(tally, grid.scores)
    return _build_band_interval(
        tally, calibration_error.compute_e90(tally), influence, summarize, confidence_level
    )


def estimate_emax(tally: ScoreTally, confidence_level: float) -> IntervalEstimate:
    """Return the maximum calibration error with its interval."""
    estimate = calibration_error.compute_emax(tally)
    influence = calibration_error.compute_emax_influence(tally, _build_grid(tally).scores)
    return _build_band_interval(
        tally, estimate, influence, lambda distances, _: distances.max(), confidence_level
    )
