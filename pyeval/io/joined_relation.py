"""Predictions and their reference from two sources, paired by a key or by row order."""

import re
from collections.abc import Callable, Sequence

import duckdb

from pyeval.core.errors import InputError, Parameter
from pyeval.io.columns import Column, ColumnType, count_matches
from pyeval.io.file_relation import FileRelation
from pyeval.io.file_set import FileSet
from pyeval.io.relation import Relation, format_as_text

_KEY_NAME = re.compile(r"(.*[ _.])?(id|key|index|idx|file(name)?|image)", re.IGNORECASE)
# Columns that describe a case, and so may be in either source.
_COVARIATE_TYPES = (ColumnType.GROUP, ColumnType.IDENTIFIER, ColumnType.WEIGHT)


class JoinedRelation(Relation):
    """A one-to-one join. Construction raises `InputError` unless every row has exactly one partner."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        sources: tuple[FileSet, FileSet],
        columns: Sequence[Column],
        reference: tuple[int, Column],
        key: Column | None,
    ) -> None:
        """`reference` is the index of the reference among `columns`, and its column in the second source."""
        reference_index, reference_column = reference
        super().__init__(connection, columns, sources[0].options)
        if key is None and any(len(files.paths) > 1 for files in sources):
            raise InputError(
                t"Rows pair by order only between two single files. Name their shared column with "
                t"{Parameter('key')}."
            )
        self._names = [files.name for files in sources]
        key_columns = [] if key is None else [key]
        outputs = [
            column
            for index, column in enumerate(columns)
            if index != reference_index and column.type not in _COVARIATE_TYPES
        ]
        header = sources[0].read_header([*key_columns, *outputs])
        if key is None and self.options.header is not False:
            key_columns = _find_possible_keys(header, sources[1].read_header([reference_column]), columns)
        # Each side lists its key columns first. `_origins` gives each column's side and its index there.
        requested = [list(key_columns), list(key_columns)]
        self._origins = []
        for index, column in enumerate(columns):
            side = int(index == reference_index or not count_matches(header, [column]))
            self._origins.append((side, len(requested[side])))
            requested[side].append(reference_column if index == reference_index else column)
        self._sides = [
            FileRelation(connection, files, side_columns, keeps_empty_rows=key is None)
            for files, side_columns in zip(sources, requested, strict=True)
        ]
        for relation in self._sides:
            _verify_rows(relation)
        self.may_group_digits = any(relation.may_group_digits for relation in self._sides)
        self.levels = {
            index: self._sides[side].levels[position]
            for index, (side, position) in enumerate(self._origins)
            if position in self._sides[side].levels
        }
        left, right = (
            f"({_select_keys(relation, len(key_columns))}) AS side{side}"
            for side, relation in enumerate(self._sides)
        )
        if key is None:
            join = f"{left} POSITIONAL JOIN {right}"
            self._validate_order(join, key_columns)
        else:
            join = f"{left} JOIN {right} USING (key0)"
            self._validate_keys(key.name)
        selected = (
            f"side{side}.c{position} AS c{index}" for index, (side, position) in enumerate(self._origins)
        )
        self.query = f"SELECT {', '.join(selected)} FROM {join}"

    def _validate_keys(self, key: str) -> None:
        keys = " UNION ALL ".join(
            f"SELECT key0, {side} AS side FROM ({_select_keys(relation, 1)})"
            for side, relation in enumerate(self._sides)
        )
        counts = (
            f"SELECT key0, count(*) - sum(side) AS count0, sum(side) AS count1 FROM ({keys}) GROUP BY key0"
        )
        # Each problem is a description, a condition on one key, and what that key adds to the count.
        problems = []
        for side, name in enumerate(("the predictions", "the reference")):
            problems += [
                (f"rows without a key in {name}", "key0 = ''", f"count{side}"),
                (f"duplicate keys in {name}", f"key0 <> '' AND count{side} > 1", "1"),
                (f"keys only in {name}", f"key0 <> '' AND count{1 - side} = 0", "1"),
            ]
        aggregates = (
            f"(sum({amount}) FILTER ({condition}), min(key0) FILTER ({condition}))"
            for _, condition, amount in problems
        )
        [results] = self.fetch_rows(f"SELECT {', '.join(aggregates)} FROM ({counts})")
        descriptions = [
            f"{description}: {count:,}" + (f", such as {example[:60]!r}" if example else "")
            for (description, *_), (count, example) in zip(problems, results, strict=True)
            if count
        ]
        if descriptions:
            raise InputError(
                f"{' and '.join(self._names)} do not pair one to one by column {key!r} "
                f"({'; '.join(descriptions)}). Give each key once in each source."
            )

    def _validate_order(self, join: str, key_columns: Sequence[Column]) -> None:
        counts = [relation.row_count for relation in self._sides]
        if counts[0] != counts[1]:
            raise InputError(
                t"The lengths differ: {self._names[0]} has {counts[0]:,} rows and {self._names[1]} has "
                t"{counts[1]:,}, so data row {min(counts) + 1:,} has no partner. Give files with equal rows, "
                t"or name their shared column with {Parameter('key')}."
            )
        for index, column in enumerate(key_columns):
            left, right = f"side0.key{index}", f"side1.key{index}"
            [(mismatch_count, has_same_keys)] = self.fetch_rows(
                f"SELECT count(*) FILTER ({left} <> {right}), sum(hash({left})) = sum(hash({right})) FROM "
                f"{join}"
            )
            if mismatch_count and has_same_keys:
                raise InputError(
                    t"Both files have column {column.name!r} with the same values, but {mismatch_count:,} "
                    t"rows are in another order. Pair them with {Parameter('key')}, or delete that column to "
                    t"pair by order."
                )

    @property
    def row_counts(self) -> Sequence[tuple[str, int]]:
        return [*self._sides[0].row_counts, *self._sides[1].row_counts]

    @property
    def row_count(self) -> int:
        return self._sides[0].row_count

    def run_first_pass(self, run: Callable[[], tuple[int, bool]]) -> None:
        if run()[0] != self.row_count:
            raise InputError("The files changed while they were read. Run again once they are complete.")

    def locate_cell(self, index: int, text: str) -> str:
        side, position = self._origins[index]
        return self._sides[side].locate_cell(position, text)


def _find_possible_keys(
    header: Sequence[str], reference_header: Sequence[str], columns: Sequence[Column]
) -> list[Column]:
    """Return the unrequested columns of both files that could show their rows to be in different orders."""
    requested = [column.name for column in columns]
    candidates = (
        Column(name, ColumnType.IDENTIFIER)
        for name in header
        if name.strip() and (name == header[0] or _KEY_NAME.fullmatch(name))
    )
    return [
        column
        for column in candidates
        if count_matches(reference_header, [column]) and not count_matches(requested, [column])
    ]


def _verify_rows(relation: FileRelation) -> None:
    # Counting each column makes DuckDB decode it.
    counts = ", ".join(f"max(hash(c{index}))" for index in range(len(relation.columns)))
    relation.run_first_pass(
        lambda: (relation.fetch_rows(f"SELECT count(*), {counts} FROM ({relation.query})")[0][0], True)
    )


def _select_keys(relation: FileRelation, key_count: int) -> str:
    """Return the relation's query with its first columns also as normalized text, where 7.0 equals 7."""
    keys = []
    for index, sql_type in enumerate(relation.get_types()[:key_count]):
        text = format_as_text(f"c{index}", sql_type, ColumnType.IDENTIFIER)
        keys.append(rf"regexp_replace(trim(coalesce({text}, '')), '^(-?\d+)\.0+$', '\1') AS key{index}")
    return f"SELECT {', '.join(['*', *keys])} FROM ({relation.query})"
