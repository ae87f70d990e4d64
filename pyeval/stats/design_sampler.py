"""Rao and Wu's (1988) bootstrap of a study design: n - 1 of each stratum's n clusters or rows are drawn."""

from collections.abc import Iterator

import numpy as np

from pyeval.core.arrays import Array, FloatArray, sum_by_index
from pyeval.core.study_design import StudyDesign
from pyeval.stats.cell_sampler import iter_resampled_counts
from pyeval.stats.variance import get_sampling_units


class DesignSampler:
    """Draws sampling units, and returns the weights that they give a tally's cells."""

    def __init__(self, design: StudyDesign, cell_indexes: Array, cell_count: int) -> None:
        self.cell_indexes, self.cell_count = cell_indexes, cell_count
        cluster_indexes, strata, sizes = get_sampling_units(design)
        weights = design.weights
        # A group is a cluster, or else an entry, whose rows are then the units.
        if cluster_indexes is None:
            group_indexes, unit_counts = np.arange(len(strata)), weights.get_unit_counts().astype(np.float64)
            self.unit_weights = weights.values / unit_counts
            self.weight_variances = np.maximum(weights.get_squares() / unit_counts - self.unit_weights**2, 0)
        else:
            clusters, group_indexes = np.unique(cluster_indexes, return_inverse=True)
            strata, unit_counts = strata[clusters], np.ones(len(clusters))
            self.unit_weights, self.weight_variances = weights.values, np.zeros(len(weights.values))
        # Each stratum gains a group without entries for its units outside this subset of the sample.
        outside_counts = sizes - sum_by_index(strata, unit_counts, len(sizes))
        outside_strata = outside_counts.nonzero()[0]
        all_strata = np.append(strata, outside_strata)
        order = all_strata.argsort(kind="stable")
        sorted_counts = np.append(unit_counts, outside_counts[outside_strata])[order]
        self.strata = np.split(sorted_counts, np.flatnonzero(np.diff(all_strata[order])) + 1)
        self.group_indexes = order.argsort()[group_indexes]
        # Without strata the factor is the same for every row, so integer weights can stay integers.
        entry_sizes = sizes[strata[group_indexes]]
        self.factors = 1.0 if design.strata is None else entry_sizes / (entry_sizes - 1)

    def compute_cell_weights(self, group_counts: Array) -> FloatArray:
        """Return the weights, (resamples, cells), for these counts of the groups of `strata`."""
        return self._sum_entries(group_counts[:, self.group_indexes] * self.unit_weights)

    def iter_cell_weights(
        self, resample_count: int, rng: np.random.Generator, width: int
    ) -> Iterator[FloatArray]:
        """Yield batches of resampled weights, of shape (resamples, cells)."""
        # An entry keeps only the mean and variance of its rows' weights. A gamma distribution has both.
        varying = (self.weight_variances > 1e-12 * self.unit_weights**2).nonzero()[0]
        scales = self.weight_variances[varying] / self.unit_weights[varying]
        for counts in iter_resampled_counts(
            self.strata, resample_count, rng, max(width, len(self.cell_indexes)), 1
        ):
            weights = counts[:, self.group_indexes] * self.unit_weights
            weights[:, varying] = rng.gamma(weights[:, varying] / scales, scales)
            yield self._sum_entries(weights * self.factors)

    def _sum_entries(self, weights: FloatArray) -> FloatArray:
        return np.array([sum_by_index(self.cell_indexes, row, self.cell_count) for row in weights])
