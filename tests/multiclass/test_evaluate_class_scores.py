import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import special
from sklearn import metrics

from pyeval import InputError, evaluate, load_evaluation, prediction
from pyeval.cli import main
from pyeval.evaluation import class_score_state

CLASSES = ["ant", "bee", "cat"]
COLUMNS = [f"p_{label}" for label in CLASSES]


def generate_rows(row_count=120):
    rng = np.random.default_rng(5)
    codes = rng.integers(3, size=row_count)
    scores = special.softmax(rng.normal(size=(row_count, 3)) + np.eye(3)[codes], axis=1)
    rows = pd.DataFrame(scores, columns=COLUMNS)[COLUMNS[::-1]]
    return rows.assign(
        y=np.take(CLASSES, codes), code=codes, g=rng.integers(2, size=row_count), vector=scores.tolist()
    )


def compute_expected(rows, weights=None):
    scores, labels, options = rows[COLUMNS].to_numpy(), rows["y"], {"sample_weight": weights}
    return {
        "accuracy": metrics.accuracy_score(labels, np.take(CLASSES, scores.argmax(axis=1)), **options),
        "macro_auc": metrics.roc_auc_score(labels, scores, multi_class="ovr", **options),
        "log_loss": metrics.log_loss(labels, scores, **options),
        "brier": metrics.brier_score_loss(labels, scores, **options),
        "top_2_accuracy": metrics.top_k_accuracy_score(labels, scores, **options),
    }


