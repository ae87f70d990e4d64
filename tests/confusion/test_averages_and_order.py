"""Averages over classes, and the order and spacing of ordinal classes."""

import math

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics

from pyeval import InputError, auc, confusion_matrix

GRADES = ["poor", "fair", "good", "excellent"]
PREDICTED, REFERENCE = np.array([0, 1, 1, 3, 2, 0, 3, 2]), np.array([0, 1, 2, 3, 1, 1, 2, 2])
TEXT = [np.array(GRADES)[codes] for codes in (PREDICTED, REFERENCE)]


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda labels: pd.Series(labels, dtype="category"),
        lambda labels: pa.array(labels).dictionary_encode(),
    ],
    ids=["text", "alphabetical categorical", "dictionary in order of appearance"],
)
def test_ordinal_measure_without_known_order_raises(convert):
    matrix = confusion_matrix(*map(convert, TEXT))
    assert not {"kappa_linear", "kappa_quadratic"} & set(matrix.intervals().index.get_level_values(0))
    for unordered in (matrix, matrix + matrix, confusion_matrix(pd.crosstab(*TEXT))):
        with pytest.raises(InputError, match="levels="):
            unordered.measure("qwk")


@pytest.mark.parametrize(
    "matrix",
    [
        confusion_matrix(*TEXT, levels=GRADES),
        confusion_matrix(TEXT[0], pd.Categorical(TEXT[1], GRADES)),
        confusion_matrix(TEXT[0], pl.Series(TEXT[1], dtype=pl.Enum(GRADES))),
        confusion_matrix(pd.crosstab(*TEXT), levels=GRADES),
        confusion_matrix(metrics.confusion_matrix(REFERENCE, PREDICTED).T),
        confusion_matrix(PREDICTED**3, REFERENCE**3, levels=[0, 1, 8, 27]),
    ],
)
def test_ordinal_measure_uses_declared_positions(matrix):
    expected = metrics.cohen_kappa_score(REFERENCE, PREDICTED, weights="quadratic")
    assert [matrix.measure("qwk"), (matrix + matrix).measure("qwk")] == pytest.approx([expected] * 2)


@pytest.mark.parametrize("weights", ["linear", "quadratic"])
@pytest.mark.parametrize("grades", [(1, 2, 5), (2, 9, 10)])
def test_numeric_grades_are_spaced_by_value(grades, weights):
    predicted, reference = np.array(grades)[[[0, 1, 1, 2, 2, 0, 1, 2], [0, 1, 2, 2, 1, 0, 0, 2]]]
    expected = metrics.cohen_kappa_score(reference, predicted, weights=weights, labels=range(11))
    for matrix in (
        confusion_matrix(predicted, reference),
        confusion_matrix(predicted.astype(str), reference.astype(str)),
        confusion_matrix(pd.crosstab(predicted, reference)),
    ):
        assert matrix.measure(f"kappa_{weights}") == pytest.approx(expected)
        assert matrix.intervals().loc[f"kappa_{weights}", "estimate"].item() == pytest.approx(expected)


@pytest.mark.parametrize("average", ["macro", "weighted", "hand_till"])
def test_multiclass_auc_ignores_class_without_rows(average):
    scores = [[0.7, 0.2, 0.1], [0.2, 0.7, 0.1], [0.6, 0.3, 0.1]]
    assert auc(scores, list("aba"), levels=list("abc"), average=average) == 1


def test_weighted_recall_with_predicted_only_class_is_accuracy():
    assert confusion_matrix(list("acbba"), list("aabbb")).measure("recall", "weighted") == pytest.approx(
        3 / 5
    )


@pytest.mark.parametrize("average", ["macro", "weighted"])
@pytest.mark.parametrize("zero_division", [0, 1])
def test_zero_division_matches_scikit_learn(average, zero_division):
    predicted, reference = list("aabbd"), list("abbca")
    matrix = confusion_matrix(predicted, reference)
    expected = metrics.precision_score(reference, predicted, average=average, zero_division=zero_division)
    assert matrix.measure("precision", average, zero_division=zero_division) == pytest.approx(expected)
    assert math.isnan(matrix.measure("precision", average))


def test_attributes_equal_registered_measures():
    matrix = confusion_matrix(list("aab"), list("abc"))
    assert matrix.f1.tolist() == [2 / 3, 0, 0]
    assert matrix.by_class["F1"].isna().tolist() == [False, True, True]
    # Bayes' rule, which caret uses, is undefined without negatives.
    assert confusion_matrix([1, 1, 0], [1, 1, 1]).pos_pred_value == 1
