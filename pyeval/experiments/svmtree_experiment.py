"""The experiment of Huang and Wei (2019): compare the trees as the imbalance of a corpus increases."""

import time
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.svm import LinearSVC

from pyeval.core.arrays import Array
from pyeval.core.errors import InputError
from pyeval.core.labels import Label
from pyeval.experiments.paper_features import PaperFeatures
from pyeval.results.confusion_builder import confusion_matrix
from svmtree import SVMTreeClassifier

# The paper does not state whether it thinned its test rows.
PROTOCOLS = ("training rows thinned", "corpus thinned")
RANDOM_SHARES = range(50, 91, 5)
MODELS = ("complete", "complete, shuffled", "paper's tree", "default tree", "one-vs-rest")
_TEST_FRACTION = 0.25


def draw_imbalanced_split(codes: Array, protocol: str, random_share: int, seed: int) -> tuple[Array, Array]:
    """Return the training and test indexes. Each class loses a uniform random 0 to `random_share` percent.

    A seed gives the same draws at every `random_share`, so only the imbalance changes along a chart's line.
    """
    rng = np.random.default_rng(seed)
    shuffled = rng.permutation(len(codes))
    kept_fractions = 1 - random_share / 100 * rng.random(codes.max() + 1)
    is_train, is_test = np.zeros((2, len(codes)), dtype=bool)
    for code, kept_fraction in enumerate(kept_fractions):
        rows = shuffled[codes[shuffled] == code]
        corpus_fraction, train_fraction = (
            (kept_fraction, 1) if protocol == "corpus thinned" else (1, kept_fraction)
        )
        rows = _take_fraction(rows, corpus_fraction)
        test, train = np.split(rows, [round(len(rows) * _TEST_FRACTION)])
        is_test[test] = is_train[_take_fraction(train, train_fraction)] = True
    if not is_test.any():
        raise InputError("The classes are too small to thin and still hold out a quarter. Give more texts.")
    return np.flatnonzero(is_train), np.flatnonzero(is_test)


def run_experiment(
    texts: Sequence[str], labels: Sequence[Label], seeds: Sequence[int]
) -> Iterator[dict[str, object]]:
    """Yield one record for each seed, protocol, random share and model."""
    features = PaperFeatures(texts)
    classes, codes = np.unique(np.array(labels, dtype=object), return_inverse=True)
    for seed, protocol, random_share in product(seeds, PROTOCOLS, RANDOM_SHARES):
        train, test = draw_imbalanced_split(codes, protocol, random_share, seed)
        X_train, X_test = features.vectorize_split(train, test)
        # The baseline's shape follows the order of the labels, which the paper does not give.
        shuffled = np.random.default_rng([seed, 1]).permutation(len(classes))[codes]
        models = [
            (SVMTreeClassifier(method="complete", random_state=seed), codes),
            (SVMTreeClassifier(method="complete", random_state=seed), shuffled),
            (SVMTreeClassifier(method="balanced", random_state=seed), codes),
            (SVMTreeClassifier(random_state=seed), codes),
            (LinearSVC(class_weight="balanced", random_state=seed), codes),
        ]
        split: dict[str, object] = {
            "protocol": protocol,
            "random_share": random_share,
            "seed": seed,
            "n_train": len(train),
            "n_test": len(test),
        }
        for name, (model, y) in zip(MODELS, models, strict=True):
            yield split | {"model": name} | _measure_model(model, X_train, y[train], X_test, y[test])


def _measure_model(
    model: BaseEstimator, X_train: sparse.csr_matrix, y_train: Array, X_test: sparse.csr_matrix, y_test: Array
) -> dict[str, float]:
    """Fit `model`, and return its measures on the test rows and its processor times."""
    start_time = time.process_time()
    model.fit(X_train, y_train)
    fit_time = time.process_time()
    predicted = model.predict(X_test)
    end_time = time.process_time()
    matrix = confusion_matrix(predicted, y_test)
    return {
        "accuracy": matrix.accuracy,
        "kappa": matrix.kappa,
        "macro_f1": float(matrix.measure("f1", average="macro")),
        "fit_seconds": fit_time - start_time,
        "predict_seconds": end_time - fit_time,
    }


def _take_fraction(rows: Array, fraction: float) -> Array:
    return rows[: max(1, round(len(rows) * fraction))]
