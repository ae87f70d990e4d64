"""A pointwise bootstrap band around a curve."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.arrays import FloatArray, make_read_only, suppress_float_warnings
from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.core.score_tally import ScoreTally
from pyeval.core.study_design import Sampling
from pyeval.formatting.r_numbers import format_label, format_positive_suffix
from pyeval.inference.score_replicates import ScoreStatistic, build_score_design
from pyeval.measures.lookup import compute_score_measure
from pyeval.measures.registry import Measure, Options, check_options
from pyeval.results.base import Result
from pyeval.results.prediction import Prediction
from pyeval.stats.adjusted_interval import Linearization, compute_adjusted_limits, compute_unseen_count
from pyeval.stats.auc_interval import summarize_auc
from pyeval.stats.percentiles import BootstrapConfig, Percentiles, compute_percentiles
lazy from pyeval.plotting.chart import Line, Series
lazy from pyeval.plotting.drawing import draw_chart
lazy from pyeval.plotting.ranking_charts import build_band_chart

_STEP_COUNT = 200
_STEPS = np.arange(_STEP_COUNT + 1)
_GRID = make_read_only(_STEPS / _STEP_COUNT)


def _compute_roc_heights(tally: ScoreTally) -> FloatArray:
    # In counts, so that a grid point on a vertical segment is exactly on it, and takes its top.
    tp = np.interp(np.minimum(_STEPS * tally.negatives / _STEP_COUNT, tally.negatives), tally.fp, tally.tp)
    return tp / (tally.positives if tally.has_both_classes else np.nan)


def _compute_precision_heights(tally: ScoreTally) -> FloatArray:
    """Return the precision at the first cutoff that reaches each recall: the steps of average precision."""
    points = tally.tp.searchsorted(np.minimum(_STEPS * tally.positives / _STEP_COUNT, tally.positives)).clip(
        1
    )
    return (
        tally.tp[points] / (tally.tp[points] + tally.fp[points]) if tally.has_both_classes else np.nan * _GRID
    )


class Curve(NamedTuple):
    """A curve on the grid, with what its chart shows."""

    name: str
    statistic: ScoreStatistic
    bounds: tuple[float, float]
    # None for the axes of a ROC chart.
    axis_labels: tuple[str, str] | None
    # The legend's text for a prediction.
    summarize: Callable[[Prediction], str]


CURVES = {
    "roc": Curve(
        "roc", ScoreStatistic(_compute_roc_heights, True), (0, 1), None, lambda pred: f"AUC {pred.auc:.3f}"
    ),
    "pr": Curve(
        "pr",
        ScoreStatistic(_compute_precision_heights),
        (0, 1),
        ("Recall", "Precision"),
        lambda pred: f"Average precision {pred.average_precision:.3f}",
    ),
}


def build_measure_curve(measure: Measure, options: Options) -> Curve:
    """Return the curve of a registered measure that has a horizontal axis of its own."""
    check_options(options, measure)

    def compute_heights(tally: ScoreTally) -> FloatArray:
        x, y = compute_score_measure(measure, tally, **options)
        order = x.argsort(kind="stable")
        return np.interp(_GRID, x[order], y[order], np.nan, np.nan)

    labels = measure.x_label, measure.label
    return Curve(
        measure.name, ScoreStatistic(compute_heights), measure.bounds, labels, lambda _: measure.label
    )


def get_named_curve(name: str, options: Options) -> Curve:
    """Return one of `CURVES`, which take no options."""
    if options:
        raise InputError(t"{Parameter(next(iter(options)))} is not an option of {name!r}. It has no options.")
    return CURVES[name]


@dataclass(frozen=True, eq=False, repr=False)
class Band(Result):
    """A curve on an even grid of `x`, with an interval at each point. It holds pointwise, not jointly."""

    measure: str
    positive: Label
    auc: float
    confidence_level: float
    n_omitted: int
    _values: Percentiles
    _legend: str
    _axis_labels: tuple[str, str] | None

    @property
    def x(self) -> FloatArray:
        """The grid: false positive rates for a ROC curve, and recalls for 'pr'."""
        return _GRID

    @property
    def estimate(self) -> FloatArray:
        """The curve's height."""
        return make_read_only(self._values.estimate)

    @property
    def low(self) -> FloatArray:
        """The lower limits."""
        return make_read_only(self._values.low)

    @property
    def high(self) -> FloatArray:
        """The upper limits."""
        return make_read_only(self._values.high)

    @property
    def method(self) -> str:
        """How the limits were computed."""
        return self._values.method

    def __str__(self) -> str:
        band = f"Pointwise {100 * self.confidence_level:g}% band of {self.measure} at {len(self.x)} points"
        return f"{band}, {self.method}{format_positive_suffix(self.positive)}"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point of the grid."""
        return pd.DataFrame(self._get_columns())

    def _get_columns(self) -> dict[str, object]:
        columns = {name: getattr(self, name) for name in ("x", "estimate", "low", "high")}
        return columns | {"n_undefined": self._values.undefined_count}

    def _get_contents(self) -> dict[str, object]:
        names = ("measure", "positive", "confidence_level", "method", "n_omitted")
        return {name: getattr(self, name) for name in names} | self._get_columns()

    def plot(self, ax: Axes | None = None, *, label: str | None = None, **style: object) -> Axes:
        """Draw the curve inside its band.

        Parameters
        ----------
        ax
            The Axes to draw on. By default a new one.
        label
            The model's name in the legend.
        style
            matplotlib's properties of the line.

        Returns
        -------
        matplotlib.axes.Axes
        """
        summary = f"{self._legend}, pointwise {100 * self.confidence_level:g}% band"
        series = Series([Line(self.x, self.estimate, (self.low, self.high))], label, summary)
        chart = build_band_chart(series, format_label(self.positive), self._axis_labels)
        if self.measure == "pr":
            chart = replace(chart, title="Precision-recall curve", y=replace(chart.y, limits=(0, 1)))
        return draw_chart(chart, ax, style=style)


def bootstrap_band(pred: Prediction, curve: Curve, config: BootstrapConfig) -> Band:
    """Bootstrap the curve's height at each point of the grid."""
    values = compute_percentiles(build_score_design(pred.tally, curve.statistic), config)
    if config.method == "auto" and not np.isnan(values.low).all():
        values = _widen_band(values, pred, curve, config.confidence_level)
    legend, level = curve.summarize(pred), config.confidence_level
    return Band(curve.name, pred.positive, pred.auc, level, pred.n_omitted, values, legend, curve.axis_labels)


