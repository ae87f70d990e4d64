"""The result of a test between two models."""

import math
from dataclasses import dataclass, field

from pyeval.core.labels import Label
from pyeval.formatting.r_numbers import format_p_values
from pyeval.inference.hypothesis import Alternative, Hypothesis
from pyeval.results.base import Result
from pyeval.results.interval import Interval


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """A test of the first model minus the second.

    Attributes
    ----------
    method, statistic, pvalue
        The test and its result. `interval.reason` explains NaN.
    estimates
        Each model's own value.
    interval
        The difference with its limits, which are two-sided under every `alternative`.
    df
        The statistic's degrees of freedom, or None.
    alternative, margin
        The alternative hypothesis.
    variances, covariance
        Those of the two estimates.
    """

    method: str
    estimates: tuple[float, float]
    statistic: float
    pvalue: float
    interval: Interval
    df: float | None = None
    alternative: Alternative = field(default="two-sided", kw_only=True)
    margin: float = field(default=0.0, kw_only=True)
    variances: tuple[float, float] = field(default=(math.nan, math.nan), kw_only=True)
    covariance: float = field(default=math.nan, kw_only=True)

    @property
    def positive(self) -> Label | None:
        """The positive class, or None where the measure has none."""
        return self.interval.positive

    @property
    def n_omitted(self) -> int:
        """The rows dropped for a missing value."""
        return self.interval.n_omitted

    def __str__(self) -> str:
        degrees = "" if self.df is None else f", df {self.df:.5g}"
        null = Hypothesis(self.alternative, self.margin).null_difference + 0.0
        alternative = (
            "" if self.alternative == "two-sided" else f" for a difference {self.alternative} than {null:g}"
        )
        return (
            f"{self.method}: {self.estimates[0]:.4f} against {self.estimates[1]:.4f}\n"
            f"Statistic {self.statistic:.4f}{degrees}, "
            f"p-value {format_p_values([self.pvalue], 4)[0]}{alternative}\n"
            f"{self.interval}"
        )

    def _get_contents(self) -> dict[str, object]:
        return {
            "method": self.method,
            "estimate_a": self.estimates[0],
            "estimate_b": self.estimates[1],
            "difference": self.interval.estimate,
            "low": self.interval.low,
            "high": self.interval.high,
            "confidence_level": self.interval.confidence_level,
            "statistic": self.statistic,
            "df": self.df,
            "pvalue": self.pvalue,
            "positive": self.positive,
            "n_omitted": self.n_omitted,
            "standard_error": self.interval.standard_error,
            "reason": self.interval.reason,
            "alternative": self.alternative,
            "margin": self.margin,
            "variance_a": self.variances[0],
            "variance_b": self.variances[1],
            "covariance": self.covariance,
        }
