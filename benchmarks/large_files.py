"""Time and peak memory on large files, beside peers, with every answer checked.

    python -m benchmarks.large_files                            # 1, 10 and 100 million rows; 12 GB of disk
    python -m benchmarks.large_files --millions 10 --only auc
    python -m benchmarks.large_files --millions 5 20 --clusters # Dask and Spark, in place of the commands

Each command is a process of its own, so start-up counts. It needs Linux or macOS. rapidstats runs under
$PYEVAL_PEER_PYTHON, if that is set.
"""

import argparse
import json
import math
import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

# The check bins the scores this finely, which bounds the AUC to about 1e-6.
_BIN_COUNT = 1_000_000
_DUCKDB_AUC = """
import sys, duckdb
duckdb.sql("SET enable_progress_bar = false")
print(duckdb.sql(f'''
    SELECT (sum(rank) FILTER (truth = 1) - sum(truth) * (sum(truth) + 1) / 2) / sum(truth) / sum(1 - truth)
    FROM (SELECT truth, rank() OVER (ORDER BY p) AS rank FROM '{sys.argv[1]}')''').fetchall()[0][0])
"""
_RAPIDSTATS_AUC = """
import sys, polars, rapidstats.metrics
rows = polars.read_parquet(sys.argv[1], columns=["truth", "p"])
print(rapidstats.metrics.roc_auc(rows["truth"], rows["p"]))
"""
_SKLEARN_CONFUSION = """
import json, sys, pandas, sklearn.metrics
rows = pandas.read_csv(sys.argv[1])
print(json.dumps({"table": sklearn.metrics.confusion_matrix(rows["truth"], rows["pred"]).T.tolist()}))
"""
# Both print the driver's own peak last, since that of the process tree would be a worker's or the JVM's.
_PRINT_DRIVER_PEAK = """
    print(pyeval.evaluate(rows, "truth", scores="p").prediction.auc_interval().estimate)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
_DASK_AUC = f"""
import resource, sys, dask.dataframe, distributed, pyeval
with distributed.Client(host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None):
    rows = dask.dataframe.read_parquet(sys.argv[1], columns=["truth", "p"], split_row_groups=True)
    {_PRINT_DRIVER_PEAK}"""
_SPARK_AUC = f"""
import os, resource, sys, pyspark.sql, pyeval
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
builder = pyspark.sql.SparkSession.builder.master("local[2]").config("spark.ui.enabled", False)
with builder.getOrCreate() as spark:
    rows = spark.read.parquet(sys.argv[1])
    {_PRINT_DRIVER_PEAK}"""


class Expected(NamedTuple):
    """Counted while the rows are written, with no pyeval code."""

    table: list[list[int]]
    binned_auc: float
    # The most by which the exact AUC can differ from that.
    auc_bound: float


class Case(NamedTuple):
    """A command, and the function that checks its output."""

    name: str
    command: list[object]
    is_correct: Callable[[str], bool]
    # The name of the case that this one is a peer of, and the minimum ratio of their times.
    peer_of: tuple[str, float] | None = None
    prints_peak: bool = False


class Measurement(NamedTuple):
    """One run of a command."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def write_rows(directory: Path, millions: int, writes_csv: bool) -> Expected:
    """Write the labels truth and pred, the distinct scores p and q, and a month."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    rng, table, by_bin = np.random.default_rng(0), np.zeros(4, dtype=int), np.zeros(2 * _BIN_COUNT)
    schema = pa.schema({"truth": pa.int64(), "pred": pa.int64(), "p": pa.float64()})
    wide_schema = schema.append(pa.field("q", pa.float64())).append(pa.field("month", pa.int64()))
    with (
        csv.CSVWriter(directory / "rows.csv", schema) as csv_writer,
        parquet.ParquetWriter(directory / "rows.parquet", wide_schema) as parquet_writer,
    ):
        for _ in range(millions):
            truth = (rng.random(1_000_000) < 0.3).astype(int)
            logits = rng.normal(1.5 * truth - 1)
            scores, other_scores = (1 / (1 + np.exp(-values)) for values in (logits, rng.normal(logits, 0.3)))
            columns = [truth, (scores >= 0.5).astype(int), scores]
            if writes_csv:
                csv_writer.write_table(pa.table(columns, schema=schema))
            months = rng.integers(1, 13, len(truth))
            parquet_writer.write_table(pa.table([*columns, other_scores, months], schema=wide_schema))
            table += np.bincount(2 * columns[1] + truth, minlength=4)
            by_bin += np.bincount(2 * (scores * _BIN_COUNT).astype(int) + truth, minlength=len(by_bin))
    negatives, positives = (by_bin.reshape(-1, 2) / by_bin.reshape(-1, 2).sum(axis=0)).T
    half_of_ties = float(positives @ negatives) / 2
    return Expected(
        table.reshape(2, 2).tolist(), float(positives @ negatives.cumsum()) - half_of_ties, half_of_ties
    )


def iter_cases(directory: Path, millions: int, expected: Expected, uses_clusters: bool) -> Iterator[Case]:
    """Yield the cases for the files in `directory`."""

    def check_auc(pattern: str, rounding_error: float = 0) -> Callable[[str], bool]:
        tolerance = expected.auc_bound + rounding_error
        return lambda output: (
            bool(match := re.search(pattern + r"([\d.]+)", output))
            and math.isclose(float(match[1]), expected.binned_auc, abs_tol=tolerance)
        )

    def check_table(output: str) -> bool:
        return json.loads(output)["table"] == expected.table

    csv, parquet = directory / "rows.csv", directory / "rows.parquet"
    python, pyeval = [sys.executable, "-c"], [sys.executable, "-m", "pyeval"]
    if uses_clusters:
        for name, program in (("Dask", _DASK_AUC), ("Spark", _SPARK_AUC)):
            yield Case(f"auc on {name}", [*python, program, parquet], check_auc("^"), prints_peak=True)
        return
    confusion = [*pyeval, "confusion", "--reference", "truth", "--predicted", "pred", "--format", "json"]
    yield Case("confusion, CSV", [*confusion, csv], check_table)
    if millions <= 10:
        yield Case(
            "pandas and scikit-learn", [*python, _SKLEARN_CONFUSION, csv], check_table, ("confusion, CSV", 3)
        )
    yield Case("confusion, Parquet", [*confusion, parquet], check_table)
    scores = ["--reference", "truth", "--scores", "p"]
    measures = ["--measures", "auc", "ks", "average_precision", "--format", "json"]
    report, check_json = [*pyeval, "report", parquet, *scores], check_auc(r'"auc(?:\[p\])?": ')
    yield Case("auc, Parquet", [*report, *measures], check_json)
    yield Case("DuckDB's rank query", [*python, _DUCKDB_AUC, parquet], check_auc("^"), ("auc, Parquet", 2))
    yield Case("page", [*report, "--format", "html"], check_auc('<dt>AUC</dt><dd class="estimate">', 5e-4))
    if peer_python := os.environ.get("PYEVAL_PEER_PYTHON"):
        yield Case(
            "Polars and rapidstats",
            [peer_python, "-c", _RAPIDSTATS_AUC, parquet],
            check_auc("^"),
            ("page", 1),
        )
    yield Case("auc, CSV", [*pyeval, "report", csv, *scores, *measures], check_json)
    yield Case("12 groups", [*report, "--by", "month", *measures], check_json)
    yield Case("2 models", [*report, "q", *measures], check_json)


def measure_case(case: Case) -> Measurement:
    """Run a case once. Exit if it fails, or if its answer is wrong."""
    with tempfile.TemporaryFile("w+") as output_file:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, case.command)), stdout=output_file)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        output_file.seek(0)
        output = output_file.read()
    if process.returncode or not case.is_correct(output):
        raise SystemExit(f"{case.name} failed or gave a wrong answer:\n{output[:1000]}")
    peak = int(output.split()[-1]) if case.prints_peak else usage.ru_maxrss
    megabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Measurement(seconds, usage.ru_utime + usage.ru_stime, megabytes)


def main() -> None:
    """Print a Markdown table with a row for each size and case."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--millions", type=int, nargs="+", default=[1, 10, 100], help="the sizes, in rows")
    parser.add_argument(
        "--only", default="", metavar="PATTERN", help="run the matching cases, with their peers"
    )
    parser.add_argument("--repeats", type=int, default=1, help="runs of each case; the fastest counts")
    parser.add_argument("--clusters", action="store_true", help="measure the driver of Dask and of Spark")
    options = parser.parse_args()
    print("| Million rows | Work | Seconds | CPU seconds | Peak MB | Ratio |\n|---:|---|---:|---:|---:|---|")
    for millions in options.millions:
        with tempfile.TemporaryDirectory() as name:
            directory, seconds = Path(name), {}

            def select_cases(
                expected: Expected, directory: Path = directory, millions: int = millions
            ) -> list[Case]:
                cases = iter_cases(directory, millions, expected, options.clusters)
                return [case for case in cases if re.search(options.only, (case.peer_of or case)[0])]

            writes_csv = any("CSV" in case.name for case in select_cases(Expected([], 0, 0)))
            # A child's peak memory starts from its parent's, so this process must stay small.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as worker:
                expected = worker.submit(write_rows, directory, millions, writes_csv).result()
            for case in select_cases(expected):
                runs = [measure_case(case) for _ in range(options.repeats)]
                seconds[case.name], cpu_seconds, _ = min(runs)
                ratio = ""
                if case.peer_of is not None:
                    ratio = (
                        f"{seconds[case.name] / seconds[case.peer_of[0]]:.2f} (target {case.peer_of[1]:g})"
                    )
                megabytes = max(run.megabytes for run in runs)
                values = f"{seconds[case.name]:.2f} | {cpu_seconds:.2f} | {megabytes:,.0f}"
                print(f"| {millions} | {case.name} | {values} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
