"""`pyeval svmtree train` and `predict`."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.pipeline import make_pipeline

from pyeval.cli import main
from svmtree import SVMTreeClassifier, text_vectorizer
from tests.svmtree.corpus import generate_corpus

TEXTS, LABELS = generate_corpus([30, 20, 25], words_per_text=6)
NEW_TEXTS = ["", 'own1x1, "own1x2"\nkin0x1', "NA", " ", *TEXTS[::9]]


@pytest.fixture(autouse=True)
def model_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train_model(LABELS)


def run_command(*arguments, stdin=None):
    return CliRunner().invoke(main, ["svmtree", *arguments, "--text", "body"], stdin, catch_exceptions=False)


def train_model(labels, *options):
    pd.DataFrame({"body": TEXTS, "label": labels}).to_csv("train.csv", index=False)
    assert run_command("train", "train.csv", "-o", "model.svmtree", *options).exit_code == 0


def read_output(text):
    return pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)


@pytest.mark.parametrize("name", ["new.csv", "new.parquet"])
def test_predict_keeps_rows_and_columns_and_matches_pipeline(name, monkeypatch):
    monkeypatch.setattr("pyeval.cli.svmtree_commands._MAX_BATCH_ROW_COUNT", 4)
    train_model(LABELS, "-C", "3")
    table = pd.DataFrame({"id": [f"00{index}" for index in range(len(NEW_TEXTS))], "body": NEW_TEXTS})
    getattr(table, f"to_{Path(name).suffix[1:]}")(name, index=False)
    assert run_command("predict", "model.svmtree", name, "-o", "out.csv").exit_code == 0
    actual = read_output(Path("out.csv").read_text("utf-8"))
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier(C=3)).fit(TEXTS, LABELS)
    assert actual.columns.tolist() == ["id", "body", "predicted", "p_a00", "p_a01", "p_b00"]
    pd.testing.assert_frame_equal(actual[["id", "body"]], table)
    assert actual["predicted"].tolist() == model.predict(NEW_TEXTS).tolist()
    np.testing.assert_allclose(actual.iloc[:, 3:].astype(float), model.predict_proba(NEW_TEXTS), atol=1e-6)


def test_predict_keeps_empty_rows_of_one_column_file():
    result = run_command("predict", "model.svmtree", "-", stdin='body\nfirst\n\n""\nlast\n')
    assert read_output(result.stdout)["body"].tolist() == ["first", "", "", "last"]


def test_predict_escapes_formulas_but_not_numbers():
    result = run_command("predict", "model.svmtree", "-", stdin='body,amount\n=1+1,-2.5\n"a\rb",1\n')
    assert read_output(result.stdout_bytes.decode()).iloc[:, :2].to_numpy().tolist() == [
        ["'=1+1", "-2.5"],
        ["a\rb", "1"],
    ]


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["predict", "train.csv", "train.csv"], None, "is not an svmtree model"),
        (["predict", "absent.svmtree", "train.csv"], None, "absent.svmtree"),
        (["predict", "model.svmtree", "train.csv", "-o", "model.svmtree"], None, "is an input"),
        (["predict", "model.svmtree", "train.csv", "-o", "train.csv"], None, "is an input"),
        (["predict", "model.svmtree", "train.csv", "-o", "out.xlsx"], None, "plain CSV"),
        (["predict", "model.svmtree", "-", "-o", "out.csv"], "body,Predicted\na,b\n", "'Predicted'"),
        (["predict", "model.svmtree", "-", "-o", "out.csv"], "id,body\n", "no rows"),
        (["predict", "model.svmtree", "-", "-o", "out.csv"], "id,text\n1,a\n", "'body'"),
        (["train", "train.csv", "-o", "train.csv"], None, "is an input"),
        (["train", "-"], "body,label\na,x\nb,x\n", "has one class"),
    ],
)
def test_invalid_input_exits_and_changes_no_file(arguments, stdin, message):
    expected = {path: path.read_bytes() for path in Path().iterdir()}
    result = run_command(*arguments, stdin=stdin)
    assert result.exit_code == 1
    assert message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == expected


@pytest.mark.parametrize(
    "names", [["a", "b c", "类"], [-1, 0, 10], ["-ve", "+ve", "=x"], [True, False, False]]
)
def test_predictions_feed_report(names):
    train_model(np.take(names, np.unique(LABELS, return_inverse=True)[1]))
    table = pd.read_csv("train.csv")
    table.assign(body=[*TEXTS[:-30], *[""] * 30]).to_csv("new.csv", index=False)
    run_command("predict", "model.svmtree", "new.csv", "-o", "out.csv")
    options = ["--reference", "label", "--class-scores", "p_*", "--format", "csv"]
    result = CliRunner().invoke(main, ["report", "out.csv", *options], catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    output = pd.read_csv("out.csv")
    actual = pd.read_csv(io.StringIO(result.stdout))["accuracy"].item()
    assert actual == pytest.approx(np.mean(output["label"] == output["predicted"]))
