"""The adjustment of p-values for multiple tests.

Holm (1979), "A simple sequentially rejective multiple test procedure", Scandinavian Journal of Statistics 6,
65-70.
"""

import numpy as np

from pyeval.core.arrays import FloatArray


def adjust_holm(pvalues: FloatArray) -> FloatArray:
    """Return Holm's adjusted p-values, as R's `p.adjust`. A NaN stays NaN and is not counted as a test.

    >>> adjust_holm(np.array([0.01, np.nan, 0.04, 0.03])).tolist()
    [0.03, nan, 0.06, 0.06]
    """
    test_count = np.count_nonzero(~np.isnan(pvalues))
    # NaN sorts last.
    order = pvalues.argsort()[:test_count]
    adjusted = np.full(len(pvalues), np.nan)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(test_count, 0, -1)).clip(max=1)
    return adjusted
