"""The section on how scores rank: the cutoff control with its curves, suggested cutoffs and deciles."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pyeval.core.arrays import suppress_float_warnings
from pyeval.core.class_tally import ClassTally
from pyeval.core.score_tally import ScoreTally
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import CONFIDENCE_LEVEL
from pyeval.evaluation.reporting.columns import get_measure_title, list_scalar_blocks
from pyeval.evaluation.score_model import ScoreModel
from pyeval.evaluation.score_summary import CUTOFF_MEASURES, suggest_cutoffs
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.formatting.r_numbers import format_label
from pyeval.measures.lookup import compute_value
from pyeval.plotting.chart import overlay_charts
from pyeval.plotting.downsampling import CurvePoints, downsample_tally
from pyeval.plotting.ranking_charts import RANKING_CHARTS, ScoreCurves, build_ranking_chart
from pyeval.report.document import (
    Alternatives,
    Block,
    Column,
    CutoffControl,
    CutoffExplorer,
    NumberColumn,
    NumberFormat,
    Section,
    Table,
    TextColumn,
)
from pyeval.results.validation_charts import build_distribution_chart
from pyeval.stats.intervals import estimate_interval
from pyeval.stats.score_bins import compute_gains_columns
lazy from pyeval.evaluation.result import Evaluation

type CutoffRows = list[dict[str, object]]

# A stored cutoff takes about 300 bytes of the page, so the models share this many.
_TOTAL_CUTOFF_COUNT = 3000
_MAX_CUTOFF_COUNT = 2100
_MIN_CUTOFF_COUNT = 32
_MAX_DISTRIBUTION_CHARTS = 4
_DECILE_COLUMNS: frozendict[str, tuple[str, NumberFormat]] = frozendict(
    {
        "max_score": ("Highest score", "score"),
        "min_score": ("Lowest score", "score"),
        "rows": ("Rows", "count"),
        "events": ("Positives", "count"),
        "rate": ("Rate", "percent"),
        "lift": ("Lift", "estimate"),
        "cumulative_capture": ("Cumulative capture", "percent"),
        "cumulative_lift": ("Cumulative lift", "estimate"),
        "ks": ("KS", "estimate"),
    }
)


def build_curve_section(evaluation: Evaluation, has_charts: bool) -> Section:
    """Return the cutoff controls with the ranking charts, the suggested cutoffs, and the decile tables."""
    spec, models = evaluation.state.spec, evaluation._score_models
    suggestions = {model: rows for model in models if (rows := suggest_cutoffs(model.prediction))}
    blocks: list[Block] = []
    if suggestions and has_charts:
        blocks.append(_build_explorer(suggestions, spec))
    tables = {model.name: [_build_decile_table(model, spec)] for model in models}
    for model, rows in suggestions.items():
        tables[model.name].insert(0, _build_cutoff_table(model.name, rows, spec))
    if tables:
        blocks.append(Alternatives("Tables of", tables))
    return Section("Cutoffs and curves" if has_charts else "Cutoffs and deciles", blocks)


def _build_explorer(suggestions: dict[ScoreModel, CutoffRows], spec: EvaluationSpec) -> CutoffExplorer:
    requested = [
        request for request in spec.measures or () if not request.measure.needs_scores and not request.average
    ]
    requests = list(dict.fromkeys([*map(MeasureRequest, (*CUTOFF_MEASURES, "f1")), *requested]))
    budget = _TOTAL_CUTOFF_COUNT * 12 // (len(requests) + 6) // len(suggestions)
    point_count = min(max(budget, _MIN_CUTOFF_COUNT), _MAX_CUTOFF_COUNT)
    controls, curves = [], []
    for model, rows in suggestions.items():
        prediction, tally = model.prediction, model.prediction.tally
        cutoffs: list[float] = [row["cutoff"] for row in rows]  # type: ignore[misc]
        if spec.cutoff is not None:
            cutoffs.insert(0, spec.cutoff)
        points = downsample_tally(tally, point_count, cutoffs)
        negative = next(level for level in prediction.levels if level != prediction.positive)
        classes = format_label(prediction.positive), format_label(negative)
        # Comparing in the scores' own type selects the same rows as `Prediction.confusion_matrix`.
        initial_index = ScoreTally(
            points.cutoffs[1:].astype(tally.scores.dtype), *points.counts[:2], direction=tally.direction
        ).find_point(cutoffs[0])
        measures = list(_iter_cutoff_measures(points, requests, tally.sampling.is_simple))
        controls.append(
            CutoffControl(
                model.name,
                points,
                measures,
                spec.cutoff,
                initial_index,
                classes,
                tally.scores.dtype,
                spec.direction == "lower",
            )
        )
        estimates = {
            block.request.name: float(block.values.estimate[0, 0])
            for block in list_scalar_blocks(model, spec)
            if not block.request.options
        }
        curves.append(ScoreCurves(tally, points, model.name, classes[:1], estimates))
    charts = [
        overlay_charts([build_ranking_chart(kind, model) for model in curves]) for kind in RANKING_CHARTS
    ]
    for model in suggestions if len(suggestions) <= _MAX_DISTRIBUTION_CHARTS else ():
        chart = build_distribution_chart(model.prediction, model.name)
        charts.append(
            chart if len(suggestions) == 1 else replace(chart, title=f"{chart.title}: {model.name}")
        )
    return CutoffExplorer(controls, charts)


def _iter_cutoff_measures(
    points: CurvePoints, requests: Sequence[MeasureRequest], has_limits: bool
) -> Iterator[NumberColumn]:
    """Yield each measure at every point. Under a study design, limits would cost a scan for each point."""
    tables = ClassTally.from_counts(points.counts)
    for request in requests:
        measure, title = request.measure, get_measure_title(request)
        if has_limits:
            interval = estimate_interval(
                measure, tables, options=request.options, confidence_level=CONFIDENCE_LEVEL
            )
            interval = interval.take(0) if measure.is_per_class else interval
            yield NumberColumn(title, interval.estimate, limits=(interval.low, interval.high))
        else:
            values = compute_value(measure, tables, options=request.options)
            yield NumberColumn(title, values[0] if measure.is_per_class else values)


def _build_cutoff_table(name: str, rows: CutoffRows, spec: EvaluationSpec) -> Table:
    rules = [
        f"{row['rule']} (ties with {row['n_tied']:,} more)" if row["n_tied"] else str(row["rule"])
        for row in rows
    ]
    columns: list[Column] = [
        TextColumn("Rule", rules),
        NumberColumn("Cutoff", np.array([row["cutoff"] for row in rows], dtype=object), "cutoff"),
        *(
            NumberColumn(get_measure_title(MeasureRequest(key)), np.array([row[key] for row in rows]))
            for key in CUTOFF_MEASURES
        ),
    ]
    note = (
        f"Predict positive where the score is at or {'above' if spec.direction == 'higher' else 'below'} the "
        "cutoff. Each cutoff was chosen on these rows, so expect lower values on new rows."
    )
    return Table(f"Suggested cutoffs of {name}", columns, note)


@suppress_float_warnings
def _build_decile_table(model: ScoreModel, spec: EvaluationSpec) -> Table:
    values = compute_gains_columns(model.prediction.tally, 10)
    columns: list[Column] = [
        NumberColumn("Weight" if name == "rows" and spec.weights else title, values[name], number_format)
        for name, (title, number_format) in _DECILE_COLUMNS.items()
    ]
    deciles = TextColumn("Decile", [str(number) for number in range(1, 11)])
    note = (
        "The most positive scores come first. Rows that tie across a decile's edge are split in proportion."
    )
    return Table(f"Deciles of {model.name}", [deciles, *columns], note)
