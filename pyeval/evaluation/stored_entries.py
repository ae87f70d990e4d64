"""Entries with more scores than fit in memory, as batches in temporary files."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np

from pyeval.core.aggregation import aggregate_entries
from pyeval.core.arrays import Array
from pyeval.core.design_columns import (
    decode_design,
    encode_design,
    fold_batches,
    list_design_names,
    recode_column,
)
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.core.score_rows import concatenate_scores
from pyeval.core.spill_file import Columns, SpilledArray, SpillFile, Workspace, read_columns
from pyeval.evaluation.entries import Entries, concatenate_entries
from pyeval.inputs.numbers import NumericColumn
from pyeval.io.columns import Column

type BatchLoader = Callable[[], Entries]


@dataclass(frozen=True, eq=False)
class StoredEntries:
    """A small summary, and batches that are read on demand. They may lack rows that no result uses."""

    # All the rows, keyed by whether each score is missing in place of its value, which is a 0 of its type.
    summary: Entries
    loaders: tuple[BatchLoader, ...]
    # The design's columns that some batch needs: see `design_columns`.
    design_names: frozenset[str]
    # Where the tallies of these entries are stored.
    file: SpillFile
    workspace: Workspace
    _results: dict[Hashable, object] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.summary)

    @property
    def numeric(self) -> Mapping[Column, NumericColumn]:
        """The summary's score columns."""
        return self.summary.numeric

    def iter_batches(self) -> Iterator[Entries]:
        """Yield the batches that have rows."""
        return filter(len, (load() for load in self.workspace.track(self.loaders, len(self.loaders))))

    def iter_columns(self) -> Iterator[Columns]:
        """Yield the batches as arrays, which all have the same names and types and the summary's codes."""
        return (encode_entries(batch, self.summary, self.design_names) for batch in self.iter_batches())

    def map_entries(self, convert: Callable[[Entries], Entries]) -> StoredEntries:
        """Return the entries with `convert` applied to the summary, and to each batch as it is read."""
        loaders = tuple(partial(_convert_batch, convert, load) for load in self.loaders)
        return replace(self, summary=convert(self.summary), loaders=loaders)

    def memoize[Result](self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """Return `compute()`, and keep it under `key`."""
        if key not in self._results:
            self._results[key] = compute()
        return cast(Result, self._results[key])

    def __reduce__(self) -> tuple[object, ...]:
        return store_columns, (list(self.iter_columns()), self.summary, self.workspace)


type ScoreEntries = Entries | StoredEntries


def _convert_batch(convert: Callable[[Entries], Entries], load: BatchLoader) -> Entries:
    return convert(load())


def get_summary(entries: ScoreEntries) -> Entries:
    """Return entries with the same labels, groups, design and missing values, but not always the scores."""
    return entries.summary if isinstance(entries, StoredEntries) else entries


def summarize_entries(entries: Entries) -> Entries:
    """Return `entries` aggregated by whether each score is missing, in place of its value."""
    masks = {column: missing for column, (_, missing) in entries.numeric.items() if missing is not None}
    mask_keys = [EncodedColumn[Label](mask, (False, True)) for mask in masks.values()]
    keys, design = aggregate_entries([*entries.categorical.values(), *mask_keys], entries.design)
    masks = {column: key.raw > 0 for column, key in zip(masks, keys[len(entries.categorical) :], strict=True)}
    numeric = {
        column: NumericColumn(np.zeros(len(keys[0]), values.dtype), masks.get(column))
        for column, (values, _) in entries.numeric.items()
    }
    return Entries(dict(zip(entries.categorical, keys, strict=False)), numeric, design)


def fold_entries(batches: Iterable[Entries], aggregate: Callable[[Entries], Entries]) -> Entries:
    """Return `aggregate` of all of `batches`, to each of which it has been applied."""
    return fold_batches(
        batches, lambda parts: aggregate(concatenate_entries(parts, list(parts[0].numeric))), len
    )


def get_score_name(entries: Entries, column: Column) -> str:
    """Return the name that `encode_entries` gives a score column, with `entries` as the template."""
    return f"scores{list(entries.numeric).index(column)}"


def encode_entries(entries: Entries, template: Entries, design_names: frozenset[str]) -> Columns:
    """Return `entries` as arrays, with the columns, codes and score types of `template`."""
    columns = {
        f"codes{index}": recode_column(entries.categorical[column], values)
        for index, (column, values) in enumerate(template.categorical.items())
    }
    for index, (column, expected) in enumerate(template.numeric.items()):
        values, missing = entries.numeric[column]
        columns[f"scores{index}"] = _convert_scores(values, expected.values, column)
        if missing is not None or expected.missing is not None:
            columns[f"missing{index}"] = np.zeros(len(values), bool) if missing is None else missing
    return columns | encode_design(entries.get_design(), template.get_design(), design_names)


def decode_entries(columns: Columns, template: Entries) -> Entries:
    """Return the entries that `encode_entries` gave `columns` for."""
    return Entries(
        {
            column: values.with_codes(columns[f"codes{index}"])
            for index, (column, values) in enumerate(template.categorical.items())
        },
        {
            column: NumericColumn(columns[f"scores{index}"], columns.get(f"missing{index}"))
            for index, column in enumerate(template.numeric)
        },
        decode_design(columns, template.get_design()),
    )


def _convert_scores(values: Array, example: Array, column: Column) -> Array:
    if values.dtype != example.dtype:
        values = concatenate_scores([values, example[:0]])
    if values.dtype.kind == "O":
        raise InputError(
            t"Column {column.name!r} has large integers that no 64-bit type holds with its other scores. "
            t"Give every batch one type of score, or raise {Parameter('max_scores')} to keep them in memory."
        )
    return values


def build_loader(
    arrays: Mapping[str, SpilledArray], template: Entries, start: int = 0, stop: int | None = None
) -> BatchLoader:
    """Return the function that reads and decodes rows of stored columns."""
    return lambda: decode_entries(read_columns(arrays, start, stop), template)


def store_columns(batches: Iterable[Columns], summary: Entries, workspace: Workspace) -> StoredEntries:
    """Store what `StoredEntries.iter_columns` gave."""
    file, loaders, names = SpillFile(workspace), [], frozenset[str]()
    for columns in batches:
        loaders.append(build_loader(file.write_columns(columns), summary))
        names |= list_design_names(decode_design(columns, summary.get_design()))
    return StoredEntries(summary, tuple(loaders), names, file, workspace)


def concatenate_score_entries(parts: Sequence[ScoreEntries], columns: Sequence[Column]) -> ScoreEntries:
    """Return the entries of `parts` together. They are stored if any part is, and no batch is copied."""
    stored = [part for part in parts if isinstance(part, StoredEntries)]
    in_memory = [part for part in parts if isinstance(part, Entries)]
    if not stored:
        return concatenate_entries(in_memory, columns)
    summaries = [*(part.summary for part in stored), *map(summarize_entries, in_memory)]
    workspace = stored[0].workspace
    size = workspace.get_batch_size(column_count=3)
    loaders = [load for part in stored for load in part.loaders] + [
        partial(part.take, slice(start, start + size))
        for part in in_memory
        for start in range(0, len(part), size)
    ]
    names = frozenset[str]().union(
        *(part.design_names for part in stored), *(list_design_names(part.design) for part in in_memory)
    )
    summary = summarize_entries(concatenate_entries(summaries, columns))
    return StoredEntries(summary, tuple(loaders), names, SpillFile(workspace), workspace)
