"""The sections that compare segments with each other: gaps between them, and stability over periods."""

import numpy as np

from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.periods import find_period_position
from pyeval.evaluation.reporting.columns import (
    LIMITS_NOTE,
    build_estimate_column,
    get_measure_title,
    list_group_columns,
    list_group_names,
    stack_estimates,
)
from pyeval.evaluation.reporting.segment_charts import iter_trend_charts
from pyeval.formatting.numbers import UNDEFINED
from pyeval.plotting.interval_charts import Estimates
from pyeval.report.document import (
    Block,
    Column,
    NumberColumn,
    Section,
    Table,
    TextColumn,
    build_chart_selector,
)
lazy from pyeval.evaluation.result import Evaluation


def build_gap_section(evaluation: Evaluation) -> Section:
    """Return each model's highest segment minus its lowest, for the measures of fairness."""
    gaps, names = evaluation._gaps, [UNDEFINED, *list_group_names(evaluation._groups)]
    titles = [
        "Selection rate"
        if gap.measure == "selection_rate"
        else get_measure_title(MeasureRequest(gap.measure))
        for gap in gaps
    ]
    columns: list[Column] = [
        TextColumn("Model", [gap.model for gap in gaps]),
        TextColumn("Measure", titles),
        build_estimate_column("Gap", stack_estimates((gap.estimate, gap.low, gap.high) for gap in gaps)),
        TextColumn("Highest", [names[gap.highest_index or 0] for gap in gaps]),
        TextColumn("Lowest", [names[gap.lowest_index or 0] for gap in gaps]),
    ]
    note = f"The highest segment minus the lowest. The limits allow for choosing those two. {LIMITS_NOTE}"
    return Section(
        "Gaps between segments", [Table("Gaps between segments", columns, note, key_count=2)] if gaps else []
    )


def build_stability_section(evaluation: Evaluation, has_charts: bool) -> Section:
    """Return the PSI of each period's scores against the first period's."""
    groups, position = evaluation._groups, find_period_position(evaluation._groups)
    if not evaluation._stability or position is None:
        return Section("Stability", [])
    undefined = np.full(1 + len(groups), np.nan)
    values = {model.name: undefined.copy() for model in evaluation._score_models}
    for row in evaluation._stability:
        values[row.model][row.group_index] = row.psi
    blocks: list[Block] = []
    estimates = {name: Estimates(psi, undefined, undefined) for name, psi in values.items()}
    if has_charts and (charts := list(iter_trend_charts("PSI", estimates, groups))):
        blocks.append(build_chart_selector(charts))
    keys = [
        TextColumn(column.name, texts)
        for column, texts in zip(groups.columns, list_group_columns(groups), strict=True)
    ]
    columns: list[Column] = [
        *keys,
        *(NumberColumn(f"PSI of {name}", psi[1:]) for name, psi in values.items()),
    ]
    scope = " of the same segment" if len(keys) > 1 else ""
    note = (
        f"The population stability index against the first “{groups.columns[position].name}”{scope}, over "
        "its deciles. By convention, under 0.1 is stable and over 0.25 is a large shift. Small groups get "
        "high values by chance."
    )
    blocks.append(Table("Population stability", columns, note, key_count=len(keys), is_sortable=True))
    return Section("Stability", blocks)
