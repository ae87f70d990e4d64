"""The values that the page's script looks up. The script computes no statistic, and formats no number.

`assets/page.js` declares the same structures as types.
"""

from collections.abc import Iterator, Sequence
from typing import TypedDict

import numpy as np

from pyeval.core.arrays import MAX_EXACT_INTEGER, Array, FloatArray
from pyeval.formatting.estimates import format_estimates
from pyeval.formatting.labels import escape_control_characters
from pyeval.formatting.numbers import UNDEFINED, format_count
from pyeval.plotting.chart import Axis, Bars, Limits, Line, Points, Series
from pyeval.report.cells import format_cells
from pyeval.report.document import CutoffControl
from pyeval.report.svg import Scale

PAGE_DECIMALS = 3
_MAX_HOVER_POINTS = 120


class Track(TypedDict):
    """Points that can be hovered. Positions and each field's texts are indexes into the `ArrayPool`."""

    x: int
    y: int
    fields: list[tuple[str, int]]
    followsCutoff: bool


class ControlData(TypedDict):
    """One `CutoffControl`, with cutoffs as text, since JSON has neither infinity nor 64-bit integers."""

    cutoffs: list[str]
    bounds: list[str]
    nextScores: list[str]
    cells: list[list[str]]
    precision: str
    sign: int
    initialIndex: int


class ArrayPool:
    """Arrays by index. Charts share arrays such as the recall, which is stored once."""

    def __init__(self) -> None:
        self._indexes: dict[tuple[object, ...], int] = {}

    def add(self, values: Sequence[object]) -> int:
        return self._indexes.setdefault(tuple(values), len(self._indexes))

    def to_list(self) -> list[tuple[object, ...]]:
        return list(self._indexes)


def iter_tracks(series: Series, x: Scale, y: Scale, pool: ArrayPool) -> Iterator[Track]:
    """Yield the hover points of `series`: those of its cutoffs if it has any, or else those of its marks."""

    def build_track(across: FloatArray, down: FloatArray, fields: list[tuple[str, list[str]]]) -> Track:
        positions = [
            pool.add([int(value) if value == value else None for value in scale.project(values).tolist()])
            for scale, values in ((x, across), (y, down))
        ]
        return Track(
            x=positions[0],
            y=positions[1],
            fields=[(escape_control_characters(label), pool.add(texts)) for label, texts in fields],
            followsCutoff=bool(series.cutoff_positions),
        )

    for across, down in series.cutoff_positions:
        yield build_track(across, down, [_format_field(x.axis, across), _format_field(y.axis, down)])
    markers = [mark for mark in series.marks if isinstance(mark, Points)]
    for mark in () if series.cutoff_positions else series.marks:
        if isinstance(mark, Line) and any(mark.y is points.y for points in markers):
            # The line only connects the markers, which have the intervals too.
            continue
        if isinstance(mark, Bars):
            bins = [f"{low:.4g} to {high:.4g}" for low, high in zip(mark.edges, mark.edges[1:], strict=False)]
            field = (
                _format_field(y.axis, np.abs(mark.heights))
                if mark.counts is None
                else (mark.label, [format_count(count) for count in mark.counts.tolist()])
            )
            centers = mark.edges[:-1] / 2 + mark.edges[1:] / 2
            yield build_track(centers, mark.baseline + mark.heights, [(x.axis.label, bins), field])
        elif isinstance(mark, Line) or mark.has_markers:
            x_limits, y_limits = (
                (mark.x_limits, mark.y_limits) if isinstance(mark, Points) else (None, mark.band)
            )
            # Points on a category axis are all kept, since each is a segment or class.
            step = 1 if x.axis.categories or y.axis.categories else -(-len(mark.x) // _MAX_HOVER_POINTS) or 1
            rows = slice(None, None, step)
            fields = [
                _format_field(x.axis, mark.x, x_limits, rows),
                _format_field(y.axis, mark.y, y_limits, rows),
            ]
            yield build_track(mark.x[rows], mark.y[rows], fields[::-1] if y.axis.categories else fields)


def _format_field(
    axis: Axis, values: FloatArray, limits: Limits | None = None, rows: slice = slice(None)
) -> tuple[str, list[str]]:
    values = values[rows]
    if axis.categories:
        return axis.label, [escape_control_characters(axis.categories[round(v)]) for v in values.tolist()]
    if limits is not None:
        return axis.label, format_estimates(values, (limits[0][rows], limits[1][rows]), PAGE_DECIMALS)
    spec = ".1%" if axis.is_percent else ".4g" if axis.is_cutoff else f"z.{PAGE_DECIMALS}f"
    return axis.label, [format(value, spec) if value == value else UNDEFINED for value in values.tolist()]


def build_control_data(control: CutoffControl) -> ControlData:
    """Return the cutoffs of `control`, and the text of its four counts and its measures at each."""
    points, sign = control.points, -1 if control.is_lower_positive else 1
    counts = [points.counts.tp, points.counts.fp, points.counts.fn, points.counts.tn]
    precision = _get_precision(control)
    cutoffs = points.cutoffs
    if precision == "float64":
        cutoffs = sign * _shorten_cutoffs(sign * cutoffs, sign * points.next_scores) + 0.0
    texts = _format_cutoffs(cutoffs)
    # A cutoff from `bounds[i]` to `nextScores[i]`, exclusive, selects point `i`.
    bounds = [
        bound if bound != text else ""
        for bound, text in zip(_format_cutoffs(points.cutoffs), texts, strict=True)
    ]
    return ControlData(
        cutoffs=texts,
        bounds=bounds,
        nextScores=_format_cutoffs(points.next_scores[:-1]),
        cells=[
            *([format_count(count) for count in values.tolist()] for values in counts),
            *(format_cells(column, PAGE_DECIMALS) for column in control.measures),
        ],
        precision=precision,
        sign=sign,
        initialIndex=control.initial_index,
    )


def _get_precision(control: CutoffControl) -> str:
    """Return the type in which the script can compare a cutoff with the scores, or "" if it has none."""
    dtype, scores = control.score_dtype, control.points.cutoffs[1:]
    if dtype.kind == "f":
        return dtype.name if dtype.name in ("float32", "float64") else ""
    return "float64" if np.abs(scores).max() < MAX_EXACT_INTEGER else ""


def _format_cutoffs(cutoffs: Array) -> list[str]:
    return [str(cutoff).removesuffix(".0").replace("inf", "Infinity") for cutoff in cutoffs.tolist()]


@np.errstate(all="ignore")
def _shorten_cutoffs(cutoffs: FloatArray, next_scores: FloatArray) -> FloatArray:
    """Return for each descending cutoff a number with few digits that selects the same rows.

    >>> _shorten_cutoffs(np.array([0.87654321, 0.35]), np.array([0.35, 0.35])).tolist()
    [0.876, 0.35]
    """
    lower_bounds = np.append(next_scores[:-1], -np.inf)
    shortened, is_done = cutoffs.copy(), np.zeros(len(cutoffs), dtype=bool)
    for decimals in range(PAGE_DECIMALS, 16):
        rounded = np.round(cutoffs, decimals)
        candidates = np.where(rounded > cutoffs, np.round(rounded - 10.0**-decimals, decimals), rounded)
        is_valid = ~is_done & (candidates > lower_bounds) & (candidates <= cutoffs)
        shortened[is_valid] = candidates[is_valid]
        is_done |= is_valid
    return shortened
