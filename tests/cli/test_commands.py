"""The commands, as a user runs them."""

import csv
import io
import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import pyeval
from pyeval.cli import main

LABELS = ["--predicted", "pred", "--reference", "truth"]
# From caret 7.0.1, for ROCR.simple at 0.5 with positive "1".
CARET = [
    "         0 91 14",
    "         1 16 79",
    "               Accuracy : 0.85",
    "                 95% CI : (0.7928, 0.8965)",
    "    No Information Rate : 0.535",
    "                  Kappa : 0.6989",
    " Mcnemar's Test P-Value : 0.8551",
    "       'Positive' Class : 1",
]


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores, labels = pyeval.datasets.rocr_simple()
    frame = pd.DataFrame({"truth": labels, "pred": (scores >= 0.5) * 1, "p": scores, "q": scores.round(1)})
    frame.to_csv("in.csv", index=False)
    return frame


def run_command(*arguments, **options):
    return CliRunner().invoke(main, arguments, catch_exceptions=False, **options)


def run_process(*arguments, **options):
    return subprocess.run([sys.executable, *arguments], capture_output=True, **options)


def is_caret_report(text):
    return set(CARET) <= {line.rstrip() for line in text.splitlines()}


def test_demo_prints_caret_report_without_loading_engines():
    result = run_process("-X", "importtime", "-m", "pyeval", "demo", text=True)
    assert is_caret_report(result.stdout)
    loaded = {line.split()[-1] for line in result.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"duckdb", "narwhals", "pandas", "matplotlib", "sklearn", "jinja2"}


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.csv.gz", "a.parquet", "a.jsonl", "a.xlsx"])
def test_confusion_reads_each_format_from_path_and_stdin(rows, name):
    writers = {
        ".tsv": lambda: rows.to_csv(name, sep="\t"),
        ".parquet": lambda: rows.to_parquet(name),
        ".jsonl": lambda: rows.to_json(name, orient="records", lines=True),
        ".xlsx": lambda: rows.to_excel(name),
    }
    writers.get(Path(name).suffix, lambda: rows.to_csv(name))()
    assert is_caret_report(run_command("confusion", name, *LABELS).stdout)
    assert is_caret_report(run_command("confusion", "-", *LABELS, input=Path(name).read_bytes()).stdout)


def test_json_and_csv_use_the_given_positive_class():
    contents = json.loads(
        run_command("confusion", "in.csv", *LABELS, "--positive", "0", "--format", "json").stdout
    )
    assert (contents["table"], contents["by_class"]["Sensitivity"]) == ([[91, 14], [16, 79]], 91 / 107)
    assert run_command("confusion", "in.csv", *LABELS, "-o", "out.csv").stdout == ""
    assert ["Sensitivity", "1", repr(79 / 93)] in csv.reader(Path("out.csv").read_text().splitlines())


def test_confusion_applies_read_and_label_options():
    text = "truth,pred,w\n好,好,3\n好,NA,1\nNA,NA,2\nNA,,9\n"
    options = [
        "--encoding",
        "gbk",
        "--keep-na",
        "--na",
        "omit",
        "--weights",
        "w",
        "--weight-type",
        "frequency",
        "--levels",
        "好, NA",
    ]
    result = run_command(
        "confusion", "-", *LABELS, *options, "--mode", "prec_recall", input=text.encode("gbk")
    )
    assert "Recall : 0.7500" in result.stdout
    assert result.stderr == "Rows omitted for a missing value: 1.\n"


@pytest.mark.parametrize("scores", [["--scores", "p", "q"], ["--scores", "p", "--scores", "q"]])
def test_report_infers_format_from_output_suffix(scores):
    for name in ("r.html", "r.json", "r.csv", "r.txt"):
        assert run_command("report", "in.csv", *LABELS, *scores, "-o", name).stderr == f"Wrote {name}\n"
    assert "</html>" in Path("r.html").read_text(encoding="utf-8")
    assert is_caret_report(Path("r.txt").read_text())
    # ROCR's AUC.
    area = pytest.approx(0.8341875, abs=5e-8)
    assert json.loads(Path("r.json").read_text())["predictions"]["p"]["auc"] == area
    assert pd.read_csv("r.csv")[["auc[p]", "positive"]].values.tolist() == [[area, 1]]


@pytest.mark.parametrize(
    "arguments",
    [
        "in.csv --predicted pred truth --by pred truth",
        "in.csv --predicted pred --predicted truth --by pred --by truth",
        "--predicted=pred truth --by pred truth in.csv",
    ],
)
def test_report_uses_every_value_of_a_list_option(arguments):
    contents = json.loads(
        run_command("report", "--reference", "truth", "--format", "json", *arguments.split()).stdout
    )
    assert [contents["all"][f"accuracy[{name}]"] for name in ("pred", "truth")] == [0.85, 1]
    assert [group["n"] for group in contents["groups"]] == [91, 14, 16, 79]


