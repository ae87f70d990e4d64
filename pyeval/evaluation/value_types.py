"""Give the labels and keys of two batches the values that they would have in one table.

A cell's value depends on its column's other cells: 1 is a number, but it is text beside "other".
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.labels import Label
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.inputs.labels import check_comparable
from pyeval.io.columns import Column, ColumnType
from pyeval.io.label_parsing import build_mappings
from pyeval.io.options import ReadOptions

type Mappings = Mapping[Column, Mapping[str, Label | None]]


def build_shared_mappings(batches: Sequence[Entries], spec: EvaluationSpec) -> Mappings:
    """Parse the batches' values together. Raise `InputError` where one table of their rows would."""
    references = [batch.categorical[spec.reference].list_observed() for batch in batches]
    cells: dict[Column, set[str]] = {}
    for batch in batches:
        for column, encoded in _get_encoded_columns(batch, spec).items():
            cells.setdefault(column, set()).update(map(str, [*encoded.list_observed(), *encoded.declared]))
    labels = {column: texts for column, texts in cells.items() if column.type is ColumnType.LABEL}
    keys = {column: texts for column, texts in cells.items() if column not in labels}
    # Missing labels are already None, so a remaining NA is a class.
    mappings = build_mappings(labels, ReadOptions(keep_na=True, exact_labels=spec.exact_labels))
    if not set(map(str, references[0])) & set(map(str, references[1])):
        check_comparable(references[0], references[1], "the two evaluations")
    return mappings | build_mappings(keys, ReadOptions(exact_labels=spec.exact_labels))


def apply_mappings(entries: Entries, spec: EvaluationSpec, mappings: Mappings) -> Entries:
    """Return `entries` with the shared value of each label and key."""

    def convert(column: Column, encoded: EncodedColumn[Hashable]) -> EncodedColumn[Label]:
        return encoded.map_values(lambda value: mappings[column].get(str(value)))

    converted = {
        column: convert(column, encoded) for column, encoded in _get_encoded_columns(entries, spec).items()
    }
    roles = {role: converted[column] for role in ("clusters", "strata") if (column := getattr(spec, role))}
    design = entries.design and replace(entries.design, **roles)  # type: ignore[arg-type]
    return replace(
        entries, categorical={column: converted[column] for column in entries.categorical}, design=design
    )


def _get_encoded_columns(entries: Entries, spec: EvaluationSpec) -> dict[Column, EncodedColumn[Hashable]]:
    roles = [role for role in ("clusters", "strata") if getattr(spec, role) is not None]
    return {**entries.categorical, **{getattr(spec, role): getattr(entries.design, role) for role in roles}}
