"""Validate multilabel inputs: dense or sparse indicators, matrices of scores, and lists of label sets."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
lazy from scipy import sparse

from pyeval.core.arrays import Array, BoolArray, FloatArray, iter_blocks
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import Label, sort_labels
from pyeval.core.multilabel_tally import Matrix
from pyeval.inputs.columns import (
    check_index_order,
    check_lengths,
    is_instance_of,
    split_frame,
    to_column,
)
from pyeval.inputs.design import ALL_WEIGHTS_ZERO, to_weight_values
from pyeval.inputs.factorization import encode_labels
from pyeval.inputs.labels import check_comparable, check_within_levels, match_label, to_levels
from pyeval.inputs.missing import is_missing, select_complete_rows
from pyeval.inputs.numbers import to_numbers
from pyeval.inputs.score_layout import has_column_names


class LabelMatrix(NamedTuple):
    """One input as a matrix. It is boolean for indicators and label sets, and numeric for scores."""

    values: Matrix
    # The label of each column, or None if the input does not name them.
    labels: tuple[Label, ...] | None
    # The rows that have a missing value, or None.
    missing: BoolArray | None = None
    # Whether the labels are those that occur in label sets, so that any other label is absent from every row.
    is_from_sets: bool = False


class MultilabelSample(NamedTuple):
    """Both inputs with the same columns, without the rows that are incomplete or have weight 0."""

    levels: tuple[Label, ...]
    data: Matrix
    reference: Matrix
    weights: FloatArray | None
    omitted_count: int


def read_multilabel_sample(
    data: object, reference: object, levels: object, weights: object, na: str
) -> MultilabelSample:
    """Validate both inputs, match their columns by label, and apply the missing-value policy."""
    check_index_order([("data", data), ("reference", reference), ("weights", weights)])
    matrices = {"data": _read_matrix(data, "data"), "reference": _read_matrix(reference, "reference")}
    lengths = {parameter: range(matrix.values.shape[0]) for parameter, matrix in matrices.items()}
    missing = {parameter: matrix.missing for parameter, matrix in matrices.items()}
    weight_values = None if weights is None else to_weight_values(weights)
    if weight_values is not None:
        lengths["weights"], missing["weights"] = range(len(weight_values)), np.isnan(weight_values)
    check_lengths(lengths)
    if matrices["reference"].values.dtype != bool:
        raise InputError(
            "reference holds values other than 0 and 1. Give model output first and the truth second. "
            "For label sets, give a list of sets."
        )
    shared_levels = _resolve_levels(matrices, None if levels is None else to_levels(levels))
    aligned = [_align_columns(matrix, shared_levels, parameter) for parameter, matrix in matrices.items()]
    selection, omitted_count = select_complete_rows(missing, na)
    if weight_values is not None:
        selection = np.arange(len(weight_values))[selection]
        selection = selection[weight_values[selection] > 0]
        if not len(selection):
            raise InputError(ALL_WEIGHTS_ZERO)
        weight_values = weight_values[selection]
    if not isinstance(selection, slice):
        aligned = [matrix[selection] for matrix in aligned]
    return MultilabelSample(shared_levels, aligned[0], aligned[1], weight_values, omitted_count)


def _read_matrix(values: object, parameter: str) -> LabelMatrix:
    if is_instance_of(values, "scipy.sparse", "sparray", "spmatrix"):
        matrix = sparse.csr_array(values, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        if matrix.ndim == 2 and (matrix.data == 1).all():
            return LabelMatrix(matrix.astype(bool), None)
        return _read_dense(matrix.toarray(), None, parameter)
    if (frame := split_frame(values)) is not None:
        columns = [to_numbers(column, parameter) for column in frame[0]]
        matrix = np.column_stack(
            [column if missing is None else np.where(missing, np.nan, column) for column, missing in columns]
        )
        is_named = has_column_names(frame[1])
        return _read_dense(matrix, to_levels(frame[1], parameter) if is_named else None, parameter)
    if len(getattr(values, "shape", ())) > 1:
        return _read_dense(np.asanyarray(values), None, parameter)
    column = to_column(values, parameter)
    rows = column.tolist() if isinstance(column, np.ndarray) else column.to_list()
    if (stacked := _stack_rows(rows)) is not None:
        return _read_dense(stacked, None, parameter)
    return _read_label_sets(rows, parameter)


def _stack_rows(rows: Sequence[object]) -> Array | None:
    """Return lists of equal length above 1 as a matrix if they hold floats, or only 0 and 1. Else None."""
    lists = [row for row in rows if isinstance(row, (list, tuple, np.ndarray))]
    if len(set(map(len, lists))) != 1 or len(lists[0]) < 2 or isinstance(lists[0][0], (str, bytes)):
        return None
    if len(lists) < len(rows):
        if any(
            isinstance(row, (set, frozenset)) or (np.isscalar(row) and not is_missing(row)) for row in rows
        ):
            return None
        lists = [
            row if isinstance(row, (list, tuple, np.ndarray)) else [None] * len(lists[0]) for row in rows
        ]
    matrix = np.array(lists)
    if matrix.dtype.kind == "f" or all(
        isinstance(value, float) or is_missing(value) or value in (0, 1)
        for value in set(matrix.ravel().tolist())
    ):
        return matrix
    return None


def _read_dense(matrix: Array, labels: tuple[Label, ...] | None, parameter: str) -> LabelMatrix:
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise InputError(f"{parameter} has shape {matrix.shape}. Give a matrix of shape (rows, labels).")
    values, missing = to_numbers(
        matrix.reshape(-1) if np.ma.isMaskedArray(matrix) else np.ravel(matrix), parameter
    )
    missing_rows = None
    if missing is not None:
        values, missing_rows = np.where(missing, 0, values), missing.reshape(matrix.shape).any(axis=1)
    indicators = np.empty(len(values), dtype=bool)
    for block in iter_blocks(len(values)):
        is_one = np.equal(values[block], 1, out=indicators[block])
        if np.count_nonzero(is_one) != np.count_nonzero(values[block] != 0):
            return LabelMatrix(values.reshape(matrix.shape).copy(), labels, missing_rows)
    return LabelMatrix(indicators.reshape(matrix.shape), labels, missing_rows)


def _read_label_sets(rows: Sequence[object], parameter: str) -> LabelMatrix:
    label_sets: list[Collection[object]] = []
    missing = np.zeros(len(rows), dtype=bool)
    collection_types = {
        row_type
        for row_type in set(map(type, rows))
        if issubclass(row_type, Collection) and not issubclass(row_type, (str, bytes, Mapping))
    }
    for index, row in enumerate(rows):
        if type(row) not in collection_types:
            if not is_missing(row):
                raise InputError(
                    f"{parameter} holds {row!r} at index {index}, which is not a set of labels. Give a set "
                    "or a list for each row, or a matrix. For one label a row, use confusion_matrix."
                )
            missing[index], row = True, ()
        label_sets.append(row)  # type: ignore[arg-type]
    row_indexes = np.arange(len(rows)).repeat(list(map(len, label_sets)))
    encoded = encode_labels(np.fromiter(chain.from_iterable(label_sets), dtype=object), parameter)
    labels = tuple(label for label in encoded.values if label is not None)
    codes = encoded.get_indexes(labels)
    missing[row_indexes[codes < 0]] = True
    coordinates = row_indexes[codes >= 0], codes[codes >= 0]
    matrix = sparse.csr_array(
        (np.ones(len(coordinates[0]), dtype=bool), coordinates), (len(rows), len(labels))
    )
    return LabelMatrix(matrix, labels, missing, is_from_sets=True)


def _resolve_levels(
    matrices: Mapping[str, LabelMatrix], levels: tuple[Label, ...] | None
) -> tuple[Label, ...]:
    """Return `levels`, else a frame's column names, else the sorted labels of sets, else column indexes."""
    data, reference = matrices.values()
    if levels is not None:
        return levels
    for matrix in (reference, data):
        if matrix.labels is not None and not matrix.is_from_sets:
            return matrix.labels
    if data.is_from_sets and reference.is_from_sets:
        check_comparable(data.labels or (), reference.labels or (), "data and reference")
        if labels := {*(data.labels or ()), *(reference.labels or ())}:
            return tuple(sort_labels(labels))
        raise InputError(t"No row has a label. Name the labels with {Parameter('levels')}.")
    indexes = tuple(range((data if reference.is_from_sets else reference).values.shape[1]))
    if not {*(data.labels or ()), *(reference.labels or ())} <= set(indexes):
        raise InputError(
            t"One input is a matrix without column names, and the other holds label sets. Give each column's "
            t"label with {Parameter('levels')}."
        )
    return indexes


