"""Charts as plain data. `drawing` renders them with matplotlib, and `pyeval.report` as SVG."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from pyeval.core.arrays import FloatArray

type LineStyle = Literal["-", "--", "-.", ":"]
type Limits = tuple[FloatArray, FloatArray]

# Okabe and Ito's palette, ordered by contrast on white. It suits the common forms of colour blindness.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#444444")


@dataclass(frozen=True)
class Axis:
    """One axis of a chart.

    Attributes
    ----------
    label : str
        The axis title.
    limits : tuple of float, optional
        The visible range, outside of which marks are clipped. By default it covers the data.
    is_percent : bool
        Whether 0.25 is shown as 25%.
    includes_zero : bool
        Whether an automatic range is extended to 0.
    categories : sequence of str
        Tick labels for the coordinates 0, 1, 2... A vertical axis lists them from the top.
    is_cutoff : bool
        Whether the coordinates are scores, so that the page marks the selected cutoff on this axis.
    """

    label: str
    limits: tuple[float, float] | None = None
    is_percent: bool = False
    includes_zero: bool = False
    categories: Sequence[str] = ()
    is_cutoff: bool = False


@dataclass(frozen=True, eq=False)
class Line:
    """A polyline with an optional band. Renderers skip non-finite points, and downsample long lines.

    Attributes
    ----------
    x, y : ndarray
        The vertices.
    band : tuple of ndarray, optional
        The lower and upper limit of `y` at each vertex.
    cutoffs : ndarray, optional
        The cutoff of each vertex, for `colorize=`.
    is_stepped : bool
        Whether each `y` holds over the interval that ends at its `x`.
    """

    x: FloatArray
    y: FloatArray
    band: Limits | None = None
    cutoffs: FloatArray | None = None
    linestyle: LineStyle = "-"
    is_stepped: bool = False
    has_markers: bool = False


@dataclass(frozen=True, eq=False)
class Points:
    """Markers with optional intervals. Muted points are small and grey."""

    x: FloatArray
    y: FloatArray
    x_limits: Limits | None = None
    y_limits: Limits | None = None
    has_markers: bool = True
    is_muted: bool = False


@dataclass(frozen=True, eq=False)
class Bars:
    """A histogram: bar `i` spans `edges[i]` to `edges[i + 1]`, and `baseline` to `baseline + heights[i]`.

    Where `heights` are scaled to fit another quantity's axis, `counts` holds the values to show on hover,
    and `label` names them.
    """

    edges: FloatArray
    heights: FloatArray
    baseline: float = 0
    counts: FloatArray | None = None
    label: str = ""
    is_filled: bool = True


type Mark = Line | Points | Bars


@dataclass(frozen=True, eq=False)
class Series:
    """Marks that share one colour and one legend entry.

    Attributes
    ----------
    marks : sequence of Line, Points or Bars
        Style keywords apply to the lines.
    name : str, optional
        The model's name, by which the page toggles the series.
    summary : str
        The rest of the legend entry, such as "AUC 0.834".
    cutoff_positions : sequence of (x, y)
        For each curve, its coordinates at every cutoff of the model's `CurvePoints`.
    """

    marks: Sequence[Mark]
    name: str | None = None
    summary: str = ""
    cutoff_positions: Sequence[tuple[FloatArray, FloatArray]] = ()


@dataclass(frozen=True, eq=False)
class ReferenceLine:
    """A grey line to compare the series with, such as chance. It does not affect an automatic `x` range."""

    name: str
    x: Sequence[float] | FloatArray
    y: Sequence[float] | FloatArray
    linestyle: LineStyle = "--"

    def has_vertices(self, x: object, y: object) -> bool:
        """Return whether this line has the vertices `x` and `y`."""
        return np.array_equal(np.array([self.x, self.y]), np.array([x, y]), equal_nan=True)


CHANCE_DIAGONAL = ReferenceLine("Chance", (0, 1), (0, 1))


@dataclass(frozen=True, eq=False)
class Chart:
    """Series on one pair of axes. `positives` names their positive classes."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
    reference_lines: Sequence[ReferenceLine] = ()
    positives: Sequence[str] = ()
    is_square: bool = False
    legend_location: Literal["best", "lower right", "upper left", "upper right", "above"] = "best"

    def assign_colors(self, models: Sequence[str]) -> list[int]:
        """Return each series' index in `PALETTE`: its model's position, or else its own."""
        indexes = [models.index(series.name) for series in self.series if series.name in models]
        if len(indexes) < len(self.series):
            indexes = list(range(len(self.series)))
        return [index % len(PALETTE) for index in indexes]


@dataclass(frozen=True, eq=False)
class HeatMap:
    """A square table of counts or proportions, with `names` along both axes."""

    title: str
    values: FloatArray
    names: Sequence[str]
    row_title: str
    column_title: str
    quantity: str
    is_percent: bool = False


def overlay_charts(charts: Sequence[Chart]) -> Chart:
    """Return the first chart with the series of all `charts`, and each distinct reference line once."""
    reference_lines: list[ReferenceLine] = []
    for line in (line for chart in charts for line in chart.reference_lines):
        if not any(line.has_vertices(other.x, other.y) for other in reference_lines):
            reference_lines.append(line)
    return replace(
        charts[0],
        x=_merge_axes([chart.x for chart in charts]),
        y=_merge_axes([chart.y for chart in charts]),
        series=[series for chart in charts for series in chart.series],
        reference_lines=reference_lines,
        positives=list(dict.fromkeys(positive for chart in charts for positive in chart.positives)),
    )


def _merge_axes(axes: Sequence[Axis]) -> Axis:
    limits = [limit for axis in axes for limit in axis.limits or ()]
    return replace(axes[0], limits=(min(limits), max(limits))) if limits else axes[0]
