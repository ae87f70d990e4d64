"""One score column with the reference, and its reduction to a score tally."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyeval.core.arrays import (
    BLOCK_SIZE,
    Array,
    BoolArray,
    FloatArray,
    ReadOnlyArrays,
    Selection,
)
from pyeval.core.ordering import sort_with_order
from pyeval.core.packed_sort import can_pack, get_positive_flags, sort_packed, unpack_scores
from pyeval.core.score_tally import ScoreDirection, ScoreTally
from pyeval.core.study_design import Sampling, StudyDesign, concatenate_designs


@dataclass(frozen=True, eq=False)
class ScoreRows(ReadOnlyArrays):
    """Entries with a score and a class, without those that had a missing value."""

    scores: Array
    is_positive: BoolArray
    # None for independent, unweighted rows.
    design: StudyDesign | None = None
    direction: ScoreDirection = "higher"
    # The input indexes of the omitted entries, if any.
    omitted: Array | None = None
    # None if the entries are the input rows in order. Otherwise only entries with equal identifiers pair up.
    order_id: int | None = None

    @classmethod
    def from_tally(cls, tally: ScoreTally) -> ScoreRows:
        """Return entries that rebuild `tally`."""
        cell_indexes, design = tally.sampling.get_entries(tally.cell_weights)
        class_indexes, score_indexes = np.divmod(cell_indexes, len(tally.scores))
        return cls(tally.scores[score_indexes], class_indexes == 0, design, tally.direction)

    @property
    def weights(self) -> FloatArray | None:
        """The weight of each entry, or None if each is 1."""
        return None if self.design is None else self.design.weights.values

    def take(self, selection: Selection) -> ScoreRows:
        """Return the selected entries."""
        design = None if self.design is None else self.design.take(selection)
        return replace(
            self, scores=self.scores[selection], is_positive=self.is_positive[selection], design=design
        )

    def get_ranking_scores(self) -> Array:
        """Return scores for which higher is more positive."""
        return self.scores if self.direction == "higher" else reverse_scores(self.scores)

    def build_tally(self) -> ScoreTally:
        """Sort the entries, and accumulate each class's weight by distinct score."""
        scores = self.get_ranking_scores()
        if scores.dtype.kind == "b":
            scores = scores.view(np.uint8)
        if self.design is None and can_pack(scores):
            tally = _build_packed_tally(scores, self.is_positive)
        else:
            tally = _build_weighted_tally(scores, self.is_positive, self.design)
        if self.direction == "higher":
            return tally
        restored = 1 - tally.scores if self.scores.dtype.kind == "b" else reverse_scores(tally.scores)
        return replace(tally, scores=restored, direction="lower")


def reverse_scores(scores: Array) -> Array:
    """Return an exact, self-inverse mapping of `scores` that reverses their order."""
    return ~scores if scores.dtype.kind in "biu" else 0 - scores


def concatenate_scores(parts: Sequence[Array]) -> Array:
    """Concatenate score arrays in a type that holds each score exactly."""
    scores = np.concatenate(parts)
    if scores.dtype.kind == "f" and any(
        part.dtype.kind in "iu" and (part.astype(scores.dtype).astype(object) != part).any() for part in parts
    ):
        return np.concatenate([part.astype(object) for part in parts])
    return scores


def concatenate_rows(parts: Sequence[ScoreRows]) -> ScoreRows:
    """Return the entries of `parts` in sequence. They must have the same direction."""
    design = None
    if any(part.design is not None for part in parts):
        design = concatenate_designs(
            [part.design or StudyDesign.from_row_count(len(part.scores)) for part in parts]
        )
    omitted, offset = [], 0
    for part in parts:
        omitted += [] if part.omitted is None else [part.omitted + offset]
        offset += len(part.scores) + (0 if part.omitted is None else len(part.omitted))
    order_ids = tuple(part.order_id for part in parts)
    return ScoreRows(
        concatenate_scores([part.scores for part in parts]),
        np.concatenate([part.is_positive for part in parts]),
        design,
        parts[0].direction,
        np.concatenate(omitted) if omitted else None,
        hash(order_ids) if any(order_ids) else None,
    )


