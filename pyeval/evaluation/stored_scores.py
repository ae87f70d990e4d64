"""What results need of stored entries: their complete rows, one score column, or the labels at a cutoff."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from pyeval.core.design_columns import encode_design
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.labels import Label
from pyeval.core.score_rows import ScoreRows
from pyeval.core.score_tally import apply_cutoff
from pyeval.core.spill_file import Columns
from pyeval.core.stored_rows import StoredRows, StoredTable
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.missing_rows import take_complete
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.stored_entries import (
    ScoreEntries,
    StoredEntries,
    encode_entries,
    fold_entries,
    get_score_name,
)
from pyeval.inputs.numbers import NumericColumn
from pyeval.io.columns import Column


def take_complete_scores(
    entries: ScoreEntries, spec: EvaluationSpec, columns: Sequence[Column]
) -> ScoreEntries:
    """Return the entries of `take_complete`. Stored columns with the same complete rows share their sorts."""
    if isinstance(entries, Entries):
        return take_complete(entries, spec, columns).entries
    if take_complete(entries.summary, spec, columns).dropped is None:
        return entries
    key = frozenset(column for column in columns if entries.numeric[column].missing is not None)
    return entries.memoize(
        key, lambda: entries.map_entries(lambda batch: take_complete(batch, spec, columns).entries)
    )


def get_score_rows(entries: ScoreEntries, spec: EvaluationSpec, column: Column, positive: Label) -> ScoreRows:
    """Return one column of complete entries."""
    if isinstance(entries, Entries):
        is_positive = entries.categorical[spec.reference].find_value(positive)
        return ScoreRows(entries.numeric[column].values, is_positive, entries.design, spec.direction)
    table = entries.memoize(("table", positive), lambda: _build_table(entries, spec, positive))
    return entries.memoize(
        (column, positive), lambda: StoredRows(table, get_score_name(entries.summary, column))
    )


def _build_table(entries: StoredEntries, spec: EvaluationSpec, positive: Label) -> StoredTable:
    # The copy has no memoized results, so no reference cycle delays deleting the files.
    entries, template = replace(entries), entries.summary.get_design().with_stratum_sizes()
    scores_only = Entries({}, entries.numeric, template)
    names = frozenset(get_score_name(scores_only, column) for column in entries.numeric)

    def read_batches() -> Iterator[Columns]:
        for batch in entries.iter_batches():
            columns = encode_entries(batch, scores_only, frozenset())
            yield {
                **{name: columns[name] for name in names},
                **encode_design(batch.get_design(), template, entries.design_names),
                "is_positive": batch.categorical[spec.reference].find_value(positive),
            }

    return StoredTable(read_batches, names, template, spec.direction, entries.file, entries.workspace)


def reduce_to_cutoff(entries: ScoreEntries, spec: EvaluationSpec, columns: Sequence[Column]) -> Entries:
    """Return entries in memory whose scores in `columns` fall on the same sides of `spec.cutoff`."""
    if isinstance(entries, Entries):
        return entries
    cutoff, extreme = spec.cutoff, np.inf if spec.direction == "higher" else -np.inf
    assert cutoff is not None

    def reduce_batch(batch: Entries) -> Entries:
        # Codes of one byte aggregate several times faster than the scores that they stand for.
        sides = {
            column: EncodedColumn[Label](
                apply_cutoff(batch.numeric[column].values, cutoff, spec.direction), (False, True)
            )
            for column in columns
        }
        return Entries({**batch.categorical, **sides}, {}, batch.design).aggregate()

    labels = fold_entries(map(reduce_batch, entries.iter_batches()), Entries.aggregate)
    return Entries(
        {column: labels.categorical[column] for column in entries.summary.categorical},
        {
            column: NumericColumn(
                np.where(labels.categorical[column].find_value(True), extreme, -extreme), None
            )
            for column in columns
        },
        replace(labels.get_design(), stratum_sizes=entries.summary.get_design().stratum_sizes),
    )
