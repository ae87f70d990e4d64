"""The packed and threaded sorts equal NumPy's, for every dtype and any thread count."""

import numpy as np
import pytest
from scipy import stats

import pyeval
from pyeval.core import ordering, threads

RNG = np.random.default_rng(0)
LENGTH = 5000
VALUES = {
    "probabilities": RNG.random(LENGTH),
    "both signs": RNG.normal(size=LENGTH),
    "negative": -RNG.random(LENGTH),
    "float32": RNG.normal(size=LENGTH).astype(np.float32),
    "float16": RNG.normal(size=LENGTH).astype(np.float16),
    "zeros and infinities": RNG.choice([-np.inf, -0.0, 0.0, 5e-324, -5e-324, np.inf], LENGTH),
    "neighboring floats": np.append(1 + RNG.integers(50, size=LENGTH) * 2.0**-52, [-1e300, 1e300]),
    "neighboring integers": np.append(RNG.integers(-20, 20, LENGTH), [-(2**63), 2**63 - 1]),
    "uint64": np.uint64(2**64 - 1) - RNG.integers(100, size=LENGTH).astype(np.uint64),
    "whole uint64 range": RNG.integers(2**64, size=LENGTH, dtype=np.uint64),
    "int8": RNG.integers(-128, 128, LENGTH).astype(np.int8),
    "int32": RNG.integers(-(2**31), 2**31, LENGTH).astype(np.int32),
    "big-endian": RNG.integers(-99, 99, LENGTH).astype(">i8"),
    "strided": RNG.random((LENGTH, 2))[:, 0],
    "constant": np.ones(LENGTH),
}


@pytest.fixture(params=[1, 2, 3])
def thread_count(request, monkeypatch):
    monkeypatch.setattr(threads.os, "process_cpu_count", lambda: request.param)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.usefixtures("thread_count")
@pytest.mark.parametrize("name", VALUES)
def test_sort_with_order_equals_stable_argsort(name, monkeypatch):
    monkeypatch.setattr(ordering, "MIN_PARALLEL_ROWS", 100)
    values = VALUES[name]
    sorted_values, order = ordering.sort_with_order(values)
    np.testing.assert_array_equal(order, values.argsort(kind="stable"))
    np.testing.assert_array_equal(sorted_values, values[order], strict=True)


@pytest.mark.parametrize("values", [*VALUES.values(), np.append(VALUES["both signs"], [np.nan, -np.nan])])
def test_index_distinct_equals_numpy_unique(values):
    expected = np.unique(values, return_inverse=True)
    for actual_part, expected_part in zip(ordering.index_distinct(values), expected, strict=True):
        np.testing.assert_array_equal(actual_part, expected_part)


@pytest.fixture(scope="module", params=["distinct", "ties of both signs"])
def long_sample(request):
    rng, row_count = np.random.default_rng(1), threads.MIN_PARALLEL_ROWS * 5 // 2 + 1
    labels = (rng.random(row_count) < 0.3).astype(int)
    scores = rng.random(row_count) + 0.2 * labels
    scores = scores if request.param == "distinct" else (scores - 0.6).round(3)
    statistic = stats.mannwhitneyu(scores[labels == 1], scores[labels == 0]).statistic
    return scores, labels, statistic / (labels.sum() * (1 - labels).sum())


@pytest.mark.usefixtures("thread_count")
def test_threaded_auc_equals_mann_whitney(long_sample):
    scores, labels, expected = long_sample
    assert pyeval.auc(scores, labels) == expected
    assert pyeval.prediction(scores, labels).auc == pytest.approx(expected, rel=1e-12)
