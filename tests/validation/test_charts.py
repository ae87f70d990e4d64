"""The plotted values of the validation charts."""

import numpy as np
import pytest
from matplotlib.patches import StepPatch
from numpy.testing import assert_allclose

from pyeval import compare_classifiers, prediction


def get_legend_labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_calibration_chart_draws_curve_and_bins(pima):
    pred = prediction(pima["risk"], pima["type"])
    ax = pred.plot("calibration", bins=4)
    assert_allclose(ax.lines[0].get_xydata(), pred.get_calibration_curve()[["score", "rate"]])
    assert_allclose(ax.lines[1].get_xydata(), pred.calibration(4)[["mean_score", "rate"]])
    assert get_legend_labels(ax) == ["slope 0.95, ICI 0.021", "Ideal"]


def test_decision_chart_shares_reference_lines(pima):
    ax = prediction(pima["risk"], pima["type"]).plot("decision", label="new", cutoffs=[0.3, 0.2])
    prediction(pima["old_risk"], pima["type"]).plot("decision", ax, label="old", cutoffs=[0.2, 0.3])
    assert get_legend_labels(ax) == ["new", "old", "Treat all", "Treat none"]
    at_cutoff = {line.get_label(): np.interp(0.2, *line.get_data()) for line in ax.lines}
    expected = {"new": 0.241717, "old": 0.197289, "Treat all": 0.160392, "Treat none": 0}
    assert at_cutoff == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("column", ["ndka", "wfns"])
def test_distribution_chart_equals_histogram(asah, column, direction):
    ax = prediction(asah[column], asah["outcome"], positive="Poor", direction=direction).plot("distribution")
    patches = [patch for patch in ax.patches if isinstance(patch, StepPatch)]
    for patch, label in zip(patches, ("Poor", "Good"), strict=True):
        scores, (heights, edges, _) = asah[column][asah["outcome"] == label], patch.get_data()
        assert_allclose(heights, np.histogram(scores, edges)[0] / len(scores))


@pytest.mark.parametrize("kind", ["calibration", "decision", "distribution", "binormal"])
@pytest.mark.parametrize(("scores", "labels"), [([0.3], [1]), ([0, 0], [0, 0]), ([0, 1, 1], [0, 1, 0])])
def test_degenerate_sample_has_finite_axes(kind, scores, labels):
    ax = prediction(scores, labels).plot(kind)
    assert np.isfinite([ax.get_xlim(), ax.get_ylim()]).all()


def test_comparison_chart_draws_differences(pima):
    result = compare_classifiers(pima["glu"] >= 140, pima["bmi"] >= 30, pima["type"] == "Yes")
    assert_allclose(result.plot().lines[0].get_xdata(), result.to_frame()["estimate"])
