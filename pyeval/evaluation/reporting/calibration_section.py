"""The section on probabilities: calibration, and the net benefit of acting on them."""

from dataclasses import replace

import numpy as np

from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import CONFIDENCE_LEVEL
from pyeval.evaluation.reporting.columns import (
    LIMITS_NOTE,
    build_estimate_column,
    format_limits_note,
    get_measure_title,
    stack_estimates,
)
from pyeval.evaluation.score_model import ScoreModel
from pyeval.plotting.chart import overlay_charts
from pyeval.plotting.interval_charts import Estimates
from pyeval.report.document import Block, Charts, Column, NumberColumn, Section, Table, TextColumn
from pyeval.results.validation_charts import build_calibration_chart, build_decision_chart
from pyeval.stats.validation_tables import compute_decision_columns, estimate_calibration_statistics
lazy from pyeval.evaluation.result import Evaluation

_RISK_CUTOFFS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)


def build_calibration_section(evaluation: Evaluation, has_charts: bool) -> Section:
    """Return the calibration and the decision curve of each model whose scores can be probabilities."""
    models = [
        model
        for model in evaluation._score_models
        if model.prediction.tally.has_probabilities and model.prediction.tally.has_both_classes
    ]
    blocks: list[Block] = []
    if models and has_charts:
        charts = [build_calibration_chart(model.prediction, model.name) for model in models]
        if len(models) > 1:
            charts = [replace(chart, title=f"{chart.title} of {chart.series[0].name}") for chart in charts]
        decisions = overlay_charts([build_decision_chart(model.prediction, model.name) for model in models])
        blocks.append(Charts([*charts, decisions]))
    if models:
        blocks += [
            _build_calibration_table(models),
            _build_decision_table(models, evaluation.state.spec.cutoff),
        ]
    return Section("Calibration and decisions", blocks)


def _build_calibration_table(models: list[ScoreModel]) -> Table:
    statistics = [
        estimate_calibration_statistics(model.prediction.tally, CONFIDENCE_LEVEL) for model in models
    ]
    columns: list[Column] = [
        TextColumn("Measure", [get_measure_title(MeasureRequest(name)) for name in statistics[0]]),
        *(
            build_estimate_column(model.name, stack_estimates(intervals.values()))
            for model, intervals in zip(models, statistics, strict=True)
        ),
        TextColumn("Interval method", [interval.method for interval in statistics[0].values()]),
    ]
    reasons = [interval.reason.item() for intervals in statistics for interval in intervals.values()]
    return Table("Calibration statistics", columns, format_limits_note(reasons))


def _build_decision_table(models: list[ScoreModel], cutoff: float | None) -> Table:
    cutoffs = np.union1d(_RISK_CUTOFFS, [cutoff] if cutoff is not None and 0 < cutoff < 1 else [])
    columns: list[Column] = [NumberColumn("Risk cutoff", cutoffs, "cutoff")]
    curves = [compute_decision_columns(model.prediction.tally, cutoffs, CONFIDENCE_LEVEL) for model in models]
    for model, curve in zip(models, curves, strict=True):
        columns.append(
            build_estimate_column(model.name, Estimates(curve["net_benefit"], curve["low"], curve["high"]))
        )
    columns.append(NumberColumn("Treat all", curves[0]["treat_all"]))
    note = f"Treating no row has net benefit 0. {LIMITS_NOTE}"
    return Table("Net benefit", columns, note, is_collapsed=True)
