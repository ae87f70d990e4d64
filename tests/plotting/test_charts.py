"""The values that each matplotlib chart plots, against counts done by hand."""

import io
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import font_manager
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.metrics import roc_auc_score

from pyeval import bootstrap, confusion_matrix, datasets, performance, prediction, resamples
from pyeval.plotting.downsampling import downsample_tally

KINDS = ("roc", "pr", "gain", "lift", "ks", "calibration")
SIMPLE = prediction(*datasets.rocr_simple())
# At its cutoffs, tp is 0, 1, 2, 2 and fp is 0, 0, 1, 3.
SMALL = prediction([0.9, 0.8, 0.8, 0.3, 0.3], [1, 1, 0, 0, 0])


def get_legend_texts(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def render_without_warnings(ax):
    with warnings.catch_warnings(action="error"):
        ax.figure.savefig(io.BytesIO(), format="png", dpi=40)


@pytest.mark.parametrize(
    ("kind", "line_index", "x", "y"),
    [
        ("roc", 0, [0, 0, 1 / 3, 1], [0, 0.5, 1, 1]),
        ("pr", 0, [0, 0.5, 1, 1], [1, 1, 2 / 3, 0.4]),
        ("pr", 1, [0, 1], [0.4, 0.4]),
        ("gain", 0, [0, 0.2, 0.6, 1], [0, 0.5, 1, 1]),
        ("gain", 1, [0, 0.4, 1], [0, 1, 1]),
        ("ks", 1, [0, 0.2, 0.6, 1], [0, 0, 1 / 3, 1]),
        ("ks", 2, [0.6, 0.6], [1 / 3, 1]),
    ],
)
def test_chart_line_values(kind, line_index, x, y):
    assert_allclose(SMALL.plot(kind).lines[line_index].get_data(), [x, y])


def test_lift_follows_gain_across_ties():
    x, y = SMALL.plot("lift").lines[0].get_data()
    assert_allclose(np.interp([0.1, 0.4, 0.6, 1], x, y), [2.5, 0.75 / 0.4, 1 / 0.6, 1])


def test_binned_calibration_values():
    ax = SMALL.plot("calibration", bins=2)
    assert any(
        np.array_equal(np.round(line.get_data(), 4), [[0.3, 0.8333], [0, 0.6667]]) for line in ax.lines
    )


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("roc", "AUC 0.834"), ("pr", "precision 0.785"), ("gain", "Gini 0.668"), ("ks", "KS 0.700")],
)
def test_legend_has_summary_and_chance(kind, expected):
    texts = get_legend_texts(SIMPLE.plot(kind))
    assert expected in texts[0]
    assert "Chance" in texts


@pytest.mark.parametrize("kind", KINDS)
def test_overlay_lists_each_reference_line_once(kind):
    ax = plt.subplots()[1]
    scores, labels = datasets.rocr_simple()
    assert SIMPLE.plot(kind, ax, label="_first $") is ax
    texts = get_legend_texts(prediction(scores**2, labels).plot(kind, ax, label="second $x^$"))
    assert "_first $" in texts[0]
    assert texts[1].startswith("second $x^$")
    assert len(set(texts)) == len(texts)
    render_without_warnings(ax)


@pytest.mark.parametrize(
    ("sample", "expected_points"),
    [(([0.5] * 3, [0, 1, 0]), [[0, 0], [1, 1]]), (([0.2, 0.9], [0, 0]), []), (([0.7], [1]), [])],
)
def test_degenerate_sample_draws_every_chart(sample, expected_points):
    for kind in KINDS[1:]:
        render_without_warnings(prediction(*sample).plot(kind))
    assert prediction(*sample).plot("roc", colorize=True).lines[0].get_xydata().tolist() == expected_points


def test_colorize_uses_cutoffs():
    for ax in (SMALL.plot("roc", colorize=True), performance(SMALL, "tpr", "fpr").plot(colorize=True)):
        assert_allclose(ax.collections[0].get_array(), [0.9, 0.8, 0.3])


def test_long_curve_is_downsampled_and_keeps_its_area():
    rng = np.random.default_rng(0)
    labels = rng.random(300_000) < 0.1
    scores = rng.normal(size=len(labels)) + labels
    pred, expected = prediction(scores, labels), roc_auc_score(labels, scores)
    for ax in (performance(pred, "tpr", "fpr").plot(), pred.plot("roc")):
        x, y = ax.lines[0].get_data()
        assert len(x) <= 8000
        assert np.trapezoid(y, x) == pytest.approx(expected, abs=1e-4)
    assert f"{expected:.3f}" in get_legend_texts(ax)[0]


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int64])
def test_downsampled_counts_are_exact(direction, dtype):
    rng = np.random.default_rng(1)
    labels = rng.random(3000) < 0.3
    scores = np.where(rng.random(3000) < 0.4, 5, rng.normal(300 * labels, 300)).astype(dtype)
    points = downsample_tally(prediction(scores, labels, direction=direction).tally, 100, [123.4])
    sign = 1 if direction == "higher" else -1
    is_predicted = sign * scores >= sign * points.cutoffs[:, None]
    assert len(points.cutoffs) <= 110
    assert_array_equal(points.counts.tp, (is_predicted & labels).sum(axis=1))
    assert_array_equal(points.counts.fp, (is_predicted & ~labels).sum(axis=1))
    assert_array_equal(
        points.next_scores[:-1], [sign * (sign * scores[~row]).max() for row in is_predicted[:-1]]
    )
    assert (sign * scores >= sign * 123.4).sum() in is_predicted.sum(axis=1)
    # Both ends of the large tie are kept.
    assert 5 in points.cutoffs
    assert 5 in points.next_scores


