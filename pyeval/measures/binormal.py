"""The binormal ROC curve, fitted as pROC's `smooth` does: a line through the probits of the ROC points.

Hanley (1988), "The robustness of the 'binormal' assumptions used in fitting ROC curves", Medical Decision
Making 8, 197-203.
"""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.cell_blocks import cache_by_tally
from pyeval.measures.registry import register_measure

_CURVE_POINT_COUNT = 512


class BinormalFit(NamedTuple):
    """The line probit(specificity) = intercept + slope * probit(sensitivity), and its input."""

    intercept: float
    slope: float
    # The tally's points where both probits are finite.
    points: Array
    sensitivity_probits: FloatArray
    specificity_probits: FloatArray


@cache_by_tally
def fit_binormal(tally: ScoreTally) -> BinormalFit:
    """Fit the line by least squares. It is NaN unless both probits vary."""
    tp, fp = tally.tp, tally.fp
    is_interior = (tp > 0) & (tp < tally.positives) & (fp > 0) & (fp < tally.negatives)
    is_interior[1:] &= (tp[1:] > tp[:-1]) | (fp[1:] > fp[:-1])
    points = is_interior.nonzero()[0]
    x, y = special.ndtri(tp[points] / tally.positives), -special.ndtri(fp[points] / tally.negatives)
    if len(points) < 2 or x[0] == x[-1] or y[0] == y[-1]:
        return BinormalFit(math.nan, math.nan, points, x, y)
    deviations = x - x.mean()
    slope = float(deviations @ y / (deviations @ deviations))
    return BinormalFit(float(y.mean() - slope * x.mean()), slope, points, x, y)


def _get_undefined_reason(tally: ScoreTally) -> str:
    return "the classes' scores overlap too little to fit a binormal curve"


def _compute_auc_influence(tally: ScoreTally) -> FloatArray:
    intercept, slope, points, x, y = fit_binormal(tally)
    if math.isnan(slope):
        return np.full((2, len(tally.scores)), np.nan)
    scale = math.hypot(1, slope)
    by_intercept = math.exp(-((intercept / scale) ** 2) / 2) / math.sqrt(math.tau) / scale
    # The total derivative by the slope includes its effect on the intercept.
    by_slope = -by_intercept * (intercept * slope / scale**2 + x.mean())
    deviations = x - x.mean()
    by_sum_of_squares = by_slope / (deviations @ deviations)
    by_x = by_sum_of_squares * (y - y.mean() - 2 * slope * deviations) - by_intercept * slope / len(x)
    by_y = by_sum_of_squares * deviations + by_intercept / len(x)
    influence = []
    for cumulative, probits, gradient in ((tally.tp, x, by_x), (tally.fp, y, -by_y)):
        by_rate = np.zeros(len(cumulative))
        by_rate[points] = gradient * math.sqrt(math.tau) * np.exp(probits**2 / 2)
        # A row with score i counts at the points from i + 1 on.
        influence.append(
            (by_rate[:0:-1].cumsum()[::-1] - by_rate @ cumulative / cumulative[-1]) / cumulative[-1]
        )
    return np.array(influence)


@register_measure(
    "binormal_auc",
    "summary",
    "Binormal AUC",
    interval="mean_placement",
    influence=_compute_auc_influence,
    undefined_reason=_get_undefined_reason,
)
def compute_binormal_auc(tally: ScoreTally) -> float:
    """Return the area under the binormal ROC curve."""
    fit = fit_binormal(tally)
    return float(special.ndtr(fit.intercept / math.hypot(1, fit.slope)))


@register_measure("binormal_roc", "curve", "Binormal true positive rate", x_label="False positive rate")
def compute_binormal_curve(tally: ScoreTally) -> tuple[FloatArray, FloatArray]:
    """Return the smooth ROC curve that is linear in the probits of both rates, as pROC's `smooth` fits it."""
    fit = fit_binormal(tally)
    # Chebyshev spacing resolves the curve's steep ends.
    false_positive_rates = (1 - np.cos(np.linspace(0, np.pi, _CURVE_POINT_COUNT))) / 2
    return false_positive_rates, special.ndtr(
        (-special.ndtri(false_positive_rates) - fit.intercept) / fit.slope
    )
