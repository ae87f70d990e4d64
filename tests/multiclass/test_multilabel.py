import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics

from pyeval import InputError, evaluate_multilabel

LABELS = list("abcde")
AVERAGES = [None, "micro", "macro", "weighted", "samples"]
SKLEARN_METRICS = {
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "jaccard": metrics.jaccard_score,
}


def generate_sample(row_count=80):
    rng = np.random.default_rng(3)
    reference = rng.random((row_count, len(LABELS))) < [0.1, 0.2, 0.3, 0.5, 0.4]
    scores = ((reference + 2 * rng.random(reference.shape)) / 3).round(1)
    return scores, reference, rng.random(row_count) * (rng.random(row_count) < 0.9)


def to_label_sets(matrix):
    return [[label for label, flag in zip(LABELS, row, strict=True) if flag] for row in matrix]


CONTAINERS = {
    "array": lambda matrix: matrix.astype(np.int64),
    "floats": lambda matrix: np.asfortranarray(matrix, dtype=np.float32),
    "lists": lambda matrix: matrix.astype(int).tolist(),
    "csr": sparse.csr_matrix,
    "coo": lambda matrix: sparse.coo_array(matrix.astype(int)),
    "sets": lambda matrix: list(map(set, to_label_sets(matrix))),
    "repeats": lambda matrix: [labels[::-1] + labels for labels in to_label_sets(matrix)],
    "pandas_lists": lambda matrix: pd.Series(to_label_sets(matrix)),
    "polars_lists": lambda matrix: pl.Series(to_label_sets(matrix), dtype=pl.List(pl.String)),
    "reversed_frame": lambda matrix: pd.DataFrame(matrix, columns=LABELS)[LABELS[::-1]],
    "polars_frame": lambda matrix: pl.DataFrame(matrix, schema=LABELS),
}


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_label_measures_match_sklearn(convert, is_weighted):
    scores, reference, weights = generate_sample()
    predicted, weights = scores >= 0.6, weights if is_weighted else None
    predicted[:, 0] = reference[:, 0] = predicted[:, 1] = False
    result = evaluate_multilabel(convert(predicted), convert(reference), weights=weights)
    for name, metric in SKLEARN_METRICS.items():
        for average in AVERAGES:
            for zero_division in (0, 1):
                options = {"average": average, "zero_division": zero_division}
                expected = metric(reference, predicted, sample_weight=weights, **options)
                assert np.asarray(result.measure(name, **options)) == pytest.approx(expected), (name, options)
    for average in AVERAGES[1:]:
        expected = metrics.f1_score(
            reference, predicted, sample_weight=weights, average=average, zero_division=np.nan
        )
        assert result.measure("f1", average) == pytest.approx(expected)
    assert np.isnan(result.measure("precision", "macro"))
    assert result.measure("hamming_loss") == pytest.approx(
        metrics.hamming_loss(reference, predicted, sample_weight=weights)
    )
    expected = metrics.accuracy_score(reference, predicted, sample_weight=weights)
    assert result.subset_accuracy == result.measure("accuracy") == pytest.approx(expected)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("average", AVERAGES)
def test_score_measures_match_sklearn(average, is_weighted):
    scores, reference, weights = generate_sample()
    has_both = reference.any(axis=1) & ~reference.all(axis=1)
    scores, reference, weights = (
        scores[has_both],
        reference[has_both],
        weights[has_both] if is_weighted else None,
    )
    result = evaluate_multilabel(scores, reference, weights=weights)
    for name, metric in {"auc": metrics.roc_auc_score, "ap": metrics.average_precision_score}.items():
        expected = metric(reference, scores, average=average, sample_weight=weights)
        assert np.asarray(result.measure(name, average)) == pytest.approx(expected)
    expected = metrics.f1_score(
        reference, scores >= 0.5, average=average, sample_weight=weights, zero_division=0
    )
    assert np.asarray(result.measure("f1", average)) == pytest.approx(expected)


