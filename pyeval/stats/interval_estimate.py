"""An estimate with its limits, as plain arrays."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pyeval.core.arrays import Array, FloatArray

UNDEFINED_ESTIMATE = "the measure is undefined for this sample"
TOO_FEW_UNITS = "a variance needs at least 2 rows or clusters"
TOO_FEW_UNITS_IN_CLASS = "a variance needs at least 2 rows or clusters in each class"
NO_ROWS = "the table holds fractions, so the number of rows is unknown"
NO_VARIATION = "the measure does not vary between samples"


class IntervalEstimate(NamedTuple):
    """Estimates with their limits. The arrays have one shape, which is () for a single estimate."""

    estimate: FloatArray
    low: FloatArray
    high: FloatArray
    standard_error: FloatArray
    method: str
    # An object array: why the limits are NaN, and None where they are not.
    reason: Array

    def take(self, index: int) -> IntervalEstimate:
        """Return the estimates at `index` on the first axis, such as those of one class."""
        estimate, low, high, error, reason = (array[index, ...] for array in (*self[:4], self.reason))
        return IntervalEstimate(estimate, low, high, error, self.method, reason)


def build_interval_estimate(
    estimate: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    standard_error: ArrayLike,
    method: str,
    reason: str | Array = TOO_FEW_UNITS,
) -> IntervalEstimate:
    """Return the estimates, with `reason` where a defined estimate has NaN limits. Equal limits are NaN."""
    estimate, low, high, standard_error = np.array(
        np.broadcast_arrays(estimate, low, high, standard_error), dtype=np.float64
    )[:, None]
    reasons = np.full(estimate.shape, None)
    is_missing = ~(low < high)
    if is_missing.any():
        np.copyto(reasons, reason, where=is_missing)
        reasons[is_missing & np.isnan(estimate)] = UNDEFINED_ESTIMATE
        reasons[low == high] = NO_VARIATION
        low[is_missing] = high[is_missing] = standard_error[is_missing] = np.nan
    # Rounding, or the percentiles of a biased statistic, can leave the estimate outside its limits.
    np.copyto(low, estimate, where=estimate < low)
    np.copyto(high, estimate, where=estimate > high)
    return IntervalEstimate(estimate, low, high, standard_error, method, reasons).take(0)


def build_wald_estimate(
    estimate: float, low: float, high: float, standard_error: float, method: str, reason: str
) -> IntervalEstimate:
    """Return one estimate with limits that reproduce R's, which are kept even if their width is 0."""
    interval = build_interval_estimate(estimate, low, high, standard_error, method, reason)
    if low != high:
        return interval
    return IntervalEstimate(
        interval.estimate, np.array(low), np.array(high), np.zeros(()), method, np.array(None)
    )
