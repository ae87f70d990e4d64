"""`evaluate`: its arguments, its groups and its result."""

import io
import json
import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from pyeval import InputError, confusion_matrix, evaluate, prediction, roc_test
from pyeval.evaluation import label_model
from tests.evaluation.brute_force import assert_same_values, build_expected_frame, generate_rows, repeat_rows

ROWS = generate_rows()
LABELS = st.sampled_from(["no", "yes"])
ROW = st.tuples(LABELS, LABELS, st.integers(-2, 2), st.sampled_from("abc"), st.integers(1, 3))


@given(st.lists(ROW, min_size=1, max_size=12), st.booleans())
def test_small_and_one_class_groups_match_brute_force(cells, is_lazy):
    rows = pd.DataFrame(cells, columns=["truth", "pred", "new", "shop", "w"])
    source = pl.from_pandas(rows).lazy() if is_lazy else rows
    evaluation = evaluate(source, "truth", "pred", "new", "shop", weights="w", weight_type="frequency")
    assert_same_values(evaluation.to_frame(), build_expected_frame(repeat_rows(rows), ["new"]))


def test_multiclass_groups_match_scikit_learn_across_batches(monkeypatch):
    monkeypatch.setattr(label_model, "_MAX_BATCH_SIZE", 100)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {name: rng.integers(count, size=200) for name, count in {"y": 6, "p": 7, "g": 9}.items()}
    )
    frame = evaluate(rows, "y", "p", by="g").to_frame()
    for key, group in [("(all)", rows), *rows.groupby("g")]:
        expected = [
            metrics.accuracy_score(group["y"], group["p"]),
            metrics.cohen_kappa_score(group["y"], group["p"]),
            metrics.f1_score(group["y"], group["p"], average="macro"),
        ]
        assert frame.loc[key, ["accuracy", "kappa", "macro_f1"]].tolist() == pytest.approx(expected)


def test_ten_thousand_groups_each_get_a_row():
    group, truth = np.divmod(np.arange(20_000), 2)
    rows = pd.DataFrame({"y": truth, "p": truth ^ (group % 3 == 0), "g": group})
    frame = evaluate(rows, "y", "p", "p", "g").to_frame()
    assert frame["auc"].tolist()[1:] == frame["accuracy"].tolist()[1:] == (np.arange(10_000) % 3 > 0).tolist()


@pytest.mark.parametrize("weight", [1, 0.5])
def test_group_without_weight_or_complete_row_is_undefined(weight):
    rows = pd.DataFrame(
        {"y": [1, 0, 1, 0], "p": [1, 0, 1, None], "w": [weight, weight, 0, 1], "g": list("aabc")}
    )
    frame = evaluate(rows, "y", "p", "p", "g", weights="w", na="omit").to_frame()
    assert frame["n"].tolist() == [2 * weight, 2 * weight, 0, 0]
    assert frame.loc[["b", "c"], ["accuracy", "accuracy_low", "kappa", "auc", "ks"]].isna().all(axis=None)


def test_undeclared_integer_weights_allow_only_estimates():
    evaluation = evaluate(ROWS, "truth", "pred", "new", weights="w")
    expected = metrics.roc_auc_score(ROWS["truth"], ROWS["new"], sample_weight=ROWS["w"])
    assert [evaluation.prediction.auc, evaluation.to_metrics()["auc"]] == pytest.approx([expected] * 2)
    assert "weight_type" in repr(evaluation)
    for call in (evaluation.to_frame, evaluation.to_long_frame, evaluation.to_dict):
        with pytest.raises(InputError, match=r"frequency.*sampling"):
            call()


