"""A report as plain data, which each renderer of this package turns into one format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pyeval.core.arrays import Array, FloatArray
from pyeval.plotting.chart import Chart, HeatMap, Limits
from pyeval.plotting.downsampling import CurvePoints

# "estimate" is rounded to suit its interval, "score" to 6 significant digits, and "cutoff" not at all.
type NumberFormat = Literal["estimate", "count", "percent", "p_value", "upper_bound", "score", "cutoff"]


@dataclass(frozen=True, eq=False)
class TextColumn:
    title: str
    values: Sequence[str]


@dataclass(frozen=True, eq=False)
class NumberColumn:
    """Numbers at full precision, with optional confidence limits. NaN is undefined."""

    title: str
    values: Array
    number_format: NumberFormat = "estimate"
    limits: Limits | None = None


type Column = TextColumn | NumberColumn


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length.

    Attributes
    ----------
    key_count : int
        The number of leading columns that identify a row. They repeat where a wide table is split.
    total_row_count : int
        The number of leading rows that cover all the data. Sorting leaves them first.
    is_sortable : bool
        Whether the page offers sorting and filtering.
    is_collapsed : bool
        Whether the page shows only the title until the reader opens it.
    """

    title: str
    columns: Sequence[Column]
    note: str = ""
    key_count: int = 1
    total_row_count: int = 0
    is_sortable: bool = False
    is_collapsed: bool = False

    @property
    def row_count(self) -> int:
        return len(self.columns[0].values)


@dataclass(frozen=True)
class Paragraph:
    """Plain sentences. A warning qualifies the results."""

    text: str
    is_warning: bool = False


@dataclass(frozen=True)
class Preformatted:
    """Fixed-width text, such as caret's report."""

    title: str
    text: str
    is_collapsed: bool = False


@dataclass(frozen=True)
class Properties:
    """Named texts, such as the options of the evaluation."""

    items: Sequence[tuple[str, str]]


@dataclass(frozen=True, eq=False)
class Cards:
    """A model's headline measures in large type, on the page only. `estimates` has a value for each label."""

    subtitle: str
    labels: Sequence[str]
    estimates: NumberColumn


@dataclass(frozen=True, eq=False)
class Charts:
    """Charts side by side."""

    charts: Sequence[Chart]


@dataclass(frozen=True, eq=False)
class CutoffControl:
    """One model's confusion matrix and measures at each cutoff that the page stores.

    Attributes
    ----------
    points : CurvePoints
        The cutoffs and counts. The model's `Series.cutoff_positions` align with them.
    measures : sequence of NumberColumn
        The measures at each of `points`.
    initial_cutoff, initial_index
        The index in `points` at which the page opens, and the user's own cutoff there, if any.
    classes : tuple of str
        The positive and the negative class.
    score_dtype : numpy.dtype
        The precision at which a cutoff is compared with the scores.
    is_lower_positive : bool
        Whether `score <= cutoff` is positive, so that the cutoffs ascend.
    """

    model: str
    points: CurvePoints
    measures: Sequence[NumberColumn]
    initial_cutoff: float | None
    initial_index: int
    classes: tuple[str, str]
    score_dtype: np.dtype[np.generic]
    is_lower_positive: bool = False


@dataclass(frozen=True, eq=False)
class CutoffExplorer:
    """Cutoff controls beside the charts that mark their cutoffs, on the page only."""

    controls: Sequence[CutoffControl]
    charts: Sequence[Chart]


@dataclass(frozen=True, eq=False)
class Alternatives:
    """Named groups of blocks, which the page shows one at a time. `selector` titles the choice."""

    selector: str
    blocks_by_name: Mapping[str, Sequence[Block]]


type Block = (
    Alternatives | Paragraph | Preformatted | Properties | Table | Cards | Charts | HeatMap | CutoffExplorer
)


@dataclass(frozen=True, eq=False)
class Section:
    """Blocks under a heading. `findings` are sentences about them for the report's summary."""

    title: str
    blocks: Sequence[Block]
    findings: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Report:
    """Sections in reading order. The order of `models` assigns their colours."""

    title: str
    sections: Sequence[Section]
    models: Sequence[str] = ()

    def iter_charts(self) -> Iterator[Chart | HeatMap]:
        """Yield every chart, in reading order."""
        for block in (block for section in self.sections for block in _flatten_blocks(section.blocks)):
            if isinstance(block, Charts | CutoffExplorer):
                yield from block.charts
            elif isinstance(block, HeatMap):
                yield block

    def iter_text_sections(self) -> Iterator[tuple[str, list[Paragraph | Preformatted | Properties | Table]]]:
        """Yield the title and blocks of each section for a format without charts. Heat maps become tables."""
        for section in self.sections:
            blocks = [
                convert_heat_map(block) if isinstance(block, HeatMap) else block
                for block in _flatten_blocks(section.blocks)
                if isinstance(block, Paragraph | Preformatted | Properties | Table | HeatMap)
            ]
            if blocks:
                yield section.title, blocks


def _flatten_blocks(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Alternatives):
            for alternative in block.blocks_by_name.values():
                yield from _flatten_blocks(alternative)
        else:
            yield block


def build_chart_selector(charts: Iterable[Chart]) -> Alternatives:
    """Return `charts` as alternatives, by their titles."""
    return Alternatives("Chart", {chart.title: [Charts([chart])] for chart in charts})


def convert_heat_map(heat_map: HeatMap) -> Table:
    """Return the values of `heat_map` as a table."""
    values: FloatArray = heat_map.values
    columns = [
        NumberColumn(name, column, "percent" if heat_map.is_percent else "count")
        for name, column in zip(heat_map.names, values.T, strict=True)
    ]
    note = f"Rows: {heat_map.row_title}. Columns: {heat_map.column_title}."
    return Table(heat_map.title, [TextColumn(heat_map.row_title, heat_map.names), *columns], note)
