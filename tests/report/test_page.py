"""The page without its script: what it shows for which input, its size, and that users' text stays text."""

import math
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from pyeval import InputError, datasets, evaluate, load_evaluation, prediction, roc_test
from pyeval.cli import main
from tests.evaluation.brute_force import generate_rows

ROWS = generate_rows()
CURVES = ["ROC curve", "Precision-recall curve", "Cumulative gain", "Cumulative lift", "KS chart"]


class Page(HTMLParser):
    """A page's tags, its visible text by tag, and the cells of its tables' rows."""

    def __init__(self, evaluation):
        super().__init__()
        self.tags, self.texts, self.rows = [], [], []
        self.feed(evaluation.to_html())
        self.text = " ".join(text for _, text in self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        if tag == "tr":
            self.rows.append([])
        elif tag in ("th", "td"):
            self.rows[-1].append("")

    def handle_data(self, text):
        tag = self.tags[-1][0] if self.tags else None
        if text.strip() and tag not in ("script", "style"):
            self.texts.append((tag, text))
            if tag in ("th", "td", "small"):
                self.rows[-1][-1] += text

    def list_texts(self, tag):
        return [text for name, text in self.texts if name == tag]

    def find_row(self, key):
        return next(row[1:] for row in self.rows if row[0] == key)


def test_summary_has_the_values_of_caret_and_proc():
    scores, labels = datasets.rocr_simple()
    page = Page(evaluate(pd.DataFrame({"y": labels, "p": scores >= 0.5, "s": scores}), "y", "p", "s"))
    assert "on 200 rows. The positive class is “1” (46.5% of the rows)." in page.text
    assert "“p” has accuracy 0.850 (0.793 to 0.896) and Kappa 0.699" in page.text
    assert "“s” has AUC 0.834 (" in page.text
    assert page.find_row("Accuracy")[0].startswith("0.8")
    assert ["Accuracy", "0.850 (0.793 to 0.896)", "Clopper-Pearson"] in page.rows
    assert "Mcnemar's Test P-Value : 0.8551" in page.list_texts("pre")[0]
    assert page.list_texts("figcaption")[:5] == CURVES
    assert "no-information rate" not in page.text


def test_many_classes_lead_with_the_worst():
    rows = pd.DataFrame({"y": list("aabbb"), "p": list("acbba"), "g": [*"xxxx", None]})
    page = Page(evaluate(rows, "y", "p", by="g"))
    assert page.list_texts("h2")[:2] == ["Summary", "Classes"]
    assert "positive class" not in page.text
    assert "The worst class of “p” is “a”, with F1 0.500" in page.text
    assert ["a", "c", "1", "50.0%"] in page.rows
    by_class = [[cell.split()[0] for cell in row] for row in page.rows if len(row) == 6][1:]
    # Class, rows, F1, sensitivity, specificity and precision. "c" is only predicted.
    assert by_class == [
        ["a", "2", "0.500", "0.500", "0.667", "0.500"],
        ["b", "3", "0.800", "0.667", "1.000", "1.000"],
        ["c", "0", "0.000", "–", "0.800", "0.000"],
    ]
    segments = [page.find_row(group) for group in ("All rows", "x", "(missing)")]
    assert [(row[0], row[1][:5]) for row in segments] == [("5", "0.600"), ("4", "0.750"), ("1", "0.000")]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ([0, 5, 0, 95], "(0.9500) does not beat the no-information rate (0.9500)"),
        # R: binom.test(7, 10, 0.6, "greater")
        ([2, 2, 1, 5], "not significant at the 5% level (p = 0.3823)"),
    ],
)
def test_accuracy_within_baseline_gets_a_warning(weights, expected):
    rows = pd.DataFrame({"y": [1, 1, 0, 0], "p": [1, 0, 1, 0], "w": weights})
    evaluation = evaluate(rows, "y", "p", weights="w", weight_type="frequency")
    assert expected in Page(evaluation).text
    assert expected in " ".join(str(evaluation).split())


def test_report_includes_warnings():
    rows = ROWS.assign(w=0.5, new=ROWS["new"].mask(ROWS.index < 3))
    text = Page(
        evaluate(rows, "truth", scores="new", positive="no", weights="w", na="omit", round_scores=1)
    ).text
    assert f"on {len(rows) - 3} rows. The sampling weights in “w” total {(len(rows) - 3) / 2:g}." in text
    for expected in ("missing value: 3.", "below 0.5", "by at most"):
        assert expected in text


def test_missing_interval_has_its_reason():
    text = Page(
        evaluate(pd.DataFrame({"y": [1, 0, 0], "s": [3, 2, 1]}), "y", scores="s", measures="auc")
    ).text
    assert "“s” has no interval for AUC: a variance needs at least 2 rows" in text