def _align_columns(matrix: LabelMatrix, levels: tuple[Label, ...], parameter: str) -> Matrix:
    """Return the matrix with a column for each of `levels`, in their order."""
    values, labels = matrix.values, matrix.labels
    if labels == levels or (labels is None and values.shape[1] == len(levels)):
        return values
    if labels is None:
        raise InputError(
            f"{parameter} has {values.shape[1]} columns for {len(levels)} labels ({format_values(levels)}). "
            "Give both inputs a column for each label."
        )
    index_by_level: dict[Label | None, int] = {level: index for index, level in enumerate(levels)}
    indexes = [
        index_by_level.get(label if label in index_by_level else match_label(label, levels))
        for label in labels
    ]
    if not isinstance(values, np.ndarray) and len(set(indexes) - {None}) == len(indexes):
        new_columns = np.array(indexes, dtype=np.intp)[values.indices]
        aligned = sparse.csr_array((values.data, new_columns, values.indptr), (values.shape[0], len(levels)))
        return aligned.sorted_indices()
    if matrix.is_from_sets:
        check_within_levels(labels, levels)
    if len(labels) != len(levels) or set(indexes) != set(range(len(levels))):
        raise InputError(
            f"The columns of {parameter} ({format_values(labels)}) are not the labels "
            f"({format_values(levels)}). Rename them, or pass an array to pair the columns by position."
        )
    return values[:, np.argsort(np.array(indexes))]
