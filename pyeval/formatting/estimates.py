"""Estimates with their confidence limits, rounded as a paper would round them."""

import numpy as np

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.formatting.numbers import UNDEFINED

_DEFAULT_DECIMALS = 3
_MAX_DECIMALS = 8


def format_estimates(
    estimates: FloatArray, limits: tuple[FloatArray, FloatArray] | None = None, min_decimals: int = 2
) -> list[str]:
    """Return each estimate, followed by its limits where they are defined.

    The values share the decimals that give the median interval's width two significant digits. A value gets
    more if its limits would look equal, or if it would look like exactly 0 or 1.

    >>> format_estimates(np.array([0.8342, 0.9991]), (np.array([0.773, 0.85]), np.array([0.8954, 1])))
    ['0.83 (0.77 to 0.90)', '0.999 (0.850 to 1.000)']
    """
    low, high = limits or (np.full(len(estimates), np.nan),) * 2
    decimals = _choose_decimals(estimates, low, high, min_decimals)
    texts = []
    for estimate, lower, upper, digits in zip(
        estimates.tolist(), low.tolist(), high.tolist(), decimals.tolist(), strict=True
    ):
        spec = f"z.{digits}f"
        has_limits = estimate == estimate and (lower == lower or upper == upper)
        text = f"{estimate:{spec}} ({lower:{spec}} to {upper:{spec}})" if has_limits else f"{estimate:{spec}}"
        texts.append(text.replace("nan", UNDEFINED).replace("inf", "∞"))
    return texts


@suppress_float_warnings
def _choose_decimals(estimates: FloatArray, low: FloatArray, high: FloatArray, min_decimals: int) -> Array:
    def count_leading_decimals(values: FloatArray) -> FloatArray:
        """Return the position of each value's first significant decimal, or NaN if it has none."""
        return np.where(np.isfinite(values) & (values > 0), -np.floor(np.log10(values)), np.nan)

    width_decimals = count_leading_decimals(high - low)
    defined = width_decimals[~np.isnan(width_decimals)]
    shared = max(np.floor(np.median(defined)) + 1 if len(defined) else _DEFAULT_DECIMALS, min_decimals)
    # An odds ratio of 66 needs fewer decimals than a proportion.
    magnitudes = np.abs(np.where(np.isinf(estimates), low, estimates))
    decimals = np.where(magnitudes >= 100, 0, np.where(magnitudes >= 10, 1, shared))
    distances = np.minimum(np.abs(estimates), np.abs(1 - estimates))
    decimals = np.fmax(
        decimals, np.fmax(width_decimals, count_leading_decimals(2 * distances * (distances > 1e-12)))
    )
    return decimals.clip(0, _MAX_DECIMALS).astype(np.intp)
