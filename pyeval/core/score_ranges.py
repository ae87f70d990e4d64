"""Partition more rows than fit in memory into consecutive ranges of the score.

Each batch is sorted and stored as a *run*. The range edges are quantiles of a regular sample of all the runs,
so ranges have even sizes whatever the order of the rows. A range is then one slice of each run.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from pyeval.core.arrays import Array, iter_blocks
from pyeval.core.ordering import sort_with_order
from pyeval.core.packed_sort import can_pack, get_positive_flags, sort_packed, unpack_scores
from pyeval.core.paged_array import PagedArray
from pyeval.core.spill_file import Columns, SpilledArray, SpillFile, Workspace, concatenate_batches
from pyeval.core.threads import map_in_threads

_SAMPLES_PER_RANGE = 2048
# Each task holds a batch, so this bounds the memory on any machine.
MAX_SORT_THREADS = 2

type _Run = dict[str, SpilledArray]


@dataclass(frozen=True)
class ScoreRange:
    """The rows whose scores lie between two edges. No score occurs in two ranges."""

    runs: list[_Run]
    starts: Array
    stops: Array
    # Whether the rows have one score. Only such a range can be much larger than a batch.
    is_tie: bool

    def consume_batches(self) -> Iterator[Columns]:
        """Yield the rows in no order, as one batch unless `is_tie`, and release their storage."""
        slices = zip(self.runs, self.starts.tolist(), self.stops.tolist(), strict=True)
        occupied = [(run, start, stop) for run, start, stop in slices if start < stop]
        for members in ([member] for member in occupied) if self.is_tie else [occupied]:
            columns, length = {}, sum(stop - start for _, start, stop in members)
            for name, first in members[0][0].items():
                extents = [extent for run, *bounds in members for extent in run[name].find_extents(*bounds)]
                columns[name] = np.empty(length, first.dtype)
                first.file.read_extents(extents, columns[name])
                first.file.release_extents(extents)
            yield columns


def partition_scores(batches: Iterable[Columns], workspace: Workspace, file: SpillFile) -> list[ScoreRange]:
    """Store `batches`, which have a column "scores", and return ascending ranges of about a batch each."""
    batches = iter(batches)
    if (first := next(batches, None)) is None:
        return []
    range_size, batches = workspace.get_batch_size(len(first)), chain([first], batches)
    del first
    stride = max(range_size // _SAMPLES_PER_RANGE, 1)

    def write_run(columns: Columns) -> tuple[_Run, Array]:
        columns = _sort_columns(columns)
        return file.write_columns(columns), columns["scores"][stride // 2 :: stride].copy()

    results = list(
        map_in_threads(write_run, _join_batches(batches, range_size), max_thread_count=MAX_SORT_THREADS)
    )
    if not results:
        return []
    runs, sample = [run for run, _ in results], np.sort(np.concatenate([sample for _, sample in results]))
    step = range_size // stride
    edges = np.unique(sample[step::step])
    is_frequent = sample.searchsorted(edges, "right") - sample.searchsorted(edges) > max(step // 4, 1)
    # A frequent score has an edge on both sides, and so a range of its own.
    edges, is_after = edges.repeat(1 + is_frequent), np.zeros(len(edges) + is_frequent.sum(), bool)
    is_after[1:] = edges[1:] == edges[:-1]

    def find_cuts(run: _Run, own_sample: Array) -> Array:
        positions = range(len(run["scores"]))
        scores = PagedArray(
            run["scores"].read, positions, np.array(positions[stride // 2 :: stride], np.intp), own_sample
        )
        cuts = scores.searchsorted(edges)
        cuts[is_after] = scores.searchsorted(edges[is_after], "right")
        return np.concatenate([[0], cuts, [len(scores)]]).astype(np.min_scalar_type(len(scores)))

    cuts = np.array([find_cuts(*result) for result in results]).T
    return [
        ScoreRange(runs, starts, stops, is_tie)
        for starts, stops, is_tie in zip(cuts[:-1], cuts[1:], [*is_after.tolist(), False], strict=True)
        if (starts < stops).any()
    ]


def _join_batches(batches: Iterable[Columns], size: int) -> Iterator[Columns]:
    """Yield batches of at least half of `size` rows, except the last, since each run costs a read a range."""
    pending: list[Columns] = []
    length = 0
    for batch in batches:
        pending.append(batch)
        length += len(batch["scores"])
        if 2 * length >= size:
            yield concatenate_batches(pending)
            pending, length = [], 0
    if length:
        yield concatenate_batches(pending)


def _sort_columns(columns: Columns) -> Columns:
    scores = columns["scores"]
    # A distributed engine delivers sorted rows. The prefix spares other rows the full comparison.
    if all((part[1:] >= part[:-1]).all() for part in (scores[:100], scores)):
        return columns
    if columns.keys() != {"scores", "is_positive"} or not can_pack(scores):
        scores, order = sort_with_order(scores)
        return {name: scores if name == "scores" else array.take(order) for name, array in columns.items()}
    ascending = {name: np.empty_like(array) for name, array in columns.items()}
    stop = len(scores)
    for keys, is_upper in sort_packed(scores, columns["is_positive"]):
        for rows in iter_blocks(len(keys)):
            block = keys[rows][::-1].copy()
            target = slice(stop - len(block), stop)
            ascending["scores"][target] = unpack_scores(block, is_upper, scores.dtype)
            ascending["is_positive"][target] = get_positive_flags(block)
            stop = target.start
    return ascending
