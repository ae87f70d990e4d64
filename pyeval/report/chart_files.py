"""A report's charts as SVG, PDF or PNG files, drawn with matplotlib."""

import io
import re
from collections import Counter
from collections.abc import Iterator

lazy from matplotlib.figure import Figure

from pyeval.plotting.chart import PALETTE, Chart, HeatMap
from pyeval.report.document import Report
lazy from pyeval.plotting.drawing import compute_figure_size, draw_chart
lazy from pyeval.plotting.heat_map import compute_heat_map_size, draw_heat_map

_DPI = 300
_MAX_STEM_LENGTH = 60
# Without these, each file would hold the time at which it was written.
_UNDATED_METADATA = frozendict(svg={"Date": None}, pdf={"CreationDate": None}, png={})


def render_chart_files(report: Report, chart_format: str) -> Iterator[tuple[str, bytes]]:
    """Yield a file name, made from the title, and the file's bytes for each chart of `report`."""
    stem_counts: Counter[str] = Counter()
    for chart in report.iter_charts():
        stem = "-".join(re.findall(r"[^\W_]+", chart.title.lower()))[:_MAX_STEM_LENGTH]
        stem_counts[stem] += 1
        suffix = f"_{stem_counts[stem]}" if stem_counts[stem] > 1 else ""
        output = io.BytesIO()
        figure = _draw_figure(chart, report)
        figure.savefig(output, format=chart_format, dpi=_DPI, metadata=_UNDATED_METADATA[chart_format])
        yield f"{stem}{suffix}.{chart_format}", output.getvalue()


def _draw_figure(chart: Chart | HeatMap, report: Report) -> Figure:
    if isinstance(chart, HeatMap):
        figure = Figure(compute_heat_map_size(chart), layout="constrained")
        draw_heat_map(chart, figure.add_subplot())
    else:
        figure = Figure(compute_figure_size(chart), layout="constrained")
        ax = figure.add_subplot()
        ax.set_prop_cycle(color=[PALETTE[index] for index in chart.assign_colors(report.models)] or PALETTE)
        draw_chart(chart, ax)
    return figure