def test_undeclared_weights_raise_except_in_repr_and_notebook():
    evaluation = evaluate(ROWS.assign(w=3), "truth", "pred", weights="w")
    with pytest.raises(InputError, match="weight_type"):
        evaluation.to_html()
    assert "weight_type" in repr(evaluation)
    assert "weight_type" in evaluation._repr_html_()


@pytest.mark.parametrize(
    ("truth", "scores", "has_curves"),
    [
        ([0], [0.5], False),
        ([1, 1], [0, 1], False),
        ([1, 0, 0], [0.5] * 3, True),
        ([1, 0, 1, 0], [math.inf, math.inf, 0, -math.inf], True),
        ([1, 0, 1, 0], [1.7e308, 1e-320, 0, -1.7e308], True),
        ([1, 0, 1, 0], [2**62 + 2, 2**62 + 1, 2**62, 2**62], True),
        ([1, 0, 1, 0], [True, False, False, False], True),
    ],
)
def test_degenerate_scores_make_a_page(truth, scores, has_curves):
    page = Page(evaluate(pd.DataFrame({"y": truth, "s": scores, "g": "a"}), "y", scores="s", by="g"))
    assert (page.list_texts("figcaption")[:5] == CURVES) == has_curves
    assert "nan" not in page.text.split()


def test_dated_segments_make_a_trend():
    rows = ROWS.assign(month=np.resize(["2026-01", "2026-02", "2026-03"], len(ROWS)))
    page = Page(evaluate(rows, "truth", scores="new", by="month", measures="auc"))
    assert "AUC by month" in page.list_texts("figcaption")
    x_ticks = [text for tag, text in page.texts if tag == "text" and text.startswith("2026")]
    assert x_ticks[:3] == ["2026-01", "2026-02", "2026-03"]
    assert any(
        attributes.get("class") == "interval" and attributes["d"].count("l0.01 ") == 3
        for _, attributes in page.tags
    )


def test_calibration_and_net_benefit_have_the_values_of_r():
    rows = pd.read_csv(Path(__file__).parents[2] / "fixtures" / "pima.csv")
    page = Page(evaluate(rows, "type", scores="risk"))
    assert {"Calibration", "Decision curve", "Scores by class"} <= set(page.list_texts("figcaption"))
    # glm(y ~ lp) gives 0.953382 (0.7376, 1.1692). The net benefit at 0.2 is 0.241717, and 0.160392 for all.
    assert page.find_row("Calibration slope")[0] == "0.953 (0.738 to 1.169)"
    assert [cell[:5] for cell in page.find_row("0.2")] == ["0.242", "0.160"]


def test_paired_test_equals_roc_test():
    rows = {"y": [1] * 5 + [0] * 5, "a": [9, 8, 7, 5, 3, 6, 4, 2, 1, 1], "b": [7, 3, 8, 2, 5, 6, 5, 4, 1, 3]}
    page = Page(evaluate(pd.DataFrame(rows), "y", scores=["a", "b"]))
    expected = roc_test(*(prediction(rows[name], rows["y"]) for name in "ba"))
    assert page.find_row("b − a")[2] == f"{expected.pvalue:.4f}"
    # Of 25 pairs, "a" orders 22 and "b" 16.
    assert "The AUC of “b” does not differ significantly from that of “a”: difference -0.240" in page.text
    # These scores are not probabilities.
    assert "Calibration" not in page.text


def test_gap_and_stability_tables():
    # The first month's scores are half 0.2 and half 0.8, and the second's are one quarter and three quarters.
    scores = [0.2] * 4 + [0.8] * 4 + [0.2] * 2 + [0.8] * 6
    rows = pd.DataFrame({"y": [0, 1] * 8, "s": scores, "month": ["2026-01"] * 8 + ["2026-02"] * 8})
    page = Page(evaluate(rows, "y", scores="s", by="month", cutoff=0.5))
    _, gap, *extremes = page.find_row("s")
    assert (gap[:5], extremes) == ("0.250", ["2026-02", "2026-01"])
    assert ["2026-02", f"{0.25 * math.log(1.5) + 0.25 * math.log(2):.3f}"] in page.rows
    assert "PSI by month" in page.list_texts("figcaption")


def test_class_scores_are_listed_worst_first():
    scores = [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.5, 0.3], [0.1, 0.2, 0.7]] * 10
    rows = pd.DataFrame(scores, columns=["p_a", "p_b", "p_c"]).assign(y=list("abcc") * 10)
    page = Page(evaluate(rows, "y", class_scores="p_*"))
    # b outscores 2 of its 3 negatives. c outscores 3 of 4 pairs and ties in the last.
    assert [
        (row[0], row[2][:5]) for row in page.rows if len(row) == 4 and row[1].isdigit() and "(" in row[2]
    ] == [
        ("b", "0.667"),
        ("c", "0.875"),
        ("a", "1.000"),
    ]
    assert "Calibration of the top class: p_*" in page.list_texts("figcaption")
    assert "not treated as probabilities" in Page(evaluate(rows.assign(p_a=2), "y", class_scores="p_*")).text


