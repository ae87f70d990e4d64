"""Charts of a measure by segment: a trend where the segments are periods, and otherwise the worst first."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pyeval.core.arrays import Array
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.long_table import MeasureBlock
from pyeval.evaluation.periods import find_period_position
from pyeval.evaluation.reporting.columns import (
    get_group_estimates,
    get_measure_title,
    list_group_columns,
    list_group_names,
)
from pyeval.formatting.r_numbers import format_label
from pyeval.plotting.chart import PALETTE, Axis, Chart
from pyeval.plotting.interval_charts import Estimates, build_forest_chart, build_trend_chart, rank_worst_first

_MAX_FOREST_SEGMENTS = 20
_MAX_TREND_POINTS = 400
# Numbers are as often identifiers as periods, so only a column with such a name is drawn as a trend.
_PERIOD_NAME = re.compile("year|quarter|month|week|day|hour|date|time|period|vintage", re.IGNORECASE)


def rank_groups(block: MeasureBlock) -> Array:
    """Return the groups that have an estimate, worst first, by their index in the block's values."""
    estimates = get_group_estimates(block).estimate[1:]
    order = rank_worst_first(estimates, block.request.measure.better, block.model.get_row_counts()[1:])
    return order[~np.isnan(estimates[order])] + 1


def iter_segment_charts(peers: Sequence[MeasureBlock], groups: Groups) -> Iterator[Chart]:
    """Yield the charts of one measure. `peers` holds its values for each model."""
    title = get_measure_title(peers[0].request)
    estimates = {block.model.name: get_group_estimates(block) for block in peers}
    if trends := list(iter_trend_charts(title, estimates, groups)):
        yield from trends
        return
    order, names = rank_groups(peers[0])[:_MAX_FOREST_SEGMENTS], list_group_names(groups)
    if not len(order):
        return
    scope = "by " + " and ".join(column.name for column in groups.columns)
    if len(groups) > _MAX_FOREST_SEGMENTS:
        extreme = "worst" if peers[0].request.measure.better else "lowest"
        model = f" for {peers[0].model.name}" if len(peers) > 1 else ""
        scope += f": the {len(order)} {extreme} of {len(groups):,}{model}"
    series = {name: values.take(order) for name, values in estimates.items()}
    yield build_forest_chart(
        f"{title} {scope}", title, [names[i - 1] for i in order], series, _get_overall(estimates)
    )


def iter_trend_charts(measure: str, estimates: Mapping[str, Estimates], groups: Groups) -> Iterator[Chart]:
    """Yield charts over the periods, with a line for each model, or for each value of any other columns."""
    position = find_period_position(groups)
    if position is None:
        return
    name, levels = (
        groups.columns[position].name,
        [level for level in groups._levels[position] if level is not None],
    )
    other_columns = [texts for index, texts in enumerate(list_group_columns(groups)) if index != position]
    segments = [" / ".join(texts) for texts in zip(*other_columns, strict=True)] or [""] * len(groups)
    is_period = isinstance(levels[0], str) or _PERIOD_NAME.search(name)
    if not is_period or len(set(segments)) > len(PALETTE) or len(groups) > _MAX_TREND_POINTS:
        return
    indexes = {
        (segment, key[position]): i
        for i, (segment, key) in enumerate(zip(segments, groups.keys, strict=True), 1)
    }

    def take_line(values: Estimates, segment: str) -> Estimates:
        padded = Estimates(*(np.append(array, np.nan) for array in values))
        return padded.take(np.array([indexes.get((segment, level), -1) for level in levels]))

    axis = Axis(name, categories=list(map(format_label, levels)))
    if not other_columns:
        lines = {model: take_line(values, "") for model, values in estimates.items()}
        yield build_trend_chart(f"{measure} by {name}", measure, axis, lines, _get_overall(estimates))
        return
    for model, values in estimates.items():
        lines = {segment: take_line(values, segment) for segment in dict.fromkeys(segments)}
        yield build_trend_chart(
            f"{measure} of {model} by {name}", measure, axis, lines, _get_overall({model: values})
        )


def _get_overall(estimates: Mapping[str, Estimates]) -> float | None:
    """Return the value for all rows, if there is one model and its value is defined."""
    first, *others = (float(values.estimate[0]) for values in estimates.values())
    return first if not others and math.isfinite(first) else None
