"""Count the terms of any number of texts of any length, in batches of bounded size."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmtree.tokenization import CodePoints, Hashes, find_occurrences

# Characters per batch. The temporary arrays of a batch of this size fit in the processor's cache.
_BATCH_LENGTH = 1 << 16


class TermCounts(NamedTuple):
    """The distinct terms of consecutive texts, in ascending order of hash."""

    hashes: Hashes
    counts: sparse.csc_array  # (texts, terms)
    # One occurrence of each term, as a span of `code_points`.
    code_points: CodePoints
    starts: NDArray[np.int32]
    lengths: NDArray[np.uint8]

    def extract_terms(self, indexes: NDArray[np.intp]) -> CodePoints:
        """Return the code points of the terms at ``indexes``, concatenated."""
        return gather_spans(self.code_points, self.starts[indexes], self.lengths[indexes])


def count_terms(texts: Sequence[str]) -> Iterator[TermCounts]:
    """Yield the term counts of ``texts`` in order, one batch at a time."""
    batch: list[str] = []
    batch_length = 0
    for text in texts:
        if batch and batch_length + len(text) > _BATCH_LENGTH:
            yield _count_batch(batch)
            batch, batch_length = [], 0
        if len(text) > _BATCH_LENGTH:
            yield _count_long_text(text)
        else:
            batch.append(text)
            batch_length += len(text) + 1
    if batch:
        yield _count_batch(batch)


def gather_spans(values: CodePoints, starts: NDArray[np.integer], lengths: NDArray[np.uint8]) -> CodePoints:
    """Concatenate ``values[start : start + length]`` over all spans."""
    indexes = np.repeat(starts - lengths.cumsum(dtype=np.intp) + lengths, lengths)
    indexes += np.arange(len(indexes))
    return values.take(indexes)


def mark_run_starts(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Mark each element that differs from its predecessor."""
    is_start = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=is_start[1:])
    return is_start


def _count_batch(texts: Sequence[str]) -> TermCounts:
    occurrences = find_occurrences(texts)
    occurrence_count = len(occurrences.hashes)
    # With the occurrence's index in the low bits of its hash, `sort` does the work of the slower `argsort`.
    index_bits = np.uint64(occurrence_count.bit_length())
    keys = occurrences.hashes >> index_bits
    keys <<= index_bits
    keys |= np.arange(occurrence_count, dtype=np.uint64)
    keys.sort()
    order = keys.view(np.int64) & ((1 << int(index_bits)) - 1)
    keys >>= index_bits

    rows = occurrences.rows.take(order)
    starts_term = mark_run_starts(keys)
    entries = np.flatnonzero(starts_term | mark_run_starts(rows))
    first_entries = np.flatnonzero(starts_term.take(entries))
    first = order.take(entries.take(first_entries))
    counts = sparse.csc_array(
        (
            np.diff(entries, append=occurrence_count).astype(np.float32),
            rows.take(entries),
            np.append(first_entries, len(entries)).astype(np.int32),
        ),
        shape=(len(texts), len(first)),
    )
    return TermCounts(
        occurrences.hashes.take(first),
        counts,
        occurrences.code_points,
        occurrences.starts.take(first),
        occurrences.lengths.take(first),
    )


def _count_long_text(text: str) -> TermCounts:
    """Count one text in segments. The word pair that spans the boundary of two segments is not counted."""
    parts: list[TermCounts] = []
    start = 0
    while start < len(text):
        end = start + _BATCH_LENGTH
        if end < len(text):
            last_space = max(text.rfind(space, start + _BATCH_LENGTH // 2, end) for space in " \n。")
            end = last_space if last_space > 0 else end
        parts.append(_count_batch([text[start:end]]))
        start = end
        # Merging only when the total has doubled keeps the time linear in the length of the text.
        if start >= len(text) or sum(len(part.hashes) for part in parts) > 2 * len(parts[0].hashes):
            parts = [_merge_segments(parts)]
    return parts[0]


def _merge_segments(parts: Sequence[TermCounts]) -> TermCounts:
    """Add up the counts of segments of one text."""
    hashes, first, inverse = np.unique(
        np.concatenate([part.hashes for part in parts]), return_index=True, return_inverse=True
    )
    totals = np.bincount(inverse, np.concatenate([part.counts.data for part in parts]))
    offsets = np.cumsum([0, *(len(part.code_points) for part in parts[:-1])])
    starts = np.concatenate([part.starts + offset for part, offset in zip(parts, offsets, strict=True)])
    lengths = np.concatenate([part.lengths for part in parts])[first]
    return TermCounts(
        hashes,
        sparse.csc_array(totals[np.newaxis], dtype=np.float32),
        gather_spans(np.concatenate([part.code_points for part in parts]), starts[first], lengths),
        lengths.cumsum(dtype=np.int32) - lengths,
        lengths,
    )
