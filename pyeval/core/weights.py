"""Weights with their declared type.

An *entry* is one row, or several rows that agree in every key column. Arrays here have one element an entry.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pyeval.core.arrays import Array, FloatArray, ReadOnlyArrays, Selection
from pyeval.core.errors import InputError, Parameter

type WeightType = Literal["frequency", "sampling"]
WEIGHT_TYPES = ("frequency", "sampling")


@dataclass(frozen=True, eq=False)
class Weights(ReadOnlyArrays):
    """The total weight of each entry, which is NaN where the weight is missing."""

    values: FloatArray
    # None for undeclared integer weights, which could be of either type.
    weight_type: WeightType | None = "frequency"
    # None if each entry is one row.
    row_counts: Array | None = None
    # The sum of the rows' squared weights. None if each entry is one row, or for frequency weights.
    squares: FloatArray | None = None

    def get_row_counts(self) -> Array:
        """Return the number of input rows in each entry."""
        return np.broadcast_to(1, len(self.values)) if self.row_counts is None else self.row_counts

    def get_unit_counts(self) -> Array:
        """Return the number of observations in each entry. A frequency weight stands for that many."""
        return self.values if self.weight_type == "frequency" else self.get_row_counts()

    def get_squares(self) -> FloatArray:
        """Return the sum of the observations' squared weights in each entry."""
        if self.weight_type == "frequency":
            return self.values
        return self.values**2 if self.squares is None else self.squares

    def count_rows(self) -> int:
        """Return the number of input rows whose weight is positive."""
        is_positive = self.values > 0
        return int(
            np.count_nonzero(is_positive) if self.row_counts is None else self.row_counts @ is_positive
        )

    def take(self, selection: Selection) -> Weights:
        """Return the selected entries."""
        row_counts, squares = (
            None if array is None else array[selection] for array in (self.row_counts, self.squares)
        )
        return Weights(self.values[selection], self.weight_type, row_counts, squares)


def infer_weight_type(has_fractions: bool, is_binary: bool) -> WeightType | None:
    """Return the type of undeclared weights. Weights of 0 and 1 only select rows."""
    return "sampling" if has_fractions else "frequency" if is_binary else None


def concatenate_weights(parts: Sequence[Weights]) -> Weights:
    """Return the entries of `parts` in sequence, with the type that all the rows together would have."""
    types = {part.weight_type for part in parts}
    if "sampling" in types and any(
        part.weight_type == "frequency" and (part.values > part.get_row_counts()).any() for part in parts
    ):
        raise InputError(
            t"The operands have {Parameter('weight_type', 'frequency')} and "
            t"{Parameter('weight_type', 'sampling')}. Give both the same type."
        )
    weight_type = infer_weight_type("sampling" in types, None not in types)
    values = np.concatenate([part.values for part in parts])
    if all(part.row_counts is None for part in parts):
        return Weights(values, weight_type)
    squares = None if weight_type == "frequency" else np.concatenate([part.get_squares() for part in parts])
    return Weights(values, weight_type, np.concatenate([part.get_row_counts() for part in parts]), squares)
