"""Measures that reduce a score tally to one number. Those of ranking are NaN unless both classes occur."""

import math
from collections.abc import Callable, Sequence

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import FloatArray
from pyeval.core.errors import InputError, Parameter, check_flag, check_number
from pyeval.core.packed_sort import compute_rank_sum_auc
from pyeval.core.score_tally import ScoreTally, memoize_pass
from pyeval.measures import score_influence
from pyeval.measures.class_measures import compute_cost
from pyeval.measures.cutoff_search import find_maxima
from pyeval.measures.registry import (
    MEASURES,
    SIGNED,
    UNBOUNDED,
    Measure,
    RowMean,
    Transformation,
    register_measure,
)
from pyeval.measures.row_losses import compute_row_brier_scores, compute_row_log_losses
from pyeval.measures.score_influence import BlockInfluence, CellFunction, StepInfluence

type Range = Sequence[float] | FloatArray


def _integrate_polyline(x: FloatArray, y: FloatArray, stop: float) -> float:
    """Return the area under a polyline from its start to `stop`, with linear interpolation."""
    end = int(x.searchsorted(stop, side="right"))
    height = np.interp(stop, x[end - 1 : end + 1], y[end - 1 : end + 1])
    doubled_area = np.einsum("i,i", x[1:end] - x[: end - 1], y[1:end] + y[: end - 1])
    return float(doubled_area) / 2 + float((stop - x[end - 1]) * (y[end - 1] + height)) / 2


@memoize_pass
def _integrate_curve(tally: ScoreTally, axis: str, rate: float) -> float:
    """Return the area in pairs of rows up to `rate`: of TP over "fpr", or of TN over "tpr"."""
    stop = rate * (tally.negatives if axis == "fpr" else tally.positives)

    def integrate_block(block: ScoreTally) -> float:
        x, y = (block.fp, block.tp) if axis == "fpr" else (block.tp, block.negatives - block.fp)
        return _integrate_polyline(x, y, min(stop, x[-1])) if x[0] <= stop else 0.0

    return math.fsum(tally.map_blocks(integrate_block))


def _express_auc(fpr_stop: float = 1) -> Transformation | None:
    return _express_partial_auc(fpr=(0, fpr_stop)) if 0 < fpr_stop < 1 else None if fpr_stop else _ZERO_AREA


@register_measure(
    "auc",
    "summary",
    "Area under the ROC curve",
    "roc_auc",
    "auroc",
    corners_suffice=True,
    is_default=True,
    interval="auc",
    influence=score_influence.compute_auc_influence,
    transformation=_express_auc,
    has_pairwise_average=True,
    rank_formula=compute_rank_sum_auc,
)
def compute_auc(tally: ScoreTally, *, fpr_stop: float = 1) -> float:
    """Return the probability that a positive outranks a negative, with ties counting half; or the raw area up
    to `fpr_stop`."""
    area = _integrate_curve(tally, "fpr", check_number("fpr_stop", fpr_stop, 0, 1))
    return float(np.minimum(area / (tally.positives * tally.negatives), 1))


_ZERO_AREA = Transformation(MEASURES["auc"], lambda area: 0 * area)


def _parse_range(fpr: Range | None, tpr: Range | None) -> tuple[str, tuple[float, float]]:
    if fpr is not None and tpr is not None:
        raise InputError(
            t"{Parameter('fpr')} and {Parameter('tpr')} are both given. Give the range of one of them."
        )
    axis, value = ("tpr", tpr) if tpr is not None else ("fpr", (0, 1) if fpr is None else fpr)
    if np.shape(value) == (2,):
        low, high = (check_number(axis, limit, 0, 1) for limit in value)
        if low < high:
            return axis, (low, high)
    raise InputError(t"{Parameter(axis, value)} is not a range. Give (low, high), such as (0, 0.2).")


def _compute_partial_area(tally: ScoreTally, axis: str, limits: tuple[float, float]) -> float:
    area = _integrate_curve(tally, axis, limits[1]) - _integrate_curve(tally, axis, limits[0])
    return float(np.clip(area / (tally.positives * tally.negatives), 0, limits[1] - limits[0]))


def _compute_mean_height(tally: ScoreTally, *, axis: str, limits: tuple[float, float]) -> float:
    return _compute_partial_area(tally, axis, limits) / (limits[1] - limits[0])


# The partial AUC over the width of its range: it lies in [0, 1], and is defined below chance.
_MEAN_HEIGHT = Measure(
    "mean_height",
    "summary",
    "Mean height of the ROC curve",
    _compute_mean_height,
    corners_suffice=True,
    influence=score_influence.compute_mean_height_influence,
)


def _standardize_height[Height: (float, FloatArray)](
    height: Height, axis: str, limits: tuple[float, float]
) -> Height:
    """Return McClish's standardized area, which is 0.5 at chance and 1 for a perfect ranking."""
    chance = sum(limits) / 2 if axis == "fpr" else 1 - sum(limits) / 2
    return (1 + (height - chance) / (1 - chance)) / 2


