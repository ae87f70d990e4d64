"""The charts of a clinical validation: calibration, decision curve, scores by class, binormal ROC curve."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally
from pyeval.formatting.numbers import format_value
from pyeval.formatting.r_numbers import format_label
from pyeval.measures.binormal import compute_binormal_curve
from pyeval.measures.decision_measures import compute_treat_all
from pyeval.plotting.chart import Axis, Bars, Chart, Line, Mark, Points, ReferenceLine, Series
from pyeval.plotting.ranking_charts import build_band_chart
from pyeval.stats.calibration_curve import compute_calibration_curve
from pyeval.stats.score_bins import compute_calibration_columns
from pyeval.stats.validation_tables import compute_decision_columns
lazy from pyeval.results.prediction import Prediction

# The height of the histogram beneath a calibration curve, as a fraction of the axis.
_HISTOGRAM_HEIGHT = 0.16
_CALIBRATION_BAR_COUNT = 50
_DISTRIBUTION_BAR_COUNT = 30
# How far a decision curve's axis extends below 0, as a fraction of the prevalence.
_NEGATIVE_BENEFIT_RANGE = 0.2


@suppress_float_warnings
def build_calibration_chart(
    prediction: Prediction, name: str | None, bins: object = 10, strategy: str = "uniform"
) -> Chart:
    """Return the smooth calibration curve with its band, binned rates, and each class's scores beneath."""
    tally = prediction.tally
    binned, curve = compute_calibration_columns(tally, bins, strategy), compute_calibration_curve(tally, 0.95)
    largest = max(curve["score"][-1], curve["rate"].max(), np.nanmax(binned["rate"]))
    # The scores of a rare outcome would occupy a corner of the unit square.
    limit = 1.0 if largest > 0.5 or largest == 0 else 1.1 * largest
    edges = np.linspace(0, limit, _CALIBRATION_BAR_COUNT + 1)
    events, non_events = _count_by_class(tally, edges)
    height = _HISTOGRAM_HEIGHT * limit
    # Each class has its own scale, so that a rare one stays visible.
    bars = [
        Bars(
            edges,
            sign * 0.42 * height * counts / (counts.max() or 1),
            (0.03 * sign - 0.55) * height,
            counts,
            label,
        )
        for sign, counts, label in ((1, events, "Positives"), (-1, non_events, "Negatives"))
    ]
    marks: tuple[Mark, ...] = (
        Line(curve["score"], curve["rate"], (curve["low"], curve["high"])),
        Points(binned["mean_score"], binned["rate"], y_limits=(binned["low"], binned["high"])),
        *bars,
    )
    slope, ici = map(prediction.measure, ("calibration_slope", "ici"))
    summary = f"slope {format_value(slope, 2)}, ICI {format_value(ici, 3)}"
    return Chart(
        "Calibration",
        Axis("Predicted probability (positives up, negatives down)", (0, limit), is_cutoff=True),
        Axis("Observed rate, with 95% limits", (-height, limit)),
        [Series(marks, name, summary)],
        [ReferenceLine("Ideal", (0, 1), (0, 1))],
        [format_label(prediction.positive)],
        legend_location="upper left",
    )


