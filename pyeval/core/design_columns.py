"""A study design as plain arrays, which can be sorted and stored with the scores.

A *template* is a design of the same rows, usually aggregated. It holds what the arrays leave out: the weight
type, the values of the cluster and stratum codes, and the stratum sizes.
"""

from collections.abc import Callable, Collection, Hashable, Iterable

import numpy as np

from pyeval.core.aggregation import aggregate_entries
from pyeval.core.arrays import BLOCK_SIZE, Array
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError
from pyeval.core.spill_file import Columns, concatenate_batches
from pyeval.core.study_design import StudyDesign
from pyeval.core.weights import Weights

_KEY_NAMES = ("clusters", "strata")


def list_design_names(design: StudyDesign | None) -> frozenset[str]:
    """Return the names of the arrays that `design` needs."""
    if design is None:
        return frozenset()
    weights = design.weights
    is_needed = {name: getattr(design, name) is not None for name in _KEY_NAMES} | {
        # Unit weights are a broadcast scalar.
        "weights": weights.values.strides != (0,),
        "row_counts": weights.row_counts is not None,
    }
    return frozenset(name for name, value in is_needed.items() if value)


def recode_column[Value: Hashable](column: EncodedColumn[Value], template: EncodedColumn[Value]) -> Array:
    """Return the codes of `column` among the values of `template`, in the narrowest type."""
    dtype = np.min_scalar_type(len(template.values))
    if column.to_codes is None and (column.values is template.values or column.values == template.values):
        return column.raw.astype(dtype, copy=False)
    codes = column.get_indexes(template.values)
    if codes.min(initial=0) < 0:
        raise InputError(
            "source returned other values on the second scan. Cache it first, if it is sampled at random or "
            "is still being written."
        )
    return codes.astype(dtype)


def encode_design(design: StudyDesign, template: StudyDesign, names: Collection[str]) -> Columns:
    """Return the arrays of `design` that `names` lists, and the squared weights of aggregated entries."""
    weights = design.weights
    columns = {
        name: recode_column(getattr(design, name), getattr(template, name))
        for name in _KEY_NAMES
        if name in names
    }
    if "weights" in names:
        columns["weights"] = weights.values
    if "row_counts" in names:
        columns["row_counts"] = weights.get_row_counts()
        if template.weights.weight_type != "frequency":
            columns["squares"] = weights.get_squares()
    return columns


def decode_design(columns: Columns, template: StudyDesign) -> StudyDesign | None:
    """Return the design of `columns`, or None if they are independent, unweighted rows."""
    if columns.keys().isdisjoint(("weights", *_KEY_NAMES)):
        return None
    values = columns.get("weights", np.broadcast_to(1.0, len(next(iter(columns.values())))))
    weights = Weights(values, template.weights.weight_type, columns.get("row_counts"), columns.get("squares"))
    clusters, strata = (
        getattr(template, name).with_codes(columns[name]) if name in columns else None for name in _KEY_NAMES
    )
    return StudyDesign(weights, clusters, strata, template.stratum_sizes)


def aggregate_cells(batches: Iterable[Columns], cell_count: int, template: StudyDesign) -> Columns:
    """Merge the entries that agree in their "cells" column and their cluster and stratum."""

    def aggregate(columns: Columns) -> Columns:
        cells: EncodedColumn[int] = EncodedColumn(columns["cells"], range(cell_count))
        (cells,), design = aggregate_entries([cells], decode_design(columns, template))
        return {"cells": cells.raw, **encode_design(design, template, list_design_names(design))}

    return fold_batches(
        map(aggregate, batches),
        lambda parts: aggregate(concatenate_batches(parts)),
        lambda columns: len(columns["cells"]),
    )


def fold_batches[Batch](
    batches: Iterable[Batch], combine: Callable[[list[Batch]], Batch], get_length: Callable[[Batch], int]
) -> Batch:
    """Return `combine` of all batches. It is applied whenever they double, which bounds their memory."""
    pending: list[Batch] = []
    pending_length = 0
    for batch in batches:
        pending.append(batch)
        pending_length += get_length(batch)
        if pending_length > 2 * get_length(pending[0]) + BLOCK_SIZE:
            pending = [combine(pending)]
            pending_length = get_length(pending[0])
    return pending[0] if len(pending) == 1 else combine(pending)
