"""The section on paired tests between models, on all rows and in each segment."""

from collections.abc import Iterator, Sequence

import numpy as np

from pyeval.evaluation.measure_request import parse_measure
from pyeval.evaluation.model_tests import ModelTest
from pyeval.evaluation.reporting.columns import (
    SIGNIFICANCE_LEVEL,
    build_estimate_column,
    format_limits_note,
    format_row,
    get_measure_title,
    list_group_names,
    stack_estimates,
    to_inline_title,
)
from pyeval.formatting.numbers import format_p_value
from pyeval.report.document import Block, Column, NumberColumn, Section, Table, TextColumn
lazy from pyeval.evaluation.result import Evaluation

_MAX_ALL_PAIRS_MODELS = 6
_MAX_FINDING_COUNT = 3


def build_comparison_section(evaluation: Evaluation) -> Section:
    """Return the paired test of each model against the first of its kind."""
    tests, score_count = evaluation._model_tests, len(evaluation._score_models)
    overall = [test for test in tests if test.group_index == 0]
    by_segment = [test for test in tests if test.group_index > 0]
    blocks: list[Block] = []
    adjustment = f"Holm's adjustment covers all {len(tests):,} tests. " if len(tests) > 1 else ""
    note = f"Two-sided tests on the rows that have both models. {adjustment}"
    if overall:
        columns: list[Column] = [
            *_iter_columns(overall, bool(adjustment)),
            TextColumn("Method", [test.method for test in overall]),
        ]
        blocks.append(
            Table(
                "Paired tests",
                columns,
                note + format_limits_note(test.reason for test in overall),
                key_count=2,
            )
        )
    if by_segment:
        names = list_group_names(evaluation._groups)
        by_segment.sort(key=lambda test: np.nan_to_num(test.pvalue, nan=2))
        columns = [
            TextColumn("Segment", [names[test.group_index - 1] for test in by_segment]),
            *_iter_columns(by_segment, True),
        ]
        note = f"The smallest p-value is first. {adjustment}"
        note += format_limits_note(test.reason for test in by_segment)
        blocks.append(Table("Paired tests by segment", columns, note, key_count=2, is_sortable=True))
    if 2 < score_count <= _MAX_ALL_PAIRS_MODELS:
        blocks += _iter_all_pairs_tables(evaluation)
    findings = [
        _describe_test(test, by_segment, bool(adjustment)) for test in overall if test.pvalue == test.pvalue
    ]
    return Section("Model comparison", blocks, [" ".join(findings[:_MAX_FINDING_COUNT])] if findings else [])


def _iter_columns(tests: Sequence[ModelTest], is_adjusted: bool) -> Iterator[Column]:
    yield TextColumn("Models", [f"{test.model} − {test.baseline}" for test in tests])
    yield TextColumn("Measure", [get_measure_title(parse_measure(test.measure)) for test in tests])
    yield build_estimate_column(
        "Difference", stack_estimates((test.difference, test.low, test.high) for test in tests)
    )
    yield NumberColumn("p-value", np.array([test.pvalue for test in tests]), "p_value")
    if is_adjusted:
        yield NumberColumn("Adjusted p-value", np.array([test.adjusted_pvalue for test in tests]), "p_value")


def _iter_all_pairs_tables(evaluation: Evaluation) -> Iterator[Table]:
    if comparisons := evaluation.comparisons:
        tests = comparisons.values()
        differences = stack_estimates(
            (test.interval.estimate, test.interval.low, test.interval.high) for test in tests
        )
        columns: list[Column] = [
            TextColumn("Models", [f"{first} − {second}" for first, second in comparisons]),
            build_estimate_column("AUC difference", differences),
            NumberColumn("p-value", np.array([test.pvalue for test in tests]), "p_value"),
        ]
        yield Table("Every pair of scores", columns, "These p-values are not adjusted.", is_collapsed=True)


def _describe_test(test: ModelTest, segment_tests: Sequence[ModelTest], is_adjusted: bool) -> str:
    relation = "does not differ significantly from"
    if test.adjusted_pvalue < SIGNIFICANCE_LEVEL:
        relation = "is higher than" if test.difference > 0 else "is lower than"
    p_value = format_p_value(test.adjusted_pvalue)
    text = (
        f"The {to_inline_title(get_measure_title(parse_measure(test.measure)))} of “{test.model}” {relation} "
        f"that of “{test.baseline}”: difference {format_row((test.difference, test.low, test.high))}, "
        f"{'adjusted p' if is_adjusted else 'p'} {p_value if p_value.startswith('<') else f'= {p_value}'}."
    )
    reversal_count = sum(
        other[1:4] == test[1:4]
        and other.adjusted_pvalue < SIGNIFICANCE_LEVEL
        and other.difference * test.difference < 0
        for other in segment_tests
    )
    if reversal_count:
        segments = "segment" if reversal_count == 1 else "segments"
        text += f" In {reversal_count:,} {segments} it differs significantly in the other direction."
    return text
