"""`performance`: any measure of a prediction against any other."""

from collections.abc import Mapping
from typing import overload

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.errors import InputError
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.lookup import compute_score_measure, find_measure
from pyeval.measures.registry import CUTOFF_KINDS, Measure, check_options
from pyeval.results.performance import CUTOFF, Performance
from pyeval.results.performance_runs import PerformanceRuns
from pyeval.results.prediction import Prediction
from pyeval.results.prediction_sets import PredictionSet


@overload
def performance(pred: Prediction, measure: str, x_measure: str = ..., **options: object) -> Performance: ...
@overload
def performance(
    pred: PredictionSet, measure: str, x_measure: str = ..., **options: object
) -> PerformanceRuns: ...
def performance(
    pred: Prediction | PredictionSet, measure: str, x_measure: str = CUTOFF, **options: object
) -> Performance | PerformanceRuns:
    """Compute `measure` against `x_measure` at every cutoff, as ROCR's `performance` does.

    Parameters
    ----------
    pred
        The result of `prediction`.
    measure, x_measure
        ROCR's 35 names, or any other registered measure. `x_measure` may be "cutoff".
    options
        Passed to the measure that takes them. ROCR's are `fpr_stop`, `cost_fp`, `cost_fn`, `alpha` and
        `window_size`.

    Returns
    -------
    Performance or PerformanceRuns
        `PerformanceRuns` for runs or classes. Undefined points are NaN.

    Raises
    ------
    InputError
        If a measure or option is unknown, or if a measure that has no value at each cutoff is paired.

    Examples
    --------
    >>> from pyeval import prediction
    >>> pred = prediction([0.9, 0.8, 0.8, 0.3], [1, 1, 0, 0])
    >>> roc = performance(pred, "tpr", "fpr")
    >>> roc.x.tolist(), roc.y.tolist()
    ([0.0, 0.0, 0.5, 1.0], [0.0, 0.5, 1.0, 1.0])
    >>> performance(pred, "auc").value
    0.875
    """
    if isinstance(pred, PredictionSet):
        members = tuple(performance(member, measure, x_measure, **options) for member in pred)
        return PerformanceRuns(members, tuple(pred.names))
    if not isinstance(pred, Prediction):
        raise InputError(f"pred is a {type(pred).__name__}. Give the result of prediction(scores, labels).")
    if str(x_measure).casefold() == CUTOFF:
        return _compute_single_measure(pred, measure, options)
    tally = pred.tally
    y_axis, x_axis = _find_pairable_measure(measure), _find_pairable_measure(x_measure)
    check_options(options, y_axis, x_axis)
    if y_axis.kind != "curve" and x_axis.kind != "curve":
        x, y = (
            compute_score_measure(axis, tally, **axis.select_options(options)) for axis in (x_axis, y_axis)
        )
        return Performance(measure, x_measure, pred.positive, x, y, tally)
    curves = [_compute_by_cutoff(axis, tally, options) for axis in (x_axis, y_axis)]
    sign = 1 if tally.direction == "higher" else -1
    cutoffs = np.union1d(curves[0][0], curves[1][0])[::-sign]
    x, y = (_evaluate_steps(sign * cutoffs, sign * knots, values) for knots, values in curves)
    return Performance(measure, x_measure, pred.positive, x, y, cutoffs)


def _compute_single_measure(pred: Prediction, name: str, options: Mapping[str, object]) -> Performance:
    measure = find_measure(name)
    check_options(options, measure)
    values = compute_score_measure(measure, pred.tally, **options)
    if measure.kind == "summary":
        return Performance(name, None, pred.positive, np.empty(0), np.array([values]), None)
    x, y = values if measure.kind == "curve" else (pred.tally.cutoffs, values)
    if measure.x_label == "Cutoff":
        return Performance(name, CUTOFF, pred.positive, x, y, x)
    return Performance(name, None, pred.positive, x, y, None)


def _find_pairable_measure(name: str) -> Measure:
    """Return a measure that is a function of the cutoff, which includes a curve with cutoffs of its own."""
    measure = find_measure(name)
    if measure.is_curve and measure.x_label == "Cutoff":
        return measure
    return find_measure(name, CUTOFF_KINDS, "against another measure")


def _compute_by_cutoff(
    measure: Measure, tally: ScoreTally, options: Mapping[str, object]
) -> tuple[FloatArray, FloatArray]:
    values = compute_score_measure(measure, tally, **measure.select_options(options))
    return values if measure.kind == "curve" else (tally.cutoffs, values)


def _evaluate_steps(cutoffs: FloatArray, knots: FloatArray, values: FloatArray) -> FloatArray:
    """Return the value at the next of `knots` up from each cutoff. Values that share a knot are averaged."""
    distinct_knots, knot_indexes = np.unique(knots, return_inverse=True)
    means = np.bincount(knot_indexes, values) / np.bincount(knot_indexes)
    return means[distinct_knots.searchsorted(cutoffs).clip(max=len(distinct_knots) - 1)]
