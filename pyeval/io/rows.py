"""Stream all the columns of files in row order."""

from collections.abc import Iterator, Sequence
from itertools import batched
from typing import NamedTuple

from pyeval.io.columns import Column, find_column
from pyeval.io.file_set import FileSource, open_files
from pyeval.io.options import ReadOptions
from pyeval.io.table import Row, Table


class RowBatch(NamedTuple):
    """Consecutive rows as text, where a missing value is the empty string."""

    # The same in every batch of a source.
    header: Sequence[str]
    rows: Sequence[Row]

    def get_column(self, name: str) -> list[str]:
        """Return one column's cells. `name` is matched ignoring letter case and outer spaces."""
        index = find_column(self.header, name, "The file")[0]
        return [row[index] for row in self.rows]


def iter_row_batches(
    source: FileSource, required: Sequence[str], options: ReadOptions, batch_size: int = 10_000
) -> Iterator[RowBatch]:
    """Yield every data row of `source` in order, in batches of at most `batch_size` rows.

    `required` names the columns that identify the header. Where files differ in their columns, the header is
    the union, and a file's absent columns are empty. A row of empty cells is kept, so that an output can
    pair with the input. An `InputError` may follow some batches.

    >>> import io
    >>> next(iter_row_batches(io.BytesIO(b"id;Text\\n7;good\\n"), ["text"], ReadOptions()))
    RowBatch(header=['id', 'Text'], rows=(['7', 'good'],))
    """
    with open_files(source, options) as files:
        tables = list(
            files.iter_tables(list(map(Column, required)), keeps_empty_rows=True, needs_all_columns=True)
        )
        keys = [_list_keys(table, required) for table in tables]
        names: dict[tuple[str, int], str] = {}
        for table, table_keys in zip(tables, keys, strict=True):
            for key, name in zip(table_keys, table.header, strict=True):
                names.setdefault(key, name)
        header = list(names.values())
        for table, table_keys in zip(tables, keys, strict=True):
            if any(len(indexes) > 1 for indexes in table.find_indexes(required)):
                for _ in table.iter_named_rows(required):
                    pass  # This pass raises if the columns with one name differ.
            rows = table.iter_rows(range(len(table.header)))
            if table_keys != list(names):
                records = (dict(zip(table_keys, row, strict=True)) for row in rows)
                rows = ([record.get(key, "") for key in names] for record in records)
            for batch in batched(rows, batch_size, strict=False):
                yield RowBatch(header, batch)


def _list_keys(table: Table, required: Sequence[str]) -> list[tuple[str, int]]:
    """Return a key for each column that matches it across files: its name, and a count of repeats."""
    names = list(table.header)
    for name, indexes in zip(required, table.find_indexes(required), strict=True):
        names[indexes[0]] = name
    counts: dict[str, int] = {}
    keys = []
    for name in names:
        counts[name] = counts.get(name, 0) + 1
        keys.append((name, counts[name]))
    return keys
