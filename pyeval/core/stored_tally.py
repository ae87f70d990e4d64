"""A score tally in a temporary file, as consecutive blocks of distinct scores."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np

from pyeval.core.arrays import Array, FloatArray, make_read_only
from pyeval.core.design_columns import aggregate_cells, decode_design, encode_design
from pyeval.core.paged_array import PAGE_SIZE, PagedArray
from pyeval.core.score_tally import ScoreDirection, ScoreTally, apply_cutoff
from pyeval.core.spill_file import Columns, SpilledArray, concatenate_batches, read_columns
from pyeval.core.study_design import Sampling, StudyDesign
from pyeval.core.threads import map_in_threads

# Under this many scores, starting threads takes longer than a pass.
_MIN_PARALLEL_SCORES = 1 << 18
_RAMP = make_read_only(np.arange(1 << 16, dtype=np.float64))


class StoredBlock(NamedTuple):
    """B scores and their B + 1 points, whose counts start from 0."""

    scores: SpilledArray
    tp: SpilledArray
    # None if each score has a weight of 1, so that `tp` implies it.
    fp: SpilledArray | None
    # Unless the design is simple: its columns, and each entry's index in the block's (2, B) "cells".
    entries: Mapping[str, SpilledArray]
    # Each page's first score. The counts before it and at the block's end have shape (2, pages + 1).
    page_scores: Array
    page_counts: FloatArray


class StoredTally(ScoreTally):
    """A tally whose arrays are `PagedArray`s, and whose passes read one block at a time."""

    is_stored = True
    blocks: Sequence[StoredBlock]
    # See `design_columns`.
    template: StudyDesign
    # The first point of each block, and then the last point.
    starts: list[int]
    # `tp` and `fp` at `starts`, of shape (2, blocks + 1).
    edge_counts: FloatArray
    _results: dict[Hashable, object]

    def __new__(cls, *arguments: object, **fields: object) -> ScoreTally:  # type: ignore[misc]
        # `dataclasses.replace` passes the fields by keyword, and its result has no blocks.
        return ScoreTally(**fields) if fields else super().__new__(cls)  # type: ignore[arg-type]

    def __init__(
        self, blocks: Sequence[StoredBlock], template: StudyDesign, direction: ScoreDirection, /
    ) -> None:
        starts = np.cumsum([0, *(len(block.scores) for block in blocks)]).tolist()
        block_totals: list[Array] = [np.zeros(2), *(block.page_counts[:, -1] for block in blocks)]
        totals = np.array(block_totals)
        counts = np.ascontiguousarray(totals.cumsum(axis=0).T)
        reader = _BlockReader(blocks, starts, counts)
        page_starts = np.concatenate([np.arange(start, stop, PAGE_SIZE) for start, stop in pairwise(starts)])
        tp, fp = np.hstack([block.page_counts[:, :-1] + counts[:, [i]] for i, block in enumerate(blocks)])
        page_values = {"tp": tp, "fp": fp, "depths": tp + fp}
        page_values["scores"] = np.concatenate([block.page_scores for block in blocks])
        arrays = {
            name: PagedArray(
                partial(reader.read, name), range(starts[-1] + (name != "scores")), page_starts, values
            )
            for name, values in page_values.items()
        }
        sampling = (
            Sampling.from_design(template, None)
            if template.is_simple
            else _StoredSampling(template, partial(_load_entries, blocks, starts, template))
        )
        vars(self).update(arrays, sampling=sampling, direction=direction, blocks=blocks, template=template)
        vars(self).update(starts=starts, edge_counts=counts, _reader=reader, _results={})

    @property
    def positives(self) -> np.float64:
        return self.edge_counts[0, -1]

    @property
    def negatives(self) -> np.float64:
        return self.edge_counts[1, -1]

    @property
    def depths(self) -> FloatArray:
        return vars(self)["depths"]

    def find_point(self, cutoff: float) -> int:
        scores = cast(PagedArray, self.scores)
        return scores.count_prefix(lambda values: apply_cutoff(values, cutoff, self.direction))

    def drop_empty_scores(self) -> ScoreTally:
        return self

    def get_window(self, start: int, stop: int) -> ScoreTally:
        """Return the scores from `start` to `stop` as a block. Its arrays are read on first use."""
        return _TallyBlock(self, start, stop)

    def map_blocks[Result](
        self, function: Callable[[ScoreTally], Result], indexes: Sequence[int] | None = None
    ) -> Iterator[Result]:
        indexes = range(len(self.blocks)) if indexes is None else indexes
        # A task has several blocks, since handing one to a thread takes as long as a short formula.
        size = max(_MIN_PARALLEL_SCORES * len(self.blocks) // self.starts[-1], 1)
        for results in map_in_threads(
            lambda start: [
                function(self.get_window(*self.starts[index : index + 2]))
                for index in indexes[start : start + size]
            ],
            range(0, len(indexes), size),
            is_parallel=len(indexes) > size,
            max_thread_count=4,
        ):
            yield from results

    def get_block_edges(self) -> ScoreTally:
        """Return a tally in memory of the points between the blocks."""
        tp, fp = self.edge_counts
        return ScoreTally(np.array([block.page_scores[0] for block in self.blocks]), tp, fp)

    def memoize[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._results:
            self._results[key] = compute()
        return cast(Result, self._results[key])

    def read_entries(self, block: ScoreTally) -> tuple[Array, StudyDesign]:
        """Return the design of a block's entries, after the index of each in the block's cells."""
        columns = read_columns(self.blocks[bisect_right(self.starts, block.start) - 1].entries)
        return columns["cells"], cast(StudyDesign, decode_design(columns, self.template))

    def _merge_sampling(self, points: Array) -> Sampling:
        if self.sampling.is_simple:
            return self.sampling

        def remap_entries(index: int) -> Columns:
            start, stop = self.starts[index : index + 2]
            merged = np.repeat(np.arange(len(points) - 1), np.diff(points.clip(start, stop)))
            columns = read_columns(self.blocks[index].entries)
            return columns | {"cells": np.append(merged, merged + len(points) - 1)[columns["cells"]]}

        batches = map(remap_entries, range(len(self.blocks)))
        columns = aggregate_cells(batches, 2 * (len(points) - 1), self.template)
        design = decode_design(columns, self.template)
        return Sampling(self.sampling.weight_type, self.sampling.row_count, design, columns["cells"])

    def load(self) -> ScoreTally:
        return self._loaded

    @cached_property
    def _loaded(self) -> ScoreTally:
        scores, tp, fp = map(np.asarray, (self.scores, self.tp, self.fp))
        sampling = self.sampling.loaded if isinstance(self.sampling, _StoredSampling) else self.sampling
        return ScoreTally(scores, tp, fp, sampling, self.direction)

    def __reduce__(self) -> tuple[object, ...]:
        tally = self.load()
        return ScoreTally, (tally.scores, tally.tp, tally.fp, tally.sampling, tally.direction)


class _BlockReader(NamedTuple):
    """Reads a tally's arrays. It does not refer to the tally, so that no cycle delays deleting the file."""

    blocks: Sequence[StoredBlock]
    starts: list[int]
    edge_counts: FloatArray

    def read(self, name: str, start: int, stop: int) -> Array:
        """Return a slice of "scores", "tp", "fp" or "depths"."""
        parts, last = [], len(self.blocks) - 1
        # A block also has the first point of the next one.
        overlap = name != "scores"
        while start < stop:
            index = min(bisect_right(self.starts, start) - 1, last)
            end = min(stop, self.starts[index + 1] + overlap)
            parts.append(self.read_block(name, index, start - self.starts[index], end - self.starts[index]))
            start = end
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def read_block(self, name: str, index: int, start: int, stop: int) -> Array:
        """Return a slice of one block's array."""
        block, (tp, fp) = self.blocks[index], self.edge_counts[:, index]
        if name == "scores":
            return block.scores.read(start, stop)
        if name == "depths":
            if block.fp is None:
                return _RAMP[start:stop] + (tp + fp)
            return self.read_block("tp", index, start, stop) + self.read_block("fp", index, start, stop)
        stored = block.tp if name == "tp" or block.fp is None else block.fp
        counts = stored.read(start, stop).astype(np.float64, copy=False)
        if name == "fp" and block.fp is None:
            np.subtract(_RAMP[start:stop], counts, out=counts)
        counts += tp if name == "tp" else fp
        return counts


