"""Multilabel classification, where a row has any number of labels, as a result."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.core.counts import Counts
from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.core.labels import Label
from pyeval.core.multilabel_tally import Matrix, MultilabelTally
from pyeval.core.score_rows import ScoreRows
from pyeval.core.study_design import StudyDesign
from pyeval.core.weights import Weights
from pyeval.formatting.numbers import format_frame, format_value
from pyeval.formatting.r_numbers import format_label
from pyeval.measures.averaging import AVERAGES, average_classes, check_zero_division
from pyeval.measures.class_score_measures import compute_rows_value
from pyeval.measures.lookup import compute_binary_measure, find_measure
from pyeval.measures.registry import COUNT_KINDS, Measure, Options, check_options, normalize_name
from pyeval.plotting.chart import Axis, Chart, Points, Series
from pyeval.results.base import Result
from pyeval.results.frames import build_class_index
lazy from pyeval.plotting.drawing import draw_chart

MULTILABEL_AVERAGES = (*AVERAGES, "samples")
_LABEL_MEASURES = ("precision", "recall", "f1", "jaccard")
_SCORE_MEASURES = ("auc", "average_precision")
# The names of the measures of whole rows. As in scikit-learn, a row is accurate only if every label is.
_ROW_PROPERTIES = frozendict(
    hammingloss="hamming_loss", subsetaccuracy="subset_accuracy", accuracy="subset_accuracy"
)


def _sum_positives(rows: ScoreRows) -> float:
    if rows.weights is None:
        return float(np.count_nonzero(rows.is_positive))
    return float(rows.weights.sum(where=rows.is_positive))


@dataclass(frozen=True, eq=False, repr=False)
class MultilabelEvaluation(Result):
    """Predicted label sets or scores against true label sets. Create one with `evaluate_multilabel`."""

    levels: tuple[Label, ...]
    # Boolean for label sets, and numeric for scores.
    data: Matrix
    reference: Matrix
    weights: FloatArray | None = None
    # None for label sets, and for scores that are not probabilities unless a cutoff was given.
    cutoff: float | None = None
    n_omitted: int = 0

    @property
    def row_count(self) -> int:
        """The number of rows with a positive weight."""
        return self.reference.shape[0]

    @property
    def hamming_loss(self) -> float:
        """The proportion of all pairs of a row and a label that are predicted incorrectly."""
        counts = self._tally.label_counts.sum_classes()
        return float((counts.fp + counts.fn) / counts.total)

    @property
    def subset_accuracy(self) -> float:
        """The proportion of rows whose predicted set equals the true set."""
        counts = self._tally.row_counts
        return float(np.average(counts.fp + counts.fn == 0, weights=self.weights))

    @property
    def _has_scores(self) -> bool:
        return self.data.dtype != bool

    @property
    def _has_labels(self) -> bool:
        return not self._has_scores or self.cutoff is not None

    @cached_property
    def _tally(self) -> MultilabelTally:
        if not self._has_labels:
            raise InputError(
                t"data holds scores outside 0 to 1, so the predicted labels are unknown. "
                t"Pass {Parameter('cutoff')}."
            )
        predicted = self.data if self.cutoff is None else _to_dense(self.data) >= self.cutoff
        return MultilabelTally(predicted, self.reference, self.weights)

    def measure(
        self, name: str, average: str | None = None, *, zero_division: float = math.nan, **options: object
    ) -> float | pd.Series:
        """Compute a registered measure for each label or as an average, or a measure of whole rows.

        Parameters
        ----------
        name
            A measure of counts, such as "f1"; one of scores, such as "auc"; "hamming_loss"; or
            "subset_accuracy", which is also what "accuracy" means without an average.
        average
            "micro" pools all labels, "macro" and "weighted" average over the labels, and "samples" averages
            over the rows.
        zero_division
            The value of a label or row for which the measure is undefined. By default that makes the average
            NaN, unless it has nothing to measure: no positive in the reference, and none predicted.
        options
            The measure's own options, such as `beta`.

        Returns
        -------
        float or pandas.Series
            A Series by label if `average` is None.

        Raises
        ------
        InputError
            If the measure or the average is unknown, or the measure lacks its scores or cutoff.
        """
        zero_division = check_zero_division(zero_division)
        if average is None and not options and normalize_name(str(name)) in _ROW_PROPERTIES:
            return getattr(self, _ROW_PROPERTIES[normalize_name(name)])
        if average is not None:
            check_choice("average", average, MULTILABEL_AVERAGES)
        kinds = (*COUNT_KINDS, "summary") if self._has_scores else COUNT_KINDS
        measure = find_measure(
            name, kinds, "without a cutoff" if self._has_scores else "on labels, since it needs scores"
        )
        check_options(options, measure)
        compute = self._compute_from_scores if measure.needs_scores else self._compute_from_counts
        values, sizes, is_empty = compute(measure, average, options)
        if average is None or average == "micro":
            values = np.where(np.isnan(values), zero_division, values)
            return (
                values.item()
                if average
                else pd.Series(values, build_class_index(self.levels, "Label"), name=measure.name)
            )
        weights = sizes if average == "weighted" else np.ones(len(values))
        if average == "samples" and self.weights is not None:
            weights = self.weights
        if math.isnan(zero_division):
            weights = np.where(is_empty & np.isnan(values), 0, weights)
        return float(average_classes(values, weights, zero_division))

    def _compute_from_counts(
        self, measure: Measure, average: str | None, options: Options
    ) -> tuple[Array, ...]:
        """Return the values to average, each one's weight of positives, and whether it is empty."""
        counts = self._tally.row_counts if average == "samples" else self._tally.label_counts
        if average == "micro":
            counts = Counts(*(count.sum(keepdims=True) for count in counts))
        return (
            compute_binary_measure(measure, counts, **options),
            counts.positives,
            counts.positives + counts.fp == 0,
        )

    @suppress_float_warnings
    def _compute_from_scores(
        self, measure: Measure, average: str | None, options: Options
    ) -> tuple[Array, ...]:
        values, sizes = np.array(
            [
                (
                    compute_rows_value(measure, rows, options),
                    _sum_positives(rows),
                )
                for rows in self._iter_score_rows(average)
            ]
        ).T
        return values, sizes, sizes == 0

    def _iter_score_rows(self, average: str | None) -> Iterator[ScoreRows]:
        """Yield the columns of scores that `average` combines: rows, labels, or all cells as one."""
        scores, reference, weights = _to_dense(self.data), _to_dense(self.reference), self.weights
        if average == "samples":
            return map(ScoreRows, scores, reference, strict=True)
        if average == "micro":
            scores, reference = scores.reshape(-1, 1), reference.reshape(-1, 1)
            weights = None if weights is None else weights.repeat(len(self.levels))
        design = None if weights is None else StudyDesign(Weights(weights))
        return (
            ScoreRows(column.copy(), truth.copy(), design)
            for column, truth in zip(scores.T, reference.T, strict=True)
        )

    def _list_measures(self) -> tuple[str, ...]:
        return (
            *(_LABEL_MEASURES if self._has_labels else ()),
            *(_SCORE_MEASURES if self._has_scores else ()),
        )

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each label, with its counts and its main measures."""
        counts = self._tally.label_counts._asdict() if self._has_labels else {}
        if self.weights is None:
            counts = {name: values.astype(np.int64) for name, values in counts.items()}
        measures = {name: self.measure(name) for name in self._list_measures()}
        return pd.DataFrame(counts | measures, build_class_index(self.levels, "Label"))

    def plot(self, measure: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw a measure for each label.

        Parameters
        ----------
        measure
            By default "f1", or "auc" for scores without a cutoff.
        ax
            The Axes to draw on. By default a new figure's.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            If `measure` is unknown, or has no value for each label.
        """
        name = measure or ("f1" if self._has_labels else "auc")
        values = np.asarray(self.measure(name))
        if not values.ndim:
            raise InputError(
                t"{Parameter('measure', name)} is one number for all labels. Choose one such as 'f1'."
            )
        order = values.argsort()
        labels = Axis("", categories=[format_label(self.levels[index]) for index in order])
        points = Points(values[order], np.arange(len(order), dtype=np.float64))
        return draw_chart(Chart("", Axis(find_measure(name).label), labels, [Series([points])]), ax)

    def _get_averages(self) -> dict[str, dict[str, float]]:
        """Return the main measures by average. "samples" omits scores, which take a sort for each row."""
        return {
            average: {
                name: self.measure(name, average)
                for name in self._list_measures()
                if average != "samples" or name in _LABEL_MEASURES
            }
            for average in MULTILABEL_AVERAGES
        }

    def _get_row_measures(self) -> dict[str, float]:
        return {name: getattr(self, name) for name in ("hamming_loss", "subset_accuracy") if self._has_labels}

    def __str__(self) -> str:
        omitted = f", {self.n_omitted:,} omitted" if self.n_omitted else ""
        cutoff = "" if self.cutoff is None else f", predicted at score >= {self.cutoff:g}"
        blocks = [
            f"{len(self.levels):,} labels of {self.row_count:,} rows{omitted}{cutoff}",
            format_frame(self.to_frame()),
            format_frame(pd.DataFrame.from_dict(self._get_averages(), orient="index").rename_axis("Average")),
            "\n".join(
                f"{name.replace('_', ' ').capitalize():>15} : {format_value(value)}"
                for name, value in self._get_row_measures().items()
            ),
        ]
        return "\n\n".join(filter(None, blocks))

    def _get_contents(self) -> dict[str, object]:
        return {
            "levels": self.levels,
            "row_count": self.row_count,
            "n_omitted": self.n_omitted,
            "cutoff": self.cutoff,
            **self._get_row_measures(),
            "averages": self._get_averages(),
            "by_label": self.to_frame().to_dict("index"),
        }


def _to_dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
