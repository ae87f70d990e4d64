"""One score column of a table that is read from temporary files, a batch at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from pyeval.core.design_columns import decode_design
from pyeval.core.external_sort import build_stored_tally
from pyeval.core.score_ranges import ScoreRange, partition_scores
from pyeval.core.score_rows import ScoreRows
from pyeval.core.score_tally import ScoreDirection
from pyeval.core.spill_file import Columns, SpillFile, Workspace, concatenate_batches
from pyeval.core.stored_tally import StoredTally
from pyeval.core.study_design import StudyDesign


@dataclass(frozen=True, eq=False)
class StoredTable:
    """Complete rows with positive weights, as score columns, "is_positive" and the design's columns."""

    read_batches: Callable[[], Iterator[Columns]]
    score_names: frozenset[str]
    # See `design_columns`.
    template: StudyDesign
    direction: ScoreDirection
    file: SpillFile
    workspace: Workspace

    def iter_batches(self, **score_names: str) -> Iterator[Columns]:
        """Yield the batches with only these score columns, each renamed to its keyword."""
        for batch in self.read_batches():
            shared = {name: array for name, array in batch.items() if name not in self.score_names}
            yield shared | {new_name: batch[name] for new_name, name in score_names.items()}

    def partition(self, batches: Iterator[Columns]) -> list[ScoreRange]:
        """Store `batches`, and return the ranges of their column "scores"."""
        return partition_scores(batches, self.workspace, self.file)


class StoredRows(ScoreRows):
    """Rows whose tally needs bounded memory. Their arrays are loaded if they are accessed."""

    table: StoredTable
    name: str

    def __new__(cls, *arguments: object, **fields: object) -> ScoreRows:  # type: ignore[misc]
        # `dataclasses.replace` passes the fields by keyword, and gets rows in memory.
        return ScoreRows(**fields) if fields else super().__new__(cls)  # type: ignore[arg-type]

    def __init__(self, table: StoredTable, name: str, /) -> None:
        vars(self).update(table=table, name=name, direction=table.direction, order_id=hash(table))

    scores = property(lambda self: self._loaded.scores)
    is_positive = property(lambda self: self._loaded.is_positive)
    design = property(lambda self: self._loaded.design)

    @cached_property
    def _loaded(self) -> ScoreRows:
        columns = concatenate_batches(list(self.table.iter_batches(scores=self.name)))
        design = decode_design(columns, self.table.template)
        return ScoreRows(
            columns["scores"], columns["is_positive"], design, self.direction, None, self.order_id
        )

    @cached_property
    def _tally(self) -> StoredTally:
        table = self.table
        ranges = table.partition(table.iter_batches(scores=self.name))
        return build_stored_tally(ranges, table.template, table.direction, table.file, table.workspace)

    def set_tally(self, tally: StoredTally) -> None:
        """Take the tally of these rows, which was built as they were read."""
        vars(self)["_tally"] = tally

    def build_tally(self) -> StoredTally:
        return self._tally

    def __reduce__(self) -> tuple[object, ...]:
        return ScoreRows, (self.scores, self.is_positive, self.design, self.direction, None, self.order_id)
