"""`scorer`, against scikit-learn's scorers."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context, metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import BaggingClassifier, StackingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeClassifier, RidgeClassifierCV
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_val_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC

from pyeval import InputError, scorer
from pyeval.measures.lookup import list_measures
from pyeval.measures.registry import COUNT_KINDS

X, Y = make_classification(240, 8, n_informative=4, n_classes=3, random_state=0)
BINARY, TEXT = (Y == 0) * 1, np.array(["b", "A", "c"])[Y]


@pytest.mark.parametrize(
    ("actual", "reference_scorer", "y"),
    [
        (scorer("f1"), "f1", BINARY),
        (scorer("auc"), "roc_auc", BINARY),
        (scorer("auc"), "roc_auc", np.where(BINARY, "ill", "well")),
        (scorer("ap"), "average_precision", BINARY),
        (scorer("brier"), "neg_brier_score", BINARY),
        (scorer("log_loss"), "neg_log_loss", BINARY),
        (scorer("err"), metrics.make_scorer(metrics.zero_one_loss, greater_is_better=False), BINARY),
        (scorer("recall", 0), metrics.make_scorer(metrics.recall_score, pos_label=0), BINARY),
        (scorer("f1"), "f1_macro", TEXT),
        (scorer("precision", average="weighted"), "precision_weighted", TEXT),
        (
            scorer("f1", "c"),
            metrics.make_scorer(metrics.f1_score, labels=["c"], average="macro", pos_label=None),
            TEXT,
        ),
        (scorer("mcc"), "matthews_corrcoef", TEXT),
        (scorer("auc"), "roc_auc_ovr", TEXT),
        (scorer("auc", average="weighted"), "roc_auc_ovr_weighted", TEXT),
        (scorer("log_loss"), "neg_log_loss", TEXT),
    ],
)
def test_scorer_equals_scikit_learn(actual, reference_scorer, y):
    model, weights = LogisticRegression().fit(X, y), np.linspace(0.5, 2, len(y))
    for options in ({}, {"sample_weight": weights}):
        expected = metrics.get_scorer(reference_scorer)(model, X, y, **options)
        assert pickle.loads(pickle.dumps(actual))(model, X, y, **options) == pytest.approx(expected)


def test_scorer_sign_prefers_better_model():
    good, poor = (LogisticRegression().fit(X, y) for y in (BINARY, np.roll(BINARY, 1) | (X[:, 0] > 0.5)))
    for measure in list_measures(*COUNT_KINDS, "summary"):
        if measure.better:
            assert scorer(measure.name)(good, X, BINARY) > scorer(measure.name)(poor, X, BINARY), measure.name


def test_scorer_fold_without_class_uses_all_classes():
    model = DummyClassifier(strategy="constant", constant="b").fit(X, TEXT)
    assert scorer("accuracy")(model, X[:2], ["b", "b"]) == 1
    assert scorer("f1")(model, X[:2], ["b", "A"]) == pytest.approx((2 / 3 + 0) / 2)


def test_scorer_in_weighted_search():
    scoring = {"kappa": scorer("kappa"), "auc": scorer("auc")}
    search = GridSearchCV(LinearSVC(), {"C": [1e-6, 1]}, scoring=scoring, refit="kappa")
    assert search.fit(X, BINARY, sample_weight=np.ones(len(X))).best_params_ == {"C": 1}


def test_scorer_receives_routed_weights():
    def compute_best_score(model, scoring):
        return (
            GridSearchCV(model, {"fit_intercept": [True]}, scoring=scoring)
            .fit(X, Y, sample_weight=np.arange(240))
            .best_score_
        )

    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=True)
        reference_scorer = metrics.make_scorer(metrics.cohen_kappa_score).set_score_request(
            sample_weight=True
        )
        assert compute_best_score(model, scorer("kappa")) == pytest.approx(
            compute_best_score(model, reference_scorer)
        )


def test_scorer_log_loss_keeps_tiny_probability():
    rows = [[0], [9.0], [11]]
    model = GaussianNB().fit([[0], [1], [10], [11]], [0, 0, 1, 1])
    expected = model.predict_log_proba(rows)[[0, 1, 2], [0, 0, 1]].mean()
    assert scorer("log_loss")(model, rows, [0, 0, 1]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        make_pipeline,
        BaggingClassifier,
        lambda model: FrozenEstimator(model.fit(X, Y)),
        lambda model: GridSearchCV(model, {"C": [1]}, cv=2),
        lambda _: GridSearchCV(SVC(), {"decision_function_shape": ["ovo"]}, cv=2),
        lambda model: StackingClassifier([("bayes", GaussianNB())], model, cv=2),
    ],
)
def test_scorer_rejects_pairwise_margins_in_wrappers(wrap):
    model = wrap(SVC(decision_function_shape="ovo")).fit(X, Y)
    if isinstance(model, BaggingClassifier):
        # It has its own probabilities, which are valid.
        assert scorer("auc")(model, X, Y) == pytest.approx(metrics.get_scorer("roc_auc_ovr")(model, X, Y))
        return
    with pytest.raises(InputError, match="pairs of classes"):
        scorer("auc")(model, X, Y)


@pytest.mark.parametrize(
    "wrap", [OneVsRestClassifier, lambda model: StackingClassifier([("svm", model)], LinearSVC(), cv=2)]
)
def test_scorer_accepts_class_margins_above_pairwise_model(wrap):
    model = wrap(SVC(decision_function_shape="ovo")).fit(X, Y)
    expected = metrics.roc_auc_score(np.eye(3)[Y], model.decision_function(X))
    assert scorer("auc")(model, X, Y) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "positive"), [((2, 1), 1), (("spam", "ham"), "ham"), (("阴性", "阳性"), None)]
)
@pytest.mark.parametrize("n_jobs", [None, 2])
def test_scorer_in_logistic_regression_cv_uses_original_labels(labels, positive, n_jobs):
    y = np.array(labels)[BINARY]
    model = LogisticRegressionCV(
        alphas=[0.01], cv=3, scoring=scorer("sensitivity", positive), n_jobs=n_jobs, l1_ratios=[0]
    )
    expected = cross_val_score(LogisticRegression(alpha=0.01), X, BINARY, cv=3, scoring="recall")
    assert_allclose(np.ravel(model.fit(X, y).scores_), expected)


@pytest.mark.parametrize(
    ("actual", "metric", "method", "y"),
    [
        (
            scorer("recall", 1),
            lambda y, labels: metrics.recall_score(y, labels, pos_label=1),
            "predict",
            2 - BINARY,
        ),
        (scorer("auc"), metrics.roc_auc_score, "decision_function", BINARY),
        (scorer("kappa"), metrics.cohen_kappa_score, "predict", TEXT),
    ],
)
def test_scorer_in_ridge_classifier_cv_equals_leave_one_out(actual, metric, method, y):
    features, y = X[:60], y[:60]
    expected = metric(y, cross_val_predict(RidgeClassifier(), features, y, cv=LeaveOneOut(), method=method))
    assert RidgeClassifierCV([1.0], scoring=actual).fit(features, y).best_score_ == pytest.approx(expected)


@pytest.mark.parametrize(
    ("actual", "reference_scorer", "y"),
    [
        (scorer("f1"), "f1", BINARY),
        (
            scorer("f1", "ham"),
            metrics.make_scorer(metrics.f1_score, pos_label="ham"),
            np.where(BINARY, "ham", "spam"),
        ),
        (scorer("err"), metrics.make_scorer(metrics.zero_one_loss, greater_is_better=False), BINARY),
    ],
)
def test_scorer_tunes_threshold(actual, reference_scorer, y):
    tuned, expected = (
        TunedThresholdClassifierCV(GaussianNB(), scoring=scoring, cv=2, thresholds=9).fit(X, y)
        for scoring in (actual, reference_scorer)
    )
    assert (tuned.best_threshold_, tuned.best_score_) == pytest.approx(
        (expected.best_threshold_, expected.best_score_)
    )


@pytest.mark.parametrize("request_value", [False, "test_weight"])
def test_set_score_request(request_value):
    params = {"test_weight" if request_value else "sample_weight": np.arange(240)}
    with config_context(enable_metadata_routing=True):
        model = LogisticRegression().set_fit_request(sample_weight=not request_value)
        actual, expected = (
            cross_val_score(
                model, X, Y, scoring=scoring.set_score_request(sample_weight=request_value), params=params
            )
            for scoring in (scorer("kappa"), metrics.make_scorer(metrics.cohen_kappa_score))
        )
    assert_allclose(actual, expected)


@pytest.mark.parametrize("name", ["recall", "precision", "f1", "ap"])
def test_scorer_requires_positive_for_text_without_polarity(name):
    y = np.where(BINARY, "ham", "spam")
    with pytest.raises(InputError, match="Name it with positive="):
        scorer(name)(GaussianNB().fit(X, y), X, y)


@pytest.mark.parametrize("labels", [("No", "Yes"), ("9", "10"), ("阴性", "阳性")])
@pytest.mark.parametrize("name", ["recall", "average_precision"])
def test_scorer_polar_labels_act_as_booleans(labels, name):
    y = np.array(labels)[BINARY]
    expected = metrics.get_scorer(name)(GaussianNB().fit(X, BINARY), X, BINARY)
    assert scorer(name)(GaussianNB().fit(X, y), X, y) == pytest.approx(expected)


@pytest.mark.parametrize(
    "name", ["accuracy", "balanced_accuracy", "kappa", "mcc", "auc", "ks", "brier", "rmse"]
)
def test_symmetric_scorer_needs_no_positive(name):
    y = np.where(BINARY, "ham", "spam")
    expected = scorer(name)(GaussianNB().fit(X, BINARY), X, BINARY)
    assert scorer(name)(GaussianNB().fit(X, y), X, y) == pytest.approx(expected)


def test_ordinal_scorer_needs_known_order():
    grades, model = np.array([1, 2, 5])[Y], GaussianNB()
    expected = metrics.cohen_kappa_score(
        grades, model.fit(X, grades).predict(X), labels=range(1, 6), weights="quadratic"
    )
    assert scorer("qwk")(model, X, grades) == pytest.approx(expected)
    order = ["c", "b", "A"]
    expected = metrics.cohen_kappa_score(
        TEXT, model.fit(X, TEXT).predict(X), labels=order, weights="quadratic"
    )
    assert scorer("qwk", levels=order)(model, X, TEXT) == pytest.approx(expected)
    assert scorer("qwk")(model, X, pd.Categorical(TEXT, order, ordered=True)) == pytest.approx(expected)
    with pytest.raises(InputError, match="levels="):
        scorer("qwk")(model, X, TEXT)


def test_scorer_average_ignores_absent_class():
    model, rows = GaussianNB().fit(X, Y), Y < 2
    expected = metrics.roc_auc_score(np.eye(2)[Y[rows]], model.predict_proba(X[rows])[:, :2])
    assert scorer("auc")(model, X[rows], Y[rows]) == pytest.approx(expected)
    assert scorer("recall", average="weighted")(model, X[rows], Y[rows]) == pytest.approx(
        model.score(X[rows], Y[rows])
    )
    constant = DummyClassifier().fit(X, Y)
    expected = metrics.precision_score(Y, constant.predict(X), average="macro", zero_division=0)
    assert scorer("precision", zero_division=0)(constant, X, Y) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: scorer("rch"), "not one number"),
        (lambda: scorer("f1", beta=2), "beta= is not an option"),
        (lambda: scorer("ap")(GaussianNB().fit(X, TEXT == "b"), X, TEXT), "types of the labels"),
        (
            lambda: scorer("ap")(GaussianNB().fit(X, ["a", "b"] * 120), X, ["a", "b"] * 120),
            "Name it with positive=",
        ),
        (lambda: scorer("brier")(LinearSVC().fit(X, BINARY), X, BINARY), "no predict_proba"),
        (lambda: scorer("auc")(SVC(decision_function_shape="ovo").fit(X, Y), X, Y), "pairs of classes"),
        (
            lambda: scorer("f1")(GaussianNB().fit(X, Y), pd.DataFrame(X), pd.Series(Y)[::-1]),
            "different orders",
        ),
        (
            lambda: TunedThresholdClassifierCV(GaussianNB(), scoring=scorer("auc")).fit(X, BINARY),
            "measure of scores",
        ),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(InputError, match=message):
        call()