def test_samples_average_precision_is_label_ranking_average_precision():
    scores, reference, _ = generate_sample()
    actual = evaluate_multilabel(scores, reference).measure("average_precision", "samples", zero_division=1)
    assert actual == pytest.approx(metrics.label_ranking_average_precision_score(reference, scores))


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("other", ["array", "sets", "polars_frame"])
def test_containers_give_same_counts(container, other):
    scores, reference, _ = generate_sample()
    result = evaluate_multilabel(
        CONTAINERS[container](scores >= 0.5), CONTAINERS[other](reference), levels=LABELS
    )
    expected = metrics.multilabel_confusion_matrix(reference, scores >= 0.5).reshape(-1, 4)
    assert result.to_frame()[["tn", "fp", "fn", "tp"]].to_numpy().tolist() == expected.tolist()


def test_frames_match_columns_by_name():
    reference = pd.DataFrame({"a": [1, 0, 1], "b": [0, 1, 1]})
    assert evaluate_multilabel(reference[["b", "a"]], reference).subset_accuracy == 1
    with pytest.raises(InputError, match=r"columns of data \('a', 'c'\)"):
        evaluate_multilabel(reference.set_axis(["a", "c"], axis=1), reference)


def test_integer_lists_are_label_sets_unless_all_zero_or_one():
    result = evaluate_multilabel([[0, 2], [1, 2]], [[2, 0], [1, 3]])
    assert (result.levels, result.subset_accuracy) == ((0, 1, 2, 3), 0.5)


def test_missing_values_raise_or_are_omitted():
    for data in (
        [{0}, None, {1}],
        [{0}, {None}, {1}],
        np.array([[1, 0], [np.nan, 0], [0, 1]]),
        [[1, 0], [None, 0], [0, 1]],
        [[1, 0], None, [0, 1]],
    ):
        with pytest.raises(InputError, match="1 of 3 rows have a missing value"):
            evaluate_multilabel(data, [{0}, {0}, {0}])
        result = evaluate_multilabel(data, [{0}, {0}, {0}], na="omit")
        assert (result.n_omitted, result.row_count, result.subset_accuracy) == (1, 2, 0.5)


@pytest.mark.parametrize(
    ("data", "reference", "message"),
    [
        (["ab", "a"], [{"a"}, {"b"}], "not a set of labels"),
        (np.array([0, 1]), np.array([0, 1]), "not a set of labels"),
        ([{"a"}], [{"a"}, {"b"}], "lengths differ"),
        (np.eye(2), np.ones((2, 3)), "3 labels"),
        (np.eye(2), np.full((2, 2), 0.3), "model output first"),
        (np.eye(2), [{"a"}, {"b"}], "levels="),
        ([{"1"}, {"2"}], [{1}, {2}], "types of the labels differ"),
        ([set()], [set()], "No row has a label"),
        ([], [], "empty"),
    ],
)
def test_invalid_inputs_raise(data, reference, message):
    with pytest.raises(InputError, match=message):
        evaluate_multilabel(data, reference)


def test_logits_need_cutoff_only_for_label_measures():
    logits, reference = np.array([[2.0, -1], [-3, 0.2]]), np.eye(2)
    result = evaluate_multilabel(logits, reference)
    assert result.to_frame().to_dict("list") == {"auc": [1, 1], "average_precision": [1, 1]}
    with pytest.raises(InputError, match="cutoff="):
        result.measure("f1")
    assert evaluate_multilabel(logits, reference, cutoff=0).subset_accuracy == 1
    with pytest.raises(InputError, match="needs scores"):
        evaluate_multilabel(reference, reference).measure("auc")


def test_result_is_independent_of_inputs_and_has_every_view():
    data, reference = np.array([[True, True], [False, True]]), np.eye(2, dtype=bool)
    result = pickle.loads(pickle.dumps(evaluate_multilabel(data, reference, levels=["x", "y"])))
    data[:] = False
    assert "Hamming loss : 0.2500" in str(result)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["averages"]["micro"]["f1"] == 0.8
    assert [label.get_text() for label in result.plot().get_yticklabels()] == ["y", "x"]
