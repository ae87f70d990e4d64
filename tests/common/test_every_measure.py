"""What must hold for every registered measure."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from pyeval import confusion_matrix, performance, prediction
from pyeval.measures.lookup import find_measure, list_measures
from pyeval.measures.registry import COUNT_KINDS

COUNT_MEASURES = list_measures(*COUNT_KINDS)
ALL_MEASURES = [measure for measure in list_measures() if measure.kind != "matrix"]
CONTAINERS = [
    list,
    tuple,
    lambda values: values.astype(object),
    lambda values: np.repeat(values, 2)[::2],
    lambda values: pd.Series(values, index=np.arange(len(values))[::-1]),
    lambda values: pd.Series(values).convert_dtypes(),
    lambda values: pd.Series(values).convert_dtypes(dtype_backend="pyarrow"),
    lambda values: pd.DataFrame({"only": values}),
    pl.Series,
    pa.array,
    lambda values: pa.chunked_array([values[:1], values[1:]]),
]
CATEGORICALS = [
    lambda values: pd.Series(values, dtype="category"),
    lambda values: pl.Series(values).cast(pl.Categorical),
    lambda values: pl.Series(values).cast(pl.Enum(sorted(set(values)))),
    lambda values: pa.array(values).dictionary_encode(),
]
LABEL_TYPES = [
    np.array([0, 1, 2], dtype=np.int8),
    np.array([0, 1, 2], dtype=np.float32),
    np.array([-128, 3, 127], dtype=np.int8),
    np.array([5, 2**40, 2**63 + 1], dtype=np.uint64),
    np.array(["a", "B", "ç"]),
    np.array([b"a", b"b", b"cc"]),
]


def build_row_strategy(*columns):
    return st.lists(st.tuples(*columns), min_size=3, max_size=40).map(lambda item: np.array(item).T)


label_rows = build_row_strategy(st.integers(0, 2), st.integers(0, 2), st.integers(1, 4))
score_rows = build_row_strategy(st.integers(0, 8), st.integers(0, 1), st.integers(1, 4))


def compute_label_measures(cm):
    return {measure.name: np.ravel(cm.measure(measure.name)) for measure in COUNT_MEASURES}


def compute_score_measures(pred):
    curves = [
        performance(pred, item.name, **item.select_options({"window_size": 2})) for item in ALL_MEASURES
    ]
    return {curve.y_name: np.append(curve.x, curve.y) for curve in curves}


def assert_same(first, second):
    for name in first:
        assert_allclose(first[name], second[name], rtol=1e-12, atol=1e-15, err_msg=name)


@given(label_rows, st.randoms())
def test_label_measures_ignore_row_order(columns, random):
    data, reference, _ = columns
    order = random.sample(range(len(data)), len(data))
    expected = compute_label_measures(confusion_matrix(data, reference, levels=range(3)))
    assert_same(
        expected, compute_label_measures(confusion_matrix(data[order], reference[order], levels=range(3)))
    )


@given(score_rows, st.randoms())
def test_score_measures_ignore_row_order(columns, random):
    scores, labels = columns[0] / 8, columns[1]
    order = random.sample(range(len(scores)), len(scores))
    assert_same(
        compute_score_measures(prediction(scores, labels)),
        compute_score_measures(prediction(scores[order], labels[order])),
    )


@given(label_rows)
def test_weighted_labels_equal_repeated_rows(columns):
    data, reference, weights = columns
    weighted = confusion_matrix(data, reference, levels=range(3), weights=weights, weight_type="frequency")
    repeated = confusion_matrix(data.repeat(weights), reference.repeat(weights), levels=range(3))
    assert_same(compute_label_measures(weighted), compute_label_measures(repeated))
    assert str(weighted) == str(repeated)


@given(score_rows)
def test_weighted_scores_equal_repeated_rows(columns):
    scores, labels, weights = columns[0] / 8, columns[1], columns[2]
    weighted = prediction([*scores, 0.99], [*labels, 1], weights=[*weights, 0], weight_type="frequency")
    assert_same(
        compute_score_measures(weighted),
        compute_score_measures(prediction(scores.repeat(weights), labels.repeat(weights))),
    )


@given(label_rows, st.integers(1, 2))
def test_batches_equal_one_pass(columns, cut):
    data, reference = np.append([2, 1], columns[0]), np.append([1, 1], columns[1])
    data, reference = np.append(data, [0, 2]), np.append(reference, [1, 2])
    total = sum(confusion_matrix(data[part], reference[part]) for part in (slice(cut), slice(cut, None)))
    assert_same(compute_label_measures(total), compute_label_measures(confusion_matrix(data, reference)))
    assert str(total) == str(confusion_matrix(data, reference))


@settings(max_examples=5)
@given(label_rows)
@pytest.mark.parametrize("names", LABEL_TYPES, ids=str)
def test_measures_ignore_label_dtype(names, columns):
    data, reference = np.append(range(3), columns[0]), np.append(range(3), columns[1])
    expected = compute_label_measures(confusion_matrix(data, reference))
    assert_same(
        expected, compute_label_measures(confusion_matrix(names[data], names[reference], levels=names))
    )


# The larger size takes the paths that code long columns by block, by address and in threads.
@pytest.mark.parametrize("row_count", [60, 210_000])
@pytest.mark.parametrize("names", [[0, 1], [False, True], [3, 7, 50_000], ["a", "bb", "阳性"]], ids=str)
def test_labels_in_any_container(names, row_count):
    data, reference = np.random.default_rng(0).integers(len(names), size=(2, row_count))
    cells = [
        [np.sum((data == row) & (reference == column)) for column in range(len(names))]
        for row in range(len(names))
    ]
    expected = compute_label_measures(confusion_matrix(cells, levels=names))
    for container in CONTAINERS + CATEGORICALS * isinstance(names[0], str):
        cm = confusion_matrix(
            container(np.array(names)[data]), container(np.array(names)[reference]), levels=names
        )
        assert_same(expected, compute_label_measures(cm))


@pytest.mark.parametrize("container", CONTAINERS)
def test_scores_in_any_container(container):
    rng = np.random.default_rng(0)
    scores, labels = rng.random(50).round(1), rng.choice(["ill", "well"], 50)
    expected = compute_score_measures(prediction(scores, labels == "ill"))
    assert_same(expected, compute_score_measures(prediction(container(scores), container(labels), "ill")))


@given(label_rows, score_rows)
def test_values_stay_within_their_bounds(label_columns, score_columns):
    cm = confusion_matrix(label_columns[0], label_columns[1], levels=range(3), weights=label_columns[2] / 7)
    pred = prediction(score_columns[0] / 8, score_columns[1], weights=score_columns[2] / 7)
    values = [(measure, np.ravel(cm.measure(measure.name))) for measure in COUNT_MEASURES]
    values += [
        (measure, performance(pred, measure.name).y) for measure in ALL_MEASURES if measure.name != "cal"
    ]
    for measure, item in values:
        low, high = measure.bounds
        assert not ((item < low - 1e-15) | (item > high + 1e-15)).any(), measure.name


@given(score_rows)
def test_curve_matches_matrix_at_each_cutoff(columns):
    scores, labels = columns[0] / 8, columns[1]
    pred = prediction(scores, labels)
    frame = pred.to_frame([measure.name for measure in COUNT_MEASURES]).set_index("cutoff")
    for cutoff, row in frame.iterrows():
        assert_same(compute_label_measures(confusion_matrix((scores >= cutoff) * 1, labels)), row)


@pytest.mark.parametrize(
    "measure", [item for item in ALL_MEASURES if item.better], ids=lambda item: item.name
)
def test_better_model_improves_measure(measure):
    labels = np.repeat([0, 1], 100)
    noise = np.random.default_rng(0).normal(size=200)
    good, poor = (prediction(1 / (1 + np.exp(-noise - shift * (labels - 0.5))), labels) for shift in (3, -1))
    if measure in COUNT_MEASURES:
        values = [pred.confusion_matrix(0.5).measure(measure.name) for pred in (good, poor)]
    else:
        values = [performance(pred, measure.name).y.mean() for pred in (good, poor)]
    assert (values[0] > values[1]) == (measure.better == "higher")


def test_measure_has_definition_and_resolvable_aliases():
    for measure in ALL_MEASURES:
        assert measure.definition
        assert all(find_measure(name.upper()) is measure for name in (measure.name, *measure.aliases))
