"""Two predictions as two rankings of the same rows."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import SELECT_ALL, Array, BoolArray
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, Parameter
from pyeval.core.score_rows import ScoreRows, compute_score_indexes
from pyeval.core.study_design import StudyDesign
from pyeval.results.prediction import Prediction


class PairedRows(NamedTuple):
    """The entries that have weight, with each one's index among each model's distinct scores."""

    score_indexes: tuple[Array, Array]
    is_positive: BoolArray
    design: StudyDesign


def check_predictions(**arguments: object) -> None:
    """Raise `InputError` unless each argument is the prediction of one column of scores."""
    for name, value in arguments.items():
        if not isinstance(value, Prediction):
            raise InputError(
                f"{name} is a {type(value).__name__}. Give the prediction() of one column of scores."
            )


def check_same_positive(first: Prediction, second: Prediction) -> None:
    """Raise `InputError` if the predictions have the same classes but different positive ones."""
    if first.positive != second.positive and set(first.levels) == set(second.levels):
        raise InputError(
            t"The positive classes differ: {first.positive!r} and {second.positive!r}. "
            t"Give both the same {Parameter('positive')}."
        )


def pair_rows(first: Prediction, second: Prediction, remedy: str = "") -> PairedRows:
    """Return the rows of both. Raise `InputError`, ending with `remedy`, unless they are the same rows."""
    check_same_positive(first, second)
    a, b = first.rows, second.rows
    if a is None or b is None or a.order_id != b.order_id:
        raise InputError(
            "A paired comparison needs the rows, and a prediction was made from tallies alone. "
            f"Make both with prediction() from columns in memory.{remedy}"
        )
    if difference := _find_difference(a, b):
        raise InputError(
            f"A paired comparison needs the same rows in the same order, but the {difference} differ "
            f"({len(a.scores):,} and {len(b.scores):,} rows). Score both on the same complete rows.{remedy}"
        )
    design = get_rows_design(a)
    selection = SELECT_ALL if a.design is None or design.weights.values.all() else design.weights.values > 0
    first_indexes, second_indexes = (
        compute_score_indexes(rows.get_ranking_scores()[selection]) for rows in (a, b)
    )
    return PairedRows((first_indexes, second_indexes), a.is_positive[selection], design.take(selection))


def get_rows_design(rows: ScoreRows) -> StudyDesign:
    """Return the design, which without one is that of independent, unweighted rows."""
    return rows.design or StudyDesign.from_row_count(len(rows.scores))


def _find_difference(first: ScoreRows, second: ScoreRows) -> str | None:
    a, b = get_rows_design(first), get_rows_design(second)
    first_omitted, second_omitted = (() if rows.omitted is None else rows.omitted for rows in (first, second))
    if not np.array_equal(first_omitted, second_omitted):
        return "omitted rows"
    if not np.array_equal(first.is_positive, second.is_positive):
        return "labels"
    if not np.array_equal(a.weights.values, b.weights.values):
        return "weights"
    if a.weights.weight_type != b.weights.weight_type:
        return "weight types"
    if not _are_same_groups(a.clusters, b.clusters):
        return "clusters"
    return None if _are_same_groups(a.strata, b.strata) else "strata"


def _are_same_groups(first: EncodedColumn[Hashable] | None, second: EncodedColumn[Hashable] | None) -> bool:
    """Return whether two columns group the entries alike, whatever their identifiers."""
    if first is None or second is None:
        return first is second
    for source, target in ((first, second), (second, first)):
        source_codes, target_codes = source.get_codes(), target.get_codes()
        mapping = np.empty(len(source.values), np.intp)
        mapping[source_codes] = target_codes
        if not np.array_equal(mapping[source_codes], target_codes):
            return False
    return True
