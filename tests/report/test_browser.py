"""The page's interaction in Chromium. `open_page` also fails on any console error or request."""

import math
import re

import numpy as np
import pandas as pd
import pytest

from pyeval import evaluate

MEASURES = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "f1")
# Sets an input as a user's edit would, and returns the cutoff and the cells that the panel then shows.
SET_INPUT = """(input, value) => {
    input.value = value;
    input.dispatchEvent(new Event("input"));
    return [...input.closest(".control").querySelectorAll("output, [data-cell]")].map((e) => e.textContent);
}"""


def generate_scores(row_count=6000):
    rng = np.random.default_rng(0)
    truth = rng.random(row_count) < 0.3
    scores = {
        name: 1 / (1 + np.exp(1 - rng.normal(shift * truth))) for name, shift in (("new", 2), ("old", 1))
    }
    return pd.DataFrame({"y": truth, **scores, "shop": [f"shop {i % 12}" for i in range(row_count)]})


ROWS = generate_scores()


@pytest.fixture(scope="module")
def html():
    return evaluate(ROWS, "y", scores=["new", "old"], by="shop").to_html()


def count_cells(scores, truth, cutoff, direction="higher"):
    is_predicted = scores >= cutoff if direction == "higher" else scores <= cutoff
    return [
        f"{(side & label).sum():,}" for side in (is_predicted, ~is_predicted) for label in (truth, ~truth)
    ]


def assert_rounds_to(text, values):
    """Assert that `text` holds `values`, each correctly rounded to the digits shown."""
    for shown, value in zip(re.findall(r"[\d.]+|–", text), values, strict=False):
        assert shown == ("–" if math.isnan(value) else f"{value:.{len(shown.partition('.')[2])}f}")


