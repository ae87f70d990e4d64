"""Logistic regression of the outcome on the logit of the score, for the calibration intercept and slope.

Cox (1958), "Two further applications of a model for binary regression", Biometrika 45, 562-565.
"""

from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally, memoize_pass
from pyeval.measures.cell_blocks import OUTCOMES, CellBlock, cache_by_tally, compute_dot, sum_over_cells

_MAX_ITERATIONS = 200
# Newton's method converges quadratically, so the error after a step of this size is near its square.
_STEP_TOLERANCE = 1e-6
# A fit to merged scores starts the fit to many so close to its optimum that one or two passes finish it.
_MIN_SCORES_FOR_COARSE_FIT, _COARSE_SCORE_COUNT = 500_000, 50_000


class LogisticFit(NamedTuple):
    """The model logit(rate) = intercept + slope * (logit(score) - center)."""

    intercept: float
    slope: float
    center: float
    # The inverse of the information matrix of (intercept, slope). The entries of a fixed slope are 0.
    covariance: FloatArray
    # Why the coefficients are NaN, if they are.
    undefined_reason: str | None = None

    @suppress_float_warnings
    def compute_influence(self, scores: FloatArray, coefficient: int) -> FloatArray:
        """Return each cell's influence on the intercept (0) or slope (1), of shape (2, T)."""
        logits = _compute_logits(scores) - self.center
        rates = _compute_rates(self.intercept + self.slope * logits)
        influence = (OUTCOMES - rates) * (self.covariance[coefficient] @ [np.ones_like(logits), logits])
        return np.where(np.isfinite(logits), influence, 0)


@cache_by_tally
def fit_intercept(tally: ScoreTally) -> LogisticFit:
    """Fit the intercept with the slope fixed at 1, as R's `glm(y ~ offset(logit))`."""
    return _fit_model(tally, has_slope=False)


@cache_by_tally
def fit_slope(tally: ScoreTally) -> LogisticFit:
    """Fit both coefficients, as R's `glm(y ~ logit)`."""
    return _fit_model(tally, has_slope=True)


def _compute_logits(scores: FloatArray) -> FloatArray:
    return np.log(scores / (1 - scores))


@np.errstate(over="ignore")
def _compute_rates(logits: FloatArray) -> FloatArray:
    return 1 / (1 + np.exp(-logits))


def _build_undefined_fit(reason: str) -> LogisticFit:
    return LogisticFit(np.nan, np.nan, 0, np.full((2, 2), np.nan), reason)


@suppress_float_warnings
def _fit_model(tally: ScoreTally, has_slope: bool) -> LogisticFit:
    tally = tally.drop_empty_scores()
    # A correct score of 0 or 1 has likelihood 1 under any positive slope, so its rows do not affect the fit.
    first, stop = int(tally.scores[0] == 1), len(tally.scores) - int(tally.scores[-1] == 0)
    if tally.fp[first] > 0 or tally.tp[stop] < tally.positives:
        return _build_undefined_fit(
            "a score of exactly 0 or 1 has the opposite outcome, so the likelihood is 0"
        )
    tp, fp = tally.tp[first : stop + 1], tally.fp[first : stop + 1]
    if tp[-1] == tp[0] or fp[-1] == fp[0]:
        return _build_undefined_fit("only one class has scores strictly between 0 and 1")
    if has_slope and stop - first == 1:
        return _build_undefined_fit("the scores are constant")
    # The classes overlap if each has a score above the lowest score of the other.
    if has_slope and any(
        own[other.searchsorted(other[-1]) - 1] == own[0] for own, other in ((tp, fp), (fp, tp))
    ):
        return _build_undefined_fit("the scores separate the classes, so the slope has no finite estimate")
    is_whole = stop - first == len(tally.scores)
    fit = _maximize_likelihood(tally if is_whole else ScoreTally(tally.scores[first:stop], tp, fp), has_slope)
    if fit.slope <= 0 and not is_whole:
        return _build_undefined_fit(
            "scores of exactly 0 or 1 have likelihood 0 under the negative fitted slope"
        )
    return fit


@memoize_pass
def _build_coarse_tally(tally: ScoreTally) -> ScoreTally:
    points = np.arange(0, len(tally.scores), len(tally.scores) // _COARSE_SCORE_COUNT)
    # The fit needs no sampling design, which would be slow to merge.
    return ScoreTally(tally.scores, tally.tp, tally.fp).merge_scores(points)


def _maximize_likelihood(tally: ScoreTally, has_slope: bool) -> LogisticFit:
    """Apply Newton's method with step halving. `tally.tp` and `tally.fp` need not start at 0."""
    event_total, non_event_total = tally.tp[-1] - tally.tp[0], tally.fp[-1] - tally.fp[0]
    free, coarse = slice(1 + has_slope), None
    if len(tally.scores) > _MIN_SCORES_FOR_COARSE_FIT:
        coarse = _maximize_likelihood(_build_coarse_tally(tally), has_slope)
    if coarse is None or coarse.undefined_reason is not None:
        logit_sum = sum_over_cells(
            tally, lambda block: compute_dot(block.weights, _compute_logits(block.scores))
        )
        center = float(logit_sum / (event_total + non_event_total))
        coefficients = np.array([np.log(event_total / non_event_total), 1.0])
    else:
        center, coefficients = coarse.center, np.array([coarse.intercept, coarse.slope])

    def compute_sums(block: CellBlock) -> list[float]:
        logits, weights = _compute_logits(block.scores) - center, block.weights
        linear = coefficients[0] + coefficients[1] * logits
        tails = np.exp(-np.abs(linear))
        deviance = compute_dot(weights, np.log1p(tails) + np.maximum(linear, 0)) - compute_dot(
            block.events, linear
        )
        residuals = block.events - weights * np.where(linear > 0, 1, tails) / (1 + tails)
        variances = weights * tails / (1 + tails) ** 2
        moments = variances.sum(), compute_dot(variances, logits), compute_dot(variances * logits, logits)
        return [deviance, residuals.sum(), compute_dot(residuals, logits), *moments]

    step, best_deviance, covariance = np.zeros(2), np.inf, np.zeros((2, 2))
    for _ in range(_MAX_ITERATIONS):
        sums = sum_over_cells(tally, compute_sums)
        if sums[0] > best_deviance * (1 + 1e-12):
            step /= 2
            coefficients -= step
            continue
        best_deviance = sums[0]
        covariance[free, free] = np.linalg.pinv(sums[[[3, 4], [4, 5]]][free, free], rtol=0, hermitian=True)
        step = covariance @ sums[1:3]
        relative_step = np.max(np.abs(step) / (1 + np.abs(coefficients)))
        # A saturated model has almost no curvature, so an unbounded step would take many halvings to undo.
        step /= max(1, relative_step / 4)
        coefficients += step
        if relative_step < _STEP_TOLERANCE and covariance[0, 0] > 0:
            intercept = coefficients[0] - (0 if has_slope else center)
            return LogisticFit(
                float(intercept), float(coefficients[1]), center if has_slope else 0, covariance
            )
    return _build_undefined_fit(f"the logistic regression did not converge in {_MAX_ITERATIONS} iterations")