def test_user_text_stays_text():
    first, second = '</script><script>"&{{ 1 }}', "<!--$\\a$ 好\x01"
    rows = ROWS.replace({"yes": first, "no": second, "a": "</td><i>"})
    rows = rows.rename(columns={"truth": "<u>", "old": "_$x^$", "new": '"><q>', "shop": "<s>"})
    page = Page(evaluate(rows, "<u>", "pred", ["_$x^$", '"><q>'], "<s>", first))
    tags = [tag for tag, _ in page.tags]
    assert tags.count("script") == 2
    assert not set(tags) & {"i", "u", "q", "s", "img"}
    assert all(
        attributes["href"].startswith(("#", "data:")) for _, attributes in page.tags if "href" in attributes
    )
    assert {first, "<!--$\\a$ 好\\x01"} <= set(page.list_texts("span"))
    assert "</td><i>" in page.list_texts("th")


def test_same_rows_give_same_page_in_any_order_and_thread():
    def render(rows):
        return evaluate(rows, "truth", "pred", "new", "shop").to_html()

    with ThreadPoolExecutor(2) as executor:
        assert set(executor.map(render, [ROWS, ROWS[::-1]] * 2)) == {render(ROWS)}


def test_provenance_command_reproduces_the_page(tmp_path, monkeypatch):
    source = tmp_path / "my rows.csv"
    ROWS.rename(columns={"new": "-p"}).replace({"yes": "Y,1"}).to_csv(source, index=False, encoding="utf-16")
    options = {
        "direction": "lower",
        "cutoff": 0.25,
        "na": "omit",
        "encoding": "utf-16",
        "label_map": {"no": "N"},
    }
    evaluation = evaluate(
        source, "truth", scores=["old", "-p"], by="shop", positive="Y,1", levels=["N", "Y,1"], **options
    )
    html, page = evaluation.to_html(), Page(evaluation)
    assert tmp_path.name not in html
    assert f"my rows.csv, {len(ROWS)} rows" in page.text
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, shlex.split(page.list_texts("dd")[-1])[1:]).exit_code == 0
    assert Path("report.html").read_text(encoding="utf-8") == html
    evaluation.save("saved.pyeval")
    assert load_evaluation("saved.pyeval").to_html() == html
    group_page = Page(evaluation.get_group("a"))
    assert "of my rows.csv where “shop” is “a”." in group_page.text
    assert group_page.list_texts("dd")[-1].endswith("by=['shop']).get_group(('a',))")


@pytest.mark.parametrize("model_count", [1, 6])
def test_two_class_page_is_under_1500_kilobytes(model_count):
    rng = np.random.default_rng(0)
    truth = rng.random(20_000) < 0.3
    scores = {f"model {i}": 1 / (1 + np.exp(-rng.normal(truth))) for i in range(model_count)}
    rows = pd.DataFrame({"y": truth, "w": 123_456, **scores})
    evaluation = evaluate(rows, "y", scores=list(scores), weights="w", weight_type="frequency")
    assert len(evaluation.to_html().encode()) < 1_500_000


def test_class_tables_of_several_models_share_the_size_limit():
    labels = [f"{number:0300}x" for number in range(3000)]
    html = evaluate(pd.DataFrame({"y": labels, "a": labels, "b": labels[::-1]}), "y", ["a", "b"]).to_html()
    assert len(html.encode()) < 3_000_000
    assert html.count("of 3,000 classes, and the other formats hold all") == 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory in Linux's units")
def test_ten_thousand_classes_fit_size_and_memory_limits(tmp_path):
    rng = np.random.default_rng(0)
    truth = np.arange(200_000) % 10_000
    predicted = np.where(rng.random(len(truth)) < 0.3, rng.permutation(truth), truth)
    pd.DataFrame({"y": truth, "p": predicted}).map("product category {}".format).to_csv(tmp_path / "rows.csv")
    program = """
import re, sys, pyeval
evaluation = pyeval.evaluate(sys.argv[1], "y", "p")
print(len(evaluation.to_html().encode()), max(map(len, str(evaluation).splitlines())))
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1], int("matplotlib" in sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", program, tmp_path / "rows.csv"])
    page_size, text_width, peak_kilobytes, has_matplotlib = map(int, output.split())
    assert page_size < 3_000_000
    assert text_width <= 100
    assert peak_kilobytes < 1_000_000
    assert not has_matplotlib
