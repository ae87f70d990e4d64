"""Read class scores into a state, and build their tally from its entries."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyeval.core.class_scores import ClassScores
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import Label, parse_number, resolve_levels, sort_labels
from pyeval.evaluation.class_score_columns import ClassScoreColumns
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.missing_rows import select_complete_entries
from pyeval.evaluation.source import Source
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.evaluation.state import EvaluationState
from pyeval.formatting.r_numbers import format_label
from pyeval.inputs.labels import check_within_levels, match_label
from pyeval.inputs.numbers import NumericColumn
from pyeval.inputs.score_layout import transpose_matrix
from pyeval.io.columns import Column, ColumnType

# Rows times classes, over all models. Every score is held in memory, since its measures need whole rows.
MAX_CLASS_SCORES = 200_000_000


def read_class_scores(source: Source, state: EvaluationState) -> tuple[EvaluationSpec, Entries]:
    """Return the specification with a column for each class, and the entries of all models together."""
    spec = state.spec
    columns = [column for model in spec.class_scores for column in model.columns]
    width = sum(
        source.get_list_length(column) if column.type is ColumnType.NUMBER_LIST else 1 for column in columns
    )
    # With the predicted columns, so that a model of labels pairs with a model of class scores.
    entries = source.aggregate(
        [*spec.by, spec.reference, *spec.predicted, *columns], MAX_CLASS_SCORES // width
    )
    if entries is None:
        raise InputError(
            t"{Parameter('class_scores')} has more than {MAX_CLASS_SCORES:,} scores, in rows of "
            t"{width:,}. Evaluate a sample of the rows, or the most probable class "
            t"with {Parameter('predicted')}."
        )
    models, numeric = [], dict[Column, NumericColumn]()
    for model in spec.class_scores:
        select_complete_entries(entries, spec, model.columns, source.missing_hint)
        if model.class_names:
            model = model.with_classes(
                list(zip(source.parser.rename_labels(model.class_names), model.column_names, strict=True))
            )
            numeric |= {column: entries.numeric[column] for column in model.columns}
        else:
            matrix, missing = entries.numeric[model.columns[0]]
            names = [f"{model.name}[{index}]" for index in range(matrix.shape[1])]
            classes = _resolve_list_classes(model, len(names), state)
            model = model.with_classes(list(zip(map(format_label, classes), names, strict=True)))
            for name, values in zip(names, transpose_matrix(matrix), strict=True):
                numeric[Column(name, ColumnType.NUMBER)] = NumericColumn(values, missing)
        models.append(model)
    return replace(spec, class_scores=tuple(models)), replace(entries, numeric=numeric)


def _list_reference_classes(state: EvaluationState) -> list[Label]:
    entries = state.class_entries
    return entries.categorical[state.spec.reference].list_observed(
        np.nan_to_num(entries.get_design().weights.values)
    )


def _resolve_list_classes(model: ClassScoreColumns, length: int, state: EvaluationState) -> Sequence[Label]:
    """Return the class at each index of a list: `levels`, or else numbers in ascending order."""
    levels, observed = state.spec.levels, _list_reference_classes(state)
    if levels is not None and len(levels) == length:
        return levels
    if levels is None and not any(isinstance(label, str) for label in observed):
        if len(classes := resolve_levels(observed)) == length:
            return classes
        # Without a 0, the labels could count from 1.
        if 0 in observed and set(observed) <= set(range(length)):
            return range(length)
    raise InputError(
        t"Column {model.name!r} holds lists of {length:,} scores, and the classes "
        t"({format_values(levels or sort_labels(observed))}) do not imply their order. Give the class at "
        t"each index with {Parameter('levels')}."
    )


def resolve_model_classes(model: ClassScoreColumns, state: EvaluationState) -> dict[Label, Column]:
    """Return each class's column, in the order of the levels. Raise `InputError` if a class has none."""
    spec, observed = state.spec, _list_reference_classes(state)
    declared = spec.levels or state.class_entries.categorical[spec.reference].declared
    known = tuple(dict.fromkeys([*observed, *declared]))
    columns = {
        _parse_class(name, known): column
        for name, column in zip(model.class_names, model.columns, strict=True)
    }
    if len(columns) < len(model.columns):
        raise InputError(
            t"{Parameter('class_scores', model.name)} has two columns for one class, "
            t"among {format_values(model.column_names)}."
        )
    if absent := [label for label in observed if label not in columns]:
        raise InputError(
            t"{Parameter('class_scores', model.name)} has no column for {format_values(absent)} of column "
            t"{spec.reference.name!r}. Its classes are {format_values(columns)}."
        )
    if spec.levels is not None:
        check_within_levels(columns, spec.levels)
    return {
        label: columns[label]
        for label in resolve_levels(columns, [label for label in declared if label in columns])
    }


def _parse_class(name: str, known: Sequence[Label]) -> Label:
    """Return the label that `name` spells. A class without rows takes the type of the others."""
    if (label := match_label(name, known)) is not None:
        return label
    if known and not any(isinstance(label, str) for label in known):
        if (label := match_label(name, (False, True))) is not None and isinstance(known[0], bool):
            return label
        if (number := parse_number(name)) is not None and number == int(number):
            return int(number)
    return name


def build_class_scores(entries: Entries, spec: EvaluationSpec, columns: dict[Label, Column]) -> ClassScores:
    """Return the tally of complete `entries`, with the result of `resolve_model_classes`."""
    levels, scores = tuple(columns), tuple(entries.numeric[column].values for column in columns.values())
    reference = entries.categorical[spec.reference].get_indexes(levels)
    return ClassScores(levels, scores, reference, entries.design, spec.direction)


def check_no_extra_columns(scores: ClassScores, model: ClassScoreColumns) -> None:
    """Raise `InputError` if a pattern matched columns that are not classes, such as "p_value" for "p_*"."""
    present = np.flatnonzero(scores.class_sizes).tolist()
    if len(present) == len(scores.levels) or "*" not in model.name or scores.probability_violation is None:
        return
    levels = tuple(scores.levels[index] for index in present)
    columns = tuple(scores.columns[index] for index in present)
    if replace(scores, levels=levels, columns=columns).probability_violation is None:
        extra = [label for label in scores.levels if label not in levels]
        raise InputError(
            t"{Parameter('class_scores', model.name)} also matches columns for {format_values(extra)}, "
            t"which no row has as its class, and without which each row sums to 1. Rename those columns, or "
            t"narrow the pattern."
        )