def test_heat_map_values():
    cm = confusion_matrix([[6, 1], [2, 3]], levels=["$a", "b$_"])
    assert_allclose(cm.plot().images[0].get_array(), [[6, 1], [2, 3]])
    assert_allclose(cm.plot("prediction").images[0].get_array(), [[6 / 7, 1 / 7], [0.4, 0.6]])
    ax = cm.plot(normalize="reference")
    assert_allclose(ax.images[0].get_array(), [[0.75, 0.25], [0.25, 0.75]])
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("Prediction", "Reference")
    render_without_warnings(ax)


def test_heat_map_of_many_classes_shows_largest_confusions():
    classes = list(range(3000))
    ax = confusion_matrix([*classes, 7, 7, 7], [*classes, 2500, 2500, 2500]).plot("reference")
    assert [label.get_text() for label in ax.get_yticklabels()[:2]] == ["2500", "7"]
    assert_allclose(ax.images[0].get_array()[:2, :2], [[0.25, 0], [0.75, 1]])
    assert "20 most confused of 3,000" in ax.get_title()


def test_heat_map_small_proportion_is_not_shown_as_zero():
    ax = confusion_matrix([[9990, 0], [4, 6]]).plot("all")
    assert [text.get_text() for text in ax.texts] == ["99.9%", "0.0%", "<0.1%", "0.1%"]


@pytest.mark.skipif(
    not any("CJK" in name for name in font_manager.fontManager.get_font_names()), reason="needs a CJK font"
)
def test_chinese_labels_have_glyphs():
    labels = ["阳性", "阴性", "阳性"]
    ax = prediction([3, 1, 2], labels, "阳性").plot(label="模型")
    assert get_legend_texts(ax)[0] == "模型: AUC 1.000"
    render_without_warnings(ax)
    render_without_warnings(confusion_matrix(labels, labels).plot())


@pytest.mark.parametrize(("direction", "sign"), [("higher", 1), ("lower", -1)])
def test_threshold_average_values_and_error_bars(direction, sign):
    runs = prediction([sign * np.array([3, 2, 1])] * 2, [[1, 1, 0], [1, 0, 1]], direction=direction)
    ax = performance(runs, "tpr", "fpr").average("threshold").plot()
    assert get_legend_texts(ax)[0] == "Mean of 2 runs ± SD"
    assert_allclose(ax.lines[0].get_data(), [[0, 0, 0.5, 1], [0, 0.5, 0.75, 1]])
    deviation = np.std([1, 0.5], ddof=1)
    assert_allclose(ax.collections[1].get_segments()[6], [[0.5, 0.75 - deviation], [0.5, 0.75 + deviation]])


def test_band_spans_its_limits():
    band = bootstrap(SIMPLE, "roc", 50)
    ax = band.plot()
    assert_allclose(ax.lines[0].get_data(), [band.x, band.estimate])
    vertices = set(map(tuple, ax.collections[0].get_paths()[0].vertices))
    assert vertices == {*zip(band.x, band.low, strict=True), *zip(band.x, band.high, strict=True)}


def test_fold_chart_values():
    models = {"$a": DummyClassifier(), "b": DummyClassifier(strategy="constant", constant=1)}
    ax = resamples(models, np.eye(8), [0, 0, 0, 1] * 2, cv=2).plot("accuracy")
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["$a", "b"]
    assert_allclose(ax.lines[0].get_xdata(), [0.75, 0.75, 0.25, 0.25])
    assert_allclose(ax.lines[1].get_data(), [[0.75, 0.25], [0, 1]])
    render_without_warnings(ax)


def test_runs_share_one_color_scale_and_take_a_label():
    runs = prediction([[0.2, 0.4, 0.3], [0.1, 0.9, 0.5]], [[0, 1, 0], [0, 1, 1]])
    roc = performance(runs, "tpr", "fpr")
    for ax in (runs.plot(colorize=True, label="a", lw=2), roc.plot(colorize=True, label="a")):
        assert len(ax.figure.axes) == 2
        assert [collection.get_clim() for collection in ax.collections] == [(0.1, 0.9)] * 2
        assert get_legend_texts(ax)[1].startswith("a, Run 2")
    lines = runs[0].plot("ks", ls=":", c="red").lines
    assert [(line.get_linestyle(), line.get_color()) for line in lines[:2]] == [(":", "red"), ("-.", "red")]


@pytest.mark.parametrize("labels", [[0, 1], ["b", "a and b"]])
def test_overlay_names_each_positive_class(labels):
    ax = None
    for index in (1, 1, 0, 1):
        ax = prediction([0.2, 0.4], labels, labels[index]).plot("roc", ax)
    assert ax.get_legend().get_title().get_text() == f"Positive classes: {labels[1]} and {labels[0]}"
    ax.clear()
    assert SMALL.plot("roc", ax).get_legend().get_title().get_text() == "Positive class: 1"
