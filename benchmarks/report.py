"""Time the HTML report beside reports of the same file from scikit-learn's displays and from Evidently.

    scripts/benchmark report [--rows 5000]

Each report is a process of its own, so start-up counts. Evidently 0.7 does not import with pandas 3.1, so it
runs in the peers' environment, which scripts/benchmark builds and `PYEVAL_PEER_PYTHON` names.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

SCIKIT_LEARN = """
import io, sys
import matplotlib.pyplot as plt
import pandas as pd
from sklearn import metrics
from sklearn.calibration import CalibrationDisplay

rows = pd.read_csv(sys.argv[1])
parts = [f"<pre>{metrics.classification_report(rows.truth, rows.pred)}</pre>"]
for display, column in [
    (metrics.ConfusionMatrixDisplay, "pred"),
    (metrics.RocCurveDisplay, "p"),
    (metrics.PrecisionRecallDisplay, "p"),
    (CalibrationDisplay, "p"),
]:
    svg = io.StringIO()
    display.from_predictions(rows.truth, rows[column]).figure_.savefig(svg, format="svg")
    parts.append(svg.getvalue())
open(sys.argv[2], "w").write("".join(parts))
"""
EVIDENTLY = """
import sys
import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset

task = BinaryClassification(target="truth", prediction_labels="pred", prediction_probas="p")
dataset = Dataset.from_pandas(pd.read_csv(sys.argv[1]), DataDefinition(classification=[task]))
Report([ClassificationPreset()]).run(dataset).save_html(sys.argv[2])
"""


def write_rows(path: Path, row_count: int) -> float:
    """Write the columns truth, pred and p, and return their AUC."""
    rng = np.random.default_rng(0)
    truth = (rng.random(row_count) < 0.3).astype(int)
    scores = 1 / (1 + np.exp(-rng.normal(1.5 * truth - 1)))
    pd.DataFrame({"truth": truth, "pred": (scores >= 0.5).astype(int), "p": scores}).to_csv(path, index=False)
    return roc_auc_score(truth, scores)


def time_command(command: list[str | Path]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=5, help="runs of each report; the fastest counts")
    parser.add_argument(
        "--evidently-python", default=os.environ.get("PYEVAL_PEER_PYTHON"), help="a Python that has Evidently"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        source, page = Path(directory, "rows.csv"), Path(directory, "report.html")
        expected_auc = write_rows(source, options.rows)
        columns = ["--reference", "truth", "--predicted", "pred", "--scores", "p"]
        commands = {
            "pyeval": [sys.executable, "-m", "pyeval", "report", source, *columns, "-o", page],
            "scikit-learn's displays": [sys.executable, "-c", SCIKIT_LEARN, source, page],
        }
        if options.evidently_python:
            commands["Evidently"] = [options.evidently_python, "-c", EVIDENTLY, source, page]
        seconds, sizes = dict.fromkeys(commands, np.inf), {}
        # The commands take turns, so that a change in the machine's load affects all alike.
        for name, command in [*commands.items()] * options.repeats:
            seconds[name] = min(seconds[name], time_command(command))
            sizes[name] = page.stat().st_size
            if name == "pyeval":
                assert re.findall(r"AUC (0\.\d{3})<", page.read_text())[0] == f"{expected_auc:.3f}"
    print(f"| Report of {options.rows:,} rows | Seconds | Times pyeval's | Page, MB |\n|---|---:|---:|---:|")
    for name, value in seconds.items():
        print(f"| {name} | {value:.2f} | {value / seconds['pyeval']:.1f} | {sizes[name] / 1e6:.2f} |")


if __name__ == "__main__":
    main()
