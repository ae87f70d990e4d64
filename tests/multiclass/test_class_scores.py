from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from pyeval import InputError, auc, bootstrap, confusion_matrix, prediction, scorer
from pyeval.core.weights import Weights
from pyeval.measures.class_score_measures import compute_class_score_value
from pyeval.measures.lookup import find_measure
from pyeval.stats.class_score_intervals import compute_class_score_influence


def generate_sample(row_count=150, class_count=4, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.append(np.arange(class_count), rng.binomial(class_count - 1, 0.4, row_count - class_count))
    logits = rng.normal(size=(row_count, class_count)) + 1.5 * np.eye(class_count)[labels]
    return special.softmax(logits, axis=1), labels, rng.random(row_count) + 0.1


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("class_count", [3, 7])
def test_measures_match_sklearn(class_count, is_weighted):
    scores, labels, weights = generate_sample(class_count=class_count)
    options = {"sample_weight": weights if is_weighted else None}
    pred = prediction(scores, labels, weights=options["sample_weight"])
    assert (
        pred.log_loss
        == pred.measure("log_loss")
        == pytest.approx(metrics.log_loss(labels, scores, **options))
    )
    assert pred.brier == pytest.approx(metrics.brier_score_loss(labels, scores, **options))
    for k in (1, 2):
        assert pred.top_k_accuracy(k=k) == pytest.approx(
            metrics.top_k_accuracy_score(labels, scores, k=k, **options)
        )
    for average in ("macro", "weighted", "micro"):
        expected = metrics.roc_auc_score(labels, scores, average=average, multi_class="ovr", **options)
        assert auc(scores, labels, average=average, weights=options["sample_weight"]) == pytest.approx(
            expected
        )
        expected = metrics.average_precision_score(labels, scores, average=average, **options)
        assert pred.measure("average_precision", average) == pytest.approx(expected)
    expected = metrics.confusion_matrix(labels, scores.argmax(axis=1), **options)
    assert pytest.approx(expected) == pred.confusion_matrix().table.to_numpy().T


def test_measures_match_yardstick(r_responses):
    for response in r_responses["yardstick"]:
        cubes = np.array(response["counts"], dtype=float) ** 3
        pred = prediction(
            cubes / cubes.sum(axis=1, keepdims=True), response["truth"], weights=response["weights"]
        )
        actual = {
            "log_loss": pred.log_loss,
            "brier": pred.brier / 2,
            "aunu": pred.auc,
            "aunp": pred.weighted_auc,
            "hand_till": pred.hand_till_auc,
            "gain_capture": pred.measure("gini"),
            "average_precision": pred.average_precision,
        }
        for name, value in actual.items():
            assert response[name] is None or value == pytest.approx(response[name]), name
        cm = pred.confusion_matrix()
        assert {name: cm.measure(name) for name in response["table"]} == pytest.approx(response["table"])
        for name, expected in response["averages"].items():
            assert {average: cm.measure(name, average) for average in expected} == pytest.approx(expected), (
                name
            )


def test_top_label_ece_matches_definition():
    scores, labels, weights = generate_sample()
    confidence = scores.max(axis=1)
    errors = weights * ((scores.argmax(axis=1) == labels) - confidence)
    expected = np.abs(np.bincount((confidence * 10).astype(int), errors)).sum() / weights.sum()
    pred = prediction(scores, labels, weights=weights)
    assert pred.ece == pred.top_label.measure("ece") == pytest.approx(expected)


def test_two_column_ece_equals_that_of_positive_class():
    scores, labels, _ = generate_sample(class_count=2)
    assert prediction(scores, labels).ece == prediction(scores[:, 1], labels).measure("ece")


def test_ties_do_not_depend_on_column_order():
    frame = pd.DataFrame({"a": [0.4, 0.2, 0.0], "b": [0.4, 0.4, 0.0], "c": [0.2, 0.4, 1.0]})
    for columns in ("abc", "cba", "bca"):
        pred = prediction(frame[list(columns)], ["a", "c", "b"])
        assert [pred.top_k_accuracy(k) for k in (1, 2, 3, 4)] == [1 / 3, 2 / 3, 1, 1]
        assert pred.confusion_matrix().accuracy == 1 / 3


def test_lower_direction_ranks_distances():
    scores, labels, _ = generate_sample()
    pred, expected = prediction(-np.log(scores), labels, direction="lower"), prediction(scores, labels)
    assert (pred.auc, pred.top_k_accuracy()) == (expected.auc, expected.top_k_accuracy())
    assert pred.confusion_matrix() == expected.confusion_matrix()


@pytest.mark.parametrize("name", ["log_loss", "brier", "ece"])
def test_rows_that_do_not_sum_to_one_are_not_probabilities(name):
    scores, labels, _ = generate_sample()
    pred = prediction(scores / 2, labels)
    with pytest.raises(InputError, match=rf"'{name}' needs class probabilities, but a row sums to 0\.5"):
        pred.measure(name)
    assert pred.auc == prediction(scores, labels).auc
    assert name not in pred.to_dict()
    rounded = prediction(scores.round(3), labels)
    assert rounded.measure(name) == pytest.approx(prediction(scores, labels).measure(name), abs=0.01)


def test_zero_weight_rows_are_absent():
    scores = np.array([[0.7, 0.2, 0.1], [0.1, 0.5, 0.4], [0, 9, 9], [0, 0, 1]])
    pred = prediction(scores, ["a", "b", "a", "other"], levels=list("abc"), weights=[1, 1, 0, 0])
    assert pred.log_loss == pytest.approx(-np.log(0.7 * 0.5) / 2)
    assert (pred.confusion_matrix().accuracy, pred.auc) == (1, 1)


def test_one_hot_truth_matches_columns_by_name():
    scores, labels, _ = generate_sample()
    expected, names = metrics.log_loss(labels, scores), np.array(list("abcd"))
    frame, one_hot = pd.DataFrame(scores, columns=names), pd.get_dummies(names[labels])
    assert prediction(scores, np.eye(4)[labels]).log_loss == pytest.approx(expected)
    assert prediction(frame, one_hot[list("dbca")]).log_loss == pytest.approx(expected)
    assert prediction(frame, np.eye(4)[labels]).log_loss == pytest.approx(expected)
    assert prediction(scores, np.eye(4)[labels], levels=list("zyxw")).log_loss == pytest.approx(expected)
    with pytest.raises(InputError, match="evaluate_multilabel"):
        prediction(scores, np.ones_like(scores))


def test_sum_of_batches_equals_all_rows():
    scores, labels, _ = generate_sample()
    frame = pd.DataFrame(scores, columns=list("abcd"))
    names = frame.columns[labels].to_numpy()
    total = prediction(frame[:70], names[:70]) + prediction(frame[70:][list("dcab")], names[70:])
    assert total.to_dict() == prediction(frame, names).to_dict()


def test_result_is_independent_of_later_changes_to_scores():
    scores, labels, _ = generate_sample()
    expected = metrics.log_loss(labels, scores)
    frame = pd.DataFrame(scores, copy=False)
    predictions = prediction(scores, labels), prediction(frame, labels)
    scores[:] = 0.25
    assert [pred.log_loss for pred in predictions] == pytest.approx([expected] * 2)


@pytest.mark.parametrize(
    ("name", "average"),
    [
        *[("auc", average) for average in ("macro", "weighted", "micro", "hand_till")],
        *[(name, None) for name in ("average_precision", "log_loss", "brier", "top_k_accuracy")],
    ],
)
def test_influence_values_match_finite_differences(name, average):
    scores, labels, weights = generate_sample(25, 3)
    tally, measure = prediction(scores, labels, weights=weights).tally, find_measure(name)

    def compute_value(change):
        design = replace(tally.design, weights=Weights(weights + change, "sampling"))
        return compute_class_score_value(measure, replace(tally, design=design), average)

    expected = [(compute_value(change) - compute_value(-change)) / 2e-6 for change in 1e-6 * np.eye(25)]
    influence = compute_class_score_influence(measure, tally, average, {})
    assert influence.estimate == pytest.approx(compute_value(0))
    assert influence.values == pytest.approx(expected, abs=1e-7)


def test_intervals_follow_study_design():
    scores, labels, _ = generate_sample()
    losses = -np.log(scores[np.arange(len(labels)), labels])
    interval = prediction(scores, labels).get_interval("log_loss")
    assert interval.standard_error == pytest.approx(losses.std(ddof=1) / len(losses) ** 0.5)
    rows = np.arange(len(labels)).repeat(3)
    clustered = prediction(scores[rows], labels[rows], clusters=rows).get_interval("log_loss")
    assert clustered.standard_error == pytest.approx(interval.standard_error)
    top_one = prediction(scores, labels).get_interval("top_k_accuracy", k=1)
    overall = confusion_matrix(scores.argmax(axis=1), labels).overall
    assert tuple(top_one) == pytest.approx((overall["AccuracyLower"], overall["AccuracyUpper"]))


@pytest.mark.parametrize("name", ["log_loss", "brier", "ece", "top_k_accuracy", "auc", "average_precision"])
def test_one_name_has_one_value_in_bootstrap_and_scorer(name):
    features, labels, _ = generate_sample()
    model = LogisticRegression().fit(features, labels)
    pred = prediction(model.predict_proba(features), labels)
    interval = bootstrap(pred, name, 100)
    assert interval.estimate == pytest.approx(pred.measure(name))
    assert interval.low < interval.estimate < interval.high
    assert abs(scorer(name)(model, features, labels)) == pytest.approx(pred.measure(name))
