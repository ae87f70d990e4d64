"""Saved evaluations: a merge equals one evaluation of all the rows, and a bad file gets a clear error."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from pyeval import InputError, datasets, evaluate, load_evaluation
from pyeval.cli import main
from tests.evaluation.brute_force import generate_rows

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "evaluation_v1.pyeval"
ROWS = generate_rows().assign(patient=lambda rows: rows.index % 60, site=lambda rows: rows.index % 2)
ROWS = ROWS.assign(
    fraction=ROWS["w"] / np.where(ROWS["shop"] == "a", 1, 3), old=ROWS["old"].mask(ROWS.index % 50 == 7)
)
DESIGNS = [
    {},
    {"weights": "w", "weight_type": "frequency"},
    {"weights": "fraction"},
    {"weights": "fraction", "clusters": "patient", "strata": "site"},
]


def save_and_load(evaluation, directory):
    evaluation.save(directory / "batch.pyeval")
    return load_evaluation(directory / "batch.pyeval")


def assert_same_evaluation(actual, expected):
    assert (actual.groups, actual.positive) == (expected.groups, expected.positive)
    assert actual.confusions.keys() == expected.confusions.keys()
    for name, matrix in expected.confusions.items():
        pd.testing.assert_frame_equal(actual.confusions[name].table, matrix.table)
    pd.testing.assert_frame_equal(actual.to_frame(), expected.to_frame(), rtol=1e-7)
    for pair, test in expected.comparisons.items():
        assert actual.comparisons[pair].to_dict() == pytest.approx(test.to_dict())


@pytest.mark.parametrize("design", DESIGNS, ids=lambda design: "+".join(design))
@pytest.mark.parametrize("batch_key", ["truth", "shop"])
def test_merge_of_saved_batches_equals_all_rows(design, batch_key, tmp_path):
    arguments = {
        "predicted": "pred",
        "scores": ["old", "new"],
        "by": "shop",
        "na": "omit",
        "cutoff": 0.4,
        **design,
    }
    batches = [
        save_and_load(evaluate(rows, "truth", **arguments), tmp_path) for _, rows in ROWS.groupby(batch_key)
    ]
    assert_same_evaluation(sum(batches), evaluate(ROWS, "truth", **arguments))


CLASSES = st.sampled_from(["cat", "dog", "fox"])


@given(
    st.lists(
        st.lists(st.tuples(CLASSES, CLASSES, st.sampled_from(["1", "2", "10", "x"])), min_size=1, max_size=4),
        min_size=1,
        max_size=3,
    )
)
def test_merge_with_other_classes_and_groups_equals_all_rows(batches):
    frames = [pd.DataFrame(rows, columns=["y", "p", "g"]) for rows in [*batches, [("cat", "dog", "1")]]]
    total = sum(evaluate(frame, "y", "p", by="g") for frame in frames)
    assert_same_evaluation(total, evaluate(pd.concat(frames), "y", "p", by="g"))


def test_merge_parses_numeric_labels_as_one_table_would():
    first, second = (pd.DataFrame({"y": labels}) for labels in (["1", "2", "3"], ["1", "other"]))
    assert (evaluate(first, "y", "y") + evaluate(second, "y", "y")).confusion.levels == (
        "1",
        "2",
        "3",
        "other",
    )


@pytest.mark.parametrize("names", [(1, 2), (-1, 0)])
def test_merge_of_one_class_batches_resolves_the_positive_class_again(names):
    rows = pd.DataFrame({"y": np.repeat(names, 2), "s": [0.1, 0.6, 0.4, 0.9]})
    total = evaluate(rows[:2], "y", scores="s") + evaluate(rows[2:], "y", scores="s")
    assert (total.positive, total.prediction.auc) == (names[1], 0.75)


def test_saved_file_keeps_exact_scores_and_options(tmp_path):
    rows = pd.DataFrame({"y": ["a", "b", "b"], "s": [2**62, 2**62 + 1, 2**62 + 2]})
    measures = {"auc": {}, "partial_auc": {"fpr": (0, 0.5)}}
    evaluation = evaluate(rows, "y", scores="s", positive="a", direction="lower", measures=measures)
    assert (save_and_load(evaluation, tmp_path) + evaluation).to_metrics() == {"auc": 1, "partial_auc": 0.5}


@pytest.mark.parametrize(
    ("rows", "arguments", "message"),
    [
        (ROWS, {"predicted": "truth"}, r"predicted=: \['pred'\] and \['truth'\]"),
        (ROWS, {"by": "shop"}, "by="),
        (ROWS, {"positive": "no"}, "positive=: None and 'no'"),
        (ROWS, {"weights": "w"}, "weights="),
        (ROWS.replace({"yes": "Yes"}), {}, "differ only in"),
        (ROWS.replace({"yes": "1", "no": "0"}), {}, "types of the labels differ"),
    ],
)
def test_merge_of_incompatible_evaluations_raises(rows, arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(ROWS, "truth", "pred") + evaluate(rows, "truth", **{"predicted": "pred", **arguments})


def test_version_1_file_loads():
    scores, labels = datasets.rocr_simple()
    weights = 1 + np.arange(200) % 3 / 2
    evaluation = load_evaluation(VERSION_1)
    assert (evaluation.groups, evaluation.prediction.row_count) == (("north", "south"), 200)
    assert evaluation.prediction.auc == pytest.approx(
        metrics.roc_auc_score(labels, scores, sample_weight=weights)
    )
    expected = metrics.accuracy_score(labels[::2], scores[::2] >= 0.5, sample_weight=weights[::2])
    assert evaluation.to_frame().loc["north", "accuracy"] == pytest.approx(expected)


def test_damaged_file_raises_or_is_unchanged(tmp_path):
    data, path = VERSION_1.read_bytes(), tmp_path / "damaged.pyeval"
    expected = load_evaluation(VERSION_1).to_metrics()
    for index in range(0, len(data), 23):
        for damaged in (data[:index], data[:index] + bytes([data[index] ^ 16]) + data[index + 1 :]):
            path.write_bytes(damaged)
            try:
                actual = load_evaluation(path)
            except InputError:
                continue
            assert actual.to_metrics() == expected


def test_newer_or_pickled_file_raises(tmp_path):
    def rewrite(convert):
        with zipfile.ZipFile(VERSION_1) as source, zipfile.ZipFile(tmp_path / "other.pyeval", "w") as target:
            for name in source.namelist():
                target.writestr(name, convert(name, source.read(name)))
        return tmp_path / "other.pyeval"

    with pytest.raises(InputError, match="version 99, which is newer"):
        load_evaluation(rewrite(lambda name, data: data.replace(b'"version": 1', b'"version": 99')))
    np.save(tmp_path / "pickled.npy", np.array([print], dtype=object))
    pickled = (tmp_path / "pickled.npy").read_bytes()
    with pytest.raises(InputError, match="damaged"):
        load_evaluation(rewrite(lambda name, data: pickled if name.endswith(".npy") else data))


def test_command_line_saves_and_merges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command):
        return CliRunner().invoke(main, command.split())

    for name, rows in (("a", ROWS[:100]), ("b", ROWS[100:])):
        rows.to_csv(f"{name}.csv", index=False)
        assert (
            run(
                f"report {name}.csv --reference truth --scores new --by site shop --save {name}.pyeval"
            ).exit_code
            == 0
        )
    contents = json.loads(run("report a.pyeval b.pyeval --measures auc ks --format json").stdout)
    assert contents["all"]["auc"] == pytest.approx(metrics.roc_auc_score(ROWS["truth"], ROWS["new"]))
    assert [(file["name"], file["row_count"]) for file in contents["files"]] == [
        ("a.csv", 100),
        ("b.csv", 140),
    ]
    assert "counted twice" in run("report a.pyeval ./a.pyeval --format json").stderr
    assert run("report a.pyeval --by shop --format json").exit_code == 2
    assert "is an input" in run("report a.pyeval b.pyeval --save b.pyeval").stderr
