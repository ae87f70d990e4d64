"""Rows inside DuckDB, whose columns are named c0, c1 and so on in the order requested."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import duckdb
from duckdb.sqltypes import DuckDBPyType

from pyeval.io.columns import Column, ColumnType
from pyeval.io.options import ReadOptions
from pyeval.io.progress import report_progress
from pyeval.io.table import Levels


class Relation(ABC):
    """An SQL query for the requested columns, with the types that the files store."""

    query: str
    # By column index.
    levels: Mapping[int, Levels]
    may_group_digits = False

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, columns: Sequence[Column], options: ReadOptions
    ) -> None:
        self.connection = connection
        self.columns = columns
        self.options = options

    @property
    @abstractmethod
    def row_counts(self) -> Sequence[tuple[str, int]]:
        """The name and the number of data rows of each file. It is final after the first pass."""

    @property
    @abstractmethod
    def row_count(self) -> int:
        """The number of rows that `query` returns. It is final after the first pass."""

    @abstractmethod
    def run_first_pass(self, run: Callable[[], tuple[int, bool]]) -> None:
        """Call `run`, and again with a new `query` until every row is accounted for.

        `run` reads `query`, and returns its row count and whether a row is blank in the columns that it read.
        """

    @abstractmethod
    def locate_cell(self, index: int, text: str) -> str:
        """Describe the first row in which the column at `index` is `text`, for an error message."""

    def get_types(self) -> list[DuckDBPyType]:
        """Return the SQL type of each column."""
        return self.connection.sql(self.query).types

    def report_progress(self) -> AbstractContextManager[None]:
        """Return a context in which the progress of the running query is reported."""
        return report_progress(self.options.progress, lambda: max(self.connection.query_progress(), 0) / 100)

    def fetch_rows(self, query: str) -> list[tuple[Any, ...]]:
        """Run `query`, and report its progress."""
        with self.report_progress():
            return self.connection.execute(query).fetchall()


def format_as_text(cell: str, sql_type: DuckDBPyType, column_type: ColumnType) -> str:
    """Return SQL for a value as the text that `pyeval.io.cells.format_cell` gives, or as null."""
    if sql_type.id == "varchar":
        return cell
    if column_type is ColumnType.NUMBER_LIST:
        return f"{cell}::DOUBLE[]::VARCHAR"
    if column_type.is_number and sql_type.id in ("float", "boolean"):
        return f"{cell}::DOUBLE::VARCHAR"
    if sql_type.id in ("float", "double"):
        return f"CASE WHEN {cell} = 0 THEN '0' WHEN NOT isnan({cell}) THEN {cell}::VARCHAR END"
    if sql_type.id == "timestamp with time zone":
        return f"make_timestamp(epoch_us({cell}))::VARCHAR || '+00:00'"
    return f"{cell}::VARCHAR"
