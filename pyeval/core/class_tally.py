"""The class tally: the total weight of each pair of predicted and reference class."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyeval.core.arrays import (
    BLOCK_SIZE,
    Array,
    BoolArray,
    FloatArray,
    ReadOnlyArrays,
    make_read_only,
)
from pyeval.core.counts import Counts, count_one_vs_rest
from pyeval.core.labels import Label, parse_numbers
from pyeval.core.study_design import Sampling
from pyeval.core.threads import map_chunks

_SIMPLE_SAMPLING = Sampling()
_MAX_SCALAR_COUNT_LENGTH = 2048


@dataclass(frozen=True, eq=False)
class ClassTally(ReadOnlyArrays):
    """The occupied cells of a square table, ordered by reference class and then by predicted class."""

    levels: tuple[Label, ...]
    # Each cell's indexes in `levels`.
    predicted: Array
    reference: Array
    # Shape (cells, ...). Trailing axes are a batch of tables, such as resamples or groups.
    weights: FloatArray
    sampling: Sampling = _SIMPLE_SAMPLING
    # The levels that came from `levels=`, a categorical or a table's axes.
    declared: tuple[Label, ...] = ()
    # Whether the user chose the order of `declared`.
    is_ordered: bool = False

    @classmethod
    def from_matrix(cls, levels: tuple[Label, ...], matrix: FloatArray) -> ClassTally:
        """Return the tally of a dense table of shape (K, K), with predictions in rows."""
        reference, predicted = matrix.T.nonzero()
        return cls(levels, predicted, reference, matrix[predicted, reference])

    @classmethod
    def from_counts(cls, counts: Counts) -> ClassTally:
        """Return a batch of two-class tables with the positive class, True, first."""
        weights = np.array([counts.tp, counts.fn, counts.fp, counts.tn])
        return cls((True, False), np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1]), weights)

    def with_weights(self, weights: FloatArray) -> ClassTally:
        """Return the same cells with other weights, such as a batch of resamples, and without a design."""
        return replace(self, weights=weights, sampling=_SIMPLE_SAMPLING)

    @cached_property
    def counts(self) -> Counts:
        """Each class against the rest, in arrays of shape (K, ...)."""
        counts = count_one_vs_rest(self.predicted, self.reference, self.weights, len(self.levels))
        return Counts(*map(make_read_only, counts))

    @property
    def cells(self) -> FloatArray:
        """The dense table of shape (K, K, ...), with predictions in rows. It takes memory for K² cells."""
        cells = np.zeros((len(self.levels), len(self.levels), *self.weights.shape[1:]))
        cells[self.predicted, self.reference] = self.weights
        return make_read_only(cells)

    @property
    def total(self) -> FloatArray:
        """The total weight of each table."""
        return np.add.reduce(self.weights)

    @cached_property
    def positions(self) -> FloatArray | None:
        """Each level's coordinate for ordinal measures, or None if the order is unknown."""
        if len(self.levels) == 2 or (self.is_ordered and self.declared == self.levels):
            return make_read_only(np.arange(len(self.levels), dtype=np.float64))
        if (numbers := parse_numbers(self.levels)) is None:
            return None
        # Subtracting the minimum first keeps integers above 2**53 distinct.
        minimum = min(numbers)
        return make_read_only(np.array([float(number - minimum) for number in numbers]))


def parse_binary_labels(labels: Array) -> BoolArray | None:
    """Return the mask of the labels that are 1, or None if any is neither 0 nor 1."""
    if labels.dtype.kind == "b":
        return labels
    is_one = labels == 1
    # NumPy counts nonzero booleans with SIMD instructions, and other types one at a time.
    nonzero_count = np.count_nonzero(labels != 0 if len(labels) > _MAX_SCALAR_COUNT_LENGTH else labels)
    return is_one if np.count_nonzero(is_one) == nonzero_count else None


def has_binary_prefix(labels: Array) -> bool:
    """Return False if the first rows of a long column show that its labels are not all 0 or 1."""
    return len(labels) <= BLOCK_SIZE or parse_binary_labels(labels[:_MAX_SCALAR_COUNT_LENGTH]) is not None


def count_binary_pairs(predicted: Array, reference: Array) -> FloatArray | None:
    """Return the dense table of 0/1 labels, validated and counted in one pass, or None for other labels."""

    def count_ones(rows: slice) -> tuple[int, ...] | None:
        masks = parse_binary_labels(predicted[rows]), parse_binary_labels(reference[rows])
        if masks[0] is None or masks[1] is None:
            return None
        return tuple(map(np.count_nonzero, (masks[0], masks[1], masks[0] & masks[1])))

    if not (has_binary_prefix(predicted) and has_binary_prefix(reference)):
        return None
    predicted_count = reference_count = both_count = 0
    for counts in map_chunks(count_ones, len(reference)):
        if counts is None:
            return None
        predicted_count += counts[0]
        reference_count += counts[1]
        both_count += counts[2]
    neither_count = len(reference) - predicted_count - reference_count + both_count
    rows = [[neither_count, reference_count - both_count], [predicted_count - both_count, both_count]]
    return np.array(rows, dtype=np.float64)
