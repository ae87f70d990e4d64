"""The columns that a caller requests, and their indexes in a header."""

import unicodedata
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from pyeval.core.errors import InputError, Parameter

_MAX_LISTED_COLUMNS = 50


class ColumnType(Enum):
    """The rules by which a column's cells are parsed."""

    LABEL = auto()
    GROUP = auto()
    # A cluster, a stratum or a join key: only equality matters.
    IDENTIFIER = auto()
    NUMBER = auto()
    WEIGHT = auto()
    NUMBER_LIST = auto()
    TEXT = auto()

    @property
    def is_number(self) -> bool:
        return self in (ColumnType.NUMBER, ColumnType.WEIGHT)

    @property
    def is_categorical(self) -> bool:
        return self in (ColumnType.LABEL, ColumnType.GROUP)

    @property
    def is_encoded(self) -> bool:
        return self.is_categorical or self is ColumnType.IDENTIFIER


class Column(NamedTuple):
    """A requested column."""

    name: str
    type: ColumnType = ColumnType.TEXT


def normalize_column_name(name: str) -> str:
    """Return a column name in lower case, without outer spaces."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def count_matches(header: Sequence[str], columns: Sequence[Column]) -> int:
    """Count the `columns` that `header` names, ignoring letter case and outer spaces."""
    names = set(map(normalize_column_name, header))
    return sum(normalize_column_name(column.name) in names for column in columns)


def find_column(header: Sequence[str], name: str, source_name: str) -> list[int]:
    """Return the index of each column called `name`. Exact matches take precedence over other letter cases.

    >>> find_column(["id", " Truth", "PRED"], "pred", "data.csv")
    [2]
    """
    normalized = normalize_column_name(name)
    indexes = [index for index, cell in enumerate(header) if cell == name] or [
        index for index, cell in enumerate(header) if normalize_column_name(cell) == normalized
    ]
    if indexes:
        return indexes
    names = [repr(cell[:60]) for cell in header if cell.strip()]
    listed = ", ".join(names[:_MAX_LISTED_COLUMNS]) + (", ..." if len(names) > _MAX_LISTED_COLUMNS else "")
    hint = (
        t" If it has no header, pass {Parameter('header', False)}."
        if name.isdigit() and list(header) != list(map(str, range(1, len(header) + 1)))
        else ""
    )
    raise InputError(t"{source_name} has no column {name!r}. Choose among its columns: {listed}.{hint}")


def build_duplicate_error(name: str, indexes: Sequence[int], source_name: str) -> InputError:
    """Build the error for several columns called `name` whose values differ."""
    numbers = " and ".join(str(index + 1) for index in indexes)
    return InputError(
        f"In {source_name}, columns {numbers} are named {name!r} and hold different values. Rename one."
    )


def check_list_lengths(column: Column, min_length: int | None, max_length: int | None) -> int:
    """Return the length of every list in `column`. Raise `InputError` if the lengths differ or are 0."""
    if min_length != max_length or not max_length:
        raise InputError(
            f"Column {column.name!r} holds lists of {min_length or 0} to {max_length or 0} numbers. Give "
            "every row one number for each class."
        )
    return max_length


def build_nested_error(name: str, source_name: str, hint: str = "") -> InputError:
    """Build the error for a list or an object in a column of scalars."""
    return InputError(f"In {source_name}, {name!r} holds a list or an object. Give one value a row.{hint}")
