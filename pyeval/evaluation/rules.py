"""The rules of a release check, such as "auc>=0.8" and "recall[spam].low>0.9"."""

import math
import operator
import re
from typing import NamedTuple

from pyeval.core.errors import InputError, Parameter
from pyeval.evaluation.measure_request import MeasureRequest, parse_measure

_OPERATORS = frozendict({">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt})
_RULE = re.compile(
    r"(?P<name>[^\[<>=]+?)(?:\[(?P<label>.+)\])?(?:\.(?P<field>low|high))?\s*(?P<operator>[<>]=?)\s*"
    r"(?P<threshold>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?)"
)


class Rule(NamedTuple):
    """A bound on a measure's estimate, or on one of its limits."""

    text: str
    request: MeasureRequest
    # The class in brackets, if any.
    label: str | None
    # "estimate", "low" or "high".
    field: str
    operator: str
    threshold: float

    def accepts(self, value: float) -> bool:
        """Return whether `value` satisfies the rule. One within rounding error of the threshold equals it."""
        is_equal = math.isclose(value, self.threshold, rel_tol=1e-12)
        return _OPERATORS[self.operator](self.threshold if is_equal else value, self.threshold)


def parse_rule(text: str) -> Rule:
    """Return the rule that `text` spells. Raise `InputError` if it is malformed or names no measure."""
    if (match := _RULE.fullmatch(str(text).strip())) is None:
        raise InputError(
            t"{Parameter('require', text)} is not a rule. Give a measure, one of >= <= > <, and a number, "
            t"such as 'auc>=0.8' or 'auc.low>=0.8'. In a shell, put it in quotes."
        )
    request, label = parse_measure(match["name"].strip()), match["label"]
    if request.measure.kind in ("cutoff", "curve"):
        raise InputError(t"{Parameter('require', text)} names a curve. Choose a measure that is one number.")
    if label is not None and (
        request.average is not None or request.measure.kind not in ("class", "summary")
    ):
        raise InputError(
            t"{Parameter('require', text)} names a class, but {request.name!r} covers all classes."
        )
    return Rule(
        text.strip(),
        request,
        label,
        match["field"] or "estimate",
        match["operator"],
        float(match["threshold"]),
    )
