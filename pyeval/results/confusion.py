"""The confusion matrix as a result: caret's numbers and report, and every registered measure."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.inputs.columns import ColumnLike
from pyeval.inputs.label_columns import add_class_tallies
from pyeval.inputs.labels import resolve_positive
from pyeval.inputs.prevalence import to_prevalences
from pyeval.measures.averaging import check_average, check_zero_division, compute_class_average
from pyeval.measures.lookup import compute_value, find_measure
from pyeval.measures.registry import COUNT_KINDS, MEASURES, Measure, check_options
from pyeval.results.base import Summable
from pyeval.results.caret_view import DEFAULT_TITLES, CaretView
from pyeval.results.error_analysis import compute_for_classes, find_top_confusions, find_worst_classes
from pyeval.results.frames import annotate_positive, build_class_index
from pyeval.results.interval import ClassIntervals, Interval, build_interval
from pyeval.results.interval_table import build_interval_table
from pyeval.results.properties import TypedProperty
from pyeval.stats.interval_estimate import IntervalEstimate
from pyeval.stats.intervals import estimate_interval
lazy from pyeval.plotting.confusion_chart import build_confusion_heat_map
lazy from pyeval.plotting.heat_map import draw_heat_map


def _define_measure_property(name: str) -> TypedProperty[float | pd.Series]:
    def get_measure(self: ConfusionMatrix) -> float | pd.Series:
        return self._compute_measure(MEASURES[name], None, math.nan, {})

    return TypedProperty(get_measure, f"`measure({name!r})`: a float for one positive class, else a Series.")


def _define_count_property(name: str) -> TypedProperty[float | pd.Series]:
    def get_count(self: ConfusionMatrix) -> float | pd.Series:
        return self._wrap_values(self._select_positive(getattr(self.tally.counts, name)), name)

    return TypedProperty(
        get_count, f"The {name.upper()} count: a float for one positive class, else a Series."
    )


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(Summable):
    """A table of predictions (rows) against the reference (columns). Create one with `confusion_matrix`."""

    tally: ClassTally
    # The class that `positive=` named, if any.
    chosen_positive: Label | None = None
    # None for a table without any names, which R prints without titles.
    dnn: tuple[str, str] | None = DEFAULT_TITLES
    # From `prevalence=`, one for each level.
    given_prevalence: tuple[float, ...] | None = None
    mode: str = "sens_spec"
    n_omitted: int = 0

    @property
    def levels(self) -> tuple[Label, ...]:
        """The classes, in the table's order."""
        return self.tally.levels

    @cached_property
    def positive(self) -> Label | None:
        """The positive class. With more than two classes it is None, unless `positive=` named one."""
        return resolve_positive(self.chosen_positive, self.levels)

    @property
    def n(self) -> float:
        """The number of rows, or their total weight."""
        return int(self.tally.total) if self.tally.sampling.has_integer_weights else float(self.tally.total)

    @property
    def row_count(self) -> float:
        """The number of rows with a positive weight. For a table that was already counted, its total."""
        return self.tally.sampling.row_count or self.n

    @property
    def table(self) -> pd.DataFrame:
        """The counts, with predictions in rows."""
        rows, columns = (build_class_index(self.levels, title) for title in self.dnn or DEFAULT_TITLES)
        return pd.DataFrame(self._get_matrix(), rows, columns, copy=False)

    @property
    def overall(self) -> pd.Series:
        """caret's accuracy with its 95% interval, Kappa, no-information rate and two p-values."""
        return self._caret.get_overall_series()

    @property
    def by_class(self) -> pd.Series | pd.DataFrame:
        """caret's 11 class statistics, by its formulas: a Series for two classes, else a data frame."""
        return annotate_positive(self._caret.get_class_table(), self.levels, self.chosen_positive)

    accuracy = _define_measure_property("accuracy")
    kappa = _define_measure_property("kappa")
    sensitivity = _define_measure_property("sensitivity")
    specificity = _define_measure_property("specificity")
    pos_pred_value = _define_measure_property("ppv")
    neg_pred_value = _define_measure_property("npv")
    precision = _define_measure_property("precision")
    recall = _define_measure_property("sensitivity")
    f1 = _define_measure_property("f1")
    prevalence = _define_measure_property("prevalence")
    detection_rate = _define_measure_property("detection_rate")
    detection_prevalence = _define_measure_property("detection_prevalence")
    balanced_accuracy = _define_measure_property("balanced_accuracy")
    tp, fp, fn, tn = map(_define_count_property, ("tp", "fp", "fn", "tn"))

    def measure(
        self,
        name: str,
        average: str | None = None,
        *,
        classes: ColumnLike | None = None,
        zero_division: float = math.nan,
        **options: object,
    ) -> float | pd.Series:
        """Compute any registered measure of counts.

        Parameters
        ----------
        name
            The measure's name, or any of its aliases.
        average
            "macro", "micro" or "weighted": one value over the classes that occur in either input.
        classes
            The classes that a class measure or its average covers. Rows of other classes count as errors.
        zero_division
            The value of a class for which the measure is undefined.
        options
            The measure's own options, such as `beta` or `prevalence`.

        Returns
        -------
        float or pandas.Series
            A Series by class for a class measure without `average` or a positive class. Undefined is NaN.

        Raises
        ------
        InputError
            If the measure is unknown or needs scores, or is ordinal and the classes have no known order.

        Examples
        --------
        >>> from pyeval import confusion_matrix
        >>> cm = confusion_matrix(list("aaabbbaa"), list("aaaabbbc"))
        >>> round(cm.measure("f1", average="macro"), 4)
        0.4444
        """
        measure = find_measure(name, COUNT_KINDS, "on a confusion matrix, since it needs scores")
        zero_division = check_zero_division(zero_division)
        if classes is None:
            return self._compute_measure(measure, average, zero_division, options)
        resolved = self._resolve_options(measure, average, options)
        return compute_for_classes(measure, self.tally, classes, average, zero_division, resolved)

    def get_top_confusions(self, count: int = 10) -> pd.DataFrame:
        """List the most frequent errors.

        Parameters
        ----------
        count
            The maximum number of rows.

        Returns
        -------
        pandas.DataFrame
            `predicted`, `reference`, `count`, and its `proportion` of the reference class, largest first.

        Raises
        ------
        InputError
            If `count` is not a positive integer.
        """
        return pd.DataFrame(find_top_confusions(self.tally, count)._asdict())

    def get_worst_classes(
        self, count: int = 10, measure: str = "f1", *, confidence_level: float = 0.95, **options: object
    ) -> pd.DataFrame:
        """List the classes of the reference with the worst value of a class measure, undefined values first.

        Parameters
        ----------
        count
            The maximum number of rows.
        measure, confidence_level, options
            As in `get_interval`.

        Returns
        -------
        pandas.DataFrame
            By class: its `count` in the reference, and the `estimate`, `low` and `high` of the measure.

        Raises
        ------
        InputError
            As `get_interval` does, and if the measure has no value for each class or no better direction.
        """
        definition = find_measure(measure, ["class"], "for each class")
        resolved = self._resolve_options(definition, None, options)
        columns = find_worst_classes(self.tally, count, definition, resolved, confidence_level)._asdict()
        index = build_class_index(columns.pop("label"))
        return pd.DataFrame(columns, index)

    def _compute_measure(
        self, measure: Measure, average: str | None, zero_division: float, options: Mapping[str, object]
    ) -> float | pd.Series:
        options = self._resolve_options(measure, average, options)
        return self._wrap_values(
            self._apply_measure(measure, self.tally, average, options, zero_division), measure.name
        )

    def _resolve_options(
        self, measure: Measure, average: str | None, options: Mapping[str, object]
    ) -> Mapping[str, object]:
        """Validate `options`, and expand their prevalence or the matrix's to one value for each class."""
        check_options(options, measure)
        if average is not None:
            check_average(measure, average)
        prevalences = self.given_prevalence
        if options.get("prevalence") is not None:
            prevalences = to_prevalences(options["prevalence"], self.levels, self.positive)
        return (
            options
            if prevalences is None
            else measure.select_options({**options, "prevalence": np.array(prevalences)})
        )

    def _apply_measure(
        self,
        measure: Measure,
        tally: ClassTally,
        average: str | None,
        options: Mapping[str, object],
        zero_division: float = math.nan,
    ) -> FloatArray:
        """Return a measure of this table or of a batch like it, averaged or reduced to the positive class."""
        if average is not None:
            return compute_class_average(measure, tally.counts, average, zero_division, **options)
        values = compute_value(measure, tally, options=options)
        values = self._select_positive(values) if measure.is_per_class else values
        return values if math.isnan(zero_division) else np.where(np.isnan(values), zero_division, values)

    def intervals(self, confidence_level: float = 0.95, method: str = "exact") -> pd.DataFrame:
        """Estimate every measure of counts with its confidence interval, under the table's sampling design.

        Parameters
        ----------
        confidence_level
            The probability that each interval contains the true value.
        method
            "exact" for each measure's default, "wilson" for Wilson's interval of proportions, or "wald" for
            the classical large-sample intervals, which under-cover in small samples.

        Returns
        -------
        pandas.DataFrame
            `estimate`, `low` and `high` by measure and, without a positive class, by class ("" for the whole
            table). `attrs["reasons"]` explains any NaN limits.

        Raises
        ------
        InputError
            If whole weights have no declared type, or the design has one cluster or a stratum with one.

        Examples
        --------
        >>> from pyeval import confusion_matrix
        >>> cm = confusion_matrix([[26, 14], [15, 58]], levels=["Poor", "Good"])
        >>> cm.intervals().loc["sensitivity"].round(4).tolist()
        [0.6341, 0.4694, 0.7788]
        """
        options = self._resolve_options(MEASURES["ppv"], None, {})
        frame = build_interval_table(self.tally, self.positive, options, confidence_level, method)
        return annotate_positive(frame, self.levels, self.chosen_positive)

    def get_interval(
        self, name: str, average: str | None = None, *, confidence_level: float = 0.95, **options: object
    ) -> Interval | ClassIntervals:
        """Estimate one measure of counts with its default confidence interval.

        Parameters
        ----------
        name, average, options
            As in `measure`.
        confidence_level
            The probability that the interval contains the true value.

        Returns
        -------
        Interval or ClassIntervals
            The latter for a class measure without `average` or a positive class.

        Raises
        ------
        InputError
            As `measure` and `intervals` do.
        """
        measure = find_measure(name, COUNT_KINDS, "on a confusion matrix, since it needs scores")
        values = self._estimate_interval(measure, self.tally, average, options, confidence_level)
        title = measure.name if average is None else f"{average} {measure.name}"
        if values.estimate.ndim:
            return ClassIntervals(title, self.levels, confidence_level, self.n_omitted, values)
        return build_interval(title, values, confidence_level, self.positive, self.n_omitted)

    def _estimate_interval(
        self,
        measure: Measure,
        tally: ClassTally,
        average: str | None,
        options: Mapping[str, object],
        level: float,
    ) -> IntervalEstimate:
        """Return the interval on this table or one like it, averaged or reduced to the positive class."""
        options = self._resolve_options(measure, average, options)
        values = estimate_interval(measure, tally, average=average, options=options, confidence_level=level)
        if values.estimate.ndim and self.positive is not None:
            return values.take(self.levels.index(self.positive))
        return values

    def format(self, mode: str | None = None, digits: int = 4, width: int = 80) -> str:
        """Return the text that R prints, without its final newline.

        Parameters
        ----------
        mode
            "sens_spec", "prec_recall" or "everything". By default the matrix's own.
        digits, width
            R's `digits` argument and `options(width=)`.

        Returns
        -------
        str

        Raises
        ------
        InputError
            If the weights are whole numbers of undeclared type, since the report has an interval.
        """
        return "\n".join(self._iter_text(mode, digits, width))

    def _iter_text(self, mode: str | None = None, digits: int = 4, width: int = 80) -> Iterator[str]:
        """Yield the text of `format` in blocks of lines, which bounds the memory for thousands of classes."""
        return self._caret.iter_text(self.dnn, self.mode if mode is None else mode, digits, width)

    def __str__(self) -> str:
        return self.format()

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each statistic of the report: `statistic`, `class` (None if overall), `value`."""
        return self._caret.to_frame()

    def _get_contents(self) -> dict[str, object]:
        by_level = self._caret.get_statistics_by_level()
        return {
            "levels": self.levels,
            "positive": self.positive,
            "dnn": self.dnn or DEFAULT_TITLES,
            "table": self._get_matrix(),
            "n": self.n,
            "row_count": self.row_count,
            "n_omitted": self.n_omitted,
            "overall": self._caret.compute_overall()._asdict(),
            "by_class": by_level if len(self.levels) > 2 else next(iter(by_level.values())),
        }

    def plot(self, normalize: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw a heat map of the table. Past 500 classes it shows the 20 most confused.

        Parameters
        ----------
        normalize
            Show proportions of each "reference" class, of each "prediction", or of "all" rows, not counts.
        ax
            The Axes to draw on. By default a new figure's.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            If `normalize` is none of those.
        """
        title = "" if math.isnan(self.accuracy) else f"Accuracy {self.accuracy:.3f}"
        return draw_heat_map(
            build_confusion_heat_map(self.tally, title, self.dnn or DEFAULT_TITLES, normalize), ax
        )

    def __add__(self, other: ConfusionMatrix) -> ConfusionMatrix:
        """Return two batches as one table, under the union of their levels."""
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        chosen_positive = other.chosen_positive if self.chosen_positive is None else self.chosen_positive
        tally = add_class_tallies([self.tally, other.tally], chosen_positive)
        total = replace(
            self, tally=tally, chosen_positive=chosen_positive, n_omitted=self.n_omitted + other.n_omitted
        )
        positives = {self.chosen_positive, other.chosen_positive}
        if len(total.levels) == 2 and set(self.levels) == set(other.levels):
            positives |= {self.positive, other.positive}
        if len(positives - {None}) > 1:
            names = " and ".join(sorted(map(repr, positives - {None})))
            raise InputError(
                t"The positive classes differ: {names}. Give both the same {Parameter('positive')}."
            )
        prevalences = self._get_prevalence_by_level()
        if prevalences != other._get_prevalence_by_level():
            raise InputError(
                t"The matrices differ in {Parameter('prevalence')}: {prevalences} and "
                t"{other._get_prevalence_by_level()}. Give both the same levels and prevalence."
            )
        if prevalences is None:
            return total
        return replace(total, given_prevalence=to_prevalences(prevalences, total.levels, total.positive))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ConfusionMatrix) and self._get_identity() == other._get_identity()

    def __hash__(self) -> int:
        return hash((self.levels, self.positive, self.n))

    def _get_identity(self) -> tuple[object, ...]:
        tally = self.tally
        cells = tuple(array.tolist() for array in (tally.predicted, tally.reference, tally.weights))
        options = self.positive, self.dnn or DEFAULT_TITLES, self.given_prevalence
        return self.levels, cells, tally.sampling.weight_type == "sampling", options, self.n_omitted

    @property
    def _caret(self) -> CaretView:
        positive = self.positive if len(self.levels) == 2 else None
        return CaretView(self.tally, positive, self.given_prevalence)

    def _get_prevalence_by_level(self) -> dict[Label, float] | None:
        prevalences = self.given_prevalence
        return None if prevalences is None else dict(zip(self.levels, prevalences, strict=True))

    def _get_matrix(self) -> Array:
        return self.tally.cells.astype(np.int64 if self.tally.sampling.has_integer_weights else np.float64)

    def _select_positive[Values: Array](self, values: Values) -> Values:
        return values if self.positive is None else values[self.levels.index(self.positive)]

    def _wrap_values(self, values: FloatArray, name: str) -> float | pd.Series:
        return (
            pd.Series(np.array(values), build_class_index(self.levels), name=name)
            if values.ndim
            else float(values)
        )
