"""The section on a score for each class: the worst classes' curves, calibration, and a table by class."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pyeval.core.arrays import Array
from pyeval.evaluation.class_score_model import ClassScoreModel
from pyeval.evaluation.model import CONFIDENCE_LEVEL
from pyeval.evaluation.reporting.columns import (
    build_estimate_column,
    format_limits_note,
    get_measure_title,
    get_size_title,
    stack_estimates,
)
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.formatting.labels import format_legend_entry
from pyeval.formatting.r_numbers import format_label
from pyeval.plotting.chart import Chart, overlay_charts
from pyeval.plotting.downsampling import downsample_tally
from pyeval.plotting.interval_charts import rank_worst_first
from pyeval.plotting.ranking_charts import ScoreCurves, build_ranking_chart
from pyeval.report.document import Block, Charts, Column, NumberColumn, Section, Table, TextColumn
from pyeval.results.validation_charts import build_calibration_chart
from pyeval.stats.intervals import estimate_interval
lazy from pyeval.evaluation.result import Evaluation

_MAX_CURVE_COUNT = 5
_CURVE_POINT_COUNT = 400


def build_class_score_section(evaluation: Evaluation, has_charts: bool) -> Section:
    """Return the results for each class's scores against the rest."""
    blocks: list[Block] = []
    for model in evaluation._class_score_models:
        order, table = _build_class_table(model, evaluation.state.spec)
        if has_charts:
            blocks.append(Charts(list(_iter_charts(model, order))))
        blocks.append(table)
    return Section("Class scores", blocks)


def _build_class_table(model: ClassScoreModel, spec: EvaluationSpec) -> tuple[Array, Table]:
    """Return the classes from the worst to the best on the first measure, and their table."""
    scores = model.prediction.tally
    requests = [
        request for request in model.select_measures(spec.measures) if model.get_classes(request) != (None,)
    ]
    sizes, rows = [], []
    # One class at a time and for all rows only, where the long table would compute every group's too.
    for index in range(len(scores.levels)):
        tally = scores.get_rows(index).build_tally()
        sizes.append(tally.positives)
        rows.append(
            [
                estimate_interval(
                    request.measure, tally, options=request.options, confidence_level=CONFIDENCE_LEVEL
                )
                for request in requests
            ]
        )
    estimates = [stack_estimates(intervals) for intervals in zip(*rows, strict=True)]
    order = np.arange(len(sizes))
    if requests:
        order = rank_worst_first(estimates[0].estimate, requests[0].measure.better, np.array(sizes))
    columns: list[Column] = [
        TextColumn("Class", [format_label(scores.levels[index]) for index in order]),
        NumberColumn(get_size_title(spec), np.array(sizes)[order], "count"),
        *(
            build_estimate_column(get_measure_title(request), values.take(order))
            for request, values in zip(requests, estimates, strict=True)
        ),
    ]
    reasons = (interval.reason.item() for row in rows for interval in row)
    note = f"Each class against the rest. {format_limits_note(reasons)}"
    return order, Table(f"Scores by class: {model.name}", columns, note, is_sortable=True)


def _iter_charts(model: ClassScoreModel, order: Array) -> Iterator[Chart]:
    scores, curves = model.prediction.tally, []
    for index in order[:_MAX_CURVE_COUNT].tolist():
        if (tally := scores.get_rows(index).build_tally()).has_both_classes:
            curves.append(
                ScoreCurves(
                    tally, downsample_tally(tally, _CURVE_POINT_COUNT), format_label(scores.levels[index])
                )
            )
    scope = "by class" if len(order) <= _MAX_CURVE_COUNT else f"of the {len(curves)} worst classes"
    for kind in ("roc", "pr") if curves else ():
        chart = overlay_charts([build_ranking_chart(kind, curve) for curve in curves])
        # A series' `name` is a model's, so each class goes into the summary.
        series = [
            replace(item, name=None, summary=format_legend_entry(item.name, item.summary))
            for item in chart.series
        ]
        yield replace(chart, title=f"{chart.title} {scope}: {model.name}", series=series)
    if (
        model.prediction.has_probabilities
        and (top_label := model.prediction.top_label).tally.has_both_classes
    ):
        chart = build_calibration_chart(top_label, model.name)
        yield replace(chart, title=f"Calibration of the top class: {model.name}")
