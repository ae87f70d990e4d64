"""Helpers for the pandas objects that results return."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
lazy import pandas as pd

from pyeval.core.arrays import Array
from pyeval.core.labels import Label, get_default_positive
from pyeval.formatting.r_numbers import format_label
from pyeval.inputs.labels import resolve_positive


@lru_cache(typed=True)
def _get_shared_index(*labels: Label) -> pd.Index:
    # Cached, since building a text index costs more than all the statistics of a small table.
    return pd.Index(labels)


def build_named_series(values: Sequence[object], names: tuple[str, ...]) -> pd.Series:
    """Return a Series whose index is a constant tuple of names."""
    return pd.Series(np.array(values), _get_shared_index(*names).view(), copy=False)


def build_named_frame(columns: Mapping[str, Array], index: pd.Index) -> pd.DataFrame:
    """Return a DataFrame whose column names are constant. It takes over the arrays."""
    frame = pd.DataFrame(dict(enumerate(columns.values())), index, copy=False)
    frame.columns = _get_shared_index(*columns).view()
    return frame


def build_class_index(levels: Sequence[Label], name: str = "Class") -> pd.Index:
    """Return the index of a table by class."""
    index = _get_shared_index(*levels).view()
    index.name = name
    return index


def annotate_positive(
    table: pd.DataFrame | pd.Series, levels: Sequence[Label], chosen_positive: Label | None
) -> pd.DataFrame | pd.Series:
    """Record the positive class in `attrs`, and show it in the table if it is only the first level."""
    positive = table.attrs["positive"] = resolve_positive(chosen_positive, levels)
    if positive is not None and chosen_positive is None and get_default_positive(levels) is None:
        title = f"Positive class: {format_label(positive)}"
        if isinstance(table, pd.Series):
            table.name = title
        else:
            table.columns.name = title
    return table
