"""Calibration statistics: reference values on Pima, brute force, and degenerate samples."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from pyeval import InputError, evaluate, load_evaluation, prediction
from pyeval.core.score_tally import ScoreTally, compute_cumulative_sums
from pyeval.measures.lookup import find_measure


def simulate_rows(row_count, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(-1, 1.5, row_count)
    return expit(logits), rng.random(row_count) < expit(0.7 * logits)


def test_pima_equals_r(pima):
    statistics = prediction(pima["risk"], pima["type"]).get_calibration_statistics()
    assert_allclose(statistics.loc["calibration_slope"], [0.953382, 0.7376, 1.1692], atol=5e-5)
    assert_allclose(statistics.loc["calibration_intercept"], [-0.064608, -0.3545, 0.2253], atol=5e-5)
    assert_allclose(statistics.loc["observed_expected_ratio"], [0.973453, 0.8346, 1.1354], atol=5e-5)
    actual = statistics.loc[["ici", "e90", "emax", "spiegelhalter_z", "scaled_brier"], "estimate"]
    assert_allclose(actual, [0.021461, 0.040569, 0.066481, -0.017842, 0.368274], atol=5e-7)
    assert (
        (statistics["low"] <= statistics["estimate"]) & (statistics["estimate"] < statistics["high"])
    ).all()


@pytest.mark.parametrize("bins", [1, 10, 7])
def test_ece_equals_brute_force(bins):
    scores, labels = simulate_rows(500)
    indexes = np.floor(scores * bins)
    expected = sum(abs((labels - scores)[indexes == index].sum()) for index in range(bins)) / 500
    assert prediction(scores, labels).measure("ece", bins=bins) == pytest.approx(expected)


def test_many_distinct_scores_equal_direct_fits():
    scores, labels = simulate_rows(40_000)
    pred = prediction(scores, labels)
    model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-12).fit(
        logit(scores)[:, None], labels
    )
    assert pred.measure("calibration_slope") == pytest.approx(model.coef_.item())
    assert expit(pred.measure("calibration_intercept") + logit(scores)).sum() == pytest.approx(labels.sum())
    curve = pred.get_calibration_curve()
    for score, rate in curve[["score", "rate"]].to_numpy()[[10, 50, 90]]:
        distances = np.abs(scores - score)
        kernel = (1 - np.minimum(distances / np.sort(distances)[2 * 40_000 // 3 - 1], 1) ** 3) ** 3
        assert rate == pytest.approx(np.polyfit(scores - score, labels, 1, w=np.sqrt(kernel))[1])


def test_frequency_weights_equal_repeated_rows():
    (scores, labels), weights = simulate_rows(80), np.arange(80) % 4
    actual = prediction(scores, labels, weights=weights, weight_type="frequency")
    expected = prediction(scores.repeat(weights), labels.repeat(weights))
    assert_allclose(actual.get_calibration_statistics(), expected.get_calibration_statistics())
    assert_allclose(actual.get_decision_curve(), expected.get_decision_curve())


def test_sampling_weights_do_not_depend_on_scale():
    (scores, labels), weights = simulate_rows(200), np.random.default_rng(1).lognormal(size=200)
    small, large = (prediction(scores, labels, weights=scale * weights) for scale in (1e-3, 1e5))
    assert_allclose(small.get_calibration_statistics(), large.get_calibration_statistics(), 1e-6)
    assert_allclose(small.calibration()[["low", "high"]], large.calibration()[["low", "high"]])


def test_duplicated_rows_in_clusters_add_no_precision():
    scores, labels = simulate_rows(400)
    single = prediction(scores, labels, clusters=np.arange(400))
    copies = prediction(scores.repeat(6), labels.repeat(6), clusters=np.arange(400).repeat(6))
    # The lowess span is a whole number of rows, so it differs slightly.
    assert_allclose(copies.get_calibration_statistics(), single.get_calibration_statistics(), 0.02)
    # The small-sample term of the limits depends slightly on the row count.
    assert_allclose(copies.get_decision_curve(), single.get_decision_curve(), atol=1e-4)


@pytest.mark.parametrize(
    "name",
    [
        "calibration_intercept",
        "calibration_slope",
        "observed_expected_ratio",
        "ece",
        "scaled_brier",
        "net_benefit",
        "binormal_auc",
    ],
)
def test_influence_equals_finite_differences(name):
    tally, measure, step = prediction(*simulate_rows(60)).tally, find_measure(name), 1e-6
    influence, cells = measure.influence(tally), tally.cell_weights.reshape(2, -1)
    for cell in zip(*cells.nonzero(), strict=True):
        weights = cells.copy()
        weights[cell] += step
        perturbed = ScoreTally(tally.scores, *map(compute_cumulative_sums, weights))
        assert influence[cell] == pytest.approx(
            (measure(perturbed) - measure(tally)) / step, rel=1e-3, abs=1e-7
        )


@pytest.mark.parametrize(
    ("scores", "labels", "reason"),
    [
        ([0.1, 0.2, 0.7, 0.9], [0, 0, 1, 1], "separate"),
        ([0.1, 0.2, 0.7, 0.9], [1, 1, 0, 0], "separate"),
        ([0.1, 0.5, 0.5, 0.9], [0, 0, 1, 1], "separate"),
        ([0.3, 0.3, 0.3, 0.3], [0, 1, 0, 1], "constant"),
        ([0.1, 0.2, 0.7, 0.9], [0, 0, 0, 0], "one class"),
        ([0, 0, 1, 1], [0, 0, 1, 1], "one class"),
        ([0, 0.2, 0.4, 0.7, 0.9], [1, 1, 0, 1, 0], "exactly 0 or 1"),
        ([1, 0.2, 0.4, 0.7, 0.9], [0, 0, 1, 0, 1], "exactly 0 or 1"),
        ([1, 0.2, 0.4, 0.7, 0.9], [1, 1, 0, 1, 0], "negative fitted slope"),
    ],
)
def test_undefined_slope_is_nan_with_reason(scores, labels, reason):
    statistics = prediction(scores, labels).get_calibration_statistics()
    assert statistics.loc["calibration_slope"].isna().all()
    assert reason in statistics.attrs["reasons"]["calibration_slope"]
    assert statistics.loc["observed_expected_ratio", "estimate"] == pytest.approx(sum(labels) / sum(scores))


def test_correct_certain_scores_do_not_change_logistic_fits():
    scores, labels = simulate_rows(100)
    names = ["calibration_intercept", "calibration_slope"]
    actual = prediction([0, 0, 1, *scores], [False, False, True, *labels]).get_calibration_statistics()
    assert_allclose(actual.loc[names], prediction(scores, labels).get_calibration_statistics().loc[names])


@pytest.mark.parametrize("scale", [1e-4, 6])
def test_slope_converges_for_extreme_scores(scale):
    scores, labels = simulate_rows(300)
    expected = prediction(scores, labels).measure("calibration_slope") / scale
    pred = prediction(expit(scale * logit(scores) - 30), labels)
    assert pred.measure("calibration_slope") == pytest.approx(expected)
    shifted = expit(pred.measure("calibration_intercept") + scale * logit(scores) - 30)
    assert shifted.sum() == pytest.approx(labels.sum())


def test_slope_in_large_clusters_is_near_wald():
    scores, labels = simulate_rows(9000)
    interval = prediction(scores, labels, clusters=np.arange(9000) % 30).get_interval("calibration_slope")
    wald_width = 2 * stats.t.ppf(0.975, 29) * interval.standard_error
    assert wald_width <= interval.high - interval.low < 1.05 * wald_width


def test_merged_evaluations_equal_arrays_under_design(pima, tmp_path):
    rows = pima.assign(weight=np.linspace(0.5, 3, 332), clinic=np.arange(332) % 40, region=np.arange(332) % 4)
    design = {"weights": "weight", "clusters": "clinic", "strata": "region"}
    pred = prediction(rows["risk"], rows["type"], **{name: rows[column] for name, column in design.items()})
    expected = pred.get_calibration_statistics()
    for name, batch in (("first", rows[:100]), ("second", rows[100:])):
        evaluate(batch, "type", scores="risk", measures=list(expected.index), **design).save(tmp_path / name)
    actual = (load_evaluation(tmp_path / "first") + load_evaluation(tmp_path / "second")).to_long_frame()
    assert_allclose(actual.set_index("measure").loc[expected.index, expected.columns], expected, 1e-6)


def test_intercept_of_extreme_scores_uses_sandwich_variance():
    scores, labels = simulate_rows(500)
    interval = prediction(expit(2 * logit(scores)), labels).get_interval("calibration_intercept")
    rates = expit(interval.estimate + 2 * logit(scores))
    assert interval.standard_error == pytest.approx(
        np.linalg.norm(labels - rates) / (rates @ (1 - rates)), 1e-5
    )


def test_ratio_without_events_has_exact_limit():
    interval = prediction([0.1] * 20, [0] * 20).get_interval("observed_expected_ratio")
    assert list(interval) == pytest.approx([0, stats.binomtest(0, 20).proportion_ci().high / 0.1])


def test_calibrated_scores_have_lower_limit_zero():
    rng = np.random.default_rng(0)
    scores = rng.random(2000)
    statistics = prediction(scores, rng.random(2000) < scores).get_calibration_statistics()
    assert (statistics.loc[["ici", "e90", "emax", "ece"], "low"] == 0).all()
    miscalibrated = prediction(scores, rng.random(2000) < scores**2).get_calibration_statistics()
    # The mean of p - p^2 is 1/6.
    assert (miscalibrated.loc[["ici", "ece"], "low"].between(0.12, 1 / 6)).all()


@pytest.mark.parametrize(
    "method", ["get_calibration_statistics", "get_calibration_curve", "get_decision_curve"]
)
@pytest.mark.parametrize(
    ("scores", "arguments", "message"),
    [
        ([-1, 0.2, 0.4, 3], {}, "needs probabilities"),
        ([0.1, 0.2, 0.4, 0.3], {"direction": "lower"}, "direction="),
        ([0.1, 0.2, 0.4, 0.3], {"weights": [2, 3, 1, 1]}, "weight_type="),
        ([0.1, 0.2, 0.4, 0.3], {"clusters": [7] * 4}, "one cluster"),
    ],
)
def test_invalid_input_raises(method, scores, arguments, message):
    with pytest.raises(InputError, match=message):
        getattr(prediction(scores, [0, 1, 1, 0], **arguments), method)()


def test_gains_with_lower_direction_orders_score_range():
    gains = prediction([1, 2, 3, 4], [1, 1, 0, 0], direction="lower").gains(2)
    assert gains[["min_score", "max_score", "rate"]].to_numpy().tolist() == [[1, 2, 1], [3, 4, 0]]
