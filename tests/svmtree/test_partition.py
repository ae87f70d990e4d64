import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svmtree import balanced_partition


def compute_gap(counts):
    """Validate the halves, and return the difference of their totals."""
    left, right = balanced_partition(counts)
    assert sorted(left + right) == list(range(len(counts)))
    assert abs(len(left) - len(right)) <= 1
    assert left[0] == 0
    return abs(sum(counts[i] for i in left) - sum(counts[i] for i in right))


@settings(max_examples=300)
@given(st.lists(st.integers(0, 12) | st.integers(0, 5000), min_size=2, max_size=11))
def test_gap_is_the_smallest_of_all_halvings(counts):
    halves = combinations(counts, len(counts) // 2)
    assert compute_gap(counts) == min(abs(sum(counts) - 2 * sum(half)) for half in halves)


@pytest.mark.parametrize(
    ("counts", "halves"),
    [([100, 1, 1], ([0], [1, 2])), ([5, 5, 9], ([0, 1], [2])), ([500, 30, 200, 310], ([0, 1], [2, 3]))],
)
def test_either_half_may_have_smaller_total(counts, halves):
    assert balanced_partition(counts) == halves


@pytest.mark.parametrize(
    ("class_count", "mean_size"), [(100, 10_000), (170, 6_000), (400, 10**9), (5000, 10**4)]
)
def test_known_even_split_is_recovered_in_bounded_memory(class_count, mean_size):
    rng = np.random.default_rng(0)
    total = class_count // 2 * mean_size
    counts = rng.permutation(rng.multinomial(total, rng.dirichlet(np.ones(class_count // 2), 2)).ravel())
    tracemalloc.start()
    actual = compute_gap(counts.tolist())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    is_exact = (class_count + 2) ** 2 * 2 * total < 3.2e10
    assert actual <= (0 if is_exact else 1e-6 * total)
    assert peak < 1e9


def test_fractional_counts():
    assert balanced_partition([0.5, 0.03, 0.2, 0.31]) == ([0, 1], [2, 3])


@pytest.mark.parametrize(
    ("counts", "message"),
    [([], "at least 2"), ([3], "at least 2"), ([[1, 2]], "shape"), ([1, -2], "-2"), ([1, np.nan], "finite")],
)
def test_invalid_counts_raise(counts, message):
    with pytest.raises(ValueError, match=message):
        balanced_partition(counts)
