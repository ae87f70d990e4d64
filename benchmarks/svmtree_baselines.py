"""Compare the default SVM tree with baselines from raw text, over five test splits, in processor time.

    scripts/benchmark svmtree_baselines CORPUS.parquet... [--cache DIRECTORY]

fastText is included if it is installed (`pip install fasttext-community`).
"""

import argparse
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score, log_loss
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.svm import LinearSVC
lazy import fasttext

from benchmarks.runner import BenchmarkCase, print_benchmarks
from benchmarks.svmtree_splits import TEST_SPLIT_COUNT, Split, assign_folds, generate_test_splits, read_corpus
from svmtree import SVMTreeClassifier, text_vectorizer

type Record = dict[str, float]

_CHINESE = re.compile("[\u4e00-\u9fff]")
_THAI = re.compile("[\u0e00-\u0e7f]")
_FASTTEXT_TOKEN = re.compile("[\u4e00-\u9fff\u0e00-\u0e7f]|[^\\W\u4e00-\u9fff\u0e00-\u0e7f]+|\\S")
_TEST_TO_TRAIN_RATIO = 1 / 9
_CALIBRATION_BIN_COUNT = 10


def build_early_stopping_svc() -> LinearSVC:
    """Return one-vs-rest with the solver settings of the tree."""
    return LinearSVC(C=0.6, tol=1, dual=True, class_weight="balanced", random_state=0)


def measure_tree(split: Split) -> dict[str, Record]:
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier())
    record = _measure_pipeline(model, split)
    return {"Tree": record | _measure_calibration(model, split)}


def measure_rich_svc(split: Split) -> dict[str, Record]:
    """Measure word and character TF-IDF with `LinearSVC`, at its default settings and at the tree's."""
    character_range = (1, 2) if _is_written_in(_CHINESE, split) else (2, 4)
    features = make_union(
        TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2)),
        TfidfVectorizer(sublinear_tf=True, analyzer="char_wb", ngram_range=character_range),
    )
    start = time.process_time()
    X_train, X_test = features.fit_transform(split.train_texts), features.transform(split.test_texts)
    feature_seconds = time.process_time() - start
    records = {}
    classifiers = {
        "Rich SVC": LinearSVC(class_weight="balanced", random_state=0),
        "Rich SVC, equal settings": build_early_stopping_svc(),
    }
    for name, classifier in classifiers.items():
        start = time.process_time()
        predicted = classifier.fit(X_train, split.train_labels).predict(X_test)
        records[name] = _score(predicted, split, feature_seconds + time.process_time() - start)
    return records


def measure_svc_on_tree_features(split: Split) -> dict[str, Record]:
    """Measure what the tree adds to `text_vectorizer()`. The time excludes the calibration by 5 folds."""
    record = _measure_pipeline(make_pipeline(text_vectorizer(), build_early_stopping_svc()), split)
    calibrated = CalibratedClassifierCV(build_early_stopping_svc(), method="temperature", ensemble=False)
    model = make_pipeline(text_vectorizer(), calibrated).fit(split.train_texts, split.train_labels)
    return {"SVC, equal settings and features": record | _measure_calibration(model, split)}


def measure_fasttext(split: Split) -> dict[str, Record]:
    """Measure fastText on words and pairs. Each Chinese or Thai character is a word; Thai uses 4-grams."""
    start = time.process_time()
    train_lines, test_lines = (
        [" ".join(_FASTTEXT_TOKEN.findall(text.lower())) for text in texts]
        for texts in (split.train_texts, split.test_texts)
    )
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "train.txt")
        rows = zip(split.train_labels, train_lines, strict=True)
        path.write_text("".join(f"__label__{label} {line}\n" for label, line in rows), "utf-8")
        ngram_length = 4 if _is_written_in(_THAI, split) else 2
        model = fasttext.train_supervised(
            str(path), epoch=25, lr=0.5, dim=50, wordNgrams=ngram_length, bucket=500_000, thread=1, verbose=0
        )
    predicted = [int(labels[0].removeprefix("__label__")) for labels in model.predict(test_lines)[0]]
    return {"fastText": _score(np.array(predicted), split, time.process_time() - start)}


def build_fit_cases(paths: Sequence[Path]) -> Iterator[BenchmarkCase]:
    """Time the fit alone against the default `LinearSVC`, on the tree's features of the first split."""
    for name, corpus in _generate_corpora(paths):
        split = next(generate_test_splits(corpus))
        data = text_vectorizer().fit_transform(split.train_texts), split.train_labels

        def fit_model(model: BaseEstimator, data: tuple[object, object] = data) -> None:
            model.fit(*data)

        peers = {"one-vs-rest": partial(fit_model, LinearSVC(class_weight="balanced", random_state=0))}
        yield BenchmarkCase(f"SVM tree fit, {name}", partial(fit_model, SVMTreeClassifier()), peers, 2)


