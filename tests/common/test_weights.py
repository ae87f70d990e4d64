"""The declared type of weights, and sums of weighted batches."""

import numpy as np
import pytest
from scipy import stats

from pyeval import InputError, bootstrap, confusion_matrix, mcnemar_test, prediction, roc_test

RNG = np.random.default_rng(0)
REFERENCE = RNG.integers(2, size=80)
SCORES = (RNG.random(80) * 0.7 + 0.3 * REFERENCE).round(2)
PREDICTED = (SCORES >= 0.5) * 1
AMOUNTS = RNG.integers(1000, 9000, size=80)
MATRIX, PREDICTION = (
    confusion_matrix(PREDICTED, REFERENCE, weights=AMOUNTS),
    prediction(SCORES, REFERENCE, weights=AMOUNTS),
)


@pytest.mark.parametrize(
    "call",
    [
        lambda: str(MATRIX),
        lambda: MATRIX.overall,
        MATRIX.intervals,
        MATRIX.to_dict,
        MATRIX.to_frame,
        PREDICTION.auc_interval,
        PREDICTION.calibration,
        lambda: PREDICTION.confusion_matrix(0.5).overall,
        lambda: (MATRIX + MATRIX).overall,
        lambda: bootstrap(PREDICTION, "auc"),
        lambda: bootstrap(MATRIX, "f1"),
        lambda: roc_test(PREDICTION, PREDICTION),
        lambda: mcnemar_test(PREDICTED, REFERENCE, REFERENCE, weights=AMOUNTS),
    ],
)
def test_interval_with_undeclared_integer_weights_raises(call):
    with pytest.raises(InputError, match=r"weight_type='frequency'.*weight_type='sampling'"):
        call()


def test_estimates_and_repr_need_no_weight_type():
    assert MATRIX.accuracy == pytest.approx(np.average(PREDICTED == REFERENCE, weights=AMOUNTS))
    assert MATRIX == MATRIX
    assert all("weight_type" in text for text in (repr(MATRIX), MATRIX._repr_html_()))
    assert f"80 rows, total weight {AMOUNTS.sum():,}" in repr(PREDICTION)
    assert (MATRIX.row_count, MATRIX.n) == (80, AMOUNTS.sum())


def test_binary_weights_select_rows():
    mask = np.arange(80) % 3 > 0
    overall = confusion_matrix(PREDICTED, REFERENCE, weights=mask * 1).overall
    expected = stats.binomtest(int((PREDICTED == REFERENCE)[mask].sum()), int(mask.sum())).proportion_ci()
    assert overall[["AccuracyLower", "AccuracyUpper"]].tolist() == pytest.approx(list(expected))


def test_sampling_interval_does_not_depend_on_weight_scale():
    integer = prediction(SCORES, REFERENCE, weights=AMOUNTS, weight_type="sampling").auc_interval()
    assert tuple(integer) == pytest.approx(
        tuple(prediction(SCORES, REFERENCE, weights=AMOUNTS / 7001).auc_interval())
    )
    assert integer.high - integer.low > 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": AMOUNTS / 7001, "weight_type": "frequency"}, "needs whole numbers"),
        ({"weights": AMOUNTS, "weight_type": "survey"}, "weight_type='survey'"),
        ({"weight_type": "sampling"}, "weights=, which is not given"),
        ({"clusters": [None, *range(79)]}, "1 in clusters"),
    ],
)
def test_invalid_design_raises(options, message):
    with pytest.raises(InputError, match=message):
        confusion_matrix(PREDICTED, REFERENCE, **options)


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"weights": AMOUNTS % 4, "weight_type": "frequency"},
        # The first batch's weights are whole, so only the sum shows that they are sampling weights.
        {"weights": np.where(np.arange(80) < 30, AMOUNTS, AMOUNTS / 7)},
        {"weights": AMOUNTS / 7, "clusters": np.arange(80) % 20, "strata": np.arange(80) % 2},
    ],
    ids=["none", "frequency", "sampling", "clustered"],
)
def test_sum_of_batches_equals_one_pass(design):
    def select(rows):
        return {name: value if isinstance(value, str) else value[rows] for name, value in design.items()}

    batches = [slice(30), slice(30, None)]
    matrix = sum(confusion_matrix(PREDICTED[rows], REFERENCE[rows], **select(rows)) for rows in batches)
    expected_matrix = confusion_matrix(PREDICTED, REFERENCE, **design)
    np.testing.assert_allclose(matrix.intervals(), expected_matrix.intervals(), rtol=1e-7)
    total = sum(prediction(SCORES[rows], REFERENCE[rows], **select(rows)) for rows in batches)
    expected = prediction(SCORES, REFERENCE, **design)
    assert (matrix.row_count, total.row_count) == (expected.row_count,) * 2
    assert (total.auc, *total.auc_interval()) == pytest.approx((expected.auc, *expected.auc_interval()))
    np.testing.assert_allclose(
        total.confusion_matrix(0.5).intervals(), expected_matrix.intervals(), rtol=1e-7
    )


def test_sum_of_frequency_and_sampling_weights_raises():
    first, second = (
        confusion_matrix(PREDICTED, REFERENCE, weights=AMOUNTS, weight_type=name)
        for name in ("frequency", "sampling")
    )
    with pytest.raises(InputError, match="same type"):
        first + second
