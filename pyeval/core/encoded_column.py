"""A categorical column as integer codes: class labels, group keys, or cluster and stratum identifiers."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Generic, TypeVar

import numpy as np

from pyeval.core.arrays import (
    SELECT_ALL,
    Array,
    BoolArray,
    FloatArray,
    Selection,
    iter_blocks,
    sum_by_index,
)

# mypy infers invariance from the `__replace__` of a dataclass, so the variance is declared.
Value = TypeVar("Value", bound=Hashable, covariant=True)


@dataclass(frozen=True, eq=False)
class EncodedColumn(Generic[Value]):  # noqa: UP046
    """A column whose codes are indexes into `values`. They are computed per block, to avoid a full copy."""

    raw: Array
    # The distinct values, some of which may not occur. None is the missing value.
    values: Sequence[Value | None]
    # Converts a block of `raw` to a new intp array of codes. None if `raw` holds the codes.
    to_codes: Callable[[Array], Array] | None = None
    # The levels of a categorical dtype, in its order.
    declared: tuple[Value, ...] = ()
    # Whether the order of `declared` is the user's, and not a library's default.
    is_ordered: bool = False

    def __len__(self) -> int:
        return len(self.raw)

    def get_codes(self, selection: Selection = SELECT_ALL) -> Array:
        """Return the codes of the selected entries as a new intp array."""
        raw = self.raw[selection]
        return raw.astype(np.intp) if self.to_codes is None else self.to_codes(raw)

    def with_codes(self, codes: Array) -> EncodedColumn[Value]:
        """Return a column of other entries with the same values."""
        return EncodedColumn(codes, self.values, None, self.declared, self.is_ordered)

    def with_levels[Level: Hashable](
        self: EncodedColumn[Level], levels: tuple[Level, ...]
    ) -> EncodedColumn[Level]:
        """Return the column with `levels` declared, whether or not they occur. That adds no known order."""
        return replace(self, declared=levels, is_ordered=self.is_ordered and levels == self.declared)

    def take(self, selection: Selection) -> EncodedColumn[Value]:
        """Return the selected entries."""
        return replace(self, raw=self.raw[selection])

    def compact(self) -> EncodedColumn[Value]:
        """Return a copy that stores its codes in the narrowest integer type."""
        codes = np.empty(len(self), dtype=np.min_scalar_type(len(self.values)))
        for block in iter_blocks(len(self)):
            codes[block] = self.get_codes(block)
        return self.with_codes(codes)

    def find_value(self, value: Value | None) -> BoolArray:
        """Return the mask of the entries that equal `value`."""
        if value not in self.values:
            return np.zeros(len(self), dtype=bool)
        code = self.values.index(value)
        if self.to_codes is not None:
            return np.concatenate([self.get_codes(block) == code for block in iter_blocks(len(self) or 1)])
        if self.raw.dtype.kind == "b":
            return self.raw if code else ~self.raw
        return self.raw == code

    def find_missing(self) -> BoolArray | None:
        """Return the mask of the missing entries, or None if there are none."""
        if None not in self.values:
            return None
        is_missing = self.find_value(None)
        return is_missing if is_missing.any() else None

    def get_indexes(self, levels: Sequence[Value | None]) -> Array:
        """Return each entry's index in `levels`, or -1."""
        if tuple(self.values) == tuple(levels):
            return self.get_codes()
        index_by_level: Mapping[Value | None, int] = {level: index for index, level in enumerate(levels)}
        lookup = np.array([index_by_level.get(value, -1) for value in self.values], dtype=np.intp)
        return lookup.take(self.raw if self.to_codes is None else self.get_codes())

    def sum_by_value(self, weights: Array | None) -> FloatArray:
        """Return the total weight of each of `values`. None counts the entries."""
        if weights is None and self.raw.itemsize == 1 and self.to_codes is None and len(self.values) == 2:
            true_count = np.count_nonzero(self.raw)
            return np.array([len(self) - true_count, true_count], dtype=np.float64)
        totals = np.zeros(len(self.values))
        for block in iter_blocks(len(self)):
            block_weights = None if weights is None else weights[block]
            totals += sum_by_index(self.get_codes(block), block_weights, len(totals))
        return totals

    def list_observed(self, weights: Array | None = None) -> list[Value]:
        """Return the values, other than None, whose total weight is positive."""
        totals = self.sum_by_value(weights).tolist()
        return [
            value for value, total in zip(self.values, totals, strict=True) if total and value is not None
        ]

    def map_values[Result: Hashable](
        self, convert: Callable[[Value], Result | None]
    ) -> EncodedColumn[Result]:
        """Return the column with each value converted. Values that become equal share a code."""
        code_by_value: dict[Result | None, int] = {}
        converted = (None if value is None else convert(value) for value in self.values)
        lookup = np.array(
            [code_by_value.setdefault(value, len(code_by_value)) for value in converted], np.intp
        )
        declared = tuple(value for value in dict.fromkeys(map(convert, self.declared)) if value is not None)
        if len(code_by_value) == len(lookup):
            return EncodedColumn(self.raw, list(code_by_value), self.to_codes, declared, self.is_ordered)
        return EncodedColumn(
            lookup.take(self.get_codes()), list(code_by_value), None, declared, self.is_ordered
        )


def merge_declared[Value: Hashable](
    columns: Sequence[EncodedColumn[Value]],
) -> tuple[tuple[Value, ...], bool]:
    """Return the union of the declared levels, first column first, and whether one column orders them all."""
    declared = tuple(dict.fromkeys(chain.from_iterable(column.declared for column in columns)))
    return declared, any(column.is_ordered and column.declared == declared for column in columns)


def concatenate_columns[Value: Hashable](columns: Sequence[EncodedColumn[Value]]) -> EncodedColumn[Value]:
    """Return the entries of `columns` in sequence, under the union of their values."""
    values = list(dict.fromkeys(chain.from_iterable(column.values for column in columns)))
    codes = np.concatenate([column.get_indexes(values) for column in columns])
    return EncodedColumn(codes, values, None, *merge_declared(columns))
