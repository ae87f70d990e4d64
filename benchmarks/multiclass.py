"""The speed of measures of class scores and of multilabel measures, beside scikit-learn."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn import metrics

import pyeval
from benchmarks.inputs import generate_class_scores
from benchmarks.runner import BenchmarkCase, run_module

_AVERAGES = ("micro", "macro", "weighted", "samples")


def _build_class_score_case() -> BenchmarkCase:
    scores, reference = generate_class_scores(1_000_000, 20)

    def run_pyeval() -> list[float]:
        pred = pyeval.prediction(scores, reference)
        return [pred.auc, pred.log_loss, pred.top_k_accuracy(k=3)]

    def run_scikit_learn() -> list[float]:
        return [
            metrics.roc_auc_score(reference, scores, multi_class="ovr"),
            metrics.log_loss(reference, scores),
            metrics.top_k_accuracy_score(reference, scores, k=3),
        ]

    name = "Multiclass AUC, log loss and top-k; 1 million rows, 20 classes"
    return BenchmarkCase(name, run_pyeval, {"scikit-learn": run_scikit_learn}, 8)


def _build_multilabel_case(layout: str) -> BenchmarkCase:
    rng = np.random.default_rng(0)
    is_present = rng.random((100_000, 100)) < 0.05
    matrices = (
        matrix.astype(np.int64) for matrix in (is_present ^ (rng.random(is_present.shape) < 0.02), is_present)
    )
    data, reference = map(sparse.csr_array if layout == "sparse" else np.asarray, matrices)

    def run_pyeval() -> list[float]:
        result = pyeval.evaluate_multilabel(data, reference)
        averages = [result.measure("f1", average, zero_division=0) for average in _AVERAGES]
        return [*averages, result.measure("jaccard", "micro"), result.hamming_loss, result.subset_accuracy]

    def run_scikit_learn() -> list[float]:
        return [
            *(metrics.f1_score(reference, data, average=average, zero_division=0) for average in _AVERAGES),
            metrics.jaccard_score(reference, data, average="micro"),
            metrics.hamming_loss(reference, data),
            metrics.accuracy_score(reference, data),
        ]

    name = f"Multilabel measures, {layout}; 100,000 rows, 100 labels"
    return BenchmarkCase(name, run_pyeval, {"scikit-learn": run_scikit_learn}, 10)


def build_cases() -> Iterator[BenchmarkCase]:
    """Yield each case, whose inputs are generated when it is reached."""
    yield _build_class_score_case()
    yield from map(_build_multilabel_case, ("dense", "sparse"))


if __name__ == "__main__":
    run_module(build_cases(), __doc__)
