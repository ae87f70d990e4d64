"""The paired variance of two AUCs in bounded memory.

A row's placement under each model depends on that model's order. So the rows are partitioned by the first
score to look up its placements, which then travel with them through a partition by the second.
"""

from collections.abc import Iterator
from functools import partial
from typing import cast

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.design_columns import decode_design
from pyeval.core.score_ranges import MAX_SORT_THREADS
from pyeval.core.score_rows import ScoreRows, compute_score_indexes
from pyeval.core.spill_file import Columns
from pyeval.core.stored_rows import StoredRows, StoredTable
from pyeval.core.stored_tally import StoredTally
from pyeval.core.study_design import StudyDesign
from pyeval.core.threads import map_in_threads
from pyeval.measures.score_influence import center_by_class, compute_placements
from pyeval.measures.score_summaries import compute_auc
from pyeval.stats.condensed_sample import EntryValues, condense_entries
from pyeval.stats.delong import compute_class_variances


def are_stored_together(first: ScoreRows | None, second: ScoreRows | None) -> bool:
    """Return whether both are columns of one stored table."""
    return isinstance(first, StoredRows) and isinstance(second, StoredRows) and first.table is second.table


def compute_stored_paired_variance(first: StoredRows, second: StoredRows) -> float:
    """Return the variance of the difference between the AUCs of two columns of one table."""
    first, second = sorted([first, second], key=lambda rows: rows.name)
    return first.build_tally().memoize(
        ("paired variance", second.name), partial(_compute_variance, first, second)
    )


@suppress_float_warnings
def _compute_variance(first: StoredRows, second: StoredRows) -> float:
    table, first_tally, second_tally = first.table, first.build_tally(), second.build_tally()

    def attach_placements(batch: Columns) -> Columns:
        placements = _look_up_placements(first_tally, batch)
        second_scores = batch.pop("second_scores")
        return batch | {"placements": placements, "scores": second_scores}

    def subtract_placements(batch: Columns) -> EntryValues:
        differences = batch["placements"] - _look_up_placements(second_tally, batch)
        design = decode_design(batch, table.template) or StudyDesign.from_row_count(len(differences))
        # A variance needs only bounds on each class's values.
        bounds = np.array([[differences.min(), differences.max()]] * 2)
        return EntryValues(~batch["is_positive"], differences, design, bounds)

    rows = table.iter_batches(scores=first.name, second_scores=second.name)
    rows = map_in_threads(attach_placements, _iter_ranges(table, rows), max_thread_count=MAX_SORT_THREADS)
    entries = map_in_threads(
        subtract_placements, _iter_ranges(table, rows), max_thread_count=MAX_SORT_THREADS
    )
    cells = condense_entries(entries, table.template)
    if table.template.is_simple:
        return sum(compute_class_variances(cells))
    return float(cells.build_sample().compute_variance(center_by_class(cells.weights, cells.values).ravel()))


def _iter_ranges(table: StoredTable, batches: Iterator[Columns]) -> Iterator[Columns]:
    ranges = table.partition(batches)
    for score_range in table.workspace.track(ranges, len(ranges)):
        yield from score_range.consume_batches()


def _look_up_placements(tally: StoredTally, batch: Columns) -> FloatArray:
    """Return the placement minus the AUC of each row of a batch, whose scores are consecutive in `tally`."""
    rows = ScoreRows(batch["scores"], batch["is_positive"], None, tally.direction)
    indexes = compute_score_indexes(rows.get_ranking_scores())
    start, count = tally.find_point(cast(float, rows.scores[indexes.argmin()])) - 1, int(indexes.max()) + 1
    placements = compute_placements(tally.get_window(start, start + count), compute_auc(tally))
    return placements.ravel().take(indexes + count * ~rows.is_positive)
