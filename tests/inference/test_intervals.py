"""Default intervals and the two tests, on published values and at their edge cases."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose
from scipy import optimize, stats

from pyeval import InputError, confusion_matrix, mcnemar_test, prediction, roc_test
from pyeval.measures.registry import MEASURES

TRUTH = [1] * 5 + [0] * 5
A, B = [9, 8, 7, 5, 3, 6, 4, 2, 1, 1], [7, 3, 8, 2, 5, 6, 5, 4, 1, 3]
LIMITS = ["low", "high"]


def test_exact_intervals_stay_below_one():
    table = confusion_matrix([1, 1, 0, 0, 0, 0, 0, 0, 0, 1], [1] * 4 + [0] * 6).intervals()
    expected = [(0.0675860, 0.9324140), (0.3587654, 0.9957893), (0.0942993, 0.9915962)]
    assert_allclose(table.loc[["sensitivity", "specificity", "ppv"], LIMITS], expected, atol=1e-7)


def test_wald_ratios_have_log_intervals():
    matrix = confusion_matrix([[26, 14], [15, 58]])
    expected = [(3.261324, 1.930236, 5.510328), (0.4541632, 0.2988047, 0.6902977)]
    assert_allclose(matrix.intervals(method="wald").loc[["lr_positive", "lr_negative"]], expected, rtol=1e-6)
    half_width = 1.959964 * math.sqrt(1 / 26 + 1 / 14 + 1 / 15 + 1 / 58)
    expected = 26 * 58 / 14 / 15 * np.exp([0, -half_width, half_width])
    assert_allclose(matrix.intervals().loc["odds_ratio"], expected, rtol=1e-6)


def test_empty_cell_has_score_and_exact_limits():
    table = confusion_matrix([[30, 5], [0, 65]], prevalence=0.1).intervals()
    # DescTools::BinomRatioCI(method = "koopman"), through Bayes' rule for the PPV, and fisher.test.
    assert_allclose(table.loc["ppv", LIMITS], [0.415, 0.782], atol=5e-4)
    assert_allclose(table.loc["lr_negative", LIMITS], [0, 0.1223], atol=5e-5)
    assert_allclose(table.loc["odds_ratio", LIMITS], [66.0, math.inf], atol=0.05)


@pytest.mark.parametrize(
    "cells", [[[30, 5], [0, 65]], [[0, 7], [12, 3]], [[900, 0], [0, 2000]], [[1, 0], [4, 1]]]
)
@pytest.mark.parametrize("level", [0.8, 0.95, 0.9999])
def test_odds_ratio_limit_with_empty_cell_solves_conditional_equation(cells, level):
    (tp, fp), (fn, tn) = cells
    low, high = confusion_matrix(cells).get_interval("odds_ratio", confidence_level=level)
    distribution = stats.nchypergeom_fisher(tp + fp + fn + tn, tp + fn, tp + fp, low or high)
    assert distribution.pmf(tp) == pytest.approx((1 - level) / 2, rel=1e-6)


def test_given_prevalence_has_no_interval():
    table = confusion_matrix([[30, 5], [0, 65]], prevalence=0.1).intervals()
    assert table.loc["prevalence", LIMITS].isna().all()
    assert table.attrs["reasons"] == {"prevalence": "the measure does not vary between samples"}


def test_perfect_agreement_has_lower_limit_below_one():
    interval = confusion_matrix([[20, 0], [0, 20]]).get_interval("kappa")
    # With equal margins Kappa is 2 * accuracy - 1, and the rule of three allows 3 errors in 40.
    assert tuple(interval) == pytest.approx((1 - 2 * 3 / 40, 1), abs=1e-3)


@pytest.mark.parametrize(("class_size", "expected"), [(3, 0.50), (20, 0.8987)])
def test_perfect_ranking_has_newcombe_limit(class_size, expected):
    def compute_score_residual(area):
        shape = 1 + (class_size - 1) * ((1 - area) / (2 - area) + area / (1 + area))
        return 1 - area - 1.959963985**2 * area * shape / class_size**2

    interval = prediction(range(2 * class_size), [0] * class_size + [1] * class_size).auc_interval()
    assert tuple(interval) == pytest.approx((optimize.brentq(compute_score_residual, 0, 1), 1), abs=1e-8)
    assert interval.low == pytest.approx(expected, abs=1.5e-3)


def test_six_rows_do_not_beat_a_constant():
    labels = [0, 0, 0, 1, 1, 1]
    test = roc_test(prediction(range(6), labels), prediction([1] * 6, labels))
    # The exact two-sided rank-sum test gives 2 / choose(6, 3).
    assert test.pvalue >= 0.1
    assert test.interval.low < 0


def test_each_class_is_taken_against_the_rest():
    table = confusion_matrix([[9, 1, 2], [3, 7, 0], [1, 1, 5]]).intervals(0.9).xs("B", level="class")
    assert_allclose(table, confusion_matrix([[7, 3], [2, 17]]).intervals(0.9).loc[table.index])


def test_text_grades_have_no_ordinal_interval():
    grades = ["poor", "fair", "good", "excellent"] * 3
    assert "kappa_quadratic" not in confusion_matrix(grades[::-1], grades).intervals().index
    assert "kappa_quadratic" in confusion_matrix(grades[::-1], grades, levels=grades[:4]).intervals().index


@given(
    st.integers(2, 3).flatmap(lambda size: arrays.arrays(int, (size, size), elements=st.integers(0, 6))),
    st.sampled_from(["exact", "wilson"]),
    st.sampled_from([None, 0, 0.02, 1]),
)
def test_interval_is_inside_bounds_with_positive_width_or_has_reason(cells, method, proportion):
    prevalence = proportion if proportion is None or len(cells) == 2 else dict.fromkeys("ABC", proportion)
    table = confusion_matrix(cells, prevalence=prevalence).intervals(method=method)
    assert set(table.attrs["reasons"]) == set(table.index[table["low"].isna()])
    table = table.dropna()
    for name, (estimate, low, high) in zip(table.index.get_level_values(0), table.to_numpy(), strict=True):
        minimum, maximum = MEASURES[name].bounds
        assert minimum - 1e-15 <= low <= estimate <= high <= maximum + 1e-15, name
        assert low < high, name


def test_delong_matches_proc():
    a, b = prediction(A, TRUTH), prediction(B, TRUTH)
    test = roc_test(a, b, method="delong")
    assert (test.statistic, test.pvalue) == pytest.approx((1.31717112, 0.1877812721))
    assert roc_test(b, a, method="delong").statistic == pytest.approx(-1.31717112)
    assert tuple(a.auc_interval(method="delong")) == pytest.approx((0.6582553881, 1))
    assert (roc_test(a, a).pvalue, mcnemar_test(A, A, TRUTH).pvalue) == (1, 1)


@pytest.mark.parametrize("options", [{}, {"paired": False}, {"fpr": (0, 0.4)}, {"tpr": (0.6, 1)}])
def test_adjusted_pvalue_is_level_at_which_limit_reaches_null(options):
    a, b = prediction(A * 2, TRUTH * 2), prediction(B * 2, TRUTH * 2)
    pvalue = roc_test(a, b, **options).pvalue
    assert roc_test(a, b, confidence_level=1 - pvalue, **options).interval.low == pytest.approx(0, abs=1e-9)
    margin = -roc_test(a, b, **options).interval.low
    assert roc_test(a, b, alternative="greater", margin=margin, **options).pvalue == pytest.approx(0.025)
    assert roc_test(b, a, alternative="less", margin=margin, **options).pvalue == pytest.approx(0.025)
    assert roc_test(a, b, alternative="less", **options).pvalue == pytest.approx(1 - pvalue / 2)


def test_frequency_weights_equal_repeated_rows():
    weights = np.array([2, 0, 1, 3, 1, 1, 4, 0, 2, 1])
    a, b, truth = np.array([A, B, TRUTH])
    weighted = [prediction(scores, truth, weights=weights, weight_type="frequency") for scores in (a, b)]
    repeated = [prediction(scores.repeat(weights), truth.repeat(weights)) for scores in (a, b)]
    for paired in (True, False):
        assert roc_test(*weighted, paired).to_dict() == pytest.approx(roc_test(*repeated, paired).to_dict())
    labels = np.array([a > 4, b > 4, truth])
    expected = mcnemar_test(*labels.repeat(weights, axis=1))
    assert mcnemar_test(*labels, weights=weights, weight_type="frequency") == expected


@pytest.mark.parametrize("truth", [[1] + [0] * 9, [0] * 10])
def test_singleton_or_empty_class_returns_nan_with_reason(truth):
    a, b = (prediction(scores, truth) for scores in (A, B))
    tests = [roc_test(a, b), roc_test(a, a), roc_test(a, b, paired=False), roc_test(a, b, fpr=(0, 0.5))]
    intervals = [a.auc_interval(), *(test.interval for test in tests)]
    assert np.isnan([tuple(interval) for interval in intervals]).all()
    assert np.isnan([test.pvalue for test in tests]).all()
    assert all(interval.reason in str(interval) for interval in intervals)


def test_table_of_fractions_has_no_interval():
    table = confusion_matrix([[2.5, 1], [0.5, 3]]).intervals()
    assert table[LIMITS].isna().all(axis=None)
    assert "number of rows is unknown" in table.attrs["reasons"]["kappa"]


def test_mcnemar_counts_discordant_pairs_for_any_classes():
    test = mcnemar_test(list("aabbcd"), [*"abccc", None], list("aabbcc"), na="omit")
    assert (test.estimates, test.interval.estimate, test.pvalue, test.n_omitted) == ((1, 0.4), 0.6, 0.25, 1)
    half_width = 1.959964 * math.sqrt((5 / 7 - (3 / 7) ** 2) / 7)
    assert tuple(test.interval) == pytest.approx((3 / 7 - half_width, 3 / 7 + half_width))


def build_paired_labels(both, only_first, only_second, neither):
    counts = [both, only_first, only_second, neither]
    return [np.repeat(labels, counts) for labels in ([1, 1, 0, 0], [1, 0, 1, 0], [1, 1, 1, 1])]


@pytest.mark.parametrize("alternative", ["greater", "less"])
def test_one_sided_mcnemar_is_binomial_test(alternative):
    test = mcnemar_test(*build_paired_labels(30, 9, 3, 8), alternative=alternative)
    assert test.pvalue == pytest.approx(stats.binomtest(9, 12, alternative=alternative).pvalue)


def test_mcnemar_margin_uses_score_statistic():
    def compute_negative_log_likelihood(second):
        return -(5 * math.log(second - 0.1) + 7 * math.log(second) + 88 * math.log(1.1 - 2 * second))

    options = {"xatol": 1e-12}
    second = optimize.minimize_scalar(compute_negative_log_likelihood, bounds=(0.1, 0.55), options=options).x
    expected = (5 - 7 + 10) / math.sqrt(100 * (2 * second - 0.1 - 0.1**2))
    test = mcnemar_test(*build_paired_labels(80, 5, 7, 8), alternative="greater", margin=0.1)
    assert (test.statistic, test.pvalue) == pytest.approx((expected, stats.norm.sf(expected)), rel=1e-6)


def test_comparison_interval_counts_omitted_rows():
    a, b = (prediction([None, *scores], [1, *TRUTH], na="omit") for scores in (A, B))
    assert roc_test(a, b).interval.n_omitted == roc_test(a, b).n_omitted == 1
    assert roc_test(a, b, paired=False).interval.n_omitted == 2
    assert mcnemar_test([None, 1, 0], [1, 1, 0], [1, 1, 0], na="omit").interval.n_omitted == 1


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (prediction(B[1:], TRUTH[1:]), {}, "labels differ.*paired=False"),
        (prediction(B, TRUTH[::-1]), {}, "labels differ"),
        (prediction(B, TRUTH, weights=[2] * 10), {}, "weights differ"),
        (prediction(B, TRUTH, clusters=A), {}, "clusters differ"),
        (prediction([None, *B], [1, *TRUTH], na="omit"), {}, "omitted rows differ"),
        (prediction(B, TRUTH, positive=0), {}, "positive classes differ"),
        (dataclasses.replace(prediction(B, TRUTH), rows=None), {}, "tallies alone"),
        (B, {}, "pred_b is a list"),
        (prediction(B, TRUTH), {"margin": 0.1}, "margin=0.1 needs a direction"),
        (prediction(B, TRUTH), {"alternative": "greater", "margin": -0.1}, "margin=-0.1 is not valid"),
        (prediction(B, TRUTH), {"alternative": "larger"}, "alternative='larger' is not valid"),
    ],
)
def test_roc_test_rejects_bad_input(other, options, message):
    with pytest.raises(InputError, match=message):
        roc_test(prediction(A, TRUTH), other, **options)


def test_break_even_interval_covers_the_crossing_after_a_tie_without_positives():
    scores = np.repeat([3, 2, 2, 1, 1], [2, 8, 15, 8, 267])
    labels = np.repeat([0, 1, 0, 1, 0], [2, 8, 15, 8, 267])
    interval = prediction(scores, labels).get_interval("prbe")
    # The top 16 rows hold 14 of the 23 that tie at 2, of which 8 are positive.
    assert interval.estimate == 0
    assert interval.high > 8 * 14 / 23 / 16


def test_aucpr_standard_error_under_ties_matches_resampling():
    counts = np.array([4, 13, 19, 11, 3, 1, 10, 44, 76, 69])
    scores, labels = np.tile([5, 4, 3, 2, 1], 2), np.repeat([1, 0], 5)

    def build_prediction(weights):
        return prediction(scores, labels, weights=weights, weight_type="frequency")

    resamples = np.random.default_rng(0).multinomial(counts.sum(), counts / counts.sum(), 1000)
    expected = np.std([build_prediction(weights).measure("aucpr") for weights in resamples])
    assert build_prediction(counts).get_interval("aucpr").standard_error == pytest.approx(expected, rel=0.08)
