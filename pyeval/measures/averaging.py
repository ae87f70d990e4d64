"""Average a measure over classes, for labels and for scores."""

import math
from dataclasses import replace
from numbers import Real

import numpy as np

from pyeval.core.arrays import FloatArray, suppress_float_warnings
from pyeval.core.class_scores import ClassScores
from pyeval.core.counts import Counts
from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.core.study_design import StudyDesign
from pyeval.core.weights import Weights
from pyeval.measures.registry import Measure

AVERAGES = ("macro", "micro", "weighted")


def check_average(measure: Measure, average: object) -> None:
    """Raise `InputError` unless `average` applies to `measure`."""
    check_choice("average", average, AVERAGES)
    if not measure.is_per_class:
        raise InputError(
            t"{measure.name!r} is one number for the whole table. Leave out {Parameter('average', average)}."
        )


def check_zero_division(value: object) -> float:
    """Return `zero_division` as a float, which may be NaN, or raise `InputError`."""
    if not isinstance(value, Real):
        raise InputError(t"{Parameter('zero_division', value)} is not valid. Give a number, such as 0.")
    return float(value)


@suppress_float_warnings
def average_classes(values: FloatArray, weights: FloatArray, zero_division: float = math.nan) -> FloatArray:
    """Return the weighted mean over the first axis. A class of weight 0 is ignored, even if undefined.

    Any other undefined class counts as `zero_division`.
    """
    values = np.where(weights > 0, np.where(np.isnan(values), zero_division, values), 0)
    return (values * weights).sum(axis=0) / weights.sum(axis=0)


def get_class_weights(class_sizes: FloatArray, average: str) -> FloatArray:
    """Return each class's weight in an average of a score measure, over the classes of the reference."""
    return class_sizes if average == "weighted" else np.sign(class_sizes)


def get_count_weights(counts: Counts, average: str) -> FloatArray:
    """Return each class's weight in an average of a class measure. A class in neither input has weight 0."""
    return counts.positives if average == "weighted" else np.sign(counts.positives + counts.fp)


def pool_classes(counts: Counts, weights: FloatArray) -> Counts:
    """Return the weighted sum of the classes' counts, from which a micro average is computed."""
    return Counts(*(count * weights for count in counts)).sum_classes()


@suppress_float_warnings
def compute_class_average(
    measure: Measure, counts: Counts, average: str, zero_division: float = math.nan, **options: object
) -> FloatArray:
    """Return a class measure averaged over the first axis of `counts`, without classes in neither input."""
    weights = get_count_weights(counts, average)
    if average != "micro":
        return average_classes(measure(counts, **options), weights, zero_division)
    if options.get("prevalence") is not None:
        raise InputError(
            t"{Parameter('average', 'micro')} pools the classes, so {Parameter('prevalence')} does not "
            t"apply. Use {Parameter('average', 'macro')}."
        )
    pooled = measure(pool_classes(counts, weights), **options)
    return np.where(np.isnan(pooled), zero_division, pooled)


def balance_classes(scores: ClassScores) -> ClassScores:
    """Reweight the entries, whose weights must be positive, so that each class has a total weight of 1.

    A class's AUC against the rest is then its mean over the pairs of classes, as in Hand and Till (2001).
    """
    weights = (1 if scores.weights is None else scores.weights) / scores.class_sizes[scores.reference]
    return replace(scores, design=StudyDesign(Weights(weights)))