def _build_weighted_tally(scores: Array, is_positive: BoolArray, design: StudyDesign | None) -> ScoreTally:
    design = design or StudyDesign.from_row_count(len(scores))
    if not design.weights.values.all():
        has_weight = design.weights.values > 0
        scores, is_positive, design = scores[has_weight], is_positive[has_weight], design.take(has_weight)
    scores, order = (array[::-1] for array in sort_with_order(scores))
    order = order.copy()
    is_positive, weights = is_positive.take(order), design.weights.values.take(order)
    is_last_of_score = np.append(scores[1:] != scores[:-1], True)
    last_indexes = is_last_of_score.nonzero()[0]
    event_weights = weights * is_positive
    tp, fp = (
        np.append(0, part.cumsum().take(last_indexes)) for part in (event_weights, weights - event_weights)
    )
    cell_indexes = None
    if not design.is_simple:
        cell_indexes = np.empty(len(order), dtype=np.intp)
        cell_indexes[order] = is_last_of_score.cumsum() - is_last_of_score + len(last_indexes) * ~is_positive
    # Adding 0 converts -0.0 to 0.0, so that the row order cannot choose between them.
    return ScoreTally(scores.take(last_indexes) + 0, tp, fp, Sampling.from_design(design, cell_indexes))


def iter_sorted_blocks(
    scores: Array, is_positive: BoolArray, row_count: int
) -> Iterator[tuple[Array, Array, Array | None]]:
    """Yield the distinct scores from the highest, in blocks of `row_count` rows or to the end of a tie.

    With each come the block's cumulative counts of positives and of rows. The latter are None without ties.
    """
    for keys, is_upper in sort_packed(scores, is_positive):
        while len(keys):
            stop = keys.searchsorted(keys[:row_count][-1] | 1, side="right")
            block, keys, depths = keys[:stop], keys[stop:], None
            tp = get_positive_flags(block).astype(np.min_scalar_type(stop))
            tp = tp.cumsum(dtype=tp.dtype)
            is_last_of_score = (block[1:] ^ block[:-1]) > 1
            if not is_last_of_score.all():
                ends = np.append(is_last_of_score.nonzero()[0], stop - 1)
                block, tp, depths = block.take(ends), tp.take(ends), ends + 1
            yield unpack_scores(block, is_upper, scores.dtype), tp, depths


def _build_packed_tally(scores: Array, is_positive: BoolArray) -> ScoreTally:
    # Pages that are never written are never committed, so allocating a slot a row costs nothing under ties.
    distinct, tp, fp = (
        np.empty(len(scores), scores.dtype),
        np.empty(len(scores) + 1),
        np.empty(len(scores) + 1),
    )
    tp[0] = fp[0] = count = 0
    for block_scores, block_tp, depths in iter_sorted_blocks(scores, is_positive, BLOCK_SIZE):
        start, count = count, count + len(block_scores)
        distinct[start:count] = block_scores
        if depths is None:
            depths = np.arange(1, len(block_tp) + 1, dtype=block_tp.dtype)
        np.add(block_tp, tp[start], out=tp[start + 1 : count + 1])
        np.add(depths - block_tp, fp[start], out=fp[start + 1 : count + 1])
    arrays = distinct[:count], tp[: count + 1], fp[: count + 1]
    if 2 * count < len(scores):
        arrays = arrays[0].copy(), arrays[1].copy(), arrays[2].copy()
    return ScoreTally(*arrays)


def compute_score_indexes(scores: Array) -> Array:
    """Return each score's index among the distinct scores, from the highest."""
    sorted_scores, order = (array[::-1] for array in sort_with_order(scores))
    indexes = np.empty(len(scores), dtype=np.intp)
    indexes[order] = np.append(False, sorted_scores[1:] != sorted_scores[:-1]).astype(np.intp).cumsum()
    return indexes
