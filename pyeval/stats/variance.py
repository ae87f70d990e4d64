"""The variance of any measure under any sampling design, from its influence values.

A cell's influence value is the derivative of the measure with respect to the cell's weight. The variance is
that of the estimated total of the influence values: they are weighted, summed by sampling unit (a cluster, or
else a row), and compared within strata, as for sampling with replacement (Binder, 1983). R's
`svytotal(~influence, design)` gives the same standard error.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from pyeval.core.arrays import Array, BoolArray, FloatArray, sum_by_index, suppress_float_warnings
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.study_design import Sampling, StudyDesign


class Domain(NamedTuple):
    """The size of a subset of a sample's cells."""

    observation_count: FloatArray
    # The sampling units minus the strata that the subset reaches, and at least 1. NaN under 2 units.
    degrees_of_freedom: FloatArray
    # Kish's size-weighted mean weight of an observation, and of a sampling unit.
    observation_weight: FloatArray
    unit_weight: FloatArray
    unit_count: FloatArray


class Sample(ABC):
    """The cells of a tally, with how their rows were sampled. Cells are on the first axis of every array."""

    weights: FloatArray
    # Whether `weights` are counts of independent rows.
    is_simple = False

    @abstractmethod
    def compute_covariance(self, first: FloatArray, second: FloatArray) -> FloatArray:
        """Return the covariance of two measures from their influence values, elementwise."""

    @abstractmethod
    def describe_domain(self, mask: BoolArray | None = None) -> Domain:
        """Return the size of the cells that the one-dimensional `mask` selects, or of all cells."""

    def compute_variance(self, influence: FloatArray) -> FloatArray:
        """Return the variance of a measure from its influence values."""
        return np.maximum(self.compute_covariance(influence, influence), 0)


def sum_cells(weights: FloatArray, *factors: FloatArray | BoolArray) -> FloatArray:
    """Sum the product of `weights` and `factors` over the cells. An empty cell always adds 0."""
    subscripts = ",".join(["i..."] * (len(factors) + 1)) + "->..."
    total = np.einsum(subscripts, weights, *factors)
    if np.isfinite(total).all():
        return total
    trailing_axes = tuple(range(weights.ndim, max(factor.ndim for factor in (weights, *factors))))
    is_occupied = np.expand_dims(weights > 0, trailing_axes)
    product = np.expand_dims(weights, trailing_axes)
    for factor in factors:
        product = product * factor.reshape(factor.shape + (1,) * (product.ndim - factor.ndim))
    return np.where(is_occupied, product, 0).sum(axis=0)


class IndependentSample(Sample):
    """Rows that were sampled independently. The arrays may have trailing batch axes."""

    def __init__(
        self, weights: FloatArray, squares: FloatArray | None = None, counts: FloatArray | None = None
    ) -> None:
        """Take each cell's weight, and for sampling weights its sum of squared weights and its row count."""
        self.weights, self.is_simple = weights, squares is None
        self.squares = weights if squares is None else squares
        self.counts = weights if counts is None else counts

    @suppress_float_warnings
    def compute_covariance(self, first: FloatArray, second: FloatArray) -> FloatArray:
        count = self.counts.sum(axis=0)
        centering = sum_cells(self.weights, first) * sum_cells(self.weights, second) / count
        return (sum_cells(self.squares, first, second) - centering) * np.where(
            count > 1, count / (count - 1), np.nan
        )

    @suppress_float_warnings
    def describe_domain(self, mask: BoolArray | None = None) -> Domain:
        count, weight, square = (
            (array if mask is None else array[mask]).sum(axis=0)
            for array in (self.counts, self.weights, self.squares)
        )
        return Domain(count, np.where(count > 1, count - 1, np.nan), square / weight, square / weight, count)


class SamplingUnits(NamedTuple):
    """The units that a design drew independently within strata."""

    # Each entry's cluster index. None if the units are rows.
    cluster_indexes: Array | None
    # The stratum code of each cluster, or else of each entry.
    strata: Array
    # The whole sample's number of units by stratum code.
    stratum_sizes: FloatArray


# Every measure of a tally needs the same units, and finding them takes a sort.
_UNITS_BY_DESIGN: WeakKeyDictionary[StudyDesign, SamplingUnits] = WeakKeyDictionary()


def get_sampling_units(design: StudyDesign) -> SamplingUnits:
    """Return the sampling units of `design`. Raise `InputError` for a sample or stratum of one unit."""
    if (units := _UNITS_BY_DESIGN.get(design)) is None:
        units = _UNITS_BY_DESIGN[design] = _find_sampling_units(design)
    _check_stratum_sizes(design, units.stratum_sizes)
    return units


