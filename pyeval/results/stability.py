"""The population stability index as a result, and the call that computes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.errors import InputError, Parameter, check_integer, check_number
from pyeval.core.score_rows import ScoreRows
from pyeval.core.score_tally import ScoreTally
from pyeval.formatting.numbers import format_frame
from pyeval.inputs.columns import ColumnLike, check_lengths
from pyeval.inputs.missing import select_complete_rows
from pyeval.inputs.numbers import to_numbers
from pyeval.plotting.chart import Axis, Chart, Line, Series
from pyeval.results.base import Result
from pyeval.results.prediction import Prediction
from pyeval.stats.stability import BinnedScores, bin_scores, compute_psi_terms, compute_quantile_edges
lazy from pyeval.plotting.drawing import draw_chart

MAX_PSI_BINS = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class PopulationStability(Result):
    """The shift between two distributions of scores. Create one with `compute_psi`."""

    # The inner edges of the bins.
    edges: FloatArray
    expected: BinnedScores
    actual: BinnedScores
    n_omitted: int = 0

    @property
    def value(self) -> float:
        """The population stability index: the sum of the column `psi` of `to_frame`."""
        return float(compute_psi_terms(self.expected, self.actual).sum())

    def __float__(self) -> float:
        return self.value

    def _get_columns(self) -> dict[str, Array]:
        expected, actual = self.expected.weights, self.actual.weights
        columns = {
            "score_from": np.append(-np.inf, self.edges),
            "score_to": np.append(self.edges, np.inf),
            "expected_count": expected,
            "actual_count": actual,
            "expected": expected / expected.sum(),
            "actual": actual / actual.sum(),
            "psi": compute_psi_terms(self.expected, self.actual),
        }
        return {name: values[expected + actual > 0] for name, values in columns.items()}

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each bin that holds a score: its edges, counts, proportions and PSI term."""
        frame = pd.DataFrame(self._get_columns())
        return frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="bin"))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each sample's proportion in each bin.

        Parameters
        ----------
        ax
            The Axes to draw on. By default a new figure's.

        Returns
        -------
        matplotlib.axes.Axes
        """
        columns = self._get_columns()
        x = np.arange(len(columns["psi"]), dtype=np.float64)
        chart = Chart(
            f"PSI {self.value:.3f}",
            Axis("Upper edge of the bin", categories=[f"{edge:.3g}" for edge in columns["score_to"]]),
            Axis("Proportion of rows", is_percent=True, includes_zero=True),
            [
                Series([Line(x, columns[name], has_markers=True)], name.title())
                for name in ("expected", "actual")
            ],
        )
        return draw_chart(chart, ax)

    def __str__(self) -> str:
        table = self.to_frame().drop(columns=["expected_count", "actual_count"])
        return f"Population stability index: {self.value:.4f}\n\n{format_frame(table)}"

    def _get_contents(self) -> dict[str, object]:
        return {"value": self.value, "n_omitted": self.n_omitted, **self._get_columns()}


def compute_psi(
    expected_scores: ColumnLike | Prediction,
    actual_scores: ColumnLike | Prediction,
    bins: int | Sequence[float] = 10,
    *,
    na: str = "raise",
) -> PopulationStability:
    """Compute the population stability index: the sum over bins of (actual - expected) ln(actual / expected).

    A bin that is empty in one sample counts as half a row of that sample. One that is empty in both adds 0.

    Parameters
    ----------
    expected_scores, actual_scores
        The scores of the baseline sample and of the later one. A `Prediction` brings its weights.
    bins
        The number of bins, at quantiles of `expected_scores`, or their edges. A bin includes its upper edge,
        and the outer bins are unbounded. A score that spans several quantiles is a bin of its own.
    na
        "raise" refuses missing scores. "omit" drops them and counts them in `n_omitted`.

    Returns
    -------
    PopulationStability

    Raises
    ------
    InputError
        If a sample is empty or not numeric, or `bins` is neither an integer above 1 nor a list of edges.

    Examples
    --------
    >>> round(compute_psi([1, 2, 3, 4], [1, 3, 3, 4], bins=2).value, 4)
    0.2747
    """
    expected, expected_omitted = _tally_scores(expected_scores, "expected_scores", na)
    actual, actual_omitted = _tally_scores(actual_scores, "actual_scores", na)
    edges = resolve_psi_edges(expected, bins)
    return PopulationStability(
        edges, bin_scores(expected, edges), bin_scores(actual, edges), expected_omitted + actual_omitted
    )


def resolve_psi_edges(expected: ScoreTally, bins: int | Sequence[float]) -> FloatArray:
    """Validate `bins`, and return the inner edges that it describes."""
    if not np.ndim(bins):
        return compute_quantile_edges(expected, check_integer("bins", bins, 2, MAX_PSI_BINS))
    edges = np.unique([check_number("bins", edge, -np.inf, np.inf) for edge in np.ravel(bins).tolist()])
    if not np.isfinite(edges).any():
        raise InputError(t"{Parameter('bins', bins)} has no finite edge, so it gives one bin. Add an edge.")
    return edges[np.isfinite(edges)]


def _tally_scores(scores: ColumnLike | Prediction, parameter: str, na: str) -> tuple[ScoreTally, int]:
    """Return the tally of a sample, whose classes play no part, and the number of rows omitted."""
    if isinstance(scores, Prediction):
        return scores.tally, scores.n_omitted
    values, missing = to_numbers(scores, parameter)
    check_lengths({parameter: values})
    complete, omitted_count = select_complete_rows({parameter: missing}, na)
    values = values[complete]
    return ScoreRows(values, np.zeros(len(values), dtype=bool)).build_tally(), omitted_count
