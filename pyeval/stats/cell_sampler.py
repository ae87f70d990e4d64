"""Resample rows with replacement, by drawing how many fall in each cell of a tally."""

from collections.abc import Iterator, Sequence

import numpy as np
lazy from scipy import special

from pyeval.core.arrays import Array, FloatArray

# The counts held at once, whatever the number of resamples.
_BATCH_CELL_COUNT = 1 << 18
# NumPy's multinomial takes a binomial draw for each cell. From this many small cells, lookups are faster.
_MIN_LOOKUP_CELL_COUNT = 2000
_MAX_LOOKUP_WEIGHT = 16
# The probability that such a cell is drawn this often is below float precision.
_MAX_DRAW_COUNT = 64
_SLOT_COUNT = 1 << 16
_AMBIGUOUS_SLOT = 255


def get_batch_size(cell_count: int, width: int) -> int:
    """Return how many resamples to hold at once, if each takes `cell_count` or `width` numbers."""
    return max(1, _BATCH_CELL_COUNT // max(width, cell_count))


def iter_resampled_counts(
    strata: Sequence[FloatArray],
    resample_count: int,
    rng: np.random.Generator,
    width: int = 0,
    deficit: int = 0,
) -> Iterator[Array]:
    """Yield batches of shape (resamples, cells). Each stratum is counts, and keeps its total less `deficit`.

    `width` is how many numbers the caller derives from one resample, where that exceeds the cells.
    """
    samplers = [_build_sampler(weights, int(weights.sum()) - deficit) for weights in strata if len(weights)]
    batch_size = get_batch_size(sum(map(len, strata)), width)
    for start in range(0, resample_count, batch_size):
        parts = [sampler.draw_counts(rng, min(batch_size, resample_count - start)) for sampler in samplers]
        yield parts[0] if len(parts) == 1 else np.hstack(parts)


def _build_sampler(weights: FloatArray, draw_count: int) -> MultinomialSampler | PoissonMultinomialSampler:
    if len(weights) >= _MIN_LOOKUP_CELL_COUNT and weights.mean() <= _MAX_LOOKUP_WEIGHT:
        return PoissonMultinomialSampler(weights, draw_count)
    return MultinomialSampler(weights, draw_count)


class MultinomialSampler:
    """NumPy's multinomial distribution."""

    def __init__(self, weights: FloatArray, draw_count: int) -> None:
        self.draw_count, self.probabilities = draw_count, weights / weights.sum()

    def draw_counts(self, rng: np.random.Generator, size: int) -> Array:
        return rng.multinomial(self.draw_count, self.probabilities, size)


class PoissonMultinomialSampler:
    """The same distribution, exactly, in a tenth of the time.

    Independent Poisson counts are multinomial given their sum. They are drawn with a mean slightly below the
    total, and the few remaining rows are then drawn individually.
    """

    def __init__(self, weights: FloatArray, draw_count: int) -> None:
        self.ends, self.draw_count = weights.cumsum().astype(np.int64), draw_count
        rate = max(1 - 2 / draw_count**0.5, 0.5)
        is_small = weights <= _MAX_LOOKUP_WEIGHT
        self.large_indexes = (~is_small).nonzero()[0]
        self.large_means = rate * weights[self.large_indexes]
        self.small_weights = np.where(is_small, weights, 0).astype(np.intp)
        self.offsets = self.small_weights * _SLOT_COUNT
        self.cdfs = special.pdtr(
            np.arange(_MAX_DRAW_COUNT), rate * np.arange(self.small_weights.max() + 1)[:, None]
        )
        self.table = np.concatenate([_tabulate_inverse(cdf) for cdf in self.cdfs])

    def draw_counts(self, rng: np.random.Generator, size: int) -> Array:
        batch = np.empty((size, len(self.ends)), dtype=np.int64)
        for counts in batch:
            remaining_count = -1
            while remaining_count < 0:
                self._fill_poisson(rng, counts)
                remaining_count = self.draw_count - int(counts.sum())
            rows = np.sort(rng.integers(self.ends[-1], size=remaining_count))
            np.add.at(counts, self.ends.searchsorted(rows, side="right"), 1)
        return batch

    def _fill_poisson(self, rng: np.random.Generator, counts: Array) -> None:
        words = rng.integers(2**64, size=len(counts) // 4 + 1, dtype=np.uint64)
        slots = words.view(np.uint16)[: len(counts)]
        table_values = self.table.take(self.offsets + slots)
        counts[:] = table_values
        # Where a step of the distribution function falls inside a slot, further random digits decide.
        ambiguous = (table_values == _AMBIGUOUS_SLOT).nonzero()[0]
        uniform = (slots[ambiguous] + rng.random(len(ambiguous))) / _SLOT_COUNT
        counts[ambiguous] = (self.cdfs[self.small_weights[ambiguous]] < uniform[:, None]).sum(axis=1)
        counts[self.large_indexes] = rng.poisson(self.large_means)


def _tabulate_inverse(cdf: FloatArray) -> Array:
    """Return the count that each of the equal slots of (0, 1) maps to."""
    edges = np.arange(_SLOT_COUNT + 1) / _SLOT_COUNT
    lowest, highest = cdf.searchsorted(edges[:-1], side="right"), cdf.searchsorted(edges[1:])
    return np.where(lowest == highest, lowest, _AMBIGUOUS_SLOT).astype(np.uint8)
