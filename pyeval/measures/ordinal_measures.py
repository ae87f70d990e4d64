"""Measures of a table whose classes are ordered. Their cost is linear in the cells and the classes."""

from functools import partial

import numpy as np

from pyeval.core.arrays import FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.measures.registry import SIGNED, register_measure


def get_positions(tally: ClassTally) -> FloatArray:
    """Return the levels' coordinates. Raise `InputError` if their order is unknown."""
    if tally.positions is None:
        raise InputError(
            t"An ordinal measure needs the order of the classes ({format_values(tally.levels)}). "
            t"List them in order with {Parameter('levels')}."
        )
    return tally.positions


def _compute_mean_distances(positions: FloatArray, margin: FloatArray, power: int) -> FloatArray:
    """Return the mean of |distance| ** `power` from each level to the rows of `margin`, of shape (K, ...)."""
    order, proportions = positions.argsort(), margin / margin.sum(axis=0)
    positions = positions.reshape(-1, *[1] * (margin.ndim - 1))
    # Centering on a level that occurs makes the result exactly 0 if no other does.
    deviations = positions - positions.ravel()[margin.argmax(axis=0)]
    mean = (proportions * deviations).sum(axis=0)
    if power == 2:
        return (deviations - mean) ** 2 + (proportions * (deviations - mean) ** 2).sum(axis=0)
    ranks = order.argsort()
    proportion_below, moment_below = (
        part[order].cumsum(axis=0)[ranks] for part in (proportions, proportions * deviations)
    )
    return deviations * (2 * proportion_below - 1) + mean - 2 * moment_below


def _compute_disagreements(tally: ClassTally, power: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each cell's distance, and its mean as observed and as expected under independence."""
    positions, counts = get_positions(tally), tally.counts
    distances = np.abs(positions[tally.predicted] - positions[tally.reference]) ** power
    expected = (counts.predicted_positives * _compute_mean_distances(positions, counts.positives, power)).sum(
        axis=0
    )
    return distances, np.tensordot(distances, tally.weights, axes=1) / tally.total, expected / tally.total


def _compute_weighted_kappa(tally: ClassTally, power: int) -> FloatArray:
    _, observed, expected = _compute_disagreements(tally, power)
    return np.clip(1 - observed / expected, -1, 1)


def _compute_kappa_influence(tally: ClassTally, power: int) -> FloatArray:
    distances, observed, expected = _compute_disagreements(tally, power)
    to_reference, to_predicted = (
        _compute_mean_distances(get_positions(tally), margin, power)
        for margin in (tally.counts.positives, tally.counts.predicted_positives)
    )
    chance_distances = to_reference[tally.predicted] + to_predicted[tally.reference] - expected
    distances = distances.reshape(-1, *[1] * (tally.weights.ndim - 1))
    return (observed / expected * chance_distances - distances) / (expected * tally.total)


@register_measure(
    "kappa_linear",
    "ordinal",
    "Linear weighted Kappa",
    "linear_kappa",
    bounds=SIGNED,
    influence=partial(_compute_kappa_influence, power=1),
)
def compute_linear_kappa(tally: ClassTally) -> FloatArray:
    """Return Kappa with errors weighted by the distance between the levels."""
    return _compute_weighted_kappa(tally, 1)


@register_measure(
    "kappa_quadratic",
    "ordinal",
    "Quadratic weighted Kappa",
    "quadratic_kappa",
    "qwk",
    bounds=SIGNED,
    influence=partial(_compute_kappa_influence, power=2),
)
def compute_quadratic_kappa(tally: ClassTally) -> FloatArray:
    """Return Kappa with errors weighted by the squared distance between the levels."""
    return _compute_weighted_kappa(tally, 2)
