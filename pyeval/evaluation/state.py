"""The additive state of an evaluation: everything that its results are computed from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from pyeval.evaluation.entries import Entries, concatenate_entries
from pyeval.evaluation.source import FileSummary
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.stored_entries import ScoreEntries, concatenate_score_entries
from pyeval.evaluation.value_types import apply_mappings, build_shared_mappings


@dataclass(frozen=True, eq=False)
class EvaluationState:
    """Entries by group and model. States add, and `storage` saves and loads them."""

    spec: EvaluationSpec
    # Keyed by the group columns, the reference and every predicted column.
    class_entries: Entries
    # Keyed by the group columns, the reference and every score column.
    score_entries: ScoreEntries | None = None
    files: tuple[FileSummary, ...] = ()
    # For the report's provenance: the arguments outside `spec` that selected and parsed the rows, as JSON.
    read_arguments: Mapping[str, object] = frozendict()
    # Keyed by the columns of `class_entries` and by every column of class scores.
    class_score_entries: Entries | None = None

    def map_entries(self, convert: Callable[[Entries], Entries]) -> EvaluationState:
        """Return the state with `convert` applied to each set of entries."""
        scores = self.score_entries
        if scores is not None:
            scores = convert(scores) if isinstance(scores, Entries) else scores.map_entries(convert)
        class_scores = None if self.class_score_entries is None else convert(self.class_score_entries)
        return replace(
            self,
            class_entries=convert(self.class_entries),
            score_entries=scores,
            class_score_entries=class_scores,
        )

    def __add__(self, other: EvaluationState) -> EvaluationState:
        spec = self.spec.merge(other.spec)
        mappings = build_shared_mappings([self.class_entries, other.class_entries], spec)
        states = [
            state.map_entries(lambda entries: apply_mappings(entries, spec, mappings))
            for state in (self, other)
        ]
        scores = [state.score_entries for state in states if state.score_entries is not None]
        class_entries = concatenate_entries([state.class_entries for state in states]).aggregate()
        shared_arguments = {
            name: value
            for name, value in self.read_arguments.items()
            if other.read_arguments.get(name) == value
        }
        parts = [state.class_score_entries for state in states if state.class_score_entries is not None]
        class_scores = concatenate_entries(parts, list(parts[0].numeric)) if parts else None
        return EvaluationState(
            spec,
            class_entries,
            concatenate_score_entries(scores, spec.scores) if scores else None,
            self.files + other.files,
            shared_arguments,
            class_scores,
        )
