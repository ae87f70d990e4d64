import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from pyeval import InputError, confusion_matrix

PREDICTED, REFERENCE = list("aaabbbbccab"), list("aaaaabbccdd")


def test_top_confusions_are_largest_first():
    frame = confusion_matrix(PREDICTED, REFERENCE).get_top_confusions(2)
    assert frame.to_dict("list") == {
        "predicted": ["b", "a"],
        "reference": ["a", "d"],
        "count": [2, 1],
        "proportion": [0.4, 0.5],
    }
    assert confusion_matrix(REFERENCE, REFERENCE).get_top_confusions().empty


def test_worst_classes_have_exact_intervals():
    frame = confusion_matrix(PREDICTED, REFERENCE).get_worst_classes(2, "recall")
    assert (frame.index.tolist(), frame["count"].tolist()) == (["d", "a"], [2, 5])
    expected = stats.binomtest(3, 5).proportion_ci()
    assert frame.loc["a", ["estimate", "low", "high"]].tolist() == pytest.approx([0.6, *expected])
    assert confusion_matrix(PREDICTED, REFERENCE).get_worst_classes(1, "fpr").index.tolist() == ["b"]


@pytest.mark.parametrize("average", ["micro", "macro", "weighted", None])
def test_averages_over_chosen_classes_match_sklearn(average):
    predicted, reference = np.random.default_rng(0).choice(list("abcde"), (2, 100))
    cm = confusion_matrix(predicted, reference)
    for name, metric in {"f1": metrics.f1_score, "jaccard": metrics.jaccard_score}.items():
        expected = metric(reference, predicted, labels=["d", "a"], average=average)
        assert np.asarray(cm.measure(name, average, classes=["d", "a"])) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "classes"), [("f1", ["z"]), ("f1", []), ("f1", "ab"), ("f1", ["a", "a"]), ("kappa", ["a"])]
)
def test_invalid_classes_raise(name, classes):
    with pytest.raises(InputError, match="classes"):
        confusion_matrix(PREDICTED, REFERENCE).measure(name, classes=classes)
