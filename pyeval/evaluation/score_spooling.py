"""Stream a source's scores into temporary files."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import cast

import numpy as np

from pyeval.core.design_columns import list_design_names
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.external_sort import build_stored_tally
from pyeval.core.labels import Label
from pyeval.core.score_ranges import partition_scores
from pyeval.core.spill_file import Columns, SpillFile, Workspace
from pyeval.core.stored_rows import StoredRows
from pyeval.core.stored_tally import StoredTally
from pyeval.core.threads import map_in_threads
from pyeval.evaluation.classes import resolve_score_classes
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.missing_rows import take_complete
from pyeval.evaluation.source import Source
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.state import EvaluationState
from pyeval.evaluation.stored_entries import (
    BatchLoader,
    StoredEntries,
    build_loader,
    decode_entries,
    encode_entries,
    fold_entries,
    summarize_entries,
)
from pyeval.evaluation.stored_scores import get_score_rows, take_complete_scores
from pyeval.inputs.numbers import NumericColumn


def spool_scores(
    source: Source, state: EvaluationState, workspace: Workspace, validate: Callable[[Entries], None]
) -> StoredEntries:
    """Return the source's rows as stored entries. `validate` gets their summary before any is sorted."""
    spec, file = state.spec, SpillFile(workspace)
    keys = [*spec.by, spec.reference, *spec.scores]
    column_count = len(keys) + sum(role is not None for role in (spec.weights, spec.clusters, spec.strata))
    batches = source.iter_batches(keys, workspace.get_batch_size(column_count))
    if column_count == 2 and state.class_entries.categorical[spec.reference].list_observed():
        return _spool_into_tally(batches, state, file, workspace, validate)
    labels = {column: state.class_entries.categorical[column] for column in (*spec.by, spec.reference)}
    loaders: list[BatchLoader] = []
    design_names: set[str] = set()

    def store_batch(batch: Entries) -> tuple[BatchLoader, frozenset[str], Entries]:
        # The codes and the weight type are those of all the rows.
        numeric = {
            column: NumericColumn(np.empty(0, own.values.dtype), None)
            for column, own in batch.numeric.items()
        }
        template, names = (
            Entries(labels, numeric, state.class_entries.design),
            list_design_names(batch.design),
        )
        columns = encode_entries(batch, template, names)
        summary = summarize_entries(decode_entries(columns, template))
        return build_loader(file.write_columns(columns), template), names, summary

    def iter_summaries() -> Iterator[Entries]:
        for load, names, summary in map_in_threads(store_batch, batches, max_thread_count=2):
            loaders.append(load)
            design_names.update(names)
            yield summary

    summary = fold_entries(iter_summaries(), summarize_entries)
    validate(summary)
    return StoredEntries(summary, tuple(loaders), frozenset(design_names), file, workspace)


def _spool_into_tally(
    batches: Iterator[Entries],
    state: EvaluationState,
    file: SpillFile,
    workspace: Workspace,
    validate: Callable[[Entries], None],
) -> StoredEntries:
    """Store only the tally of one unweighted, ungrouped column, since it implies the rows."""
    spec, classes, summaries = state.spec, resolve_score_classes(state), []
    [column] = spec.scores

    def select_complete(batch: Entries) -> Columns:
        summaries.append(summarize_entries(batch))
        batch = take_complete(batch, spec, [column]).entries
        is_positive = batch.categorical[spec.reference].find_value(classes.positive)
        return {"scores": batch.numeric[column].values, "is_positive": is_positive}

    ranges = partition_scores(map(select_complete, batches), workspace, file)
    summary = fold_entries(summaries, summarize_entries)
    validate(summary)
    template = take_complete(summary, spec, [column]).entries.get_design()
    tally = build_stored_tally(ranges, template, spec.direction, file, workspace)
    negative = next((level for level in classes.levels if level != classes.positive), None)
    size, row_count = workspace.get_batch_size(column_count=3), int(tally.total)
    loaders = tuple(
        partial(_expand_rows, tally, spec, [classes.positive, negative], start, min(start + size, row_count))
        for start in range(0, row_count, size)
    )
    entries = StoredEntries(summary, loaders, frozenset(), file, workspace)
    rows = get_score_rows(take_complete_scores(entries, spec, [column]), spec, column, classes.positive)
    cast(StoredRows, rows).set_tally(tally)
    return entries


def _expand_rows(
    tally: StoredTally, spec: EvaluationSpec, labels: list[Label | None], start: int, stop: int
) -> Entries:
    """Return the rows from `start` to `stop` in the tally's order, with each score's positives first."""
    first, last = tally.depths.searchsorted([start + 1, stop]).tolist()
    window = tally.get_window(first - 1, last)
    cell_ends = np.column_stack([window.tp[1:] + window.fp[:-1], window.depths[1:]]).ravel()
    counts = np.diff(cell_ends.clip(start, stop), prepend=start).astype(np.intp)
    cells = np.arange(len(counts)).repeat(counts)
    reference: EncodedColumn[Label] = EncodedColumn((cells & 1).astype(np.uint8), labels)
    return Entries(
        {spec.reference: reference}, {spec.scores[0]: NumericColumn(window.scores[cells >> 1], None)}
    )
