"""The test between two AUCs or partial AUCs."""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple, cast

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.errors import check_choice, check_confidence_level, check_flag
from pyeval.core.score_tally import ScoreTally
from pyeval.core.stored_rows import StoredRows
from pyeval.inference.comparison import Comparison
from pyeval.inference.hypothesis import Alternative, parse_hypothesis
from pyeval.inference.pairing import PairedRows, check_predictions, check_same_positive, pair_rows
from pyeval.measures.registry import MEASURES, Transformation
from pyeval.results.interval import build_interval
from pyeval.results.prediction import Prediction
from pyeval.stats.adjusted_interval import compute_adjusted_limits
from pyeval.stats.auc_interval import combine_degrees_of_freedom, compute_auc_limits, summarize_auc
from pyeval.stats.delong import compute_variance_of_mean
from pyeval.stats.difference import combine_limits, compute_equivalent_z
from pyeval.stats.interval_estimate import (
    TOO_FEW_UNITS_IN_CLASS,
    build_interval_estimate,
    build_wald_estimate,
)
from pyeval.stats.quantiles import compute_t_quantile
from pyeval.stats.score_intervals import linearize_score_measure
from pyeval.stats.stored_pairs import are_stored_together, compute_stored_paired_variance
from pyeval.stats.variance import build_entry_sample

# From these counts, DeLong's interval for a difference held its level in simulations.
_MIN_CLASS_SIZE = 30
_MIN_MISRANKED_COUNT = 5


class _Area(NamedTuple):
    """One model's area, divided by the width of its range."""

    estimate: float
    variance: float
    # For Welch's formula, and for a design's t test.
    degrees_of_freedom: float
    is_large_sample: bool
    compute_limits: Callable[[float], tuple[float | FloatArray, ...]]


@suppress_float_warnings
def roc_test(
    pred_a: Prediction,
    pred_b: Prediction,
    paired: bool = True,
    *,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    margin: float = 0,
    method: Literal["auto", "delong"] = "auto",
    fpr: tuple[float, float] | None = None,
    tpr: tuple[float, float] | None = None,
) -> Comparison:
    """Test the AUC of `pred_a` minus that of `pred_b`.

    Parameters
    ----------
    pred_a, pred_b
        Results of `prediction`. Their weights, clusters and strata determine the variance.
    paired
        Whether both score the same rows. Independent samples need False.
    confidence_level
        The level of the two-sided interval of the difference.
    alternative
        "two-sided", or whether `pred_a` is "greater" or "less" than `pred_b`.
    margin
        For non-inferiority: "greater" tests a > b - `margin`, and "less" tests a < b + `margin`.
    method
        "delong" gives pROC's `roc.test`. So does "auto", unless a class has under 30 rows or an AUC is near
        0 or 1. DeLong's test then rejects too often, so it is widened by the two AUCs' own intervals.
    fpr, tpr
        A (low, high) range of one rate, to compare the uncorrected partial AUCs over it.

    Returns
    -------
    Comparison
        With the `variances` and `covariance` of the areas. It is NaN if a class has under 2 rows or clusters.

    Raises
    ------
    InputError
        If `paired` predictions differ in their rows, or if the design supports no variance.

    Examples
    --------
    >>> from pyeval import prediction
    >>> truth = [1] * 5 + [0] * 5
    >>> a = prediction([9, 8, 7, 5, 3, 6, 4, 2, 1, 1], truth)
    >>> b = prediction([7, 3, 8, 2, 5, 6, 5, 4, 1, 3], truth)
    >>> round(roc_test(a, b, method="delong").pvalue, 6)
    0.187781
    """
    check_predictions(pred_a=pred_a, pred_b=pred_b)
    check_choice("method", method, ("auto", "delong"))
    check_same_positive(pred_a, pred_b)
    level, hypothesis = check_confidence_level(confidence_level), parse_hypothesis(alternative, margin)
    measure = MEASURES["auc" if fpr is None and tpr is None else "partial_auc"]
    area = MEASURES["partial_auc"].find_transformation({"fpr": fpr, "tpr": tpr})
    assert area is not None
    width, tallies = float(area.function(np.ones(()))), (pred_a.tally, pred_b.tally)
    compute_variance = _pair_areas(area, pred_a, pred_b) if check_flag("paired", paired) else None
    a, b = (_summarize_area(area, tally) for tally in tallies)
    if compute_variance is None:
        variance = a.variance + b.variance
        degrees = combine_degrees_of_freedom(
            [a.variance, b.variance], [a.degrees_of_freedom, b.degrees_of_freedom]
        )
    else:
        variance = math.nan if math.isnan(a.variance) else compute_variance()
        degrees = math.inf if pred_a.tally.sampling.is_simple else a.degrees_of_freedom
    difference, error, covariance = (
        a.estimate - b.estimate,
        math.sqrt(variance),
        (a.variance + b.variance - variance) / 2,
    )
    is_delong = (
        method == "delong" or math.isnan(error) or (a.is_large_sample and b.is_large_sample and error > 0)
    )

    def compute_limits(level: float) -> tuple[float, float]:
        half_width = float(compute_t_quantile(level, degrees)) * error if error else 0
        low, high = difference - half_width, difference + half_width
        if not is_delong:
            first, second = ((own.estimate, *own.compute_limits(level)[:2]) for own in (a, b))
            combined = combine_limits(first, second, covariance / np.sqrt(a.variance * b.variance))  # type: ignore[arg-type]
            low, high = min(low, float(combined[0])), max(high, float(combined[1]))
        return low, high

    null = hypothesis.null_difference / width
    if is_delong:
        statistic = (
            0.0
            if paired and error == 0 and difference == null
            else float(np.divide(difference - null, error))
        )
    else:
        statistic = compute_equivalent_z(difference, null, compute_limits)
    # Welch's degrees of freedom are undefined for a variance of 0.
    test_degrees = math.inf if not is_delong else degrees if paired or error else math.nan
    name = "DeLong" if is_delong else "DeLong and square-and-add"
    build_estimate = build_wald_estimate if method == "delong" else build_interval_estimate
    limits = width * np.clip(compute_limits(level), -1, 1)
    values = build_estimate(
        width * difference, limits[0], limits[1], width * error, name, TOO_FEW_UNITS_IN_CLASS
    )
    omitted_count = pred_a.n_omitted + (0 if paired else pred_b.n_omitted)
    return Comparison(
        f"DeLong's {'paired' if paired else 'unpaired'} test of the "
        f"{'AUC' if measure.name == 'auc' else 'partial AUC'}"
        + ("" if is_delong else ", with a small-sample adjustment"),
        (width * a.estimate, width * b.estimate),
        statistic,
        hypothesis.compute_pvalue(statistic, test_degrees),
        build_interval(f"{measure.name} difference", values, level, pred_a.positive, omitted_count),
        None if math.isinf(test_degrees) else test_degrees,
        alternative=hypothesis.alternative,
        margin=hypothesis.margin,
        variances=(width**2 * a.variance, width**2 * b.variance),
        covariance=width**2 * covariance if paired else 0.0,
    )


