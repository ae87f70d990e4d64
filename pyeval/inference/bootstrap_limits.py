"""From a resampling design to the limits that `bootstrap` reports.

Percentiles under-cover when few rows move a measure, since no resample holds a row that the sample lacks. The
default limits are therefore the outer ones of the percentiles and the measure's own interval.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.stats.difference import combine_limits
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.percentiles import BootstrapConfig, Percentiles, ResamplingDesign, compute_percentiles


class BootstrapEstimate(NamedTuple):
    """An interval, with the number of resamples in which the measure was undefined."""

    interval: IntervalEstimate
    undefined_count: Array


def combine_statistics(statistics: Sequence[Callable[[Array], FloatArray]]) -> Callable[[Array], FloatArray]:
    """Return one model's statistic, or for two models the stack of their difference and their own values."""
    if len(statistics) == 1:
        return statistics[0]

    def compute_difference(batch: Array) -> FloatArray:
        first, second = (statistic(batch) for statistic in statistics)
        return np.stack([first - second, first, second], axis=1)

    return compute_difference


@suppress_float_warnings
def estimate_bootstrap_interval(
    design: ResamplingDesign, config: BootstrapConfig, own_intervals: Sequence[IntervalEstimate]
) -> BootstrapEstimate:
    """Bootstrap the statistic of `combine_statistics`. `own_intervals` has each model's default interval."""
    percentiles, estimate = compute_percentiles(design, config), own_intervals[0].estimate
    if len(own_intervals) == 1:
        _, low, high = _scale_limits(own_intervals[0], percentiles, config)
    else:
        percentiles, first, second = map(percentiles.take, range(3))
        covariance = (first.standard_error**2 + second.standard_error**2 - percentiles.standard_error**2) / 2
        low, high = combine_limits(
            _scale_limits(own_intervals[0], first, config),
            _scale_limits(own_intervals[1], second, config),
            covariance / (first.standard_error * second.standard_error),
        )
        estimate = estimate - own_intervals[1].estimate
    interval = percentiles._replace(estimate=estimate).to_interval()
    if config.method == "auto":
        is_missing = np.isnan(percentiles.low)
        low, high = (
            np.where(is_missing, np.nan, limit)
            for limit in (np.fmin(percentiles.low, low), np.fmax(percentiles.high, high))
        )
        method = f"{percentiles.method}, widened to {own_intervals[0].method}"
        interval = build_interval_estimate(
            estimate, low, high, percentiles.standard_error, method, percentiles.reason
        )
    if not design.sampling.is_simple:
        # The measure's own interval detects a class or a subset that has only one cluster.
        for own in own_intervals:
            is_missing = np.isnan(own.low) & np.isfinite(own.estimate)
            interval.low[is_missing] = interval.high[is_missing] = interval.standard_error[is_missing] = (
                np.nan
            )
            np.copyto(interval.reason, own.reason, where=is_missing)
    return BootstrapEstimate(interval, percentiles.undefined_count)


def _scale_limits(
    own: IntervalEstimate, percentiles: Percentiles, config: BootstrapConfig
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the estimate and its own limits, narrowed as fixed class sizes reduce the variance."""
    if not config.stratified:
        return own.estimate, own.low, own.high
    factor = np.where(own.standard_error > 0, np.fmin(percentiles.standard_error / own.standard_error, 1), 1)
    low, high = (
        np.where(factor < 1, own.estimate + factor * (limit - own.estimate), limit)
        for limit in (own.low, own.high)
    )
    return own.estimate, low, high
