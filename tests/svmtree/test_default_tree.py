"""The default method against one-vs-rest, and its parts against reference implementations."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, load_wine
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from svmtree import SVMTreeClassifier, constants, text_vectorizer
from svmtree.naive_bayes import NaiveBayes
from svmtree.scaled_svms import ScaledSVMSolver
from svmtree.subproblems import BinarySubproblem, TrainingSet
from tests.svmtree.corpus import generate_corpus

ONE_VS_REST = LinearSVC(class_weight="balanced", random_state=0)
TEXTS, LABELS = generate_corpus([300, 40, 200, 25, 150, 60, 100, 30])
TFIDF = text_vectorizer().fit_transform(TEXTS)
EMBEDDINGS = TruncatedSVD(40, n_iter=2, random_state=0).fit_transform(TFIDF)
MODELS = SVMTreeClassifier(), ONE_VS_REST


def fit_scores(X, y=LABELS):
    return SVMTreeClassifier().fit(X, y).decision_function(X)


def predict_out_of_fold(model, X, y, method="predict"):
    return cross_val_predict(model, X, y, cv=StratifiedKFold(3, shuffle=True, random_state=0), method=method)


def assert_not_worse(tree, baseline, reference):
    """Assert that accuracy and macro F1 are at most half a point lower."""
    assert np.mean(tree == reference) >= np.mean(baseline == reference) - 0.005
    assert (
        f1_score(reference, tree, average="macro") >= f1_score(reference, baseline, average="macro") - 0.005
    )


@pytest.mark.parametrize(
    "X",
    [
        TFIDF,
        CountVectorizer(binary=True).fit_transform(TEXTS),
        CountVectorizer().fit_transform(TEXTS),
        HashingVectorizer(n_features=2**14).transform(TEXTS),
        EMBEDDINGS,
        sparse.hstack([TFIDF, EMBEDDINGS], format="csr"),
    ],
    ids=["tfidf", "binary", "counts", "signed", "embeddings", "joined"],
)
def test_accuracy_matches_one_vs_rest_on_imbalanced_text(X):
    assert_not_worse(*(predict_out_of_fold(model, X, LABELS) for model in MODELS), LABELS)


@pytest.mark.parametrize("factor", [1 / 16, 1024, -1])
def test_scale_of_features_does_not_change_scores(factor):
    np.testing.assert_allclose(fit_scores(TFIDF * factor), fit_scores(TFIDF), atol=1e-4)


@pytest.mark.parametrize("value", [1.001, -0.001, 50])
def test_one_value_outside_unit_range_changes_few_predictions(value):
    modified = TFIDF[::2]
    modified.data[0] = value
    actual, expected = (
        SVMTreeClassifier().fit(X, LABELS[::2]).predict(TFIDF[1::2]) for X in (modified, TFIDF[::2])
    )
    assert np.mean(actual == expected) > 0.98


def test_offset_of_dense_column_does_not_change_scores():
    X, y = load_wine(return_X_y=True)
    np.testing.assert_allclose(fit_scores(X + 1e9 * np.eye(13)[0], y), fit_scores(X, y), atol=1e-3)


def test_macro_f1_matches_one_vs_rest_when_rare_classes_share_words():
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(5), [400, 250, 80, 40, 15])
    topical = 6 * labels[:, np.newaxis] + rng.integers(8, size=(len(labels), 2))
    texts = [" ".join(f"w{word}" for word in row) for row in np.c_[topical, rng.integers(400, size=(785, 9))]]
    X = TfidfVectorizer().fit_transform(texts)
    assert_not_worse(*(predict_out_of_fold(model, X, labels) for model in MODELS), labels)


def test_grid_search_tunes_c():
    search = GridSearchCV(SVMTreeClassifier(), {"C": [1e-6, 1]}, cv=2).fit(*load_digits(return_X_y=True))
    assert search.best_params_ == {"C": 1}


def test_sparse_coefficients_give_scores_of_dense_ones(monkeypatch):
    expected = fit_scores(TFIDF)
    monkeypatch.setattr("svmtree.linear_tree.pack_coefficients", sparse.csr_array)
    np.testing.assert_allclose(fit_scores(TFIDF), expected, atol=1e-5)


def test_memory_is_not_classes_times_features():
    class_count, feature_count = 200, 100_000
    rows = np.arange(feature_count) // 100
    X = sparse.csr_array(
        (np.ones(feature_count), (rows.astype(np.int32), np.arange(len(rows), dtype=np.int32)))
    )
    tracemalloc.start()
    SVMTreeClassifier().fit(X, np.arange(X.shape[0]) % class_count)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * class_count * feature_count


@pytest.mark.parametrize("noise", [0, 0.4])
def test_confidence_matches_accuracy_on_new_texts(noise):
    texts, labels = generate_corpus([600] * 10, words_per_text=5)
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(len(labels)) < noise, rng.permutation(labels), labels)
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier()).fit(texts[::2], labels[::2])
    confidence = model.predict_proba(texts[1::2]).max(axis=1)
    errors = confidence - (model.predict(texts[1::2]) == labels[1::2])
    assert np.abs(np.bincount((10 * confidence).astype(int), errors)).sum() / len(errors) < 0.06


def test_naive_bayes_coefficients_equal_dense_log_ratios():
    codes = np.unique(LABELS, return_inverse=True)[1]
    bayes = NaiveBayes(sparse.csr_array(TFIDF), codes, np.ones(len(codes)), 1)
    inside, outside = (
        np.ravel(TFIDF[rows].sum(axis=0)) + constants.NAIVE_BAYES_SMOOTHING
        for rows in (codes == 2, codes != 2)
    )
    expected = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
    actual = np.matmul(*bayes.compute_shared_factors())[:, 2]
    np.add.at(actual, *bayes.compute_class_coefficients(2))
    np.testing.assert_allclose(
        actual * TFIDF.sum() / len(codes) / constants.NAIVE_BAYES_WEIGHT, expected, atol=1e-3
    )


def test_accuracy_matches_one_vs_rest_on_a_hundred_classes():
    texts, labels = generate_corpus(np.geomspace(200, 12, 100).astype(int))
    X, X_new, y, y_new = train_test_split(
        TfidfVectorizer().fit_transform(texts), labels, stratify=labels, random_state=0
    )
    assert_not_worse(
        *(clone(model).fit(X, y).predict(X_new) for model in (SVMTreeClassifier(), ONE_VS_REST)), y_new
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("load", [load_digits, load_wine])
def test_accuracy_matches_one_vs_rest_on_tables(load):
    X, y = load(return_X_y=True)
    assert_not_worse(
        predict_out_of_fold(SVMTreeClassifier(), X, y), predict_out_of_fold(ONE_VS_REST, X, y), y
    )


def test_kernel_nodes_separate_rings():
    rng = np.random.default_rng(0)
    ring, angle = np.arange(400) % 4, rng.uniform(0, 2 * np.pi, 400)
    X = (ring + 0.5)[:, np.newaxis] * np.column_stack([np.cos(angle), np.sin(angle)])
    assert np.array_equal(predict_out_of_fold(SVMTreeClassifier(SVC(C=100)), X, ring), ring)


@pytest.mark.parametrize("data", [(TFIDF, LABELS), load_digits(return_X_y=True)], ids=["text", "digits"])
def test_log_loss_is_no_worse_than_calibrated_one_vs_rest(data):
    tree, calibrated = (
        log_loss(data[1], predict_out_of_fold(model, *data, "predict_proba"))
        for model in (SVMTreeClassifier(), CalibratedClassifierCV(ONE_VS_REST, cv=3))
    )
    assert tree <= calibrated


def test_similar_classes_are_sibling_leaves():
    splits = SVMTreeClassifier().fit(TfidfVectorizer().fit_transform(TEXTS), LABELS).splits_
    pairs = sorted(sorted(left + right) for left, right in splits if len(left + right) == 2)
    assert pairs == [[f"a0{k}", f"b0{k}"] for k in range(4)]


def test_zero_columns_do_not_change_scores():
    wide = sparse.hstack([sparse.csr_matrix((len(LABELS), 50_000)), TFIDF.sorted_indices()], format="csr")
    narrow = SVMTreeClassifier().fit(TFIDF.sorted_indices(), LABELS).decision_function(TFIDF)
    np.testing.assert_allclose(
        SVMTreeClassifier().fit(wide, LABELS).decision_function(wide), narrow, atol=1e-5
    )


@pytest.mark.parametrize(
    "options",
    [{}, {"intercept_scaling": 0.3}, {"fit_intercept": False}, {"class_weight": "balanced"}],
    ids=str,
)
def test_batched_svms_equal_separate_fits(options):
    rng = np.random.default_rng(0)
    codes, weights = np.unique(LABELS, return_inverse=True)[1], rng.uniform(0.5, 2, len(LABELS))
    svm = LinearSVC(tol=1e-8, dual=True, random_state=0, **options)
    X = sparse.csr_array(TFIDF)
    bayes = NaiveBayes(X, codes, weights, 1)
    subproblems = [
        BinarySubproblem(np.where(np.arange(8) == code, 1.0, -1.0), np.arange(code, len(codes), 2))
        for code in range(3)
    ]
    solver = ScaledSVMSolver(TrainingSet(X, codes, weights, weights), svm, bayes, None)
    for (sides, rows), actual in zip(subproblems, solver.fit_subproblems(subproblems), strict=True):
        scales = bayes.compute_feature_scales(sides)
        expected = clone(svm).fit(TFIDF[rows].multiply(scales), sides[codes[rows]], weights[rows])
        np.testing.assert_allclose(actual.to_dense(X.shape[1]), expected.coef_[0] * scales, atol=1e-5)
        np.testing.assert_allclose(actual.intercept, expected.intercept_, atol=1e-5)


@pytest.mark.parametrize("filler", ["", " ".join(f"{{0}}x{k}" for k in range(30))], ids=["dense", "sparse"])
def test_class_with_one_text(filler):
    texts = [f"goal match team {k}" for k in range(6)] + [f"bank stock price {k}" for k in range(6)]
    texts = [text + " " + filler.format(row) for row, text in enumerate([*texts, "comet orbit telescope"])]
    labels = ["sport"] * 6 + ["money"] * 6 + ["space"]
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier()).fit(texts, labels)
    assert model.predict(texts).tolist() == labels
    assert model.predict(["a comet in orbit in the telescope"]).tolist() == ["space"]
    np.testing.assert_allclose(model.predict_proba(texts).sum(axis=1), 1)