def _summarize_area(area: Transformation, tally: ScoreTally) -> _Area:
    summary = summarize_auc(tally, MEASURES["auc"](tally))
    degrees = float(tally.total - 1) if tally.sampling.is_simple else summary.degrees_of_freedom
    if area.base.interval == "auc" or math.isnan(summary.variance):
        class_size = min(summary.positive_count, summary.negative_count)
        is_large = class_size >= _MIN_CLASS_SIZE and summary.misranked_count >= _MIN_MISRANKED_COUNT
        estimate = summary.estimate if area.base.interval == "auc" else area.base(tally, **area.options)
        return _Area(
            estimate,
            summary.variance,
            degrees,
            is_large,
            lambda level: compute_auc_limits(summary, level)[:2],
        )
    estimate = area.base(tally, **area.options)
    linearization = linearize_score_measure(area.base, tally, estimate, None, area.options)
    compute_limits = partial(compute_adjusted_limits, linearization, area.base.bounds)
    return _Area(estimate, float(linearization.variance), degrees, False, compute_limits)


def _pair_areas(area: Transformation, first: Prediction, second: Prediction) -> Callable[[], float]:
    """Return the function for the variance of the difference. Raise `InputError` unless the rows pair up."""
    if area.base.interval == "auc" and are_stored_together(first.rows, second.rows):
        return partial(
            compute_stored_paired_variance, cast(StoredRows, first.rows), cast(StoredRows, second.rows)
        )
    rows = pair_rows(first, second, " For two independent samples, pass paired=False.")
    return partial(_compute_paired_variance, area, (first.tally.load(), second.tally.load()), rows)


def _compute_paired_variance(
    area: Transformation, tallies: tuple[ScoreTally, ScoreTally], rows: PairedRows
) -> float:
    assert area.base.influence is not None
    is_negative = ~rows.is_positive
    first, second = (
        area.base.influence(tally, **area.options).ravel().take(indexes + len(tally.scores) * is_negative)
        for tally, indexes in zip(tallies, rows.score_indexes, strict=True)
    )
    influence = first - second
    if not rows.design.is_simple or area.base.interval != "auc":
        return float(build_entry_sample(rows.design).compute_variance(influence))
    # DeLong's variance takes each class as a sample of its own.
    variance = 0.0
    for indexes in (rows.is_positive.nonzero()[0], is_negative.nonzero()[0]):
        weights = rows.design.weights.values[indexes]
        variance += compute_variance_of_mean(influence.take(indexes), weights) * weights.sum() ** 2
    return float(variance)
