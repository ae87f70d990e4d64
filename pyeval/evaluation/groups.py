"""The groups of `by=`, in the order in which tables list them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pyeval.core.arrays import Array
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import Label, sort_labels
from pyeval.core.ordering import index_distinct
from pyeval.evaluation.date_keys import sort_dates
from pyeval.evaluation.entries import Entries
from pyeval.formatting.numbers import MISSING_GROUP
from pyeval.inputs.factorization import to_key
from pyeval.io.columns import Column
from pyeval.io.label_parsing import MAX_GROUPS

# One value for each column of `by=`. None is the missing value.
type GroupKey = tuple[Label | None, ...]

ALL_ROWS = "(all)"


@dataclass(frozen=True, eq=False)
class Groups:
    """The combinations of values that have rows, in lexicographic order, with missing values last."""

    columns: tuple[Column, ...]
    keys: tuple[GroupKey, ...]
    # For each column: its values in order, and the distinct combined codes of it and the earlier columns.
    _levels: tuple[tuple[Label | None, ...], ...]
    _prefixes: tuple[Array, ...]

    @classmethod
    def from_entries(cls, entries: Entries, columns: Sequence[Column]) -> Groups:
        """Return the groups of `entries`. Raise `InputError` if there are too many."""
        keys: list[GroupKey] = [()]
        indexes, all_levels, prefixes = np.zeros(len(entries), dtype=np.intp), [], []
        for column in columns:
            levels = _sort_values(entries.categorical[column])
            combined = indexes * len(levels) + entries.categorical[column].get_indexes(levels)
            distinct, indexes = index_distinct(combined)
            if len(distinct) > MAX_GROUPS + (None in levels):
                raise InputError(
                    t"{Parameter('by')} ({format_values(column.name for column in columns)}) has more than "
                    t"{MAX_GROUPS:,} groups. Give a coarser column."
                )
            keys = [(*keys[code // len(levels)], levels[code % len(levels)]) for code in distinct.tolist()]
            all_levels.append(levels)
            prefixes.append(distinct)
        return cls(tuple(columns), tuple(keys) if columns else (), tuple(all_levels), tuple(prefixes))

    def __len__(self) -> int:
        return len(self.keys)

    def get_indexes(self, entries: Entries) -> Array:
        """Return each entry's index in `keys`."""
        indexes = np.zeros(len(entries), dtype=np.intp)
        for position, (column, levels) in enumerate(zip(self.columns, self._levels, strict=True)):
            codes = entries.categorical[column].get_indexes(levels)
            # Every level of the first column has rows, so its codes are already dense.
            indexes = (
                self._prefixes[position].searchsorted(indexes * len(levels) + codes) if position else codes
            )
        return indexes

    def iter_members(self, entries: Entries) -> Iterator[Array]:
        """Yield the indexes of each group's entries."""
        if not self.keys:
            return
        # NumPy's stable sort of narrow integers is a radix sort.
        indexes = self.get_indexes(entries).astype(np.min_scalar_type(len(self)))
        order = indexes.argsort(kind="stable")
        for start, stop in pairwise([0, *np.bincount(indexes, minlength=len(self)).cumsum().tolist()]):
            yield order[start:stop]

    def find_index(self, key: object) -> int:
        """Return the index of a group, given as a value or a tuple. Raise `InputError` if it is unknown."""
        if not self.columns:
            raise InputError(t"The evaluation has no groups. Name their column with {Parameter('by')}.")
        values = tuple(map(to_key, key if isinstance(key, (tuple, list)) else [key]))
        if values not in self.keys:
            raise InputError(
                t"{Parameter('key', key)} is not a group. Use one of {format_values(self.get_public_keys())}."
            )
        return self.keys.index(values)

    def get_public_keys(self) -> tuple[Label | GroupKey | None, ...]:
        """Return the keys as users write them: a value for one column, and a tuple for several."""
        return tuple(key[0] for key in self.keys) if len(self.columns) == 1 else self.keys

    def get_frame_name(self, position: int, reserved: Collection[str]) -> str:
        """Return the name of one column in a data frame whose other columns are `reserved`."""
        name = self.columns[position].name
        return f"by_{name}" if name in reserved else name

    def get_display_values(self, position: int, missing: str | None = MISSING_GROUP) -> list[Label | None]:
        """Return each group's value in one column, with `missing` for None.

        A group that is itself named like a placeholder is put in quotes, so that the keys stay distinct.
        """
        names: dict[Label | None, Label | None] = {None: missing}
        for placeholder in (ALL_ROWS, MISSING_GROUP):
            name = placeholder
            while name in self._levels[position]:
                name = f'"{name}"'
            names[placeholder] = name
        return [names.get(key[position], key[position]) for key in self.keys]


def _sort_values(column: EncodedColumn[Label]) -> tuple[Label | None, ...]:
    observed = dict.fromkeys(column.list_observed())
    declared = [value for value in column.declared if value in observed] if column.is_ordered else []
    levels = tuple(dict.fromkeys([*declared, *(sort_dates(observed) or sort_labels(observed))]))
    return levels if column.find_missing() is None else (*levels, None)
