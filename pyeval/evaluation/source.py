"""The interface between a file or a frame and the rest of the pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from string.templatelib import Template
from typing import NamedTuple

from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.io.columns import Column
from pyeval.io.label_parsing import CellParser
from pyeval.io.options import ReadOptions


class FileSummary(NamedTuple):
    """A file that was read, by a name without the user's directories, and its number of data rows."""

    name: str
    row_count: int


class Source(ABC):
    """The columns of an `EvaluationSpec`, open for aggregation in their own engine."""

    # Final after the first call of `aggregate`. Empty for a frame.
    files: tuple[FileSummary, ...] = ()

    def __init__(self, spec: EvaluationSpec, options: ReadOptions) -> None:
        self.spec = spec
        self.parser = CellParser(options)

    @property
    def missing_hint(self) -> Template:
        """What to append to the error for missing values."""
        return t" If NA is a class, pass {Parameter('keep_na', True)}." if self.parser.has_na else t""

    @abstractmethod
    def aggregate(self, keys: Sequence[Column], limit: int) -> Entries | None:
        """Return the rows grouped by `keys` and by the study design, or None if that exceeds `limit` entries.

        Entries need not be distinct, and a frame in memory ignores `limit`. Rows whose weight is 0 or missing
        are in entries of their own. Number columns are rounded as the specification says. A column of lists
        gives a matrix with a row for each entry. The first call must include every label column.
        """

    def get_list_length(self, column: Column) -> int:
        """Return the number of elements in each cell of a column of lists, which only an engine reads."""
        raise NotImplementedError

    def has_few_entries(self, keys: Sequence[Column], limit: int) -> bool:
        """Return whether `aggregate` is expected to stay within `limit`, from a check in bounded memory."""
        return True

    def iter_batches(self, keys: Sequence[Column], batch_size: int) -> Iterator[Entries]:
        """Yield every row once, in entries of about `batch_size` rows. Only engines have to implement it."""
        raise NotImplementedError

    def parse_levels(self, levels: tuple[Label, ...]) -> tuple[Label, ...]:
        """Return `levels` in the type of the parsed labels, such as numbers for levels given as text."""
        return self.parser.parse_levels(levels)


def check_row_count(row_count: int) -> int:
    """Return `row_count`. Raise `InputError` if it is 0."""
    if not row_count:
        raise InputError("The table has no rows of data. Give one with at least one row.")
    return row_count
