"""ROCR's `performance` object: one measure against another, or a measure that is one number."""

from dataclasses import dataclass

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.arrays import Array, FloatArray, make_read_only
from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.core.score_tally import ScoreTally
from pyeval.formatting.r_numbers import format_label, format_positive_suffix
from pyeval.measures.lookup import find_measure, get_measure_label
from pyeval.results.base import Result
lazy from pyeval.plotting.chart import CHANCE_DIAGONAL, Axis, Chart, Line, Mark, Points, Series
lazy from pyeval.plotting.drawing import draw_chart

CUTOFF = "cutoff"
# The measures, y before x, of the curves on which a random score lies on the diagonal.
_DIAGONAL_CURVES = (["rch"], ["sensitivity", "fpr"], ["sensitivity", "detection_prevalence"])


@dataclass(frozen=True, eq=False, repr=False)
class Performance(Result):
    """A curve, or one number. Create one with `performance`."""

    # The names as given. `x_name` may be "cutoff", or None for a number or a measure with its own axis.
    y_name: str
    x_name: str | None
    positive: Label
    _x: Array
    _y: FloatArray
    # The score tally, whose cutoffs are computed only on request; or the cutoffs; or None.
    _cutoffs: ScoreTally | Array | None

    @property
    def x(self) -> Array:
        """The horizontal values; empty for a measure that is one number."""
        return make_read_only(self._x)

    @property
    def y(self) -> FloatArray:
        """The measure's values."""
        return make_read_only(self._y)

    @property
    def cutoffs(self) -> Array:
        """The cutoff of each point; empty where the points have none."""
        if isinstance(self._cutoffs, ScoreTally):
            return make_read_only(self._cutoffs.cutoffs)
        return make_read_only(np.empty(0) if self._cutoffs is None else self._cutoffs)

    @property
    def is_number(self) -> bool:
        """Whether the measure has a `value`."""
        return find_measure(self.y_name).is_number

    @property
    def value(self) -> float:
        """A measure that is one number. For "prbe", the break-even value at the lowest cutoff."""
        if not self.is_number:
            raise InputError(f"{self.y_name!r} is a curve, not one number. Use .x and .y.")
        return float(self._y[-1])

    @property
    def x_label(self) -> str:
        """The title of the horizontal axis."""
        if self.x_name is None or self.x_name == CUTOFF:
            return find_measure(self.y_name).x_label
        return get_measure_label(self.x_name)

    @property
    def y_label(self) -> str:
        """The title of the vertical axis."""
        return get_measure_label(self.y_name)

    def __str__(self) -> str:
        suffix = format_positive_suffix(self.positive)
        if self.is_number:
            return f"{self.y_label} {self.value:.4f}{suffix}"
        return f"{self.y_label} against {self.x_label}, {len(self._y):,} points{suffix}"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point, with columns named after the measures."""
        columns = {CUTOFF: self.cutoffs, self.x_name or "x": self.x, self.y_name: self.y}
        return pd.DataFrame({name: values for name, values in columns.items() if len(values)})

    def _get_contents(self) -> dict[str, object]:
        names = {"measure": self.y_name, "x_measure": self.x_name, "positive": self.positive}
        value = {"value": self.value} if self.is_number else {}
        return {**names, **value, "x": self.x, "y": self.y, "cutoffs": self.cutoffs}

    def plot(
        self, ax: Axes | None = None, *, label: str | None = None, colorize: bool = False, **style: object
    ) -> Axes:
        """Draw the curve.

        Parameters
        ----------
        ax
            The Axes to draw on, such as that of another model's chart. By default a new figure's.
        label
            The name in the legend.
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
            If the measure is one number, or if `colorize` is set and the points have no cutoffs.
        """
        return draw_chart(self._build_chart(label, colorize), ax, colorize=colorize, style=style)

    def _build_chart(self, label: str | None, colorize: bool) -> Chart:
        if not len(self._x):
            raise InputError(f"{self.y_name!r} is one number, so it has no chart. Use .value.")
        if colorize and self._cutoffs is None:
            raise InputError(t"The points of {self.y_name!r} have no cutoffs. Omit {Parameter('colorize')}.")
        x = np.asarray(self._x, dtype=np.float64)
        mark: Mark = (
            Points(x, self._y)
            if self.is_number
            else Line(x, self._y, cutoffs=self.cutoffs if colorize else None)
        )
        names = [find_measure(name).name for name in (self.y_name, self.x_name) if name not in (None, CUTOFF)]
        return Chart(
            "",
            Axis(self.x_label),
            Axis(self.y_label),
            [Series([mark], None if label is None else str(label))],
            [CHANCE_DIAGONAL] if names in _DIAGONAL_CURVES else [],
            [format_label(self.positive)],
        )
