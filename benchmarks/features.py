"""Time study designs, segments, merges and checks, each beside what a user would otherwise write."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

import pyeval
from benchmarks.inputs import generate_scores
from benchmarks.r_peers import build_r_peer
from benchmarks.runner import BenchmarkCase, discard_result, run_module, run_python

_PEER = "pandas and scikit-learn"
_CHECK_AUC = """
import sys, pandas as pd
from sklearn.metrics import roc_auc_score
rows = pd.read_parquet(sys.argv[1])
sys.exit(0 if roc_auc_score(rows["truth"], rows["new"]) >= 0.8 else 3)
"""


def _generate_frame(row_count: int, segment_count: int) -> pd.DataFrame:
    """Return the truth, two models' scores and labels, a segment, and a cluster for every five rows."""
    rng, (scores, reference) = np.random.default_rng(0), generate_scores(row_count)
    frame = pd.DataFrame({"truth": reference, "new": scores, "old": scores * rng.uniform(0.9, 1, row_count)})
    return frame.assign(
        new_label=(frame["new"] >= 0.5) * 1,
        old_label=(frame["old"] >= 0.5) * 1,
        segment=rng.integers(segment_count, size=row_count),
        cluster=rng.integers(row_count // 5, size=row_count),
    )


def _build_clustered_case() -> BenchmarkCase:
    frame = _generate_frame(100_000, 1)
    scores, reference, clusters = (frame[name].to_numpy(copy=True) for name in ("new", "truth", "cluster"))

    def run_pyeval() -> tuple[float, float]:
        interval = pyeval.prediction(scores, reference, clusters=clusters).auc_interval()
        return interval.estimate, interval.standard_error

    peers = build_r_peer("survey", scores, reference, clusters)
    return BenchmarkCase("clustered AUC interval, 100,000 rows", run_pyeval, peers, 10, 1e-6)


def _build_segment_case(frame: pd.DataFrame, measure: str, role: str, column: str) -> BenchmarkCase:
    """Compare the long table, of several measures with their intervals, with one bare measure."""
    function = {"f1": metrics.f1_score, "auc": metrics.roc_auc_score}[measure]

    def run_pyeval() -> pd.Series:
        table = pyeval.evaluate(frame, "truth", by="segment", **{role: column}).to_long_frame()
        return table.loc[(table["measure"] == measure) & table["segment"].notna(), "estimate"]

    def run_peer() -> list[float]:
        return [function(rows["truth"], rows[column]) for _, rows in frame.groupby("segment")]

    name = f"long table of `{role}=`, {len(frame):,} rows, {frame['segment'].nunique():,} segments"
    return BenchmarkCase(name, run_pyeval, {_PEER: run_peer})


def _build_comparison_cases(frame: pd.DataFrame) -> Iterator[BenchmarkCase]:
    size = f"{len(frame):,} rows"

    def compare_recalls() -> float:
        new, old = (metrics.recall_score(frame["truth"], frame[name]) for name in ("new_label", "old_label"))
        return new - old

    def compute_psi() -> float:
        edges = np.quantile(frame["old"], np.arange(1, 10) / 10)
        old, new = (np.histogram(frame[name], [-np.inf, *edges, np.inf])[0] for name in ("old", "new"))
        return stats.entropy(old, new) + stats.entropy(new, old)

    yield BenchmarkCase(
        f"compare_classifiers, {size}",
        lambda: (
            pyeval.compare_classifiers(frame["new_label"], frame["old_label"], frame["truth"])
            .to_frame()
            .loc["sensitivity", "estimate"]
        ),
        {"scikit-learn": compare_recalls},
    )
    yield BenchmarkCase(
        f"PSI, {size}",
        lambda: pyeval.compute_psi(frame["old"], frame["new"]).value,
        {"NumPy": compute_psi},
        1,
        1e-2,
    )


def _build_file_cases(frame: pd.DataFrame, directory: Path) -> Iterator[BenchmarkCase]:
    batches = [frame.loc[start::10, ["truth", "new"]] for start in range(10)]

    def merge_evaluations() -> float:
        paths = [directory / f"{index}.pyeval" for index in range(len(batches))]
        for batch, path in zip(batches, paths, strict=True):
            pyeval.evaluate(batch, "truth", scores="new").save(path)
        return sum(map(pyeval.load_evaluation, paths)).prediction.auc

    def merge_rows() -> float:
        paths = [directory / f"{index}.parquet" for index in range(len(batches))]
        for batch, path in zip(batches, paths, strict=True):
            metrics.roc_auc_score(batch["truth"], batch["new"])
            batch.to_parquet(path, index=False)
        rows = pd.concat(map(pd.read_parquet, paths))
        return metrics.roc_auc_score(rows["truth"], rows["new"])

    name = f"evaluate, save, load and merge 10 batches, {len(frame):,} rows"
    yield BenchmarkCase(name, merge_evaluations, {_PEER: merge_rows})
    frame.to_parquet(path := directory / "rows.parquet")
    options = ["--reference", "truth", "--scores", "new", "--require", "auc>=0.8"]
    yield BenchmarkCase(
        f"`pyeval check`, Parquet of {len(frame):,} rows",
        lambda: discard_result(run_python("-m", "pyeval", "check", path, *options)),
        {_PEER: lambda: discard_result(run_python("-c", _CHECK_AUC, path))},
        is_process=True,
    )


def build_cases() -> Iterator[BenchmarkCase]:
    yield _build_clustered_case()
    for row_count, segment_count in ((5000, 10), (1_000_000, 1000)):
        frame = _generate_frame(row_count, segment_count)
        yield _build_segment_case(frame, "f1", "predicted", "new_label")
        yield _build_segment_case(frame, "auc", "scores", "new")
        yield from _build_comparison_cases(frame)
        with tempfile.TemporaryDirectory() as directory:
            yield from _build_file_cases(frame, Path(directory))


if __name__ == "__main__":
    run_module(build_cases(), __doc__)
