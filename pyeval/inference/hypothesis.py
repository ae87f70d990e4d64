"""The hypothesis of a test between two models."""

import math
from typing import Literal, NamedTuple

lazy from scipy import special

from pyeval.core.errors import InputError, Parameter, check_choice, check_number

type Alternative = Literal["two-sided", "greater", "less"]
ALTERNATIVES = ("two-sided", "greater", "less")


class Hypothesis(NamedTuple):
    """The alternative about the first model minus the second, with its non-inferiority margin."""

    alternative: Alternative = "two-sided"
    margin: float = 0.0

    @property
    def null_difference(self) -> float:
        """The difference at the boundary of the null hypothesis."""
        return -self.margin if self.alternative == "greater" else self.margin

    def compute_pvalue(self, statistic: float, degrees_of_freedom: float = math.inf) -> float:
        """Return the p-value of a t statistic, which is positive for a difference above `null_difference`."""
        if self.alternative == "two-sided":
            return float(2 * special.stdtr(degrees_of_freedom, -abs(statistic)))
        return float(
            special.stdtr(degrees_of_freedom, statistic if self.alternative == "less" else -statistic)
        )


def parse_hypothesis(alternative: Alternative, margin: float) -> Hypothesis:
    """Return the hypothesis, or raise `InputError`."""
    check_choice("alternative", alternative, ALTERNATIVES)
    margin = check_number("margin", margin, 0, 1)
    if margin and alternative == "two-sided":
        raise InputError(
            t"{Parameter('margin', margin)} needs a direction. Pass {Parameter('alternative', 'greater')} "
            t"to test that the first model is not worse than the second by that much."
        )
    return Hypothesis(alternative, margin)
