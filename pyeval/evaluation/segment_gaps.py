"""The gaps between the groups of `by=` in how a model treats them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import CONFIDENCE_LEVEL
from pyeval.stats.gaps import estimate_gap

# The registered measures by their names in the table: those of demographic parity and of equalized odds.
_MEASURES = frozendict(selection_rate="detection_prevalence", sensitivity="sensitivity", fpr="fpr")


class SegmentGap(NamedTuple):
    """A measure in the group where it is highest, minus that in the group where it is lowest."""

    model: str
    measure: str
    estimate: float
    low: float
    high: float
    # 1 + the index in `Groups.keys`, or None if the measure is defined in under 2 groups.
    highest_index: int | None
    lowest_index: int | None


def compute_gaps(models: Sequence[LabelModel]) -> list[SegmentGap]:
    """Return the gaps of each model that has a positive class and at least 2 groups."""
    gaps = []
    for model in models:
        if model.matrix.positive is None or len(model.groups) < 2:
            continue
        for name, measure_name in _MEASURES.items():
            request = MeasureRequest(measure_name)
            gap = estimate_gap(
                model.get_estimates(request)[0, 1:],
                partial(model.compute_group_limits, request),
                CONFIDENCE_LEVEL,
                # A cluster can have rows in several groups.
                is_independent=model.entries.get_design().clusters is None,
            )
            highest, lowest = (None if index is None else 1 + index for index in gap[3:])
            gaps.append(SegmentGap(model.name, name, gap.estimate, gap.low, gap.high, highest, lowest))
    return gaps
