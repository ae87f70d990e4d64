"""Parse scores, weights and lists of numbers inside DuckDB."""

from collections.abc import Mapping
from typing import NamedTuple

from duckdb.sqltypes import DuckDBPyType

from pyeval.core.arrays import MAX_EXACT_INTEGER
from pyeval.core.errors import InputError
from pyeval.io.columns import check_list_lengths
from pyeval.io.relation import Relation


class NumberChecks(NamedTuple):
    """What the first pass finds in a column of text. Each is one offending cell, or None."""

    invalid: str | None
    inexact: str | None
    with_comma: str | None


def _cast_double(text: str) -> str:
    boolean = f"CASE lower(trim({text})) WHEN 'true' THEN 1 WHEN 'false' THEN 0 END"
    # `coalesce` evaluates an argument only for the rows that the earlier ones left null.
    return f"coalesce(TRY_CAST({text} AS DOUBLE), TRY_CAST(replace({text}, ',', '.') AS DOUBLE), {boolean})"


def _is_filled(text: str) -> str:
    return f"trim({text}) NOT IN ('', 'NA')"


def _has_lenient_syntax(text: str) -> str:
    # DuckDB's cast reads 1_0.5 as 10.5, and +-1 as -1.
    return f"(contains({text}, '_') OR contains({text}, '+-'))"


def _is_integer(text: str) -> str:
    return rf"regexp_full_match({text}, '\s*[+-]?\d+(\.0*)?\s*')"


def _may_be_thousands(text: str, marks: str) -> str:
    return rf"regexp_full_match({text}, '\s*[+-]?[1-9]\d{{0,2}}[{marks}]\d{{3}}\s*')"


def is_binary_number(sql_type: DuckDBPyType) -> bool:
    """Return whether a type needs no parsing. A decimal does, since DuckDB's cast to DOUBLE is inexact."""
    return sql_type.id.endswith(("int", "integer", "float", "double", "boolean"))


def build_number_checks(cell: str) -> list[str]:
    """Return one aggregate for each field of `NumberChecks`."""
    text = f"{cell}::VARCHAR"
    number = _cast_double(text)
    is_rounded = f"{_is_integer(text)} AND TRY_CAST({text} AS HUGEINT) <> TRY_CAST({number} AS HUGEINT)"
    conditions = (
        f"({number} IS NULL AND {_is_filled(text)}) OR {_has_lenient_syntax(text)}",
        f"CASE WHEN abs({number}) >= {MAX_EXACT_INTEGER} THEN {is_rounded} END",
        f"contains({text}, ',')",
    )
    # DuckDB computes this once for all the aggregates, which spares an ordinary cell the other casts.
    is_ordinary = f"abs(TRY_CAST({text} AS DOUBLE)) < {MAX_EXACT_INTEGER} AND NOT {_has_lenient_syntax(text)}"
    return [
        f"min(CASE WHEN ({is_ordinary}) IS NOT TRUE THEN (CASE WHEN {condition} THEN {text} END) END)"
        for condition in conditions
    ]


def build_number_expressions(relation: Relation, checks: Mapping[int, NumberChecks]) -> dict[int, str]:
    """Return SQL for the numbers of each checked column. Raise `InputError` for an invalid cell."""
    expressions = {}
    for index, (invalid, inexact, _) in checks.items():
        if invalid is not None:
            raise _build_cell_error(
                relation,
                index,
                invalid,
                "which is not a number. Correct it, or empty the cell if the value is missing.",
            )
        text = f"c{index}::VARCHAR"
        expressions[index] = (
            _cast_double(text) if inexact is None else _cast_integer(relation, index, inexact)
        )
    if checks and (relation.may_group_digits or any(check.with_comma for check in checks.values())):
        _validate_decimal_marks(relation, list(checks))
    return expressions


def _build_cell_error(relation: Relation, index: int, text: str, explanation: str) -> InputError:
    name, location = relation.columns[index].name, relation.locate_cell(index, text)
    return InputError(f"Column {name!r} holds {text[:60]!r} in {location}, {explanation}")


