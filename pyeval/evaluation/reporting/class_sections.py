"""The sections on predicted labels: the worst classes, and the confusion matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from html import escape

import numpy as np

from pyeval.core.labels import Label
from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import CONFIDENCE_LEVEL
from pyeval.evaluation.reporting.columns import (
    LIMITS_NOTE,
    build_estimate_column,
    format_row,
    get_measure_title,
    get_model_title,
    get_row,
    get_size_title,
    to_inline_title,
)
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.formatting.r_numbers import format_label
from pyeval.plotting.confusion_chart import build_confusion_heat_map
from pyeval.plotting.interval_charts import Estimates, build_forest_chart, rank_worst_first
from pyeval.report.document import (
    Alternatives,
    Block,
    Charts,
    Column,
    NumberColumn,
    Preformatted,
    Section,
    Table,
    TextColumn,
)
from pyeval.results.caret_view import DEFAULT_TITLES
from pyeval.results.error_analysis import find_top_confusions
from pyeval.stats.intervals import estimate_interval
lazy from pyeval.evaluation.result import Evaluation

_WORST_CLASS_COUNT = 15
_TOP_CONFUSION_COUNT = 10
_MAX_HEAT_MAP_CLASSES = 20
_RANKING_MEASURE = MeasureRequest("f1")
_MAX_FINDING_COUNT = 3
# These keep the page under 3 MB. One model's 10,000 classes fit, unless their labels are very long.
_MAX_TABLE_BYTES = 2_700_000
_BYTES_PER_CELL = 40


def build_class_section(evaluation: Evaluation, has_charts: bool) -> Section:
    """Return each model's worst classes, most frequent confusions and table by class, past two classes."""
    spec = evaluation.state.spec
    models = [model for model in evaluation._label_models if len(model.matrix.levels) > 2]
    if not models:
        return Section("Classes", [])
    requests = _list_class_measures(models[0], spec)
    ranking, title = requests[0], get_measure_title(requests[0])
    estimates = {
        model.name: {request: _estimate_by_class(model, request) for request in requests} for model in models
    }
    blocks_by_name: dict[str, list[Block]] = {}
    findings = []
    for model in models:
        values, sizes = estimates[model.name], model.matrix.tally.counts.positives
        order = rank_worst_first(
            np.where(sizes > 0, values[ranking].estimate, np.nan), ranking.measure.better, sizes
        )
        names = [format_label(model.matrix.levels[index]) for index in order]
        suffix = f": {model.name}" if len(models) > 1 else ""
        worst = order[:_WORST_CLASS_COUNT]
        scope = (
            "by class" if len(worst) == len(order) else f"of the {len(worst)} worst of {len(order):,} classes"
        )
        worst_labels = [model.matrix.levels[index] for index in worst]
        series = {
            peer.name: _select_labels(estimates[peer.name][ranking], peer.matrix.levels, worst_labels)
            for peer in models
        }
        chart = build_forest_chart(f"{title} {scope}{suffix}", title, names[: len(worst)], series)
        note = f"Each class against the rest, with the worst {to_inline_title(title)} first."
        if has_charts and (row_count := _count_page_rows(names, len(requests), len(models))) < len(order):
            note += (
                f" The page holds {row_count:,} of {len(order):,} classes, and the other formats hold all."
            )
            order, names = order[:row_count], names[:row_count]
        columns: list[Column] = [
            TextColumn("Class", names),
            NumberColumn(get_size_title(spec), sizes[order], "count"),
            *(
                build_estimate_column(get_measure_title(request), values[request].take(order))
                for request in requests
            ),
        ]
        table = Table(f"Measures by class{suffix}", columns, f"{note} {LIMITS_NOTE}", is_sortable=True)
        blocks_by_name[model.name] = [Charts([chart]), *_iter_confusion_tables(model, suffix, spec), table]
        findings.append(
            f"The worst class of “{model.name}” is “{names[0]}”, with {to_inline_title(title)} "
            f"{format_row(get_row(values[ranking], order[0]))}."
        )
    return Section(
        "Classes", [Alternatives("Model", blocks_by_name)], [" ".join(findings[:_MAX_FINDING_COUNT])]
    )


def _select_labels(values: Estimates, levels: Sequence[Label], labels: Sequence[Label]) -> Estimates:
    """Return the values of `labels`, or NaN. A class that one model predicts may be absent from another's."""
    indexes = np.array([levels.index(label) if label in levels else len(levels) for label in labels])
    return Estimates(*(np.append(array, np.nan) for array in values)).take(indexes)


def _list_class_measures(model: LabelModel, spec: EvaluationSpec) -> list[MeasureRequest]:
    """Return the measures that have a value for each class, starting with the one that ranks the classes."""
    requests = [
        replace(request, average=None)
        for request in model.select_measures(spec.measures)
        if request.measure.is_per_class
    ]
    rankable = [request for request in requests if request.measure.better]
    ranking = rankable[0] if rankable and _RANKING_MEASURE not in rankable else _RANKING_MEASURE
    return list(dict.fromkeys([ranking, *requests]))


def _count_page_rows(names: Sequence[str], measure_count: int, model_count: int) -> int:
    """Return how many rows of one model's table fit its part of `_MAX_TABLE_BYTES`."""
    row_sizes = [
        len(escape(name).encode(errors="replace")) + _BYTES_PER_CELL * (measure_count + 1) for name in names
    ]
    return max(int(np.cumsum(row_sizes).searchsorted(_MAX_TABLE_BYTES // model_count)), 1)


def _estimate_by_class(model: LabelModel, request: MeasureRequest) -> Estimates:
    # The long table has these values only together with every group's, at a cost of classes × groups.
    options = model.matrix._resolve_options(request.measure, None, request.options)
    interval = estimate_interval(
        request.measure, model.matrix.tally, options=options, confidence_level=CONFIDENCE_LEVEL
    )
    return Estimates(interval.estimate, interval.low, interval.high)


def _iter_confusion_tables(model: LabelModel, suffix: str, spec: EvaluationSpec) -> Iterator[Table]:
    confusions = find_top_confusions(model.matrix.tally, _TOP_CONFUSION_COUNT)
    columns: list[Column] = [
        TextColumn("Reference", list(map(format_label, confusions.reference))),
        TextColumn("Prediction", list(map(format_label, confusions.predicted))),
        NumberColumn(get_size_title(spec), confusions.count, "count"),
        NumberColumn("Of the reference class", confusions.proportion, "percent"),
    ]
    if confusions.reference:
        yield Table(f"Top confusions{suffix}", columns, key_count=2)


def build_confusion_section(evaluation: Evaluation, has_charts: bool) -> Section:
    """Return each model's confusion matrix and, if it is small enough to read, caret's report."""
    spec, models = evaluation.state.spec, evaluation._label_models
    heat_maps: list[Block] = []
    reports: list[Block] = []
    for model in models:
        name, is_small = get_model_title(model, spec), len(model.matrix.levels) <= _MAX_HEAT_MAP_CLASSES
        if is_small or has_charts:
            title = f"Confusion matrix of {name}"
            heat_maps.append(
                build_confusion_heat_map(
                    model.matrix.tally, title, DEFAULT_TITLES, None, _MAX_HEAT_MAP_CLASSES
                )
            )
        if is_small:
            reports.append(Preformatted(f"caret's report for {name}", str(model.matrix), is_collapsed=True))
    if len(heat_maps) > 1 and not reports:
        heat_maps = [
            Alternatives(
                "Model", {model.name: [block] for model, block in zip(models, heat_maps, strict=True)}
            )
        ]
    return Section("Confusion matrix", [*heat_maps, *reports])
