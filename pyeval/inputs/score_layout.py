"""Distinguish one column of scores from several runs and from a matrix of class scores."""

from collections.abc import Sequence, Sized
from typing import NamedTuple, TypeGuard

import numpy as np

from pyeval.core.aggregation import aggregate_entries
from pyeval.core.arrays import Array, iter_blocks
from pyeval.core.class_scores import ClassScores
from pyeval.core.class_tally import ClassTally
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import Label, resolve_levels
from pyeval.core.score_tally import ScoreDirection
from pyeval.inputs.columns import ColumnLike, check_index_order, is_numeric, split_frame
from pyeval.inputs.design import ALL_WEIGHTS_ZERO, DesignArguments
from pyeval.inputs.label_columns import build_class_tally
from pyeval.inputs.labels import check_within_levels, match_label, to_levels
from pyeval.inputs.numbers import to_numbers
from pyeval.inputs.score_columns import ScoreSample, read_score_sample

_LEVELS_REMEDY = t"Give each column's class with {Parameter('levels')}, such as model.classes_."
_TRANSPOSE_ROW_COUNT = 1024


class ScoreMatrix(NamedTuple):
    """The columns of a matrix of class scores, and their names if it is a data frame."""

    columns: list[object]
    names: list[object] | None
    # Whether the columns share no memory with the user's input.
    is_copy: bool = False


class Run(NamedTuple):
    """The arguments of one cross-validation run."""

    scores: object
    labels: object
    design_arguments: DesignArguments


def is_nested(values: object) -> TypeGuard[Sequence[ColumnLike]]:
    """Return whether `values` is a list whose items are columns or rows."""
    if not isinstance(values, (list, tuple)) or not values:
        return False
    first = values[0]
    return (
        isinstance(first, Sized) and not isinstance(first, (str, bytes)) and getattr(first, "shape", 1) != ()
    )


def split_runs(scores: object, labels: object, design_arguments: DesignArguments) -> list[Run] | None:
    """Return the arguments of each run, or None unless `scores` and `labels` are lists of columns."""
    if not (is_nested(scores) and is_nested(labels)):
        return None
    lists = {"scores": scores, "labels": labels}
    for name, column in design_arguments.get_columns().items():
        if not is_nested(column):
            raise InputError(
                t"{Parameter(name)} is one column, but there are several runs. Give one for each."
            )
        lists[name] = column
    if len(set(map(len, lists.values()))) > 1:
        counts = ", ".join(str(len(runs)) for runs in lists.values())
        raise InputError(f"{', '.join(lists)} must have the same number of runs; got {counts}.")
    runs = []
    for index in range(len(scores)):
        weights, clusters, strata = (
            lists[name][index] if name in lists else None for name in ("weights", "clusters", "strata")
        )
        arguments = DesignArguments(weights, design_arguments.weight_type, clusters, strata)
        runs.append(Run(scores[index], labels[index], arguments))
    return runs


def split_matrix(scores: object) -> ScoreMatrix | None:
    """Return the columns of a matrix of class scores, or None if `scores` is one column."""
    if is_nested(scores):
        if len({len(row) if isinstance(row, Sized) else None for row in scores}) > 1:
            raise InputError(
                "scores has rows of unequal length. For runs, give labels as a list of columns too."
            )
        return ScoreMatrix([list(column) for column in zip(*scores, strict=True)], None, is_copy=True)
    shape: tuple[int, ...] = getattr(scores, "shape", ())
    if len(shape) != 2 or shape[1] < 2:
        return None
    if (frame := split_frame(scores)) is not None:
        return ScoreMatrix(*frame)
    matrix = np.asanyarray(scores)
    if not is_numeric(matrix):
        return ScoreMatrix(list(matrix.T), None)
    return ScoreMatrix(list(transpose_matrix(matrix)), None, is_copy=True)


def transpose_matrix(matrix: Array) -> Array:
    """Return a contiguous copy of the transpose. Copying in blocks reads each cache line once."""
    transposed = np.empty(matrix.shape[::-1], matrix.dtype)
    for block in iter_blocks(len(matrix), _TRANSPOSE_ROW_COUNT):
        transposed[:, block] = matrix[block].T
    return transposed


