"""Known answers: cases that other libraries get wrong, and scikit-learn where ROCR has no counterpart."""

import math
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from pyeval import InputError, auc, performance, prediction


@pytest.mark.parametrize(
    ("scores", "labels", "weights", "expected"),
    [
        ([np.inf, 2, -1, 1, 0, -np.inf], [1, 1, 1, 0, 0, 0], None, 7 / 9),
        ([1 + 2**-52, 1 + 2**-51, 1, 1], [1, 1, 0, 0], None, 1),
        ([0.1, 0.3, 0.6, 0.5, 0.7, 0.9], [1, 1, 1, 0, 0, 0], None, 1 / 9),
        ([0.8, 0.4, 0.6, 0.2], [1, 1, 0, 0], [2.5, 0.5, 1, 3], 23 / 24),
        ([0.0, -0.0], [1, 0], None, 0.5),
        ([2**53 + 1, 2**53], [1, 0], None, 1),
        ([0.5, 2**70 + 1, 2**70], [0, 1, 0], None, 1),
        (pl.Series([2**60 + 1, 2**60, None]), [1, 0, 0], None, 1),
        (pl.DataFrame({"s": [2**60 + 1, 2**60, None]}), [1, 0, 0], None, 1),
        ([Decimal(2**53 + 1), Decimal(2**53)], [1, 0], None, 1),
        ([0.9, np.nan, 0.2, 0.4, np.nan, 0.95], [1, 1, 0, 0, 1, 0], None, 2 / 3),
        ([0.2, 0.5, 0.1], [0, 0, 0], None, math.nan),
    ],
)
def test_auc(scores, labels, weights, expected):
    options = {"weights": weights, "na": "omit"}
    assert_allclose([auc(scores, labels, **options), prediction(scores, labels, **options).auc], expected)


@pytest.mark.parametrize("labels", [[1, 1, 1, 0, 0, 0], [1, 0, 0, 1, 1, 0]])
def test_ties_in_gain_and_ks(labels):
    pred = prediction([0.9, 0.5, 0.5, 0.5, 0.5, 0.1], labels)
    assert (pred.ks, pred.auc, pred.gains(2)["cumulative_capture"][1]) == pytest.approx((1 / 3, 7 / 9, 2 / 3))
    assert (pred.ks_cutoff, pred.ks_depth) == pytest.approx((0.9, 1 / 6))


def test_constant_score_average_precision_is_prevalence():
    assert prediction([0.5] * 5, [1, 0, 0, 0, 0]).average_precision == pytest.approx(0.2)


def test_one_class_gives_nan():
    pred = prediction([0.2, 0.7], ["well", "well"], positive="ill")
    assert np.isnan([pred.auc, pred.gini, pred.ks, pred.average_precision, pred.best_cutoff().cutoff]).all()


@pytest.mark.parametrize("decimals", [1, 15])
@pytest.mark.parametrize("weighted", [False, True])
def test_measures_match_scikit_learn(decimals, weighted):
    rng = np.random.default_rng(0)
    labels = rng.random(100_000) < 0.2
    margins = (rng.normal(size=len(labels)) + labels).round(decimals)
    scores, weights = 1 / (1 + np.exp(-margins)), rng.random(len(labels)) if weighted else None
    pred, columns = prediction(scores, labels, weights=weights), (labels, scores)
    expected = [
        metrics.roc_auc_score,
        metrics.average_precision_score,
        metrics.brier_score_loss,
        metrics.log_loss,
    ]
    actual = [pred.auc, pred.average_precision, pred.brier, pred.log_loss]
    assert actual == pytest.approx(
        [measure(*columns, sample_weight=weights) for measure in expected], rel=1e-9
    )
    assert auc(margins, labels, weights=weights) == pytest.approx(pred.auc, rel=1e-9)
    mcclish = metrics.roc_auc_score(*columns, max_fpr=0.2, sample_weight=weights)
    assert pred.partial_auc(fpr=(0, 0.2), corrected=True) == pytest.approx(mcclish, rel=1e-9)
    roc = performance(prediction(margins, labels, weights=weights), "tpr", "fpr")
    curve = metrics.roc_curve(labels, margins, sample_weight=weights, drop_intermediate=False)
    assert_allclose([roc.x, roc.y, roc.cutoffs], curve, rtol=1e-9)


def test_ks_and_quantile_calibration_against_scipy_and_scikit_learn():
    rng = np.random.default_rng(1)
    scores = rng.random(777)
    labels = rng.random(777) < scores
    pred = prediction(scores, labels)
    assert pred.ks == pytest.approx(stats.ks_2samp(scores[labels], scores[~labels]).statistic)
    expected = calibration_curve(labels, scores, n_bins=7, strategy="quantile")
    assert_allclose(pred.calibration(7, "quantile")[["rate", "mean_score"]].T, expected)


