"""`pyeval svmtree evaluate` and `experiment`."""

from pathlib import Path
from types import SimpleNamespace
from urllib.error import URLError

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, cohen_kappa_score, f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from pyeval import confusion_matrix
from pyeval.cli import main
from pyeval.experiments.paper_features import extract_terms
from pyeval.experiments.svmtree_experiment import draw_imbalanced_split
from svmtree import SVMTreeClassifier, text_vectorizer
from tests.svmtree.corpus import generate_corpus

TEXTS, LABELS = generate_corpus([60, 20, 40, 12], words_per_text=6)
COLUMNS = ["--text", "body", "--label", "topic"]


@pytest.fixture(autouse=True)
def corpus_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_corpus(TEXTS, LABELS)


def write_corpus(texts, labels, name="corpus.csv"):
    pd.DataFrame({"body": texts, "topic": labels}).to_csv(name, index=False)


def run_command(command, *options, file="corpus.csv"):
    return CliRunner().invoke(main, ["svmtree", command, file, *COLUMNS, *options], catch_exceptions=False)


def predict_out_of_fold(method="similarity", folds=5, seed=10001):
    model = make_pipeline(text_vectorizer(), SVMTreeClassifier(method=method, random_state=seed))
    return cross_val_predict(model, TEXTS, LABELS, cv=StratifiedKFold(folds, shuffle=True, random_state=seed))


def test_evaluate_reports_on_scikit_learns_out_of_fold_predictions():
    result = run_command(
        "evaluate", "--method", "complete", "--folds", "3", "--seed", "7", "--mode", "everything"
    )
    assert (
        result.stdout
        == f"{confusion_matrix(predict_out_of_fold('complete', 3, 7), LABELS, mode='everything')}\n"
    )
    assert result.stderr == ""


@pytest.mark.live_r
@pytest.mark.parametrize("method", ["similarity", "balanced", "complete"])
def test_evaluate_prints_what_caret_prints_for_the_trees_predictions(r, method):
    expected = r.report(predict_out_of_fold(method), LABELS, np.unique(LABELS))
    assert run_command("evaluate", "--method", method).stdout == expected + "\n"


@pytest.mark.parametrize(("options", "positive"), [([], "1"), (["--positive", "0"], "0")])
def test_evaluate_with_two_numbered_classes(options, positive):
    write_corpus(TEXTS, (LABELS == "a00").astype(int))
    assert f"'Positive' Class : {positive}" in run_command("evaluate", *options).stdout


def test_evaluate_warns_of_omitted_singleton_and_duplicate_rows():
    write_corpus([*TEXTS, TEXTS[0], "one of a kind", "no label"], [*LABELS, LABELS[0], "lone", None])
    result = run_command("evaluate", "--na", "omit")
    assert result.exit_code == 0
    assert result.stderr.splitlines() == [
        "Rows omitted for a missing value: 1.",
        "A class with one text cannot be both trained on and tested: 'lone'.",
        "Duplicate texts: 1. Copies on both sides of a split inflate the result.",
    ]


@pytest.mark.parametrize("command", ["evaluate", "experiment"])
@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (TEXTS, "a", "has one class, 'a'"),
        (TEXTS, [None, *LABELS[1:]], "--na omit"),
        (["\u200b" * k for k in range(1, len(LABELS) + 1)], LABELS, "empty vocabulary"),
        (TEXTS, np.where(LABELS == "a00", 1.5, 2), "holds 1.5"),
        (LABELS, TEXTS, "Check that this is the column of labels"),
        (list("wxyz"), list("aabb"), "too "),
    ],
)
def test_invalid_corpus_exits_with_message(command, texts, labels, message):
    write_corpus(texts, labels)
    result = run_command(command)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not list(Path().glob("svmtree-experiment/*"))


def test_20_newsgroups_comes_from_scikit_learn(monkeypatch):
    names, codes = np.unique(LABELS, return_inverse=True)
    posts = {"all": SimpleNamespace(data=TEXTS, target=codes, target_names=names.tolist())}
    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", lambda subset: posts[subset])
    assert (
        run_command("evaluate", file="sklearn:20newsgroups").stdout
        == f"{confusion_matrix(predict_out_of_fold(), LABELS)}\n"
    )


def test_failed_download_exits_with_message(monkeypatch):
    def raise_url_error(subset):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", raise_url_error)
    assert "could not download 20 Newsgroups" in run_command("experiment", file="sklearn:20newsgroups").stderr


def test_experiment_outputs_match_direct_fits():
    write_corpus(TEXTS, LABELS, r"$\nosuch$.csv")
    result = run_command("experiment", "--seeds", "2", "-o", "new/out", file=r"$\nosuch$.csv")
    runs = (
        pd.read_csv("new/out/runs.csv").set_index(["protocol", "seed", "model", "random_share"]).sort_index()
    )
    assert runs.index.levshape == (2, 2, 5, 9)
    assert runs.index.levels[1].tolist() == [10001, 10002]

    train, test = draw_imbalanced_split(
        np.unique(LABELS, return_inverse=True)[1], "corpus thinned", 85, 10002
    )
    for name, model in {
        "complete": SVMTreeClassifier(method="complete", random_state=10002),
        "paper's tree": SVMTreeClassifier(method="balanced", random_state=10002),
        "default tree": SVMTreeClassifier(random_state=10002),
        "one-vs-rest": LinearSVC(class_weight="balanced", random_state=10002),
    }.items():
        vectorizer = TfidfVectorizer(analyzer=extract_terms, sublinear_tf=True)
        pipeline = make_pipeline(vectorizer, model).fit(np.take(TEXTS, train), LABELS[train])
        pair = LABELS[test], pipeline.predict(np.take(TEXTS, test))
        actual = runs.loc[("corpus thinned", 10002, name, 85), ["accuracy", "kappa", "macro_f1"]]
        expected = [accuracy_score(*pair), cohen_kappa_score(*pair), f1_score(*pair, average="macro")]
        assert actual.tolist() == pytest.approx(expected)

    means = 100 * runs.loc["corpus thinned", "accuracy"].groupby("model").mean()
    printed = " ".join(result.stdout.split("Corpus thinned")[1].split())
    assert f"one-vs-rest {means['one-vs-rest']:.2f}" in printed
    assert f"default tree - one-vs-rest {means['default tree'] - means['one-vs-rest']:+.2f} (" in printed
    assert len(pd.read_csv("new/out/differences.csv")) == 2 * (9 + 1) * 4 * 3
    assert plt.imread("new/out/accuracy.png").std() > 0


def test_experiment_never_replaces_its_input():
    write_corpus(TEXTS, LABELS, "runs.csv")
    assert "is an input" in run_command("experiment", "-o", ".", file="runs.csv").stderr
    assert pd.read_csv("runs.csv")["body"].tolist() == TEXTS