def test_study_design_columns_equal_array_arguments():
    rows = ROWS.assign(w=ROWS["w"] / 3, patient=ROWS.index // 3, site=ROWS.index // 120)
    design = {"weights": "w", "clusters": "patient", "strata": "site"}
    arrays = {role: rows[name] for role, name in design.items()}
    overall = evaluate(rows, "truth", "pred", "new", "shop", **design).to_frame().iloc[0]
    accuracy = (
        confusion_matrix(rows["pred"], rows["truth"], **arrays).intervals().loc["accuracy", ["low", "high"]]
    )
    expected = [
        *accuracy,
        *prediction(rows["new"], rows["truth"], **arrays).auc_interval(),
        (rows["w"] > 0).sum(),
    ]
    assert overall[
        ["accuracy_low", "accuracy_high", "auc_low", "auc_high", "row_count"]
    ].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        ([10, 9, 10], (9, 10)),
        ([0.5, 2.0, math.nan], (0.5, 2, None)),
        (pd.array([True, None, False]), (False, True, None)),
        (["b", "a", "C"], ("a", "b", "C")),
        (pd.to_datetime(["2024-02-01", None, "2024-01-01"]).date, ("2024-01-01", "2024-02-01", None)),
    ],
)
def test_groups_are_sorted_with_missing_last(cells, groups):
    assert evaluate(pd.DataFrame({"y": [0, 1, 1], "g": cells}), "y", "y", by="g").groups == groups


def test_groups_named_like_placeholders_stay_distinct():
    evaluation = evaluate(pd.DataFrame({"y": [0, 1, 1], "g": ["(all)", "(missing)", None]}), "y", "y", by="g")
    assert evaluation.to_frame()["n"].to_dict() == {"(all)": 3, '"(all)"': 1, '"(missing)"': 1, None: 1}
    assert evaluation.to_long_frame()["g"].unique().tolist() == [None, '"(all)"', '"(missing)"', "(missing)"]
    assert [evaluation.get_group(key).confusion.tn for key in evaluation.groups] == [1, 0, 0]


def test_long_frame_and_groups_of_several_columns_match_scikit_learn():
    rows = ROWS.assign(month=ROWS.index % 2 + 9, other=ROWS["old"] >= 0.5).replace(
        {"other": {True: "yes", False: "no"}}
    )
    evaluation = evaluate(rows, "truth", ["pred", "other"], "new", ["month", "shop"], measures=["f1", "auc"])
    frame = evaluation.to_long_frame()
    assert list(frame) == ["month", "shop", "model", "measure", "class", "estimate", "low", "high"]
    assert frame.iloc[:3, :2].isna().all(axis=None)
    group = rows[(rows["month"] == 10) & (rows["shop"] == "a")]
    expected = [metrics.f1_score(group["truth"], group[name], pos_label="yes") for name in ("pred", "other")]
    expected.append(metrics.roc_auc_score(group["truth"], group["new"]))
    assert frame[(frame["month"] == 10) & (frame["shop"] == "a")]["estimate"].tolist() == pytest.approx(
        expected
    )
    assert evaluation.get_group((10, "a")).to_long_frame()["estimate"].tolist() == pytest.approx(expected)
    assert evaluation.to_metrics()["month.10/shop.a/other/f1"] == pytest.approx(expected[1])
    assert evaluation.to_frame().loc[(10, "a"), "f1[other]"] == pytest.approx(expected[1])
    with pytest.raises(InputError, match=r"key=\(11, 'a'\) is not a group"):
        evaluation.get_group((11, "a"))


def test_group_keeps_the_classes_of_the_whole():
    rows = pd.DataFrame({"y": [1, 1, 2, 1], "s": [0.1, 0.2, 0.9, 0.3], "g": list("aabb")})
    group = evaluate(rows, "y", "y", "s", "g").get_group("a")
    assert (group.positive, group.confusion.levels, group.confusion.tn, group.prediction.n_positive) == (
        2,
        (1, 2),
        2,
        0,
    )


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_cutoff_adds_confusion_matrix(direction):
    evaluation = evaluate(ROWS, "truth", scores="new", by="shop", cutoff=0.3, direction=direction)
    is_correct = (ROWS["new"] >= 0.3 if direction == "higher" else ROWS["new"] <= 0.3) == (
        ROWS["truth"] == "yes"
    )
    assert evaluation.confusion.accuracy == pytest.approx(is_correct.mean())
    assert evaluation.to_frame().loc["a", "accuracy"] == pytest.approx(is_correct[ROWS["shop"] == "a"].mean())


