"""Vary each constant of `svmtree.constants` on validation splits, and print the changes as a Markdown table.

    scripts/benchmark svmtree_tuning CORPUS.parquet... [--only NAME...]

Each corpus is used whole and with thinned classes, and no test row is used.
The changes are in points, or in nats for log loss, as means over all splits.
"""

import argparse
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.decomposition import TruncatedSVD
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import train_test_split

from benchmarks.svmtree_splits import Split, generate_validation_splits, read_corpus
from svmtree import SVMTreeClassifier, constants, text_vectorizer
from svmtree.arrays import Indexes, Matrix

type FeatureSplit = tuple[Matrix, Matrix, Indexes, Indexes]

VECTORIZER_CANDIDATES = {
    "WORD_PAIR_WEIGHT": [0.5, 1.0],
    "IDEOGRAPH_PAIR_WEIGHT": [0.7, 1.4],
    "CHARACTER_NGRAM_WEIGHT": [0.3, 0.55],
    "MIN_BIGRAM_CODE_POINT": [0],
    "MAX_UNPRUNED_TERM_COUNT": [0, 1_000_000],
}
TREE_CANDIDATES = {
    "C_FACTOR": [0.3, 1.2],
    "DUAL_TOLERANCE": [0.3, 2.0],
    "INTERCEPT_SCALING": [0.3, 1.0],
    "NAIVE_BAYES_SMOOTHING": [0.01, 0.04],
    "LOG_RATIO_OFFSET": [0.1, 1.0],
    "PATH_LOSS_WEIGHT": [0, 0.1, 0.3],
    "NAIVE_BAYES_WEIGHT": [0, 0.2, 0.8],
    "RARE_CLASS_BONUS": [0, 0.2, 0.5],
    "RARE_CLASS_SIZE": [30, 300],
    "CLASS_WEIGHT_EXPONENT": [0, 1.0],
    "MIN_NEGATIVE_COUNT": [100, 1000],
    "NEGATIVE_FRACTION": [0.03, 0.125],
    "NEGATIVES_PER_POSITIVE": [1.0, 4.0],
    "CALIBRATION_FRACTION": [0.1, 0.4],
    "TEMPERATURE_EXPONENT": [0.05, 0.15],
}
# These have no effect on TF-IDF, so they are varied on dense features.
DENSE_CANDIDATES = {
    "MAX_SQUARED_ROW_NORM": [1, 5],
    "MAX_NEGATIVE_FACTOR": [1, 30],
    "SIGNED_LOG_RATIO": [0, 4],
    "PRIMAL_TOLERANCE": [0.001],
}


def vectorize_split(split: Split) -> FeatureSplit:
    vectorizer = text_vectorizer()
    X_train = vectorizer.fit_transform(split.train_texts)
    return X_train, vectorizer.transform(split.test_texts), split.train_labels, split.test_labels


def thin_classes(corpus: pd.DataFrame) -> pd.DataFrame:
    """Give the classes a long tail: each keeps from 4% to 100% of its rows."""
    rng = np.random.default_rng(0)
    kept_fractions = rng.permutation(np.geomspace(0.04, 1, corpus["label"].max() + 1))
    return corpus[rng.random(len(corpus)) < kept_fractions[corpus["label"]]]


def build_dense_splits(text_splits: Sequence[FeatureSplit]) -> list[FeatureSplit]:
    """Return LSA embeddings of some text splits, and three tables that come with scikit-learn."""
    splits = []
    for X_train, X_test, y_train, y_test in text_splits:
        svd = TruncatedSVD(100, n_iter=1, random_state=0)
        splits.append((svd.fit_transform(X_train), svd.transform(X_test), y_train, y_test))
    for load in (load_digits, load_wine, load_breast_cancer):
        X, y = load(return_X_y=True)
        splits.append(train_test_split(X, y, test_size=0.5, stratify=y, random_state=0))
    return splits


def measure_splits(splits: Sequence[FeatureSplit]) -> pd.DataFrame:
    records = []
    for X_train, X_test, y_train, y_test in splits:
        start = time.process_time()
        tree = SVMTreeClassifier().fit(X_train, y_train)
        seconds = time.process_time() - start
        probabilities = tree.predict_proba(X_test)
        predicted = tree.classes_[probabilities.argmax(axis=1)]
        is_known = np.isin(y_test, tree.classes_)
        records.append(
            {
                "accuracy": 100 * np.mean(predicted == y_test),
                "macro_f1": 100 * f1_score(y_test, predicted, average="macro"),
                "log_loss": log_loss(y_test[is_known], probabilities[is_known], labels=tree.classes_),
                "seconds": seconds,
            }
        )
    return pd.DataFrame(records)


def print_change(name: str, value: object, actual: pd.DataFrame, reference: pd.DataFrame) -> None:
    change = actual - reference
    print(
        f"| `{name}` | {getattr(constants, name)} | {value} | {change['accuracy'].mean():+.2f}"
        f" | {change['accuracy'].sem():.2f} | {change['macro_f1'].mean():+.2f}"
        f" | {change['log_loss'].mean():+.3f} | {(actual['seconds'] / reference['seconds']).median():.2f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="+", type=Path, help="Parquet files with the columns text and label")
    parser.add_argument("--folds", type=int, default=2, help="validation splits per corpus, up to 5")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="the constants to vary")
    options = parser.parse_args()
    splits = [
        split
        for corpus in map(read_corpus, options.corpora)
        for variant in (corpus, thin_classes(corpus))
        for split in islice(generate_validation_splits(variant), options.folds)
    ]
    features = [vectorize_split(split) for split in splits]
    print(
        "| Constant | Value | Candidate | Accuracy | Standard error | Macro F1 | Log loss | Fit time ratio |"
    )
    print("|---|" + "---:|" * 7)
    reference, is_dense = measure_splits(features), False
    for name, values in (VECTORIZER_CANDIDATES | TREE_CANDIDATES | DENSE_CANDIDATES).items():
        if options.only and name not in options.only:
            continue
        if name in DENSE_CANDIDATES and not is_dense:
            features, is_dense = build_dense_splits(features[:: 2 * options.folds]), True
            reference = measure_splits(features)
        for value in values:
            with patch.object(constants, name, value):
                is_stale = name in VECTORIZER_CANDIDATES
                actual = measure_splits(list(map(vectorize_split, splits)) if is_stale else features)
            print_change(name, value, actual, reference)


if __name__ == "__main__":
    main()
