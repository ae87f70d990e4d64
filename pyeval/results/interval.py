"""An estimate with its confidence interval, for one class or for each."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

lazy import pandas as pd

from pyeval.core.labels import Label
from pyeval.formatting.r_numbers import format_positive_suffix
from pyeval.results.base import Result
from pyeval.stats.interval_estimate import IntervalEstimate


@dataclass(frozen=True, repr=False)
class Interval(Result):
    """An estimate with its confidence limits. It unpacks as the pair `(low, high)`.

    Attributes
    ----------
    measure, estimate, low, high, confidence_level
        The measure's name, its value and its limits.
    method
        How the limits were computed.
    positive
        The positive class, or None where the measure has none.
    standard_error
        The estimate's standard error.
    reason
        Why the limits are NaN, and None if they are not.
    n_omitted
        The rows dropped for a missing value.
    """

    measure: str
    estimate: float
    low: float
    high: float
    confidence_level: float
    method: str
    positive: Label | None
    n_omitted: int = field(default=0, kw_only=True)
    standard_error: float = field(default=math.nan, kw_only=True)
    reason: str | None = field(default=None, kw_only=True)

    def __iter__(self) -> Iterator[float]:
        return iter((self.low, self.high))

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> float:
        return (self.low, self.high)[index]

    def __str__(self) -> str:
        limits = (
            f"({self.low:.4f}, {self.high:.4f}), {self.method}"
            if self.reason is None
            else f"undefined: {self.reason}"
        )
        suffix = format_positive_suffix(self.positive)
        return f"{self.measure} {self.estimate:.4f}, {100 * self.confidence_level:g}% CI {limits}{suffix}"

    def _get_contents(self) -> dict[str, object]:
        return asdict(self)


def build_interval(
    name: str,
    values: IntervalEstimate,
    confidence_level: float,
    positive: Label | None,
    omitted_count: int = 0,
) -> Interval:
    """Return the `Interval` of a single estimate."""
    estimate, low, high, error = (float(array) for array in values[:4])
    return Interval(
        name,
        estimate,
        low,
        high,
        float(confidence_level),
        values.method,
        positive,
        n_omitted=omitted_count,
        standard_error=error,
        reason=values.reason.item(),
    )


@dataclass(frozen=True, eq=False, repr=False)
class ClassIntervals(Result):
    """An interval for each class against the rest. Its values are Series by class."""

    measure: str
    levels: tuple[Label, ...]
    confidence_level: float
    n_omitted: int
    _values: IntervalEstimate

    @property
    def estimate(self) -> pd.Series:
        """The measure of each class."""
        return self._get_column("estimate")

    @property
    def low(self) -> pd.Series:
        """The lower limits."""
        return self._get_column("low")

    @property
    def high(self) -> pd.Series:
        """The upper limits."""
        return self._get_column("high")

    @property
    def standard_error(self) -> pd.Series:
        """The standard errors."""
        return self._get_column("standard_error")

    @property
    def reason(self) -> pd.Series:
        """Why a class's limits are NaN, or None."""
        return self._get_column("reason")

    @property
    def method(self) -> str:
        """How the limits were computed."""
        return self._values.method

    def __str__(self) -> str:
        table = self.to_frame().to_string(float_format="{:.4f}".format)
        reasons = "".join(f"\nNaN: {reason}" for reason in self.reason.dropna().unique())
        return f"{self.measure} with {100 * self.confidence_level:g}% CI, {self.method}\n\n{table}{reasons}"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each class."""
        return pd.DataFrame(self._get_columns(), index=pd.Index(self.levels, name="Class"), copy=True)

    def _get_columns(self) -> dict[str, object]:
        return {"estimate": self._values.estimate, "low": self._values.low, "high": self._values.high}

    def _get_column(self, name: str) -> pd.Series:
        values = getattr(self._values, name)
        return pd.Series(values, pd.Index(self.levels, name="Class"), values.dtype, name, copy=True)

    def _get_contents(self) -> dict[str, object]:
        names = ("measure", "levels", "confidence_level", "method", "n_omitted")
        details = {"standard_error": self._values.standard_error, "reason": self._values.reason}
        return {name: getattr(self, name) for name in names} | self._get_columns() | details
