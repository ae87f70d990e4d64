"""The missing-value policy, for arrays, frames and files."""

from collections.abc import Mapping
from string.templatelib import Template

import numpy as np

from pyeval.core.arrays import SELECT_ALL, Array, BoolArray, Selection
from pyeval.core.errors import InputError, Parameter, check_choice

NA_POLICIES = ("raise", "omit")


def is_missing(value: object) -> bool:
    """Return whether `value` is None, NaN, NaT or pandas' NA."""
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def select_complete_rows(
    missing: Mapping[str, BoolArray | None], na: str, row_counts: Array | None = None, hint: Template = t""
) -> tuple[Selection, int]:
    """Return the entries without a missing value, and the number of rows omitted.

    `missing` has each column's mask, under its name in messages. `row_counts` has the rows of each entry.
    Raise `InputError`, followed by `hint`, if no entry is complete, or if any is not and `na="raise"`.
    """
    check_choice("na", na, NA_POLICIES)
    is_complete, omitted_count = find_complete_rows(missing, row_counts)
    if isinstance(is_complete, slice) or (na == "omit" and is_complete.any()):
        return is_complete, omitted_count
    row_count = _count_rows(np.ones_like(is_complete), row_counts)
    counts = ", ".join(
        f"{_count_rows(mask, row_counts):,} in {name}"
        for name, mask in missing.items()
        if mask is not None and mask.any()
    )
    remedy = (
        t", or pass {Parameter('na', 'omit', is_keyword=True)} to drop those rows"
        if is_complete.any()
        else t""
    )
    raise InputError(
        t"{omitted_count:,} of {row_count:,} rows have a missing value ({counts}). "
        t"Fill them in{remedy}.{hint}"
    )


def find_complete_rows(
    missing: Mapping[str, BoolArray | None], row_counts: Array | None = None
) -> tuple[Selection, int]:
    """Return the entries without a missing value, which may be none, and the number of rows omitted."""
    masks = [mask for mask in missing.values() if mask is not None and mask.any()]
    if not masks:
        return SELECT_ALL, 0
    is_incomplete = np.logical_or.reduce(masks)
    return ~is_incomplete, _count_rows(is_incomplete, row_counts)


def _count_rows(mask: BoolArray, row_counts: Array | None) -> int:
    return int(np.count_nonzero(mask) if row_counts is None else row_counts[mask].sum())