def test_undeclared_integer_weights_error_names_the_option():
    result = run_command("confusion", "-", *LABELS, "--weights", "w", input="truth,pred,w\n1,1,300\n0,1,2\n")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "--weight-type frequency" in result.stderr
    assert "--weight-type sampling" in result.stderr


def test_csv_output_escapes_formulas():
    text = "truth,pred,=by\n@a,-b,+x\n-b,@a,=1+1\n"
    cells = []
    for command in (["confusion"], ["report", "--by", "=by"]):
        output = run_command(*command, "-", *LABELS, "--format", "csv", input=text).stdout
        cells += [cell for row in csv.reader(io.StringIO(output)) for cell in row]
    assert {"'-b", "'=by", "'+x", "'=1+1", "-1.0"} <= set(cells)
    assert {cell for cell in cells if cell.startswith(("=", "+", "-", "@"))} == {"-1.0"}


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["confusion", "absent.csv", *LABELS], 1, "no file at 'absent.csv'"),
        (["confusion", "in.csv", "--predicted", "x", "--reference", "truth"], 1, "'truth', 'pred', 'p', 'q'"),
        (["confusion", "in.csv", *LABELS, "--positive", "2"], 1, "--positive 2 is not one of"),
        (["confusion", "in.csv", *LABELS, "-o", "no/such.txt"], 1, "that exists"),
        (["confusion", "in.csv", *LABELS, "--mode", "all"], 2, "'sens_spec'"),
        (["confusion", "in.csv", *LABELS, "--predicted", "truth"], 2, "--predicted is given more than once"),
        (
            ["report", "in.csv", *LABELS, "-o", "a.html", "-o", "b.html"],
            2,
            "--output is given more than once",
        ),
        (["confusion", "in.csv", *LABELS, "-o", "r.md"], 2, "does not write .md"),
        (["confusion", "in.csv"], 2, "Missing option '--predicted'"),
        (["confusion", "in.csv", *LABELS, "-o", "r.html"], 2, "does not write .html"),
        (["report", "in.csv", *LABELS, "-o", "r.PDF"], 2, "does not write .pdf"),
        (["report", "in.csv", *LABELS], 2, "-o report.html"),
        (["report", "in.csv", "in.csv", *LABELS, "-o", "r.html"], 2, "glob of several files in quotes"),
        (["report", "in.csv", "--reference", "truth", "-o", "r.html"], 1, "--scores or --class-scores"),
    ],
)
def test_error_sets_exit_code_and_writes_no_file(arguments, code, message):
    result = run_command(*arguments)
    assert (result.exit_code, result.stdout, os.listdir()) == (code, "", ["in.csv"])
    assert message in result.stderr


def test_output_never_replaces_input():
    before = Path("in.csv").read_bytes()
    Path("link.html").symlink_to("in.csv")
    for source, output in [
        ("in.csv", "./in.csv"),
        ("*.csv", "in.csv"),
        ("in.csv", "link.html"),
        (".", "in.csv"),
    ]:
        assert "is an input" in run_command("report", source, *LABELS, "-o", output).stderr
    with open("in.csv") as redirected:
        result = run_process("-m", "pyeval", "confusion", "-", *LABELS, "-o", "in.csv", stdin=redirected)
    assert (result.returncode, b"is an input" in result.stderr) == (1, True)
    assert Path("in.csv").read_bytes() == before


def test_failed_write_preserves_existing_file():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    Path("out.txt").write_text("old")
    result = run_process(
        "-B", "-m", "pyeval", "confusion", "in.csv", *LABELS, "-o", "out.txt", preexec_fn=limit_file_size
    )
    assert (result.returncode, b"File too large" in result.stderr) == (1, True)
    assert (Path("out.txt").read_text(), sorted(os.listdir())) == ("old", ["in.csv", "out.txt"])


def test_closed_stdin_reports_error():
    result = run_process("-m", "pyeval", "confusion", "-", *LABELS, preexec_fn=lambda: os.close(0))
    assert (result.returncode, result.stderr.split(b".")[0]) == (1, b"Error: Standard input is closed")


def test_memory_error_reports_error(monkeypatch):
    monkeypatch.setattr(pyeval.ConfusionMatrix, "_iter_text", lambda matrix: bytes(2**62))
    result = run_command("confusion", "in.csv", *LABELS, "-o", "out.txt")
    assert (result.exit_code, result.stderr) == (1, "Error: There is not enough memory.\n")


def test_output_is_utf8_in_any_locale():
    text, locale = "truth,pred\n好,坏\n".encode(), {**os.environ, "PYTHONIOENCODING": "ascii"}
    assert (
        "好" in run_process("-m", "pyeval", "confusion", "-", *LABELS, input=text, env=locale).stdout.decode()
    )


def test_help_and_version_output():
    for command in ([], ["confusion"], ["report"]):
        assert "Examples:" in run_command(*command, "--help").stdout
    assert run_command("--version").stdout == f"pyeval, version {pyeval.__version__}\n"