def assert_matches_sklearn(evaluation, rows, weights=None):
    frame = evaluation.to_frame()
    for key, part in [("(all)", rows), *rows.groupby("g")]:
        expected = compute_expected(part, weights and part[weights])
        assert frame.loc[key, list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize("class_scores", ["p_*", "vector", dict(zip(CLASSES, COLUMNS, strict=True))])
@pytest.mark.parametrize(
    "kind", ["pandas", "polars", "polars_lazy", "arrow", "duckdb", "csv", "parquet", "jsonl"]
)
def test_every_source_matches_sklearn(kind, class_scores, tmp_path):
    import duckdb
    import polars as pl
    import pyarrow as pa

    rows, path = generate_rows(), tmp_path / f"rows.{kind}"
    builders = {
        "pandas": lambda: rows,
        "polars": lambda: pl.from_pandas(rows),
        "polars_lazy": lambda: pl.from_pandas(rows).lazy(),
        "arrow": lambda: pa.table(rows),
        "duckdb": lambda: duckdb.from_arrow(pa.table(rows)),
        "csv": lambda: rows.to_csv(path) or path,
        "parquet": lambda: rows.to_parquet(path) or path,
        "jsonl": lambda: rows.to_json(path, orient="records", lines=True, double_precision=15) or path,
    }
    assert_matches_sklearn(
        evaluate(builders[kind](), "y", class_scores=class_scores, by="g", levels=CLASSES), rows
    )


def test_weighted_intervals_equal_those_of_arrays():
    rows = generate_rows().assign(w=np.linspace(0, 2, 120), cluster=np.arange(120) // 4)
    evaluation = evaluate(rows, "y", class_scores="p_*", by="g", weights="w", clusters="cluster")
    assert_matches_sklearn(evaluation, rows, "w")
    pred = prediction(rows[COLUMNS].to_numpy(), rows["y"], weights=rows["w"], clusters=rows["cluster"])
    table = evaluation.to_long_frame()
    overall = table[table["g"].isna() & table["class"].isna()].set_index("measure")
    for name, interval in {
        "log_loss": pred.get_interval("log_loss"),
        "macro_auc": pred.get_interval("auc"),
    }.items():
        assert overall.loc[name, ["low", "high"]].tolist() == pytest.approx(list(interval))
    bee = table[table["g"].isna() & (table["class"] == "bee")].set_index("measure").loc["auc"]
    assert bee[["low", "high"]].tolist() == pytest.approx(list(pred["bee"].auc_interval()))


def test_saved_batches_merge_whatever_their_column_order(tmp_path):
    rows = generate_rows()
    batches = rows[rows["y"] != "ant"], rows.loc[rows["y"] == "ant", rows.columns[::-1]]
    for index, batch in enumerate(batches):
        evaluate(batch, "y", class_scores="p_*", by="g").save(tmp_path / f"{index}.pyeval")
    total = load_evaluation(tmp_path / "0.pyeval") + load_evaluation(tmp_path / "1.pyeval")
    assert_matches_sklearn(total, rows)
    assert total.get_group(1).prediction.log_loss == pytest.approx(
        compute_expected(rows[rows["g"] == 1])["log_loss"]
    )
    with pytest.raises(InputError, match="class_scores="):
        total + evaluate(rows.assign(p_dog=0), "y", class_scores="p_*", by="g")


def test_list_columns_need_levels_unless_classes_are_indexes():
    rows = generate_rows()
    expected = compute_expected(rows)["log_loss"]
    assert evaluate(rows, "code", class_scores="vector").prediction.log_loss == pytest.approx(expected)
    assert evaluate(rows[rows["code"] < 2], "code", class_scores="vector").prediction.levels == (0, 1, 2)
    for reference, part in (("y", rows), ("code", rows[rows["code"] > 0])):
        with pytest.raises(InputError, match="levels="):
            evaluate(part, reference, class_scores="vector")
    reversed_rows = rows.assign(vector=rows["vector"].map(lambda scores: scores[::-1]))
    evaluation = evaluate(reversed_rows, "y", class_scores="vector", levels=CLASSES[::-1])
    assert evaluation.prediction.log_loss == pytest.approx(expected)


def test_pattern_matches_numbers_and_mapped_labels():
    rows = generate_rows()
    expected = compute_expected(rows)["log_loss"]
    numbered = rows.rename(columns={"p_ant": "p_2", "p_bee": "p_10", "p_cat": "p_1"}).assign(
        p_true=rows["y"].map({"ant": 2, "bee": 10, "cat": 1}), p_7=0.0
    )
    pred = evaluate(numbered, "p_true", class_scores="p_*").prediction
    assert (pred.levels, pred.log_loss) == ((1, 2, 7, 10), pytest.approx(expected))
    pred = evaluate(rows, "y", class_scores="p_*", label_map={"ant": "wasp"}).prediction
    assert (pred.levels, pred.log_loss) == (("bee", "cat", "wasp"), pytest.approx(expected))


def test_two_columns_describe_positive_class():
    rows = pd.DataFrame({"y": ["no", "yes", "yes", "no"], "p_yes": [0.1, 0.9, 0.4, 0.6]})
    evaluation = evaluate(rows.assign(p_no=1 - rows["p_yes"]), "y", class_scores="p_*")
    actual = evaluation.to_metrics()
    assert (evaluation.positive, actual["auc"], actual["sensitivity"]) == ("yes", 0.75, 0.5)


def test_scores_and_class_scores_keep_their_own_columns():
    rows = pd.DataFrame({"y": [0, 1], "p_0": [0.8, 0.3], "p_1": [0.2, 0.7], "other": [2, 1]})
    overall = evaluate(rows, "y", scores="other", class_scores="p_*").to_frame().iloc[0]
    assert (overall["auc[other]"], overall["auc[p_*]"]) == (0, 1)


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({}, {"class_scores": "q_*"}, "matches no column"),
        ({}, {"class_scores": "*_*"}, "one \\* for the class"),
        ({}, {"class_scores": "p_a*"}, "two or more classes"),
        ({}, {"class_scores": {"ant": "p_ant", "bee": "p_bee"}}, "no column for 'cat'"),
        ({"p_value": 0.9}, {"class_scores": "p_*"}, "also matches columns for 'value'"),
        ({"p_bee": [np.nan] + [0.5] * 119}, {"class_scores": "p_*"}, "1 in 'p_bee'"),
        ({}, {"class_scores": "p_*", "round_scores": 2}, "round_scores="),
        ({}, {"scores": "p_ant", "positive": 0, "measures": "top_3_accuracy"}, "needs class_scores="),
        ({}, {"scores": "p_ant", "positive": 0, "measures": "macro_auc"}, "needs class_scores="),
    ],
)
def test_invalid_class_scores_raise(changes, arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(generate_rows().assign(**changes), "g" if "scores" in arguments else "y", **arguments)


def test_missing_scores_are_omitted_and_counted():
    rows = generate_rows()
    rows.loc[:4, "p_bee"] = np.nan
    evaluation = evaluate(rows, "y", class_scores="p_*", by="g", na="omit")
    assert_matches_sklearn(evaluation, rows[5:])
    assert evaluation.prediction.n_omitted == evaluation.confusion.n_omitted == 5


def test_logits_get_no_losses():
    rows = generate_rows()
    rows[COLUMNS] = np.log(rows[COLUMNS])
    actual = evaluate(rows, "y", class_scores="p_*").to_metrics()
    assert "macro_auc" in actual
    assert actual.keys().isdisjoint({"log_loss", "brier", "ece"})
    with pytest.raises(InputError, match="needs class probabilities"):
        evaluate(rows, "y", class_scores="p_*", measures="log_loss").to_metrics()


def test_too_many_class_scores_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(class_score_state, "MAX_CLASS_SCORES", 300)
    generate_rows().to_parquet(tmp_path / "rows.parquet")
    with pytest.raises(InputError, match="more than 300 scores"):
        evaluate(tmp_path / "rows.parquet", "y", class_scores="p_*")


@pytest.mark.parametrize("output_format", ["json", "text", "html", "csv"])
def test_report_command_reads_class_scores(output_format, tmp_path):
    rows = generate_rows()
    rows.to_csv(tmp_path / "rows.csv")
    measures = "hand_till_auc top_1_accuracy f1"
    arguments = f"--reference y --class-scores p_* --by g --measures {measures} --format {output_format}"
    result = CliRunner().invoke(
        main, ["report", str(tmp_path / "rows.csv"), *arguments.split()], catch_exceptions=False
    )
    expected = metrics.roc_auc_score(rows["y"], rows[COLUMNS], multi_class="ovo")
    if output_format == "json":
        assert json.loads(result.stdout)["all"]["hand_till_auc"] == pytest.approx(expected)
    else:
        assert f"{expected:.2f}" in result.stdout or str(expected)[:5] in result.stdout
