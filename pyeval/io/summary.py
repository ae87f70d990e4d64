"""The first pass over a relation: the row count of each combination of raw cells."""

from collections.abc import Sequence

from pyeval.io.relation import Relation
from pyeval.io.table import quote_literal

# Hashing text takes DuckDB about as long as parsing it. From this many rows, columns with few values are
# grouped by integer codes instead, with the values taken from a prefix.
MIN_ROWS_FOR_CODES = 1_000_000
_PREFIX_ROWS = 20_000
_MAX_CODES = 6
# If a value of the prefix is rarer than this, other values probably follow.
_MIN_PREFIX_COUNT = 20


def create_summary(relation: Relation, keys: Sequence[str], aggregates: Sequence[str]) -> None:
    """Create the table `summary`, with the columns `keys`, `row_count` and `aggregates`."""
    relation.fetch_rows(f"CREATE OR REPLACE TEMP TABLE summary AS {_group_rows(relation, keys, aggregates)}")


def _group_rows(relation: Relation, keys: Sequence[str], aggregates: Sequence[str]) -> str:
    expressions = [*keys, "count(*) AS row_count", *aggregates]
    return f"SELECT {', '.join(expressions)} FROM ({relation.query}) GROUP BY ALL"


def try_create_coded_summary(relation: Relation, keys: Sequence[str], aggregates: Sequence[str]) -> bool:
    """Do as `create_summary` for columns of text with few values, and return whether that succeeded."""
    if relation.row_count < MIN_ROWS_FOR_CODES or not (values := _sample_values(relation, keys)):
        return False
    codes, cells = [], []
    for key, texts in zip(keys, values, strict=True):
        literals = list(map(quote_literal, dict.fromkeys([*texts, "", "NA"])))
        cases = " ".join(f"WHEN {literal} THEN {code}" for code, literal in enumerate(literals, 1))
        # A null is the last element, and any other cell gets the code 0, which decodes as null.
        otherwise = f"if({key} IS NULL, {len(literals) + 1}, 0)"
        codes.append(f"(CASE {key} {cases} ELSE {otherwise} END)::UTINYINT AS code_{key}")
        cells.append(f"[{', '.join(literals)}, ''][code_{key}] AS {key}")
    grouped = _group_rows(relation, codes, aggregates)
    relation.fetch_rows(
        f"CREATE OR REPLACE TEMP TABLE summary AS SELECT {', '.join(cells)}, * FROM ({grouped})"
    )
    return not relation.fetch_rows(
        f"SELECT 1 FROM summary WHERE {' OR '.join(f'{key} IS NULL' for key in keys)}"
    )


def _sample_values(relation: Relation, keys: Sequence[str]) -> list[list[str]] | None:
    """Return each column's values in a prefix, most frequent first, or None unless they look complete."""
    histograms = ", ".join(f"histogram(nullif({key}, 'NA'))" for key in keys)
    [row] = relation.fetch_rows(f"SELECT {histograms} FROM (FROM ({relation.query}) LIMIT {_PREFIX_ROWS})")
    # A prefix with one value suggests a sorted file.
    if all(
        counts and 1 < len(counts) <= _MAX_CODES and min(counts.values()) >= _MIN_PREFIX_COUNT
        for counts in row
    ):
        return [sorted(counts, key=counts.get, reverse=True) for counts in row]
    return None
