"""Reduce columns of labels, paired by position, to a class tally."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyeval.core.aggregation import aggregate_entries
from pyeval.core.class_tally import ClassTally, count_binary_pairs
from pyeval.core.encoded_column import EncodedColumn, concatenate_columns, merge_declared
from pyeval.core.errors import InputError, Parameter, check_choice, format_values
from pyeval.core.labels import Label
from pyeval.core.study_design import Sampling, StudyDesign, concatenate_designs
from pyeval.core.threads import MIN_PARALLEL_ROWS, map_in_threads
from pyeval.inputs.columns import LabelColumn, check_index_order, is_numeric, to_label_column
from pyeval.inputs.design import ALL_WEIGHTS_ZERO, DesignArguments, find_missing_design, read_design
from pyeval.inputs.factorization import encode_labels
from pyeval.inputs.labels import check_comparable, check_within_levels, resolve_shared_levels, to_levels
from pyeval.inputs.missing import NA_POLICIES, select_complete_rows


class LabelSample(NamedTuple):
    """Encoded label columns by parameter name, the reference last, without their incomplete rows."""

    columns: Mapping[str, EncodedColumn[Label]]
    design: StudyDesign | None
    omitted_count: int = 0


class AlignedLabels(NamedTuple):
    """The distinct entries of label columns that have weight, encoded under common levels."""

    # In the order of `LabelSample.columns`. The entries are sorted by reference class first.
    columns: list[EncodedColumn[Label]]
    design: StudyDesign


def read_label_sample(
    columns: Mapping[str, object], design_arguments: DesignArguments, na: str
) -> LabelSample:
    """Validate and encode label columns, and apply the missing-value policy."""
    return _encode_columns(_convert_columns(columns, design_arguments), design_arguments, na)


def _convert_columns(
    columns: Mapping[str, object], design_arguments: DesignArguments
) -> dict[str, LabelColumn]:
    check_index_order([*columns.items(), *design_arguments.get_columns().items()])
    return {parameter: to_label_column(values, parameter) for parameter, values in columns.items()}


def _encode_columns(
    converted: dict[str, LabelColumn], design_arguments: DesignArguments, na: str
) -> LabelSample:
    design = read_design(design_arguments, dict(converted))
    is_parallel = any(map(_is_worth_a_thread, converted.values()))
    results = map_in_threads(
        lambda name: encode_labels(converted[name], name), converted, is_parallel=is_parallel
    )
    encoded = dict(zip(converted, results, strict=True))
    missing = {parameter: column.find_missing() for parameter, column in encoded.items()}
    complete, omitted_count = select_complete_rows(missing | find_missing_design(design), na)
    if omitted_count:
        encoded = {parameter: column.take(complete) for parameter, column in encoded.items()}
        design = design and design.take(complete)
    return LabelSample(encoded, design, omitted_count)


def _is_worth_a_thread(column: LabelColumn) -> bool:
    """Return whether the column is long, and is not already encoded."""
    return len(column) >= MIN_PARALLEL_ROWS and not (is_numeric(column) and column.itemsize == 1)


def tally_labels(
    data: object,
    reference: object,
    design_arguments: DesignArguments,
    levels: object,
    positive: object,
    na: str,
) -> tuple[ClassTally, int]:
    """Return the tally of two label columns, and the number of rows omitted for a missing value."""
    columns = _convert_columns({"data": data, "reference": reference}, design_arguments)
    data, reference = columns.values()
    is_default = (
        levels is None and positive in (None, 0, 1) and all(value is None for value in design_arguments)
    )
    if is_default and is_numeric(data) and is_numeric(reference) and len(data) == len(reference) > 0:
        check_choice("na", na, NA_POLICIES)
        if (matrix := count_binary_pairs(data, reference)) is not None:
            return ClassTally.from_matrix((False, True) if reference.dtype.kind == "b" else (0, 1), matrix), 0
    sample = _encode_columns(columns, design_arguments, na)
    aligned = align_labels(sample, levels, positive)
    check_two_levels(aligned.columns[0].values)
    return build_class_tally(*aligned.columns, design=aligned.design), sample.omitted_count


def check_two_levels(levels: Sequence[Label | None]) -> None:
    """Raise `InputError` unless there are at least two levels."""
    if len(levels) < 2:
        raise InputError(
            t"There is only one class, {format_values(levels)}. Name two or more with {Parameter('levels')}."
        )


def align_labels(sample: LabelSample, levels: object = None, positive: object = None) -> AlignedLabels:
    """Aggregate the sample, and encode its columns under their common levels. Weight 0 means absent."""
    reversed_columns, design = aggregate_entries(list(sample.columns.values())[::-1], sample.design)
    if not design.weights.values.all():
        has_weight = design.weights.values > 0
        reversed_columns, design = (
            [column.take(has_weight) for column in reversed_columns],
            design.take(has_weight),
        )
    if not len(design.weights.values):
        raise InputError(ALL_WEIGHTS_ZERO)
    observed = dict(
        zip(sample.columns, map(EncodedColumn.list_observed, reversed_columns[::-1]), strict=True)
    )
    declared, is_ordered = merge_declared(reversed_columns) if levels is None else (to_levels(levels), True)
    shared_levels = resolve_shared_levels(observed, declared, positive)
    if levels is not None:
        check_within_levels((label for labels in observed.values() for label in labels), declared)
    aligned = [
        EncodedColumn(column.get_indexes(shared_levels), shared_levels, None, declared, is_ordered)
        for column in reversed_columns
    ]
    if any(tuple(column.values) != shared_levels for column in reversed_columns):
        # A canonical order keeps a seeded bootstrap independent of the order of the rows.
        order = np.lexsort([column.raw for column in aligned[::-1]])
        aligned, design = [column.take(order) for column in aligned], design.take(order)
    return AlignedLabels(aligned[::-1], design)


def build_class_tally(
    predicted: EncodedColumn[Label], reference: EncodedColumn[Label], *, design: StudyDesign
) -> ClassTally:
    """Return the tally of two columns that have the same levels, from entries with positive weights."""
    levels = tuple(level for level in reference.values if level is not None)
    cells = reference.get_codes() * len(levels) + predicted.get_codes()
    cell_indexes, weights = np.arange(len(cells)), design.weights.values
    if not (cells[1:] > cells[:-1]).all():
        cells, cell_indexes = np.unique(cells, return_inverse=True)
        weights = np.bincount(cell_indexes, weights).astype(np.float64, copy=False)
    reference_indexes, predicted_indexes = np.divmod(cells, len(levels))
    sampling = Sampling.from_design(design, cell_indexes)
    return ClassTally(
        levels,
        predicted_indexes,
        reference_indexes,
        weights,
        sampling,
        reference.declared,
        reference.is_ordered,
    )


def add_class_tallies(tallies: Sequence[ClassTally], positive: Label | None) -> ClassTally:
    """Return the tally that one pass over all the batches would give."""
    check_comparable(tallies[0].levels, tallies[1].levels, "the two matrices")
    entries = [tally.sampling.get_entries(tally.weights) for tally in tallies]
    columns = {
        name: concatenate_columns(
            [
                EncodedColumn(
                    getattr(tally, name)[cells], tally.levels, None, tally.declared, tally.is_ordered
                )
                for tally, (cells, _) in zip(tallies, entries, strict=True)
            ]
        )
        for name in ("predicted", "reference")
    }
    design = concatenate_designs([design for _, design in entries])
    if not len(design.weights.values):
        return tallies[0]
    aligned = align_labels(LabelSample(columns, design), positive=positive)
    total = build_class_tally(*aligned.columns, design=aligned.design)
    if any(tally.sampling.weight_type == "sampling" and tally.sampling.design is None for tally in tallies):
        # A table of fractions has no rows, so the sum has no design either.
        return replace(total, sampling=Sampling("sampling"))
    return total
