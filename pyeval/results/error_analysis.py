"""Error analysis of a table with many classes: its largest off-diagonal cells, and its worst classes."""

from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.core.counts import Counts
from pyeval.core.errors import InputError, Parameter, check_integer
from pyeval.core.labels import MAX_CLASSES, Label
from pyeval.inputs.labels import find_class, to_levels
from pyeval.measures.averaging import compute_class_average
from pyeval.measures.registry import Measure, Options
from pyeval.results.frames import build_class_index
from pyeval.stats.intervals import estimate_interval


class TopConfusions(NamedTuple):
    """Off-diagonal cells, largest first. `proportion` is of the reference class."""

    predicted: list[Label]
    reference: list[Label]
    count: Array  # type: ignore[assignment]
    proportion: FloatArray


class WorstClasses(NamedTuple):
    """Classes, worst first, with their size in the reference and a measure's interval."""

    label: list[Label]
    count: Array  # type: ignore[assignment]
    estimate: FloatArray
    low: FloatArray
    high: FloatArray


def find_top_confusions(tally: ClassTally, count: int) -> TopConfusions:
    """Return the `count` largest errors. Equal ones are ordered by reference, then predicted class."""
    cells = np.flatnonzero((tally.predicted != tally.reference) & (tally.weights > 0))
    cells = cells[
        np.argsort(-tally.weights[cells], kind="stable")[: check_integer("count", count, 1, MAX_CLASSES**2)]
    ]
    weights, reference = tally.weights[cells], tally.reference[cells]
    return TopConfusions(
        _get_labels(tally, tally.predicted[cells]),
        _get_labels(tally, reference),
        _to_counts(tally, weights),
        weights / tally.counts.positives[reference],
    )


def find_worst_classes(
    tally: ClassTally,
    count: int,
    measure: Measure,
    options: Options = frozendict(),
    confidence_level: float = 0.95,
) -> WorstClasses:
    """Return the `count` classes of the reference with the worst `measure`, undefined values first."""
    if measure.better is None:
        raise InputError(
            t"{Parameter('measure', measure.name)} has no better direction. Choose one such as 'f1'."
        )
    interval = estimate_interval(measure, tally, options=options, confidence_level=confidence_level)
    sizes = tally.counts.positives
    keys = np.where(
        np.isnan(interval.estimate), -np.inf, interval.estimate * (1 if measure.better == "higher" else -1)
    )
    order = np.lexsort([-sizes, keys])
    has_rows = sizes[order] > 0
    order = order[has_rows]
    order = order[: check_integer("count", count, 1, MAX_CLASSES)]
    return WorstClasses(
        _get_labels(tally, order),
        _to_counts(tally, sizes[order]),
        *(values[order] for values in interval[:3]),
    )


def compute_for_classes(
    measure: Measure,
    tally: ClassTally,
    classes: object,
    average: str | None,
    zero_division: float,
    options: Options,
) -> float | pd.Series:
    """Return a class measure for each of `classes`, or its average over them."""
    if not measure.is_per_class:
        raise InputError(
            t"{measure.name!r} is one number for the whole table. Leave out {Parameter('classes')}."
        )
    labels = to_levels(
        [find_class(label, tally.levels, "classes") for label in to_levels(classes, "classes")], "classes"
    )
    if not labels:
        raise InputError(t"{Parameter('classes', classes)} is empty. List at least one class.")
    index_by_level = {level: index for index, level in enumerate(tally.levels)}
    indexes = [index_by_level[label] for label in labels]
    counts = Counts(*(count[indexes] for count in tally.counts))
    # An array option, such as the prevalence, has a value for each level.
    options = {
        name: value[indexes] if isinstance(value, np.ndarray) and value.ndim else value
        for name, value in options.items()
    }
    if average is not None:
        return float(compute_class_average(measure, counts, average, zero_division, **options))
    values = measure(counts, **options)
    return pd.Series(
        np.where(np.isnan(values), zero_division, values), build_class_index(labels), name=measure.name
    )


def _get_labels(tally: ClassTally, indexes: Array) -> list[Label]:
    return [tally.levels[index] for index in indexes.tolist()]


def _to_counts(tally: ClassTally, weights: FloatArray) -> Array:
    return weights.astype(np.int64) if tally.sampling.has_integer_weights else weights