def build_decision_chart(prediction: Prediction, name: str | None, cutoffs: ArrayLike | None = None) -> Chart:
    """Return the net benefit with its band, against treating every row and treating none."""
    tally = prediction.tally
    if cutoffs is None and tally.has_probabilities:
        # Above nearly all scores, nobody is treated and the curve is 0.
        highest = float(tally.scores[tally.depths.searchsorted(0.005 * tally.total) - 1])
        cutoffs = np.linspace(0, min(highest, 0.9) or 0.9, 91)
    columns = compute_decision_columns(tally, cutoffs)
    x, y, low, high, _ = (column[columns["cutoff"].argsort()] for column in columns.values())
    prevalence = float(tally.positives / tally.total)
    scale = prevalence or 1
    # The line ends where it leaves the axis. It depends on the prevalence alone, so overlaid models share it.
    lowest = -2 * _NEGATIVE_BENEFIT_RANGE * scale
    risks = np.linspace(0, min((prevalence - lowest) / (1 - lowest), 0.999), 100)
    return Chart(
        "Decision curve",
        Axis("Risk cutoff for treatment", (x[0], x[-1]), is_cutoff=True),
        Axis(
            "Net benefit, with 95% limits",
            (-_NEGATIVE_BENEFIT_RANGE * scale, max(1.05 * scale, np.fmax.reduce(high))),
        ),
        [Series([Line(x, y, (low, high))], name, "" if name else "Model")],
        [
            ReferenceLine("Treat all", risks, compute_treat_all(tally, risks)),
            ReferenceLine("Treat none", (0, 1), (0, 0), ":"),
        ],
        [format_label(prediction.positive)],
        legend_location="upper right",
    )


@suppress_float_warnings
def build_distribution_chart(prediction: Prediction, name: str | None) -> Chart:
    """Return the histogram of each class's scores, as proportions of that class."""
    edges = _compute_histogram_edges(prediction.tally)
    others = [level for level in prediction.levels if level != prediction.positive]
    labels = (
        format_label(prediction.positive),
        format_label(others[0]) if len(others) == 1 else "Other classes",
    )
    series = [
        Series(
            [Bars(edges, counts / counts.sum(), counts=counts, label=label, is_filled=is_positive)],
            name,
            label,
        )
        for counts, label, is_positive in zip(
            _count_by_class(prediction.tally, edges), labels, (True, False), strict=True
        )
        if counts.any()
    ]
    x, y = Axis("Score", is_cutoff=True), Axis("Proportion of the class", is_percent=True, includes_zero=True)
    return Chart("Scores by class", x, y, series, positives=[format_label(prediction.positive)])


def build_binormal_chart(prediction: Prediction, name: str | None) -> Chart:
    """Return the binormal ROC curve."""
    summary = f"binormal AUC {format_value(prediction.measure('binormal_auc'), 3)}"
    series = Series([Line(*compute_binormal_curve(prediction.tally))], name, summary)
    return build_band_chart(series, format_label(prediction.positive))


def _count_by_class(tally: ScoreTally, edges: FloatArray) -> FloatArray:
    """Return each class's weight in each bin, of shape (2, bins). The outer bins are unbounded."""
    is_descending = tally.direction == "higher"
    indexes = (tally.scores[::-1] if is_descending else tally.scores).searchsorted(edges[1:-1])
    indexes = np.concatenate([[0], indexes, [len(tally.scores)]])
    points = len(tally.scores) - indexes if is_descending else indexes
    return np.abs(np.diff([tally.tp[points], tally.fp[points]]))


def _compute_histogram_edges(tally: ScoreTally) -> FloatArray:
    # Only the first and the last score can be infinite.
    extremes = np.concatenate([tally.scores[:2], tally.scores[-2:]]).astype(np.float64)
    finite = extremes[np.isfinite(extremes)] if np.isfinite(extremes).any() else np.zeros(1)
    low, high = finite.min(), finite.max()
    is_integer = tally.scores.dtype.kind in "iu" or (
        len(tally.scores) <= 1000 and not (tally.scores[:1000] % 1).any()
    )
    if is_integer or low == high:
        # Whole widths give every bin the same number of possible scores.
        width = math.ceil((high - low + 1) / _DISTRIBUTION_BAR_COUNT)
        return low - 0.5 + float(width) * np.arange((high - low) // width + 2)
    bar_count = min(max(round(1.5 * math.sqrt(len(tally.scores))), 10), _DISTRIBUTION_BAR_COUNT)
    # Halving keeps the range of extreme scores from overflowing.
    return 2 * np.linspace(low / 2, high / 2, bar_count + 1)
