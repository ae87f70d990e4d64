"""Convert a column of any library to a NumPy array or a narwhals series, and check that columns pair up."""

import sys
from array import array
from collections.abc import Iterable, Mapping, Sequence, Sized
from contextlib import suppress
from itertools import combinations
from typing import Any, Protocol, TypeGuard

import numpy as np
lazy import narwhals.stable.v2 as nw
lazy import pandas as pd
lazy import pyarrow as pa

from pyeval.core.arrays import MAX_EXACT_INTEGER, Array
from pyeval.core.errors import InputError

NUMERIC_KINDS = "biuf"
_NULLABLE_NUMBERS = ("BooleanArray", "FloatingArray", "IntegerArray")


class ArrayConvertible(Protocol):
    """A NumPy array, or a pandas, Polars or PyArrow column or frame."""

    def __array__(self) -> Array: ...


type ColumnLike = ArrayConvertible | Sequence[object]
# A series only where its dtype holds more than NumPy's would: nulls, text or categories.
type Column = Array | nw.Series[Any]
# A list that starts with text stays a list, since copying it would take as long as factorizing it.
type LabelColumn = Column | list[str]


def is_instance_of(value: object, module: str, *class_names: str) -> bool:
    """Return whether `value` is an instance of one of a library's classes, without importing the library."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, name) for name in class_names))


def to_column(values: object, parameter: str) -> Column:
    """Return `values` as a one-dimensional array or a series. Raise `InputError` if it is not one column."""
    if type(values) is np.ndarray and values.ndim == 1:
        return values
    if isinstance(values, (list, tuple, range)):
        numbers = _convert_number_list(values) if values else None
        return np.fromiter(values, dtype=object, count=len(values)) if numbers is None else numbers
    if not hasattr(values, "__array__") or getattr(values, "ndim", 1) == 0:
        raise InputError(
            f"{parameter} is a {type(values).__name__}, not a column. "
            "Give a list, a NumPy array, or a pandas, Polars or PyArrow column."
        )
    if isinstance(getattr(values, "dtype", None), np.dtype):
        return _to_one_dimension(values, parameter)
    nullable = getattr(values, "array", None)
    if is_instance_of(nullable, "pandas.arrays", *_NULLABLE_NUMBERS) and not pd.isna(nullable).any():
        # narwhals would take longer than a whole confusion matrix of a few hundred rows.
        return np.asarray(nullable)
    if (frame := split_frame(values)) is not None and len(frame[0]) == 1:
        return to_column(frame[0][0], parameter)
    if is_instance_of(values, "pyarrow", "Array"):
        values = pa.chunked_array([values])
    elif is_instance_of(values, "pandas", "Index") or is_instance_of(
        values, "pandas.api.extensions", "ExtensionArray"
    ):
        values = pd.Series(values, copy=False)
    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return _to_one_dimension(values, parameter)
    dtype = series.dtype
    if dtype in (nw.Int128, nw.UInt128):
        return to_column(series.to_list(), parameter)
    is_number = dtype.is_integer() or dtype.is_float() or dtype.is_boolean()
    return series.to_numpy() if is_number and not series.null_count() else series


def to_label_column(values: object, parameter: str) -> LabelColumn:
    """Return `to_column` of `values`, except for a list that starts with text."""
    return (
        values if type(values) is list and values and type(values[0]) is str else to_column(values, parameter)
    )


def split_frame(values: object) -> tuple[list[object], list[object]] | None:
    """Return a data frame's columns and their names, or None if `values` is not a data frame."""
    if is_instance_of(values, "pandas", "DataFrame"):
        # narwhals refuses repeated column names, which `levels=` can resolve.
        pairs = list(pd.DataFrame.items(values))
        return [column for _, column in pairs], [name for name, _ in pairs]
    if not hasattr(values, "columns"):
        return None
    frame = nw.from_native(values, eager_only=True, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return None
    return [column.to_native() for column in frame.iter_columns()], list(frame.columns)


def _convert_number_list(values: Sequence[Any]) -> Array | None:
    """Convert a list of floats or integers through containers that reject other items. Else return None."""
    with suppress(TypeError, ValueError, OverflowError):
        if isinstance(values[0], float):
            floats = np.asarray(array("d", values))
            # At this magnitude, an item may be an integer that the conversion rounded.
            return None if (np.abs(floats) >= MAX_EXACT_INTEGER).any() else floats
        if isinstance(values[0], (int, np.integer)):
            with suppress(ValueError):
                codes = np.frombuffer(bytearray(values), dtype=np.uint8)
                return codes.view(np.bool_) if isinstance(values[0], bool) and codes.max() <= 1 else codes
            return np.asarray(array("q", values))
    return None


def _to_one_dimension(values: object, parameter: str) -> Array:
    column = np.asarray(values)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        column = np.where(values.mask, np.array(None), column)
    if column.ndim == 2 and column.shape[1] == 1:
        return column[:, 0]
    if column.ndim != 1:
        raise InputError(f"{parameter} has shape {column.shape}. Give one column, with one value a row.")
    return column


def unwrap_scalar(value: object) -> object:
    """Return the Python value of a NumPy or Arrow scalar or a zero-dimensional tensor, else `value`."""
    if isinstance(value, np.generic):
        return value if value.dtype.kind in "mM" else value.item()
    if hasattr(value, "as_py"):
        return value.as_py()
    if getattr(value, "shape", None) == () and value is not np.ma.masked:
        return value.item() if hasattr(value, "item") else np.asarray(value).item()
    return None if value is np.ma.masked else value


def is_numeric(column: object) -> TypeGuard[Array]:
    """Return whether `column` is a NumPy array of numbers or booleans."""
    return type(column) is np.ndarray and column.dtype.kind in NUMERIC_KINDS


def check_lengths(columns: Mapping[str, Sized]) -> int:
    """Return the common length of `columns`. Raise `InputError` if the lengths differ or are 0."""
    lengths = {parameter: len(column) for parameter, column in columns.items()}
    row_count = max(lengths.values())
    if min(lengths.values()) != row_count:
        description = ", ".join(f"{parameter} has {length:,}" for parameter, length in lengths.items())
        raise InputError(f"The lengths differ: {description} rows. Give each one value for every row.")
    if row_count == 0:
        raise InputError(f"{' and '.join(lengths)} are empty. Give at least one row.")
    return row_count


def check_index_order(columns: Iterable[tuple[str, object]]) -> None:
    """Raise `InputError` if two pandas inputs have the same index keys in different orders."""
    indexes = [
        (parameter, column.index)  # type: ignore[attr-defined]
        for parameter, column in columns
        if hasattr(column, "iloc") and is_instance_of(column, "pandas", "Series", "DataFrame")
    ]
    for (first_name, first), (second_name, second) in combinations(indexes, 2):
        if len(first) != len(second) or first.nlevels != second.nlevels or first.equals(second):
            continue
        if first.isin(second).all() and second.isin(first).all():
            raise InputError(
                f"The indexes of {first_name} and {second_name} hold the same keys in different orders, and "
                f"inputs pair by position. Align them with {first_name}.reindex({second_name}.index), or "
                "pass arrays with .to_numpy() to pair them by position."
            )
