"""Inputs that would pair or parse wrongly: index order, scalar wrappers and transposed tables."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pyeval import InputError, auc, confusion_matrix, mcnemar_test, prediction

LABELS = pd.Series([1, 0, 1, 0, 0, 1])
SORTED = LABELS.sort_values()


@pytest.mark.parametrize(
    "call",
    [
        lambda: confusion_matrix(SORTED, LABELS),
        lambda: confusion_matrix(SORTED.to_frame(), LABELS),
        lambda: confusion_matrix(LABELS.to_numpy(), LABELS, weights=SORTED),
        lambda: confusion_matrix(LABELS, LABELS, clusters=SORTED),
        lambda: confusion_matrix(SORTED.rename(lambda key: key // 2), LABELS.rename(lambda key: key // 2)),
        lambda: auc(SORTED, LABELS),
        lambda: prediction([SORTED], [LABELS]),
        lambda: prediction(pd.DataFrame({0: 1 - SORTED, 1: SORTED}), LABELS),
        lambda: mcnemar_test(LABELS, SORTED, LABELS),
    ],
)
def test_same_index_keys_in_another_order_raise(call):
    with pytest.raises(InputError, match=r"different orders.*Align.*arrays"):
        call()


def test_other_index_keys_pair_by_position():
    assert confusion_matrix(LABELS.rename(lambda key: key + 3), LABELS).accuracy == 1


class Tensor:
    """A zero-dimensional tensor as PyTorch defines it: sized, hashed by identity, with `item`."""

    shape = ()

    def __init__(self, value):
        self.value = value

    def __len__(self):
        raise TypeError("len() of a 0-d tensor")

    def item(self):
        return self.value


@pytest.mark.parametrize("wrap", [pa.scalar, np.array, Tensor])
def test_scalar_wrappers_are_their_values(wrap):
    matrix = confusion_matrix([wrap(label) for label in (1, 0, 0)], [wrap(label) for label in (1, 1, 0)])
    assert (matrix.levels, matrix.positive, matrix.sensitivity) == ((0, 1), 1, 0.5)
    assert auc([wrap(score) for score in (0.9, 0.2, 0.4)], [wrap(label) for label in (1, 1, 0)]) == 0.5


def test_null_arrow_scalar_is_missing():
    assert confusion_matrix(list(pa.array([1, None, 0])), [1, 1, 0], na="omit").n_omitted == 1


@pytest.mark.parametrize(
    ("reference_title", "predicted_title"),
    [
        ("y_test", "y_pred"),
        ("y_test", None),
        ("Survived", None),
        ("label", "prediction"),
        ("obs", "pred"),
        ("target", "predicted"),
        ("True label", "Predicted label"),
        ("groundTruth", "model_a"),
        ("biopsy", "yhat"),
        ("gold", "label"),
        ("Disease", "Test"),
        (None, "pred"),
        ("真实", "预测"),
    ],
)
def test_crosstab_with_reference_in_rows_raises(reference_title, predicted_title):
    reference, predicted = (
        pd.Series([1, 1, 1, 0], name=reference_title),
        pd.Series([1, 0, 0, 0], name=predicted_title),
    )
    with pytest.raises(InputError, match="transposed"):
        confusion_matrix(pd.crosstab(reference, predicted))
    assert confusion_matrix(pd.crosstab(predicted, reference)).sensitivity == 1 / 3