class _TallyBlock(ScoreTally):
    """Consecutive scores of a tally. The counts are cumulative, and the totals those of the whole tally."""

    _tally: StoredTally
    _read: Callable[[str, int], Array]

    def __init__(self, tally: StoredTally, start: int, stop: int) -> None:
        def read(name: str, extra_count: int) -> Array:
            return vars(tally)["_reader"].read(name, start, stop + extra_count)

        vars(self).update(_tally=tally, _read=read, start=start, sampling=tally.sampling)
        vars(self).update(direction=tally.direction)

    scores = cached_property(lambda self: self._read("scores", 0))
    tp = cached_property(lambda self: self._read("tp", 1))
    fp = cached_property(lambda self: self._read("fp", 1))
    depths = cached_property(lambda self: self._read("depths", 1))
    events = cached_property(lambda self: self.tp[1:] - self.tp[:-1])
    non_events = cached_property(lambda self: self.fp[1:] - self.fp[:-1])
    positives = property(lambda self: self._tally.positives)
    negatives = property(lambda self: self._tally.negatives)


class _StoredSampling(Sampling):
    """The sampling of a design that is not simple. Its entries are loaded only if they are accessed."""

    _template: StudyDesign
    _load: Callable[[], Columns]

    def __new__(cls, *arguments: object, **fields: object) -> Sampling:  # type: ignore[misc]
        # `dataclasses.replace` passes the fields by keyword.
        return Sampling(**fields) if fields else super().__new__(cls)  # type: ignore[arg-type]

    def __init__(self, template: StudyDesign, load: Callable[[], Columns], /) -> None:
        weights = template.weights
        vars(self).update(weight_type=weights.weight_type, row_count=weights.count_rows())
        vars(self).update(_template=template, _load=load)

    is_simple = property(lambda _: False)
    has_rows = property(lambda _: True)
    design = property(lambda self: self.loaded.design)
    cell_indexes = property(lambda self: self.loaded.cell_indexes)

    @cached_property
    def loaded(self) -> Sampling:
        """The sampling in memory."""
        columns = self._load()
        design = decode_design(columns, self._template)
        return Sampling(self.weight_type, self.row_count, design, columns["cells"])


def _load_entries(blocks: Sequence[StoredBlock], starts: list[int], template: StudyDesign) -> Columns:
    # The entries of a frequent score are aggregated, so they may have more columns than the others.
    names, batches = {name for block in blocks for name in block.entries}, []
    for block, start in zip(blocks, starts, strict=False):
        columns = read_columns(block.entries)
        class_indexes, score_indexes = np.divmod(columns["cells"].astype(np.intp), len(block.scores))
        design = cast(StudyDesign, decode_design(columns, template))
        cells = class_indexes * starts[-1] + start + score_indexes
        batches.append({"cells": cells, **encode_design(design, template, names)})
    return concatenate_batches(batches)
