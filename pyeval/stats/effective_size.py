"""Effective sample sizes, which carry the methods for independent counts over to any design."""

from collections.abc import Sequence

import numpy as np

from pyeval.core.arrays import BoolArray, FloatArray, suppress_float_warnings
from pyeval.stats.quantiles import compute_normal_quantile, compute_t_quantile
from pyeval.stats.variance import Domain, Sample, sum_cells

# With successes or failures in fewer sampling units than this, the variance estimate alone is unreliable.
_MIN_UNIT_COUNT = 8
# The rows of a rare outcome that are added to its variance.
_UNSEEN_ROW_COUNT = 2
# That applies where its class's mean weight is over this many times that of the lighter outcome's rows.
_MIN_WEIGHT_RATIO = 2


def align_cells(values: FloatArray | BoolArray, sample: Sample) -> FloatArray:
    """Return one value per cell, with axes appended so that it broadcasts with `sample.weights`."""
    return values.reshape(-1, *[1] * (sample.weights.ndim - 1)).astype(np.float64)


@suppress_float_warnings
def compute_effective_weight(
    sample: Sample, influence: FloatArray, mask: BoolArray | None = None
) -> FloatArray:
    """Return the weight that carries the information of one independent observation, in the cells of `mask`.

    It is the design's variance over the variance that the weights would give as counts. With few influential
    rows that ratio is noise, so both terms include one more of the most influential observations, taken to be
    perfectly correlated with its cluster.
    """
    if sample.is_simple:
        return np.ones(sample.weights.shape[1:])
    if mask is not None:
        influence = np.where(mask, influence.T, 0).T
    return shrink_effective_weight(
        sample.weights, influence, sample.compute_variance(influence), sample.describe_domain(mask)
    )


@suppress_float_warnings
def shrink_effective_weight(
    weights: FloatArray, influence: FloatArray, variance: FloatArray, domain: Domain
) -> FloatArray:
    """Return `compute_effective_weight` from the design's `variance` for cells that make up `domain`."""
    squares = influence**2
    prior = domain.observation_weight * squares.max(axis=0, where=np.isfinite(squares), initial=0)
    weight = (variance + prior * domain.unit_weight) / (sum_cells(weights, squares) + prior)
    return np.where(weight > 0, weight, domain.unit_weight)


@suppress_float_warnings
def compute_class_scales(
    sample: Sample, influence: FloatArray, masks: Sequence[BoolArray], confidence_level: float
) -> list[FloatArray]:
    """Return the factor that turns each class's weights into counts of independent observations.

    `influence` must sum to 0 within each class of `masks`. The factors allow for the correlation between the
    classes, and for the degrees of freedom as Korn and Graubard (1998) do.
    """
    separate = sum(
        sample.compute_variance(np.where(align_cells(mask, sample), influence, 0)) for mask in masks
    )
    correlation_factor = sample.compute_variance(influence) / separate
    correlation_factor = np.where(correlation_factor > 0, correlation_factor, 1)
    scales = []
    for mask in masks:
        t = compute_t_quantile(confidence_level, sample.describe_domain(mask).degrees_of_freedom)
        inflation = correlation_factor * (t / compute_normal_quantile(confidence_level)) ** 2
        scales.append(1 / (compute_effective_weight(sample, influence, mask) * inflation))
    return scales


@suppress_float_warnings
def compute_effective_trials(
    sample: Sample,
    is_success: BoolArray,
    is_trial: BoolArray,
    confidence_level: float,
    outcome_classes: Sequence[BoolArray] | None = None,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return a proportion, its variance, and Korn and Graubard's (1998) effective number of trials.

    The masks select cells. R's `svyciprop(method = "beta")` is the exact interval for these trials.
    Where few units have a success or a failure, that interval under-covers, so the trials are at most those
    of `compute_effective_weight`. At a proportion of 0 or 1, each cluster is then one trial.

    `outcome_classes` selects the reference classes that a success and a failure can have, by default those
    of the trials. Their weights show what a success or a failure outside the sample would weigh.
    """
    total = sample.weights[is_trial].sum(axis=0)
    proportion = sample.weights[is_success].sum(axis=0) / total
    influence = (align_cells(is_success, sample) - proportion * align_cells(is_trial, sample)) / total
    variance, domain = sample.compute_variance(influence), sample.describe_domain(is_trial)
    spread = proportion * (1 - proportion)
    # Clusters with equal proportions leave a variance of rounding error in place of 0.
    has_variance = variance > 1e-12 * spread / domain.observation_count
    trials = np.where(has_variance & (spread > 0), spread / variance, total / domain.unit_weight)
    successes, failures = map(sample.describe_domain, (is_success, is_trial & ~is_success))
    is_sparse = np.minimum(successes.unit_count, failures.unit_count) < _MIN_UNIT_COUNT
    if is_sparse.any():
        max_trials = total / compute_effective_weight(sample, influence, is_trial)
        trials = np.where(is_sparse, np.minimum(trials, max_trials), trials)
    light_weight = total * np.fmin(
        proportion / successes.observation_count, (1 - proportion) / failures.observation_count
    )
    for outcome_rate, mask in zip(
        (proportion, 1 - proportion), outcome_classes or (is_trial,) * 2, strict=True
    ):
        # In a case-control sample, many light rows can hide the absence of a few heavy ones.
        origin = sample.describe_domain(mask)
        mean_weight = sample.weights[mask].sum(axis=0) / origin.observation_count
        weight = origin.observation_weight / total
        prior = _UNSEEN_ROW_COUNT * weight * (1 - outcome_rate) ** 2
        max_trials = (spread + prior) / (variance + prior * weight)
        is_hidden = (outcome_rate < _MIN_UNIT_COUNT * weight) & (
            mean_weight > _MIN_WEIGHT_RATIO * light_weight
        )
        trials = np.where(is_hidden, np.fmin(trials, max_trials), trials)
    t_rows, t_units = (
        compute_t_quantile(confidence_level, degrees)
        for degrees in (domain.observation_count - 1, domain.degrees_of_freedom)
    )
    return proportion, variance, trials * (t_rows / t_units) ** 2
