"""The entry point for the interval of any registered measure, on any tally, under any sampling design."""

import math

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.class_tally import ClassTally
from pyeval.core.cutoff_table import build_cutoff_tally
from pyeval.core.errors import check_choice, check_confidence_level
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.lookup import compute_value, resolve_cutoff
from pyeval.measures.registry import Measure, Options, Transformation
from pyeval.stats.class_intervals import ClassEstimand, estimate_class_interval
from pyeval.stats.interval_estimate import NO_ROWS, IntervalEstimate, build_interval_estimate
from pyeval.stats.one_vs_rest import build_one_vs_rest_sample
from pyeval.stats.score_intervals import estimate_score_interval
from pyeval.stats.table_intervals import estimate_average_interval, estimate_table_interval

INTERVAL_METHODS = ("exact", "wilson", "wald")
_RELATIVE_STEP = 1e-6


@suppress_float_warnings
def estimate_interval(
    measure: Measure,
    tally: ClassTally | ScoreTally,
    *,
    average: str | None = None,
    cutoff: float | None = None,
    options: Options | None = None,
    confidence_level: float = 0.95,
    method: str | None = None,
    zero_division: float = math.nan,
) -> IntervalEstimate:
    """Estimate a measure with its confidence interval.

    Parameters
    ----------
    measure
        Any registered measure that gives numbers on `tally`.
    tally
        The data, with its sampling design. A class tally of independent counts may have batch axes.
    average
        For a class measure on a class tally, how to average it over the classes.
    cutoff
        For a score tally, where the measure needs one.
    options
        The measure's own. An array must broadcast with `tally.counts`.
    confidence_level
        The probability that the interval contains the true value.
    method
        None or "exact" for the measure's default. "wilson" differs from it for proportions. "wald" is the
        classical large-sample interval, such as DeLong's, which under-covers in small samples.
    zero_division
        The value of an undefined class in an average.

    Returns
    -------
    IntervalEstimate
        Arrays of shape (classes, *batch) for a class measure without `average`, and otherwise of shape batch.

    Raises
    ------
    InputError
        If the weights have no declared type, or the design has one cluster or a stratum with one.
    """
    level, method = check_confidence_level(confidence_level), "exact" if method is None else method
    check_choice("method", method, INTERVAL_METHODS)
    tally.sampling.check_weight_type()
    options = options or {}
    if isinstance(tally, ScoreTally):
        cutoff, options = resolve_cutoff(measure, cutoff, options)
    if isinstance(tally, ClassTally) and average is not None:
        interval = estimate_average_interval(measure, tally, average, zero_division, options, level, method)
    else:
        interval = _dispatch_method(measure, tally, cutoff, options, level, method)
    if not tally.sampling.has_rows:
        return build_interval_estimate(interval.estimate, np.nan, np.nan, np.nan, interval.method, NO_ROWS)
    if measure.undefined_reason is not None and np.isnan(interval.estimate).all():
        reason = measure.undefined_reason(tally, **options)
        if reason is not None:
            return interval._replace(reason=np.full(interval.reason.shape, reason, dtype=object))
    return interval


def _dispatch_method(
    measure: Measure,
    tally: ClassTally | ScoreTally,
    cutoff: float | None,
    options: Options,
    level: float,
    method: str,
) -> IntervalEstimate:
    if (transformation := measure.find_transformation(options)) is not None:
        estimate = compute_value(measure, tally, cutoff=cutoff, options=options)
        base = _dispatch_method(transformation.base, tally, cutoff, transformation.options, level, method)
        return transform_interval(base, transformation, estimate)
    if callable(measure.interval):
        return measure.interval(tally, level, **options)
    if isinstance(tally, ClassTally):
        if not measure.is_per_class:
            return estimate_table_interval(measure, tally, options, level, method)
        sample = build_one_vs_rest_sample(tally)
    elif cutoff is None or measure.needs_scores:
        return estimate_score_interval(measure, tally, cutoff, options, level, method == "wald")
    else:
        table = build_cutoff_tally(tally, tally.find_point(cutoff), (True, False), True)
        interval = _dispatch_method(measure, table, None, options, level, method)
        return interval.take(0) if measure.is_per_class else interval
    return estimate_class_interval(ClassEstimand(measure, sample, options, level, method))


@suppress_float_warnings
def transform_interval(
    base: IntervalEstimate, transformation: Transformation, estimate: FloatArray
) -> IntervalEstimate:
    """Return the interval of `estimate`, from that of the base measure of `transformation`."""
    function = transformation.function
    first, second = function(base.low), function(base.high)
    step = _RELATIVE_STEP * np.maximum(np.abs(base.estimate), base.standard_error)
    slope = np.abs(function(base.estimate + step) - function(base.estimate - step)) / (2 * step)
    error = np.where(base.standard_error == 0, 0, slope * base.standard_error)
    low, high = np.minimum(first, second), np.maximum(first, second)
    return build_interval_estimate(estimate, low, high, error, base.method, base.reason)
