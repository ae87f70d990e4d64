"""The validation statistics against rms, survey, pROC, DescTools and base R, on random samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtri

from pyeval import compare_classifiers, compute_sample_size, performance, prediction
from pyeval.measures import calibration_error, lowess


def select_design(query):
    return {name: query[name] for name in ("weights", "clusters", "strata")}


@pytest.mark.parametrize("max_sorted", [100_000, 0], ids=["sort", "bisection"])
def test_calibration_statistics(get_responses, max_sorted, monkeypatch):
    monkeypatch.setattr(calibration_error, "_MAX_SORTED_SCORES", max_sorted)
    for query, expected in get_responses("calibration_statistics"):
        actual = prediction(**query).get_calibration_statistics()
        assert_allclose(actual.loc["calibration_slope"], expected["calibration_slope"], atol=1e-6)
        is_overfitted = expected["calibration_slope"][2] < 1 and expected["variance_ratio"] > 1.1
        intercept = expected["sandwich_intercept" if is_overfitted else "calibration_intercept"]
        assert_allclose(actual.loc["calibration_intercept"], intercept, atol=1e-6)
        estimates = actual["estimate"]
        assert_allclose(
            estimates[["ici", "e90", "emax", "spiegelhalter_z", "brier"]], expected["val_prob"], 1e-9
        )
        assert estimates["scaled_brier"] == pytest.approx(expected["scaled_brier"])
        assert actual.attrs["spiegelhalter_pvalue"] == pytest.approx(expected["spiegelhalter_pvalue"])


@pytest.mark.parametrize("max_uncompressed", [2000, 0], ids=["cells", "quadrature"])
def test_lowess(get_responses, max_uncompressed, monkeypatch):
    monkeypatch.setattr(lowess, "_MAX_UNCOMPRESSED_SCORES", max_uncompressed)
    for query, expected in get_responses("lowess"):
        fit = lowess.fit_lowess(prediction(**query).tally)
        assert_allclose(np.interp(expected["x"], fit.knots, fit.fitted), expected["y"], atol=1e-9)


def test_standard_errors_under_design(get_responses):
    for query, expected in get_responses("survey_calibration"):
        pred = prediction(query["scores"], query["labels"], **select_design(query))
        for name, values in expected.items():
            actual = pred.get_interval(name, cutoff=query["cutoff"] if name == "net_benefit" else None)
            assert_allclose([actual.estimate, actual.standard_error], values, 1e-5, err_msg=name)


def test_operating_points(get_responses):
    for query, expected in get_responses("operating_points"):
        direction = "higher" if query["direction"] == "<" else "lower"
        pred = prediction(query["scores"], query["labels"], direction=direction)
        for fixed, other in (("specificity", "sensitivity"), ("sensitivity", "specificity")):
            actual = [pred.get_operating_point(**{fixed: rate}).estimate for rate in query["rates"]]
            assert_allclose(actual, expected[other], atol=1e-12)


def test_binormal_curve(get_responses):
    for query, expected in get_responses("binormal"):
        pred, (intercept, slope) = prediction(**query), expected["coefficients"]
        # pROC integrates the curve by trapezoids.
        assert pred.measure("binormal_auc") == pytest.approx(expected["auc"], abs=1e-5)
        curve = performance(pred, "binormal_roc")
        assert_allclose(-ndtri(curve.x[100:400]), intercept + slope * ndtri(curve.y[100:400]), atol=1e-8)


def test_sample_size(get_responses):
    for query, expected in get_responses("sample_size"):
        arguments = {
            "expected": query["auc"],
            "control_ratio": query["ratio"],
            "significance_level": query["level"],
            "alternative": "greater" if query["alternative"] == "one.sided" else "two-sided",
        }
        size = compute_sample_size("auc", power=query["power"], **arguments)
        power = compute_sample_size("auc", case_count=30, **arguments).power
        assert_allclose([size.case_count, size.control_count, power], expected, 1e-9)


def test_paired_pvalues(get_responses):
    for query, expected in get_responses("paired_classifiers"):
        actual = compare_classifiers(query["a"], query["b"], query["reference"]).to_frame()
        assert_allclose(actual.loc[["sensitivity", "specificity"], "pvalue"], expected, 1e-9)


def test_paired_standard_errors_under_design(get_responses):
    for query, expected in get_responses("survey_paired_classifiers"):
        result = compare_classifiers(query["a"], query["b"], query["reference"], **select_design(query))
        assert_allclose(
            [row.estimate for row in result.differences.values()], expected["estimates"], atol=1e-12
        )
        assert_allclose(
            [row.standard_error for row in result.differences.values()], expected["standard_errors"]
        )