def test_multiclass_auc_matches_scikit_learn():
    rng = np.random.default_rng(2)
    codes = rng.choice(4, 300, p=[0.5, 0.3, 0.15, 0.05])
    scores = rng.random((300, 4)).round(1) + 0.3 * np.eye(4)[codes] + 0.1
    scores /= scores.sum(axis=1, keepdims=True)
    labels = np.array(list("abcd"))[codes]
    for average, options in (
        ("macro", ("ovr", "macro")),
        ("weighted", ("ovr", "weighted")),
        ("hand_till", ("ovo", "macro")),
    ):
        expected = metrics.roc_auc_score(labels, scores, multi_class=options[0], average=options[1])
        assert auc(scores, labels, average=average) == pytest.approx(expected)
        assert auc(
            pd.DataFrame(scores[:, ::-1], columns=list("dcba")), labels, average=average
        ) == pytest.approx(expected)
    assert prediction(scores, labels)["c"].auc == pytest.approx(
        metrics.roc_auc_score(labels == "c", scores[:, 2])
    )


def test_curve_keeps_requested_aliases():
    curve = performance(prediction([3, 2, 1], [1, 0, 1]), "prec", "rec")
    assert (list(curve.to_frame()), curve.x_label) == (["cutoff", "rec", "prec"], "Recall")


def test_run_average_standard_deviation():
    runs = prediction([[3, 2, 1], [3, 2, 1]], [[1, 0, 0], [0, 0, 1]])
    average = performance(runs, "tpr", "rpp").average()
    assert_allclose([average.y, average.y_sd], [[0, 0.5, 0.5, 1], [0, 0.5**0.5, 0.5**0.5, 0]])


@pytest.mark.parametrize("shift", [-0.5, 0])
def test_auc_peak_memory_is_at_most_twice_the_input(shift):
    rng = np.random.default_rng(3)
    scores, labels = rng.random(1_000_000) + shift, rng.integers(2, size=1_000_000)
    tracemalloc.start()
    auc(scores, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak <= 2 * scores.nbytes


PRED = prediction([2.5, 0.3, -1], [1, 0, 1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: auc([0.9, np.nan, 0.2, 0.4, None, 0.95], [1, 1, 0, 0, 1, 0]), "2 of 6 rows"),
        (lambda: auc([0.1, 0.2], ["Good", "Poor"]), "'Good', 'Poor'.*positive="),
        (lambda: auc([0.1, 0.2, 0.3], [0, 1, 2]), "3 classes"),
        (lambda: auc([0, 1], [0.1, 0.2]), "scores come before labels"),
        (lambda: auc(["0.1", "0.2"], [0, 1]), "must hold numbers"),
        (lambda: auc([0.1], [0, 1]), "lengths differ"),
        (lambda: auc(np.eye(3)[:, :2], [0, 1, 2]), "2 columns for 3 classes"),
        (lambda: auc(np.eye(3), ["a", "B", "c"]), "levels="),
        (lambda: PRED.brier, "from -1.0 to 2.5"),
        (lambda: PRED.calibration(), "needs probabilities"),
        (lambda: PRED.gains(0), "bins=0"),
        (lambda: PRED.plot("det"), "'roc', 'pr', 'gain'"),
        (lambda: PRED.best_cutoff("auc"), "no value at each"),
        (lambda: PRED.confusion_matrix(math.nan), "cutoff=nan"),
        (lambda: PRED.partial_auc(fpr=(0.5, 0.2)), "not a range"),
        (lambda: performance(PRED, "mwp"), "not a known measure.*aucpr"),
        (lambda: performance(PRED, "cost", costfn=5), "'cost_fp', 'cost_fn'"),
        (lambda: performance(PRED, "tpr", "auc"), "against another measure"),
        (lambda: performance(PRED, "tpr").value, "is a curve"),
    ],
)
def test_invalid_input_raises_with_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_calibration_bin_of_tiny_probabilities_keeps_precision():
    bins = prediction([1e-60, 3e-60, 0.5, 0.7], [0, 0, 1, 1]).calibration(2, "quantile")
    assert_allclose(bins["mean_score"], [2e-60, 0.6])


def test_ks_cutoff_ignores_weight_scale():
    scores, labels, weights = [0.4, 0.1, 0.1, 0.2, 0.4], [0, 1, 0, 1, 1], np.array([2, 2, 2, 1, 2])
    assert [prediction(scores, labels, weights=weights * k).ks_cutoff for k in (1, 0.1)] == [0.4, 0.4]
