"""Select the terms of a corpus by document frequency, in bounded memory, and keep their names."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmtree.term_counts import TermCounts, gather_spans, mark_run_starts
from svmtree.tokenization import CodePoints, Hashes, TermKind, get_term_kinds

# The number of distinct terms whose document frequency is tracked at one time.
_MAX_CANDIDATE_COUNT = 1 << 22


class Vocabulary(NamedTuple):
    """The terms in column order, which is ascending order of hash."""

    hashes: Hashes
    # Term i is the span of `code_points` that `starts[i]` and `lengths[i]` give.
    code_points: CodePoints
    starts: NDArray[np.int64]
    lengths: NDArray[np.uint8]

    def format_terms(self, columns: NDArray[np.intp]) -> list[str]:
        """Return the names of the terms at ``columns``. A character n-gram is enclosed in brackets."""
        lengths = self.lengths[columns]
        joined = gather_spans(self.code_points, self.starts[columns], lengths).tobytes().decode("utf-32-le")
        is_ngram = get_term_kinds(self.hashes[columns]) == TermKind.CHARACTER_NGRAM
        spans = zip(lengths.cumsum(dtype=np.intp).tolist(), lengths.tolist(), is_ngram.tolist(), strict=True)
        return [
            f"[{joined[end - length : end]}]" if has_brackets else joined[end - length : end]
            for end, length, has_brackets in spans
        ]


def count_documents(batches: Iterable[TermCounts], max_features: int) -> tuple[Hashes, NDArray[np.int32]]:
    """Return the sorted distinct hashes, and the number of texts that hold each.

    Past the limit on candidates, the least frequent are dropped, and their counts restart if they recur.
    """
    limit = max(_MAX_CANDIDATE_COUNT, 2 * max_features)
    hashes, frequencies = [np.empty(0, dtype=np.uint64)], [np.empty(0, dtype=np.int32)]
    pending_count = 0
    for batch in batches:
        hashes.append(batch.hashes)
        frequencies.append(np.diff(batch.counts.indptr).astype(np.int32, copy=False))
        pending_count += len(batch.hashes)
        if pending_count > limit // 2:
            merged_hashes, merged_frequencies = _merge_frequencies(hashes, frequencies)
            kept = select_largest(merged_frequencies, limit)
            hashes, frequencies, pending_count = [merged_hashes[kept]], [merged_frequencies[kept]], 0
    return _merge_frequencies(hashes, frequencies)


def select_largest(values: NDArray[np.int32], count: int) -> NDArray[np.bool_]:
    """Mark the ``count`` largest values. The lower index wins a tie."""
    if len(values) <= count:
        return np.ones(len(values), dtype=bool)
    threshold = np.partition(values, -count)[-count]
    is_selected = values > threshold
    is_selected[np.flatnonzero(values == threshold)[: count - np.count_nonzero(is_selected)]] = True
    return is_selected


class VocabularyBuilder:
    """Collects the name of each selected term from the first batch that holds it."""

    def __init__(self, hashes: Hashes) -> None:
        self._hashes = hashes
        self._starts = np.zeros(len(hashes), dtype=np.int64)
        self._lengths = np.zeros(len(hashes), dtype=np.uint8)
        self._parts: list[CodePoints] = []
        self._size = 0

    def add_names(self, batch: TermCounts, indexes: NDArray[np.intp], columns: NDArray[np.intp]) -> None:
        """Record the terms of ``batch`` at ``indexes`` as the names of ``columns``, where those have none."""
        unnamed = np.flatnonzero(self._lengths.take(columns) == 0)
        indexes, columns = indexes.take(unnamed), columns.take(unnamed)
        lengths = self._lengths[columns] = batch.lengths.take(indexes)
        self._starts[columns] = self._size + lengths.cumsum(dtype=np.int64) - lengths
        self._parts.append(batch.extract_terms(indexes))
        self._size += len(self._parts[-1])

    def build_vocabulary(self) -> Vocabulary:
        return Vocabulary(self._hashes, np.concatenate(self._parts), self._starts, self._lengths)


def _merge_frequencies(
    hashes: Sequence[Hashes], frequencies: Sequence[NDArray[np.int32]]
) -> tuple[Hashes, NDArray[np.int32]]:
    all_hashes = np.concatenate(hashes)
    order = all_hashes.argsort()
    all_hashes = all_hashes.take(order)
    starts = np.flatnonzero(mark_run_starts(all_hashes))
    totals = np.add.reduceat(np.concatenate(frequencies).take(order), starts, dtype=np.int32)
    return all_hashes.take(starts), totals
