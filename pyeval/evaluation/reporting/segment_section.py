"""The section on segments: a chart of each measure with its intervals, and a table for each model."""

from collections import defaultdict
from collections.abc import Iterator

from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.model import Model
from pyeval.evaluation.reporting.columns import (
    build_estimate_column,
    format_limits_note,
    format_row,
    get_group_estimates,
    get_measure_title,
    get_model_title,
    get_row,
    group_by_output,
    list_group_columns,
    list_group_names,
    list_scalar_blocks,
    to_inline_title,
)
from pyeval.evaluation.reporting.segment_charts import iter_segment_charts, rank_groups
from pyeval.evaluation.score_model import ScoreModel
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.report.document import (
    Alternatives,
    Block,
    Column,
    NumberColumn,
    Section,
    Table,
    TextColumn,
    build_chart_selector,
)
lazy from pyeval.evaluation.result import Evaluation


def build_segment_section(evaluation: Evaluation, has_charts: bool) -> Section:
    """Return the results by the groups of `by=`."""
    spec, groups = evaluation.state.spec, evaluation._groups
    models = [
        model
        for peers in group_by_output(evaluation._models).values()
        for model in peers
        if len(groups) and list_scalar_blocks(model, spec)
    ]
    if not models:
        return Section("Segments", [])
    blocks: list[Block] = []
    if has_charts:
        blocks_by_request = defaultdict(list)
        for model in models:
            for block in list_scalar_blocks(model, spec):
                blocks_by_request[block.request].append(block)
        charts = [
            chart for peers in blocks_by_request.values() for chart in iter_segment_charts(peers, groups)
        ]
        blocks.append(build_chart_selector(charts))
    tables = (_build_table(model, spec) for model in models)
    blocks.append(Alternatives("Table", {table.title: [table] for table in tables}))
    return Section("Segments", blocks, list(_describe_worst_segment(models[0], spec)))


def _describe_worst_segment(model: Model, spec: EvaluationSpec) -> Iterator[str]:
    block = list_scalar_blocks(model, spec)[0]
    order = rank_groups(block)
    if len(order) > 1 and block.request.measure.better:
        name, row_count = list_group_names(model.groups)[order[0] - 1], model.get_row_counts()[order[0]]
        measure, estimates = to_inline_title(get_measure_title(block.request)), get_group_estimates(block)
        _, low, high = row = get_row(estimates, order[0])
        caveat = (
            " That interval includes the value for all rows." if low <= estimates.estimate[0] <= high else ""
        )
        yield (
            f"Of {len(model.groups):,} segments, “{name}” (n = {row_count:,.0f}) has the worst {measure} for "
            f"“{get_model_title(model, spec)}”: {format_row(row)}.{caveat}"
        )


def _build_table(model: Model, spec: EvaluationSpec) -> Table:
    keys = [
        TextColumn(column.name, ["All rows" if position == 0 else "", *values])
        for position, (column, values) in enumerate(
            zip(spec.by, list_group_columns(model.groups), strict=True)
        )
    ]
    columns: list[Column] = [*keys, NumberColumn("Rows", model.get_row_counts(), "count")]
    if spec.weights is not None:
        columns.append(NumberColumn("Weight", model.get_total_weights(), "count"))
    if isinstance(model, ScoreModel):
        columns.append(
            NumberColumn(
                "Positive weight" if spec.weights else "Positives", model.get_positive_weights(), "count"
            )
        )
    blocks = list_scalar_blocks(model, spec)
    columns += [
        build_estimate_column(get_measure_title(block.request), get_group_estimates(block))
        for block in blocks
    ]
    if isinstance(model, ScoreModel) and spec.round_scores is not None:
        columns.append(NumberColumn("AUC off by at most", model.compute_auc_error_bounds(), "upper_bound"))
    note = format_limits_note(reason for block in blocks for reason in block.values.reason[0].tolist())
    title = f"Segments of {get_model_title(model, spec)}"
    if isinstance(model, LabelModel) and any(other.name == model.name for other in spec.class_scores):
        title += ", top class"
    elif (
        isinstance(model, LabelModel)
        and title.endswith(model.name)
        and any(other.name == model.name for other in spec.scores)
    ):
        title += ", as labels"
    return Table(title, columns, note, key_count=len(keys), total_row_count=1, is_sortable=True)
