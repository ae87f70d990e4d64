"""Validate the `prevalence` argument of a confusion matrix."""

import math
from collections.abc import Sequence

from pyeval.core.errors import InputError, Parameter, check_number, format_values
from pyeval.core.labels import Label
from pyeval.inputs.labels import find_class


def to_prevalences(prevalence: object, levels: Sequence[Label], positive: Label | None) -> tuple[float, ...]:
    """Return one prevalence for each level, from the positive class's number or from a mapping by class."""
    by_class = {}
    if hasattr(prevalence, "items"):
        for name, value in prevalence.items():
            by_class[find_class(name, levels, "prevalence")] = check_number("prevalence", value, 0, 1)
    elif len(levels) == 2 and positive is not None:
        by_class[positive] = check_number("prevalence", prevalence, 0, 1)
    if len(levels) == 2 and by_class:
        if len(by_class) == 2 and not math.isclose(sum(by_class.values()), 1):
            raise InputError(
                t"{Parameter('prevalence', prevalence)} does not sum to 1. Give only the positive class's."
            )
        by_class = dict.fromkeys(levels, 1 - sum(by_class.values())) | by_class
    if len(by_class) != len(levels):
        raise InputError(
            t"{Parameter('prevalence', prevalence)} does not name every class. "
            t"Give a dict with a proportion for each of {format_values(levels)}."
        )
    return tuple(by_class[level] for level in levels)
