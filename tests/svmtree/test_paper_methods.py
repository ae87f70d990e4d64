"""The paper's two trees against a direct implementation of its algorithm."""

from itertools import combinations

import numpy as np
import pytest
from sklearn import clone
from sklearn.datasets import make_blobs
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC, LinearSVC

from svmtree import SVMTreeClassifier

SIZES = [67, 5, 31, 90, 13, 48, 22]
X, Y = make_blobs(SIZES, n_features=4, cluster_std=5, random_state=0)
NEW = make_blobs(300, n_features=4, centers=1, cluster_std=8, center_box=(0, 0), random_state=1)[0]


def predict_by_descent(splits, estimator, weights):
    """Train each node on its own classes' rows, and send each new row down one path."""
    nodes = {}
    for left, right in splits:
        rows = np.isin(Y, left + right)
        model = clone(estimator).fit(X[rows], np.isin(Y[rows], right), sample_weight=weights[rows])
        nodes[frozenset(left + right)] = model.predict(NEW), left, right
    for row in range(len(NEW)):
        classes = range(len(SIZES))
        while len(classes) > 1:
            goes_right, left, right = nodes[frozenset(classes)]
            classes = right if goes_right[row] else left
        yield classes[0]


def test_baseline_halves_the_classes_in_label_order():
    assert SVMTreeClassifier(method="complete").fit(X, Y).splits_ == [
        ([0, 1, 2], [3, 4, 5, 6]),
        ([0], [1, 2]),
        ([1], [2]),
        ([3, 4], [5, 6]),
        ([3], [4]),
        ([5], [6]),
    ]


@pytest.mark.parametrize("class_weights", [np.ones(7), np.array([1, 9, 2, 1, 5, 1, 3])])
def test_every_node_of_the_papers_tree_has_the_closest_halves(class_weights):
    sizes = class_weights * SIZES
    splits = SVMTreeClassifier(method="balanced").fit(X, Y, class_weights[Y]).splits_
    assert len(splits) == len(SIZES) - 1
    for left, right in splits:
        both = sizes[left + right]
        best = min(abs(both.sum() - 2 * sum(half)) for half in combinations(both, len(both) // 2))
        assert abs(sizes[left].sum() - sizes[right].sum()) == best
        assert abs(len(left) - len(right)) <= 1


@pytest.mark.parametrize("method", ["balanced", "complete"])
@pytest.mark.parametrize("estimator", [None, SVC(), GaussianNB()], ids=str)
@pytest.mark.parametrize("weights", [np.ones(len(Y)), np.arange(len(Y)) % 3 + 0.5], ids=["plain", "weighted"])
def test_prediction_equals_greedy_descent(method, estimator, weights):
    tree = SVMTreeClassifier(estimator, method=method).fit(X, Y, weights)
    assert tree.predict(NEW).tolist() == list(
        predict_by_descent(tree.splits_, estimator or LinearSVC(), weights)
    )


def test_zero_margin_selects_left_child():
    tree = SVMTreeClassifier(LinearSVC(fit_intercept=False), method="complete").fit(X, Y)
    assert tree.predict(np.zeros((1, 4))).tolist() == [0]
    assert tree.predict_proba(np.zeros((1, 4))).argmax() == 0


def test_c_is_that_of_linear_svc():
    actual = SVMTreeClassifier(C=0.01, method="balanced").fit(X, Y > 2).decision_function(NEW)
    np.testing.assert_allclose(actual, LinearSVC(C=0.01).fit(X, Y > 2).decision_function(NEW))


def test_binary_score_equals_svm_margin():
    margin = SVMTreeClassifier(method="balanced").fit(X, Y > 2).decision_function(NEW)
    np.testing.assert_allclose(margin, LinearSVC().fit(X, Y > 2).decision_function(NEW))
