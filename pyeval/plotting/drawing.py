"""Drawing a `Chart` with matplotlib. Charts drawn on the same Axes are overlaid."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from pyeval.core.arrays import FloatArray
from pyeval.formatting.labels import format_legend_entry, format_positive_classes, truncate_label
from pyeval.plotting.canvas import Properties, get_literal_properties, get_or_create_axes
from pyeval.plotting.chart import Axis, Bars, Chart, Line, Points, ReferenceLine, Series
from pyeval.plotting.downsampling import downsample_curve

_AXIS_PADDING = 0.02
_MARGINS = (5.6, 4, 2, 2.6)
_MAX_X_TICKS = 12


@dataclass
class _AxesState:
    """State shared by the charts on one Axes. It holds no artist, which would keep the Axes alive."""

    positives: dict[str, None] = field(default_factory=dict)
    reference_lines: list[ReferenceLine] = field(default_factory=list)
    limits: dict[str, tuple[float, float]] = field(default_factory=dict)


_STATES: WeakKeyDictionary[Axes, _AxesState] = WeakKeyDictionary()


def draw_chart(
    chart: Chart,
    ax: Axes | None = None,
    *,
    colorize: bool = False,
    style: Mapping[str, object] = frozendict(),
) -> Axes:
    """Draw `chart` on `ax`, or on a new figure, and return the Axes.

    `colorize` colours lines by their cutoffs. `style` holds matplotlib's line properties.
    """
    # A fixed position saves matplotlib from measuring the ticks, which on a new figure are below the Axes.
    title_y = 1 if ax is None else None
    if ax is None:
        has_fixed_margins = not (chart.x.categories or chart.y.categories or colorize)
        ax = get_or_create_axes(None, compute_figure_size(chart), _MARGINS if has_fixed_margins else None)
    if not ax.has_data():
        _STATES.pop(ax, None)
    state = _STATES.setdefault(ax, _AxesState())
    properties: Properties = {}
    # One at a time, so that a later `ls` replaces an earlier `linestyle`.
    for name, value in style.items():
        properties |= normalize_kwargs({name: value}, Line2D)
    for series in chart.series:
        _draw_series(ax, series, colorize, properties)
    for line in chart.reference_lines:
        _draw_reference_line(ax, line, state)
    ax.set_title(chart.title, y=title_y, **get_literal_properties(chart.title))
    _configure_axis(ax, "x", chart.x, state)
    _configure_axis(ax, "y", chart.y, state)
    if chart.is_square:
        ax.set_box_aspect(1)
    ax.grid(color="0.92", linewidth=0.6)
    ax.set_axisbelow(True)
    state.positives |= dict.fromkeys(chart.positives)
    _draw_legend(ax, chart, format_positive_classes(list(state.positives)))
    return ax


def compute_figure_size(chart: Chart) -> tuple[float, float]:
    """Return the width and height in inches that fit `chart`."""
    if chart.y.categories:
        return 6.4, 1.7 + len(chart.y.categories) * (0.5 if len(chart.y.categories) <= 8 else 0.25)
    return (7.5, 4.2) if chart.x.categories else (5.2, 4.6)


def _draw_series(ax: Axes, series: Series, colorize: bool, style: Properties) -> None:
    label = format_legend_entry(series.name, series.summary)
    # matplotlib hides a label that starts with an underscore, unless a zero-width space comes first.
    style = {"label": f"\u200b{label}" if label.startswith("_") else label, **style}
    for mark in series.marks:
        match mark:
            case Line():
                color = _draw_line(ax, mark, colorize, style)
            case Points():
                color = _draw_points(ax, mark, style)
            case Bars():
                color = _draw_bars(ax, mark, style)
        style = {**style, "color": color, "label": "_nolegend_"}


def _draw_line(ax: Axes, line: Line, colorize: bool, style: Properties) -> object:
    indexes = downsample_curve(line.x, line.y)
    x, y = line.x[indexes], line.y[indexes]
    defaults: Properties = {"drawstyle": "steps-pre" if line.is_stepped else "default"}
    if line.has_markers or len(x) == 1:
        defaults |= {"marker": "o", "markersize": 4}
    if colorize and line.cutoffs is not None and len(x) > 1:
        corners = np.column_stack([x[:-1], y[1:] if line.is_stepped else y[:-1]])
        vertices = np.column_stack([x, y])
        segments = np.stack([vertices[:-1], corners, vertices[1:]], axis=1)
        _draw_colored_segments(ax, segments, np.asarray(line.cutoffs[indexes][1:], dtype=np.float64))
        defaults |= {"color": "0.3", "linewidth": 0.5}
    # A line that is not solid differs on purpose from the other lines of its series.
    overrides: Properties = {} if line.linestyle == "-" else {"linestyle": line.linestyle}
    color = ax.plot(x, y, **(defaults | style | overrides))[0].get_color()
    if line.band is not None:
        low, high = line.band
        indexes = np.union1d(downsample_curve(line.x, low), downsample_curve(line.x, high))
        ax.fill_between(line.x[indexes], low[indexes], high[indexes], color=color, alpha=0.2, linewidth=0)
    return color


def _draw_colored_segments(ax: Axes, segments: FloatArray, cutoffs: FloatArray) -> None:
    """Draw `segments` in the colours of `cutoffs`. The curves on one Axes share one scale and colour bar."""
    finite = cutoffs[np.isfinite(cutoffs)]
    values = np.clip(cutoffs, finite.min(), finite.max()) if len(finite) else np.sign(cutoffs)
    first = next((collection for collection in ax.collections if collection.get_gid() == "cutoffs"), None)
    norm = Normalize(values.min(), values.max()) if first is None else first.norm
    collection = LineCollection(
        list(segments), linewidth=2.5, capstyle="round", zorder=3, gid="cutoffs", norm=norm, array=values
    )
    ax.add_collection(collection)
    if first is None:
        ax.figure.colorbar(collection, ax=ax, label="Cutoff", shrink=0.8)
    else:
        low, high = first.get_clim()
        first.set_clim(min(low, values.min()), max(high, values.max()))


def _draw_points(ax: Axes, points: Points, style: Properties) -> object:
    defaults: Properties = {"color": "0.55", "markersize": 3} if points.is_muted else {"markersize": 5}
    style = defaults | {"marker": "o", "linestyle": ""} | style
    if points.has_markers:
        style["color"] = ax.plot(points.x, points.y, **style)[0].get_color()
    properties: Properties = {"color": style.get("color"), "linewidth": 1.2, "alpha": 0.6}
    if points.x_limits is not None:
        ax.hlines(points.y, *points.x_limits, **properties)
    if points.y_limits is not None:
        ax.vlines(points.x, *points.y_limits, **properties)
    return style.get("color")


def _draw_bars(ax: Axes, bars: Bars, style: Properties) -> object:
    # An empty line takes the next colour of the cycle that lines use.
    color = style.get("color") or ax.plot([], [])[0].get_color()
    ax.stairs(
        bars.baseline + bars.heights,
        bars.edges,
        baseline=bars.baseline,
        fill=bars.is_filled,
        color=color,
        alpha=0.45 if bars.is_filled else 1,
        label=style["label"],
    )
    return color


def _draw_reference_line(ax: Axes, line: ReferenceLine, state: _AxesState) -> None:
    """Draw `line` once, however many models are drawn on `ax`."""
    same_name_lines = [other for other in state.reference_lines if other.name == line.name]
    if any(line.has_vertices(other.x, other.y) for other in same_name_lines):
        return
    state.reference_lines.append(line)
    label = "_nolegend_" if same_name_lines else line.name
    ax.plot(line.x, line.y, line.linestyle, color="0.5", linewidth=1, zorder=1, label=label, gid=line.name)


def _configure_axis(ax: Axes, name: str, axis: Axis, state: _AxesState) -> None:
    target = ax.xaxis if name == "x" else ax.yaxis
    target.set_label_text(axis.label, **get_literal_properties(axis.label))
    if axis.is_percent:
        target.set_major_formatter(PercentFormatter(1))
    if axis.categories:
        count = len(axis.categories)
        ticks = range(0, count, -(-count // _MAX_X_TICKS) if name == "x" else 1)
        labels = [truncate_label(axis.categories[tick]) for tick in ticks]
        rotation: Properties = (
            {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if name == "x" else {}
        )
        target.set_ticks(ticks, labels, **get_literal_properties(*labels), **rotation)
        ax.set(**{f"{name}lim": (-0.5, count - 0.5) if name == "x" else (count - 0.5, -0.5)})
    elif axis.limits is not None:
        limits = (*axis.limits, *state.limits.get(name, ()))
        low, high = state.limits[name] = min(limits), max(limits)
        padding = _AXIS_PADDING * (high - low) or 0.5
        ax.set(**{f"{name}lim": (low - padding, high + padding)})
    elif axis.includes_zero:
        ax.update_datalim([(0, 0)], updatex=name == "x", updatey=name == "y")
        ax.autoscale(axis="x" if name == "x" else "y")


def _draw_legend(ax: Axes, chart: Chart, title: str) -> None:
    # Reference lines have a `gid`, and are listed last.
    entries = sorted(zip(*ax.get_legend_handles_labels(), strict=True), key=lambda e: bool(e[0].get_gid()))
    if not entries and not title:
        return
    size = "small" if len(entries) <= 10 else "x-small"
    location: Properties = {"loc": chart.legend_location}
    if chart.legend_location == "above":
        location = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 3, "frameon": False}
        padding = 24 + 14 * (bool(title) + (len(entries) - 1) // 3)
        ax.set_title(chart.title, pad=padding, **get_literal_properties(chart.title))
    legend = ax.legend(
        [handle for handle, _ in entries],
        [label for _, label in entries],
        title=title or None,
        fontsize=size,
        title_fontsize=size,
        alignment="left",
        **location,
    )
    for text in (*legend.get_texts(), legend.get_title()):
        text.set(**get_literal_properties(text.get_text()))
