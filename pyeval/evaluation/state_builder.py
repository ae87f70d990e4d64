"""Aggregate a source into an `EvaluationState`."""

from dataclasses import replace

from pyeval.core.errors import InputError
from pyeval.core.labels import Label
from pyeval.core.spill_file import Workspace
from pyeval.evaluation.class_score_state import read_class_scores
from pyeval.evaluation.classes import resolve_score_classes
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.missing_rows import select_complete_entries
from pyeval.evaluation.score_spooling import spool_scores
from pyeval.evaluation.source import Source
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.state import EvaluationState
from pyeval.evaluation.stored_entries import ScoreEntries
from pyeval.inputs.numbers import NumericColumn
from pyeval.io.columns import Column

_MAX_CLASS_ENTRIES = 10_000_000


def build_state(source: Source, spec: EvaluationSpec, workspace: Workspace) -> EvaluationState:
    """Read the labels and then the scores, and apply the missing-value policy."""
    keys = [*spec.by, spec.reference, *spec.predicted]
    class_entries = source.aggregate(keys, _MAX_CLASS_ENTRIES)
    if class_entries is None:
        raise InputError(
            f"The columns {[column.name for column in keys]} take more than {_MAX_CLASS_ENTRIES:,} "
            "combinations of values. Check that they hold classes and groups, not identifiers or scores."
        )
    if spec.levels is not None:
        spec = replace(spec, levels=source.parse_levels(spec.levels))
    state = EvaluationState(spec, class_entries.aggregate(), files=source.files)
    # These checks need only the labels, so they precede the larger pass over the scores.
    Groups.from_entries(state.class_entries, spec.by)
    for column in spec.predicted:
        select_complete_entries(state.class_entries, spec, [column], source.missing_hint)
    if spec.class_scores:
        spec, entries = read_class_scores(source, state)
        if not entries.is_row_order:
            _check_same_rows(entries, state.class_entries)
        state = replace(
            state, spec=spec, class_score_entries=_copy_entries(entries) if entries.is_row_order else entries
        )
    if not spec.scores:
        return state
    if state.class_entries.categorical[spec.reference].list_observed():
        resolve_score_classes(state)
    return replace(state, score_entries=_read_scores(source, state, workspace))


def _read_scores(source: Source, state: EvaluationState, workspace: Workspace) -> ScoreEntries:
    """Return the entries of all score columns: in memory if they are few, and else in temporary files."""
    spec, limit = state.spec, workspace.max_scores

    def validate(entries: Entries) -> None:
        if not entries.is_row_order:
            _check_same_rows(entries, state.class_entries)
        for column in spec.scores:
            select_complete_entries(entries, spec, [column], source.missing_hint)

    keys = [*spec.by, spec.reference, *spec.scores]
    entries = source.aggregate(keys, limit) if source.has_few_entries(keys, limit) else None
    if entries is None:
        return spool_scores(source, state, workspace, validate)
    validate(entries)
    return _copy_entries(entries) if entries.is_row_order else entries


def _copy_entries(entries: Entries) -> Entries:
    """Copy the rows of a frame, so that a later change to the frame cannot affect the result."""
    categorical = {column: values.compact() for column, values in entries.categorical.items()}
    numeric = {
        column: NumericColumn(values.copy(), missing) for column, (values, missing) in entries.numeric.items()
    }
    return replace(entries, categorical=categorical, numeric=numeric)


def _check_same_rows(entries: Entries, class_entries: Entries) -> None:
    def count_rows(scanned: Entries, column: Column) -> dict[Label | None, float]:
        values = scanned.categorical[column]
        counts = values.sum_by_value(scanned.row_counts).tolist()
        return {value: count for value, count in zip(values.values, counts, strict=True) if count}

    for column in entries.categorical:
        if count_rows(entries, column) != count_rows(class_entries, column):
            raise InputError(
                f"source returned different counts for column {column.name!r} on the second scan. Cache it "
                "first, if it is sampled at random or is still being written."
            )
