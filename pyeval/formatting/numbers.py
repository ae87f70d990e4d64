"""Numbers as text, for every format of the report."""

import math
from decimal import ROUND_CEILING, Context

lazy import pandas as pd

from pyeval.core.labels import Label
from pyeval.formatting.r_numbers import format_label

UNDEFINED = "–"
MISSING_GROUP = "(missing)"


def format_value(value: float, decimals: int = 4) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:z.{decimals}f}".replace("inf", "∞")


def format_limits(low: float, high: float, decimals: int = 4) -> str:
    return (
        UNDEFINED if math.isnan(low) else f"{format_value(low, decimals)} to {format_value(high, decimals)}"
    )


def format_count(count: float) -> str:
    """Return a row count or weight total, which may be fractional.

    >>> format_count(1234567), format_count(1234.56), format_count(0.012345)
    ('1,234,567', '1,234.6', '0.0123')
    """
    return f"{count:,.1f}".removesuffix(".0") if count >= 10 else f"{count:.3g}"


def format_p_value(p_value: float) -> str:
    return "< 0.0001" if p_value < 0.0001 else format_value(p_value)


def format_upper_bound(bound: float) -> str:
    """Return `bound` rounded up, so that it remains an upper bound.

    >>> format_upper_bound(0.001201)
    '0.0013'
    """
    if math.isnan(bound):
        return UNDEFINED
    return f"{Context(prec=2, rounding=ROUND_CEILING).create_decimal(repr(bound)):f}"


def format_group_key(group: Label | None) -> str:
    return MISSING_GROUP if group is None else format_label(group)


def format_frame(frame: pd.DataFrame) -> str:
    with pd.option_context("display.unicode.east_asian_width", True):
        return frame.to_string(float_format=format_value)
