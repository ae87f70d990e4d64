"""The rows that tune the SVM tree and the rows that test it, which never overlap.

A corpus is shuffled once and dealt into ten stratified folds. Each of the first five is the test set of one
split, which trains on the other nine. Tuning reads only the last five, so its rows are training rows in
every split.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

TEST_SPLIT_COUNT = 5
_FOLD_COUNT = 10
# A larger corpus is sampled down to this many characters, which bounds the time of the baseline.
_MAX_CORPUS_LENGTH = 13_500_000


class Split(NamedTuple):
    train_texts: list[str]
    train_labels: NDArray[np.intp]
    test_texts: list[str]
    test_labels: NDArray[np.intp]


def read_corpus(path: Path) -> pd.DataFrame:
    """Read the columns ``text`` and ``label`` of a Parquet file, and assign each distinct text a fold."""
    return assign_folds(pd.read_parquet(path, columns=["text", "label"]))


def assign_folds(corpus: pd.DataFrame) -> pd.DataFrame:
    corpus = corpus.drop_duplicates("text").sample(frac=1, random_state=0)
    corpus = corpus[corpus["text"].str.len().cumsum() <= _MAX_CORPUS_LENGTH]
    codes = pd.factorize(corpus["label"], sort=True)[0]
    return corpus.assign(label=codes, fold=codes.argsort(kind="stable").argsort() % _FOLD_COUNT)


def generate_test_splits(corpus: pd.DataFrame) -> Iterator[Split]:
    for fold in range(TEST_SPLIT_COUNT):
        yield _split_at_fold(corpus, fold)


def generate_validation_splits(corpus: pd.DataFrame) -> Iterator[Split]:
    """Cross-validate within the folds that no test set holds."""
    tuning_rows = corpus[corpus["fold"] >= TEST_SPLIT_COUNT]
    for fold in range(TEST_SPLIT_COUNT, _FOLD_COUNT):
        yield _split_at_fold(tuning_rows, fold)


def _split_at_fold(corpus: pd.DataFrame, fold: int) -> Split:
    train, test = corpus[corpus["fold"] != fold], corpus[corpus["fold"] == fold]
    return Split(
        train["text"].tolist(), train["label"].to_numpy(), test["text"].tolist(), test["label"].to_numpy()
    )
