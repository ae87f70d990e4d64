"""Time other containers, sizes and calls, each beside what a user would otherwise call."""

import io
from collections.abc import Callable, Iterator

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from numpy.typing import ArrayLike
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.model_selection import cross_validate
from sklearn.naive_bayes import GaussianNB

import pyeval
from benchmarks.inputs import compute_report_values, compute_table_accuracy, generate_labels, generate_scores
from benchmarks.runner import BenchmarkCase, Work, discard_result, run_module
from benchmarks.worker_peers import build_worker_peer

_NAMES = np.array([f"class {number}" for number in range(1000)])
_LABEL_FORMS: dict[str, Callable[[np.ndarray], object]] = {
    "list of integers": np.ndarray.tolist,
    "list of text": lambda codes: _NAMES[codes].tolist(),
    "int8": lambda codes: codes.astype(np.int8),
    "bool": lambda codes: codes > 2,
    "float32": lambda codes: codes.astype(np.float32),
    "scattered integers": lambda codes: codes * 1_000_003,
    "fixed-width text": lambda codes: _NAMES[codes],
    "unshared object text": lambda codes: _NAMES[codes].astype(object),
    "pandas Int64": lambda codes: pd.Series(codes, dtype="Int64"),
    "Polars text": lambda codes: pl.Series(_NAMES[codes]),
    "Polars Enum": lambda codes: pl.Series(_NAMES[codes]).cast(pl.Enum(_NAMES[:5])),
    "PyArrow text": lambda codes: pa.array(_NAMES[codes]),
}
_SCORE_FORMS: dict[str, Callable[[np.ndarray], object]] = {
    "list": np.ndarray.tolist,
    "float32": lambda scores: scores.astype(np.float32),
    "both signs": lambda scores: scores - 0.4,
    "heavy ties": lambda scores: scores.round(2),
    "light ties": lambda scores: scores.round(6),
    "integers": lambda scores: (850 * scores).astype(np.int64),
    "sorted": np.sort,
    "pandas": pd.Series,
    "Polars": pl.Series,
    "PyArrow": pa.array,
}


def _build_label_case(
    name: str, predicted: ArrayLike, reference: ArrayLike, weights: np.ndarray | None = None
) -> BenchmarkCase:
    def run_polars() -> float:
        frame = pl.DataFrame(
            {"predicted": predicted, "reference": reference}
            | ({} if weights is None else {"weight": weights})
        )
        total = pl.len() if weights is None else pl.col("weight").sum()
        cells = frame.group_by("predicted", "reference").agg(n=total)
        return cells["n"].filter(cells["predicted"] == cells["reference"]).sum() / cells["n"].sum()

    peers: dict[str, Work] = {}
    # scikit-learn takes seconds for a million texts, and Polars does not take NumPy's objects.
    if len(reference) < 10_000 or np.asarray(reference[:1]).dtype.kind in "bif":
        peers["scikit-learn"] = lambda: compute_table_accuracy(
            metrics.confusion_matrix(reference, predicted, sample_weight=weights)
        )
    if getattr(reference, "dtype", None) == np.dtype(object):
        peers["crosstab"] = lambda: compute_table_accuracy(pd.crosstab(predicted, reference))
    else:
        peers["Polars"] = run_polars
    # Polars gives the bare counts. On a few rows, the statistics are most of the title.
    shown_only = ("Polars",) if len(reference) < 10_000 else ()
    title = f"confusion matrix, {len(reference):,} rows, {name}"
    return BenchmarkCase(
        title,
        lambda: compute_report_values(predicted, reference, weights=weights)[0],
        peers,
        shown_only=shown_only,
    )


def _build_auc_case(
    name: str, scores: ArrayLike, reference: ArrayLike, weights: np.ndarray | None = None
) -> BenchmarkCase:
    peers = {
        **build_worker_peer("rapidstats", "AUC", reference, scores, weights),
        "scikit-learn": lambda: metrics.roc_auc_score(reference, scores, sample_weight=weights),
    }
    return BenchmarkCase(
        f"AUC, {len(reference):,} rows, {name}", lambda: pyeval.auc(scores, reference, weights=weights), peers
    )


def _render_chart(ax: plt.Axes) -> None:
    ax.figure.savefig(io.BytesIO(), format="png")
    plt.close(ax.figure)


