import datetime

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics

from pyeval import InputError, compute_psi, evaluate, load_evaluation, mcnemar_test, prediction, roc_test


def generate_rows(row_count=600):
    rng = np.random.default_rng(8)
    y = rng.integers(2, size=row_count)
    shared = rng.normal(size=row_count)
    rows = pd.DataFrame(
        {"y": y, "g": rng.choice(list("abc"), row_count), "month": rng.integers(9, 12, row_count)}
    )
    for name, separation in (("old", 1.0), ("new", 1.4)):
        rows[name] = special.expit(separation * (y - 0.5) + 0.8 * shared + 0.5 * rng.normal(size=row_count))
        rows[f"{name}_label"] = (rows[name] >= 0.5).astype(int)
        rows[f"{name}_p1"], rows[f"{name}_p0"] = rows[name], 1 - rows[name]
    return rows


def list_parts(rows):
    return [rows, *(part for _, part in rows.groupby("g"))]


def adjust_by_definition(pvalues):
    return [min(1, max(q * sum(r >= q for r in pvalues) for q in pvalues if q <= p)) for p in pvalues]


def test_tests_by_segment_equal_those_of_each_segment(tmp_path):
    rows = generate_rows()
    evaluate(rows, "y", ["old_label", "new_label"], ["old", "new"], "g").save(tmp_path / "saved.pyeval")
    table = load_evaluation(tmp_path / "saved.pyeval").compare_models()
    expected = [mcnemar_test(part["new_label"], part["old_label"], part["y"]) for part in list_parts(rows)]
    expected += [
        roc_test(prediction(part["new"], part["y"]), prediction(part["old"], part["y"]))
        for part in list_parts(rows)
    ]
    assert table["g"].tolist() == [None, "a", "b", "c"] * 2
    assert table["measure"].tolist() == ["accuracy"] * 4 + ["auc"] * 4
    values = [[test.interval.estimate, *test.interval, test.pvalue] for test in expected]
    assert table[["difference", "low", "high", "pvalue"]].to_numpy() == pytest.approx(np.array(values))
    assert table["adjusted_pvalue"].tolist() == pytest.approx(
        adjust_by_definition([test.pvalue for test in expected])
    )


def test_every_kind_of_model_gives_same_test():
    rows = generate_rows()
    label_measures, score_measures = (
        ["accuracy", "sensitivity", "precision", "macro_f1", "kappa"],
        ["auc", "log_loss"],
    )
    by_labels = evaluate(rows, "y", ["old_label", "new_label"]).compare_models(label_measures)
    by_scores = evaluate(rows, "y", scores=["old", "new"], cutoff=0.5).compare_models(
        label_measures + score_measures
    )
    by_classes = evaluate(rows, "y", class_scores=["old_p*", "new_p*"]).compare_models(
        label_measures + score_measures
    )
    mixed = evaluate(rows, "y", "old_label", class_scores="new_p*").compare_models(label_measures)
    columns = ["estimate", "baseline_estimate", "pvalue"]
    for table in (by_labels, mixed):
        assert table[columns].to_numpy() == pytest.approx(by_scores[columns].to_numpy()[:5])
    assert by_classes[columns].to_numpy() == pytest.approx(by_scores[columns].to_numpy())
    positives = rows[rows["y"] == 1]
    assert by_labels["pvalue"][1] == pytest.approx(
        mcnemar_test(positives["new_label"], positives["old_label"], positives["y"]).pvalue
    )


def test_generic_test_agrees_with_paired_t_test_and_bootstrap():
    rows = generate_rows(4000)
    evaluation = evaluate(rows, "y", scores=["old", "new"], cutoff=0.5)
    brier, f1 = evaluation.compare_models(["brier", "f1"]).itertuples()
    expected = stats.ttest_rel(
        (rows["new"] - rows["y"]) ** 2, (rows["old"] - rows["y"]) ** 2
    ).confidence_interval()
    assert [brier.low, brier.high] == pytest.approx(list(expected), abs=0.01 * (expected.high - expected.low))
    y, new, old = (
        rows[name].to_numpy()[np.random.default_rng(0).integers(4000, size=(1000, 4000))]
        for name in ("y", "new_label", "old_label")
    )
    differences = np.subtract(
        *(2 * (y * labels).sum(axis=1) / (y + labels).sum(axis=1) for labels in (new, old))
    )
    assert f1.high - f1.low == pytest.approx(2 * 1.96 * differences.std(), rel=0.06)
    assert f1.estimate == pytest.approx(metrics.f1_score(rows["y"], rows["new_label"]))


def test_few_discordant_rows_are_not_significant():
    rows = pd.DataFrame({"y": [1, 1, 0, 0], "right": [1, 1, 0, 0], "wrong": [0, 0, 0, 0]})
    assert evaluate(rows, "y", ["right", "wrong"]).compare_models("f1")["pvalue"][0] > 0.2


