"""Parse a relation's columns: labels, groups and identifiers as integer codes, and the rest as numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy import duckdb

from pyeval.core.arrays import Array
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.labels import Label
from pyeval.io import number_parsing
from pyeval.io.columns import ColumnType
from pyeval.io.label_parsing import CellParser, check_value_count
from pyeval.io.relation import Relation, format_as_text
from pyeval.io.summary import create_summary, try_create_coded_summary
from pyeval.io.table import Levels, quote_literal

# The first pass counts the combinations of this many columns, which is all that a confusion matrix needs.
_MAX_JOINT_LABELS = 2
# Up to this many values, comparing a typed cell with each is faster than formatting it as text.
_MAX_CASE_VALUES = 16
# Past this many rows, a prefix is checked first for a column of scores given as labels or groups.
_MIN_ROWS_FOR_PREFIX = 1_000_000
_PREFIX_ROWS = 300_000


class CombinationCounts(NamedTuple):
    """The row count of each combination of some columns, which are given by index."""

    columns: dict[int, EncodedColumn[Label]]
    row_counts: Array


class TypedRelation:
    """A relation whose cells are validated. Construction takes one pass for most files."""

    def __init__(self, relation: Relation, parser: CellParser) -> None:
        self.relation = relation
        self._columns = columns = relation.columns
        labels = [index for index, column in enumerate(columns) if column.type is ColumnType.LABEL]
        groups = [index for index, column in enumerate(columns) if column.type is ColumnType.GROUP]
        self._joint_indexes = [*groups, *labels[:_MAX_JOINT_LABELS]]
        relation.run_first_pass(self._summarize)
        # By column index: SQL for its codes or numbers; the length of its lists; the value of each code.
        self._expressions: dict[int, str] = {}
        self.list_lengths: dict[int, int] = {}
        self._encodings: dict[int, EncodedColumn[Label]] = {}
        if relation.row_count:
            self._parse_keys(parser)
            self._parse_numbers()

    def _summarize(self) -> tuple[int, bool]:
        relation = self.relation
        self._types = relation.get_types()
        self._checked_indexes = [
            index
            for index, column in enumerate(self._columns)
            if column.type.is_number and not number_parsing.is_binary_number(self._types[index])
        ]
        checks = [
            f"{check} AS check{index}_{number}"
            for index in self._checked_indexes
            for number, check in enumerate(number_parsing.build_number_checks(f"c{index}"))
        ]
        keys = [f"c{index}" for index in self._joint_indexes]
        is_text = all(self._types[index].id == "varchar" for index in self._joint_indexes)
        if not (is_text and try_create_coded_summary(relation, keys, checks)):
            if relation.row_count >= _MIN_ROWS_FOR_PREFIX:
                self._check_value_counts(
                    f"(FROM ({relation.query}) LIMIT {_PREFIX_ROWS})", self._joint_indexes
                )
            create_summary(relation, keys, checks)
        is_blank = rf"regexp_full_match(concat({', '.join(keys)}), '[\s\pZ\pC]*')"
        [(row_count, has_blank)] = relation.fetch_rows(
            f"SELECT sum(row_count), bool_or({is_blank}) FROM summary"
        )
        return row_count or 0, bool(has_blank)

    def _check_value_counts(self, source: str, indexes: Sequence[int]) -> None:
        [counts] = self.relation.fetch_rows(
            f"SELECT {', '.join(f'count(DISTINCT c{index})' for index in indexes)} FROM {source}"
        )
        for index, count in zip(indexes, counts, strict=True):
            # Several cells may spell one value, so the exact check comes after parsing.
            check_value_count(count // 2, self._columns[index])

    def _parse_keys(self, parser: CellParser) -> None:
        relation = self.relation
        raw_columns = {}
        for index, column in enumerate(self._columns):
            if not column.type.is_encoded:
                continue
            cell, source = f"c{index}", "summary"
            if index not in self._joint_indexes:
                source = "distinct_cells"
                relation.fetch_rows(
                    f"CREATE OR REPLACE TEMP TABLE {source} AS SELECT DISTINCT {cell} FROM ({relation.query})"
                )
            self._check_value_counts(source, [index])
            text = f"coalesce({format_as_text(cell, self._types[index], column.type)}, '')"
            relation.fetch_rows(
                f"CREATE TYPE type{index} AS ENUM (SELECT {text} FROM {source} UNION SELECT '' ORDER BY 1)"
            )
            [(texts,)] = relation.fetch_rows(f"SELECT enum_range(NULL::type{index})::VARCHAR[]")
            if 1 < len(texts) <= _MAX_CASE_VALUES and number_parsing.is_binary_number(self._types[index]):
                cases = " ".join(
                    f"WHEN {quote_literal(text)} THEN {code}" for code, text in enumerate(texts) if code
                )
                self._expressions[index] = f"(CASE {cell} {cases} ELSE 0 END)::UTINYINT"
            else:
                self._expressions[index] = f"enum_code({text}::type{index})"
            declared, is_ordered = relation.levels.get(index, Levels())
            raw_columns[index] = EncodedColumn(np.arange(len(texts)), texts, None, declared, is_ordered)
        parsed = parser.parse_columns({self._columns[index]: cells for index, cells in raw_columns.items()})
        self._encodings = {index: parsed[self._columns[index]].compact() for index in raw_columns}

    def _parse_numbers(self) -> None:
        checks = {}
        for index in self._checked_indexes:
            fields = (
                f"min(check{index}_{number})" for number in range(len(number_parsing.NumberChecks._fields))
            )
            [row] = self.relation.fetch_rows(f"SELECT {', '.join(fields)} FROM summary")
            checks[index] = number_parsing.NumberChecks(*row)
        self._expressions |= number_parsing.build_number_expressions(self.relation, checks)
        for index, column in enumerate(self._columns):
            if column.type is ColumnType.NUMBER_LIST:
                self._expressions[index], self.list_lengths[index] = number_parsing.build_list_expression(
                    self.relation, index
                )
            elif column.type.is_number and index not in checks:
                self._expressions[index] = (
                    f"c{index}::DOUBLE" if self._types[index].id == "boolean" else f"c{index}"
                )

    def get_expression(self, index: int) -> str:
        """Return SQL for a column's codes, its numbers, or its lists of numbers."""
        return self._expressions[index]

    def select(self, expressions: Sequence[str]) -> duckdb.DuckDBPyRelation:
        """Return a lazy query of `expressions` over all rows."""
        return self.relation.connection.sql(f"SELECT {', '.join(expressions)} FROM ({self.relation.query})")

    def decode(self, index: int, codes: Array) -> EncodedColumn[Label]:
        """Return the codes that a query gave for the column at `index` as an encoded column."""
        encoding = self._encodings[index]
        is_identity = np.array_equal(encoding.raw, np.arange(len(encoding)))
        return encoding.with_codes(codes if is_identity else encoding.raw.take(codes))

    def count_combinations(self, indexes: Sequence[int], limit: int) -> CombinationCounts | None:
        """Return up to `limit` counts from the first pass, or None if it did not combine these columns."""
        if not set(indexes) <= set(self._joint_indexes):
            return None
        keys = "".join(f"{self._expressions[index]} AS k{index}, " for index in dict.fromkeys(indexes))
        query = f"SELECT {keys}row_count FROM summary"
        if set(indexes) != set(self._joint_indexes):
            query = f"SELECT {keys}sum(row_count)::BIGINT AS row_count FROM summary GROUP BY ALL"
        arrays = self.relation.connection.sql(f"{query} LIMIT {limit}").fetchnumpy()
        return CombinationCounts(
            {index: self.decode(index, np.asarray(arrays[f"k{index}"])) for index in indexes},
            np.asarray(arrays["row_count"]),
        )
