"""The rules for levels, the positive class, missing values, contingency tables and sums."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from pyeval import InputError, confusion_matrix


@pytest.mark.parametrize(
    ("labels", "levels", "positive"),
    [
        ([10, 2], (2, 10), 10),
        ([-1, 1], (-1, 1), 1),
        ([True, True], (False, True), True),
        ([1.0, 0, True], (0, 1), 1),
        (["Yes", "no"], ("no", "Yes"), "Yes"),
        (["10", "2", "1"], ("1", "10", "2"), None),
        (["B", "a", "A", "b"], ("a", "A", "b", "B"), None),
        (pd.Categorical(["x", "y"], ["y", "x"]), ("y", "x"), "y"),
        (pd.Categorical(["x", "y"], ["z", "y", "x"]), ("z", "y", "x"), None),
        (pd.Categorical([0, 1], [1, 0]), (1, 0), 1),
        (pl.Series(["x", "y"], dtype=pl.Enum(["y", "x"])), ("y", "x"), "y"),
        (pl.Series(["y", "x"], dtype=pl.Categorical), ("x", "y"), "x"),
        ([2**53, 2**53 + 1], (2**53, 2**53 + 1), 2**53 + 1),
        ([Decimal(2**53), Decimal(2**53 + 1)], (2**53, 2**53 + 1), 2**53 + 1),
        (pl.Series([2**70, 2**70 + 1], dtype=pl.Int128), (2**70, 2**70 + 1), 2**70 + 1),
        (pd.DataFrame({"y": pd.Categorical(["x", "y"], ["y", "x"])}), ("y", "x"), "y"),
        (pl.Series(["x", "y"], dtype=pl.Enum(["y", "x"])).to_frame(), ("y", "x"), "y"),
        (pa.table({"y": pd.Categorical(["x", "y"], ["y", "x"])}), ("y", "x"), "y"),
    ],
)
def test_default_levels_and_positive_class(labels, levels, positive):
    cm = confusion_matrix(labels, labels)
    assert (cm.levels, cm.positive, cm.accuracy) == (levels, positive, 1)


def test_reference_level_order_takes_precedence():
    data, reference = pd.Categorical(["a", "b"], ["a", "b"]), pd.Categorical(["a", "a"], ["b", "a"])
    assert confusion_matrix(data, reference).table.to_numpy().tolist() == [[0, 1], [0, 1]]


@pytest.mark.parametrize(("labels", "positive"), [([0, 1], "0"), (["1", "0"], 1), ([False, True], "FALSE")])
def test_positive_matches_as_a_value_or_as_text(labels, positive):
    assert confusion_matrix(labels, labels, positive).positive == labels[0]


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 0, 1],
        np.array([1, np.nan, 0, 1]),
        np.ma.array([1, 0, 0, 1], mask=[0, 1, 0, 0]),
        pd.array([1, pd.NA, 0, 1], dtype="Int8"),
        pd.array([True, pd.NA, False, True], dtype="boolean"),
        pd.Categorical([1, None, 0, 1]),
        pl.Series([1, None, 0, 1]),
        pa.array([1, None, 0, 1]),
    ],
)
def test_missing_values_are_counted(data):
    with pytest.raises(InputError, match=r'1 of 4 rows.*na="omit"'):
        confusion_matrix(data, [1, 1, 0, 0])
    cm = confusion_matrix(data, [1, 1, 0, 0], na="omit")
    assert (cm.n_omitted, cm.table.to_numpy().tolist()) == (1, [[1, 0], [1, 1]])


def test_crosstab_is_aligned_by_labels():
    frame = pd.DataFrame({"predicted": [1, 1, 0, 0, 1], "true": [1, 0, 0, 0, 1]})
    table = pd.crosstab(frame["predicted"], frame["true"])
    assert confusion_matrix(table.iloc[::-1]).by_class.equals(confusion_matrix(*frame.T.to_numpy()).by_class)
    assert confusion_matrix(table).table.index.name == "predicted"
    with pytest.raises(InputError, match="totals"):
        confusion_matrix(pd.crosstab(frame["predicted"], frame["true"], margins=True))


def test_transposed_table_raises():
    table = pd.crosstab([1, 1, 0], [1, 0, 0], rownames=["Actual"], colnames=["Predicted"])
    with pytest.raises(InputError, match="transpose"):
        confusion_matrix(table)
    cm = confusion_matrix(table.T)
    assert (cm.tp, cm.fp, cm.fn, cm.tn) == (1, 0, 1, 1)


def test_range_index_labels_are_aligned():
    table = pd.DataFrame([[50, 10], [5, 35]])
    saved = pd.read_csv(io.StringIO(",1,0\n0,10,50\n1,35,5"), index_col=0)
    for cm in map(confusion_matrix, (table[[1, 0]], table.loc[[1, 0]], saved)):
        assert (cm.positive, cm.accuracy, cm.sensitivity) == (1, 0.85, 35 / 45)


def test_mcc_with_tiny_weights_does_not_underflow():
    cm = confusion_matrix([0, 1, 1, 0], [0, 1, 0, 1], weights=[1, 3e-200, 1e-200, 1e-200])
    assert cm.measure("mcc") == pytest.approx(0.75)


def test_sum_takes_union_of_levels():
    total = confusion_matrix(["b", "c"], ["b", "b"]) + confusion_matrix(["a", None], ["b", "a"], na="omit")
    assert (total.levels, total.n_omitted) == (("a", "b", "c"), 1)
    assert total.table["b"].tolist() == [1, 1, 1]
    with pytest.raises(InputError, match="positive classes differ"):
        confusion_matrix([0, 1], [0, 1], 0) + confusion_matrix([0, 1], [0, 1])


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([0, 1], [0, 1, 1]), {}, "data has 2, reference has 3"),
        (([], []), {}, "empty"),
        (([0.2, 0.9], [0, 1]), {}, "0.2, which looks like a score"),
        (([0, 1], ["0", "1"]), {}, "types of the labels differ"),
        (([0, 1], [0, 1], "yes"), {}, "positive='yes'.*0, 1"),
        ((["a", "b"], ["a", "c"]), {"levels": ["a", "b"]}, "leaves out 'c'"),
        ((["a", "a"], ["a", "a"]), {}, "only one class"),
        ((["a", ""], ["a", "b"]), {}, "empty label"),
        (("ab", "ab"), {}, "not a column"),
        ((np.eye(3), [0, 1, 2]), {}, r"shape \(3, 3\)"),
        (([0, 1], [0, 1]), {"weights": [1, -1]}, "not negative"),
        (([0, 1], [0, 1]), {"weights": [0, 0]}, "all 0"),
        (([0, 1], [0, 1]), {"weights": [1e-90, 1e-90]}, "sum to 2e-90"),
        (([[1e19, 0], [0, 1]],), {}, "sum to 1e.19"),
        ((pd.to_datetime(["2020-01-01", "2020-01-02"]), ["a", "b"]), {}, "a date"),
        (([0, 1], [0, 1]), {"prevalence": 1.5}, "prevalence=1.5"),
        (([0, 1], [0, 1]), {"prevalence": {0: 0.5, 1: 0.9}}, "sum to 1"),
        (([0, 1], [0, 1]), {"mode": "all"}, "'sens_spec', 'prec_recall', 'everything'"),
        (([0, 1], [0, 1]), {"na": "drop"}, "'raise', 'omit'"),
        (([0, 1, 2], [0, 1, 2]), {"prevalence": {0: 0.5, 1: 0.5}}, "does not name every class"),
        (([[1, -2], [3, 4]],), {}, "holds -2"),
        (([[1, 2, 3], [4, 5, 6]],), {}, "must be square"),
        (([[1, None], [3, 4]],), {}, "1 missing cells"),
        (([0, 1, 1],), {}, "no reference"),
    ],
)
def test_invalid_input_raises_with_cause(arguments, options, message):
    with pytest.raises(InputError, match=message):
        confusion_matrix(*arguments, **options)


@pytest.mark.parametrize("labels", [np.arange(300_000), np.arange(300_000).astype(str)])
def test_too_many_classes_raise(labels):
    with pytest.raises(InputError, match="limit is 10,000 classes"):
        confusion_matrix(labels, labels)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sensitivty", {}, "not a known measure.*sensitivity"),
        ("auc", {}, "needs scores"),
        ("f_beta", {"betta": 2}, "Valid options: 'beta'"),
        ("f1", {"average": "mean"}, "'macro', 'micro', 'weighted'"),
        ("kappa", {"average": "macro"}, "whole table"),
    ],
)
def test_invalid_measure_error_lists_valid_values(name, options, message):
    with pytest.raises(InputError, match=message):
        confusion_matrix([0, 1], [0, 1]).measure(name, **options)
