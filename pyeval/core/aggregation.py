"""An in-memory group-by: merge the entries that agree in every key column."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from pyeval.core.arrays import BLOCK_SIZE, Array, FloatArray, iter_blocks, sum_by_index
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.ordering import index_distinct
from pyeval.core.study_design import StudyDesign
from pyeval.core.threads import CHUNK_SIZE, map_chunks
from pyeval.core.weights import Weights

# A dense table of up to this many cells per entry is faster than a sort.
_MAX_CELLS_PER_ENTRY = 4
_MAX_KEY = 2**62
# Up to this size, keeping a table for each chunk takes little memory.
_MAX_CHUNKED_CELLS = 4096


def aggregate_entries[Value: Hashable](
    columns: Sequence[EncodedColumn[Value]], design: StudyDesign | None
) -> tuple[list[EncodedColumn[Value]], StudyDesign]:
    """Return the distinct entries, in the lexicographic order of their codes, with their summed weights.

    Clusters and strata are keys too. Rows whose weight is 0 or missing stay in entries of their own.
    """
    keys: list[EncodedColumn[Hashable]] = list(columns)
    if design is None:
        codes, (row_counts,) = _sum_by_keys(keys, [None])
        merged_design = StudyDesign.from_counts(row_counts.astype(np.int64))
    else:
        weights = design.weights
        keys += [key for key in (design.clusters, design.strata) if key is not None]
        if not np.minimum.reduce(weights.values, initial=1) > 0:
            status = (weights.values > 0) + 2 * np.isnan(weights.values)
            keys.append(EncodedColumn(status, ["zero", "positive", "missing"]))
        squares = [] if weights.weight_type == "frequency" else [weights.get_squares()]
        codes, (row_counts, values, *squares) = _sum_by_keys(
            keys, [weights.row_counts, weights.values, *squares]
        )
        design_codes = iter(codes[len(columns) :])
        clusters, strata = (
            None if key is None else key.with_codes(next(design_codes))
            for key in (design.clusters, design.strata)
        )
        merged_weights = Weights(values, weights.weight_type, row_counts.astype(np.int64), *squares)
        merged_design = StudyDesign(merged_weights, clusters, strata, design.stratum_sizes)
    return [column.with_codes(own) for column, own in zip(columns, codes, strict=False)], merged_design


def _sum_by_keys(
    keys: Sequence[EncodedColumn[Hashable]], addends: Sequence[Array | None]
) -> tuple[Sequence[Array], list[FloatArray]]:
    """Return the distinct key combinations and each addend's sum for them. None counts the entries."""
    shape, entry_count = [len(key.values) for key in keys], len(keys[0])
    cell_count = math.prod(shape)
    if cell_count > max(BLOCK_SIZE, _MAX_CELLS_PER_ENTRY * entry_count):
        first_indexes, inverse = _sort_keys(keys)
        codes = [key.get_codes(first_indexes) for key in keys]
        return codes, [sum_by_index(inverse, addend) for addend in addends]

    def sum_rows(rows: slice) -> list[FloatArray]:
        cells = _combine_codes(keys, rows, np.min_scalar_type(cell_count)).astype(np.intp)
        return [
            sum_by_index(cells, None if addend is None else addend[rows], cell_count) for addend in addends
        ]

    if cell_count <= _MAX_CHUNKED_CELLS:
        sums = np.add.reduce(map_chunks(sum_rows, entry_count))
    else:
        sums = np.zeros((len(addends), cell_count))
        for block in iter_blocks(entry_count, max(CHUNK_SIZE, cell_count)):
            sums += sum_rows(block)
    occupied = sums.any(axis=0).nonzero()[0]
    return np.unravel_index(occupied, shape), list(sums.take(occupied, axis=1))


def _combine_codes(keys: Sequence[EncodedColumn[Hashable]], rows: slice, dtype: np.dtype) -> Array:
    """Return each entry's index in the dense table of `keys`. A narrow `dtype` is faster."""
    cells, *other_codes = (
        (key.raw[rows] if key.to_codes is None else key.get_codes(rows)).astype(dtype) for key in keys
    )
    for key, codes in zip(keys[1:], other_codes, strict=True):
        cells *= len(key.values)
        cells += codes
    return cells


def _sort_keys(keys: Sequence[EncodedColumn[Hashable]]) -> tuple[Array, Array]:
    """Return an entry of each distinct key combination, and each entry's combination index."""
    combined, size = keys[0].get_codes(), len(keys[0].values)
    for key in keys[1:]:
        if size * len(key.values) > _MAX_KEY:
            distinct, combined = index_distinct(combined)
            size = len(distinct)
        combined *= len(key.values)
        combined += key.get_codes()
        size *= len(key.values)
    distinct, inverse = index_distinct(combined)
    examples = np.empty(len(distinct), dtype=np.intp)
    examples[inverse] = np.arange(len(inverse))
    return examples, inverse
