"""Build the tally of more rows than fit in memory: tally each range of the score alone, and store it."""

from collections.abc import Iterator, Sequence

import numpy as np

from pyeval.core.arrays import Array, iter_blocks
from pyeval.core.design_columns import aggregate_cells, decode_design, encode_design
from pyeval.core.paged_array import PAGE_SIZE
from pyeval.core.score_ranges import MAX_SORT_THREADS, ScoreRange
from pyeval.core.score_rows import ScoreRows, iter_sorted_blocks, reverse_scores
from pyeval.core.score_tally import ScoreDirection, ScoreTally
from pyeval.core.spill_file import Columns, SpillFile, Workspace
from pyeval.core.stored_tally import StoredBlock, StoredTally
from pyeval.core.study_design import StudyDesign
from pyeval.core.threads import map_in_threads

# The most scores whose counts of single rows fit in 16 bits.
_BLOCK_SIZE = (1 << 16) - 1


def build_stored_tally(
    ranges: Sequence[ScoreRange],
    template: StudyDesign,
    direction: ScoreDirection,
    file: SpillFile,
    workspace: Workspace,
) -> StoredTally:
    """Return the tally of ascending `ranges`, whose rows have "is_positive" and positive weights."""

    def store_range(score_range: ScoreRange) -> list[StoredBlock]:
        columns = _read_range(score_range, template)
        design = decode_design(columns, template)
        rows = ScoreRows(columns["scores"], columns["is_positive"], design, direction)
        if design is None and rows.scores.dtype.kind != "b":
            return list(_store_unweighted(rows, file))
        tally = rows.build_tally()
        if design is None or design.is_simple:
            return [
                _store_counts(tally, block, file) for block in iter_blocks(len(tally.scores), _BLOCK_SIZE)
            ]
        assert tally.sampling.cell_indexes is not None
        entries = encode_design(design, template, columns)
        entries["cells"] = tally.sampling.cell_indexes.astype(np.min_scalar_type(2 * len(tally.scores)))
        return [_store_block(tally.scores, tally.tp, tally.fp, entries, file)]

    ordered = ranges[::-1] if direction == "higher" else ranges
    results = map_in_threads(
        store_range, ordered, is_parallel=len(ranges) > 1, max_thread_count=MAX_SORT_THREADS
    )
    blocks = [block for stored in workspace.track(results, len(ranges)) for block in stored]
    return StoredTally(blocks, template, direction)


def _read_range(score_range: ScoreRange, template: StudyDesign) -> Columns:
    if not score_range.is_tie:
        [columns] = score_range.consume_batches()
        return columns
    score: Array = np.empty(0)

    def iter_classes() -> Iterator[Columns]:
        nonlocal score
        for batch in score_range.consume_batches():
            score = batch.pop("scores")[:1].copy()
            yield {"cells": batch.pop("is_positive"), **batch}

    columns = aggregate_cells(iter_classes(), 2, template)
    is_positive = columns.pop("cells").astype(bool)
    return {"scores": np.repeat(score, len(is_positive)), "is_positive": is_positive, **columns}


def _store_unweighted(rows: ScoreRows, file: SpillFile) -> Iterator[StoredBlock]:
    """Store the sort's own blocks, which spares a tally of floats."""
    for scores, tp, depths in iter_sorted_blocks(rows.get_ranking_scores(), rows.is_positive, _BLOCK_SIZE):
        zero = np.zeros(1, tp.dtype)
        fp = None if depths is None else np.concatenate([zero, depths.astype(tp.dtype) - tp])
        restored = scores if rows.direction == "higher" else reverse_scores(scores)
        yield _store_block(restored, np.concatenate([zero, tp]), fp, {}, file)


def _store_counts(tally: ScoreTally, block: slice, file: SpillFile) -> StoredBlock:
    offsets = (counts[block.start : block.stop + 1] - counts[block.start] for counts in (tally.tp, tally.fp))
    tp, fp = (counts.astype(np.min_scalar_type(int(counts[-1]))) for counts in offsets)
    return _store_block(tally.scores[block], tp, fp, {}, file)


def _store_block(
    scores: Array, tp: Array, fp: Array | None, entries: Columns, file: SpillFile
) -> StoredBlock:
    points = np.append(np.arange(0, len(scores), PAGE_SIZE), len(scores))
    page_tp: Array = tp[points]
    page_fp: Array = points - page_tp if fp is None else fp[points]
    page_counts = np.array([page_tp, page_fp], np.float64)
    stored_counts = file.write(tp), None if fp is None else file.write(fp)
    return StoredBlock(
        file.write(scores),
        *stored_counts,
        file.write_columns(entries),
        scores[::PAGE_SIZE].copy(),
        page_counts,
    )