def _cast_integer(relation: Relation, index: int, inexact: str) -> str:
    text = f"c{index}::VARCHAR"
    for integer_type in ("BIGINT", "UBIGINT"):
        # DuckDB 2.0 pushes the cast of a bare column into the CSV reader, where it fails on NA.
        integer = f"TRY_CAST(trim({text}) AS {integer_type})"
        is_number = f"{_is_filled(text)} AND NOT isnan({_cast_double(text)})"
        fits = f"bool_and({_is_integer(text)} AND {integer} IS NOT NULL) FILTER ({is_number})"
        if relation.fetch_rows(f"SELECT {fits} FROM ({relation.query})")[0][0]:
            return integer
    raise _build_cell_error(
        relation,
        index,
        inexact,
        "which has too many digits to rank exactly. Make the whole column 64-bit integers, or scale it down.",
    )


def _validate_decimal_marks(relation: Relation, indexes: list[int]) -> None:
    """Accept 1,234 or 1.234 only if other cells prove its mark decimal, and none has the other mark."""
    texts = [f"c{index}::VARCHAR" for index in indexes]
    aggregates = []
    for mark in ",.":
        contains = [f"contains({text}, '{mark}')" for text in texts]
        proves = [f"contains({text}, '{mark}') AND NOT {_may_be_thousands(text, mark)}" for text in texts]
        aggregates += [f"bool_or({' OR '.join(conditions)})" for conditions in (contains, proves)]
    aggregates += [f"min({text}) FILTER ({_may_be_thousands(text, '.,')})" for text in texts]
    [row] = relation.fetch_rows(f"SELECT {', '.join(aggregates)} FROM ({relation.query})")
    has_comma, is_comma_decimal, has_point, is_point_decimal, *ambiguous_cells = row
    if (is_comma_decimal and not has_point) or (is_point_decimal and not has_comma):
        return
    for index, text in zip(indexes, ambiguous_cells, strict=True):
        if text is not None:
            raise _build_cell_error(
                relation,
                index,
                text,
                "whose mark may be a decimal or a thousands separator. Write numbers without a thousands "
                "separator, or with other than three decimals.",
            )


def build_list_expression(relation: Relation, index: int) -> tuple[str, int]:
    """Return SQL for a column of lists as DOUBLE[], and the length that all its lists have."""
    cell = f"c{index}"
    if relation.get_types()[index].id in ("list", "array"):
        numbers, is_invalid = f"{cell}::DOUBLE[]", "false"
    else:
        # JSON, Python and R separate elements with commas, and NumPy with spaces and line breaks.
        text = f"{cell}::VARCHAR"
        inner = (
            rf"regexp_extract({text}, '^\s*(?:\w+\()?[\[(]\s*([^\[\]()]*?)\s*[\])](?:[^\[\]]*\))?\s*$', 1)"
        )
        elements = rf"string_split_regex(nullif({inner}, ''), '\s*,\s*|\s+')"
        numbers = f"list_transform({elements}, lambda element: TRY_CAST(element AS DOUBLE))"
        is_text = "TRY_CAST(element AS DOUBLE) IS NULL AND lower(element) NOT IN ('null', 'none', 'na')"
        flags = f"list_transform({elements}, lambda element: ({is_text}) OR {_has_lenient_syntax('element')})"
        is_invalid = f"{_is_filled(text)} AND coalesce(list_bool_or({flags}), true)"
    aggregates = f"min({cell}::VARCHAR) FILTER ({is_invalid}), min(len({numbers})), max(len({numbers}))"
    [(invalid, min_length, max_length)] = relation.fetch_rows(f"SELECT {aggregates} FROM ({relation.query})")
    if invalid is not None:
        raise _build_cell_error(
            relation, index, invalid, "which is not a list of numbers such as [0.1, 0.9]."
        )
    return numbers, check_list_lengths(relation.columns[index], min_length, max_length)