def test_cutoff_control_equals_library(open_page, html):
    page, pred = open_page(html), evaluate(ROWS, "y", scores="new").prediction
    slider, field = (page.locator(f'.control [type="{kind}"]').first for kind in ("range", "number"))
    last = int(slider.get_attribute("max"))
    edits = [(slider, index) for index in (0, 1, 77, last // 2, last - 1, last)] + [
        (field, "0.3"),
        (field, "-4"),
    ]
    for element, value in edits:
        cutoff, *cells = element.evaluate(SET_INPUT, value)
        matrix = pred.confusion_matrix(float(cutoff))
        assert cells[:4] == count_cells(ROWS["new"], ROWS["y"], float(cutoff))
        assert element is slider or cutoff == value
        for name, text in zip(MEASURES, cells[4:], strict=True):
            interval = matrix.get_interval(name)
            assert_rounds_to(text, [interval.estimate, interval.low, interval.high])


@pytest.mark.parametrize(
    ("scores", "direction", "typed"),
    [
        (ROWS["new"], "lower", ["0.3", "0.31234567", "7", "-7"]),
        (ROWS["new"].round(1).astype("float32"), "higher", ["0.7", "0.70000001", "0.7000001", "0.9"]),
        ((ROWS["new"] * 900).astype(int), "lower", ["300", "300.5", "-1"]),
        ((ROWS["new"] * 9).astype(int) + 2**62, "higher", [str(2**62 + 3), str(2**62 + 100), "1"]),
        (ROWS["new"].round(1).replace({1.0: math.inf, 0.0: -math.inf}), "higher", ["0.5", "9", "-9"]),
    ],
)
def test_counts_are_exact_for_the_cutoff_shown(open_page, scores, direction, typed):
    rows = pd.DataFrame({"y": ROWS["y"], "s": scores})
    page = open_page(evaluate(rows, "y", scores="s", direction=direction, measures="auc").to_html())
    slider, field = (page.locator(f'[type="{kind}"]') for kind in ("range", "number"))
    positions = np.linspace(0, int(slider.get_attribute("max")), 6).astype(int).tolist()
    for element, value in [*((field, text) for text in typed), *((slider, index) for index in positions)]:
        cutoff, *cells = element.evaluate(SET_INPUT, value)
        number = int(cutoff) if cutoff.isdigit() else float(cutoff)
        assert cells[:4] == count_cells(scores.to_numpy(), ROWS["y"].to_numpy(), number, direction)


def test_unstored_cutoff_snaps_visibly_and_moves_the_marker(open_page, html):
    page = open_page(html)
    panel = page.locator(".control").first
    field = panel.locator('[type="number"]')
    field.fill("0.30377")
    field.press("Enter")
    cutoff = panel.locator("output").text_content()
    assert cutoff == field.input_value() != "0.30377"
    assert float(cutoff) == pytest.approx(0.30377, abs=0.002)
    assert "nearest stored cutoff to 0.30377" in panel.locator(".status").text_content()
    is_predicted = ROWS["new"] >= float(cutoff)
    marker = page.locator('[data-name="ROC curve"] [data-model="0"] .marker')
    # The axes run from -0.02 to 1.02.
    x, y = (float(marker.get_attribute(name)[:-1]) / 100 * 1.04 - 0.02 for name in ("cx", "cy"))
    expected = is_predicted[~ROWS["y"]].mean(), is_predicted[ROWS["y"]].mean()
    assert (x, 1 - y) == pytest.approx(expected, abs=0.001)
    panel.locator('[type="range"]').press("ArrowRight")
    assert float(field.input_value()) > float(cutoff)


def test_tooltip_by_pointer_touch_and_keyboard(open_page, html):
    page = open_page(html, has_touch=True)
    page.get_by_role("checkbox", name="new").uncheck()
    figure = page.locator('[data-name="ROC curve"]')
    assert figure.locator('[data-model="0"]:visible').count() == 0
    plot, texts = figure.locator(".plot"), set()
    for act in (plot.hover, lambda: plot.tap(position={"x": 30, "y": 100}), lambda: plot.press("PageDown")):
        act()
        label, *lines = figure.locator(".tooltip").text_content().split("\n")
        cutoff, false_positive_rate, sensitivity = (line.rpartition(": ")[2] for line in lines)
        is_predicted = ROWS["old"] >= float(cutoff)
        assert label.startswith("old: AUC")
        assert_rounds_to(false_positive_rate, [is_predicted[~ROWS["y"]].mean()])
        assert_rounds_to(sensitivity, [is_predicted[ROWS["y"]].mean()])
        texts.add(cutoff)
    assert len(texts) == 3


def test_table_sorts_and_filters(open_page):
    rows = pd.concat([ROWS, ROWS[:1].assign(shop="one row")])
    evaluation = evaluate(rows, "y", scores="new", by="shop", measures="auc")
    table = open_page(evaluation.to_html()).locator("[data-sortable]").first
    names, expected = (
        table.locator(".rows th"),
        list(evaluation.to_frame()["auc"][1:].dropna().sort_values().index),
    )
    table.get_by_role("button", name="AUC").press("Enter")
    assert names.all_text_contents() == [*expected, "one row"]
    table.get_by_role("button", name="AUC").click()
    assert names.all_text_contents() == [*expected[::-1], "one row"]
    table.get_by_role("button", name="shop").click()
    table.get_by_role("searchbox").fill("SHOP 1")
    assert names.all_text_contents() == ["shop 1", "shop 10", "shop 11"]
    assert table.locator(".totals th").text_content() == "All rows"


def test_long_table_filters_beyond_its_visible_rows(open_page):
    labels = [f"</script>{i}" for i in range(600)]
    page = open_page(evaluate(pd.DataFrame({"y": labels, "p": labels[1:2] + labels[1:]}), "y", "p").to_html())
    table = page.locator("[data-sortable]").first
    assert table.locator(".rows th").first.text_content() == "</script>0"
    table.get_by_role("searchbox").fill("599")
    assert table.locator(".rows th").all_text_contents() == ["</script>599"]
    table.get_by_role("searchbox").fill("")
    table.get_by_role("button", name="Show all").click()
    assert table.locator(".rows tr").count() == 600


def test_page_is_complete_without_scripts_and_in_print(open_page, html):
    chart_count = html.count("<figure")
    page = open_page(html, java_script_enabled=False)
    assert page.locator("figure:visible").count() == chart_count
    assert page.locator("input:visible").count() == 0
    panel = page.locator(".control").last
    expected = count_cells(ROWS["old"], ROWS["y"], float(panel.locator("output").text_content()))
    assert panel.locator("[data-cell]:visible").all_text_contents()[:4] == expected
    page = open_page(html)
    assert page.locator("figure:visible").count() < chart_count
    page.emulate_media(media="print")
    assert page.locator("figure:visible").count() == chart_count


def test_page_fits_a_phone_in_dark_mode(open_page, html):
    page = open_page(html, viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"


def test_notebook_reports_do_not_interfere(open_page):
    frame = evaluate(ROWS[:200], "y", scores="new", cutoff=0.5)._repr_html_()
    page = open_page(f'<meta charset="utf-8"><link rel="icon" href="data:,">{frame}{frame}')
    first, second = page.frames[1:]
    first.locator('[type="number"]').fill("0.2")
    first.get_by_role("link", name="Provenance").click()
    assert [frame.locator("output").text_content() for frame in (first, second)] == ["0.2", "0.5"]
