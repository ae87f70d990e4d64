"""The interface that each file format implements."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pyeval.io.columns import Column, build_duplicate_error, find_column
from pyeval.io.options import ReadOptions

type Row = Sequence[str]


@dataclass(frozen=True)
class TableRequest:
    """A file to open, and what the caller needs from it."""

    path: Path
    # The name that messages and results use.
    name: str
    # The header is the row that names these.
    columns: Sequence[Column]
    options: ReadOptions
    # Where rows pair by position, skipping an empty one would shift the rest.
    keeps_empty_rows: bool = False
    # A JSON key may first occur in the last record, so listing them all takes a pass.
    needs_all_columns: bool = False


class Layout(NamedTuple):
    """A DuckDB table function and its arguments. Files with equal layouts share one call."""

    function: str
    arguments: str
    # One SQL expression for each column. None stands for a constant of the file.
    expressions: tuple[str | None, ...]
    # Equal types have equal values. None is text.
    types: tuple[Hashable, ...]
    # SQL that is true in a row whose cells are all blank, where the format skips such rows.
    empty_row_condition: str | None = None
    # Any other property in which the files of one call must agree.
    schema: Hashable = None


class Scan(NamedTuple):
    """How DuckDB reads one file in place, and the number of rows that it must then return."""

    layout: Layout
    row_count: int
    # By position among the layout's expressions.
    constants: Mapping[int, str] = frozendict()


class Levels(NamedTuple):
    """The categories that a file declares for a column, and whether it declares them ordered."""

    values: tuple[str, ...] = ()
    is_ordered: bool = False


class Table(ABC):
    """One open file. `iter_rows` defines its contents, and `build_scan` is an optional faster route."""

    header: Sequence[str]
    # Whether "1.234" may mean 1234, as in the locales that separate cells with semicolons.
    may_group_digits = False

    def __init__(self, request: TableRequest) -> None:
        self.request = request
        self.name = request.name

    @abstractmethod
    def iter_rows(self, indexes: Sequence[int]) -> Iterator[Row]:
        """Yield the cells at `indexes` of each data row, as text. A missing value is the empty string."""

    def build_scan(self, indexes: Sequence[int]) -> Scan | None:
        """Return the scan of the columns at `indexes`, or None if DuckDB cannot read the file in place."""
        return None

    def read_levels(self, index: int) -> Levels:
        """Return the categories of the column at `index`."""
        return Levels()

    def find_indexes(self, names: Sequence[str]) -> list[list[int]]:
        """Return the header indexes of each name. Raise `InputError` if one is absent."""
        return [find_column(self.header, name, self.name) for name in names]

    def iter_named_rows(self, names: Sequence[str]) -> Iterator[Row]:
        """Yield the named columns of each row. Raise `InputError` if columns with one name differ."""
        matches = self.find_indexes(names)
        copies = [(position, index) for position, indexes in enumerate(matches) for index in indexes[1:]]
        rows = self.iter_rows([*(indexes[0] for indexes in matches), *(index for _, index in copies)])
        if not copies:
            yield from rows
            return
        for row in rows:
            for (position, _), cell in zip(copies, row[len(names) :], strict=True):
                if cell != row[position]:
                    raise build_duplicate_error(names[position], matches[position], self.name)
            yield row[: len(names)]


class EmptyFileError(Exception):
    """The file has neither a header nor rows, which is valid for one shard among several."""


def quote_literal(text: str) -> str:
    """Return `text` as an SQL string. This is the only way in which a user's text enters a query."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
