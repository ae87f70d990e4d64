"""What a scorer must know about a registered measure, found by evaluating it on a small asymmetric sample.

A newly registered measure therefore needs no declaration to work in a scorer.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pyeval.measures.class_score_measures import resolve_average
from pyeval.measures.registry import COUNT_KINDS, Measure
from pyeval.results.performance_builder import performance
from pyeval.results.prediction_builder import prediction

_SCORES = np.array(
    [0.97, 0.91, 0.91, 0.83, 0.74, 0.66, 0.66, 0.58, 0.43, 0.37, 0.31, 0.26, 0.17, 0.12, 0.07, 0.03]
)
_LABELS = np.array([1, 1, 0, 1, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0])


class MeasureTraits(NamedTuple):
    """The behaviour of a measure under given options."""

    # Whether the value changes if the two classes exchange roles.
    depends_on_positive: bool
    # Whether only the order of the scores matters, so that margins can replace probabilities.
    is_rank_based: bool = False
    # Whether `ClassPredictions` defines it over all columns, other than as a macro average.
    has_multiclass_form: bool = False
    # Whether that form equals the binary one for two classes. It is then preferred: 1 - p loses a tiny p.
    extends_binary_form: bool = False


def find_traits(measure: Measure, options: Mapping[str, object]) -> MeasureTraits:
    """Return the traits of `measure` under `options`."""
    if measure.kind == "matrix":
        return MeasureTraits(False, not measure.needs_probabilities, True, True)
    by_class = prediction(np.column_stack([1 - _SCORES, _SCORES]), _LABELS, levels=(0, 1))
    if measure.kind in COUNT_KINDS:
        # A prevalence refers to the user's classes, which this sample does not have.
        options = {name: value for name, value in options.items() if name != "prevalence"}
        values = [
            member.confusion_matrix(0.5).measure(
                measure.name, None, classes=None, zero_division=math.nan, **options
            )
            for member in by_class
        ]
        return MeasureTraits(not _are_close(*values))
    negative_value, value, transformed_value = (
        performance(member, measure.name, "cutoff", **options).value
        for member in (*by_class, prediction(_SCORES**3, _LABELS))
    )
    is_rank_based = not measure.needs_probabilities and _are_close(value, transformed_value)
    has_form = resolve_average(measure, None) is None
    extends_binary_form = measure.row_mean is not None and _are_close(by_class.measure(measure.name), value)
    return MeasureTraits(not _are_close(negative_value, value), is_rank_based, has_form, extends_binary_form)


def _are_close(first: float, second: float) -> bool:
    return math.isclose(first, second)