def read_class_scores(
    matrix: ScoreMatrix, arguments: Run, levels: object, direction: ScoreDirection, na: str
) -> ClassScores:
    """Validate class scores and their labels, which may be one-hot, and match columns to classes."""
    labels = arguments.labels
    if (one_hot := split_matrix(labels)) is not None:
        check_index_order([("scores", arguments.scores), ("labels", labels)])
        classes = _resolve_one_hot_classes(one_hot, matrix, levels)
        labels = _decode_one_hot(one_hot, classes)
        if levels is None:
            # The columns of an array of scores are in the order of those of the labels.
            levels = classes
    sample = read_score_sample(matrix.columns, labels, arguments.design_arguments, na)
    classes = resolve_column_classes(sample, matrix.names, levels)
    columns = tuple(column if matrix.is_copy else column.copy() for column in sample.score_columns)
    # A label that only rows of weight 0 have need not be a class.
    reference = sample.labels.get_indexes(classes).clip(0)
    return ClassScores(classes, columns, reference, sample.design, direction, sample.omitted)


def has_column_names(names: Sequence[object] | None) -> bool:
    """Return whether `names` identify classes. pandas numbers unnamed columns from 0, which does not."""
    return names is not None and list(names) != list(range(len(names)))


def _resolve_one_hot_classes(one_hot: ScoreMatrix, scores: ScoreMatrix, levels: object) -> tuple[Label, ...]:
    """Return the class of each one-hot column: by its name, else as the score column at the same index."""
    candidates = one_hot.names if has_column_names(one_hot.names) else levels
    if candidates is None:
        candidates = scores.names if has_column_names(scores.names) else range(len(scores.columns))
    classes = to_levels(candidates)
    if len(classes) != len(one_hot.columns):
        raise InputError(
            f"labels is a matrix with {len(one_hot.columns)} columns for {len(classes)} classes. "
            "Give one column of labels, or a one-hot column for each class."
        )
    return classes


def _decode_one_hot(one_hot: ScoreMatrix, classes: tuple[Label, ...]) -> Array:
    """Return each row's class, or None where a value is missing."""
    columns = [to_numbers(column, "labels") for column in one_hot.columns]
    is_missing = np.zeros(len(columns[0].values), dtype=bool)
    is_invalid, one_counts, indexes = (
        is_missing.copy(),
        np.zeros(len(is_missing), np.intp),
        np.zeros(len(is_missing), np.intp),
    )
    for index, (values, missing) in enumerate(columns):
        is_one = values == 1
        one_counts += is_one
        indexes[is_one] = index
        is_invalid |= ~is_one & (values != 0)
        is_missing |= False if missing is None else missing
    if (is_invalid := (is_invalid | (one_counts != 1)) & ~is_missing).any():
        raise InputError(
            f"labels is a matrix, but its row at index {is_invalid.argmax()} is not one-hot. "
            "For several labels a row, use evaluate_multilabel. For runs, give scores and labels as lists of "
            "columns, such as list(scores.T)."
        )
    return np.array([*classes, None], dtype=object)[np.where(is_missing, -1, indexes)]


def tally_top_classes(scores: ClassScores) -> ClassTally:
    """Return the tally of each entry's most probable class against its reference class."""
    scores = scores.drop_zero_weights()
    columns = [
        EncodedColumn(codes, scores.levels, None, scores.levels)
        for codes in (scores.reference, scores.predicted)
    ]
    (reference, predicted), design = aggregate_entries(columns, scores.design)
    return build_class_tally(predicted, reference, design=design)


def resolve_column_classes(
    sample: ScoreSample, names: Sequence[object] | None, levels: object
) -> tuple[Label, ...]:
    """Return the class of each score column: by the frame's names, else by `levels`, else in sorted order."""
    observed = sample.list_observed()
    if not observed:
        raise InputError(ALL_WEIGHTS_ZERO)
    classes = resolve_levels(observed, sample.labels.declared) if levels is None else to_levels(levels)
    is_explicit = levels is not None
    if names is not None and has_column_names(names):
        matches = [match_label(name, classes) for name in names]
        if set(matches) >= set(observed):
            classes = to_levels(
                [name if label is None else label for name, label in zip(names, matches, strict=True)]
            )
            is_explicit = True
        elif not is_explicit:
            raise InputError(
                t"The columns of scores ({format_values(names)}) do not name the classes "
                t"({format_values(classes)}). Rename them. {_LEVELS_REMEDY}"
            )
    check_within_levels(observed, classes)
    if len(classes) != len(sample.score_columns):
        raise InputError(
            t"scores has {len(sample.score_columns)} columns for {len(classes)} classes "
            t"({format_values(classes)}). {_LEVELS_REMEDY}"
        )
    if not is_explicit and list(classes) != sorted(
        classes, key=lambda label: (isinstance(label, str), label)
    ):
        raise InputError(
            t"The order of the classes ({format_values(classes)}) differs from scikit-learn's, so the order "
            t"of the score columns is ambiguous. {_LEVELS_REMEDY}"
        )
    return classes
