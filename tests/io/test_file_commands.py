"""The command line's options for files, and what a failed or terminated command leaves behind."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from pyeval.cli import main

COLUMNS = ["--predicted", "pred", "--reference", "truth"]
COMMAND = [sys.executable, "-m", "pyeval", "confusion"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("truth,pred\n1,0\n0,0\n")


def run_confusion(*arguments, content=None):
    return CliRunner().invoke(main, ["confusion", *arguments], input=content, catch_exceptions=False)


def read_table(*arguments, content=None):
    return json.loads(run_confusion(*arguments, "--format", "json", content=content).stdout)["table"]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (",0,1\n0,40,10\n1,5,45\n", []),
        ('"" "no" "yes"\n"no" 40 10\n"yes" 5 45\n', []),
        ('"no" "yes"\n"no" 40 10\n"yes" 5 45\n', []),
        ("truth;a;b\nb;5;45\na;40,0;10\n", []),
        ("4.0e+01 1.0e+01\n5.0e+00 4.5e+01\n", ["--no-header", "--levels", "a,b"]),
        (",LABEL_0,LABEL_1\n0,40,10\n1,5,45\n", ["--map-labels", "LABEL_0=0,LABEL_1=1"]),
    ],
)
def test_count_table_has_declared_orientation(content, options):
    assert read_table("-", "--table", "--rows", "predicted", *options, content=content) == [[40, 10], [5, 45]]
    assert read_table("-", "--table", "--rows", "reference", *options, content=content) == [[40, 5], [10, 45]]


def test_count_table_fills_absent_class():
    pd.crosstab(pd.Series(list("abc")), pd.Series(list("aac"))).to_excel("table.xlsx")
    assert read_table("table.xlsx", "--table", "--rows", "reference") == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b,All\na,1,2,3\nb,3,4,7\nAll,4,6,10\n", "totals"),
        (",a,b\na,1,2\nb,3,4\nAll,4,6\n", "totals"),
        (",a,b\na,1,\nb,3,4\n", "not a count"),
        (',a,b\na,"1,234",2\nb,3,4\n', "not a count"),
        (",a,b\na,1,2\na,3,4\n", "repeated class"),
        ("40,10\n5,45\n", "--no-header"),
    ],
)
def test_invalid_count_table_raises(content, message):
    result = run_confusion("-", "--table", "--rows", "reference", content=content)
    assert (result.exit_code, message in result.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--table"], "--rows"),
        (["--rows", "predicted", *COLUMNS], "--table"),
        (["--table", "--rows", "predicted", "--weights", "w"], "--weights does not apply"),
        ([*COLUMNS, "--map-labels", "a"], "OLD=NEW"),
        ([*COLUMNS, "--map-labels", "a=1,a=2"], "two labels"),
    ],
)
def test_invalid_options_exit_with_usage_error(arguments, message):
    result = run_confusion("in.csv", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_several_files_are_listed_with_row_counts():
    Path("more.csv").write_text("truth,pred\n1,1\n")
    assert run_confusion(".", *COLUMNS).stderr == "Rows read from in.csv: 2.\nRows read from more.csv: 1.\n"


def test_error_names_command_line_options():
    result = run_confusion("-", "--predicted", "0", "--reference", "1", content="0,1\n1,0\n")
    assert "pass --no-header" in result.stderr
    assert "pass --header" in result.stderr


def test_reference_file_with_key_and_label_map():
    Path("truth.csv").write_text("id,truth\n1,<=50K\n2,>50K\n")
    options = [
        "--reference-file",
        "truth.csv",
        "--key",
        "id",
        "--map-labels",
        "<=50K=0",
        "--map-labels",
        ">50K=1",
    ]
    assert read_table("-", *COLUMNS, *options, content="id,pred\n2,0\n1,0\n") == [[1, 1], [0, 0]]


def test_output_never_replaces_reference_file():
    result = run_confusion(
        "-", *COLUMNS, "--reference-file", "in.csv", "-o", "in.csv", content="pred\n1\n0\n"
    )
    assert "is an input" in result.stderr


def test_read_only_output_is_refused_before_reading():
    Path("out.txt").write_text("old")
    Path("out.txt").chmod(0o444)
    result = run_confusion("absent.csv", *COLUMNS, "-o", "out.txt")
    assert ("read-only" in result.stderr, Path("out.txt").read_text()) == (True, "old")


def test_glob_is_not_expanded_by_click(monkeypatch):
    calls = []
    monkeypatch.setattr("click.core._expand_args", calls.append)
    monkeypatch.setattr("click.core.os", type("Windows", (), {"name": "nt", "environ": os.environ}))
    monkeypatch.setattr(sys, "argv", ["pyeval", "confusion", "*.csv", *COLUMNS, "-o", "out.txt"])
    main(prog_name="pyeval", standalone_mode=False)
    assert (calls, "Accuracy : 0.5" in Path("out.txt").read_text()) == ([], True)


def test_short_write_exits_with_error():
    resource = pytest.importorskip("resource")
    with open("out.txt", "wb") as output:
        result = subprocess.run(
            [*COMMAND, "in.csv", *COLUMNS, "--format", "json"],
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert (result.returncode, result.stderr) == (1, b"Error: [Errno 27] File too large\n")


def test_closed_stdout_exits_with_error():
    result = subprocess.run(
        [*COMMAND, "in.csv", *COLUMNS], stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1)
    )
    assert (result.returncode, result.stderr.split(b".")[0]) == (1, b"Error: Standard output is closed")


def test_sigterm_deletes_copy_of_stdin(tmp_path):
    temp_directory = tmp_path / "temp"
    temp_directory.mkdir()
    environment = os.environ | {"TMPDIR": str(temp_directory)}
    with subprocess.Popen([*COMMAND, "-", *COLUMNS], stdin=subprocess.PIPE, env=environment) as process:
        while process.poll() is None and not list(temp_directory.glob("*/stream")):
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert list(temp_directory.iterdir()) == []
