"""Coverage of the 95% interval of `resamples(...).diff()`: python -m benchmarks.resamples_coverage [SAMPLES]

Ten normal features are 0.5 SD higher in the positive class. Two nearest-mean classifiers use five features
each, so their expected difference is 0 in every measure. NaN limits count as misses.
"""

import sys

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import RepeatedStratifiedKFold

from pyeval import resamples

# Rows, positives, folds and repeats.
SETTINGS = (
    (20, 10, 5, 3),
    (200, 10, 5, 1),
    (200, 10, 5, 3),
    (300, 15, 5, 3),
    (300, 15, 10, 3),
    (500, 150, 5, 3),
    (150, 50, 5, 3),
    (2000, 1000, 5, 3),
)
MEASURES = ("accuracy", "sensitivity", "f1")


class NearestMeanClassifier(ClassifierMixin, BaseEstimator):
    """Predict the class with the nearest mean in `columns`."""

    def __init__(self, columns: slice) -> None:
        self.columns = columns

    def fit(self, X: np.ndarray, y: np.ndarray) -> NearestMeanClassifier:
        self.classes_ = np.array([0, 1])
        self.means_ = np.array([X[y == label, self.columns].mean(axis=0) for label in self.classes_])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return ((X[:, None, self.columns] - self.means_) ** 2).sum(axis=2).argmin(axis=1)


def simulate_coverage(setting: tuple[int, int, int, int], sample_count: int) -> np.ndarray:
    """Return the coverage in percent, of shape (measures, tests): the default test, then the plain one."""
    row_count, positive_count, fold_count, repeat_count = setting
    rng, labels = np.random.default_rng(setting), (np.arange(row_count) < positive_count) * 1
    splitter = RepeatedStratifiedKFold(n_splits=fold_count, n_repeats=repeat_count, random_state=0)
    folds = list(splitter.split(labels, labels))
    models = {"a": NearestMeanClassifier(slice(5)), "b": NearestMeanClassifier(slice(5, 10))}
    covered = []
    for _ in range(sample_count):
        features = rng.normal(size=(row_count, 10)) + 0.5 * labels[:, None]
        result = resamples(models, features, labels, folds, measures=MEASURES, progress=False)
        covered.append([(test.low <= 0) & (test.high >= 0) for test in (result.diff(), result.diff("plain"))])
    return 100 * np.mean(covered, axis=0).T


def main() -> None:
    sample_count = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    print("| Rows | Positives | Folds x repeats | Accuracy | Sensitivity | F1 | Accuracy, plain test |")
    print("|---:|---:|---:|---:|---:|---:|---:|")
    for setting in SETTINGS:
        coverage = simulate_coverage(setting, sample_count)
        cells = " | ".join(f"{value:.1f}" for value in (*coverage[:, 0], coverage[0, 1]))
        print("| {:,} | {:,} | {} x {} |".format(*setting), cells, "|", flush=True)


if __name__ == "__main__":
    main()
