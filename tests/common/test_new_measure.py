"""A measure that registers only its formula reaches every interface."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression

from pyeval import bootstrap, confusion_matrix, evaluate, prediction, scorer
from pyeval.cli import main
from pyeval.measures import registry
from tests.evaluation.brute_force import generate_rows

ROWS = generate_rows()


@pytest.fixture(autouse=True)
def register_new_measures():
    tables = {
        id(table): (table, dict(table)) for table in (registry.MEASURES, registry.MEASURES_BY_NORMALIZED_NAME)
    }

    @registry.register_measure("ochiai", "class", "Ochiai coefficient", is_default=True)
    def compute_ochiai(counts):
        """TP / sqrt(P (TP + FP))"""
        return counts.tp / np.sqrt(counts.positives * counts.predicted_positives)

    @registry.register_measure(
        "tjur", "summary", "Tjur's coefficient", bounds=(-1, 1), needs_probabilities=True
    )
    def compute_tjur(tally):
        """The mean score of the positives minus that of the negatives"""
        return tally.scores @ (tally.events / tally.positives - tally.non_events / tally.negatives)

    yield
    for table, original in tables.values():
        table.clear()
        table.update(original)


def compute_expected(rows, predicted="pred", scores="new"):
    is_predicted, is_positive = rows[predicted] == "yes", rows["truth"] == "yes"
    ochiai = (is_predicted & is_positive).sum() / np.sqrt(is_predicted.sum() * is_positive.sum())
    return pytest.approx([ochiai, rows[scores][is_positive].mean() - rows[scores][~is_positive].mean()])


def test_new_measure_reaches_results_and_bootstrap():
    results = {
        "ochiai": confusion_matrix(ROWS["pred"], ROWS["truth"]),
        "tjur": prediction(ROWS["new"], ROWS["truth"]),
    }
    assert [result.measure(name) for name, result in results.items()] == compute_expected(ROWS)
    intervals = [bootstrap(result, name, 200) for name, result in results.items()]
    assert [interval.estimate for interval in intervals] == compute_expected(ROWS)
    assert all(interval.low < interval.estimate < interval.high for interval in intervals)


def test_new_measure_reaches_scorer():
    features = ROWS[["old", "new"]]
    model = LogisticRegression().fit(features, ROWS["truth"])
    expected = compute_expected(
        ROWS.assign(pred=model.predict(features), new=model.predict_proba(features)[:, 1])
    )
    assert [scorer(name)(model, features, ROWS["truth"]) for name in ("ochiai", "tjur")] == expected


def test_new_measure_reaches_segments_json_and_page(tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    options = "--reference truth --predicted pred --scores new --by shop --measures ochiai tjur --format"
    contents, page = (
        CliRunner().invoke(main, ["report", str(tmp_path / "rows.csv"), *options.split(), name]).stdout
        for name in ("json", "html")
    )
    group = json.loads(contents)["groups"][0]
    assert [group["ochiai"], group["tjur"]] == compute_expected(ROWS[ROWS["shop"] == "a"])
    assert group["tjur_low"] < group["tjur"] < group["tjur_high"]
    assert "Ochiai coefficient" in page
    assert "s coefficient" in page


def test_new_default_measure_needs_no_request():
    evaluation = evaluate(ROWS, "truth", "pred", by="shop")
    assert "ochiai" in evaluation.to_frame()
    assert "Ochiai coefficient" in evaluation.to_html()
