"""The section that lists every measure of all rows, with the models side by side."""

import math
from collections.abc import Sequence

from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import Model
from pyeval.evaluation.reporting.columns import (
    LIMITS_NOTE,
    build_estimate_column,
    get_group_estimates,
    get_measure_title,
    get_model_title,
    get_row,
    group_by_output,
    list_scalar_blocks,
    stack_estimates,
)
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.report.document import Column, Section, Table, TextColumn
lazy from pyeval.evaluation.result import Evaluation

_UNDEFINED_ROW = (math.nan,) * 3


def build_measure_section(evaluation: Evaluation) -> Section:
    """Return a table for each type of output: a row for each measure, and a column for each model."""
    tables = [
        _build_table(f"Measures of {output}", models, evaluation.state.spec)
        for output, models in group_by_output(evaluation._models).items()
    ]
    return Section("Measures", [table for table in tables if table.row_count])


def _build_table(title: str, models: Sequence[Model], spec: EvaluationSpec) -> Table:
    blocks = {model: list_scalar_blocks(model, spec) for model in models}
    methods: dict[MeasureRequest, dict[str, None]] = {}
    for block in (block for model in models for block in blocks[model]):
        methods.setdefault(block.request, {})[block.values.method] = None
    columns: list[Column] = [TextColumn("Measure", list(map(get_measure_title, methods)))]
    for model in models:
        rows = {block.request: get_row(get_group_estimates(block), 0) for block in blocks[model]}
        estimates = stack_estimates(rows.get(request, _UNDEFINED_ROW) for request in methods)
        columns.append(build_estimate_column(get_model_title(model, spec), estimates))
    columns.append(TextColumn("Interval method", ["; ".join(names) for names in methods.values()]))
    return Table(title, columns, LIMITS_NOTE)
