"""Measures of a decision rule: its net benefit, and one rate of the ROC curve at a fixed value of the other.

Vickers and Elkin (2006), "Decision curve analysis: a novel method for evaluating prediction models", Medical
Decision Making 26, 565-574.
"""

import math
from typing import Literal

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.errors import InputError, Parameter, check_number
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.cell_blocks import OUTCOMES, find_points
from pyeval.measures.registry import register_measure
from pyeval.measures.score_influence import compute_mean_height_influence

type Rate = Literal["sensitivity", "specificity"]


def check_risk_cutoff(parameter: str, cutoff: object) -> float:
    """Return `cutoff` as a probability below 1, or raise `InputError`."""
    if (value := check_number(parameter, cutoff, 0, 1)) == 1:
        raise InputError(
            t"{Parameter(parameter, cutoff)} makes a false positive infinitely costly. Give a risk below 1."
        )
    return value


def compute_net_benefits(tally: ScoreTally, cutoffs: FloatArray) -> FloatArray:
    """Return the net benefit at each of `cutoffs`."""
    points = find_points(tally, cutoffs)
    return (tally.tp[points] - tally.fp[points] * cutoffs / (1 - cutoffs)) / tally.total


def compute_treat_all(tally: ScoreTally, cutoffs: FloatArray) -> FloatArray:
    """Return the net benefit of predicting every row positive, at each of `cutoffs`."""
    return (tally.positives - tally.negatives * cutoffs / (1 - cutoffs)) / tally.total


def compute_net_benefit_influence(tally: ScoreTally, cutoffs: FloatArray) -> FloatArray:
    """Return the influence values of the net benefit at each of `cutoffs`, of shape (2, T, cutoffs)."""
    is_treated = np.arange(len(tally.scores))[:, None] < find_points(tally, cutoffs)
    benefits = (OUTCOMES - cutoffs) / (1 - cutoffs)
    return (benefits[:, None] * is_treated - compute_net_benefits(tally, cutoffs)) / tally.total


@register_measure(
    "net_benefit",
    "summary",
    "Net benefit",
    bounds=(-math.inf, 1),
    needs_probabilities=True,
    influence=lambda tally, cutoff=0.5: compute_net_benefit_influence(tally, np.array([cutoff]))[..., 0],
    interval="net_benefit",
)
def compute_net_benefit(tally: ScoreTally, *, cutoff: float = 0.5) -> float:
    """Return (TP - FP `cutoff` / (1 - `cutoff`)) / n, treating the scores of at least `cutoff`."""
    return float(compute_net_benefits(tally, np.array([check_risk_cutoff("cutoff", cutoff)]))[0])


def interpolate_roc(tally: ScoreTally, fixed_rate: Rate, value: float) -> float:
    """Return the other rate where `fixed_rate` has `value`: the best one, if several points have it."""
    if not tally.has_both_classes:
        return math.nan
    is_vertical = fixed_rate == "specificity"
    x, y = (tally.fp, tally.tp) if is_vertical else (tally.tp, tally.fp)
    target = (1 - value if is_vertical else value) * x[-1]
    # The tolerance keeps rounding error, as in 1 - 0.9, from selecting the wrong end of a step.
    first, stop = x.searchsorted(target + np.array([-1e-12, 1e-12]) * x[-1])
    if first < stop:
        height = y[stop - 1 if is_vertical else first]
    else:
        height = np.interp(target, x[first - 1 : first + 1], y[first - 1 : first + 1])
    return float(height / y[-1] if is_vertical else 1 - height / y[-1])


def compute_operating_point_influence(tally: ScoreTally, fixed_rate: Rate, value: float) -> FloatArray:
    """Return the influence values of `interpolate_roc`, with the curve's slope estimated in a window."""
    is_vertical = fixed_rate == "specificity"
    class_weights = tally.non_events if is_vertical else tally.events
    half_width = max(int(np.count_nonzero(class_weights)), 1) ** -0.5 * max(
        math.sqrt(value * (1 - value)), 0.1
    )
    center = 1 - value if is_vertical else value
    limits = max(center - half_width, 0), min(center + half_width, 1)
    return compute_mean_height_influence(tally, limits=limits, axis="fpr" if is_vertical else "tpr")


@register_measure(
    "sensitivity_at_specificity",
    "summary",
    "Sensitivity at a fixed specificity",
    corners_suffice=True,
    influence=lambda tally, specificity=0.9: compute_operating_point_influence(
        tally, "specificity", specificity
    ),
    interval="sensitivity_at_specificity",
)
def compute_sensitivity_at_specificity(tally: ScoreTally, *, specificity: float = 0.9) -> float:
    """Return the sensitivity at `specificity`, interpolated on the ROC curve as in pROC's `coords`."""
    return interpolate_roc(tally, "specificity", check_number("specificity", specificity, 0, 1))


@register_measure(
    "specificity_at_sensitivity",
    "summary",
    "Specificity at a fixed sensitivity",
    corners_suffice=True,
    influence=lambda tally, sensitivity=0.9: compute_operating_point_influence(
        tally, "sensitivity", sensitivity
    ),
    interval="specificity_at_sensitivity",
)
def compute_specificity_at_sensitivity(tally: ScoreTally, *, sensitivity: float = 0.9) -> float:
    """Return the specificity at `sensitivity`, interpolated on the ROC curve as in pROC's `coords`."""
    return interpolate_roc(tally, "sensitivity", check_number("sensitivity", sensitivity, 0, 1))
