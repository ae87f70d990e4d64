"""Compare two binary classifiers on the same rows, by sensitivity, specificity, PPV and NPV."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.errors import InputError, Parameter, check_confidence_level, format_values
from pyeval.core.labels import Label
from pyeval.core.weights import WeightType
from pyeval.formatting.r_numbers import format_label, format_p_values, format_positive_suffix
from pyeval.inference.paired_proportions import (
    PairedDifference,
    compare_class_rates,
    compare_predictive_values,
)
from pyeval.inputs.columns import ColumnLike
from pyeval.inputs.design import DesignArguments
from pyeval.inputs.label_columns import align_labels, check_two_levels, read_label_sample
from pyeval.inputs.labels import resolve_positive
from pyeval.plotting.chart import Axis, Chart, Points, ReferenceLine, Series
from pyeval.results.base import Result
from pyeval.results.frames import annotate_positive
from pyeval.stats.variance import build_entry_sample
lazy from pyeval.plotting.drawing import draw_chart


@dataclass(frozen=True, eq=False, repr=False)
class ClassifierComparison(Result):
    """The first classifier's measures minus the second's. `compare_classifiers` returns one.

    Attributes
    ----------
    differences : mapping
        By measure name, a named tuple of `estimate`, `low`, `high`, `pvalue`, `statistic`, `estimate_a`,
        `estimate_b`, `standard_error` and `method`.
    """

    differences: Mapping[str, PairedDifference]
    confidence_level: float
    levels: tuple[Label, ...]
    positive: Label
    n_omitted: int
    _is_default_positive: bool

    def to_frame(self) -> pd.DataFrame:
        """Return the `estimate` (a - b), `low`, `high` and `pvalue` by measure name."""
        frame = pd.DataFrame(list(self.differences.values()), pd.Index(self.differences, name="measure"))
        chosen_positive = None if self._is_default_positive else self.positive
        return annotate_positive(frame[["estimate", "low", "high", "pvalue"]], self.levels, chosen_positive)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each difference with its interval.

        Parameters
        ----------
        ax
            The Axes to draw on. By default a new figure's.

        Returns
        -------
        matplotlib.axes.Axes
        """
        estimates, low, high = np.array([difference[:3] for difference in self.differences.values()]).T
        rows = np.arange(len(estimates), dtype=np.float64)
        chart = Chart(
            "Paired differences",
            Axis(
                f"First classifier − second, with {100 * self.confidence_level:g}% limits", includes_zero=True
            ),
            Axis("", categories=list(self.differences)),
            [Series([Points(estimates, rows, x_limits=(low, high))])],
            [ReferenceLine("No difference", (0, 0), (-1, len(rows)))],
            [format_label(self.positive)],
            legend_location="above",
        )
        return draw_chart(chart, ax)

    def __str__(self) -> str:
        lines = [
            f"Two classifiers on the same rows{format_positive_suffix(self.positive)}",
            f"{'':<11} {'a':>6} {'b':>6} {'a - b':>7}  {f'{100 * self.confidence_level:g}% CI':<18}  p-value",
        ]
        for name, row in self.differences.items():
            lines.append(
                f"{name:<11} {row.estimate_a:6.4f} {row.estimate_b:6.4f} {row.estimate:7.4f}  "
                f"({row.low:7.4f}, {row.high:7.4f})  {format_p_values([row.pvalue], 4)[0]:<9}  {row.method}"
            )
        return "\n".join(lines)

    def _get_contents(self) -> dict[str, object]:
        return {
            "positive": self.positive,
            "confidence_level": self.confidence_level,
            "n_omitted": self.n_omitted,
            "differences": {name: difference._asdict() for name, difference in self.differences.items()},
        }


def compare_classifiers(
    data_a: ColumnLike,
    data_b: ColumnLike,
    reference: ColumnLike,
    positive: Label | None = None,
    *,
    confidence_level: float = 0.95,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    na: str = "raise",
) -> ClassifierComparison:
    """Compare the sensitivity, specificity and predictive values of two classifiers on the same rows.

    Sensitivity and specificity take McNemar's test within their class, with Tango's limits. The predictive
    values take Leisenring's generalized score test, with Newcombe's limits.

    Parameters
    ----------
    data_a, data_b
        Each classifier's predicted labels, of shape (n,).
    reference
        True labels, of shape (n,).
    positive
        The positive class, as in `confusion_matrix`. With more than two classes it is required, and is
        compared with the rest.
    confidence_level
        The probability that each interval contains the true difference.
    weights, weight_type, clusters, strata, na
        As in `confusion_matrix`.

    Returns
    -------
    ClassifierComparison

    Raises
    ------
    InputError
        If the inputs do not pair up, the positive class is unknown, or the design supports no variance.

    Examples
    --------
    >>> result = compare_classifiers([1, 1, 1, 0, 0, 1], [1, 0, 0, 0, 0, 1], [1, 1, 1, 1, 0, 0])
    >>> result.differences["sensitivity"].estimate
    0.5
    """
    level = check_confidence_level(confidence_level)
    columns = {"data_a": data_a, "data_b": data_b, "reference": reference}
    rows = read_label_sample(columns, DesignArguments(weights, weight_type, clusters, strata), na)
    aligned, design = align_labels(rows, positive=positive)
    levels = tuple(label for label in aligned[0].values if label is not None)
    check_two_levels(levels)
    if (label := resolve_positive(positive, levels)) is None:
        raise InputError(
            t"There are more than two classes: {format_values(levels)}. Pass {Parameter('positive')}."
        )
    is_positive = np.array([column.find_value(label) for column in aligned])
    sample = build_entry_sample(design)
    differences = frozendict(
        sensitivity=compare_class_rates(sample, is_positive[:2], is_positive[2], level),
        specificity=compare_class_rates(sample, ~is_positive[:2], ~is_positive[2], level),
        ppv=compare_predictive_values(sample, is_positive[:2], is_positive[2], level),
        npv=compare_predictive_values(sample, ~is_positive[:2], ~is_positive[2], level),
    )
    return ClassifierComparison(differences, level, levels, label, rows.omitted_count, positive is None)
