"""One performance for each run, and their average with its spread."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.arrays import Array, FloatArray, make_read_only
from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.core.labels import Label
from pyeval.measures.curve_averaging import interpolate_runs, replace_infinite_cutoffs
from pyeval.results.base import Result
from pyeval.results.performance import CUTOFF, Performance
from pyeval.results.prediction_sets import format_member_label
from pyeval.results.properties import define_member_arrays, define_member_values
lazy from pyeval.plotting.chart import Points, Series, overlay_charts
lazy from pyeval.plotting.drawing import draw_chart

# The coordinate, of (x, y, cutoff), that each averaging method holds fixed.
_FIXED_COORDINATE = {"vertical": 0, "horizontal": 1, "threshold": 2}
_ERROR_BAR_COUNT = 11


@dataclass(frozen=True, eq=False, repr=False)
class AveragedPerformance(Result):
    """The mean of several runs' curves on an even grid, with their standard deviation at each point."""

    method: str
    n_runs: int
    mean: Performance
    _sd: FloatArray

    @property
    def x(self) -> Array:
        """The mean horizontal values."""
        return self.mean.x

    @property
    def y(self) -> FloatArray:
        """The mean vertical values."""
        return self.mean.y

    @property
    def cutoffs(self) -> Array:
        """The grid of threshold averaging; else empty."""
        return self.mean.cutoffs

    @property
    def positive(self) -> Label:
        """The positive class."""
        return self.mean.positive

    @property
    def x_sd(self) -> FloatArray:
        """The standard deviation of x over the runs."""
        return make_read_only(self._sd[0])

    @property
    def y_sd(self) -> FloatArray:
        """The standard deviation of y over the runs."""
        return make_read_only(self._sd[1])

    @property
    def x_se(self) -> FloatArray:
        """`x_sd` over the root of `n_runs`."""
        return self.x_sd / self.n_runs**0.5

    @property
    def y_se(self) -> FloatArray:
        """`y_sd` over the root of `n_runs`."""
        return self.y_sd / self.n_runs**0.5

    def __str__(self) -> str:
        return f"{self.method.capitalize()} average of {self.n_runs} runs: {self.mean}"

    def _get_columns(self) -> dict[str, FloatArray]:
        names = ("x", "y", "x_sd", "y_sd", "x_se", "y_se")
        return ({CUTOFF: self.cutoffs} if len(self.cutoffs) else {}) | {
            name: getattr(self, name) for name in names
        }

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point of the grid, with the means and their spread."""
        return pd.DataFrame(self._get_columns())

    def _get_contents(self) -> dict[str, object]:
        return {
            "method": self.method,
            "n_runs": self.n_runs,
            **self.mean._get_contents(),
            **self._get_columns(),
        }

    def plot(
        self,
        ax: Axes | None = None,
        *,
        label: str | None = None,
        spread: str = "sd",
        colorize: bool = False,
        **style: object,
    ) -> Axes:
        """Draw the mean, with error bars at 11 points.

        Parameters
        ----------
        ax
            The Axes to draw on, such as that of another model's chart. By default a new figure's.
        label
            The name in the legend.
        spread
            The half-length of a bar: one standard deviation ("sd") or one standard error ("se").
        colorize
            Whether to colour the curve by cutoff.
        style
            matplotlib's line properties.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            If `colorize` is set and the average is not by threshold.
        """
        check_choice("spread", spread, ("sd", "se"))
        if colorize and not len(self.cutoffs):
            raise InputError(
                t"A {self.method} average has no cutoffs for {Parameter('colorize')}. "
                t"Average with {Parameter('method', 'threshold')}."
            )
        indexes = np.linspace(0, len(self.x) - 1, _ERROR_BAR_COUNT).round().astype(int)
        centers = self.x[indexes], self.y[indexes]
        half_widths = self._sd[:2, indexes] / (1 if spread == "sd" else self.n_runs**0.5)
        x_limits, y_limits = (
            (center - half_width, center + half_width) if half_width.any() else None
            for center, half_width in zip(centers, half_widths, strict=True)
        )
        chart = self.mean._build_chart(label, colorize)
        series = Series(
            [*chart.series[0].marks, Points(*centers, x_limits, y_limits, has_markers=False)],
            chart.series[0].name,
            f"Mean of {self.n_runs} runs ± {spread.upper()}",
        )
        chart = replace(chart, title=f"{self.method.capitalize()} average", series=[series])
        return draw_chart(chart, ax, colorize=colorize, style=style)


@dataclass(frozen=True, eq=False, repr=False)
class PerformanceRuns(Result):
    """One `Performance` for each run or class, by position. `x`, `y` and `cutoffs` are lists of arrays."""

    members: tuple[Performance, ...]
    names: tuple[str, ...]

    x, y, cutoffs = map(define_member_arrays, ("x", "y", "cutoffs"))
    value = define_member_values("value")

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Performance]:
        return iter(self.members)

    def __getitem__(self, run: int) -> Performance:
        return self.members[run]

    def average(self, method: str = "vertical") -> AveragedPerformance:
        """Compute the mean curve over the runs, as ROCR's `plot(avg=)` draws it.

        Points that share the fixed coordinate count as their mean, so the vertical average of ROC curves
        need not start at 0.

        Parameters
        ----------
        method
            The coordinate to hold fixed: x ("vertical"), y ("horizontal") or the cutoff ("threshold").

        Returns
        -------
        AveragedPerformance
            NaN if a run has no defined point.

        Raises
        ------
        InputError
            If the measure is one number, or if `method` is "threshold" and the points have no cutoffs.
        """
        check_choice("method", method, _FIXED_COORDINATE)
        first, by_cutoff = self.members[0], method == "threshold"
        if first.is_number:
            raise InputError(f"{first.y_name!r} is one number a run. Use .value.mean().")
        if by_cutoff and not len(first.cutoffs):
            raise InputError(
                t"The points of {first.y_name!r} have no cutoffs. Use {Parameter('method', 'vertical')}."
            )
        runs = [[run.x.astype(np.float64), run.y] for run in self]
        if by_cutoff:
            for coordinates, run in zip(runs, self, strict=True):
                coordinates.append(replace_infinite_cutoffs(run.cutoffs.astype(np.float64)))
        grid, values = interpolate_runs(runs, _FIXED_COORDINATE[method])
        values[:, _FIXED_COORDINATE[method]] = grid
        # The grid ascends, and the result keeps the order of the runs' own cutoffs.
        if by_cutoff and first.cutoffs[0] >= first.cutoffs[-1]:
            values = values[..., ::-1]
        mean = values.mean(axis=0)
        mean[_FIXED_COORDINATE[method]] = values[0, _FIXED_COORDINATE[method]]
        sd = (values - values[0]).std(axis=0, ddof=1) if len(self) > 1 else np.full_like(mean, np.nan)
        curve = Performance(
            first.y_name, first.x_name, first.positive, mean[0], mean[1], mean[2] if by_cutoff else None
        )
        return AveragedPerformance(method, len(self), curve, sd)

    def __str__(self) -> str:
        return "\n".join(f"{name}: {member}" for name, member in zip(self.names, self, strict=True))

    def to_frame(self) -> pd.DataFrame:
        """Return every member's points, with its name in the column `run`."""
        frames = [member.to_frame() for member in self]
        return pd.concat(frames, keys=self.names, names=["run"]).reset_index(0).reset_index(drop=True)

    def _get_contents(self) -> dict[str, object]:
        return {name: member._get_contents() for name, member in zip(self.names, self, strict=True)}

    def plot(
        self, ax: Axes | None = None, *, label: str | None = None, colorize: bool = False, **style: object
    ) -> Axes:
        """Draw every member's curve.

        Parameters
        ----------
        ax, colorize, style
            As in `Performance.plot`.
        label
            The text that precedes each member's name in the legend.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            As `Performance.plot` does.
        """
        chart = overlay_charts(
            [
                member._build_chart(format_member_label(label, name), colorize)
                for name, member in zip(self.names, self, strict=True)
            ]
        )
        # Each class is its own positive class, which its legend entry names.
        chart = replace(chart, positives=()) if len(chart.positives) > 1 else chart
        return draw_chart(chart, ax, colorize=colorize, style=style)
