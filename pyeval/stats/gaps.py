"""The gap between the highest and the lowest of several proportions, with its interval.

The extremes are chosen after seeing the data, so the interval of their difference alone would show a gap
between many equal segments. The gap is the maximum over all pairs, and its limits are the maxima of the
pairs' limits. The lower ones hold simultaneously, by Bonferroni's inequality. The upper ones need no
adjustment, since their maximum is at least the limit of the truly extreme pair.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import BLOCK_SIZE, FloatArray, iter_blocks


class Gap(NamedTuple):
    """The highest proportion minus the lowest, and the indexes of the two. Undefined is NaN and None."""

    estimate: float
    low: float
    high: float
    highest_index: int | None
    lowest_index: int | None


def estimate_gap(
    proportions: FloatArray,
    compute_limits: Callable[[float], tuple[FloatArray, FloatArray]],
    confidence_level: float,
    is_independent: bool = True,
) -> Gap:
    """Return the gap among the `proportions` that are defined.

    `compute_limits` gives their own limits at a confidence level. A pair's margins are added in quadrature,
    as in Newcombe (1998), or linearly unless the proportions are independent.
    """
    indexes = np.flatnonzero(~np.isnan(proportions))
    if len(indexes) < 2:
        return Gap(math.nan, math.nan, math.nan, None, None)
    values, add_margins = proportions[indexes], np.hypot if is_independent else np.add

    def find_max_limit(level: float, sign: int) -> float:
        low, high = (limits[indexes] for limits in compute_limits(level))
        # A proportion without an interval may be anywhere from 0 to 1.
        margins = values - np.nan_to_num(low, nan=0), np.nan_to_num(high, nan=1) - values
        first, second = margins[::-sign]
        maximum = 0.0
        for block in iter_blocks(len(values), 1 + BLOCK_SIZE // len(values)):
            limits = values[block, None] - values + sign * add_margins(first[block, None], second)
            np.fill_diagonal(limits[:, block], 0)
            maximum = max(maximum, float(limits.max()))
        return min(maximum, 1.0)

    low = find_max_limit(1 - (1 - confidence_level) / math.comb(len(values), 2), -1)
    order = indexes[values.argsort(kind="stable")]
    return Gap(float(np.ptp(values)), low, find_max_limit(confidence_level, 1), int(order[-1]), int(order[0]))
