"""Net benefit, operating points, paired classifiers and sample sizes."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.naive_bayes import GaussianNB

from pyeval import InputError, bootstrap, compare_classifiers, compute_sample_size, prediction, scorer


def test_pima_net_benefit_equals_r(pima):
    new, old = (
        prediction(pima[name], pima["type"]).get_decision_curve([0.2]) for name in ("risk", "old_risk")
    )
    assert list(new.columns) == ["cutoff", "net_benefit", "low", "high", "treat_all"]
    actual = [new["net_benefit"][0], old["net_benefit"][0], new["treat_all"][0]]
    assert_allclose(actual, [0.241717, 0.197289, 0.160392], atol=5e-7)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_net_benefit_treats_scores_equal_to_cutoff(dtype):
    rng = np.random.default_rng(0)
    scores = rng.random(20_000).round(1).astype(dtype)
    labels, cutoffs = rng.random(20_000) < scores, [0.7, 0, 0.3, 0.35]
    benefits = np.array(
        [(scores >= cutoff) * (labels - ~labels * cutoff / (1 - cutoff)) for cutoff in cutoffs]
    )
    curve = prediction(scores, labels).get_decision_curve(cutoffs)
    assert_allclose(curve["net_benefit"], benefits.mean(axis=1))
    assert_allclose(curve["high"] - curve["low"], 2 * 1.96 * stats.sem(benefits, axis=1), 0.01)


def test_net_benefit_is_one_value_in_every_call(pima):
    pred = prediction(pima["risk"], pima["type"])
    row, interval = pred.get_decision_curve([0.1, 0.2]).iloc[1], pred.get_interval("net_benefit", cutoff=0.2)
    assert [interval.estimate, *interval] == pytest.approx(row[["net_benefit", "low", "high"]].tolist())
    assert bootstrap(pred, "net_benefit", 200, cutoff=0.2).estimate == pytest.approx(0.241717, abs=1e-6)
    model = GaussianNB().fit(pima[["glu"]], pima["type"])
    expected = prediction(model.predict_proba(pima[["glu"]])[:, 1], pima["type"]).measure(
        "net_benefit", cutoff=0.2
    )
    assert scorer("net_benefit", cutoff=0.2)(model, pima[["glu"]], pima["type"]) == pytest.approx(expected)


def test_net_benefit_above_all_scores_has_width():
    row = prediction([0.1, 0.2] * 10, [0, 0, 0, 1] * 5).get_decision_curve(0.5).iloc[0]
    assert row["low"] < row["net_benefit"] == 0 < row["high"]


def test_asah_equals_proc(asah):
    s100b, wfns = (prediction(asah[name], asah["outcome"], positive="Poor") for name in ("s100b", "wfns"))
    points = [
        s100b.get_operating_point(specificity=0.9),
        wfns.get_operating_point(specificity=0.9),
        s100b.get_operating_point(sensitivity=0.9),
    ]
    assert_allclose([point.estimate for point in points], [0.390244, 0.517073, 0.230556], atol=5e-7)
    assert all(point.low < point.estimate < point.high for point in points)
    assert s100b.measure("binormal_auc") == pytest.approx(0.740013, abs=1e-5)


def test_operating_point_large_sample_has_asymptotic_width():
    size, quantiles = 100_000, stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    point = prediction(np.append(quantiles + 1, quantiles), np.repeat([1, 0], size)).get_operating_point(
        specificity=0.9
    )
    cutoff = stats.norm.ppf(0.9)
    sensitivity, slope = stats.norm.sf(cutoff - 1), stats.norm.pdf(cutoff - 1) / stats.norm.pdf(cutoff)
    error = np.sqrt((sensitivity * (1 - sensitivity) + slope**2 * 0.09) / size)
    assert point.high - point.low == pytest.approx(2 * 1.96 * error, rel=0.02)


def test_one_class_gives_nan_with_reason():
    pred = prediction([0.1, 0.4, 0.6], [1, 1, 1])
    for interval in (pred.get_operating_point(specificity=0.9), pred.get_interval("binormal_auc")):
        assert np.isnan([interval.estimate, *interval]).all()
        assert interval.reason


def test_pima_classifiers_equal_r(pima):
    result = compare_classifiers(pima["glu"] >= 140, pima["bmi"] >= 30, pima["type"] == "Yes")
    frame, ppv = result.to_frame(), result.differences["ppv"]
    assert list(frame.index) == ["sensitivity", "specificity", "ppv", "npv"]
    assert_allclose(
        frame.loc["sensitivity", ["estimate", "low", "high"]], [-0.3119, -0.4200, -0.1987], atol=5e-5
    )
    assert frame.loc["sensitivity", "pvalue"] == pytest.approx(1.906038e-6)
    assert_allclose([ppv.estimate_a, ppv.estimate_b, ppv.statistic], [0.70886, 0.42056, 34.8918], 2e-5)
    assert ppv.pvalue == pytest.approx(stats.chi2.sf(34.8918, 1), rel=1e-4)


def test_exchanging_classes_exchanges_measures(pima):
    columns = pima["glu"] >= 140, pima["bmi"] >= 30, pima["type"] == "Yes"
    expected = compare_classifiers(*columns).to_frame().loc[["specificity", "sensitivity", "npv", "ppv"]]
    assert_allclose(compare_classifiers(*columns, positive=False).to_frame(), expected)


def test_identical_classifiers_are_not_significant():
    labels, reference = [1, 1, 0, 0, 1, 0] * 5, [1, 0, 0, 1, 1, 0] * 5
    frame = compare_classifiers(labels, labels, reference).to_frame()
    assert (frame["pvalue"] == 1).all()
    assert ((frame["low"] < 0) & (frame["high"] > 0)).all()


def test_classifier_without_positive_predictions_has_undefined_ppv():
    result = compare_classifiers([0] * 6, [1, 1, 0, 0, 1, 0], [1, 0, 0, 1, 1, 0])
    assert result.to_frame().loc["ppv"].isna().all()
    assert (
        "undefined"
        in json.loads(json.dumps(result.to_dict(), allow_nan=False))["differences"]["ppv"]["reason"]
    )


def test_sample_size_of_sensitivity_has_its_binomial_power():
    size = compute_sample_size("sensitivity", expected=0.85, baseline=0.8, power=0.8, alternative="greater")
    count = round(size.case_count)
    critical_count = stats.binom.ppf(0.95, count, 0.8)
    assert stats.binom.sf(critical_count - 0.5, count, 0.85) == pytest.approx(0.8, abs=0.04)


def test_sample_size_scales_with_design_effect_and_correlation():
    def count_cases(**arguments):
        return compute_sample_size(expected=0.8, baseline=0.75, power=0.8, **arguments).case_count

    assert count_cases(design_effect=1.5) == pytest.approx(1.5 * count_cases())
    assert count_cases(correlation=0.5) == pytest.approx(count_cases(correlation=0) / 2, rel=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pred: pred.get_decision_curve([1]), "cutoffs=1"),
        (lambda pred: pred.get_decision_curve([20]), "cutoffs=20"),
        (lambda pred: pred.get_decision_curve([]), "0 values"),
        (lambda pred: pred.get_operating_point(), "exactly one"),
        (lambda pred: pred.get_operating_point(sensitivity=0.9, specificity=0.9), "exactly one"),
        (lambda pred: pred.get_operating_point(specificity=90), "specificity=90"),
        (lambda _: compare_classifiers(list("abc"), list("abc"), list("abc")), "positive="),
        (lambda _: compare_classifiers([0, 1], [1, 1], [0, 1], weights=[2, 3]), "weight_type="),
        (lambda _: compute_sample_size(expected=0.7), "exactly one"),
        (lambda _: compute_sample_size(expected=0.5, power=0.8), "null hypothesis"),
        (lambda _: compute_sample_size(expected=0.7, power=80), "power=80"),
        (lambda _: compute_sample_size(expected=1, power=0.8), "expected=1"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(InputError, match=message):
        call(prediction([0.1, 0.6, 0.4, 0.9], [0, 0, 1, 1]))
