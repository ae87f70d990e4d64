"""Drawing a `HeatMap` with matplotlib."""

import math
import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pyeval.formatting.labels import escape_control_characters, truncate_label
from pyeval.formatting.numbers import UNDEFINED
from pyeval.formatting.r_layout import get_display_width
from pyeval.plotting.canvas import Properties, get_literal_properties, get_or_create_axes
from pyeval.plotting.chart import HeatMap

_MAX_ANNOTATED_CLASSES = 20
_MAX_SMALL_TABLE_CLASSES = 8
_MAX_TICKS = 40
_MAX_SHORT_LABEL_WIDTH = 4


def compute_heat_map_size(heat_map: HeatMap) -> tuple[float, float]:
    """Return the width and height in inches that fit `heat_map` and its labels."""
    side = min(3.4 + 0.28 * len(heat_map.names), 9) + 0.05 * _get_label_width(heat_map)
    return side + 1, side


def draw_heat_map(heat_map: HeatMap, ax: Axes | None = None) -> Axes:
    """Draw `heat_map` on `ax`, or on a new figure, and return the Axes."""
    label_width = _get_label_width(heat_map)
    # No character is wider than an em, so short labels need no measuring.
    margins = (3 + label_width, 3.5 + label_width, 3, 4) if label_width <= _MAX_SHORT_LABEL_WIDTH else None
    title_y = 1 if ax is None else None
    ax = get_or_create_axes(ax, compute_heat_map_size(heat_map), margins)
    values, class_count = heat_map.values, len(heat_map.names)
    maximum = float(np.nanmax(values, initial=0)) or 1
    image = ax.imshow(values, cmap="Blues", vmin=0, vmax=maximum)
    colorbar = ax.figure.colorbar(image, ax=ax, label=heat_map.quantity, shrink=0.8)
    if heat_map.is_percent:
        colorbar.formatter = PercentFormatter(1)
    elif maximum >= 1 and (values == np.rint(values)).all():
        colorbar.locator = MaxNLocator(6, integer=True)

    ticks = range(0, class_count, math.ceil(class_count / _MAX_TICKS))
    labels = [truncate_label(heat_map.names[tick]) for tick in ticks]
    font = get_literal_properties(*labels)
    font["fontsize"] = 10 if len(ticks) <= _MAX_ANNOTATED_CLASSES else 8
    rotation: Properties = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(ticks, labels, **(font | rotation if label_width * len(ticks) > 32 else font))
    ax.set_yticks(ticks, labels, **font)
    ax.set_ylabel(heat_map.row_title, **get_literal_properties(heat_map.row_title))
    ax.set_xlabel(heat_map.column_title, **get_literal_properties(heat_map.column_title))
    # matplotlib's own `wrap=` parses `$` as math, whatever `parse_math` is.
    title = textwrap.fill(escape_control_characters(heat_map.title), 30 + 2 * class_count)
    ax.set_title(title, y=title_y, **get_literal_properties(heat_map.title))
    ax.grid(False)
    if class_count <= _MAX_ANNOTATED_CLASSES:
        _annotate_cells(ax, heat_map, maximum)
    return ax


def _get_label_width(heat_map: HeatMap) -> int:
    return max(get_display_width(truncate_label(name)) for name in heat_map.names)


def _format_cell(value: float, is_percent: bool, is_small_table: bool) -> str:
    if math.isnan(value):
        return UNDEFINED
    if is_percent:
        text, resolution = (f"{value:.1%}", "0.1%") if is_small_table else (f"{value:.0%}", "1%")
        return f"<{resolution}" if value and not float(text[:-1]) else text
    return f"{value:,.0f}" if value.is_integer() or value >= 1000 else f"{value:.3g}"


def _annotate_cells(ax: Axes, heat_map: HeatMap, maximum: float) -> None:
    values = heat_map.values
    is_small_table = len(values) <= _MAX_SMALL_TABLE_CLASSES
    # In a large table the zeros would hide the confusions.
    texts = {
        index: _format_cell(float(value), heat_map.is_percent, is_small_table)
        for index, value in np.ndenumerate(values)
        if value or is_small_table
    }
    cell_points = 0.7 * ax.bbox.width * 72 / ax.figure.dpi / len(values)
    size = min(12, cell_points / (0.65 * max(map(len, texts.values()), default=1)))
    for (row, column), text in texts.items():
        color = "white" if values[row, column] > 0.6 * maximum else "black"
        ax.text(column, row, text, ha="center", va="center", color=color, size=size, in_layout=False)
