"""Validate a column of numbers, in a dtype that holds each exactly."""

from decimal import Decimal
from numbers import Real
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import MAX_EXACT_INTEGER, Array, BoolArray
from pyeval.core.errors import InputError
from pyeval.inputs.columns import NUMERIC_KINDS, to_column, unwrap_scalar
from pyeval.inputs.missing import is_missing


class NumericColumn(NamedTuple):
    """The values, and the mask of the missing ones, which is None if there are none."""

    values: Array
    missing: BoolArray | None


def to_numbers(values: object, parameter: str) -> NumericColumn:
    """Return a column of numbers. Raise `InputError` if it holds anything else."""
    missing = None
    if isinstance(values, np.ma.MaskedArray) and values.dtype.kind in NUMERIC_KINDS and values.ndim == 1:
        values, missing = values.filled(0), np.ma.getmaskarray(values)
    column = to_column(values, parameter)
    if not isinstance(column, np.ndarray):
        # Nulls are removed first, since NumPy would convert integers with a null to floats.
        missing = column.is_null().to_numpy()
        present = np.asarray(column.drop_nulls().to_native())
        column = np.zeros(len(missing), dtype=present.dtype)
        column[~missing] = present
    if column.dtype.kind == "O":
        column, missing = _convert_objects(column, missing, parameter)
    elif column.dtype.kind not in NUMERIC_KINDS and len(column):
        raise _build_type_error(parameter, unwrap_scalar(column[0]))
    if column.dtype.kind == "f" and len(column) and np.isnan(np.minimum.reduce(column)):
        missing = np.isnan(column) if missing is None else missing | np.isnan(column)
    if not column.dtype.isnative:
        column = column.astype(column.dtype.newbyteorder("="))
    return NumericColumn(column, missing if missing is not None and missing.any() else None)


def _convert_objects(column: Array, missing: BoolArray | None, parameter: str) -> tuple[Array, BoolArray]:
    if not all(issubclass(value_type, (int, float)) for value_type in set(map(type, column))):
        column = np.array([_convert_number(value, parameter) for value in column], dtype=object)
    is_nan = column != column
    missing = is_nan if missing is None else missing | is_nan
    column = np.where(is_nan, 0, column)
    typed = np.array(column.tolist())
    if typed.dtype.kind == "f" and (np.abs(typed) >= MAX_EXACT_INTEGER).any() and (typed != column).any():
        # Python compares large integers with floats exactly, and no NumPy dtype does.
        return column, missing
    return typed, missing


def _convert_number(value: object, parameter: str) -> int | float:
    value = unwrap_scalar(value)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, (Real, Decimal)):
        number = float(value)
        return int(value) if MAX_EXACT_INTEGER <= abs(number) < np.inf else number  # type: ignore[arg-type]
    if not hasattr(value, "__len__") and is_missing(value):
        return np.nan
    raise _build_type_error(parameter, value)


def _build_type_error(parameter: str, example: object) -> InputError:
    remedy = "Scores come first and labels second." if parameter == "scores" else "Convert it to numbers."
    return InputError(f"{parameter} must hold numbers, but holds {example!r}. {remedy}")
