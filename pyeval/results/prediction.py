"""Scores against the truth: ROCR's `prediction` object, with its measures, tables and charts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.arrays import Array, FloatArray, make_read_only
from pyeval.core.cutoff_table import build_cutoff_tally
from pyeval.core.errors import (
    InputError,
    Parameter,
    check_choice,
)
from pyeval.core.labels import Label
from pyeval.core.score_rows import ScoreRows
from pyeval.core.score_tally import ScoreTally
from pyeval.formatting.r_numbers import format_label
from pyeval.measures.lookup import (
    compute_score_measure,
    compute_value,
    find_measure,
    find_scalar_measure,
    list_measures,
)
from pyeval.measures.registry import COUNT_KINDS, CUTOFF_KINDS, MEASURES, check_options
from pyeval.measures.score_summaries import compute_ks_statistic
from pyeval.results.base import Summable
from pyeval.results.best_cutoff import BestCutoff, Limits, find_best_cutoff
from pyeval.results.confusion import ConfusionMatrix
from pyeval.results.confusion_builder import Prevalence, build_confusion_matrix
from pyeval.results.frames import build_named_frame
from pyeval.results.interval import Interval, build_interval
from pyeval.results.prediction_merge import merge_predictions
from pyeval.results.properties import TypedProperty
from pyeval.results.validation_tables import build_calibration_frame
from pyeval.stats.calibration_curve import compute_calibration_curve
from pyeval.stats.intervals import estimate_interval
from pyeval.stats.score_bins import compute_calibration_columns, compute_gains_columns
from pyeval.stats.validation_tables import compute_decision_columns
lazy from pyeval.results.prediction_charts import plot_prediction


def check_cutoff(cutoff: object) -> float:
    """Return `cutoff` unchanged, so that a large integer stays exact. Raise `InputError` for a non-number."""
    if isinstance(cutoff, BestCutoff):
        raise InputError("cutoff is the result of best_cutoff(). Pass its .cutoff.")
    if not isinstance(cutoff, Real) or cutoff != cutoff:
        raise InputError(t"{Parameter('cutoff', cutoff)} is not valid. Give a number.")
    return cutoff  # type: ignore[return-value]


def _define_measure_property(name: str) -> TypedProperty[float]:
    def get_measure(self: Prediction) -> float:
        return self.measure(name)

    return TypedProperty(get_measure, f"{MEASURES[name].label}. {MEASURES[name].definition}.")


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Summable):
    """The counts at every cutoff of one column of scores. Create one with `prediction`."""

    tally: ScoreTally
    levels: tuple[Label, ...]
    positive: Label
    # The entries, for paired tests. None if only the tally is known.
    rows: ScoreRows | None = None
    n_omitted: int = 0
    # Whether `positive` was implied by the labels, and not given.
    is_default_positive: bool = False

    @property
    def cutoffs(self) -> Array:
        """An infinite cutoff, at which no row is positive, then the distinct scores, most positive first."""
        return make_read_only(self.tally.cutoffs)

    @property
    def tp(self) -> FloatArray:
        """The true positives at each cutoff."""
        return make_read_only(self.tally.tp)

    @property
    def fp(self) -> FloatArray:
        """The false positives at each cutoff."""
        return make_read_only(self.tally.fp)

    @property
    def fn(self) -> FloatArray:
        """The false negatives at each cutoff."""
        return make_read_only(self.tally.positives - self.tally.tp)

    @property
    def tn(self) -> FloatArray:
        """The true negatives at each cutoff."""
        return make_read_only(self.tally.negatives - self.tally.fp)

    @property
    def n(self) -> float:
        """The number of rows, or their total weight."""
        return self._to_count(self.tally.total)

    @property
    def row_count(self) -> int:
        """The number of rows with a positive weight."""
        return self.tally.sampling.row_count or int(self.tally.total)

    @property
    def n_positive(self) -> float:
        """The number of rows of the positive class, or their total weight."""
        return self._to_count(self.tally.positives)

    auc = _define_measure_property("auc")
    gini = _define_measure_property("gini")
    ks = _define_measure_property("ks")
    average_precision = _define_measure_property("average_precision")
    brier = _define_measure_property("brier")
    log_loss = _define_measure_property("log_loss")
    ece = _define_measure_property("ece")

    @property
    def ks_cutoff(self) -> float:
        """The highest cutoff at which `ks` is reached."""
        point, gap = compute_ks_statistic(self.tally)
        return gap if math.isnan(gap) else self.tally.get_cutoff(point)

    @property
    def ks_depth(self) -> float:
        """The proportion of rows at or above `ks_cutoff`."""
        point, gap = compute_ks_statistic(self.tally)
        return (
            gap
            if math.isnan(gap)
            else float((self.tally.tp[point] + self.tally.fp[point]) / self.tally.total)
        )

    def measure(self, name: str, **options: object) -> float:
        """Compute any registered measure that summarizes the scores in one number.

        Parameters
        ----------
        name
            The measure's name, or any of its aliases.
        options
            The measure's own options.

        Returns
        -------
        float
            NaN where the measure is undefined.

        Raises
        ------
        InputError
            If the measure is unknown, has a value at each cutoff, or needs probabilities and lacks them.
        """
        measure = find_measure(name)
        if not measure.is_number:
            find_measure(name, ["summary"], "without a cutoff")
        check_options(options, measure)
        return float(compute_value(measure, self.tally, options=options))

    def partial_auc(
        self,
        *,
        fpr: tuple[float, float] | None = None,
        tpr: tuple[float, float] | None = None,
        corrected: bool = False,
    ) -> float:
        """Compute pROC's partial AUC.

        Parameters
        ----------
        fpr, tpr
            A (low, high) range of the false or of the true positive rate. Give one of them.
        corrected
            Rescale the area as McClish does: 0.5 is chance and 1 is perfect. Below chance it is NaN.

        Returns
        -------
        float

        Raises
        ------
        InputError
            If both ranges are given, or a range is not two increasing numbers from 0 to 1.
        """
        return self.measure("partial_auc", fpr=fpr, tpr=tpr, corrected=corrected)

    def auc_interval(
        self, confidence_level: float = 0.95, method: Literal["auto", "delong"] = "auto"
    ) -> Interval:
        """Estimate the AUC with its confidence interval and standard error, under the sampling design.

        Parameters
        ----------
        confidence_level
            The probability that the interval contains the true value.
        method
            "delong" gives pROC's `ci.auc`, which under-covers for a high AUC with few rows in a class.

        Returns
        -------
        Interval
            The limits are NaN if a class has fewer than 2 rows or clusters.

        Raises
        ------
        InputError
            If whole weights have no declared type, or the design has one cluster or a stratum with one.
        """
        check_choice("method", method, ("auto", "delong"))
        values = estimate_interval(
            MEASURES["auc"],
            self.tally,
            confidence_level=confidence_level,
            method="wald" if method == "delong" else None,
        )
        return build_interval("auc", values, confidence_level, self.positive, self.n_omitted)

    def get_interval(
        self, name: str, *, cutoff: float | None = None, confidence_level: float = 0.95, **options: object
    ) -> Interval:
        """Estimate any measure that is one number, with its default confidence interval.

        Parameters
        ----------
        name, options
            As in `measure`.
        cutoff
            For a measure that has a value at each cutoff.
        confidence_level
            The probability that the interval contains the true value.

        Returns
        -------
        Interval

        Raises
        ------
        InputError
            As `auc_interval` does, or if the measure is unknown, is a curve, or lacks its `cutoff`.
        """
        measure = find_scalar_measure(name)
        check_options(options, measure)
        cutoff = None if cutoff is None else check_cutoff(cutoff)
        values = estimate_interval(
            measure, self.tally, cutoff=cutoff, options=options, confidence_level=confidence_level
        )
        return build_interval(measure.name, values, confidence_level, self.positive, self.n_omitted)

    def gains(self, bins: int = 10) -> pd.DataFrame:
        """Compute the decile table, which covers caret's `lift`.

        Parameters
        ----------
        bins
            The number of bins of equal size, most positive first. Rows that tie across an edge are divided in
            proportion, so `events` may be fractional.

        Returns
        -------
        pandas.DataFrame
            Each bin's score range, rate, lift and cumulative values.

        Raises
        ------
        InputError
            If `bins` is not a positive integer.
        """
        return self._build_bin_frame(compute_gains_columns(self.tally, bins))

    def calibration(
        self, bins: int | Sequence[float] = 10, strategy: str = "uniform", confidence_level: float = 0.95
    ) -> pd.DataFrame:
        """Compute the observed rate in bins of the score, as caret's `calibration` does.

        Parameters
        ----------
        bins
            The number of bins, or their edges. A bin includes its upper edge.
        strategy
            "uniform" for equal width, or "quantile" for about equal size.
        confidence_level
            The level of each rate's exact interval.

        Returns
        -------
        pandas.DataFrame
            One row per bin. An empty bin has a rate of NaN.

        Raises
        ------
        InputError
            If the scores are not probabilities, or as `auc_interval` does.
        """
        return self._build_bin_frame(
            compute_calibration_columns(self.tally, bins, strategy, confidence_level)
        )

    def get_calibration_statistics(self, confidence_level: float = 0.95) -> pd.DataFrame:
        """Estimate the calibration intercept, slope, observed/expected ratio, errors and Brier scores.

        Parameters
        ----------
        confidence_level
            The probability that each interval contains the true value.

        Returns
        -------
        pandas.DataFrame
            `estimate`, `low` and `high` by measure name. `attrs["reasons"]` explains any NaN, and
            `attrs["spiegelhalter_pvalue"]` is the p-value of `spiegelhalter_z`.

        Raises
        ------
        InputError
            If the scores are not probabilities, or as `auc_interval` does.
        """
        return self._annotate_positive(build_calibration_frame(self.tally, confidence_level))

    def get_calibration_curve(self, confidence_level: float = 0.95) -> pd.DataFrame:
        """Estimate the smooth calibration curve, a lowess fit as in `rms::val.prob`.

        Parameters
        ----------
        confidence_level
            The level of the pointwise band.

        Returns
        -------
        pandas.DataFrame
            `score`, `rate`, `low` and `high` at about 100 scores, between which the curve is linear.

        Raises
        ------
        InputError
            If the scores are not probabilities, or as `auc_interval` does.
        """
        return self._annotate_positive(pd.DataFrame(compute_calibration_curve(self.tally, confidence_level)))

    def get_decision_curve(
        self, cutoffs: ArrayLike | None = None, confidence_level: float = 0.95
    ) -> pd.DataFrame:
        """Estimate the net benefit of treating the rows whose risk is at least each cutoff.

        Parameters
        ----------
        cutoffs
            Risks from 0 to below 1. By default 0.01, 0.02, ..., 0.99.
        confidence_level
            The level of the pointwise limits.

        Returns
        -------
        pandas.DataFrame
            `cutoff`, `net_benefit`, `low`, `high` and `treat_all`. Treating nobody has a net benefit of 0.

        Raises
        ------
        InputError
            If the scores are not probabilities, a cutoff is out of range, or as `auc_interval` does.
        """
        return self._annotate_positive(
            pd.DataFrame(compute_decision_columns(self.tally, cutoffs, confidence_level))
        )

    def get_operating_point(
        self,
        *,
        specificity: float | None = None,
        sensitivity: float | None = None,
        confidence_level: float = 0.95,
    ) -> Interval:
        """Estimate the sensitivity at a fixed specificity or the reverse, interpolated as in pROC's `coords`.

        Parameters
        ----------
        specificity, sensitivity
            The fixed rate. Give one of them.
        confidence_level
            The level of the interval, which includes the uncertainty of the cutoff.

        Returns
        -------
        Interval
            The other rate.

        Raises
        ------
        InputError
            Unless exactly one rate from 0 to 1 is given, or as `auc_interval` does.
        """
        if (specificity is None) == (sensitivity is None):
            raise InputError(
                t"Give exactly one of {Parameter('specificity', specificity)} and "
                t"{Parameter('sensitivity', sensitivity)}."
            )
        if sensitivity is None:
            return self.get_interval(
                "sensitivity_at_specificity", confidence_level=confidence_level, specificity=specificity
            )
        return self.get_interval(
            "specificity_at_sensitivity", confidence_level=confidence_level, sensitivity=sensitivity
        )

    def best_cutoff(
        self, measure: str = "youden", *, at_least: Limits = None, at_most: Limits = None, **options: object
    ) -> BestCutoff:
        """Find the cutoff with the best value of a measure.

        Parameters
        ----------
        measure
            The measure to optimize, such as "youden", "corner", "cost" or "f1".
        at_least, at_most
            Limits on other measures, as in `at_least={"recall": 0.9}`.
        options
            The measures' own options, such as `cost_fn`.

        Returns
        -------
        BestCutoff
            Its cutoff is NaN if none meets the limits.

        Raises
        ------
        InputError
            If a measure has no value at each cutoff, or `measure` has no better direction.

        Examples
        --------
        >>> from pyeval import prediction
        >>> prediction([0.9, 0.8, 0.6, 0.4, 0.3, 0.1], [1, 1, 0, 1, 0, 0]).best_cutoff("youden").ties
        (0.8, 0.4)
        """
        return find_best_cutoff(self.tally, self.positive, measure, at_least, at_most, options)

    def confusion_matrix(
        self, cutoff: float, *, prevalence: Prevalence = None, mode: str = "sens_spec"
    ) -> ConfusionMatrix:
        """Compute caret's report for the rule that predicts positive at `cutoff` and beyond.

        Parameters
        ----------
        cutoff
            Positive is `score >= cutoff`, or `score <= cutoff` with `direction="lower"`.
        prevalence, mode
            As in `confusion_matrix`.

        Returns
        -------
        ConfusionMatrix

        Raises
        ------
        InputError
            If `cutoff` is not a number, or `prevalence` or `mode` is invalid.
        """
        point = self.tally.find_point(check_cutoff(cutoff))
        tally = build_cutoff_tally(self.tally, point, self.levels, self.positive)
        return build_confusion_matrix(tally, self.positive, prevalence, mode, self.n_omitted)

    def to_frame(self, measures: Sequence[str] | None = None, **options: object) -> pd.DataFrame:
        """Tabulate the counts and measures at each cutoff, as caret's `thresholder` does.

        Parameters
        ----------
        measures
            The names of the measures. By default every measure of counts that is not ordinal.
        options
            The measures' own options.

        Returns
        -------
        pandas.DataFrame
            A row for each cutoff: `cutoff`, `tp`, `fp`, `fn`, `tn`, and a column for each measure.

        Raises
        ------
        InputError
            If a measure has no value at each cutoff, or none takes one of `options`.
        """
        if measures is None:
            measure_by_name = {
                measure.name: measure for measure in list_measures(*COUNT_KINDS) if not measure.needs_order
            }
        else:
            names = [measures] if isinstance(measures, str) else measures
            measure_by_name = {name: find_measure(name, CUTOFF_KINDS, "at each cutoff") for name in names}
        check_options(options, *measure_by_name.values())
        columns = {"cutoff": self.tally.cutoffs, **self.tally.get_counts(np.arange(len(self.tp)))._asdict()}
        columns |= {
            name: compute_score_measure(measure, self.tally, **measure.select_options(options))
            for name, measure in measure_by_name.items()
        }
        return pd.DataFrame(columns, copy=False)

    def plot(
        self,
        kind: str = "roc",
        ax: Axes | None = None,
        *,
        label: str | None = None,
        colorize: bool = False,
        **style: object,
    ) -> Axes:
        """Draw a chart of the scores.

        Parameters
        ----------
        kind
            "roc", "pr", "gain", "lift", "ks", "calibration", "decision", "distribution" (the scores by
            class) or "binormal" (the smooth ROC curve).
        ax
            The Axes to draw on, such as that of another model's chart. By default a new figure's.
        label
            The model's name in the legend.
        colorize
            Whether to colour the curve by cutoff.
        style
            matplotlib's line properties. "calibration" also takes `bins` and `strategy`, and "decision"
            takes `cutoffs`.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            If `kind` is unknown, or needs probabilities and the scores are not.
        """
        return plot_prediction(self, kind, ax, label, colorize, style)

    def __add__(self, other: Prediction) -> Prediction:
        """Return the prediction of both batches' rows."""
        return merge_predictions(self, other) if isinstance(other, Prediction) else NotImplemented

    def __str__(self) -> str:
        omitted = f", {self.n_omitted:,} omitted" if self.n_omitted else ""
        is_weighted = self.row_count != self.n
        weight = f", total weight {self.n:,.10g}" if is_weighted else ""
        positives = f"weight {self.n_positive:,.10g}" if is_weighted else f"{self.n_positive:,.15g} rows"
        direction = ", for lower scores" if self.tally.direction == "lower" else ""
        lines = [
            f"Scores of {self.row_count:,} rows{weight}{omitted}",
            f"Positive class: {format_label(self.positive)} ({positives}){direction}",
            "",
            f"              AUC : {self.auc:.4f}",
            f"             Gini : {self.gini:.4f}",
            f"               KS : {self.ks:.4f} at cutoff {self.ks_cutoff:.6g}, depth {self.ks_depth:.1%}",
            f"Average precision : {self.average_precision:.4f}",
        ]
        return "\n".join(lines)

    def _get_summary(self) -> dict[str, object]:
        sizes = {
            "positive": self.positive,
            "n": self.n,
            "row_count": self.row_count,
            "n_positive": self.n_positive,
            "n_omitted": self.n_omitted,
        }
        measures = [measure for measure in list_measures("summary") if measure.is_default]
        return sizes | {
            measure.name: self.measure(measure.name)
            for measure in measures
            if not measure.needs_probabilities or self.tally.has_probabilities
        }

    def _get_contents(self) -> dict[str, object]:
        curve = {"cutoffs": self.cutoffs, **self.tally.get_counts()._asdict()}
        return {"levels": self.levels, **self._get_summary(), **curve}

    def _to_count(self, weight: np.float64) -> float:
        return int(weight) if self.tally.sampling.has_integer_weights else float(weight)

    def _build_bin_frame(self, columns: dict[str, Array]) -> pd.DataFrame:
        index = pd.RangeIndex(1, len(columns["rows"]) + 1, name="bin")
        return self._annotate_positive(build_named_frame(columns, index))

    def _annotate_positive(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs["positive"] = self.positive
        return frame
