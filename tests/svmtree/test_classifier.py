"""Properties of every method: inputs, weights, reproducibility and errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

from svmtree import SVMTreeClassifier, text_vectorizer
from tests.svmtree.corpus import generate_corpus

TEXTS, TOPICS = generate_corpus([90, 20, 60, 15, 40])
TABLE = make_blobs([60, 20, 40, 10, 30], n_features=3, cluster_std=3, random_state=0)
TEXT = text_vectorizer().fit_transform(TEXTS).sorted_indices(), np.unique(TOPICS, return_inverse=True)[1]

every_method = pytest.mark.parametrize("method", ["similarity", "balanced", "complete"])
text_and_table = pytest.mark.parametrize(("X", "y"), [TEXT, TABLE], ids=["text", "table"])


def fit_scores(X, y, sample_weight=None, **options):
    return SVMTreeClassifier(**options).fit(X, y, sample_weight).decision_function(X)


@every_method
@text_and_table
@pytest.mark.parametrize(
    "estimator", [None, LinearSVC(C=0.1), SVC(), LogisticRegression(), KNeighborsClassifier()], ids=str
)
def test_predictions_scores_and_probabilities_agree_after_pickling(method, X, y, estimator):
    tree = SVMTreeClassifier(estimator, method=method).fit(X, y)
    copy = pickle.loads(pickle.dumps(tree))
    assert np.array_equal(copy.decision_function(X).argmax(axis=1), tree.predict(X))
    assert np.array_equal(copy.predict_proba(X).argmax(axis=1), tree.predict(X))
    np.testing.assert_allclose(tree.predict_proba(X).sum(axis=1), 1)
    assert tree.score(X, y) > np.bincount(y).max() / len(y)


@every_method
@text_and_table
def test_n_jobs_does_not_change_scores(method, X, y, monkeypatch):
    # Small enough that the text's problems make several batches.
    monkeypatch.setattr("svmtree.scaled_svms._MAX_BATCH_COEFFICIENT_COUNT", 2 * X.shape[1] + 2)
    assert np.array_equal(fit_scores(X, y, method=method, n_jobs=2), fit_scores(X, y, method=method))


def test_random_state_determines_scores():
    assert np.array_equal(fit_scores(*TEXT, random_state=1), fit_scores(*TEXT, random_state=1))
    assert not np.array_equal(fit_scores(*TEXT, random_state=1), fit_scores(*TEXT, random_state=2))


@every_method
@text_and_table
@pytest.mark.parametrize("container", [sparse.csc_matrix, sparse.coo_array, pd.DataFrame])
def test_container_does_not_change_scores(method, X, y, container):
    X = sparse.csr_array(X).toarray()
    np.testing.assert_allclose(
        fit_scores(container(X), y, method=method), fit_scores(X, y, method=method), atol=1e-5
    )


def test_fit_does_not_modify_input():
    X = text_vectorizer().fit_transform(TEXTS)
    values, columns = X.data.copy(), X.indices.copy()
    fit_scores(X, TOPICS)
    assert np.array_equal(X.data, values)
    assert np.array_equal(X.indices, columns)


@pytest.mark.parametrize(
    "names", [list("abcde"), list("一丁七万丈"), [-5, 0, 7, 9, 2**60], [1.0, 2.0, 3.0, 4.0, 5.0]]
)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.Categorical])
def test_any_label_type(names, container):
    X, y = TABLE
    expected = [names[code] for code in SVMTreeClassifier().fit(X, y).predict(X)]
    assert SVMTreeClassifier().fit(X, container([names[code] for code in y])).predict(X).tolist() == expected


@every_method
@text_and_table
def test_zero_weight_class_equals_absent_class(method, X, y):
    kept = y != 1
    tree = SVMTreeClassifier(method=method).fit(X, y, kept.astype(float))
    without = SVMTreeClassifier(method=method).fit(X[kept], y[kept])
    assert tree.classes_.tolist() == [0, 1, 2, 3, 4]
    assert tree.splits_ == without.splits_
    np.testing.assert_allclose(tree.predict_proba(X), np.insert(without.predict_proba(X), 1, 0, axis=1))


@pytest.mark.parametrize(
    ("class_weight", "factors"),
    [({1: 5, 3: 0.5}, [1, 5, 1, 0.5, 1]), ("balanced", 32 / np.bincount(TABLE[1]))],
)
@pytest.mark.parametrize("method", ["similarity", "complete"])
def test_class_weights_are_row_weights_on_the_original_labels(method, class_weight, factors):
    X, y = TABLE
    by_row = fit_scores(X, y, np.array(factors)[y], method=method, class_weight=None)
    np.testing.assert_allclose(fit_scores(X, y, method=method, class_weight=class_weight), by_row)


@every_method
@text_and_table
def test_whole_weights_equal_repeated_rows_once_the_solver_converges(method, X, y, monkeypatch):
    # A leaf selects its negatives by row, so it must take all of them.
    monkeypatch.setattr("svmtree.constants.MIN_NEGATIVE_COUNT", 3 * len(y))
    weights = np.arange(len(y)) % 3 + 1
    rows = np.repeat(np.arange(len(y)), weights)
    tree = SVMTreeClassifier(LinearSVC(tol=1e-10, dual=False), method=method)
    repeated = tree.fit(X[rows], y[rows]).decision_function(X)
    np.testing.assert_allclose(tree.fit(X, y, weights).decision_function(X), repeated, atol=1e-4)


@every_method
@text_and_table
def test_class_with_one_sample(method, X, y):
    tree = SVMTreeClassifier(method=method).fit(X, np.append(y[:-1], 9))
    assert tree.class_count_[-1] == 1
    assert np.all(tree.predict_proba(X)[:, -1] > 0)


@pytest.mark.parametrize("value_count", [0, 1])
def test_features_that_are_all_or_nearly_all_zero(value_count):
    X = sparse.csr_array(np.eye(9, 40) * (np.arange(40) < value_count))
    probabilities = SVMTreeClassifier().fit(X, np.arange(9) % 3).predict_proba(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("options", "y", "weights", "message"),
    [
        ({}, list("aaaa"), None, "one class, 'a'"),
        ({}, list("aabb"), [1, 1, 0, 0], "weight above zero; got one class"),
        ({}, ["a", None, "b", "b"], None, "1 missing label"),
        ({}, ["a", np.nan, np.nan, "b"], None, "2 missing label"),
        ({}, pd.Series(["a", pd.NA, "b", "b"], dtype="string"), None, "1 missing label"),
        ({}, np.array([0, np.nan, 1, 1]), None, "1 missing label"),
        ({}, ["1", 1, 2, 2], None, "mixes text with other labels"),
        ({}, [0.1, 0.2, 0.3, 0.4], None, "continuous"),
        ({}, list("aabb"), [1, 1, 1], "one weight for each of 4 rows"),
        ({}, list("aabb"), [1, 1, -1, 1], "cannot be negative"),
        ({"C": 0}, list("aabb"), None, "`C` must be a positive finite number; got 0"),
        ({"C": 2, "estimator": SVC()}, list("aabb"), None, "estimator__C"),
        ({"method": "knapsack"}, list("aabb"), None, "'similarity', 'balanced', 'complete'"),
        ({"class_weight": "even"}, list("aabb"), None, "'auto', 'balanced', None or a dict"),
        ({"class_weight": {"A": 2}}, list("aabb"), None, r"names \['A'\]"),
        ({"class_weight": {"a": -2}}, list("aabb"), None, "not negative"),
        ({"estimator": KNeighborsClassifier()}, list("aabb"), [1, 2, 1, 2], "takes no sample_weight"),
        ({"estimator": SVC(kernel="precomputed")}, list("aabb"), None, "precomputed"),
    ],
)
def test_invalid_input_raises(options, y, weights, message):
    with pytest.raises(ValueError, match=message):
        SVMTreeClassifier(**options).fit(np.eye(4), y, weights)


def test_too_many_classes_raise():
    with pytest.raises(ValueError, match="at most 10,000 classes; got 10,001"):
        SVMTreeClassifier().fit(np.ones((30_003, 1)), np.arange(30_003) // 3)


@every_method
def test_pandas_output_configuration_does_not_change_scores(method):
    with config_context(transform_output="pandas"):
        actual = fit_scores(*TABLE, method=method)
    np.testing.assert_array_equal(actual, fit_scores(*TABLE, method=method))


def test_export_before_fit_raises():
    assert str(SVMTreeClassifier()) == "SVMTreeClassifier()"
    with pytest.raises(NotFittedError):
        SVMTreeClassifier().export_text()