def _build_score_cases(row_count: int) -> Iterator[BenchmarkCase]:
    scores, reference = generate_scores(row_count)

    def build_case(
        name: str, ours: Callable[[pyeval.Prediction], object], peer: str, theirs: Work
    ) -> BenchmarkCase:
        return BenchmarkCase(
            f"{name}, {row_count:,} rows", lambda: ours(pyeval.prediction(scores, reference)), {peer: theirs}
        )

    def compute_youden() -> float:
        fpr, tpr, _ = metrics.roc_curve(reference, scores)
        return (tpr - fpr).max()

    def count_top_decile_events() -> float:
        return pd.Series(reference).groupby(pd.qcut(scores, 10), observed=True).sum().iloc[-1]

    scikit_learn = "scikit-learn"
    yield build_case(
        "average precision",
        lambda pred: pred.average_precision,
        scikit_learn,
        lambda: metrics.average_precision_score(reference, scores),
    )
    yield build_case(
        "log loss", lambda pred: pred.log_loss, scikit_learn, lambda: metrics.log_loss(reference, scores)
    )
    yield build_case(
        "Brier score",
        lambda pred: pred.brier,
        scikit_learn,
        lambda: metrics.brier_score_loss(reference, scores),
    )
    yield build_case(
        "KS",
        lambda pred: pred.ks,
        "SciPy",
        lambda: stats.ks_2samp(scores[reference == 1], scores[reference == 0], method="asymp").statistic,
    )
    yield build_case("best cutoff", lambda pred: pred.best_cutoff().value, scikit_learn, compute_youden)
    yield build_case(
        "deciles", lambda pred: pred.gains()["events"].iloc[0], "pandas", count_top_decile_events
    )
    yield build_case(
        "calibration",
        lambda pred: pred.calibration()["rate"].dropna(),
        scikit_learn,
        lambda: calibration_curve(reference, scores, n_bins=10, strategy="uniform")[0],
    )
    yield build_case(
        "ROC chart",
        lambda pred: _render_chart(pred.plot()),
        scikit_learn,
        lambda: _render_chart(metrics.RocCurveDisplay.from_predictions(reference, scores).ax_),
    )
    yield build_case(
        "precision-recall chart",
        lambda pred: _render_chart(pred.plot("pr")),
        scikit_learn,
        lambda: _render_chart(metrics.PrecisionRecallDisplay.from_predictions(reference, scores).ax_),
    )


def _build_table_cases(row_count: int, class_count: int) -> Iterator[BenchmarkCase]:
    predicted, reference = generate_labels(row_count, class_count)
    size = f"{row_count:,} rows, {class_count:,} classes"

    def build_case(
        name: str, ours: Callable[[pyeval.ConfusionMatrix], object], theirs: Work
    ) -> BenchmarkCase:
        return BenchmarkCase(
            f"{name}, {size}",
            lambda: ours(pyeval.confusion_matrix(predicted, reference)),
            {"scikit-learn": theirs},
        )

    def print_report() -> None:
        metrics.classification_report(reference, predicted)
        pd.DataFrame(metrics.confusion_matrix(reference, predicted)).to_string()

    yield build_case(
        "macro F1",
        lambda cm: cm.measure("f1", "macro"),
        lambda: metrics.f1_score(reference, predicted, average="macro"),
    )
    yield build_case("printed report", lambda cm: discard_result(str(cm)), print_report)
    if class_count <= 20:
        yield build_case(
            "heat map",
            lambda cm: _render_chart(cm.plot()),
            lambda: _render_chart(metrics.ConfusionMatrixDisplay.from_predictions(reference, predicted).ax_),
        )


def _build_model_cases() -> Iterator[BenchmarkCase]:
    _, reference = generate_labels(100_000, 10)
    features = np.random.default_rng(0).normal(size=(len(reference), 10)) + np.eye(10)[reference]
    probabilities = GaussianNB().fit(features, reference).predict_proba(features)
    for average, multi_class in (("macro", "ovr"), ("hand_till", "ovo")):
        yield BenchmarkCase(
            f"{average} AUC, 100,000 rows, 10 classes",
            lambda average=average: pyeval.auc(probabilities, reference, average=average),
            {
                "scikit-learn": lambda mode=multi_class: metrics.roc_auc_score(
                    reference, probabilities, multi_class=mode
                )
            },
        )
    scoring = {"accuracy": "accuracy", "kappa": metrics.make_scorer(metrics.cohen_kappa_score)}
    yield BenchmarkCase(
        "resamples, 100,000 rows, 10 classes",
        lambda: pyeval.resamples({"bayes": GaussianNB()}, features, reference, progress=False).to_frame()[
            "kappa"
        ],
        {
            "scikit-learn": lambda: cross_validate(GaussianNB(), features, reference, scoring=scoring)[
                "test_kappa"
            ]
        },
    )


def build_cases() -> Iterator[BenchmarkCase]:
    plt.switch_backend("Agg")
    for row_count in (200, 1_000_000):
        weights = np.random.default_rng(0).random(row_count)
        predicted, reference = generate_labels(row_count, 5)
        yield from (
            _build_label_case(name, form(predicted), form(reference)) for name, form in _LABEL_FORMS.items()
        )
        yield _build_label_case("weights", predicted, reference, weights)
        scores, reference = generate_scores(row_count)
        yield from (_build_auc_case(name, form(scores), reference) for name, form in _SCORE_FORMS.items())
        yield _build_auc_case("weights", scores, reference, weights)
    yield _build_label_case("1,000 classes", *generate_labels(1_000_000, 1000))
    yield _build_auc_case("1 positive in 10,000", *generate_scores(1_000_000, 1e-4))
    for row_count in (200, 1_000_000, 10_000_000):
        yield from _build_score_cases(row_count)
    for size in ((200, 2), (100_000, 20), (1_000_000, 1000)):
        yield from _build_table_cases(*size)
    yield from _build_model_cases()


if __name__ == "__main__":
    run_module(build_cases(), __doc__)