def _find_sampling_units(design: StudyDesign) -> SamplingUnits:
    if design.clusters is None:
        return SamplingUnits(None, design.get_stratum_codes(), design.get_stratum_sizes())
    # Only the clusters that occur, so that a segment's cost does not grow with the whole sample.
    indexes, strata = design.index_clusters()
    sizes = design.stratum_sizes
    if sizes is None:
        sizes = sum_by_index(strata, sum_by_index(indexes, design.weights.values, len(strata)) > 0)
    return SamplingUnits(indexes, strata, sizes)


def _check_stratum_sizes(design: StudyDesign, sizes: FloatArray) -> None:
    codes = (sizes == 1).nonzero()[0]
    if len(codes) and design.strata is not None:
        names = format_values(design.strata.values[code] for code in codes.tolist())
        unit = "row" if design.clusters is None else "cluster"
        raise InputError(
            t"{Parameter('strata')} has only one {unit} in stratum {names}, and a variance needs at least 2 "
            t"in each. Merge each such stratum with a similar one."
        )
    if len(codes) and design.clusters is not None:
        raise InputError(
            t"{Parameter('clusters')} has only one cluster, and a variance needs at least 2. "
            t"Give the identifier of the independently sampled unit, such as the patient."
        )


class DesignSample(Sample):
    """Rows that were sampled in clusters or strata."""

    def __init__(self, weights: FloatArray, design: StudyDesign, cell_indexes: Array | slice) -> None:
        self.weights, self.design, self.cell_indexes = weights, design, cell_indexes
        self.units, self._squares = get_sampling_units(design), design.weights.get_squares()

    def _sum_by_unit(self, entry_values: Array) -> FloatArray:
        indexes = self.units.cluster_indexes
        return (
            entry_values if indexes is None else sum_by_index(indexes, entry_values, len(self.units.strata))
        )

    def _compute_totals(self, influence: FloatArray) -> FloatArray:
        return self._sum_by_unit((influence[self.cell_indexes].T * self.design.weights.values).T)

    @suppress_float_warnings
    def compute_covariance(self, first: FloatArray, second: FloatArray) -> FloatArray:
        cluster_indexes, strata, sizes = self.units
        first_totals = self._compute_totals(first)
        second_totals = first_totals if second is first else self._compute_totals(second)
        factors = np.where(sizes > 1, sizes / (sizes - 1), 0)
        unit_factors = factors[strata]
        if cluster_indexes is None:
            # The rows of an entry are separate units.
            unit_factors = unit_factors * self._squares / self.design.weights.values**2
        stratum_totals = (
            sum_by_index(strata, totals, len(sizes)) for totals in (first_totals, second_totals)
        )
        centering = sum_cells(factors / sizes.clip(1), *stratum_totals)
        return sum_cells(np.nan_to_num(unit_factors), first_totals, second_totals) - centering

    @suppress_float_warnings
    def describe_domain(self, mask: BoolArray | None = None) -> Domain:
        weights = self.design.weights
        counts, values, squares = weights.get_unit_counts(), weights.values, self._squares
        if mask is not None:
            is_member = mask[self.cell_indexes]
            counts, values, squares = counts * is_member, values * is_member, squares * is_member
        totals = self._sum_by_unit(values)
        count, total, square = counts.sum(dtype=np.float64), totals.sum(), squares.sum()
        is_clustered = self.units.cluster_indexes is not None
        unit_count = np.count_nonzero(totals) if is_clustered else count
        stratum_count = np.count_nonzero(sum_by_index(self.units.strata, totals))
        degrees = np.where(unit_count > 1, max(unit_count - stratum_count, 1), np.nan)
        unit_weight = (totals @ totals if is_clustered else square) / total
        return Domain._make(map(np.asarray, (count, degrees, square / total, unit_weight, unit_count)))


def build_sample(sampling: Sampling, cell_weights: FloatArray) -> Sample:
    """Return the sample of a tally's cells. Raise `InputError` if the design supports no variance."""
    sampling.check_weight_type()
    design, indexes = sampling.design, sampling.cell_indexes
    if design is None or indexes is None:
        # A table of fractions has no rows, so its variance is undefined.
        unknown = None if sampling.is_simple else np.full_like(cell_weights, np.nan)
        return IndependentSample(cell_weights, unknown, unknown)
    if design.clusters is not None or design.strata is not None:
        return DesignSample(cell_weights, design, indexes)
    squares, counts = (
        sum_by_index(indexes, addend, len(cell_weights))
        for addend in (design.weights.get_squares(), design.weights.get_unit_counts())
    )
    return IndependentSample(cell_weights, squares, counts)


def build_entry_sample(design: StudyDesign) -> Sample:
    """Return the sample in which each entry of `design` is a cell. Every weight must be positive."""
    weights = design.weights.values
    return build_sample(Sampling.from_design(design, np.arange(len(weights))), weights)
