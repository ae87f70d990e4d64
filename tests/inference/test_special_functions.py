"""Every SciPy special function that pyeval uses, against its defining equation or a direct sum."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from pyeval import confusion_matrix
from pyeval.stats.binomial import compute_exact_interval, compute_upper_tail
from pyeval.stats.quantiles import compute_normal_quantile, compute_t_quantile

COUNTS = np.arange(1.0, 5001)
TOTALS = np.geomspace(10_089, 1e9, 16).round()
LEVELS = [0.5, 0.8, 0.9, 0.95, 0.99, 0.999, 1 - 1e-9]


def sum_binomial_terms(counts, trials, probability):
    """Sum the binomial probabilities of `counts`, by the recurrence between consecutive terms."""
    indexes = np.arange(max(counts))
    log_ratios = np.log((trials - indexes) / (indexes + 1) * probability / (1 - probability))
    log_terms = trials * math.log1p(-probability) + np.append(0, log_ratios.cumsum())
    return np.exp(log_terms[counts]).sum()


def test_accuracy_interval_at_999_errors_matches_r():
    matrix = confusion_matrix([[4545, 500], [499, 4545]])
    assert_allclose(matrix.overall[["AccuracyLower", "AccuracyUpper"]], [0.8949872, 0.9067428], atol=5e-8)
    assert "95% CI : (0.895, 0.9067)" in str(matrix)


@pytest.mark.parametrize("is_failure_count", [False, True])
def test_exact_limits_solve_defining_equation(is_failure_count):
    trials = np.vstack(
        [COUNTS + 1, 2 * COUNTS, *np.broadcast_to(TOTALS[:, None], (len(TOTALS), len(COUNTS)))]
    )
    successes = trials - COUNTS if is_failure_count else COUNTS + 0 * trials
    low, high = compute_exact_interval(successes, trials, 0.95)
    for root, a, b, probability in (
        (low, successes, trials - successes + 1, 0.025),
        (high, successes + 1, trials - successes, 0.975),
    ):
        # Near 1, adjacent floats differ in probability by more than the tolerance.
        assert (special.betainc(a, b, np.nextafter(root, 0)) < probability + 3e-8).all()
        assert (special.betainc(a, b, np.nextafter(root, 1)) > probability - 3e-8).all()


@pytest.mark.parametrize("level", LEVELS[:-1])
@pytest.mark.parametrize("count", [2, 999, 1000, 1001, 5000])
def test_exact_limits_match_direct_binomial_sums(count, level):
    for trials in TOTALS:
        low, high = compute_exact_interval(float(count), trials, level)
        tail = (1 - level) / 2
        assert sum_binomial_terms(np.arange(count + 1), trials, high) == pytest.approx(tail, rel=2e-6)
        assert 1 - sum_binomial_terms(np.arange(count), trials, low) == pytest.approx(tail, rel=2e-6)
        assert compute_upper_tail(count, trials, float(low)) == pytest.approx(tail, rel=2e-6)


def test_exact_limits_beyond_range_of_betaincinv_are_normal_limits():
    low, high = compute_exact_interval(1e15, 4e15, 0.95)
    assert high - low == pytest.approx(2 * 1.959964 * math.sqrt(0.25 * 0.75 / 4e15), rel=1e-4)


@pytest.mark.parametrize("level", LEVELS)
def test_normal_quantile_inverts_erfc(level):
    z = compute_normal_quantile(level)
    assert math.erfc(z / math.sqrt(2)) == pytest.approx(1 - level, rel=1e-12)
    assert 2 * special.ndtr(-z) == pytest.approx(1 - level, rel=1e-12)


@pytest.mark.parametrize("level", LEVELS)
def test_t_quantile_solves_defining_equation(level):
    degrees = np.concatenate([COUNTS, TOTALS, np.geomspace(1, 100, 500)])
    t = compute_t_quantile(level, degrees)
    assert_allclose(special.betainc(degrees / 2, 0.5, degrees / (degrees + t**2)), 1 - level, rtol=1e-6)
    assert_allclose(2 * special.stdtr(degrees, -t), 1 - level, rtol=1e-9)
    assert compute_t_quantile(level, np.inf) == pytest.approx(compute_normal_quantile(level))


@pytest.mark.parametrize("mean", [0.5, 16, 999, 1000, 5000])
def test_poisson_and_chi_square_tails_match_direct_sums(mean):
    counts = np.arange(5001)
    expected = np.exp([count * math.log(mean) - mean - math.lgamma(count + 1) for count in counts]).cumsum()
    assert_allclose(special.pdtr(counts, mean), expected, rtol=1e-9, atol=1e-250)
    assert_allclose(special.chdtrc(2 * (counts + 1), 2 * mean), expected, rtol=1e-9, atol=1e-250)


def test_chi_square_tail_with_one_degree_matches_erfc():
    statistics = np.geomspace(1e-9, 1000, 500)
    assert_allclose(
        special.chdtrc(1, statistics), [math.erfc(math.sqrt(x / 2)) for x in statistics], rtol=1e-11
    )


@pytest.mark.parametrize("start", [0, 0.37, 1e6])
def test_digamma_differences_match_harmonic_sums(start):
    differences = special.digamma(start + COUNTS + 1) - special.digamma(start + 1)
    assert_allclose(differences, (1 / (start + COUNTS)).cumsum(), rtol=1e-8)
