"""Group a lazy frame's rows inside its own engine, so that only the distinct entries are fetched."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy import narwhals.stable.v2 as nw

from pyeval.core.weights import Weights, WeightType
from pyeval.inputs.design import resolve_weight_type, to_weight_values
from pyeval.inputs.numbers import to_numbers

# The native frame is that of any of four engines, which share no interface.
type LazyFrame = nw.LazyFrame[Any]
# Columns by name, in the engine's own container.
type FetchedColumns = Mapping[str, object]

ROW_COUNT = "row_count"


def group_rows(frame: LazyFrame, keys: Sequence[str], weight_name: str | None) -> LazyFrame:
    """Return a query for the row count of each combination of `keys`, and what `build_weights` needs."""
    if weight_name is None:
        return frame.group_by(keys).agg(nw.len().alias(ROW_COUNT))
    raw = nw.col(weight_name).cast(nw.Float64)
    weight = nw.col("weight")
    frame = frame.with_columns(weight=nw.when(~raw.is_nan()).then(raw)).with_columns(
        is_missing=weight.is_null(), weight=weight.fill_null(0.0)
    )
    # Two halves add up to a whole number and -1 disappears in a sum, so the sums alone are not enough.
    frame = frame.with_columns(is_zero=weight == 0, square=weight * weight, fraction=weight % 1)
    return frame.group_by(*keys, "is_missing", "is_zero").agg(
        nw.len().alias(ROW_COUNT),
        weight.sum(),
        weight.min().alias("min_weight"),
        weight.max().alias("max_weight"),
        nw.col("square").sum(),
        nw.col("fraction").max(),
    )


def build_weights(columns: FetchedColumns, declared_type: WeightType | None) -> Weights:
    """Return the weights of the entries that `group_rows` gave. Raise `InputError` if a weight is invalid."""

    def get_values(name: str) -> np.ndarray:
        return to_numbers(columns[name], "weights").values

    extremes = np.array([get_values("min_weight").min(), get_values("max_weight").max()])
    to_weight_values(extremes)
    values = to_weight_values(columns["weight"])
    values[get_values("is_missing").astype(bool)] = np.nan
    weight_type = resolve_weight_type(declared_type, bool(get_values("fraction").any()), extremes[1] <= 1)
    squares = None if weight_type == "frequency" else get_values("square").astype(np.float64)
    return Weights(values, weight_type, get_values(ROW_COUNT).astype(np.int64), squares)


def count_prefix_entries(frame: LazyFrame, keys: Sequence[str], row_count: int) -> LazyFrame:
    """Return a query for the number of distinct combinations of `keys` in the first `row_count` rows."""
    return group_rows(frame.head(row_count), keys, None).select(nw.len().alias(ROW_COUNT))
