"""The binary classification problems of a tree's nodes and leaves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from joblib import Parallel, delayed

from svmtree import constants
from svmtree.arrays import Floats, Indexes, Matrix, sum_by_class
from svmtree.routing import compute_hinge_loss
from svmtree.topology import Split, build_similarity_splits

# The fraction of rows that a leaf takes as negatives is at most this many mean class sizes, so that the
# total number of training rows does not grow with the number of classes.
_MAX_NEGATIVE_CLASS_COUNT = 16


class BinarySubproblem(NamedTuple):
    """The training rows of one binary classifier."""

    sides: Floats  # For each class: -1, 1, or 0 for neither.
    rows: Indexes


@dataclass(frozen=True)
class TrainingSet:
    """Rows with positive weights. Each class from 0 to K - 1 has at least one."""

    X: Matrix
    codes: Indexes
    sample_weight: Floats
    # `sample_weight` times the weight of the row's class.
    fit_weight: Floats
    has_rare_class_bonus: bool = False
    # The fraction of the user's rows that this set holds.
    fraction: float = 1.0

    @property
    def class_count(self) -> int:
        return int(self.codes.max()) + 1

    def select_rows(self, rows: Indexes) -> Self:
        return replace(
            self,
            X=self.X[rows],
            codes=self.codes[rows],
            sample_weight=self.sample_weight[rows],
            fit_weight=self.fit_weight[rows],
            fraction=self.fraction * len(rows) / len(self.codes),
        )

    def compute_class_bonus(self) -> Floats:
        """Return an offset for each leaf's margin. Regularization lowers those of classes with few rows."""
        counts = np.bincount(self.codes, self.sample_weight)
        bonus = constants.RARE_CLASS_BONUS * np.log1p(constants.RARE_CLASS_SIZE / counts)
        return bonus - bonus.min() if self.has_rare_class_bonus else np.zeros(len(counts))

    def get_targets(self, subproblem: BinarySubproblem) -> Indexes:
        return (subproblem.sides > 0).astype(np.intp)[self.codes[subproblem.rows]]

    def split_by_similarity(self, *, use_cosine: bool) -> list[Split]:
        proportions = self.fit_weight / np.bincount(self.codes, self.fit_weight)[self.codes]
        return build_similarity_splits(sum_by_class(self.X, self.codes, proportions), use_cosine=use_cosine)

    def generate_node_subproblems(self, splits: Sequence[Split]) -> Iterator[BinarySubproblem]:
        """For each split, yield all rows of its left classes against those of its right classes."""
        for left, right in splits:
            sides = np.zeros(self.class_count)
            sides[left], sides[right] = -1, 1
            yield BinarySubproblem(sides, np.flatnonzero((sides != 0)[self.codes]))

    def generate_leaf_subproblems(
        self, splits: Sequence[Split], node_margins: Iterable[Floats], negative_factor: float
    ) -> Iterator[BinarySubproblem]:
        """In the order of ``list_leaves``, yield each class against the rows of least loss on its path.

        The other rows would seldom be support vectors. ``node_margins`` gives each node's margins on all
        rows, and is consumed one node at a time, so the memory grows with the depth of the tree only.
        ``negative_factor`` multiplies the number of negatives, of which few features need more than many.
        """
        nodes = zip(splits, node_margins, strict=True)

        def visit_subtree(classes: Indexes, path_loss: Floats) -> Iterator[BinarySubproblem]:
            if len(classes) == 1:
                yield self._select_hard_negatives(classes[0], path_loss, negative_factor)
                return
            (left, right), margins = next(nodes)
            yield from visit_subtree(left, path_loss + compute_hinge_loss(-margins))
            yield from visit_subtree(right, path_loss + compute_hinge_loss(margins))

        return visit_subtree(np.arange(self.class_count), np.zeros(len(self.codes)))

    def _select_hard_negatives(self, code: int, path_loss: Floats, factor: float) -> BinarySubproblem:
        row_count, class_count = len(self.codes), self.class_count
        is_positive = self.codes == code
        positive_count = int(np.count_nonzero(is_positive))
        negative_count = max(
            constants.MIN_NEGATIVE_COUNT * self.fraction,
            min(constants.NEGATIVE_FRACTION, _MAX_NEGATIVE_CLASS_COUNT / class_count) * row_count,
            constants.NEGATIVES_PER_POSITIVE * positive_count,
        )
        size = min(positive_count + int(factor * negative_count), row_count)
        rows = np.argpartition(np.where(is_positive, -1, path_loss), size - 1)[:size]
        return BinarySubproblem(np.where(np.arange(class_count) == code, 1.0, -1.0), np.sort(rows))


def list_leaves(splits: Sequence[Split]) -> list[int]:
    """Return the classes from the leftmost leaf to the rightmost."""
    remaining = iter(splits)

    def visit_node() -> list[int]:
        sides = next(remaining)
        return [code for side in sides for code in (side.tolist() if len(side) == 1 else visit_node())]

    return visit_node()


def map_in_parallel[T, R](function: Callable[[T], R], tasks: Iterable[T], n_jobs: int | None) -> Iterator[R]:
    # Always processes: liblinear has one global random generator, which threads would share.
    return Parallel(n_jobs, backend="loky", return_as="generator")(map(delayed(function), tasks))