def _express_partial_auc(
    fpr: Range | None = None, tpr: Range | None = None, corrected: bool = False
) -> Transformation:
    axis, limits = _parse_range(fpr, tpr)

    def scale_height(height: FloatArray) -> FloatArray:
        if corrected:
            return np.maximum(_standardize_height(height, axis, limits), 0)
        return height * (limits[1] - limits[0])

    if limits == (0, 1):
        return Transformation(MEASURES["auc"], scale_height)
    return Transformation(_MEAN_HEIGHT, scale_height, {"axis": axis, "limits": limits})


@register_measure(
    "partial_auc", "summary", "Partial AUC", "pauc", corners_suffice=True, transformation=_express_partial_auc
)
def compute_partial_auc(
    tally: ScoreTally, *, fpr: Range | None = None, tpr: Range | None = None, corrected: bool = False
) -> float:
    """Return the area over a (low, high) range of `fpr` or `tpr`; `corrected` is McClish's, NaN below 0.5."""
    axis, limits = _parse_range(fpr, tpr)
    area = _compute_partial_area(tally, axis, limits)
    if not check_flag("corrected", corrected):
        return area
    standardized = _standardize_height(area / (limits[1] - limits[0]), axis, limits)
    # The tolerance keeps rounding error from putting the diagonal itself below chance.
    return min(max(standardized, 0.5), 1) if standardized > 0.5 - 1e-12 else math.nan


@register_measure(
    "gini",
    "summary",
    "Gini coefficient",
    "somers_d",
    "accuracy_ratio",
    is_default=True,
    bounds=SIGNED,
    corners_suffice=True,
    transformation=lambda: Transformation(MEASURES["auc"], lambda area: 2 * area - 1),
)
def compute_gini(tally: ScoreTally) -> float:
    """Return 2 AUC - 1."""
    return 2 * compute_auc(tally) - 1


@memoize_pass
def compute_ks_statistic(tally: ScoreTally) -> tuple[int, float]:
    """Return the first point after the origin at which |TPR - FPR| is largest, and that value."""
    if not tally.has_both_classes:
        return 0, math.nan
    positives, negatives = tally.positives, tally.negatives
    # With fractional weights, equal differences differ by rounding error.
    tolerance = 0 if tally.sampling.has_integer_weights else 1e-12
    points, gap = find_maxima(
        tally,
        # Cross-multiplied, so that equal differences of integer counts are equal floats.
        lambda block: block.map_counts(lambda counts: np.abs(counts.tp * negatives - counts.fp * positives)),
        lambda maximum: tolerance * maximum,
        skips_origin=True,
        is_bounded_by_corners=True,
        max_count=1,
    )
    return int(points[0]), float(gap / (positives * negatives))


def _compute_ks_influence(tally: ScoreTally) -> FloatArray:
    point, _ = compute_ks_statistic(tally)
    is_below_diagonal = tally.tp[point] * tally.negatives < tally.fp[point] * tally.positives
    return score_influence.compute_youden_influence(tally, point) * (-1 if is_below_diagonal else 1)


@register_measure(
    "ks",
    "summary",
    "Kolmogorov-Smirnov statistic",
    corners_suffice=True,
    is_default=True,
    interval="largest_gap",
    influence=StepInfluence(lambda tally: compute_ks_statistic(tally)[0], _compute_ks_influence),
)
def compute_ks(tally: ScoreTally) -> float:
    """Return the largest gap, in either direction, between the true and the false positive rate."""
    return compute_ks_statistic(tally)[1]


@register_measure(
    "average_precision",
    "summary",
    "Average precision",
    "ap",
    is_default=True,
    interval="mean_precision",
    influence=score_influence.compute_average_precision_influence,
)
def compute_average_precision(tally: ScoreTally) -> float:
    """Return the precision at each positive, averaged; tied scores enter together."""
    if not tally.has_both_classes:
        return math.nan
    return min(float(score_influence.sum_precisions(tally) / tally.positives), 1.0)


