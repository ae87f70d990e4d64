"""`resamples`, against scikit-learn's cross-validation."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    RepeatedStratifiedKFold,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from pyeval import InputError, confusion_matrix, resamples, scorer

X, Y = make_classification(240, 8, n_informative=4, n_classes=3, random_state=0)
BINARY, TEXT = (Y == 0) * 1, np.array(["b", "A", "c"])[Y]
MODELS = {
    "logistic": LogisticRegression(),
    "bayes": GaussianNB(),
    "tree": DecisionTreeClassifier(random_state=0),
}


def test_unused_category_is_ignored():
    y = pd.Series(pd.Categorical(np.where(BINARY, "bad", "good"), ["bad", "good", "unknown"]))
    expected = cross_val_score(GaussianNB(), X, y == "bad", scoring="recall")
    assert_allclose(resamples({"a": GaussianNB()}, X, y, measures=["recall"]).to_frame()["recall"], expected)
    assert_allclose(cross_val_score(GaussianNB(), X, y, scoring=scorer("recall", "bad")), expected)


def test_resamples_reports_measure_scopes():
    result = resamples({"a": GaussianNB()}, X, TEXT, 2, measures=["kappa", "f1", scorer("recall", "c")])
    assert result.to_dict()["scopes"] == {"f1": "macro average", "sensitivity": "class c"}
    assert "f1: macro average" in str(result)


def test_resamples_equals_scikit_learn():
    result = resamples(MODELS, pd.DataFrame(X), pd.Series(TEXT), measures=["accuracy", "log_loss"], n_jobs=2)
    folds = result.to_frame().set_index("model").loc["logistic"]
    assert_allclose(folds["accuracy"], cross_val_score(MODELS["logistic"], X, TEXT))
    assert_allclose(folds["log_loss"], -cross_val_score(MODELS["logistic"], X, TEXT, scoring="neg_log_loss"))
    assert result.confusion_matrix("tree") == confusion_matrix(
        cross_val_predict(MODELS["tree"], X, TEXT), TEXT
    )
    assert not hasattr(MODELS["tree"], "tree_")


def test_diff_large_balanced_sample_is_nadeau_bengio():
    result = resamples(MODELS, X, Y, RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0))
    kappas = result.to_frame().pivot(index="fold", columns="model", values="kappa")
    differences = kappas["bayes"] - kappas["tree"]
    error = np.sqrt((1 / 15 + 1 / 4) * differences.var())
    pvalue = 2 * stats.t.sf(abs(differences.mean()) / error, 14)
    limits = stats.t.interval(1 - 0.05 / 3, 14, differences.mean(), error)
    actual = result.diff().loc["kappa", "bayes", "tree"]
    assert_allclose(actual[["low", "high", "pvalue"]], [*limits, min(3 * pvalue, 1)])
    assert result.diff(adjust="none").loc["kappa", "bayes", "tree"]["pvalue"] == pytest.approx(pvalue)
    assert [result.confusion_matrix("tree", repeat).n for repeat in (1, 3)] == [240, 240]
    assert result.confusion_matrix("tree", 1) != result.confusion_matrix("tree", 2)


def test_unseeded_splitter_gives_same_folds():
    difference = resamples({"a": GaussianNB(), "b": GaussianNB()}, X, Y, KFold(shuffle=True)).diff()
    assert (difference["estimate"] == 0).all()
    assert (difference["pvalue"] == 1).all()
    # No row of the smallest class differs, which bounds the proportion that could as Clopper and Pearson do.
    limit = stats.binomtest(0, np.bincount(Y).min()).proportion_ci().high
    assert_allclose(difference.loc["accuracy"][["low", "high"]].iloc[0], [-limit, limit])


def test_diff_keeps_infinite_loss():
    difference = resamples(MODELS, X, Y, measures=["log_loss"]).diff()
    assert difference.loc["log_loss", "bayes", "tree"]["estimate"] == -np.inf


def test_resamples_groups_positive_and_progress(capsys):
    y, groups = np.where(BINARY, "yes", "no"), np.arange(240) // 20
    measures = {"F2": scorer("f_beta", beta=2)}
    result = resamples(
        MODELS, X, y, GroupKFold(3), measures=measures, positive="yes", groups=groups, progress=True
    )
    reference_scorer = metrics.make_scorer(metrics.fbeta_score, beta=2, pos_label="yes")
    expected = cross_val_score(GaussianNB(), X, y, groups=groups, cv=GroupKFold(3), scoring=reference_scorer)
    assert result.summary().loc["F2", "bayes"]["mean"] == pytest.approx(expected.mean())
    assert result.confusion_matrix("bayes").positive == "yes"
    assert "/9" in capsys.readouterr().err


def test_diff_rare_class_takes_larger_of_two_variances():
    rng, y = np.random.default_rng(0), (np.arange(300) < 15) * 1
    models, jackknife_is_larger = {"centroid": NearestCentroid(), "constant": DummyClassifier()}, set()
    for features in rng.normal(size=(6, 300, 5)) + 0.5 * y[:, None]:
        first, second = (
            cross_validate(model, features, y, return_train_score=True) for model in models.values()
        )
        differences, training_differences = (
            first[key] - second[key] for key in ("test_score", "train_score")
        )
        jackknife = 4 / 5 * np.sum((training_differences - training_differences.mean()) ** 2)
        corrected = (1 / 5 + 1 / 4) * differences.var(ddof=1)
        jackknife_is_larger.add(jackknife > corrected)
        expected = stats.t.interval(0.95, 4, differences.mean(), max(jackknife, corrected) ** 0.5)
        assert_allclose(
            resamples(models, features, y, measures="accuracy").diff()[["low", "high"]].iloc[0], expected
        )
    assert jackknife_is_larger == {False, True}


def test_resamples_precomputed_kernel():
    model, kernel = SVC(kernel="precomputed"), X @ X.T
    assert_allclose(
        resamples({"svm": model}, kernel, Y).to_frame()["accuracy"], cross_val_score(model, kernel, Y)
    )


def test_resamples_names_first_level_positive():
    result = resamples(MODELS, X, np.where(BINARY, "ham", "spam"), 2, measures=["recall"])
    for frame in (result.summary(), result.diff(), result.to_frame()):
        assert "Positive class: ham" in str(frame)


def test_resamples_numeric_grades_keep_distances():
    grades = np.array([1, 2, 5])[Y]
    result = resamples({"bayes": GaussianNB()}, X, grades)
    predicted = cross_val_predict(GaussianNB(), X, grades)
    expected = metrics.cohen_kappa_score(grades, predicted, labels=range(1, 6), weights="quadratic")
    assert result.confusion_matrix("bayes").measure("qwk") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: resamples([GaussianNB()], X, Y), "not a dict"),
        (lambda: resamples(MODELS, X, [None, *Y[1:]]), "1 of 240 rows"),
        (lambda: resamples(MODELS, X, Y, 2).confusion_matrix("svm"), "'logistic', 'bayes', 'tree'"),
        (lambda: resamples(MODELS, pd.DataFrame(X), pd.Series(Y)[::-1]), "different orders"),
        (lambda: resamples(MODELS, X, TEXT, measures="qwk"), "levels="),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(InputError, match=message):
        call()
