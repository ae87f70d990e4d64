"""Summaries of a stream of bootstrap replicates, in memory that grows only with the tails."""

import numpy as np

from pyeval.core.arrays import Array, FloatArray

# Replicates are buffered until they hold this many values, and then reduced to the tails.
_BUFFER_VALUE_COUNT = 1 << 20


class ReplicateMoments:
    """The count, mean and standard deviation of the replicates that are not NaN."""

    def __init__(self, estimate: FloatArray) -> None:
        # Deviations from the estimate are summed, which avoids cancellation.
        self.estimate, self.center = estimate, np.where(np.isfinite(estimate), estimate, 0)
        self.defined_count: Array = np.zeros(estimate.shape, dtype=np.intp)
        self.below_count, self.sum, self.square_sum = (np.zeros(estimate.shape) for _ in range(3))

    def add_batch(self, replicates: FloatArray) -> None:
        is_defined = replicates == replicates
        deviations = np.where(is_defined, replicates - self.center, 0)
        self.defined_count += is_defined.sum(axis=0)
        self.below_count += (
            (replicates < self.estimate).sum(axis=0) + (replicates <= self.estimate).sum(axis=0)
        ) / 2
        self.sum += deviations.sum(axis=0)
        self.square_sum += (deviations**2).sum(axis=0)

    @property
    def mean(self) -> FloatArray:
        return self.center + self.sum / self.defined_count

    @property
    def standard_deviation(self) -> FloatArray:
        return np.sqrt(
            np.maximum(self.square_sum - self.sum**2 / self.defined_count, 0) / (self.defined_count - 1)
        )


class LowerTail:
    """The `size` smallest replicates of each value. NaN sorts last."""

    def __init__(self, size: int) -> None:
        self.size, self.pending_count = size, 0
        self.batches: list[FloatArray] = []

    def add_batch(self, replicates: FloatArray) -> None:
        self.batches.append(replicates)
        self.pending_count += len(replicates)
        if self.pending_count > max(self.size // 2, _BUFFER_VALUE_COUNT // replicates[0].size):
            values = np.concatenate(self.batches)
            self.batches.clear()
            values.partition(min(self.size, len(values)) - 1, axis=0)
            self.batches, self.pending_count = [values[: self.size].copy()], 0

    def get_order_statistics(self, ranks: Array) -> FloatArray:
        """Return each value's replicate at its rank, from 0, which is cut to fit `size`."""
        values = np.concatenate(self.batches)
        values.sort(axis=0)
        return np.take_along_axis(values, ranks.clip(0, self.size - 1)[None], axis=0)[0]