# The formula is discontinuous in the weights, so it has no derivative of its own.
@register_measure(
    "aucpr",
    "summary",
    "Area under the precision-recall curve",
    interval="mean_precision",
    influence=score_influence.compute_aucpr_influence,
)
def compute_aucpr(tally: ScoreTally) -> float:
    """Return ROCR's trapezoids from precision 1, interpolated across ties of 3 or more positives. It exceeds
    `average_precision` under ties, and depends on the scale of any weights."""
    if not tally.has_both_classes:
        return math.nan
    # The highest precision at a recall is at the first point that reaches it.
    is_first = np.append(True, tally.events > 0)
    tp, depths = tally.tp[is_first], tally.tp[is_first] + tally.fp[is_first]
    precision = np.append(1, tp[1:] / depths[1:])
    steps = np.diff(tp)
    areas = steps * (precision[1:] + precision[:-1]) / 2
    # Davis and Goadrich put a point at each positive of a step, at precision (tp + i) / (depth + i * slope).
    # Their sum has a closed form, so its cost is independent of the step's size.
    ties = (steps > 2).nonzero()[0]
    slope = (depths[ties + 1] - depths[ties]) / steps[ties]
    shift = depths[ties] / slope
    harmonic_sums = special.digamma(shift + steps[ties] + 1) - special.digamma(shift + 1)
    precision_sums = (steps[ties] + (tp[ties] - shift) * harmonic_sums) / slope
    areas[ties] = precision_sums + (precision[ties] - precision[ties + 1]) / 2
    return min(float(areas.sum() / tally.positives), 1.0)


@memoize_pass
def _compute_mean_loss(tally: ScoreTally, compute_losses: Callable[[ScoreTally], list[FloatArray]]) -> float:
    """Return the mean of both classes' losses. An infinite loss counts only where it occurs."""

    def sum_losses(block: ScoreTally) -> float:
        total = 0.0
        for weights, losses in zip((block.events, block.non_events), compute_losses(block), strict=True):
            own = np.einsum("i,i", weights, losses)
            total += np.einsum("i,i", weights, np.where(weights > 0, losses, 0)) if np.isnan(own) else own
        return total

    return float(sum(tally.map_blocks(sum_losses)) / tally.total)


def _compute_squared_errors(tally: ScoreTally) -> list[FloatArray]:
    scores = tally.scores.astype(np.float64, copy=False)
    return [(1 - scores) ** 2, scores**2]


@BlockInfluence
def _compute_brier_influence(tally: ScoreTally) -> CellFunction:
    estimate = compute_brier_score(tally)
    return lambda block: (np.array(_compute_squared_errors(block)) - estimate) / tally.total


def _compute_mean_squared_error(tally: ScoreTally) -> float:
    return _compute_mean_loss(tally, _compute_squared_errors) if tally.direction == "higher" else math.nan


_MEAN_SQUARED_ERROR = Measure(
    "mse",
    "summary",
    "Mean squared error",
    _compute_mean_squared_error,
    bounds=UNBOUNDED,
    influence=_compute_brier_influence,
)


@register_measure(
    "brier",
    "summary",
    "Brier score",
    better="lower",
    needs_probabilities=True,
    influence=_compute_brier_influence,
    row_mean=RowMean(compute_row_brier_scores, (0, 2)),
)
def compute_brier_score(tally: ScoreTally) -> float:
    """Return the mean of (score - truth)^2, with truth 1 for the positive class and otherwise 0."""
    return _compute_mean_squared_error(tally)


@register_measure(
    "rmse",
    "summary",
    "Root-mean-square error",
    bounds=UNBOUNDED,
    better="lower",
    transformation=lambda: Transformation(_MEAN_SQUARED_ERROR, np.sqrt),
)
def compute_rmse(tally: ScoreTally) -> float:
    """Return the root of the Brier score, for any scores."""
    return math.sqrt(compute_brier_score(tally))


def _compute_log_losses(tally: ScoreTally) -> list[FloatArray]:
    scores = tally.scores.astype(np.float64, copy=False)
    return [-np.log(scores), -np.log1p(-scores)]


@BlockInfluence
def _compute_log_loss_influence(tally: ScoreTally) -> CellFunction:
    estimate = _compute_mean_loss(tally, _compute_log_losses)
    # An error whose stated probability is under 1 / n is not expected in a sample, and could be infinite.
    max_expected_loss = math.log(1 + (tally.sampling.row_count or tally.total))

    def compute_block(block: ScoreTally) -> FloatArray:
        losses = np.array(_compute_log_losses(block))
        np.minimum(losses, max_expected_loss, out=losses, where=block.cell_weights.reshape(2, -1) == 0)
        return (losses - estimate) / tally.total

    return compute_block


@register_measure(
    "log_loss",
    "summary",
    "Log loss",
    "mxe",
    "cross_entropy",
    bounds=UNBOUNDED,
    better="lower",
    needs_probabilities=True,
    influence=_compute_log_loss_influence,
    row_mean=RowMean(compute_row_log_losses, UNBOUNDED),
)
def compute_log_loss(tally: ScoreTally) -> float:
    """Return the mean of -ln(probability given to the truth), unclipped, so it can be infinite."""
    return _compute_mean_loss(tally, _compute_log_losses) + 0.0


@register_measure("sar", "cutoff", "SAR", bounds=(-math.inf, 1))
def compute_sar(tally: ScoreTally) -> FloatArray:
    """Return (accuracy + AUC + 1 - RMSE) / 3."""
    return (1 - tally.map_counts(compute_cost) + compute_auc(tally) + 1 - compute_rmse(tally)) / 3
