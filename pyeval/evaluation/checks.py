"""A release check: rules on an evaluation's measures, and tests against a baseline model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

lazy import pandas as pd

from pyeval.core.errors import InputError, Parameter, check_number, format_values
from pyeval.core.labels import Label
from pyeval.evaluation.groups import ALL_ROWS
from pyeval.evaluation.measure_request import MeasureNames, parse_measures
from pyeval.evaluation.model import Model
from pyeval.evaluation.model_tests import list_model_pairs, run_model_tests
from pyeval.evaluation.rules import Rule, parse_rule
from pyeval.formatting.numbers import (
    format_frame,
    format_group_key,
    format_limits,
    format_p_value,
    format_value,
)
from pyeval.formatting.r_numbers import format_label, format_positive_suffix
from pyeval.inputs.labels import match_label
from pyeval.results.base import Result
lazy from pyeval.evaluation.result import Evaluation

# One-sided, as a two-sided 95% interval is. That leaves room under 5% for tests that are only approximate.
SIGNIFICANCE_LEVEL = 0.025


class Verdict(NamedTuple):
    """One rule for one model. For a baseline, `estimate` is the model's value minus the baseline's."""

    rule: str
    model: str
    measure: str
    # "pass" or "fail"; "skip" for a group in which the test is undefined.
    verdict: str
    estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    # The values of the `by` columns by name, or None for all rows.
    group: dict[str, Label | None] | None = None
    pvalue: float = math.nan
    adjusted_pvalue: float = math.nan
    # Why the rule cannot be computed.
    reason: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class CheckResult(Result):
    """The verdicts of a release check. Create one with `Evaluation.check`; it is true if it passed."""

    verdicts: tuple[Verdict, ...]
    positive: Label | None = None
    # The most rows that any model dropped for a missing value.
    n_omitted: int = 0

    @property
    def passed(self) -> bool:
        """Whether no rule failed."""
        return all(row.verdict != "fail" for row in self.verdicts)

    def __bool__(self) -> bool:
        return self.passed

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each rule, model and group."""
        return pd.DataFrame(self.verdicts)

    def __str__(self) -> str:
        columns = {
            "Model": [row.model for row in self.verdicts],
            "Segment": [_format_group(row.group) for row in self.verdicts],
            "Value": [format_value(row.estimate) for row in self.verdicts],
            "95% limits": [format_limits(row.low, row.high) for row in self.verdicts],
            "Holm p": [format_p_value(row.adjusted_pvalue) for row in self.verdicts],
            "Verdict": [row.verdict.upper() for row in self.verdicts],
        }
        if all(row.group is None for row in self.verdicts):
            del columns["Segment"]
        legend = [
            f"A baseline rule shows the difference, and fails at a one-sided p below {SIGNIFICANCE_LEVEL}."
        ]
        if all(math.isnan(row.pvalue) for row in self.verdicts):
            del columns["Holm p"]
            legend.clear()
        table = pd.DataFrame(columns, [row.rule for row in self.verdicts]).rename_axis(columns="Rule")
        notes = dict.fromkeys(
            f"{row.verdict.upper()} of {row.rule}: {row.reason}" for row in self.verdicts if row.reason
        )
        omitted = [f"Rows omitted for a missing value: {self.n_omitted:,}."] if self.n_omitted else []
        counts = {
            name: sum(row.verdict == name for row in self.verdicts) for name in ("pass", "fail", "skip")
        }
        summary = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        suffix = format_positive_suffix(self.positive)
        return "\n".join(
            [
                format_frame(table),
                "",
                *legend,
                *notes,
                *omitted,
                f"{'PASSED' if self else 'FAILED'}: {summary}{suffix}",
            ]
        )

    def _get_contents(self) -> dict[str, object]:
        rules = [row._asdict() for row in self.verdicts]
        return {"passed": self.passed, "positive": self.positive, "n_omitted": self.n_omitted, "rules": rules}


def _format_group(group: dict[str, Label | None] | None) -> str:
    return (
        ALL_ROWS
        if group is None
        else ", ".join(f"{name}={format_group_key(key)}" for name, key in group.items())
    )


