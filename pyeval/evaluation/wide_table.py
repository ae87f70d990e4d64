"""The long table pivoted to a row for all the data and one for each group, as in `to_frame` and the JSON."""

from collections.abc import Iterator, Sequence

import numpy as np
lazy import pandas as pd

from pyeval.core.arrays import Array, are_integers
from pyeval.evaluation.groups import ALL_ROWS, Groups
from pyeval.evaluation.long_table import MeasureBlock
from pyeval.evaluation.model import Model
from pyeval.evaluation.score_model import ScoreModel
from pyeval.evaluation.spec import EvaluationSpec

# Without `measures=`, the table stays narrow: it has these limits and averages only.
_DEFAULT_LIMITS = ("accuracy", "auc", "macro_auc")
_DEFAULT_AVERAGES = ("macro_f1", "macro_average_precision")


def build_wide_columns(
    blocks: Sequence[MeasureBlock], models: Sequence[Model], spec: EvaluationSpec
) -> dict[str, Array]:
    """Return the columns by name. Where several models have a column, its name ends in `[model]`."""
    columns = {"n": _to_counts(models[0].get_total_weights())}
    if models[0].entries.get_design().weights.weight_type == "sampling":
        columns["row_count"] = _to_counts(models[0].get_row_counts())
    for model in models:
        has_peers = sum(other.kinds[0] == model.kinds[0] for other in models) > 1
        own_blocks = [block for block in blocks if block.model is model and len(block.classes) == 1]
        for name, values in _iter_columns(model, own_blocks, spec, has_peers):
            columns[f"{name}[{model.name}]" if has_peers else name] = values
    return columns


def _iter_columns(
    model: Model, blocks: Sequence[MeasureBlock], spec: EvaluationSpec, has_peers: bool
) -> Iterator[tuple[str, Array]]:
    if isinstance(model, ScoreModel):
        if spec.na == "omit":
            yield "n_scored", _to_counts(model.get_total_weights())
        yield "n_positive", _to_counts(model.get_positive_weights())
    elif spec.na == "omit" and has_peers:
        yield "n", _to_counts(model.get_total_weights())
    for block in blocks:
        name = block.request.name
        if spec.measures is not None or name in _DEFAULT_LIMITS:
            estimate, low, high = (array[0] for array in block.values[:3])
            yield from ((name, estimate), (f"{name}_low", low), (f"{name}_high", high))
        elif block.request.average is None or name in _DEFAULT_AVERAGES:
            yield name, model.get_estimates(block.request)[0]
    if isinstance(model, ScoreModel) and spec.round_scores is not None:
        yield "auc_error_bound", model.compute_auc_error_bounds()


def _to_counts(values: Array) -> Array:
    return values.astype(np.int64) if are_integers(values) else values


def build_group_index(groups: Groups) -> pd.Index:
    """Return the index of a table whose first row is all the data."""
    levels = [
        pd.Index(
            [ALL_ROWS, *groups.get_display_values(position, missing=None)], dtype=object, name=column.name
        )
        for position, column in enumerate(groups.columns)
    ]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels)
    return levels[0] if levels else pd.Index([ALL_ROWS], dtype=object, name="rows")
