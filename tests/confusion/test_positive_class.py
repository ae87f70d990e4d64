"""The default positive class, through every container and for labels and scores alike."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import metrics

from pyeval import InputError, auc, confusion_matrix, prediction

PREDICTED = np.array([1, 1, 0, 0, 0, 0, 0, 0, 0, 1])
REFERENCE = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0])
SCORES = np.array([0.9, 0.8, 0.3, 0.45, 0.1, 0.2, 0.35, 0.4, 0.15, 0.7])
PAIRS = [
    ("no", "yes"),
    ("N", "Y"),
    ("False", "True"),
    ("f", "t"),
    ("Negative", "Positive"),
    ("NEG", "pos"),
    ("absent", "present"),
    ("否", "是"),
    ("阴性", "阳性"),
    ("0", "1"),
    ("-1", "+1"),
    ("9", "10"),
]
CONTAINERS = {
    "list": lambda labels, pair: labels.tolist(),
    "reversed categorical": lambda labels, pair: pd.Categorical(labels, pair[::-1]),
    "polars enum": lambda labels, pair: pl.Series(labels, dtype=pl.Enum(pair[::-1])),
    "arrow": lambda labels, pair: pa.array(labels).dictionary_encode(),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("pair", PAIRS, ids="/".join)
def test_polar_labels_act_as_booleans(pair, container):
    predicted, reference = (
        CONTAINERS[container](np.array(pair)[codes], pair) for codes in (PREDICTED, REFERENCE)
    )
    matrix = confusion_matrix(predicted, reference)
    assert (matrix.positive, matrix.sensitivity, matrix.specificity) == (pair[1], 2 / 4, 5 / 6)
    assert auc(SCORES, reference) == pytest.approx(metrics.roc_auc_score(REFERENCE, SCORES))


def test_polar_labels_of_a_table_act_as_booleans():
    assert confusion_matrix([[2, 1], [2, 5]], levels=["Yes", "No"]).positive == "Yes"
    assert confusion_matrix([[5, 2], [1, 2]], levels=["No", "Yes"]).sensitivity == 2 / 4


@pytest.mark.parametrize(
    ("label", "positive"),
    [(-1, 1), (0, 1), ("no", "yes"), ("NEG", "POS"), ("Absent", "Present"), ("-1", "1"), ("否", "是")],
)
def test_sample_of_negatives_has_both_levels(label, positive):
    result = prediction([0.2, 0.3], [label, label])
    assert (result.positive, result.brier) == (positive, pytest.approx((0.2**2 + 0.3**2) / 2))
    matrix = confusion_matrix([label], [label])
    assert (matrix.positive, matrix.tn) == (positive, 1)


def test_positive_names_the_absent_class_of_a_sample():
    assert confusion_matrix(["ham"], ["ham"], positive="spam").tn == 1


@pytest.mark.parametrize(("label", "positive"), [("yes", "Yes"), ("yes", "yess"), ("spam", "SPAM")])
def test_misspelled_positive_is_not_a_second_class(label, positive):
    with pytest.raises(InputError, match="not one of the classes"):
        prediction([0.2], [label], positive)


def test_tables_name_a_positive_class_that_is_only_the_first_level():
    matrix = confusion_matrix(["ham", "spam", "spam"], ["ham", "spam", "ham"])
    for table in (matrix.by_class, matrix.intervals()):
        assert "Positive class: ham" in str(table)
    assert set(matrix.to_frame()["class"].dropna()) == {"ham"}


def test_positive_with_a_third_label_is_that_class_against_the_rest():
    predicted, reference = (
        ["fail", "pass", "unsure", "fail", "pass"],
        ["fail", "fail", "fail", "pass", "pass"],
    )
    matrix = confusion_matrix(predicted, reference, positive="fail")
    assert (matrix.positive, matrix.tp, matrix.fp, matrix.fn, matrix.tn) == ("fail", 1, 1, 2, 1)
    assert (
        matrix.sensitivity
        == matrix.measure("recall")
        == matrix.intervals().loc["sensitivity", "estimate"]
        == 1 / 3
    )
    # caret ignores `positive` past two classes, and the report stays caret's.
    assert str(matrix) == str(confusion_matrix(predicted, reference))