def test_measures_take_options():
    evaluation = evaluate(ROWS, "truth", "pred", measures={"f_beta": {"beta": 2}})
    expected = metrics.fbeta_score(ROWS["truth"], ROWS["pred"], beta=2, pos_label="yes")
    assert evaluation.to_metrics() == {"f_beta": pytest.approx(expected)}


def test_metric_keys_are_distinct_and_valid_for_mlflow():
    rows = pd.DataFrame({"y": [0, 1, 1], "g": ["a:b", "a/b", "x" * 300]})
    keys = list(evaluate(rows, "y", "y", by="g", measures="accuracy").to_metrics())
    assert keys[:3] == ["accuracy", "g.a_b/accuracy", "g.a_b/accuracy_2"]
    assert len(keys[3]) <= 250


def test_labels_and_scores_share_one_positive_class():
    assert evaluate(ROWS, "truth", "pred", "new").positive == "yes"
    renamed = ROWS.replace({"no": "ham", "yes": "spam"})
    assert "Positive class: ham" in str(evaluate(renamed, "truth", "pred").to_frame())
    with pytest.raises(InputError, match=r"'ham', 'spam'.*positive="):
        evaluate(renamed, "truth", "pred", "new")
    evaluation = evaluate(ROWS, "truth", "pred", "new", positive="no")
    assert evaluation.confusion.positive == evaluation.prediction.positive == "no"
    assert evaluation.prediction.auc == pytest.approx(
        metrics.roc_auc_score(ROWS["truth"] == "no", ROWS["new"])
    )


def test_positive_with_a_third_label_is_reported_against_the_rest():
    rows = pd.DataFrame({"y": ["fail", "fail", "pass"], "p": ["fail", "unsure", "pass"]})
    assert evaluate(rows, "y", "p", positive="fail").to_frame().loc["(all)", "sensitivity"] == 0.5


def test_comparison_uses_rows_that_have_both_scores():
    rows = ROWS.assign(old=ROWS["old"].mask(ROWS.index < 5), new=ROWS["new"].mask(ROWS.index > 230))
    complete = rows.dropna()
    expected = roc_test(*(prediction(complete[name], complete["truth"]) for name in ("old", "new")))
    for source in (rows, pl.from_pandas(rows).lazy()):
        evaluation = evaluate(source, "truth", scores=["old", "new"], na="omit")
        test = evaluation.comparisons["old", "new"]
        assert [result.n_omitted for result in (*evaluation.predictions.values(), test)] == [5, 9, 14]
        assert test.statistic == pytest.approx(expected.statistic)
        with pytest.raises(InputError):
            roc_test(*evaluation.predictions.values())


def test_later_change_to_frame_does_not_affect_result():
    cells = np.array([[1, 0.9, 0.2], [1, 0.7, 0.6], [0, 0.8, 0.1], [0, 0.1, 0.7], [0, 0.2, 0.3]])
    evaluation = evaluate(pd.DataFrame(cells, columns=["y", "a", "b"], copy=False), "y", scores=["a", "b"])
    cells[:, 1:] = 0
    frame = evaluation.to_frame()
    frame.iloc[:] = 0
    assert evaluation.to_frame()[["n", "auc[a]", "auc[b]"]].iloc[0].tolist() == pytest.approx(
        [5, 5 / 6, 3 / 6]
    )


def test_result_is_strict_json_after_pickling():
    evaluation = evaluate(ROWS, "truth", "pred", ["old", "new"], "shop")
    contents = json.loads(json.dumps(pickle.loads(pickle.dumps(evaluation)).to_dict(), allow_nan=False))
    by_shop = {row["group"]: row for row in contents["groups"]}
    assert (contents["positive"], by_shop["no events"]["auc[new]"], by_shop["single"]["n"]) == (
        "yes",
        None,
        1,
    )
    assert contents["predictions"]["new"]["auc"] == pytest.approx(
        metrics.roc_auc_score(ROWS["truth"], ROWS["new"])
    )


