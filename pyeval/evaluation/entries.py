"""Rows of a table, merged where they agree in every key column. Entries are additive."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

import numpy as np

from pyeval.core.aggregation import aggregate_entries
from pyeval.core.arrays import SELECT_ALL, Array, FloatArray, Selection
from pyeval.core.encoded_column import EncodedColumn, concatenate_columns
from pyeval.core.labels import Label, sort_labels
from pyeval.core.ordering import index_distinct
from pyeval.core.score_rows import concatenate_scores
from pyeval.core.study_design import StudyDesign, concatenate_designs
from pyeval.inputs.numbers import NumericColumn
from pyeval.io.columns import Column


@dataclass(frozen=True, eq=False)
class Entries:
    """Key columns of equal length. Rows with missing values are included, so that they can be counted."""

    # The label and group columns. None is the missing value.
    categorical: Mapping[Column, EncodedColumn[Label]]
    numeric: Mapping[Column, NumericColumn] = field(default_factory=dict)
    # None if each entry is one independent, unweighted row.
    design: StudyDesign | None = None
    # Whether the entries are the rows of the user's frame, in its order, so that they pair with other arrays.
    is_row_order: bool = False
    _order_id: int = field(default_factory=lambda: uuid4().int, init=False)

    def __len__(self) -> int:
        return len(next(iter(self.categorical.values())))

    @property
    def row_counts(self) -> Array | None:
        """The number of input rows in each entry, or None if each is one."""
        return None if self.design is None else self.design.weights.row_counts

    @property
    def weights(self) -> FloatArray | None:
        """The total weight of each entry, or None if each is 1."""
        return None if self.design is None else self.design.weights.values

    def get_order_id(self) -> int | None:
        """Return the `ScoreRows.order_id` that lets only the columns of these entries pair up."""
        return None if self.is_row_order else self._order_id

    def get_design(self) -> StudyDesign:
        """Return `design`, with explicit weights of 1 in place of None."""
        return self.design or StudyDesign.from_row_count(len(self))

    def take(self, selection: Selection) -> Entries:
        """Return the selected entries."""
        if selection is SELECT_ALL:
            return self
        return Entries(
            {column: values.take(selection) for column, values in self.categorical.items()},
            {
                column: NumericColumn(values[selection], None if missing is None else missing[selection])
                for column, (values, missing) in self.numeric.items()
            },
            self.design and self.design.take(selection),
        )

    def aggregate(self) -> Entries:
        """Return the distinct entries, which no longer depend on the order of the rows."""
        keys: list[EncodedColumn[Hashable]] = list(self.categorical.values())
        distinct_numbers = []
        for values, missing in self.numeric.values():
            distinct, codes = index_distinct(values if missing is None else np.where(missing, 0, values))
            # Code 0 is the missing value.
            keys.append(
                EncodedColumn(
                    codes + 1 if missing is None else (codes + 1) * ~missing, range(len(distinct) + 1)
                )
            )
            distinct_numbers.append(distinct)
        keys, design = aggregate_entries(keys, self.design)
        categorical = {
            column: values.with_codes(key.raw).compact()
            for (column, values), key in zip(self.categorical.items(), keys, strict=False)
        }
        numeric = {
            column: NumericColumn(distinct[key.raw - 1], None if key.raw.all() else key.raw == 0)
            for column, distinct, key in zip(
                self.numeric, distinct_numbers, keys[len(categorical) :], strict=True
            )
        }
        return Entries(categorical, numeric, design)


def concatenate_entries(parts: Sequence[Entries], numeric_columns: Sequence[Column] = ()) -> Entries:
    """Return the entries of `parts` in sequence, with every categorical column and these numeric ones."""
    categorical = {
        column: _concatenate_labels([part.categorical[column] for part in parts])
        for column in parts[0].categorical
    }
    numeric = {
        column: _concatenate_numbers([part.numeric[column] for part in parts]) for column in numeric_columns
    }
    is_unweighted = all(part.design is None for part in parts)
    design = None if is_unweighted else concatenate_designs([part.get_design() for part in parts])
    return Entries(categorical, numeric, design)


def _concatenate_labels(parts: Sequence[EncodedColumn[Label]]) -> EncodedColumn[Label]:
    column = concatenate_columns(parts).compact()
    # Categories that a library derived from each batch's rows would be sorted for all the rows together.
    return column if column.is_ordered else replace(column, declared=tuple(sort_labels(column.declared)))


def _concatenate_numbers(parts: Sequence[NumericColumn]) -> NumericColumn:
    values = concatenate_scores([part.values for part in parts])
    if all(part.missing is None for part in parts):
        return NumericColumn(values, None)
    masks = [
        np.zeros(len(part.values), dtype=bool) if part.missing is None else part.missing for part in parts
    ]
    return NumericColumn(values, np.concatenate(masks))
