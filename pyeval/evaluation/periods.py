"""The stability of scores over the periods of `by=`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from pyeval.core.labels import Label
from pyeval.evaluation.date_keys import sort_dates
from pyeval.evaluation.groups import GroupKey, Groups
from pyeval.evaluation.score_model import ScoreModel
from pyeval.stats.stability import bin_scores, compute_psi_terms, compute_quantile_edges

_BIN_COUNT = 10


class PeriodStability(NamedTuple):
    """The PSI of a group's scores against the first period of the same segment, over its deciles."""

    model: str
    # 1 + the index in `Groups.keys`.
    group_index: int
    psi: float


def find_period_position(groups: Groups) -> int | None:
    """Return the position of the first `by` column of dates, else of the first of numbers, else None."""

    def are_dates(values: set[Label]) -> bool:
        return sort_dates(values) is not None

    def are_numbers(values: set[Label]) -> bool:
        return not any(isinstance(value, (str, bool)) for value in values)

    columns = [{value for value in values if value is not None} for values in zip(*groups.keys, strict=True)]
    positions = (
        position
        for are_periods in (are_dates, are_numbers)
        for position, values in enumerate(columns)
        if len(values) > 1 and are_periods(values)
    )
    return next(positions, None)


def compute_stability(
    models: Sequence[ScoreModel], groups: Groups, position: int | None
) -> list[PeriodStability]:
    """Return each model's PSI in each group that has a value in the `by` column at `position`."""
    if position is None:
        return []
    # Within a segment, the groups are in the order of their periods.
    segments: dict[GroupKey, list[int]] = {}
    for index, key in enumerate(groups.keys, 1):
        if key[position] is not None:
            segments.setdefault(key[:position] + key[position + 1 :], []).append(index)
    rows = []
    for model in models:
        values = {index: math.nan for indexes in segments.values() for index in indexes}
        for indexes in segments.values():
            # One at a time, since the tallies of a large table are built on demand.
            edges = expected = None
            for index in indexes:
                if (tally := model.tallies[index]) is None:
                    continue
                edges = compute_quantile_edges(tally, _BIN_COUNT) if edges is None else edges
                actual = bin_scores(tally, edges)
                expected = actual if expected is None else expected
                values[index] = float(compute_psi_terms(expected, actual).sum())
        rows += [PeriodStability(model.name, index, values[index]) for index in sorted(values)]
    return rows
