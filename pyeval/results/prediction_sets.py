"""Several predictions at once: the runs of a cross-validation, or each class of a matrix against the rest."""

from collections.abc import Iterator
from dataclasses import dataclass

lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.labels import Label
from pyeval.formatting.r_numbers import format_label
from pyeval.results.base import Result
from pyeval.results.prediction import Prediction
from pyeval.results.properties import define_member_arrays, define_member_values
lazy from pyeval.results.prediction_charts import plot_prediction


def format_member_label(label: str | None, name: str) -> str:
    return name if label is None else f"{label}, {name}"


class PredictionSet(Result):
    """The base of runs and classes: a named sequence of predictions."""

    members: tuple[Prediction, ...]

    cutoffs, tp, fp, fn, tn = map(define_member_arrays, ("cutoffs", "tp", "fp", "fn", "tn"))

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Prediction]:
        return iter(self.members)

    @property
    def names(self) -> list[str]:
        """The name of each member, for tables and legends."""
        return [f"Run {number}" for number in range(1, len(self) + 1)]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each member, with its size and default measures."""
        return pd.DataFrame([member._get_summary() for member in self], index=self.names)

    def _format_table(self) -> str:
        return (
            self.to_frame()
            .drop(columns=["positive", "row_count", "n_omitted"])
            .to_string(float_format="{:.4f}".format)
        )

    def plot(
        self,
        kind: str = "roc",
        ax: Axes | None = None,
        *,
        label: str | None = None,
        colorize: bool = False,
        **style: object,
    ) -> Axes:
        """Draw one chart with a curve for each member.

        Parameters
        ----------
        kind, ax, colorize, style
            As in `Prediction.plot`.
        label
            The text that precedes each member's name in the legend.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            As `Prediction.plot` does.
        """
        # Each class is its own positive class, which its legend entry names.
        shows_positive = len({member.positive for member in self}) == 1
        for name, member in zip(self.names, self, strict=True):
            ax = plot_prediction(
                member, kind, ax, format_member_label(label, name), colorize, style, shows_positive
            )
        assert ax is not None
        return ax


@dataclass(frozen=True, eq=False, repr=False)
class PredictionRuns(PredictionSet):
    """One `Prediction` for each run, by position. Its measures are arrays with one value for each run."""

    members: tuple[Prediction, ...]

    auc, gini, ks, average_precision, brier, log_loss, ece = map(
        define_member_values, ("auc", "gini", "ks", "average_precision", "brier", "log_loss", "ece")
    )

    def __getitem__(self, run: int) -> Prediction:
        return self.members[run]

    @property
    def positive(self) -> Label:
        """The positive class of every run."""
        return self.members[0].positive

    @property
    def n_omitted(self) -> int:
        """The rows dropped for a missing value, over all runs."""
        return sum(run.n_omitted for run in self)

    def __str__(self) -> str:
        heading = f"Scores of {len(self)} runs\nPositive class: {format_label(self.positive)}"
        return f"{heading}\n\n{self._format_table()}\n\nMean AUC : {self.auc.mean():.4f}"

    def _get_contents(self) -> dict[str, object]:
        return {"positive": self.positive, "runs": [run._get_contents() for run in self]}
