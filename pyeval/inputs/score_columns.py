"""Validate columns of scores with their reference labels, paired by position."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array
from pyeval.core.class_tally import has_binary_prefix, parse_binary_labels
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, format_values
from pyeval.core.labels import Label
from pyeval.core.score_rows import ScoreRows
from pyeval.core.score_tally import ScoreDirection
from pyeval.core.study_design import StudyDesign
from pyeval.core.threads import map_chunks
from pyeval.inputs.columns import LabelColumn, check_index_order, is_numeric, to_label_column
from pyeval.inputs.design import ALL_WEIGHTS_ZERO, DesignArguments, find_missing_design, read_design
from pyeval.inputs.factorization import encode_labels
from pyeval.inputs.labels import check_comparable, resolve_positive, resolve_shared_levels
from pyeval.inputs.missing import select_complete_rows
from pyeval.inputs.numbers import to_numbers

_BINARY_LEVELS = (0, 1)


class ScoreSample(NamedTuple):
    """Score columns and encoded labels without their incomplete rows, before a positive class is chosen."""

    score_columns: list[Array]
    labels: EncodedColumn[Label]
    design: StudyDesign | None = None
    # The input indexes of the omitted rows, if any.
    omitted: Array | None = None

    def list_observed(self) -> list[Label]:
        """Return the labels of the rows that have weight."""
        return self.labels.list_observed(None if self.design is None else self.design.weights.values)

    def get_rows(self, positive: Label, column: int = 0, direction: ScoreDirection = "higher") -> ScoreRows:
        """Return one score column with `positive` against the other classes."""
        is_positive = self.labels.find_value(positive)
        return ScoreRows(self.score_columns[column], is_positive, self.design, direction, self.omitted)


class BinaryClasses(NamedTuple):
    """The two classes that scores rank, and the positive one."""

    levels: tuple[Label, ...]
    positive: Label


def read_score_sample(
    score_columns: Sequence[object], labels: object, design_arguments: DesignArguments, na: str
) -> ScoreSample:
    """Validate score columns and labels, and apply the missing-value policy."""
    check_index_order(
        [("scores", score_columns[0]), ("labels", labels), *design_arguments.get_columns().items()]
    )
    numbers = [to_numbers(column, "scores") for column in score_columns]
    label_column = to_label_column(labels, "labels")
    design = read_design(design_arguments, {"scores": numbers[0].values, "labels": label_column})
    encoded = _encode_binary_labels(label_column) or encode_labels(label_column, "labels")
    masks = [column.missing for column in numbers if column.missing is not None]
    missing = {"scores": np.logical_or.reduce(masks) if masks else None, "labels": encoded.find_missing()}
    complete, _ = select_complete_rows(missing | find_missing_design(design), na)
    if isinstance(complete, slice):
        return ScoreSample([column.values for column in numbers], encoded, design)
    columns = [column.values[complete] for column in numbers]
    return ScoreSample(
        columns, encoded.take(complete), design and design.take(complete), (~complete).nonzero()[0]
    )


def _encode_binary_labels(labels: LabelColumn) -> EncodedColumn[Label] | None:
    """Return 0/1 labels as one byte a row, validated in the same pass, or None for other labels."""
    if not is_numeric(labels) or labels.dtype.kind == "b" or not has_binary_prefix(labels):
        return None
    results = map_chunks(lambda rows: parse_binary_labels(labels[rows]), len(labels))
    masks = [mask for mask in results if mask is not None]
    if len(masks) < len(results):
        return None
    return EncodedColumn(masks[0] if len(masks) == 1 else np.concatenate(masks), _BINARY_LEVELS)


def resolve_sample_classes(samples: Sequence[ScoreSample], positive: object) -> BinaryClasses:
    """Return the two levels and the positive class that `samples` share."""
    if positive is None and all(
        sample.labels.values is _BINARY_LEVELS and sample.design is None for sample in samples
    ):
        # Either label implies the other, so the labels need not be counted.
        return BinaryClasses(_BINARY_LEVELS, 1)
    observed = dict.fromkeys(label for sample in samples for label in sample.list_observed())
    return resolve_binary_classes(list(observed), samples[0].labels.declared, positive)


def resolve_binary_classes(
    observed: list[Label], declared: tuple[Label, ...], positive: object, parameter: str = "labels"
) -> BinaryClasses:
    """Return the two levels and the positive class of a column of scores."""
    if not observed:
        raise InputError(ALL_WEIGHTS_ZERO)
    check_comparable(observed, observed, parameter)
    if len(observed) > 2:
        raise InputError(
            f"{parameter} has {len(observed):,} classes ({format_values(observed)}), and one column of "
            "scores ranks two. Give a column of scores for each class, or labels that mark one class."
        )
    if len(declared) != 2 or not set(observed) <= set(declared):
        declared = tuple(label for label in declared if label in observed)
    levels = resolve_shared_levels({parameter: observed}, declared, positive)
    label = resolve_positive(positive, levels, required_for="the direction of the scores")
    assert label is not None
    return BinaryClasses(levels if len(levels) == 2 else (get_rest_label(label), label), label)


def get_rest_label(positive: Label) -> str:
    """Return the name of the negative class where the labels do not give one."""
    return f"not {positive}"
