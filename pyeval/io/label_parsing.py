"""Parse the cells of label, group and identifier columns, by the same rules for every source.

Rows are grouped by their raw cells first, so these rules run once for each distinct cell.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, time
from decimal import Decimal
from itertools import chain

from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.inputs.labels import check_class_count
from pyeval.io.cells import format_cell, normalize_cell, parse_plain_value
from pyeval.io.columns import Column, ColumnType
from pyeval.io.label_validation import validate_labels, validate_spelling
from pyeval.io.options import ReadOptions

MAX_GROUPS = 100_000

_MISSING_WORDS = frozenset({"NA", "NaN", "nan"})
_GROUP_NUMBER = re.compile(r"[+-]?((0|[1-9]\d{0,30})(\.\d+|,\d{1,2})?([eE][+-]\d{1,3})?|[iI]nf)", re.ASCII)
_INTEGER_IDENTIFIER = re.compile(r"(0|-?[1-9]\d{0,37})(\.0+)?", re.ASCII)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6}0*)?)?(Z|[+-]\d\d(:?\d\d)?)?)?")


def check_value_count(count: int, column: Column) -> None:
    """Raise `InputError` if `count` distinct values are too many for the type of `column`."""
    if column.type is ColumnType.LABEL:
        check_class_count(count, f"Column {column.name!r}")
    elif column.type is ColumnType.GROUP and count > MAX_GROUPS:
        raise InputError(
            t"Column {column.name!r} has more than {MAX_GROUPS:,} groups. Give a coarser one for "
            t"{Parameter('by')}."
        )


class CellParser:
    """Parses the columns of one source. A cell's value depends on the other cells, so it remembers them."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._mappings: dict[Column, Mapping[str, Label | None]] = {}

    @property
    def has_na(self) -> bool:
        """Whether a label column has a cell NA that counts as missing."""
        return any(
            column.type is ColumnType.LABEL and mapping.get("NA", "") is None
            for column, mapping in self._mappings.items()
        )

    def parse_columns(
        self, columns: Mapping[Column, EncodedColumn[str]]
    ) -> dict[Column, EncodedColumn[Label]]:
        """Return each column with its cells parsed. Raise `InputError` for an ambiguous cell."""
        cells = {column: set(mapping) for column, mapping in self._mappings.items()}
        for column, encoded in columns.items():
            cells.setdefault(column, set()).update(filter(None, encoded.values), encoded.declared)
        if any(
            column not in self._mappings or len(cells[column]) > len(self._mappings[column])
            for column in columns
        ):
            self._mappings = build_mappings(cells, self._options)
        return {column: encoded.map_values(self._mappings[column].get) for column, encoded in columns.items()}

    def rename_labels(self, names: Sequence[str]) -> list[str]:
        """Return class names from outside the cells, such as from a header, as `label_map` renames them."""
        texts = list(map(normalize_cell, names))
        return list(map(_apply_label_map(set(texts), self._options.label_map or {}).__getitem__, texts))

    def parse_levels(self, levels: Sequence[Label]) -> tuple[Label, ...]:
        """Return the user's `levels` in the type of the labels that were parsed."""
        texts = [normalize_cell(str(level)) for level in levels]
        labels = (
            mapping.values() for column, mapping in self._mappings.items() if column.type is ColumnType.LABEL
        )
        if any(isinstance(label, str) for label in chain.from_iterable(labels)):
            return tuple(texts)
        return tuple(text if (value := parse_plain_value(text)) is None else value for text in texts)


def build_mappings(
    columns: Mapping[Column, Collection[str]], options: ReadOptions
) -> dict[Column, Mapping[str, Label | None]]:
    """Return, for the distinct cells of each column, the value of each cell. A missing value is None.

    >>> truth, predicted = Column("truth", ColumnType.LABEL), Column("pred", ColumnType.LABEL)
    >>> list(build_mappings({truth: ["1", " 0", "NA"], predicted: ["1.0"]}, ReadOptions()).values())
    [{'1': 1, ' 0': 0, 'NA': None}, {'1.0': 1}]
    """
    texts = {column: {cell: normalize_cell(cell) for cell in cells} for column, cells in columns.items()}
    label_texts = [
        (column.name, set(by_cell.values()))
        for column, by_cell in texts.items()
        if column.type is ColumnType.LABEL
    ]
    labels = iter(_parse_labels(label_texts, options))
    mappings: dict[Column, Mapping[str, Label | None]] = {}
    for column, by_cell in texts.items():
        if column.type is ColumnType.LABEL:
            values = next(labels)
        elif column.type is ColumnType.GROUP:
            values = _parse_groups(column.name, set(by_cell.values()) - {""}, options)
        else:
            values = _parse_identifiers(set(by_cell.values()) - _get_missing_texts(options))
        check_value_count(len(set(values.values()) - {None}), column)
        mappings[column] = {cell: values.get(text) for cell, text in by_cell.items()}
    return mappings


