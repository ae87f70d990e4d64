"""Time the core calls that have a speed target."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import caretmetrics
import MLstatkit
import numpy as np
import pandas as pd
import polars as pl
import polars_ds
from numpy.typing import ArrayLike
from sklearn import metrics

import pyeval
from benchmarks.inputs import compute_report_values, compute_table_accuracy, generate_labels, generate_scores
from benchmarks.r_peers import build_r_peer
from benchmarks.runner import BenchmarkCase, discard_result, run_module, run_python
from benchmarks.worker_peers import build_worker_peer

_PRINT_REPORT = "from pyeval import confusion_matrix; print(confusion_matrix([0, 1, 1], [0, 1, 0]))"
_COUNT_CSV = """
import sys, pandas as pd
from sklearn.metrics import confusion_matrix
rows = pd.read_csv(sys.argv[1])
print(confusion_matrix(rows["truth"], rows["pred"]).T.tolist())
"""


def _build_binary_case(row_count: int, target: float) -> BenchmarkCase:
    predicted, reference = generate_labels(row_count, 2)

    def run_scikit_learn() -> tuple[float, float]:
        table = metrics.confusion_matrix(reference, predicted)
        return compute_table_accuracy(table), table[1, 1] / table[1].sum()

    def run_caretmetrics() -> tuple[float, float]:
        matrix = caretmetrics.confusion_matrix(reference, predicted, positive=1)
        return matrix.accuracy, matrix.sensitivity

    peers = {
        **build_worker_peer("rapidstats", "confusion matrix", predicted, reference),
        "scikit-learn": run_scikit_learn,
        **build_r_peer("caret", predicted, reference),
        **({"caretmetrics": run_caretmetrics} if row_count <= 100_000 else {}),
    }
    name = f"confusion matrix, {row_count:,} rows"
    return BenchmarkCase(name, lambda: compute_report_values(predicted, reference), peers, target)


def _build_multiclass_case(
    kind: str, predicted: ArrayLike, reference: ArrayLike, target: float
) -> BenchmarkCase:
    def run_polars() -> float:
        frame = pl.DataFrame({"predicted": predicted, "reference": reference})
        cells = frame.group_by("predicted", "reference").len().to_numpy()
        return cells[cells[:, 0] == cells[:, 1], 2].sum() / len(reference)

    peers = {
        "crosstab": lambda: compute_table_accuracy(pd.crosstab(predicted, reference)),
        "scikit-learn": lambda: compute_table_accuracy(metrics.confusion_matrix(reference, predicted)),
        **({"Polars": run_polars} if kind == "integers" else {}),
    }
    name = f"20 classes, 1,000,000 {kind}"
    return BenchmarkCase(name, lambda: compute_report_values(predicted, reference)[0], peers, target)


def _build_auc_case(row_count: int, target: float) -> BenchmarkCase:
    scores, reference = generate_scores(row_count)
    frame = pl.DataFrame({"reference": reference, "score": scores})
    peers = {
        **build_worker_peer("scors", "AUC", reference.astype(bool), scores),
        **build_worker_peer("rapidstats", "AUC", reference, scores),
        "polars-ds": lambda: frame.select(polars_ds.query_roc_auc("reference", "score")).item(),
        "scikit-learn": lambda: metrics.roc_auc_score(reference, scores),
        **(build_r_peer("ROCR", scores, reference) if row_count <= 100_000 else {}),
    }
    # On 200 rows, scors is one call into Rust with no validation, and the target is set against polars-ds.
    shown_only = ("scors", "rapidstats") if row_count == 200 else ()
    name = f"AUC, {row_count:,} rows"
    return BenchmarkCase(name, lambda: pyeval.auc(scores, reference), peers, target, shown_only=shown_only)


def _build_curve_case() -> BenchmarkCase:
    scores, reference = generate_scores(10_000_000)

    def run_pyeval() -> list[float]:
        curve = pyeval.performance(pyeval.prediction(scores, reference), "tpr", "fpr")
        return [column[1_234_567] for column in (curve.x, curve.y, curve.cutoffs)]

    def run_scikit_learn() -> list[float]:
        return [column[1_234_567] for column in metrics.roc_curve(reference, scores, drop_intermediate=False)]

    return BenchmarkCase("ROC curve, 10,000,000 rows", run_pyeval, {"scikit-learn": run_scikit_learn}, 5)


def _build_inference_cases() -> Iterator[BenchmarkCase]:
    scores, reference = generate_scores(100_000)
    other_scores = scores + np.random.default_rng(0).normal(0, 0.01, len(scores))
    predicted = (scores > 0.5).astype(np.int64)

    def run_roc_test() -> float:
        return pyeval.roc_test(
            *(pyeval.prediction(column, reference) for column in (scores, other_scores))
        ).pvalue

    yield BenchmarkCase(
        "paired DeLong test, 100,000 rows",
        run_roc_test,
        {
            "MLstatkit": lambda: MLstatkit.Delong_test(reference, scores, other_scores)[1],
            **build_r_peer("pROC", scores, other_scores, reference),
        },
        8,
        tolerance=1e-6,
    )
    # The limits are random, so they agree only to the error of 1,000 resamples.
    yield BenchmarkCase(
        "1,000 bootstrap AUCs, 100,000 rows",
        lambda: tuple(pyeval.bootstrap(pyeval.prediction(scores, reference), "auc", 1000)),
        build_worker_peer("rapidstats", "bootstrap AUC", scores, reference),
        10,
        tolerance=1e-3,
    )
    yield BenchmarkCase(
        "1,000 bootstrap confusion matrices, 100,000 rows",
        lambda: tuple(pyeval.bootstrap(pyeval.confusion_matrix(predicted, reference), "accuracy", 1000)),
        build_worker_peer("rapidstats", "bootstrap accuracy", predicted, reference),
        50,
        tolerance=1e-3,
    )


def _build_process_cases() -> Iterator[BenchmarkCase]:
    yield BenchmarkCase(
        "start, import, print a report",
        lambda: discard_result(run_python("-c", _PRINT_REPORT)),
        {"import sklearn.metrics": lambda: discard_result(run_python("-c", "import sklearn.metrics"))},
        2,
        is_process=True,
    )
    with tempfile.TemporaryDirectory() as directory:
        path, (scores, reference) = Path(directory, "rows.csv"), generate_scores(10_000_000)
        pl.DataFrame({"truth": reference, "pred": (scores >= 0.5) * 1, "p": scores}).write_csv(path)
        options = ["--predicted", "pred", "--reference", "truth", "--format", "json"]
        yield BenchmarkCase(
            "`pyeval confusion`, CSV of 10,000,000 rows",
            lambda: json.loads(run_python("-m", "pyeval", "confusion", path, *options))["table"],
            {"pandas and scikit-learn": lambda: json.loads(run_python("-c", _COUNT_CSV, path))},
            3,
            is_process=True,
        )


def build_cases() -> Iterator[BenchmarkCase]:
    for row_count, target in ((200, 2), (100_000, 2), (10_000_000, 6)):
        yield _build_binary_case(row_count, target)
    codes = generate_labels(1_000_000, 20)
    names = np.array([f"class {index}" for index in range(20)], dtype=object)
    texts = [names[column] for column in codes]
    yield _build_multiclass_case("integers", *codes, 2)
    yield _build_multiclass_case("categoricals", *(pd.Series(text, dtype="category") for text in texts), 20)
    yield _build_multiclass_case("pandas strings", *(pd.Series(text, dtype="str") for text in texts), 2)
    yield _build_multiclass_case("object strings", *texts, 2)
    for row_count, target in ((200, 10), (100_000, 4), (10_000_000, 10)):
        yield _build_auc_case(row_count, target)
    yield _build_curve_case()
    yield from _build_inference_cases()
    yield from _build_process_cases()


if __name__ == "__main__":
    run_module(build_cases(), __doc__)
