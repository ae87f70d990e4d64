"""The percentile bootstrap of any statistic of a tally's cells."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Literal, NamedTuple

import numpy as np

from pyeval.core.arrays import Array, BoolArray, FloatArray, suppress_float_warnings
from pyeval.core.errors import InputError, Parameter
from pyeval.core.study_design import Sampling
from pyeval.stats.bca import compute_acceleration, compute_bca_tails
from pyeval.stats.cell_sampler import iter_resampled_counts
from pyeval.stats.design_sampler import DesignSampler
from pyeval.stats.interval_estimate import NO_ROWS, IntervalEstimate, build_interval_estimate
from pyeval.stats.replicates import LowerTail, ReplicateMoments

type BootstrapMethod = Literal["auto", "percentile", "bca"]
METHOD_NAMES = {"auto": "percentile", "percentile": "percentile", "bca": "BCa"}

# The most replicate values that each tail may hold.
_MAX_TAIL_VALUE_COUNT = 1 << 24
# BCa reads the replicates twice. More values than this are drawn again, and not stored.
_MAX_STORED_VALUE_COUNT = 1 << 22
_SINGLETON_CLASS = "the measure depends on a class with one row, which no resample can vary"


class ResamplingDesign(NamedTuple):
    """What is resampled, and what is computed from each resample."""

    # The weights of the occupied cells, one array for each reference class.
    classes: list[FloatArray]
    # Its cell indexes refer to the concatenated `classes`.
    sampling: Sampling
    # From weights of shape (resamples, cells) to values of shape (resamples, ...).
    statistic: Callable[[Array], FloatArray]
    # How many numbers the statistic derives from one resample, where that may exceed the cells.
    width: int = 0
    # Where the statistic is known to depend on a class with one row.
    depends_on_singleton_class: BoolArray | bool = False


class BootstrapConfig(NamedTuple):
    """How to resample."""

    resample_count: int
    confidence_level: float
    stratified: bool
    rng: np.random.Generator
    method: BootstrapMethod

    def describe_method(self, sampling: Sampling) -> str:
        """Return the method's name, such as "cluster percentile bootstrap of 2,000 resamples"."""
        design, words = sampling.design, []
        if self.stratified or (design is not None and design.strata is not None):
            words.append("stratified")
        if design is not None and design.clusters is not None:
            words.append("cluster")
        return " ".join(
            [*words, f"{METHOD_NAMES[self.method]} bootstrap of {self.resample_count:,} resamples"]
        )


class Percentiles(NamedTuple):
    """The bootstrap's results. The arrays have the shape of the statistic."""

    estimate: FloatArray
    low: FloatArray
    high: FloatArray
    standard_error: FloatArray
    mean: FloatArray
    # The resamples in which the statistic was NaN. They are left out.
    undefined_count: Array
    method: str
    # Why limits are NaN, where the estimate is not.
    reason: str

    def take(self, index: int) -> Percentiles:
        """Return the results at `index` on the first axis."""
        return Percentiles._make(
            [*(np.asarray(array)[index, ...] for array in self[:-2]), self.method, self.reason]
        )

    def to_interval(self) -> IntervalEstimate:
        """Return the interval, which is NaN with the reason where its limits are equal."""
        interval = build_interval_estimate(
            self.estimate, self.low, self.high, self.standard_error, self.method, self.reason
        )
        interval.reason[self.low == self.high] = "the resamples give both limits the same value"
        return interval