def _get_missing_texts(options: ReadOptions) -> set[str]:
    return {""} if options.keep_na else {"", *_MISSING_WORDS}


def _parse_labels(
    columns: Sequence[tuple[str, set[str]]], options: ReadOptions
) -> list[Mapping[str, Label | None]]:
    missing = _get_missing_texts(options)
    renamings = [_apply_label_map(texts, options.label_map or {}) for _, texts in columns]
    text_sets = [set(renaming.values()) - missing for renaming in renamings]
    if not options.exact_labels:
        validate_labels([(name, texts) for (name, _), texts in zip(columns, text_sets, strict=True)], options)
    # Columns that share a label share a type, so that 1 equals 1 where only one column also has "other".
    shared = set().union(
        *(texts for texts in text_sets if any(texts & other for other in text_sets if other is not texts))
    )
    results: list[Mapping[str, Label | None]] = []
    for renaming, texts in zip(renamings, text_sets, strict=True):
        values: dict[str, Label | None] = {
            text: parse_plain_value(text) for text in (shared if texts & shared else texts)
        }
        if not all(isinstance(value, int) for value in values.values()):
            values = {text: text for text in texts}
        results.append({text: values.get(renamed) for text, renamed in renaming.items()})
    return results


def _apply_label_map(texts: set[str], label_map: Mapping[Label, Label]) -> dict[str, str]:
    """Return the new text of each label. The key 1 also matches the cell 1.0."""

    def get_key(text: str) -> Label:
        return text if (value := parse_plain_value(text)) is None else value

    if not label_map:
        return {text: text for text in texts}
    targets = {
        get_key(normalize_cell(format_cell(old))): normalize_cell(format_cell(new))
        for old, new in label_map.items()
    }
    return {text: targets.get(get_key(text), text) for text in texts}


def _parse_groups(name: str, texts: set[str], options: ReadOptions) -> Mapping[str, Label | None]:
    """Return numbers, booleans or timestamps if all `texts` are of one kind. Among names, NA is a name."""
    present = texts - _get_missing_texts(options)
    for parse in (_parse_group_numbers, _parse_booleans, _parse_timestamps):
        if present and (values := parse(present)) is not None:
            return values
    if not options.exact_labels:
        validate_spelling([(name, texts)])
    return {text: text for text in texts}


def _parse_group_numbers(texts: set[str]) -> Mapping[str, Label] | None:
    if not all(map(_GROUP_NUMBER.fullmatch, texts)):
        return None
    numbers = {text: Decimal(text.replace(",", ".")) for text in texts}
    values: dict[str, Label] = {
        text: int(number) if number.is_finite() and number == int(number) else float(number)
        for text, number in numbers.items()
    }
    # 1.10 beside 1.2 is a version, while 1.10 beside 1.25 is a number with a fixed count of decimals.
    fractions = [
        numbers[text].as_tuple()
        for text, value in values.items()
        if isinstance(value, float) and numbers[text].is_finite()
    ]
    is_padded = any(fraction.digits[-1] == 0 for fraction in fractions)
    return None if is_padded and len({fraction.exponent for fraction in fractions}) > 1 else values


def _parse_booleans(texts: set[str]) -> Mapping[str, Label] | None:
    if not all(text.lower() in ("true", "false") for text in texts):
        return None
    return {text: text.lower() == "true" for text in texts}


def _parse_timestamps(texts: set[str]) -> Mapping[str, Label] | None:
    """Return one spelling for each instant. Several sources store no time zone, so the spelling is in UTC."""
    if all(map(_TIMESTAMP.fullmatch, texts)):
        with suppress(ValueError, OverflowError):
            return {text: _format_timestamp(datetime.fromisoformat(text)) for text in texts}
    return None


def _format_timestamp(timestamp: datetime) -> str:
    if timestamp.tzinfo is not None:
        return str(timestamp.astimezone(UTC))
    return str(timestamp.date() if timestamp.time() == time.min else timestamp)


def _parse_identifiers(texts: set[str]) -> Mapping[str, Label | None]:
    """Parse integers cell by cell, so that an identifier has one value in every batch of rows."""
    return (
        _parse_booleans(texts)
        or _parse_timestamps(texts)
        or {text: int(match[1]) if (match := _INTEGER_IDENTIFIER.fullmatch(text)) else text for text in texts}
    )
