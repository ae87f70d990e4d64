"""Intervals and tests against pROC, psych, caret and base R."""

import numpy as np
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import KFold

from pyeval import confusion_matrix, mcnemar_test, prediction, resamples, roc_test


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-9, atol=1e-14)


def test_delong(get_responses):
    for query, expected in get_responses("delong"):
        a, b = (prediction(query[name], query["labels"]) for name in "ab")
        interval = a.auc_interval(query["level"], "delong")
        assert_close([interval.low, interval.estimate, interval.high], expected["interval"])
        paired = roc_test(a, b, confidence_level=query["level"], method="delong")
        assert_close([paired.statistic, paired.pvalue], expected["paired"])
        assert_close(list(paired.interval), np.clip(expected["paired_interval"], -1, 1))
        unpaired = roc_test(
            a, prediction(query["other"], query["other_labels"]), paired=False, method="delong"
        )
        assert_close([unpaired.statistic, unpaired.pvalue, unpaired.df], expected["unpaired"])


def test_partial_auc(get_responses):
    for query, expected in get_responses("partial_auc"):
        pred, (high, low) = prediction(query["scores"], query["labels"]), query["range"]
        span = {"tpr": (low, high)} if query["focus"] == "sensitivity" else {"fpr": (1 - high, 1 - low)}
        assert_close([pred.partial_auc(**span), pred.partial_auc(**span, corrected=True)], expected)


def test_proportions(get_responses):
    for query, expected in get_responses("proportion"):
        cm = confusion_matrix([[query["successes"], 3], [query["trials"] - query["successes"], 4]])
        for method in ("exact", "wilson"):
            actual = cm.intervals(query["level"], method).loc["sensitivity", ["low", "high"]]
            assert_close(actual, expected[method])


def test_kappa(get_responses):
    for query, expected in get_responses("kappa"):
        actual = confusion_matrix(query["cells"]).intervals(query["level"], "wald")
        actual = actual[actual.index.get_level_values("measure").str.startswith("kappa")]
        assert_close(actual[["low", "estimate", "high"]], expected[: len(actual)])


def test_mcnemar(get_responses):
    for query, (statistic, chi_square_p, exact_p) in get_responses("mcnemar"):
        cells = np.ravel(query["cells"])
        columns = [np.repeat(labels, cells) for labels in ([1, 1, 0, 0], [1, 0, 1, 0], [1, 1, 1, 1])]
        assert_close(mcnemar_test(*columns).statistic, statistic)
        assert_close(mcnemar_test(*columns, exact=False).pvalue, chi_square_p)
        assert_close(mcnemar_test(*columns, exact=True).pvalue, exact_p)
        assert_close(mcnemar_test(*columns).pvalue, exact_p if cells[1] + cells[2] < 25 else chi_square_p)


class ColumnClassifier(ClassifierMixin, BaseEstimator):
    """Predicts what a column of X says, so that a test can set item fold's accuracy."""

    def __init__(self, column):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return X[:, self.column]


def test_differences_between_models(get_responses):
    for query, expected in get_responses("differences"):
        accuracies = np.array(query["values"])
        y = np.tile([0, 1], 20 * accuracies.shape[1])
        is_wrong = np.arange(40) >= np.rint(40 * accuracies)[..., None]
        X = (is_wrong.reshape(len(accuracies), -1) ^ y).T
        models = {str(column): ColumnClassifier(column) for column in range(len(accuracies))}
        actual = resamples(models, X, y, KFold(accuracies.shape[1]), measures=["accuracy"])
        assert_close(actual.summary(), expected["summary"])
        plain = actual.diff(test="plain")
        assert_close(plain[["estimate", "low", "high", "statistic", "df"]], expected["tests"])
        assert_close(plain["pvalue"], expected["pvalues"])
