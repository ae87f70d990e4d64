"""Known answers: cases that other libraries get wrong, the tutorial's formulas, and scikit-learn."""

import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from pyeval import confusion_matrix, datasets


def test_rocr_simple_matches_tutorial():
    scores, labels = datasets.rocr_simple()
    cm = confusion_matrix((scores >= 0.5) * 1, labels)
    assert cm.table.to_numpy().tolist() == [[91, 14], [16, 79]]
    assert cm.overall.round(4).tolist() == [0.85, 0.6989, 0.7928, 0.8965, 0.535, 0, 0.8551]


def test_measure_aliases_match_tutorial_formulas():
    tp, fp, fn, tn = 79, 16, 14, 91
    p, n = tp + fn, fp + tn
    expected = {
        "Accuracy": (tp + tn) / (p + n),
        "Error Rate": (fp + fn) / (p + n),
        "False Positive Rate = Fallout": fp / n,
        "True Positive Rate = Recall = Sensitivity": tp / p,
        "False Negative Rate = Miss": fn / p,
        "True Negative Rate = Specificity": tn / n,
        "Positive Predictive Value = Precision": tp / (tp + fp),
        "Negative Predictive Value": tn / (tn + fn),
        "Prediction-conditioned Fallout": fp / (tp + fp),
        "Prediction-conditioned Miss": fn / (tn + fn),
        "Rate of Positive Predictions = Detection Prevalence": (tp + fp) / (p + n),
        "Rate of Negative Predictions": (tn + fn) / (p + n),
        "Prevalence": p / (p + n),
        "Detection Rate": tp / (p + n),
        "Balanced Accuracy": (tp / p + tn / n) / 2,
        "youden": tp / p + tn / n - 1,
        "g_mean": math.sqrt(tp / p * tn / n),
        "LR+": (tp / p) / (fp / n),
        "LR-": (fn / p) / (tn / n),
        "dor": tp * tn / (fp * fn),
    }
    cm = confusion_matrix([[tp, fp], [fn, tn]])
    for names, value in expected.items():
        assert [cm.measure(name) for name in names.split(" = ")] == pytest.approx(
            [value] * len(names.split(" = "))
        )


@pytest.mark.parametrize("class_count", [2, 3, 9])
def test_measures_match_scikit_learn(class_count):
    rng = np.random.default_rng(class_count)
    truth, weights = rng.integers(class_count, size=400), rng.random(400)
    predicted = np.where(rng.random(400) < 0.5, truth, rng.integers(class_count, size=400))
    cm, columns = confusion_matrix(predicted, truth, weights=weights), (truth, predicted)
    assert cm.measure("mcc") == pytest.approx(metrics.matthews_corrcoef(*columns, sample_weight=weights))
    for name in ("linear", "quadratic"):
        expected = metrics.cohen_kappa_score(*columns, weights=name, sample_weight=weights)
        assert cm.measure(f"kappa_{name}") == pytest.approx(expected)
    for average in ("macro", "micro", "weighted"):
        expected = metrics.precision_recall_fscore_support(
            *columns, beta=2, average=average, sample_weight=weights
        )
        actual = [cm.measure("precision", average), cm.measure("recall", average)]
        assert [*actual, cm.measure("f_beta", average, beta=2)] == pytest.approx(expected[:3])


def test_one_is_positive_by_default():
    cm = confusion_matrix([1, 1, 0, 0, 0, 0, 0, 0, 0, 1], [1, 1, 1, 1, 0, 0, 0, 0, 0, 0])
    assert (cm.positive, cm.sensitivity, cm.specificity) == (1, 1 / 2, 5 / 6)
    assert_allclose(cm.overall, [0.7, 0.3478261, 0.3475471, 0.9332605, 0.6, 0.3822806, 1], atol=1e-7)


def test_predicted_only_class_is_a_level():
    cm = confusion_matrix(list("acbba"), list("aabbb"))
    assert (cm.table.shape, cm.accuracy, cm.kappa) == ((3, 3), 0.6, pytest.approx(1 / 3))
    assert_allclose(cm.by_class.loc["c", ["Sensitivity", "Specificity", "Precision"]], [np.nan, 0.8, 0])
    assert math.isnan(cm.measure("recall", "macro"))


def test_unpredicted_class_has_zero_f1():
    cm = confusion_matrix(list("aaabbbaa"), list("aaaabbbc"), levels=list("abcd"))
    assert cm.measure("f1", average="macro") == pytest.approx(4 / 9)
    assert math.isnan(cm.by_class.loc["c", "F1"])


def test_one_class_present():
    cm = confusion_matrix([0, 0, 0], [0, 0, 0])
    assert cm.table.shape == (2, 2)
    assert_allclose(cm.overall.iloc[:4], [1, np.nan, 0.2924018, 1], atol=1e-7)


def test_large_counts_do_not_overflow():
    cm = confusion_matrix(np.array([[60000, 10000], [20000, 70000]]) * 20_000)
    assert_allclose(cm.overall.iloc[:4], [0.8125, 0.625, 0.8124864762, 0.8125135233], rtol=0, atol=1e-10)
    assert cm.measure("mcc") == pytest.approx(0.6299407883, abs=1e-10)
    assert "1200000000  200000000" in str(cm)


def test_table_of_fractions_has_estimates_but_no_tests():
    cm = confusion_matrix([[2.5, 1], [0.5, 3]])
    assert_allclose(cm.overall, [11 / 14, 4 / 7, np.nan, np.nan, 4 / 7, np.nan, np.nan])


def test_prevalence_changes_only_the_predictive_values():
    cm = confusion_matrix([[79, 16], [14, 91]], prevalence=0.01)
    assert [cm.measure(name) for name in ("ppv", "precision")] == pytest.approx([0.05427, 0.83158], abs=1e-5)


def test_report_with_1000_classes():
    truth = np.arange(5000) % 1000
    cm = confusion_matrix(np.where(np.arange(5000) < 1000, (truth + 1) % 1000, truth), truth)
    assert (cm.accuracy, cm.measure("f1", "macro")) == pytest.approx((0.8, 0.8))
    assert str(cm).count("Class: ") == 1000


def test_integer_labels_need_constant_memory(monkeypatch):
    # Each thread has its own buffers.
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    data, reference = np.random.default_rng(0).integers(20, size=(2, 2_000_000))
    tracemalloc.start()
    confusion_matrix(data, reference)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_500_000
