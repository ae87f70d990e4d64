"""The Axes of a matplotlib chart, and the properties that keep users' text literal in any script."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
lazy import matplotlib.pyplot as plt

# matplotlib's keyword arguments, whose types differ by name.
type Properties = dict[str, Any]

_CJK_FAMILIES = (
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Source Han Sans CN",
    "Microsoft YaHei",
    "PingFang SC",
    "Hiragino Sans GB",
    "SimHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Noto Sans CJK JP",
    "Heiti TC",
    "Arial Unicode MS",
    "Droid Sans Fallback",
)


def get_or_create_axes(
    ax: Axes | None, size: tuple[float, float] = (5.2, 4.6), margins: Sequence[float] | None = None
) -> Axes:
    """Return `ax`, or the Axes of a new figure of `size` inches.

    `margins` are left, bottom, right and top, in ems. Without them matplotlib draws twice to find its own.
    """
    if ax is not None:
        return ax
    if margins is None:
        return plt.subplots(figsize=size, layout="constrained")[1]
    inches = np.array(margins) * _get_em_points() / 72
    left, bottom, right, top = np.minimum(inches / (size * 2), 0.45).tolist()
    return plt.subplots(
        figsize=size, gridspec_kw={"left": left, "bottom": bottom, "right": 1 - right, "top": 1 - top}
    )[1]


def _get_em_points() -> float:
    """Return the size of the largest text around the Axes, under the user's style."""
    sizes = mpl.rcParams["font.size"], mpl.rcParams["axes.labelsize"], mpl.rcParams["ytick.labelsize"]
    return max(font_manager.FontProperties(size=size).get_size_in_points() for size in sizes)


@cache
def _find_cjk_family() -> list[str]:
    installed = set(font_manager.fontManager.get_font_names())
    return [family for family in _CJK_FAMILIES if family in installed][:1]


def get_literal_properties(*texts: str) -> Properties:
    """Return text properties under which `$` starts no formula, and CJK characters have a font."""
    properties: Properties = {"parse_math": False, "usetex": False}
    if not all(text.isascii() for text in texts):
        properties["fontfamily"] = [*mpl.rcParams["font.family"], *_find_cjk_family()]
    return properties
