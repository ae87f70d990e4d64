"""The tests, gaps and stability of an evaluation as records, data frames and JSON."""

from collections.abc import Sequence

lazy import pandas as pd

from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.measure_request import MeasureNames, parse_measures
from pyeval.evaluation.model_tests import ModelTest, list_model_pairs, run_model_tests
from pyeval.evaluation.periods import PeriodStability, compute_stability, find_period_position
from pyeval.evaluation.segment_gaps import SegmentGap
lazy from pyeval.evaluation.result import Evaluation

type _Row = ModelTest | PeriodStability | SegmentGap


def build_records(rows: Sequence[_Row], groups: Groups) -> list[dict[str, object]]:
    """Return `rows` as dicts, in which `group_index` becomes `group`, the key. None is all rows."""
    keys = dict(enumerate(groups.get_public_keys(), 1))
    return [
        {
            name.removesuffix("_index"): keys.get(value) if name.endswith("_index") else value
            for name, value in row._asdict().items()
        }
        for row in rows
    ]


def build_segment_contents(evaluation: Evaluation) -> dict[str, object]:
    """Return the tests, the gaps and the stability for the JSON, each only where it applies."""
    tables: dict[str, Sequence[_Row]] = {
        "tests": evaluation._model_tests,
        "gaps": evaluation._gaps,
        "stability": evaluation._stability,
    }
    return {name: build_records(rows, evaluation._groups) for name, rows in tables.items() if rows}


def _build_group_frame(rows: Sequence[ModelTest] | Sequence[PeriodStability], groups: Groups) -> pd.DataFrame:
    """Return `rows` with the `by` columns first, which are null for all rows, as in the long table."""
    frame = pd.DataFrame(rows)
    indexes = frame.pop("group_index").tolist()
    for position in range(len(groups.columns)):
        values = [None, *groups.get_display_values(position)]
        name = groups.get_frame_name(position, frame.columns)
        frame.insert(position, name, pd.Series([values[index] for index in indexes], dtype=object))
    return frame


def build_test_frame(
    evaluation: Evaluation, measures: MeasureNames | None, baseline: str | None
) -> pd.DataFrame:
    """Return the table of `Evaluation.compare_models`."""
    if not (pairs := list_model_pairs(evaluation, baseline)):
        raise InputError(
            t"A comparison needs two models of one kind. Give {Parameter('predicted')}, "
            t"{Parameter('scores')} or {Parameter('class_scores')} a list."
        )
    requests = None if measures is None else parse_measures(measures)
    tests = run_model_tests(evaluation, pairs, requests)
    return _build_group_frame(tests, evaluation._groups)


def build_gap_frame(evaluation: Evaluation) -> pd.DataFrame:
    """Return the table of `Evaluation.get_gaps`."""
    if len(evaluation._groups) < 2:
        raise InputError(
            t"A gap needs at least 2 groups, and there are {len(evaluation._groups)}. Pass {Parameter('by')}."
        )
    if not evaluation._gaps:
        remedy = (
            t"{Parameter('positive')}"
            if evaluation.confusions
            else t"{Parameter('predicted')} or {Parameter('cutoff')}"
        )
        raise InputError(t"A gap needs predicted labels with a positive class. Pass {remedy}.")
    return pd.DataFrame(build_records(evaluation._gaps, evaluation._groups), dtype=object).astype(
        {"model": str, "measure": str, "estimate": float, "low": float, "high": float}
    )


def build_stability_frame(evaluation: Evaluation, period: str | None) -> pd.DataFrame:
    """Return the table of `Evaluation.get_stability`."""
    groups = evaluation._groups
    names = [column.name for column in groups.columns]
    position = (
        find_period_position(groups) if period is None else names.index(period) if period in names else None
    )
    if position is None:
        raise InputError(
            t"{Parameter('period')} must name the column of periods among those of {Parameter('by')} "
            t"({format_values(names)}); got {period!r}."
        )
    if not (rows := compute_stability(evaluation._score_models, groups, position)):
        raise InputError(t"The stability index needs {Parameter('scores')}, and rows that have a period.")
    return _build_group_frame(rows, groups)