@suppress_float_warnings
def _widen_band(values: Percentiles, pred: Prediction, curve: Curve, confidence_level: float) -> Percentiles:
    """Widen to the adjusted normal limits. The rows that a sample may lack are at an end of the ranking."""
    tally, summary = pred.tally, summarize_auc(pred.tally, pred.auc)
    unseen_count = compute_unseen_count(confidence_level)
    sampling = Sampling() if tally.sampling.has_integer_weights else Sampling("sampling")
    changes = [np.zeros(len(_GRID))]
    for name, effective_count in (("tp", summary.positive_count), ("fp", summary.negative_count)):
        totals = getattr(tally, name)
        weight = np.nan_to_num(unseen_count * totals[-1] / effective_count)
        for start in (1, -1):
            perturbed = totals.copy()
            perturbed[start:] += math.ceil(weight) if sampling.has_integer_weights else weight
            heights = curve.statistic.formula(replace(tally, sampling=sampling, **{name: perturbed}))
            changes.append((heights - values.estimate) / unseen_count)
    degrees = math.inf if tally.sampling.is_simple else summary.degrees_of_freedom
    variance, decrease, increase = values.standard_error**2, -np.fmin.reduce(changes), np.fmax.reduce(changes)
    # The percentiles already have the skew, so these limits stay on the curve's own scale.
    linearization = Linearization(values.estimate, variance, degrees, decrease, increase)
    low, high = np.clip(
        compute_adjusted_limits(linearization, (-math.inf, math.inf), confidence_level), *curve.bounds
    )
    method = f"{values.method}, widened to adjusted normal"
    return values._replace(low=np.minimum(values.low, low), high=np.maximum(values.high, high), method=method)
