"""Apply the missing-value policy to entries."""

from collections.abc import Sequence
from string.templatelib import Template
from typing import NamedTuple

from pyeval.core.arrays import SELECT_ALL, Array, BoolArray, Selection
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.inputs.design import find_missing_design
from pyeval.inputs.missing import find_complete_rows, select_complete_rows
from pyeval.io.columns import Column


class CompleteEntries(NamedTuple):
    """The entries that have some columns and a positive weight, and what was omitted for a missing value."""

    entries: Entries
    omitted_count: int
    # The indexes of the entries that were dropped for either reason, if any.
    dropped: Array | None


def take_complete(entries: Entries, spec: EvaluationSpec, columns: Sequence[Column]) -> CompleteEntries:
    """Return the entries that a result on `columns` is computed from."""
    selection, omitted_count = find_complete_entries(entries, spec, columns)
    if entries.weights is not None and not entries.weights.all():
        selection = entries.weights > 0 if selection is SELECT_ALL else (entries.weights > 0) & selection
    if isinstance(selection, slice):
        return CompleteEntries(entries, 0, None)
    return CompleteEntries(entries.take(selection), omitted_count, (~selection).nonzero()[0])


def select_complete_entries(
    entries: Entries, spec: EvaluationSpec, columns: Sequence[Column], hint: Template = t""
) -> tuple[Selection, int]:
    """Return what `find_complete_entries` does, or raise `InputError` as `spec.na` requires."""
    return select_complete_rows(_find_missing(entries, spec, columns), spec.na, entries.row_counts, hint)


def find_complete_entries(
    entries: Entries, spec: EvaluationSpec, columns: Sequence[Column]
) -> tuple[Selection, int]:
    """Return the entries that have `columns`, the reference and the design, and the omitted row count."""
    return find_complete_rows(_find_missing(entries, spec, columns), entries.row_counts)


def _find_missing(
    entries: Entries, spec: EvaluationSpec, columns: Sequence[Column]
) -> dict[str, BoolArray | None]:
    masks = [
        (
            column,
            entries.numeric[column].missing
            if column in entries.numeric
            else entries.categorical[column].find_missing(),
        )
        for column in (*columns, spec.reference)
    ]
    masks += [(getattr(spec, role), mask) for role, mask in find_missing_design(entries.design).items()]
    return {repr(column.name): mask for column, mask in masks if column is not None and mask is not None}
