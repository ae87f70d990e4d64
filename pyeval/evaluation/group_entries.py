"""The entries of each group, built one at a time so that their memory does not add up."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import overload

import numpy as np

from pyeval.core.score_ranges import partition_scores
from pyeval.core.spill_file import SpilledArray, SpillFile
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.stored_entries import (
    ScoreEntries,
    StoredEntries,
    build_loader,
    encode_entries,
)

# A smaller group, relative to `max_scores`, is sorted in memory each time that it is used.
_MIN_STORED_FRACTION = 1 / 32

type _Slice = tuple[Mapping[str, SpilledArray], int, int]


class LazySequence[Item](Sequence[Item]):
    """A sequence that calls a function of the index on every access."""

    def __init__(self, length: int, get_item: Callable[[int], Item]) -> None:
        self._indexes, self._get_item = range(length), get_item

    def __len__(self) -> int:
        return len(self._indexes)

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Item]: ...
    def __getitem__(self, index: int | slice) -> Item | Sequence[Item]:
        selected = self._indexes[index]
        if isinstance(selected, int):
            return self._get_item(selected)
        return LazySequence(len(selected), lambda own: self._get_item(selected[own]))


def split_groups(entries: ScoreEntries, groups: Groups) -> Sequence[ScoreEntries]:
    """Return each group's share of complete entries, with the stratum sizes of the whole."""
    if not len(groups):
        return []
    if isinstance(entries, StoredEntries):
        return entries.memoize(groups, lambda: _split_stored(entries, groups))
    whole = replace(entries, design=entries.design and entries.design.with_stratum_sizes())
    members = list(groups.iter_members(whole))
    return LazySequence(len(members), lambda index: whole.take(members[index]))


def _split_stored(entries: StoredEntries, groups: Groups) -> Sequence[ScoreEntries]:
    template = replace(entries.summary, design=entries.summary.get_design().with_stratum_sizes())
    summaries, file = split_groups(template, groups), SpillFile(entries.workspace)
    workspace, slices = entries.workspace.silence(), _sort_by_group(entries, groups, file)
    stored = {
        index: StoredEntries(
            summary,
            tuple(build_loader(arrays, template, *bounds) for arrays, *bounds in own),
            entries.design_names,
            file,
            workspace,
        )
        for index, own in enumerate(slices)
        if (
            len(own) > 1
            or sum(stop - start for _, start, stop in own) > _MIN_STORED_FRACTION * workspace.max_scores
        )
        and isinstance(summary := summaries[index], Entries)
    }

    def get_group(index: int) -> ScoreEntries:
        if index in stored or not slices[index]:
            return stored.get(index) or summaries[index]
        arrays, start, stop = slices[index][0]
        return build_loader(arrays, template, start, stop)()

    return LazySequence(len(groups), get_group)


def _sort_by_group(entries: StoredEntries, groups: Groups, file: SpillFile) -> list[list[_Slice]]:
    """Store the rows by group, and return the slices that hold each group."""
    dtype = np.min_scalar_type(len(groups))
    batches = (
        # The group's index takes the role of the score.
        encode_entries(batch, entries.summary, entries.design_names)
        | {"scores": groups.get_indexes(batch).astype(dtype)}
        for batch in entries.iter_batches()
    )
    ranges = partition_scores(batches, entries.workspace, file)
    slices: list[list[_Slice]] = [[] for _ in range(len(groups))]
    for group_range in entries.workspace.track(ranges, len(ranges)):
        for columns in group_range.consume_batches():
            indexes = columns.pop("scores")
            if not group_range.is_tie:
                order = indexes.argsort(kind="stable")
                columns = {name: array.take(order) for name, array in columns.items()}
            arrays, counts = file.write_columns(columns), np.bincount(indexes)
            stops = counts.cumsum()
            for index in counts.nonzero()[0].tolist():
                slices[index].append((arrays, int(stops[index] - counts[index]), int(stops[index])))
    return slices
