"""The shape of a tree: which classes each node separates. Classes are the codes 0 to K - 1."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from svmtree.arrays import Floats, Indexes, Matrix
from svmtree.partition import balanced_partition

type Split = tuple[Indexes, Indexes]


def build_complete_splits(class_count: int) -> list[Split]:
    """Halve the classes in their order. The left half is the smaller."""
    return build_splits(np.arange(class_count), _split_in_half)


def build_balanced_splits(counts: Floats) -> list[Split]:
    """Halve the classes so that the sample counts of the halves are closest."""

    def split_classes(classes: Indexes) -> Split:
        left, right = balanced_partition(counts[classes])
        return classes[left], classes[right]

    return build_splits(np.arange(len(counts)), split_classes)


def build_similarity_splits(centroids: Matrix, *, use_cosine: bool) -> list[Split]:
    """Halve the classes along the first principal axis of their centroids, so similar ones stay together.

    ``use_cosine`` suits many features, where a centroid's norm measures the class's spread, not its position.
    """
    gram = safe_sparse_dot(centroids, centroids.T, dense_output=True).astype(np.float64)
    if use_cosine:
        gram = _normalize_gram(_center_gram(_normalize_gram(gram)))

    def split_classes(classes: Indexes) -> Split:
        axis = np.linalg.eigh(_center_gram(gram[np.ix_(classes, classes)])).eigenvectors[:, -1]
        # An eigenvector's sign is arbitrary, and differs between LAPACK builds.
        left, right = _split_in_half(classes[np.argsort(axis if axis[0] <= 0 else -axis, kind="stable")])
        return np.sort(left), np.sort(right)

    return build_splits(np.arange(len(gram)), split_classes)


def build_path_signs(splits: list[Split]) -> sparse.csc_array:
    """Return a (nodes, classes) matrix: -1 where the class is left of the node, and 1 where it is right."""
    sides = [side for split in splits for side in split]
    side_indexes = np.repeat(np.arange(len(sides)), [len(side) for side in sides])
    return sparse.csc_array((side_indexes % 2 * 2.0 - 1, (side_indexes // 2, np.concatenate(sides))))


def build_splits(classes: Indexes, split_classes: Callable[[Indexes], Split]) -> list[Split]:
    """List the splits in preorder: a node, its left subtree, then its right subtree."""
    if len(classes) == 1:
        return []
    left, right = split_classes(classes)
    return [(left, right), *build_splits(left, split_classes), *build_splits(right, split_classes)]


def _split_in_half(classes: Indexes) -> Split:
    return classes[: len(classes) // 2], classes[len(classes) // 2 :]


def _center_gram(gram: Floats) -> Floats:
    """Return the inner products of the same points after their mean is subtracted."""
    return gram - gram.mean(axis=0) - gram.mean(axis=1, keepdims=True) + gram.mean()


def _normalize_gram(gram: Floats) -> Floats:
    norms = np.sqrt(gram.diagonal().clip(min=1e-12))
    return gram / np.outer(norms, norms)
