"""The rows of files as one SQL query, with proof that it returns each row once.

DuckDB reads a file in place only while it returns exactly the number of rows that were counted without it.
Any other file is read by its format's `iter_rows`, which accounts for each record, and copied to a spool.
"""

import csv
import glob
import os
import tempfile
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import duckdb

from pyeval.core.errors import InputError
from pyeval.io.columns import Column
from pyeval.io.file_set import FileSet
from pyeval.io.formats.text import MAX_LINE_LENGTH
from pyeval.io.relation import Relation, format_as_text
from pyeval.io.table import Layout, Levels, Scan, Table, quote_literal

# DuckDB's planning time grows faster than the number of table functions in a query.
_MAX_LAYOUTS = 8


class _ScannedFile(NamedTuple):
    name: str
    path: Path
    scan: Scan


class FileRelation(Relation):
    """The requested columns of a `FileSet`."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        files: FileSet,
        columns: Sequence[Column],
        keeps_empty_rows: bool = False,
    ) -> None:
        super().__init__(connection, columns, files.options)
        self._files = files
        self._keeps_empty_rows = keeps_empty_rows
        self._row_counts = dict.fromkeys(files.paths, 0)
        self._scanned: dict[Layout, list[_ScannedFile]] = {}
        descriptor, self._spool_path = tempfile.mkstemp(dir=files.temp_directory)
        os.close(descriptor)
        self._spooled_names: list[str] = []
        levels: list[set[Levels]] = [set() for _ in columns]
        for table in files.iter_tables(columns, keeps_empty_rows=keeps_empty_rows):
            matches = table.find_indexes([column.name for column in columns])
            self.may_group_digits |= table.may_group_digits
            for column, indexes, column_levels in zip(columns, matches, levels, strict=True):
                if column.type.is_categorical and (declared := table.read_levels(indexes[0])).values:
                    column_levels.add(declared)
            self._add_table(table, matches)
        # Where files declare different categories, none of their orders applies to all rows.
        self.levels = {index: orders.pop() for index, orders in enumerate(levels) if len(orders) == 1}
        self._spool_layouts(sorted(self._scanned, key=self._count_layout_rows, reverse=True)[_MAX_LAYOUTS:])

    def _add_table(self, table: Table, matches: list[list[int]]) -> None:
        path = table.request.path.absolute()
        # DuckDB needs a UTF-8 path, and takes a backslash for a directory separator everywhere.
        is_valid_path = str(path).isprintable() and not any("\\" in part for part in path.parts[1:])
        is_scannable = is_valid_path and all(len(indexes) == 1 for indexes in matches)
        scan = table.build_scan([indexes[0] for indexes in matches]) if is_scannable else None
        if scan is None:
            self._spool_table(table)
        else:
            self._scanned.setdefault(scan.layout, []).append(_ScannedFile(table.name, path, scan))
            self._row_counts[table.name] = scan.row_count

    def _count_layout_rows(self, layout: Layout) -> int:
        return sum(file.scan.row_count for file in self._scanned[layout])

    def _spool_table(self, table: Table) -> None:
        self._spooled_names.append(table.name)
        self._row_counts[table.name] = 0
        with open(self._spool_path, "a", encoding="utf-8", errors="backslashreplace", newline="") as spool:
            writer = csv.writer(spool, lineterminator="\n", quoting=csv.QUOTE_ALL)
            for rows in batched(
                table.iter_named_rows([column.name for column in self.columns]), 256, strict=False
            ):
                writer.writerows(rows)
                self._row_counts[table.name] += len(rows)

    def _spool_layouts(self, layouts: Sequence[Layout]) -> None:
        """Stop reading the files of `layouts` in place."""
        for layout in layouts:
            paths = {file.name: file.path for file in self._scanned.pop(layout)}
            files = FileSet(paths, self.options, self._files.temp_directory)
            for table in files.iter_tables(self.columns, keeps_empty_rows=self._keeps_empty_rows):
                self._spool_table(table)
        self._build_query()

    def _build_query(self) -> None:
        layouts = list(self._scanned)
        spool_types = [(None,) * len(self.columns)] if self._spooled_names else []
        # A UNION would convert the types of different files to a common one, which can round them.
        is_mixed = [
            len(set(types)) > 1
            for types in zip(*(layout.types for layout in layouts), *spool_types, strict=True)
        ]
        selects = [self._select_layout(layout, is_mixed) for layout in layouts]
        if self._spooled_names:
            cells = {f"c{index}": "VARCHAR" for index in range(len(self.columns))}
            # The parallel reader guesses where rows start, and fails on cells that span lines.
            selects.append(
                f"""FROM read_csv({_quote_path(Path(self._spool_path))}, auto_detect=false, header=false,
                parallel=false, hive_partitioning=false, delim=',', quote='"', escape='"', new_line='\\n',
                buffer_size={5 * MAX_LINE_LENGTH}, columns={cells})"""
            )
        self.query = " UNION ALL ".join(selects)

    def _format_source(self, layout: Layout) -> str:
        paths = ", ".join(_quote_path(file.path) for file in self._scanned[layout])
        return f"{layout.function}([{paths}], {layout.arguments})"

    def _select_layout(self, layout: Layout, is_mixed: Sequence[bool]) -> str:
        expressions = []
        for index, expression in enumerate(layout.expressions):
            if expression is None:
                constants = (quote_literal(file.scan.constants[index]) for file in self._scanned[layout])
                expression = f"[{', '.join(constants)}][file_index::BIGINT + 1]"
            expressions.append(f"{expression} AS c{index}")
        query = f"SELECT {', '.join(expressions)} FROM {self._format_source(layout)}"
        if not any(is_mixed):
            return query
        types = self.connection.sql(query).types
        converted = (
            f"{format_as_text(f'c{index}', types[index], column.type) if is_mixed[index] else f'c{index}'} "
            f"AS c{index}"
            for index, column in enumerate(self.columns)
        )
        return f"SELECT {', '.join(converted)} FROM ({query})"

    @property
    def row_counts(self) -> Sequence[tuple[str, int]]:
        return list(self._row_counts.items())

    @property
    def row_count(self) -> int:
        return sum(self._row_counts.values())

    def run_first_pass(self, run: Callable[[], tuple[int, bool]]) -> None:
        while self._scanned:
            try:
                row_count, may_have_empty_rows = run()
                if row_count == self.row_count and not (may_have_empty_rows and self._has_empty_rows()):
                    return
            except duckdb.OutOfMemoryException:
                raise
            except duckdb.Error:
                pass  # The format's own reader accepts the file, or raises an error that names the cause.
            # Text comes first, since it is the usual cause and Parquet is slow to spool.
            text_layouts = [layout for layout in self._scanned if layout.empty_row_condition]
            self._spool_layouts(text_layouts or list(self._scanned))
        if (row_count := run()[0]) != self.row_count:
            raise InputError(
                f"Only {row_count:,} of {self.row_count:,} rows could be loaded. The limit is "
                f"{MAX_LINE_LENGTH:,} characters a row."
            )

    def _has_empty_rows(self) -> bool:
        return any(
            self.fetch_rows(
                f"SELECT 1 FROM {self._format_source(layout)} WHERE {layout.empty_row_condition} LIMIT 1"
            )
            for layout in self._scanned
            if layout.empty_row_condition
        )

    def locate_cell(self, index: int, text: str) -> str:
        # The query returns the files in this order, each with a known number of rows.
        names = [file.name for files in self._scanned.values() for file in files] + self._spooled_names
        numbered = f"SELECT c{index}, row_number() OVER () AS number FROM ({self.query})"
        [(number,)] = self.fetch_rows(
            f"SELECT number FROM ({numbered}) WHERE c{index}::VARCHAR = {quote_literal(text)} LIMIT 1"
        )
        for name in names:
            if number <= self._row_counts[name]:
                break
            number -= self._row_counts[name]
        return f"data row {number:,} of {name}"


def _quote_path(path: Path) -> str:
    # DuckDB takes every path as a glob, and would read a1.csv for the path a[1].csv.
    return quote_literal(glob.escape(str(path)))