def run_check(
    evaluation: Evaluation,
    require: str | Sequence[str],
    baseline: str | None,
    margin: float,
    measures: MeasureNames | None,
) -> CheckResult:
    """Return the result of `Evaluation.check`."""
    rules = list(map(parse_rule, [require] if isinstance(require, str) else require))
    check_baseline_arguments(bool(rules), baseline, margin, measures)
    models = [model for model in evaluation._models if model.name != baseline]
    verdicts = [verdict for rule in rules for verdict in _iter_rule_verdicts(rule, models)]
    if baseline is not None:
        verdicts += _iter_baseline_verdicts(evaluation, baseline, margin, measures)
    omitted_counts = [
        result.n_omitted
        for results in (evaluation.confusions.values(), evaluation.predictions.values())
        for result in results
    ]
    return CheckResult(tuple(verdicts), evaluation.positive, max(omitted_counts))


def check_baseline_arguments(has_rules: bool, baseline: str | None, margin: float, measures: object) -> None:
    """Raise `InputError` if there is nothing to check, or an argument would have no effect."""
    check_number("margin", margin, 0, 1)
    if baseline is None and not has_rules:
        raise InputError(
            t"There is nothing to check. Pass {Parameter('require')} or {Parameter('baseline')}."
        )
    if baseline is None and (margin or measures is not None):
        raise InputError(
            t"{Parameter('margin' if margin else 'measures')} applies to {Parameter('baseline')}, "
            t"which is not given."
        )


def _iter_rule_verdicts(rule: Rule, models: Sequence[Model]) -> Iterator[Verdict]:
    if not (models := [model for model in models if model.supports(rule.request)]):
        output = (
            "scores" if rule.request.measure.needs_scores else "predicted labels, or scores with a cutoff"
        )
        is_matrix = rule.request.measure.kind == "matrix" or (output == "scores" and rule.request.average)
        yield Verdict(
            rule.text,
            "",
            rule.request.name,
            "fail",
            reason=f"it needs {'class scores' if is_matrix else output}",
        )
    for model in models:
        try:
            yield _apply_rule(rule, model)
        except InputError as error:
            yield Verdict(rule.text, model.name, rule.request.name, "fail", reason=str(error))


def _apply_rule(rule: Rule, model: Model) -> Verdict:
    request, index = rule.request, 0
    classes = model.get_classes(request)
    suffix = ""
    if rule.label is not None:
        labels = [label for label in classes if label is not None]
        if (label := match_label(rule.label, labels)) is None:
            raise InputError(
                f"{request.name!r} has values for ({format_values(labels)}), not for {rule.label!r}"
            )
        index, suffix = classes.index(label), f"[{format_label(label)}]"
    elif len(classes) > 1:
        request = replace(request, average="macro")
    name = request.name + suffix
    values = {"estimate": float(model.get_estimates(request)[index, 0]), "low": math.nan, "high": math.nan}
    reason = "the measure is undefined for this sample"
    # Weights of an undeclared type have an estimate but no limits.
    if rule.field != "estimate" or model.entries.get_design().weights.weight_type is not None:
        interval = model.get_values(request)
        values |= {"low": float(interval.low[index, 0]), "high": float(interval.high[index, 0])}
        reason = interval.reason[index, 0] or reason
    value = values[rule.field]
    estimate, low, high = values.values()
    verdict = Verdict(
        rule.text, model.name, name, "pass" if rule.accepts(value) else "fail", estimate, low, high
    )
    return verdict._replace(reason=reason) if math.isnan(value) else verdict


def _iter_baseline_verdicts(
    evaluation: Evaluation, baseline: str, margin: float, measures: MeasureNames | None
) -> Iterator[Verdict]:
    requests = None if measures is None else parse_measures(measures)
    groups = evaluation._groups
    names = [column.name for column in groups.columns]
    for test in run_model_tests(evaluation, list_model_pairs(evaluation, baseline), requests, margin):
        group = dict(zip(names, groups.keys[test.group_index - 1], strict=True)) if test.group_index else None
        if math.isnan(test.pvalue):
            verdict, reason = "fail" if group is None else "skip", test.reason or "the test is undefined"
        else:
            verdict, reason = "fail" if test.adjusted_pvalue < SIGNIFICANCE_LEVEL else "pass", None
        rule = f"{test.measure} vs {baseline}" + (f", margin {margin:g}" if margin else "")
        yield Verdict(
            rule,
            test.model,
            test.measure,
            verdict,
            test.difference,
            test.low,
            test.high,
            group,
            test.pvalue,
            test.adjusted_pvalue,
            reason,
        )