def print_table(paths: Sequence[Path], cache_directory: Path | None = None) -> None:
    """Print a Markdown table of means over the splits. `cache_directory` stores the baselines' results."""
    baselines = [measure_rich_svc, measure_svc_on_tree_features]
    if find_spec("fasttext"):
        baselines.append(measure_fasttext)
    functions: list[Callable[[Split], dict[str, Record]]] = [
        measure_tree,
        *map(Memory(cache_directory, verbose=0).cache, baselines),
    ]
    runs = pd.DataFrame(
        {"corpus": name, "split": index, "model": model} | record
        for name, corpus in _generate_corpora(paths)
        for index, split in enumerate(generate_test_splits(corpus))
        for function in functions
        for model, record in function(split).items()
    )
    print_runs(runs)


def print_runs(runs: pd.DataFrame) -> None:
    print(
        "| Corpus | Model | Accuracy | Tree's lead | Macro F1 | Tree's lead | Seconds | Time ratio | Log loss"
        f" | ECE |\n|---|---|{'---:|' * 8}"
    )
    for name, corpus_runs in [*runs.groupby("corpus", sort=False), ("Mean", runs)]:
        by_split = corpus_runs.groupby(["model", "split"]).mean(numeric_only=True)
        for model in runs["model"].unique():
            means, lead = by_split.loc[model].mean(), by_split.loc["Tree"] - by_split.loc[model]
            # The splits have one size, so the shortest time is the one that other processes disturbed least.
            seconds, tree_seconds = (by_split.loc[key, "seconds"].min() for key in (model, "Tree"))
            cells = [
                *(f"{means[key]:.2f} | {_format_interval(lead[key])}" for key in ("accuracy", "macro_f1")),
                f"{seconds:.2f} | {seconds / tree_seconds:.1f}",
                *("" if np.isnan(means[key]) else f"{means[key]:.3f}" for key in ("log_loss", "ece")),
            ]
            print(f"| {name} | {model} | {' | '.join(cells)} |")


def _generate_corpora(paths: Sequence[Path]) -> Iterator[tuple[str, pd.DataFrame]]:
    for path in paths:
        yield path.stem, read_corpus(path)
    if not paths:
        # Words follow Zipf's law, and each of 15 classes favours 300 of them.
        rng = np.random.default_rng(0)
        labels, class_words = rng.integers(15, size=5000), rng.integers(3000, size=(15, 300))
        common = rng.zipf(1.2, size=(len(labels), 30)) % 50_000
        topical = class_words[labels[:, None], rng.integers(300, size=(len(labels), 6))]
        texts = [" ".join(map(str, words)) for words in np.hstack([common, topical])]
        yield "synthetic", assign_folds(pd.DataFrame({"text": texts, "label": labels}))


def _is_written_in(script: re.Pattern[str], split: Split) -> bool:
    sample = "".join(split.train_texts[:200])
    return len(script.findall(sample)) > len(sample) / 3


def _measure_pipeline(model: Pipeline, split: Split) -> Record:
    start = time.process_time()
    predicted = model.fit(split.train_texts, split.train_labels).predict(split.test_texts)
    return _score(predicted, split, time.process_time() - start)


def _score(predicted: np.ndarray, split: Split, seconds: float) -> Record:
    return {
        "accuracy": 100 * np.mean(predicted == split.test_labels),
        "macro_f1": 100 * f1_score(split.test_labels, predicted, average="macro"),
        "seconds": seconds,
    }


def _measure_calibration(model: Pipeline, split: Split) -> Record:
    """Return the log loss, and the expected calibration error of the largest probability."""
    probabilities = model.predict_proba(split.test_texts)
    confidence = probabilities.max(axis=1)
    is_correct = model.classes_[probabilities.argmax(axis=1)] == split.test_labels
    bins = np.minimum(confidence * _CALIBRATION_BIN_COUNT, _CALIBRATION_BIN_COUNT - 1).astype(int)
    return {
        "log_loss": log_loss(split.test_labels, probabilities, labels=model.classes_),
        "ece": np.abs(np.bincount(bins, confidence - is_correct)).sum() / len(bins),
    }


def _format_interval(differences: pd.Series) -> str:
    """Format the mean with Nadeau and Bengio's corrected 95% interval."""
    if not differences.any():
        return ""
    standard_error = differences.std() * np.sqrt(1 / TEST_SPLIT_COUNT + _TEST_TO_TRAIN_RATIO)
    low, high = stats.t.interval(0.95, TEST_SPLIT_COUNT - 1, differences.mean(), standard_error)
    return f"{differences.mean():.2f} ({low:.2f}, {high:.2f})"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpora", nargs="*", type=Path, help="Parquet files with the columns text and label")
    parser.add_argument("--cache", type=Path, help="a directory for the results of the baselines")
    options = parser.parse_args()
    print_table(options.corpora, options.cache)
    print()
    print_benchmarks(build_fit_cases(options.corpora), "")
