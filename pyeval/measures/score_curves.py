"""ROCR's measures that bring their own horizontal axis. Each returns x and y."""

import math

import numpy as np
lazy from scipy.optimize import isotonic_regression

from pyeval.core.arrays import FloatArray
from pyeval.core.errors import InputError, Parameter, check_integer
from pyeval.core.score_tally import ScoreTally, compute_cumulative_sums
from pyeval.measures.registry import register_measure
from pyeval.measures.score_influence import compute_break_even_influence

type Curve = tuple[FloatArray, FloatArray]

# `cal` has a point for each row, and weights can stand for more rows than memory holds.
_MAX_WINDOW_COUNT = 100_000_000


def _build_undefined_curve() -> Curve:
    return np.array([math.nan]), np.array([math.nan])


@register_measure("rch", "curve", "ROC convex hull", x_label="False positive rate")
def compute_convex_hull(tally: ScoreTally) -> Curve:
    """Return the vertices of the ROC curve's upper convex hull."""
    if not tally.has_both_classes:
        return _build_undefined_curve()
    # The hull's segments are the blocks of the isotonic fit of event rate to score, which takes linear time.
    tally = tally.drop_empty_scores()
    sizes = tally.events + tally.non_events
    vertices = isotonic_regression(tally.events / sizes, weights=sizes, increasing=False).blocks
    fp, tp = tally.fp[vertices], tally.tp[vertices]
    # Rounding in the fit can leave a point in the middle of a straight segment.
    dx, dy = np.diff(fp), np.diff(tp)
    is_vertex = np.concatenate([[True], dy[:-1] * dx[1:] > dy[1:] * dx[:-1], [True]])
    return fp[is_vertex] / tally.negatives, tp[is_vertex] / tally.positives


@register_measure(
    "ecost", "curve", "Expected cost", bounds=(0, 0.5), better="lower", x_label="Probability-cost function"
)
def compute_cost_curve(tally: ScoreTally) -> Curve:
    """Return the vertices of Drummond and Holte's cost curve: the lower envelope of all cost lines."""
    if not tally.has_both_classes:
        return _build_undefined_curve()
    fpr, tpr = compute_convex_hull(tally)
    # The cost lines of two adjacent vertices cross where their costs are equal.
    x = np.diff(fpr) / (np.diff(fpr) + np.diff(tpr))
    y = fpr[1:] * (1 - x) + (1 - tpr[1:]) * x
    inside = (x > 0) & (x < 1)
    return np.concatenate([[0], x[inside], [1]]), np.concatenate([[0], y[inside], [0]])


@register_measure(
    "prbe",
    "curve",
    "Precision-recall break-even point",
    has_final_value=True,
    interval="mean_precision",
    influence=compute_break_even_influence,
)
def compute_break_even_points(tally: ScoreTally) -> Curve:
    """Return the cutoffs at which precision equals recall, and that value, interpolated if necessary."""
    if not tally.has_both_classes:
        return _build_undefined_curve()
    tp, rows = tally.tp[1:], tally.tp[1:] + tally.fp[1:]
    scores, recall = tally.scores.astype(np.float64), tp / tally.positives
    # As in ROCR, the cutoffs above the first positive count, where both are 0.
    equal = (tp == 0) | (rows == tally.positives)
    x, y = scores[equal], recall[equal]
    after = int(rows.searchsorted(tally.positives))
    if after > 0 and not equal[after - 1] and not equal[after]:
        pair = [after - 1, after]
        first_gap, second_gap = np.abs(tp[pair] / rows[pair] - recall[pair])
        weights = np.array([second_gap, first_gap]) / (first_gap + second_gap)
        x, y = np.append(x, weights @ scores[pair]), np.append(y, weights @ recall[pair])
    return (x, y) if len(x) else _build_undefined_curve()


@register_measure("cal", "curve", "Calibration error", better="lower", needs_probabilities=True)
def compute_window_calibration(tally: ScoreTally, *, window_size: int = 100) -> Curve:
    """Return |event rate - mean score| in a sliding window of rows, against the window's median score."""
    if not tally.sampling.has_integer_weights or tally.total > _MAX_WINDOW_COUNT:
        raise InputError(
            t"'cal' slides over rows, so {Parameter('weights')} must be counts that sum to at most "
            t"{_MAX_WINDOW_COUNT:,}; they sum to {tally.total:,g}. "
            t"Use pred.calibration(), which takes any weights."
        )
    window = check_integer("window_size", window_size, 1, int(tally.total))
    sizes = (tally.events + tally.non_events).astype(np.intp)
    scores = np.repeat(tally.scores.astype(np.float64), sizes)
    # Tied rows share their events evenly, so the order of the rows cannot matter.
    excess = compute_cumulative_sums(np.repeat(tally.events / sizes, sizes) - scores)
    window_count = len(scores) - window + 1
    median = (scores[(window - 1) // 2 :][:window_count] + scores[window // 2 :][:window_count]) / 2
    return median, np.abs(excess[window:] - excess[:-window]) / window
