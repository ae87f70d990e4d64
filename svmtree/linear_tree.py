"""Fit the default tree: linear SVMs on scaled features, weighted by naive Bayes log ratios."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import batched

import numpy as np
from scipy import sparse
from sklearn.svm import LinearSVC

from svmtree import constants
from svmtree.arrays import Floats, Matrix
from svmtree.margins import LinearMargins, pack_coefficients
from svmtree.naive_bayes import NaiveBayes
from svmtree.routing import SoftRouter
from svmtree.scaled_svms import ScaledSVMSolver, SparseClassifier
from svmtree.scaling import fit_scaler
from svmtree.subproblems import TrainingSet, list_leaves
from svmtree.topology import Split, build_path_signs

_MARGIN_BATCH_SIZE = 32


def fit_linear_tree(
    data: TrainingSet, svm: LinearSVC, n_jobs: int | None, *, is_default_svm: bool
) -> tuple[list[Split], SoftRouter]:
    """Fit the similarity tree. If ``is_default_svm``, set the solver's options for the shape of the data."""
    X = _to_canonical_csr(data.X)
    scaler, row_norm, rows_per_feature = fit_scaler(X, data.fit_weight)
    data = replace(data, X=scaler.transform(X))
    del X
    feature_count = data.X.shape[1]
    is_high_dimensional = rows_per_feature <= 1
    if is_default_svm:
        # The dual solver converges in a few passes on nearly orthogonal rows, and slowly on others.
        svm = copy(svm).set_params(
            C=svm.C * constants.C_FACTOR,
            dual=is_high_dimensional,
            tol=constants.DUAL_TOLERANCE if is_high_dimensional else constants.PRIMAL_TOLERANCE,
            intercept_scaling=constants.INTERCEPT_SCALING * row_norm,
        )
    bayes = NaiveBayes(data.X, data.codes, data.fit_weight, row_norm)
    solver = ScaledSVMSolver(data, svm, bayes, n_jobs)

    splits = data.split_by_similarity(use_cosine=is_high_dimensional)
    nodes = list(solver.fit_subproblems(data.generate_node_subproblems(splits)))
    if len(splits) == 1:
        # With two classes, each leaf's problem is the root's.
        root = nodes[0]
        svms: Iterator[SparseClassifier] = iter(
            [root._replace(values=-root.values, intercept=-root.intercept), root]
        )
    else:
        negative_factor = min(max(rows_per_feature, 1), constants.MAX_NEGATIVE_FACTOR)
        svms = solver.fit_subproblems(
            data.generate_leaf_subproblems(splits, _generate_margins(data.X, nodes), negative_factor)
        )

    # The bonus offsets the effect of regularization, which falls with the rows per feature.
    bonus = data.compute_class_bonus() / max(rows_per_feature, 1)
    leaves = {}
    for code, leaf in zip(list_leaves(splits), svms, strict=True):
        coefficients = leaf.to_dense(feature_count)
        columns, values = bayes.compute_class_coefficients(code)
        coefficients[columns] += values
        leaves[code] = SparseClassifier.from_dense(coefficients, leaf.intercept + bonus[code])

    no_factors = np.empty((feature_count, 0), np.float32), np.empty((0, len(nodes)), np.float32)
    return splits, SoftRouter(
        build_path_signs(splits),
        _stack_classifiers(nodes, *no_factors),
        _stack_classifiers([leaves.pop(code) for code in sorted(leaves)], *bayes.compute_shared_factors()),
        constants.PATH_LOSS_WEIGHT,
        scaler,
    )


def _to_canonical_csr(X: Matrix) -> sparse.csr_array:
    """Return ``X`` with sorted indices and no duplicates or stored zeros. The input is not modified."""
    X = sparse.csr_array(X)
    if not (X.has_canonical_format and X.data.all()):
        X = X.copy()
        X.sum_duplicates()
        X.eliminate_zeros()
    return X


def _generate_margins(X: sparse.csr_array, classifiers: Sequence[SparseClassifier]) -> Iterator[Floats]:
    """Yield each classifier's margins on all rows. A product with several columns is faster per column."""
    for batch in batched(classifiers, _MARGIN_BATCH_SIZE, strict=False):
        coefficients = np.zeros((X.shape[1], len(batch)), dtype=np.float32)
        for index, classifier in enumerate(batch):
            coefficients[classifier.columns, index] = classifier.values
        for margins, classifier in zip((X @ coefficients).T, batch, strict=True):
            yield margins + classifier.intercept


def _stack_classifiers(
    classifiers: list[SparseClassifier], feature_factors: Floats, classifier_factors: Floats
) -> LinearMargins:
    """Join ``classifiers`` into one matrix, and empty the list to free its memory."""
    intercepts = np.array([classifier.intercept for classifier in classifiers], dtype=np.float32)
    starts = np.cumsum([0, *(len(classifier.columns) for classifier in classifiers)])
    coefficients = sparse.csc_array(
        (
            np.concatenate([classifier.values for classifier in classifiers]),
            np.concatenate([classifier.columns for classifier in classifiers]),
            starts.astype(np.int32 if starts[-1] < 2**31 else np.int64),
        ),
        shape=(len(feature_factors), len(classifiers)),
    )
    classifiers.clear()
    return LinearMargins(pack_coefficients(coefficients), intercepts, feature_factors, classifier_factors)
