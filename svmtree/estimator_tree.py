"""Fit a tree whose nodes are copies of any binary estimator, on the features as given."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.svm import LinearSVC

from svmtree import constants
from svmtree.margins import (
    EstimatorMargins,
    LinearMargins,
    Margins,
    compute_estimator_margin,
    pack_coefficients,
)
from svmtree.routing import GreedyRouter, SoftRouter
from svmtree.subproblems import BinarySubproblem, TrainingSet, list_leaves, map_in_parallel
from svmtree.topology import Split, build_balanced_splits, build_complete_splits, build_path_signs

# More negatives than the default tree's on text, and fewer than all rows: a kernel's time is quadratic.
_NEGATIVE_FACTOR = 4


def is_linear_svm(estimator: BaseEstimator) -> bool:
    """Return whether the coefficients define the estimator's margins. A subclass may override those."""
    return type(estimator) is LinearSVC


def fit_greedy_tree(
    data: TrainingSet, estimator: BaseEstimator, n_jobs: int | None, *, is_balanced: bool
) -> tuple[list[Split], GreedyRouter]:
    """Fit the tree of Huang and Wei (2019), or their baseline."""
    counts = np.bincount(data.codes, data.sample_weight).astype(np.float64)
    splits = build_balanced_splits(counts) if is_balanced else build_complete_splits(len(counts))
    estimators = _fit_estimators(data, estimator, data.generate_node_subproblems(splits), n_jobs)
    nodes: Margins
    if is_linear_svm(estimator):
        rows, intercepts = zip(
            *((sparse.csr_array(svm.coef_), svm.intercept_) for svm in estimators), strict=True
        )
        factors = np.empty((data.X.shape[1], 0)), np.empty((0, len(splits)))
        nodes = LinearMargins(pack_coefficients(sparse.vstack(rows).T), np.hstack(intercepts), *factors)
    else:
        nodes = EstimatorMargins(list(estimators))
    return splits, GreedyRouter(build_path_signs(splits), nodes)


def fit_soft_tree(
    data: TrainingSet, estimator: BaseEstimator, n_jobs: int | None
) -> tuple[list[Split], SoftRouter]:
    """Fit the similarity tree."""
    nonzero_count = data.X.count_nonzero() if sparse.issparse(data.X) else np.count_nonzero(data.X)
    splits = data.split_by_similarity(use_cosine=nonzero_count <= data.X.shape[1] ** 2)
    nodes = list(_fit_estimators(data, estimator, data.generate_node_subproblems(splits), n_jobs))
    node_margins = (compute_estimator_margin(node, data.X) for node in nodes)
    leaves = list(
        _fit_estimators(
            data, estimator, data.generate_leaf_subproblems(splits, node_margins, _NEGATIVE_FACTOR), n_jobs
        )
    )
    return splits, SoftRouter(
        build_path_signs(splits),
        EstimatorMargins(nodes),
        EstimatorMargins(
            [leaves[index] for index in np.argsort(list_leaves(splits))], data.compute_class_bonus()
        ),
        constants.PATH_LOSS_WEIGHT,
    )


def _fit_estimators(
    data: TrainingSet, estimator: BaseEstimator, subproblems: Iterable[BinarySubproblem], n_jobs: int | None
) -> Iterable[BaseEstimator]:
    return map_in_parallel(partial(_fit_estimator, data, estimator), subproblems, n_jobs)


def _fit_estimator(
    data: TrainingSet, estimator: BaseEstimator, subproblem: BinarySubproblem
) -> BaseEstimator:
    options = {} if np.all(data.fit_weight == 1) else {"sample_weight": data.fit_weight[subproblem.rows]}
    return clone(estimator).fit(data.X[subproblem.rows], data.get_targets(subproblem), **options)
