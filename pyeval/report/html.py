"""A report as one HTML page, with inline SVG charts and a script that only adds interaction."""

import base64
import hashlib
import json
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup, escape

from pyeval.formatting.labels import escape_control_characters, format_legend_entry, format_positive_classes
from pyeval.formatting.r_layout import get_display_width
from pyeval.plotting.chart import Chart, Line
from pyeval.report.cells import format_cells
from pyeval.report.document import Column, CutoffControl, Report, Table, TextColumn, convert_heat_map
from pyeval.report.script_data import (
    PAGE_DECIMALS,
    ArrayPool,
    ControlData,
    Track,
    build_control_data,
    iter_tracks,
)
from pyeval.report.svg import Scale, Shape, build_scales, build_ticks, iter_shapes

# Longer tables do without the markup that mutes their intervals, to keep the page small.
_MAX_STYLED_ROWS = 1000


class _SeriesView(NamedTuple):
    label: str
    css_class: str
    # The index in `Report.models`, or None if the series is not a model's.
    model: int | None
    shapes: Sequence[Shape]

    @property
    def swatch_class(self) -> str:
        """The CSS class of the legend's sample, which looks like the series' first line or bars."""
        classes = (shape.css_class for shape in self.shapes)
        return next((name for name in classes if name.startswith(("line", "bars"))), "line")


class _ChartView(NamedTuple):
    number: int
    series: Sequence[_SeriesView]
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    y_tick_width: int
    legend_title: str


class _PageBuilder:
    """Lays out charts and controls for the template, and collects the data that the script needs for them."""

    def __init__(self, models: Sequence[str]) -> None:
        self._models = models
        self._pool = ArrayPool()
        self._charts: list[dict[str, object]] = []
        self._controls: dict[int, ControlData] = {}

    def add_chart(self, chart: Chart) -> _ChartView:
        x, y = build_scales(chart)
        views: list[_SeriesView] = []
        tracks: list[list[Track]] = []
        for series, color in zip(chart.series, chart.assign_colors(self._models), strict=True):
            name = series.name if len(self._models) > 1 or series.name not in self._models else None
            views.append(
                _SeriesView(
                    format_legend_entry(name, series.summary.replace("\n", " ")),
                    f"color-{color}",
                    self._models.index(series.name) if series.name in self._models else None,
                    [shape for mark in series.marks for shape in iter_shapes(mark, x, y)],
                )
            )
            tracks.append(list(iter_tracks(series, x, y, self._pool)))
        self._charts.append(
            {"tracks": tracks, "cutoffRange": [x.start, x.stop] if chart.x.is_cutoff else None}
        )
        y_ticks = build_ticks(y, is_vertical=True)
        return _ChartView(
            len(self._charts) - 1,
            [*views, *_build_reference_views(chart, x, y)],
            build_ticks(x, is_vertical=False),
            y_ticks,
            max((get_display_width(label) for _, label in y_ticks), default=0),
            format_positive_classes(chart.positives) if len(chart.positives) > 1 else "",
        )

    def add_control(self, control: CutoffControl) -> ControlData:
        data = self._controls[self._models.index(control.model)] = build_control_data(control)
        return data

    def dump_json(self) -> Markup:
        data = {"arrays": self._pool.to_list(), "charts": self._charts, "controls": self._controls}
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        # Without "<", no label can close the script element or open a comment in it.
        return Markup(text.replace("<", "\\u003c"))


def render_html(report: Report) -> str:
    """Return `report` as one page that makes no request. Equal reports give equal text."""
    script = _read_asset("page.js")
    return _load_template().render(
        report=report,
        page=_PageBuilder(report.models),
        has_model_toggles=any(
            len({series.name for series in chart.series} & set(report.models)) > 1
            for chart in report.iter_charts()
            if isinstance(chart, Chart)
        ),
        style=Markup(_read_asset("page.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def render_notebook_frame(report: Report) -> str:
    """Return the page in a sandboxed frame, which isolates it from the notebook and other reports."""
    attributes = 'title="Classifier report" sandbox="allow-scripts" style="width:100%;height:48em;border:0"'
    return f'<iframe {attributes} srcdoc="{escape(render_html(report))}"></iframe>'


def _read_asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


@cache
def _load_template() -> Template:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # The template renders about once a process, so optimizing it would cost more than it saves.
        optimized=False,
        finalize=lambda value: escape_control_characters(value) if type(value) is str else value,
    )
    environment.filters["format_cells"] = lambda column: format_cells(column, PAGE_DECIMALS)
    environment.globals |= {
        "get_type_name": lambda value: type(value).__name__,
        "convert_heat_map": convert_heat_map,
        "render_rows": _render_rows,
        "rank_rows": _rank_rows,
        "zip": zip,
    }
    return environment.from_string(_read_asset("page.html"))


def _build_reference_views(chart: Chart, x: Scale, y: Scale) -> list[_SeriesView]:
    shapes_by_name: dict[str, list[Shape]] = {}
    for reference in chart.reference_lines:
        line = Line(np.asarray(reference.x), np.asarray(reference.y), linestyle=reference.linestyle)
        shapes_by_name.setdefault(reference.name, []).extend(iter_shapes(line, x, y))
    return [_SeriesView(name, "reference", None, shapes) for name, shapes in shapes_by_name.items()]


def _render_rows(table: Table) -> list[Markup]:
    """Return each row's markup. A template loop would be several times slower for 10,000 classes."""
    columns = []
    for index, column in enumerate(table.columns):
        is_text = isinstance(column, TextColumn)
        tag, attributes = (
            ("th", "") if index < table.key_count else ("td", ' class="text"' if is_text else "")
        )
        texts = [str(escape(text)) for text in format_cells(column, PAGE_DECIMALS)]
        if not is_text and table.row_count <= _MAX_STYLED_ROWS:
            texts = [re.sub(r"\(.*", r"<small>\g<0></small>", text) for text in texts]
        columns.append([f"<{tag}{attributes}>{text}</{tag}>" for text in texts])
    return [Markup(f"<tr>{''.join(cells)}</tr>") for cells in zip(*columns, strict=True)]


def _rank_rows(column: Column, first_row: int) -> str:
    """Return the sort rank of each unrounded value from `first_row` on, or -1 for NaN."""
    if isinstance(column, TextColumn):
        texts = column.values[first_row:]
        rank_by_text = {
            text: rank for rank, text in enumerate(sorted(dict.fromkeys(texts), key=_get_sort_key))
        }
        return " ".join(str(rank_by_text[text]) for text in texts)
    values = column.values[first_row:].astype(np.float64)
    return " ".join(
        map(str, np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1]).tolist())
    )


def _get_sort_key(text: str) -> tuple[float, list[str]]:
    """Order numbers by value, then other text with its digits by value: "2", "10", "a2", "a10"."""
    if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", text):
        return float(text), []
    return np.inf, [
        part.zfill(24) if part.isdecimal() else part for part in re.split(r"(\d+)", text.casefold())
    ]
