"""Long columns take other kernels than short ones. Each must count what a `Counter` counts."""

from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest

import pyeval
from pyeval.core import threads
from pyeval.inputs.columns import to_label_column
from pyeval.inputs.factorization import encode_labels

# More than two blocks, so that a value can first occur after the others are known.
LENGTH = 140_000
COMMON_AND_LATE_LABELS = {
    "short": (["a", "bb", "ccc"], ["ab", "b"]),
    "longer later": (["a", "abcdefgh"], ["abcdefghi", "abcdefgh12345678x"]),
    "same first word": (["category 1", "category 2", "category"], ["category 10"]),
    "multibyte": (["阴性", "阳性", "é"], ["不确定的结果"]),
    "too long later": (["a", "b"], ["x" * 40, "x" * 39 + "y", "x" * 40]),
    "NUL later": (["a", "b"], ["a\0", "a\0b"]),
    "too many later": (["a", "b"], [f"class {index}" for index in range(40)]),
    "missing later": (["a", "b"], [None]),
}


def generate_labels(common, late):
    indexes = np.random.default_rng(0).integers(len(common), size=LENGTH)
    labels = [common[index] for index in indexes]
    # In the middle block, so that the last block is again without them.
    labels[70_000 : 70_000 + len(late)] = late
    return labels


def decode(column):
    encoded = encode_labels(to_label_column(column, "data"), "data")
    assert len(set(encoded.values)) == len(encoded.values)
    return [encoded.values[code] for code in encoded.get_codes()]


@pytest.mark.parametrize(
    "convert",
    [
        list,
        pl.Series,
        lambda labels: pl.Series(["other", *labels])[1:],
        lambda labels: pl.concat([pl.Series(labels[:9]), pl.Series(labels[9:])], rechunk=False),
        lambda labels: np.array(labels, dtype=object),
    ],
    ids=["list", "Polars", "sliced Polars", "chunked Polars", "objects"],
)
@pytest.mark.parametrize("name", COMMON_AND_LATE_LABELS)
def test_text_round_trips(name, convert):
    labels = generate_labels(*COMMON_AND_LATE_LABELS[name])
    assert decode(convert(labels)) == labels


def test_list_with_a_surrogate_or_a_number_round_trips():
    for late in (["\ud800"], [7]):
        labels = generate_labels(["a", "b"], late)
        assert decode(labels) == labels


@pytest.mark.parametrize("dtype", ["i8", "i4", ">i8", "f4", "f8"])
@pytest.mark.parametrize("late", [[5], list(range(40))])
def test_scattered_numbers_round_trip(dtype, late):
    labels = generate_labels([2_000_000, -1_000_000, 0], late)
    assert decode(np.array(labels, dtype)) == labels
    assert decode(np.array(labels, dtype)[::-1]) == labels[::-1]


def test_signed_zeros_and_nans_share_codes():
    labels = generate_labels([1e6, 0.0, -0.0], [np.nan, -np.nan])
    assert decode(np.array(labels)) == [None if label != label else label for label in labels]


@pytest.mark.parametrize("class_count", [2, 16, 70])
def test_threaded_table_is_exact_and_independent_of_thread_count(class_count, monkeypatch):
    rng, row_count = np.random.default_rng(0), threads.MIN_PARALLEL_ROWS + 1
    data, reference = rng.integers(class_count, size=(2, row_count))
    weights, tables = rng.random(row_count), []
    expected = Counter((data * class_count + reference).tolist())
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    for thread_count in (1, 3):
        monkeypatch.setattr(threads.os, "process_cpu_count", lambda count=thread_count: count)
        assert dict(enumerate(np.ravel(pyeval.confusion_matrix(data, reference).table))) == expected
        tables.append(pyeval.confusion_matrix(data, reference, weights=weights).table)
    np.testing.assert_array_equal(*tables)
    np.testing.assert_allclose(
        np.ravel(tables[0]), pd.Series(weights).groupby([data, reference]).sum(), 1e-12
    )


@pytest.mark.parametrize("label", [2, -1, 256])
def test_late_third_label_leaves_the_binary_kernel(label):
    reference = np.arange(threads.MIN_PARALLEL_ROWS) % 2
    reference[-1] = label
    assert pyeval.confusion_matrix(reference, reference).levels == tuple(sorted([0, 1, label]))
    with pytest.raises(pyeval.InputError, match="3 classes"):
        pyeval.auc(reference, reference)
