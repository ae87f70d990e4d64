"""Validate the study design arguments: `weights`, `weight_type`, `clusters` and `strata`."""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import BoolArray, FloatArray, are_integers
from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.core.study_design import StudyDesign
from pyeval.core.weights import WEIGHT_TYPES, Weights, WeightType, infer_weight_type
from pyeval.inputs.columns import ColumnLike, check_lengths, to_column
from pyeval.inputs.factorization import encode_keys
from pyeval.inputs.numbers import to_numbers

ALL_WEIGHTS_ZERO = "weights are all 0, so there are no rows to count. Give some row a weight above 0."
# Within these limits, products of counts fit in float64, and counts fit in int64.
_MIN_TOTAL, _MAX_TOTAL = 1e-50, 1e18


class DesignArguments(NamedTuple):
    """The study design arguments of a public call, as given."""

    weights: ColumnLike | None = None
    weight_type: WeightType | None = None
    clusters: ColumnLike | None = None
    strata: ColumnLike | None = None

    def get_columns(self) -> dict[str, ColumnLike]:
        """Return the columns that were given, by parameter name."""
        columns = {"weights": self.weights, "clusters": self.clusters, "strata": self.strata}
        return {name: column for name, column in columns.items() if column is not None}


def read_design(arguments: DesignArguments, other_columns: dict[str, Sized]) -> StudyDesign | None:
    """Return the design, or None for independent, unweighted rows. Check every column's length."""
    check_weight_type(arguments.weight_type, arguments.weights is not None)
    columns = {name: to_column(column, name) for name, column in arguments.get_columns().items()}
    row_count = check_lengths(other_columns | columns)
    if not columns:
        return None
    if "weights" in columns:
        values = to_weight_values(columns["weights"])
        is_binary = not np.fmax.reduce(values) > 1
        weights = Weights(
            values, resolve_weight_type(arguments.weight_type, not are_integers(values), is_binary)
        )
    else:
        weights = StudyDesign.from_row_count(row_count).weights
    clusters, strata = (
        encode_keys(columns[name], name).compact() if name in columns else None
        for name in ("clusters", "strata")
    )
    return StudyDesign(weights, clusters, strata)


def check_weight_type(weight_type: object, has_weights: bool) -> None:
    """Raise `InputError` if `weight_type` is invalid, or is given without weights."""
    if weight_type is not None:
        check_choice("weight_type", weight_type, WEIGHT_TYPES)
        if not has_weights:
            raise InputError(
                t"{Parameter('weight_type', weight_type)} describes {Parameter('weights')}, "
                t"which is not given."
            )


def resolve_weight_type(
    declared: WeightType | None, has_fractions: bool, is_binary: bool
) -> WeightType | None:
    """Return the declared type, or else the one that the values imply."""
    if declared == "frequency" and has_fractions:
        raise InputError(
            t"{Parameter('weight_type', 'frequency')} needs whole numbers, but {Parameter('weights')} has "
            t"fractions. Pass {Parameter('weight_type', 'sampling')}."
        )
    return declared or infer_weight_type(has_fractions, is_binary)


def to_weight_values(column: object) -> FloatArray:
    """Return a new array of weights, with NaN for missing ones. Raise `InputError` if any is invalid."""
    numbers, missing = to_numbers(column, "weights")
    values = numbers.astype(np.float64)
    if missing is not None:
        values[missing] = np.nan
    if len(values):
        for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
            if extreme < 0 or extreme == np.inf:
                raise InputError(f"weights holds {extreme}. Weights must be finite and not negative.")
        check_total(values.sum() if missing is None else np.nansum(values), "The weights")
    return values


def check_total(total: float, subject: str) -> None:
    """Raise `InputError` if a nonzero total weight is too small or too large to compute with."""
    if total and not _MIN_TOTAL <= total <= _MAX_TOTAL:
        raise InputError(
            f"{subject} sum to {total:.3g}, outside {_MIN_TOTAL:g} to {_MAX_TOTAL:g}. Rescale them."
        )


def find_missing_design(design: StudyDesign | None) -> dict[str, BoolArray | None]:
    """Return the masks of the missing weights, clusters and strata, by parameter name."""
    if design is None:
        return {}
    keys = {"clusters": design.clusters, "strata": design.strata}
    missing = {name: column.find_missing() for name, column in keys.items() if column is not None}
    return {"weights": np.isnan(design.weights.values), **missing}
