"""The four counts from which every class measure is computed."""

from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray, are_integers, sum_by_index


class Counts(NamedTuple):
    """True and false positives and negatives, as float arrays of any one shape.

    They are floats because a product of four margins of 3 million overflows int64.
    """

    tp: FloatArray
    fp: FloatArray
    fn: FloatArray
    tn: FloatArray

    @property
    def positives(self) -> FloatArray:
        return self.tp + self.fn

    @property
    def negatives(self) -> FloatArray:
        return self.fp + self.tn

    @property
    def predicted_positives(self) -> FloatArray:
        return self.tp + self.fp

    @property
    def predicted_negatives(self) -> FloatArray:
        return self.fn + self.tn

    @property
    def total(self) -> FloatArray:
        return self.positives + self.negatives

    def sum_classes(self) -> Counts:
        """Return the sum over the classes, which are on the first axis."""
        return Counts(*(count.sum(axis=0) for count in self))

    def take_class(self, index: int) -> Counts:
        """Return the counts of the class at `index` on the first axis."""
        return Counts(self.tp[index], self.fp[index], self.fn[index], self.tn[index])

    def to_matrix(self) -> FloatArray:
        """Return two-class tables of shape (2, 2, ...), with the positive class first."""
        return np.array([[self.tp, self.fp], [self.fn, self.tn]])


def count_one_vs_rest(predicted: Array, reference: Array, weights: FloatArray, class_count: int) -> Counts:
    """Return each class against the rest, in shape (K, ...), from cells whose `weights` are (cells, ...)."""
    # Correct cells go to the first K indexes, and errors to the last K.
    offsets = (predicted != reference) * class_count
    by_reference = sum_by_index(reference + offsets, weights, 2 * class_count)
    tp, fn = by_reference[:class_count], by_reference[class_count:]
    if class_count == 2:
        return Counts(tp, fn[::-1], fn, tp[::-1])
    fp = sum_by_index(predicted + offsets, weights, 2 * class_count)[class_count:]
    tn = np.add.reduce(by_reference) - tp - fp - fn
    if not are_integers(weights.ravel()):
        # The subtraction can leave 1e-17 in place of 0, which would turn an undefined ratio into a number.
        is_empty = count_one_vs_rest(predicted, reference, np.sign(weights), class_count).tn == 0
        tn = np.where(is_empty, 0, np.maximum(tn, 0))
    return Counts(tp, fp, fn, tn)
