"""The charts of how scores rank the classes: ROC, precision-recall, gain, lift and KS."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally
from pyeval.formatting.numbers import format_value
from pyeval.measures.lookup import find_measure
from pyeval.measures.score_summaries import compute_ks_statistic
from pyeval.plotting.chart import CHANCE_DIAGONAL, Axis, Chart, Line, ReferenceLine, Series
from pyeval.plotting.downsampling import CurvePoints

_DEPTH_AXIS = Axis("Proportion of rows, in score order", (0, 1), is_percent=True)
_MIN_LIFT_DEPTH = 0.01


@dataclass(frozen=True, eq=False)
class ScoreCurves:
    """One model's input to the ranking charts.

    Attributes
    ----------
    tally : ScoreTally
        The source of the legend's values.
    points : CurvePoints
        The result of `downsample_tally`, which the lines are drawn from.
    name : str, optional
        The model's name.
    positives : sequence of str
        The positive class; empty where the chart's models differ in it.
    estimates : mapping
        Values that are already computed, by measure name.
    """

    tally: ScoreTally
    points: CurvePoints
    name: str | None = None
    positives: Sequence[str] = ()
    estimates: Mapping[str, float] = frozendict()

    @cached_property
    def depth(self) -> FloatArray:
        return (self.points.counts.tp + self.points.counts.fp) / self.tally.total

    @cached_property
    def recall(self) -> FloatArray:
        return self.points.counts.tp / self.tally.positives

    @cached_property
    def false_positive_rate(self) -> FloatArray:
        return self.points.counts.fp / self.tally.negatives

    @property
    def prevalence(self) -> float:
        return float(self.tally.positives / self.tally.total)

    def get_estimate(self, name: str) -> float:
        return self.estimates[name] if name in self.estimates else find_measure(name)(self.tally)

    def build_series(self, x: FloatArray, y: FloatArray, summary: str, is_stepped: bool = False) -> Series:
        line = Line(x, y, cutoffs=self.points.cutoffs, is_stepped=is_stepped)
        return Series([line], self.name, summary, [(x, y)])


def _build_roc_axes(series: Series, positives: Sequence[str]) -> Chart:
    """Return a chart of `series` with the axes of a ROC curve."""
    x = Axis("False positive rate (1 − specificity)", (0, 1))
    y = Axis("True positive rate (sensitivity)", (0, 1))
    return Chart("ROC curve", x, y, [series], [CHANCE_DIAGONAL], positives, True, "lower right")


def build_band_chart(series: Series, positive: str, axis_labels: tuple[str, str] | None = None) -> Chart:
    """Return a chart of a curve in its band. Without `axis_labels`, x before y, it is a ROC curve."""
    if axis_labels is None:
        return _build_roc_axes(series, [positive])
    return Chart("", Axis(axis_labels[0]), Axis(axis_labels[1]), [series], positives=[positive])


def _build_roc_chart(model: ScoreCurves) -> Chart:
    summary = f"AUC {format_value(model.get_estimate('auc'), 3)}"
    return _build_roc_axes(
        model.build_series(model.false_positive_rate, model.recall, summary), model.positives
    )


def _build_precision_recall_chart(model: ScoreCurves) -> Chart:
    counts = model.points.counts
    precision = counts.tp / (counts.tp + counts.fp)
    # The steps start at the first precision, so that the area under them is the average precision.
    heights = np.concatenate([precision[1:2], precision[1:]])
    line = Line(model.recall, heights, cutoffs=model.points.cutoffs, is_stepped=True)
    summary = f"Average precision {format_value(model.get_estimate('average_precision'), 3)}"
    series = Series([line], model.name, summary, [(model.recall, precision)])
    chance = ReferenceLine("Chance", (0, 1), (model.prevalence,) * 2)
    axes = Axis("Recall", (0, 1)), Axis("Precision", (0, 1))
    return Chart("Precision-recall curve", *axes, [series], [chance], model.positives)


def _build_gain_chart(model: ScoreCurves) -> Chart:
    series = model.build_series(
        model.depth, model.recall, f"Gini {format_value(model.get_estimate('gini'), 3)}"
    )
    references = [ReferenceLine("Ideal", (0, model.prevalence, 1), (0, 1, 1), ":"), CHANCE_DIAGONAL]
    y = Axis("Positives captured", (0, 1), is_percent=True)
    return Chart(
        "Cumulative gain", _DEPTH_AXIS, y, [series], references, model.positives, False, "lower right"
    )


def _build_lift_chart(model: ScoreCurves) -> Chart:
    depth, recall = model.depth, model.recall
    # Gain is linear across a tie but lift is not, so a grid fills the gaps. The line starts at
    # `_MIN_LIFT_DEPTH`, since a few top rows would otherwise set the scale.
    grid = np.union1d(np.linspace(_MIN_LIFT_DEPTH, 1, 199), depth[depth > _MIN_LIFT_DEPTH])
    cutoffs = model.points.cutoffs[depth.searchsorted(grid).clip(max=len(depth) - 1)]
    line = Line(grid, np.interp(grid, depth, recall) / grid, cutoffs=cutoffs)
    summary = f"Lift {format_value(np.interp(0.1, depth, recall) / 0.1, 2)} in the top 10%"
    series = Series([line], model.name, summary, [(depth, recall / depth)])
    y = Axis("Lift over the base rate", includes_zero=True)
    chance = ReferenceLine("Chance", (0, 1), (1, 1))
    return Chart("Cumulative lift", _DEPTH_AXIS, y, [series], [chance], model.positives)


def _build_ks_chart(model: ScoreCurves) -> Chart:
    tally, depth = model.tally, model.depth
    point, statistic = compute_ks_statistic(tally)
    gap = Line(
        np.full(2, (tally.tp[point] + tally.fp[point]) / tally.total),
        np.array([tally.fp[point] / tally.negatives, tally.tp[point] / tally.positives]),
        has_markers=True,
    )
    # The cutoff has a line of its own, so that the legend does not cover the gap.
    summary = f"KS {format_value(statistic, 3)}" + (
        f"\nat cutoff {tally.get_cutoff(point):.4g}" if point else ""
    )
    lines = [
        Line(depth, model.recall, cutoffs=model.points.cutoffs),
        Line(depth, model.false_positive_rate, linestyle="-."),
    ]
    series = Series([*lines, gap], model.name, summary, [(line.x, line.y) for line in lines])
    y = Axis("Positives (solid), negatives (dashed)", (0, 1), is_percent=True)
    return Chart(
        "KS chart", _DEPTH_AXIS, y, [series], [CHANCE_DIAGONAL], model.positives, False, "lower right"
    )


RANKING_CHARTS: Mapping[str, Callable[[ScoreCurves], Chart]] = frozendict(
    roc=_build_roc_chart,
    pr=_build_precision_recall_chart,
    gain=_build_gain_chart,
    lift=_build_lift_chart,
    ks=_build_ks_chart,
)


@suppress_float_warnings
def build_ranking_chart(kind: str, model: ScoreCurves) -> Chart:
    """Return the chart that `kind`, a key of `RANKING_CHARTS`, names."""
    return RANKING_CHARTS[kind](model)
