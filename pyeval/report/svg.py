"""The geometry of a `Chart` as SVG paths.

Paths are in a square of side `SIZE` that the browser stretches, so that text keeps its size at any width.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray
from pyeval.formatting.labels import truncate_label
from pyeval.plotting.chart import Axis, Bars, Chart, Line, Mark, Points
from pyeval.plotting.downsampling import downsample_curve

SIZE = 1000
_PADDING = 0.02
_SEGMENT_COUNT = 150
_MAX_TICK_INTERVALS = 7
_MAX_X_CATEGORY_TICKS = 5
_LINE_CLASSES = frozendict({"-": "line", "--": "line dashed", "-.": "line dash-dot", ":": "line dotted"})


class Scale(NamedTuple):
    """A linear map from an axis's values to path coordinates: `start` to 0, and `stop` to `SIZE`."""

    axis: Axis
    start: float
    stop: float

    @np.errstate(over="ignore")
    def project(self, values: Sequence[float] | Array) -> FloatArray:
        positions = (np.asarray(values, dtype=np.float64) - self.start) * (SIZE / (self.stop - self.start))
        return np.rint(positions.clip(-100 * SIZE, 100 * SIZE))


class Shape(NamedTuple):
    css_class: str
    path: str


def build_scales(chart: Chart) -> tuple[Scale, Scale]:
    """Return the horizontal and the vertical scale of `chart`. Vertical coordinates run from the top."""
    extents = [_get_extent(mark) for series in chart.series for mark in series.marks]
    x_values = [values for x, _ in extents for values in x]
    y_values = [values for _, y in extents for values in y]
    x_values += [np.asarray(line.x) for line in chart.reference_lines if line.x[0] == line.x[-1]]
    y_values += [np.asarray(line.y) for line in chart.reference_lines]
    top, bottom = _compute_range(chart.y, y_values)[:: 1 if chart.y.categories else -1]
    return Scale(chart.x, *_compute_range(chart.x, x_values)), Scale(chart.y, top, bottom)


def _get_extent(mark: Mark) -> tuple[list[FloatArray], list[FloatArray]]:
    match mark:
        case Line():
            return [mark.x], [mark.y, *(mark.band or ())]
        case Points():
            return [mark.x, *(mark.x_limits or ())], [mark.y, *(mark.y_limits or ())]
        case Bars():
            return [mark.edges], [np.append(mark.heights, 0) + mark.baseline]


def _compute_range(axis: Axis, arrays: Sequence[FloatArray]) -> tuple[float, float]:
    if axis.categories:
        return -0.5, len(axis.categories) - 0.5
    values = np.concatenate([*arrays, [0.0] if axis.includes_zero else []])
    values = values[np.abs(values) < 1e300]
    low, high = axis.limits or ((float(values.min()), float(values.max())) if len(values) else (0, 1))
    padding = _PADDING * (high - low) if high - low > 1e-12 * abs(high) + 1e-300 else 0.05 * (abs(high) or 1)
    return low - padding, high + padding


def build_ticks(scale: Scale, is_vertical: bool) -> list[tuple[float, str]]:
    """Return the position of each tick as a percentage of the axis, and its label."""
    values: Sequence[float]
    if categories := scale.axis.categories:
        step = 1 if is_vertical else math.ceil(len(categories) / _MAX_X_CATEGORY_TICKS)
        values = range(0, len(categories), step)
        labels = [truncate_label(category, 24) for category in categories[::step]]
    else:
        low, high = sorted([scale.start, scale.stop])
        exponent = math.floor(math.log10((high - low) / _MAX_TICK_INTERVALS))
        interval = next(
            m * 10.0**exponent
            for m in (1, 2, 5, 10)
            if (high - low) / (m * 10.0**exponent) <= _MAX_TICK_INTERVALS
        )
        values = [i * interval for i in range(math.ceil(low / interval), math.floor(high / interval) + 1)]
        labels = [f"{100 * v:z.10g}%" if scale.axis.is_percent else f"{v:z,.10g}" for v in values]
    return list(zip((scale.project(values) * 100 / SIZE).round(1).tolist(), labels, strict=True))


def iter_shapes(mark: Mark, x: Scale, y: Scale) -> Iterator[Shape]:
    """Yield the paths that draw `mark`, from back to front."""
    match mark:
        case Line():
            if mark.band is not None:
                low, high = (y.project(limit) for limit in mark.band)
                across = x.project(mark.x)
                is_defined = np.isfinite(across + low + high)
                lower, upper = (_list_vertices(across[is_defined], edge[is_defined]) for edge in (low, high))
                yield Shape("band", _format_path(np.concatenate([lower, upper[::-1]])))
            vertices = _list_vertices(x.project(mark.x), y.project(mark.y))
            yield Shape(_LINE_CLASSES[mark.linestyle], _format_path(vertices, mark.is_stepped))
            if mark.has_markers or len(vertices) == 1:
                yield Shape("dot", _format_segments(*vertices.T, *vertices.T))
        case Points():
            across, down = x.project(mark.x), y.project(mark.y)
            if mark.x_limits is not None:
                low, high = map(x.project, mark.x_limits)
                yield Shape("interval", _format_segments(low, down, high, down))
            if mark.y_limits is not None:
                low, high = map(y.project, mark.y_limits)
                yield Shape("interval", _format_segments(across, low, across, high))
            if mark.has_markers:
                yield Shape(
                    "dot muted" if mark.is_muted else "dot", _format_segments(across, down, across, down)
                )
        case Bars():
            heights = np.pad(np.nan_to_num(mark.heights).repeat(2), 1) + mark.baseline
            vertices = np.column_stack([x.project(mark.edges.repeat(2)), y.project(heights)])
            yield Shape("bars" if mark.is_filled else "line", _format_path(vertices))


def _list_vertices(x: FloatArray, y: FloatArray) -> FloatArray:
    return np.column_stack([x, y])[downsample_curve(x, y, _SEGMENT_COUNT)]


def _format_path(vertices: FloatArray, is_stepped: bool = False) -> str:
    if not len(vertices):
        return ""
    start, steps = vertices[0].astype(int).tolist(), np.diff(vertices, axis=0).astype(int)
    moves = steps[steps.any(axis=1)].tolist()
    path = "".join(f"v{dy}h{dx}" if is_stepped else f"l{dx} {dy}" for dx, dy in moves)
    return f"M{start[0]} {start[1]}{path}"


def _format_segments(*coordinates: FloatArray) -> str:
    """Return a path of separate segments from x1, y1, x2 and y2. With round caps, a short one is a dot."""
    rows = np.column_stack(coordinates)
    segments = rows[np.isfinite(rows).all(axis=1)].astype(int).tolist()
    return "".join(f"M{x1} {y1}l{x2 - x1 or 0.01} {y2 - y1}" for x1, y1, x2, y2 in segments)
