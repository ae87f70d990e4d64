"""Each class against the rest, as a sample of four cells in the order TP, FP, FN, TN."""

from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from pyeval.core.arrays import Array, BoolArray, FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.core.counts import count_one_vs_rest
from pyeval.stats.variance import DesignSample, Domain, IndependentSample, Sample, build_sample

IS_POSITIVE_CELL = np.array([True, False, True, False])
CLASS_MASKS = IS_POSITIVE_CELL, ~IS_POSITIVE_CELL


def select_classes(cells: BoolArray) -> BoolArray:
    """Return the mask of the cells that share a reference class with any of `cells`."""
    return np.where(IS_POSITIVE_CELL, cells[IS_POSITIVE_CELL].any(), cells[~IS_POSITIVE_CELL].any())


def get_cell_indexes(is_predicted: BoolArray, is_positive: BoolArray) -> Array:
    """Return the index of each row's cell."""
    return 2 * ~is_predicted + ~is_positive


class OneVsRestSample(Sample):
    """A clustered or stratified table with `weights` of shape (4, K).

    The entries are read once per class, for the covariance of its four counts, which every measure shares.
    """

    def __init__(self, tally: ClassTally, sample: DesignSample) -> None:
        self.weights, self.sample = np.array(tally.counts), sample
        self.predicted, self.reference = tally.predicted, tally.reference
        self.domains: dict[bytes | None, Domain] = {}

    def _iter_class_samples(self) -> Iterator[DesignSample]:
        for index, weights in enumerate(self.weights.T):
            cells = get_cell_indexes(self.predicted == index, self.reference == index)
            yield DesignSample(weights, self.sample.design, cells[self.sample.cell_indexes])

    @cached_property
    def _count_covariances(self) -> FloatArray:
        identity = np.eye(4)
        return np.array(
            [
                sample.compute_covariance(identity[:, :, None], identity[:, None])
                for sample in self._iter_class_samples()
            ]
        )

    def compute_covariance(self, first: FloatArray, second: FloatArray) -> FloatArray:
        first, second = (np.where(self.weights > 0, influence, 0) for influence in (first, second))
        return np.einsum("ik,kij,jk->k", first, self._count_covariances, second)

    def describe_domain(self, mask: BoolArray | None = None) -> Domain:
        key = None if mask is None else mask.tobytes()
        if key not in self.domains:
            self.domains[key] = Domain(
                *np.array([sample.describe_domain(mask) for sample in self._iter_class_samples()]).T
            )
        return self.domains[key]


_SAMPLES_BY_TALLY: WeakKeyDictionary[ClassTally, OneVsRestSample] = WeakKeyDictionary()


def build_one_vs_rest_sample(tally: ClassTally) -> Sample:
    """Return the sample whose `weights` have shape (4, K, ...)."""
    if tally in _SAMPLES_BY_TALLY:
        return _SAMPLES_BY_TALLY[tally]
    sample = build_sample(tally.sampling, tally.weights)
    if isinstance(sample, DesignSample):
        return _SAMPLES_BY_TALLY.setdefault(tally, OneVsRestSample(tally, sample))
    assert isinstance(sample, IndependentSample)
    if sample.is_simple:
        return IndependentSample(np.array(tally.counts))
    squares, counts = (
        np.array(count_one_vs_rest(tally.predicted, tally.reference, addend, len(tally.levels)))
        for addend in (sample.squares, sample.counts)
    )
    return IndependentSample(np.array(tally.counts), squares, counts)