def test_repeating_rows_within_clusters_adds_no_evidence():
    rows = generate_rows().rename_axis("patient").reset_index()
    once, repeated = (
        evaluate(part, "y", scores=["old", "new"], by="g", cutoff=0.5, clusters="patient").compare_models(
            ["auc", "accuracy", "f1", "brier"]
        )
        for part in (rows, pd.concat([rows] * 3))
    )
    assert (repeated["high"] - repeated["low"]).tolist() == pytest.approx(
        (once["high"] - once["low"]).tolist(), rel=0.03
    )


def test_comparison_errors_name_their_cause():
    evaluation = evaluate(generate_rows(), "y", ["old_label", "new_label"])
    assert evaluation.compare_models(baseline="new_label")["model"].tolist() == ["old_label"]
    with pytest.raises(InputError, match="baseline='other'"):
        evaluation.compare_models(baseline="other")
    with pytest.raises(InputError, match="'auc'"):
        evaluation.compare_models("auc")
    with pytest.raises(InputError, match="two models"):
        evaluate(generate_rows(), "y", "old_label").compare_models()


def test_gap_of_two_segments_is_square_and_add_interval():
    rows = pd.DataFrame(
        {"g": ["a"] * 70 + ["b"] * 80, "label": [1] * 56 + [0] * 14 + [1] * 24 + [0] * 56, "y": 1}
    )
    gaps = evaluate(rows, "y", "label", by="g").get_gaps().set_index("measure")
    first, second = stats.binomtest(56, 70).proportion_ci(), stats.binomtest(24, 80).proportion_ci()
    low, high = (
        0.5 - np.hypot(0.8 - first.low, second.high - 0.3),
        0.5 + np.hypot(first.high - 0.8, 0.3 - second.low),
    )
    assert gaps.loc["sensitivity", ["estimate", "low", "high"]].tolist() == pytest.approx([0.5, low, high])
    assert gaps.loc["selection_rate", ["highest", "lowest"]].tolist() == ["a", "b"]
    assert np.isnan(gaps.loc["fpr", "estimate"])


def test_gap_between_many_equal_segments_includes_zero():
    rows = generate_rows(5000).assign(g=np.arange(5000) % 100)
    gaps = evaluate(rows, "y", scores="new", cutoff=0.5, by="g").get_gaps()
    rates = rows.groupby("g")["new_label"].mean()
    assert gaps["estimate"][0] == pytest.approx(rates.max() - rates.min())
    assert gaps["low"].tolist() == [0, 0, 0]
    with pytest.raises(InputError, match="cutoff="):
        evaluate(rows, "y", scores="new", by="g").get_gaps()


def test_stability_compares_each_period_with_first_of_its_segment():
    rows = generate_rows()
    evaluation = evaluate(rows, "y", scores="new", by=["g", "month"])
    scores = dict(list(rows.groupby(["g", "month"])["new"]))
    table = evaluation.get_stability()
    assert list(zip(table["g"], table["month"], strict=True)) == list(scores)
    assert table["psi"].tolist() == pytest.approx(
        [compute_psi(scores[g, 9], values).value for (g, _), values in scores.items()]
    )
    assert evaluation.to_dict()["stability"][1] == {
        "model": "new",
        "group": ["a", 10],
        "psi": table["psi"][1],
    }
    with pytest.raises(InputError, match="period="):
        evaluate(rows, "y", scores="new", by="g").get_stability()


@pytest.mark.parametrize("is_file", [False, True])
@pytest.mark.parametrize(
    "periods",
    [
        [-1, 2, 10],
        [0.5, 2.25, 10.0],
        ["2025-12", "2026-01", "2026-10"],
        ["2025-12", "2026-2", "2026-10"],
        ["12/31/2025", "2/1/2026", "10/1/2026"],
        ["Dec 2025", "Feb 2026", "Apr 2026"],
        ["2025-W52", "2026-W9", "2026-W10"],
        ["2025/12/1", "2026/2/9", "2026/2/10"],
        [datetime.date(2025, 12, 31), datetime.date(2026, 2, 1), datetime.date(2026, 10, 1)],
        list(pd.to_datetime(["2025-12-31 09:00", "2025-12-31 10:00", "2026-01-01 00:00"])),
        list(pd.period_range("2025Q4", periods=3, freq="Q")),
    ],
    ids=str,
)
def test_periods_keep_their_order(periods, is_file, tmp_path):
    source = rows = pd.DataFrame(
        {"period": [periods[index] for index in (2, 2, 2, 0, 1, 1)], "y": 1, "p": 0.5}
    )
    if is_file:
        rows.to_csv(source := tmp_path / "rows.csv")
    evaluation = evaluate(source, "y", scores="p", by="period")
    assert evaluation.to_frame()["n"].tolist() == [6, 1, 2, 3]
    assert len(evaluation.get_stability()) == 3
