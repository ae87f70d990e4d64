"""The sample size or power of a diagnostic-accuracy study.

Obuchowski, Lieber and Wians (2004), "ROC curves in Clinical Chemistry: uses, misuses, and possible
solutions", Clinical Chemistry 50, 1118-1125.
"""

import math
from dataclasses import asdict, dataclass

lazy from scipy import special

from pyeval.core.errors import InputError, Parameter, check_choice, check_number
from pyeval.inference.hypothesis import ALTERNATIVES
from pyeval.results.base import Result

_MEASURES = ("auc", "sensitivity", "specificity")


@dataclass(frozen=True, repr=False)
class SampleSize(Result):
    """The sizes and power of a study. `compute_sample_size` returns one.

    Attributes
    ----------
    case_count, control_count : float
        The numbers of positive and negative rows. They are not rounded, as in R; `str` rounds them up.
    power : float
        The probability of a significant result if the measure equals `expected`.
    """

    measure: str
    expected: float
    baseline: float
    case_count: float
    control_count: float
    power: float
    significance_level: float
    alternative: str

    def __str__(self) -> str:
        # Rounding to 9 decimals first keeps floating-point error from adding a row to a whole count.
        cases, controls = (math.ceil(round(count, 9)) for count in (self.case_count, self.control_count))
        sides = "two-sided" if self.alternative == "two-sided" else "one-sided"
        return (
            f"{cases:,} cases and {controls:,} controls: {self.power:.1%} power for {self.measure} "
            f"{self.expected:g} against {self.baseline:g}, {sides} at the {self.significance_level:g} level"
        )

    def _get_contents(self) -> dict[str, object]:
        return asdict(self)


def compute_sample_size(
    measure: str = "auc",
    *,
    expected: float,
    power: float | None = None,
    case_count: float | None = None,
    control_ratio: float = 1,
    baseline: float = 0.5,
    correlation: float | None = None,
    significance_level: float = 0.05,
    alternative: str = "two-sided",
    design_effect: float = 1,
) -> SampleSize:
    """Compute the sample size for a given power, or the power of a given sample size.

    With the defaults this is pROC's `power.roc.test` for one curve.

    Parameters
    ----------
    measure : {"auc", "sensitivity", "specificity"}
    expected : float
        The measure's anticipated value.
    power, case_count : float
        Give one; the other is computed.
    control_ratio : float
        The number of negative rows per positive row.
    baseline : float
        The value under the null hypothesis: a fixed one, or with `correlation` a second model's.
    correlation : float, optional
        The correlation between the two models' estimates: 0 for separate samples of this size each.
    significance_level : float
    alternative : {"two-sided", "greater", "less"}
    design_effect : float
        The factor by which clusters or sampling weights inflate the variance.

    Returns
    -------
    SampleSize

    Raises
    ------
    InputError
        If an argument is out of range, or `expected` is not on the alternative's side of `baseline`.

    Examples
    --------
    >>> compute_sample_size("auc", expected=0.73, power=0.9, control_ratio=2)
    23 cases and 46 controls: 90.0% power for auc 0.73 against 0.5, two-sided at the 0.05 level
    """
    check_choice("measure", measure, _MEASURES)
    check_choice("alternative", alternative, ALTERNATIVES)
    if (power is None) == (case_count is None):
        raise InputError(
            t"Give exactly one of {Parameter('power', power)} and {Parameter('case_count', case_count)}."
        )
    expected, baseline = _check_between("expected", expected, 1), _check_between("baseline", baseline, 1)
    if expected == baseline or alternative == ("less" if expected > baseline else "greater"):
        raise InputError(
            t"{Parameter('expected', expected)} is within the null hypothesis for "
            t"{Parameter('baseline', baseline)} and {Parameter('alternative', alternative)}."
        )
    control_ratio = _check_between("control_ratio", control_ratio, math.inf)
    level = _check_between("significance_level", significance_level, 1)
    null_variance, variance = (
        _compute_variance(measure, value, control_ratio) for value in (baseline, expected)
    )
    if correlation is not None:
        if check_number("correlation", correlation, -1, 1) == 1:
            raise InputError(t"{Parameter('correlation', correlation)} is not valid. Give a number below 1.")
        variance += null_variance - 2 * correlation * math.sqrt(variance * null_variance)
        null_variance = max(2 * (1 - correlation) * null_variance, variance)
    effect = abs(expected - baseline) / math.sqrt(_check_between("design_effect", design_effect, math.inf))
    critical_value = -special.ndtri(level / 2 if alternative == "two-sided" else level) * math.sqrt(
        null_variance
    )
    if power is None:
        case_count = _check_between("case_count", case_count, math.inf)
        power = float(special.ndtr((effect * math.sqrt(case_count) - critical_value) / math.sqrt(variance)))
    else:
        distance = critical_value + special.ndtri(_check_between("power", power, 1)) * math.sqrt(variance)
        if distance <= 0:
            raise InputError(
                t"{Parameter('power', power)} is reached with any sample size. Give a higher one."
            )
        case_count = float(distance / effect) ** 2
    return SampleSize(
        measure, expected, baseline, case_count, case_count * control_ratio, power, level, alternative
    )


def _check_between(parameter: str, value: object, maximum: float) -> float:
    if (number := check_number(parameter, value, 0, maximum)) in (0, maximum):
        raise InputError(
            t"{Parameter(parameter, value)} is not valid. Give a number above 0 and below {maximum:g}."
        )
    return number


def _compute_variance(measure: str, value: float, control_ratio: float) -> float:
    """Return the variance of the estimate, times the number of cases."""
    if measure != "auc":
        return value * (1 - value) / (control_ratio if measure == "specificity" else 1)
    # The paper's constants are rounded, and pROC's results follow them.
    separation = (1.414 * float(special.ndtri(value))) ** 2
    return 0.0099 * math.exp(-separation / 2) * (5 * separation + 8 + (separation + 8) / control_ratio)
