"""Find a registered measure, and apply it to a tally."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.core.counts import Counts
from pyeval.core.errors import InputError, Parameter
from pyeval.core.score_tally import ScoreTally

# Importing these registers their measures, in the order in which tables list them.
# isort: off
from pyeval.measures import table_measures  # noqa: F401
from pyeval.measures import ordinal_measures  # noqa: F401
from pyeval.measures import class_measures  # noqa: F401
from pyeval.measures import score_curves  # noqa: F401
from pyeval.measures import score_summaries  # noqa: F401
from pyeval.measures import binormal  # noqa: F401
from pyeval.measures import decision_measures  # noqa: F401
from pyeval.measures import calibration_measures  # noqa: F401
from pyeval.measures import calibration_error  # noqa: F401
from pyeval.measures import class_score_measures  # noqa: F401

# isort: on
from pyeval.measures.averaging import compute_class_average
from pyeval.measures.registry import (
    CUTOFF_KINDS,
    MEASURES,
    MEASURES_BY_NORMALIZED_NAME,
    Kind,
    Measure,
    Options,
    normalize_name,
)

_ALIAS_LABELS = {
    "tpr": "True positive rate",
    "tnr": "True negative rate",
    "rec": "Recall",
    "recall": "Recall",
}


def list_measures(*kinds: Kind) -> list[Measure]:
    """Return the registered measures of these kinds, or all of them."""
    return [measure for measure in MEASURES.values() if not kinds or measure.kind in kinds]


def find_measure(name: object, kinds: Collection[Kind] = (), use: str = "") -> Measure:
    """Return the measure with this name or alias. `kinds` are valid for the `use` that an error names."""
    measure = MEASURES_BY_NORMALIZED_NAME.get(normalize_name(name)) if isinstance(name, str) else None
    if measure is not None and (not kinds or measure.kind in kinds):
        return measure
    valid_names = ", ".join(
        f"{valid.name} ({', '.join(valid.aliases)})" if valid.aliases else valid.name
        for valid in list_measures(*kinds)
    )
    problem = "is not a known measure" if measure is None else f"cannot be used {use}"
    raise InputError(f"{name!r} {problem}. Valid measures: {valid_names}.")


def find_scalar_measure(name: object) -> Measure:
    """Return a measure that gives one number for one column of scores, at a cutoff if it needs one."""
    measure = find_measure(name)
    if measure.is_number:
        return measure
    return find_measure(name, (*CUTOFF_KINDS, "summary"), "as one number for one column of scores")


def get_measure_label(name: str) -> str:
    """Return a measure's title, in the terms of the field that uses this alias."""
    return _ALIAS_LABELS.get(normalize_name(name)) or find_measure(name).label


def compute_binary_measure(measure: Measure, counts: Counts, **options: object) -> FloatArray:
    """Return any measure of counts, elementwise over two-class tables."""
    if measure.is_per_class:
        return measure(counts, **options)
    if measure.needs_order:
        return measure(ClassTally.from_counts(counts), **options)
    tp, fp, fn, tn = counts
    return measure(
        Counts(np.array([tp, tn]), np.array([fp, fn]), np.array([fn, fp]), np.array([tn, tp])), **options
    )


def compute_score_measure(measure: Measure, tally: ScoreTally, **options: object) -> Any:
    """Return any measure of a score tally: a number, a value for each cutoff, or a curve, by its kind."""
    if not measure.needs_scores:
        return tally.map_counts(lambda counts: compute_binary_measure(measure, counts, **options))
    if measure.kind == "matrix":
        raise InputError(f"{measure.name!r} needs a score for each class. Give prediction() a matrix.")
    if measure.needs_probabilities:
        check_probabilities(tally, repr(measure.name))
    return measure(tally, **options)


def resolve_cutoff(measure: Measure, cutoff: float | None, options: Options) -> tuple[float | None, Options]:
    """Return the cutoff and options for a score tally. A measure's own `cutoff` option takes the cutoff."""
    if "cutoff" in measure.options:
        return None, options if cutoff is None else {**options, "cutoff": cutoff}
    if cutoff is None and measure.needs_cutoff:
        raise InputError(t"{measure.name!r} has a value at each cutoff. Pass {Parameter('cutoff')}.")
    if cutoff is not None and not measure.needs_cutoff:
        raise InputError(t"{measure.name!r} covers all cutoffs. Leave out {Parameter('cutoff', cutoff)}.")
    return cutoff, options


def compute_value(
    measure: Measure,
    tally: ClassTally | ScoreTally,
    *,
    average: str | None = None,
    cutoff: float | None = None,
    options: Options = frozendict(),
    zero_division: float = math.nan,
) -> FloatArray:
    """Return any measure but a curve on any tally, by class for a class measure without `average`."""
    if isinstance(tally, ClassTally):
        if average is not None:
            return compute_class_average(measure, tally.counts, average, zero_division, **options)
        return measure(tally if measure.needs_order else tally.counts, **options)
    cutoff, options = resolve_cutoff(measure, cutoff, options)
    if cutoff is not None and not measure.needs_scores:
        return compute_binary_measure(measure, tally.get_counts(tally.find_point(cutoff)), **options)
    values = compute_score_measure(measure, tally, **options)
    if cutoff is not None:
        return values[tally.find_point(cutoff)]
    return values[1][-1] if measure.has_final_value else values


def check_probabilities(tally: ScoreTally, subject: str) -> None:
    """Raise `InputError`, naming the `subject` that needs them, unless the scores can be probabilities."""
    if tally.direction == "lower":
        raise InputError(
            t"{subject} needs probabilities of the positive class, but {Parameter('direction', 'lower')}."
        )
    lowest, highest = tally.scores[-1], tally.scores[0]
    if lowest < 0 or highest > 1:
        raise InputError(
            f"{subject} needs probabilities, but scores run from {lowest} to {highest}. "
            "Give scores from 0 to 1."
        )