def test_suggested_cutoffs_match_exhaustive_search():
    reference, scores = (ROWS["truth"] == "yes").to_numpy(), ROWS["new"].to_numpy()
    rates = {
        cutoff: ((scores[reference] >= cutoff).mean(), (scores[~reference] < cutoff).mean())
        for cutoff in set(scores)
    }
    expected = [
        max(rates, key=lambda cutoff: sum(rates[cutoff])),
        min(rates, key=lambda cutoff: math.dist(rates[cutoff], (1, 1))),
        max(rates, key=lambda cutoff: metrics.f1_score(reference, scores >= cutoff)),
        max((cutoff for cutoff in rates if rates[cutoff][0] >= 0.9), key=lambda cutoff: rates[cutoff][::-1]),
        max((cutoff for cutoff in rates if rates[cutoff][1] >= 0.9), key=rates.get),
    ]
    actual = evaluate(ROWS, "truth", scores="new").to_dict()["predictions"]["new"]["cutoffs"]
    assert [row["cutoff"] for row in actual] == expected
    for row in actual:
        assert (row["sensitivity"], row["specificity"]) == pytest.approx(rates[row["cutoff"]])


@pytest.mark.parametrize(
    ("source", "arguments", "message"),
    [
        (ROWS, {}, "nothing to evaluate"),
        (ROWS, {"predicted": ROWS["pred"]}, "predicted= is a Series"),
        (ROWS, {"scores": ["old", "old"]}, "names a column twice"),
        (ROWS, {"predicted": "pred", "na": "drop"}, "na='drop'"),
        (ROWS, {"predicted": "pred", "cutoff": 0.5}, "applies to scores="),
        (ROWS, {"predicted": "pred", "measures": ["auc"]}, "'auc', which needs scores="),
        (ROWS, {"scores": "old", "measures": ["f1"]}, "'f1', which needs predicted= or cutoff="),
        (ROWS, {"scores": "old", "measures": ["acu"]}, "not a known measure"),
        (ROWS, {"predicted": "old"}, "'old' holds 0.\\d+.* looks like a score"),
        (ROWS, {"scores": "pred"}, "'pred' .*number"),
        (ROWS, {"scores": "old", "positive": "Yes"}, "positive='Yes' is not one of"),
        (ROWS, {"scores": "old", "positive": "yes", "levels": ["yes", "maybe"]}, "leaves out 'no'"),
        (ROWS, {"predicted": "pred", "levels": ["yes", "maybe"]}, "leaves out 'no'"),
        (ROWS, {"predicted": "w"}, "types of the labels differ"),
        (ROWS.assign(truth=ROWS["shop"]), {"scores": "old", "positive": "a"}, "'truth' has 5 classes"),
        (ROWS.assign(truth=None), {"scores": "old", "na": "omit"}, "240 of 240 rows"),
        (ROWS.assign(w=0), {"scores": "old", "weights": "w"}, "weights are all 0"),
        (ROWS.to_numpy(), {"predicted": "pred"}, "source=? is a ndarray"),
        (io.StringIO("truth,pred"), {"predicted": "pred"}, "source=? is a StringIO"),
        (
            pd.DataFrame({"truth": 1, "id": range(100_001)}),
            {"predicted": "truth", "by": "id"},
            "100,000 groups",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_input_raises_with_cause(source, arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(source, "truth", **arguments)


@pytest.mark.parametrize(("smaller", "larger"), [(-1, 1), (1, 2)])
def test_predictions_determine_positive_class_of_one_class_batch(smaller, larger):
    rows = pd.DataFrame({"y": [smaller] * 2, "p": [smaller, larger], "s": [0.1, 0.9]})
    evaluation = evaluate(rows, "y", "p", "s")
    assert (evaluation.confusion.positive, evaluation.prediction.positive) == (larger, larger)
    assert (evaluation.confusion.specificity, evaluation.prediction.n_positive) == (0.5, 0)