@suppress_float_warnings
def compute_percentiles(design: ResamplingDesign, config: BootstrapConfig) -> Percentiles:
    """Return the statistic with its limits. Raise `InputError` if the design allows none."""
    sampling, weights = design.sampling, np.concatenate(design.classes)
    sampling.check_weight_type()
    estimate, method = np.asarray(design.statistic(weights[None])[0]), config.describe_method(sampling)
    if not weights.any() or (not sampling.is_simple and sampling.design is None):
        undefined, count = np.full_like(estimate, np.nan), np.full(estimate.shape, config.resample_count)
        return Percentiles(estimate, undefined, undefined, undefined, undefined, count, method, NO_ROWS)
    sampler = _build_design_sampler(design, config)

    def iter_replicates(rng: np.random.Generator) -> Iterator[FloatArray]:
        width = max(design.width, estimate.size)
        if sampler is not None:
            return map(design.statistic, sampler.iter_cell_weights(config.resample_count, rng, width))
        strata = design.classes if config.stratified else [weights]
        return map(design.statistic, iter_resampled_counts(strata, config.resample_count, rng, width))

    tails = [np.full(estimate.shape, (1 - config.confidence_level) / 2)] * 2
    _check_tail_size(config, estimate.size)
    batches: Iterable[FloatArray] = iter_replicates(config.rng)
    if config.method == "bca":
        is_stored = config.resample_count * estimate.size <= _MAX_STORED_VALUE_COUNT
        batches = list(batches) if is_stored else batches
        first_pass = batches if is_stored else iter_replicates(deepcopy(config.rng))
        tails = _compute_bca_tails(design, sampler, config, estimate, first_pass)
    low, high, moments = _select_limits(batches, estimate, tails, config.resample_count)
    is_singleton = sampling.is_simple and (
        design.depends_on_singleton_class | _needs_singleton_classes(design)
    )
    low, high = (np.where(np.isnan(estimate) | is_singleton, np.nan, limit) for limit in (low, high))
    undefined_count = config.resample_count - moments.defined_count
    reason = _SINGLETON_CLASS if np.any(is_singleton) else "the measure is undefined in every resample"
    return Percentiles(
        estimate, low, high, moments.standard_deviation, moments.mean, undefined_count, method, reason
    )


def _build_design_sampler(design: ResamplingDesign, config: BootstrapConfig) -> DesignSampler | None:
    sampling = design.sampling
    if sampling.design is None or sampling.cell_indexes is None:
        return None
    if config.stratified:
        raise InputError(
            t"{Parameter('stratified', True)} applies to counts of independent rows. With sampling weights "
            t"or clusters, give the sample's strata as {Parameter('strata')}."
        )
    return DesignSampler(sampling.design, sampling.cell_indexes, sum(map(len, design.classes)))


def _check_tail_size(config: BootstrapConfig, value_count: int) -> None:
    max_count = int(2 * _MAX_TAIL_VALUE_COUNT / (value_count * (1 - config.confidence_level)))
    if config.resample_count > max_count:
        raise InputError(
            t"{Parameter('n_resamples', config.resample_count)} needs too much memory for {value_count:,} "
            t"intervals at {Parameter('confidence_level', config.confidence_level)}. "
            t"Give at most {max_count:,}."
        )


def _compute_bca_tails(
    design: ResamplingDesign,
    sampler: DesignSampler | None,
    config: BootstrapConfig,
    estimate: FloatArray,
    batches: Iterable[FloatArray],
) -> list[FloatArray]:
    moments = ReplicateMoments(estimate)
    for replicates in batches:
        moments.add_batch(replicates)
    if sampler is None:
        classes = [weights for weights in design.classes if len(weights)]
        acceleration = compute_acceleration(design.statistic, classes, config.stratified, design.width)
    else:
        acceleration = compute_acceleration(
            lambda counts: design.statistic(sampler.compute_cell_weights(counts)),
            sampler.strata,
            True,
            max(design.width, len(sampler.cell_indexes)),
        )
    return compute_bca_tails(
        (1 - config.confidence_level) / 2, moments.below_count, moments.defined_count, acceleration
    )


def _select_limits(
    batches: Iterable[FloatArray], estimate: FloatArray, tails: list[FloatArray], resample_count: int
) -> tuple[FloatArray, FloatArray, ReplicateMoments]:
    """Return order statistics, since interpolating next to an infinite ratio would give NaN."""
    max_size = _MAX_TAIL_VALUE_COUNT // estimate.size + 1
    lower, upper = (LowerTail(min(int(resample_count * tail.max()) + 1, max_size)) for tail in tails)
    moments = ReplicateMoments(estimate)
    for replicates in batches:
        moments.add_batch(replicates)
        lower.add_batch(replicates)
        upper.add_batch(-replicates)
    low_ranks, high_ranks = (np.floor((moments.defined_count - 1) * tail).astype(np.intp) for tail in tails)
    return lower.get_order_statistics(low_ranks), 0 - upper.get_order_statistics(high_ranks), moments


def _needs_singleton_classes(design: ResamplingDesign) -> BoolArray:
    """Return where the statistic is undefined without the classes that have one row."""
    remaining = np.concatenate([weights * (weights.sum() > 1) for weights in design.classes])
    if remaining.all() or not remaining.any():
        return np.array(not remaining.any())
    return np.isnan(design.statistic(remaining[None])[0])
