"""Charts of estimates with intervals by category: classes, segments, periods or models."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray
from pyeval.plotting.chart import Axis, Chart, Line, Points, ReferenceLine, Series

# The part of the space between two categories over which their series are spread.
_DODGE_WIDTH = 0.6
_MAX_ERROR_BAR_PERIODS = 60


class Estimates(NamedTuple):
    """An estimate and its limits for each category."""

    estimate: FloatArray
    low: FloatArray
    high: FloatArray

    def take(self, indexes: Array) -> Estimates:
        """Return the categories at `indexes`."""
        return Estimates(*(values[indexes] for values in self))


def rank_worst_first(estimates: FloatArray, better: str | None, sizes: FloatArray) -> Array:
    """Return the indexes from the worst estimate to the best, then NaN. Ties put the larger first."""
    return np.lexsort([-sizes, -estimates if better == "lower" else estimates])


def _compute_offsets(series_count: int) -> FloatArray:
    return ((np.arange(series_count) + 0.5) / series_count - 0.5) * _DODGE_WIDTH


def build_forest_chart(
    title: str,
    measure: str,
    categories: Sequence[str],
    estimates: Mapping[str, Estimates],
    overall: float | None = None,
) -> Chart:
    """Return a row for each category, with an interval for each model. `overall` is that of all rows."""
    rows = np.arange(len(categories))
    offsets = _compute_offsets(len(estimates))
    series = [
        Series([Points(values.estimate, rows + offset, x_limits=(values.low, values.high))], name)
        for offset, (name, values) in zip(offsets, estimates.items(), strict=True)
    ]
    extent = (-0.5, len(categories) - 0.5)
    references = [] if overall is None else [ReferenceLine("All rows", (overall, overall), extent)]
    return Chart(
        title, Axis(measure), Axis("", categories=categories), series, references, legend_location="above"
    )


def build_trend_chart(
    title: str, measure: str, periods: Axis, estimates: Mapping[str, Estimates], overall: float | None = None
) -> Chart:
    """Return a line with intervals for each item of `estimates`, over the categories of `periods`."""
    x, series = np.arange(len(periods.categories), dtype=np.float64), []
    for offset, (name, values) in zip(_compute_offsets(len(estimates)) / 2, estimates.items(), strict=True):
        limits = values.low, values.high
        if len(x) > _MAX_ERROR_BAR_PERIODS:
            series.append(Series([Line(x, values.estimate, limits)], name))
        else:
            points = Points(x + offset, values.estimate, y_limits=limits)
            series.append(Series([Line(points.x, points.y), points], name))
    references = (
        [] if overall is None else [ReferenceLine("All rows", (-0.5, len(x) - 0.5), (overall, overall))]
    )
    return Chart(title, periods, Axis(measure), series, references, legend_location="above")


def build_fold_chart(models: Sequence[str], values: FloatArray, means: Estimates, measure: str) -> Chart:
    """Return each model's value in each fold, a row of `values`, below the mean with its interval."""
    rows = np.arange(len(models), dtype=np.float64)
    # The folds are spread vertically, so that equal values stay visible.
    heights = rows[:, None] + np.linspace(0.14, 0.32, values.shape[1])
    series = [
        Series([Points(values.ravel(), heights.ravel(), is_muted=True)], summary="One fold"),
        Series(
            [Points(means.estimate, rows, x_limits=(means.low, means.high))],
            summary="Mean, with its corrected 95% interval",
        ),
    ]
    return Chart("", Axis(measure), Axis("", categories=models), series, legend_location="above")
