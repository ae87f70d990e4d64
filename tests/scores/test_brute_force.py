"""Where ROCR is wrong or silent, the expected value comes from brute force."""

from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose

from pyeval import auc, datasets, performance, prediction
from tests.parity.score_queries import load_asah

tied_samples = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 1)), max_size=60).map(
    lambda rows: np.array([*rows, (2, 0), (3, 1)]).T
)


def list_curve_points(scores, labels):
    """The cutoff, the true positives and the rows predicted positive, at each distinct score."""
    cutoffs = sorted(set(scores.tolist()), reverse=True)
    return [
        (cutoff, int(labels[scores >= cutoff].sum()), int((scores >= cutoff).sum())) for cutoff in cutoffs
    ]


@given(st.data())
@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "u8", "i4", "i1", "u1", "?", ">f8"])
def test_each_dtype_ranks_exactly(dtype, data):
    values = arrays.from_dtype(np.dtype(dtype), allow_nan=False)
    scores = data.draw(arrays.arrays(dtype, 14, elements=values))
    labels = np.array([0, 1, *data.draw(st.lists(st.integers(0, 1), min_size=12, max_size=12))])
    cases, controls = scores[labels == 1].tolist(), scores[labels == 0].tolist()
    concordance = [(case > control) + (case == control) / 2 for case in cases for control in controls]
    assert auc(scores, labels) == pytest.approx(np.mean(concordance))
    for pred in (prediction(scores, labels), prediction(scores, labels, weights=np.ones(14))):
        assert list(zip(pred.cutoffs, pred.tp, pred.tp + pred.fp, strict=True))[1:] == list_curve_points(
            scores, labels
        )


@given(tied_samples)
def test_break_even_point_is_interpolated_crossing(sample):
    curve = [(cutoff, tp / rows, tp / sample[1].sum()) for cutoff, tp, rows in list_curve_points(*sample)]
    expected = [(cutoff, recall) for cutoff, precision, recall in curve if precision == recall]
    for above, below in pairwise(curve):
        if above[1] > above[2] and below[1] < below[2]:
            fraction = (above[1] - above[2]) / (above[1] - above[2] + below[2] - below[1])
            expected.append([above[side] + fraction * (below[side] - above[side]) for side in (0, 2)])
    actual = performance(prediction(*sample), "prbe")
    assert_allclose(np.column_stack([actual.x, actual.y]), expected or [[np.nan, np.nan]])


@given(tied_samples)
def test_aucpr_joins_the_interpolated_points_in_order(sample):
    first_reached = {tp: rows for _, tp, rows in reversed(list_curve_points(*sample))} | {0: 0}
    curve = [(0, 1)]
    for (tp, rows), (next_tp, next_rows) in pairwise(sorted(first_reached.items())):
        jump = next_tp - tp
        for step in range(1, jump + 1) if jump > 2 else [jump]:
            curve.append((tp + step, (tp + step) / (rows + step * (next_rows - rows) / jump)))
    tp, precision = np.transpose(curve)
    assert performance(prediction(*sample), "aucpr").value == pytest.approx(
        np.trapezoid(precision, tp / tp[-1])
    )


def test_aucpr_on_published_data():
    (scores, labels), (patients, poor) = datasets.rocr_simple(), load_asah()
    areas = [
        performance(prediction(*item), "aucpr").value
        for item in ((scores.round(1), labels), (patients["wfns"], poor))
    ]
    assert areas == pytest.approx([0.7660289, 0.7116224], abs=1e-7)


@given(tied_samples)
def test_cal_and_gains_split_ties_proportionally(sample):
    scores, labels = np.sort(sample[0])[::-1] / 6, sample[1]
    shared = np.array([labels[sample[0] / 6 == score].mean() for score in scores])
    pred = prediction(sample[0] / 6, labels)
    errors = [
        abs(shared[index : index + 2].mean() - scores[index : index + 2].mean())
        for index in range(len(scores) - 1)
    ]
    assert_allclose(performance(pred, "cal", window_size=2).y, errors, atol=1e-12)
    # Cut into sevenths, every row falls wholly in one of seven bins.
    gains, sevenths = pred.gains(7), scores.repeat(7).reshape(7, -1)
    assert_allclose(gains["events"], (shared / 7).repeat(7).reshape(7, -1).sum(axis=1), atol=1e-12)
    assert_allclose(gains[["max_score", "min_score"]], sevenths[:, [0, -1]])
    assert_allclose(gains["lift"], gains["events"] / (len(scores) / 7) / labels.mean(), atol=1e-12)


@given(tied_samples)
def test_expected_cost_is_the_lower_envelope(sample):
    pred, grid = prediction(*sample), np.linspace(0, 1, 37)[:, None]
    roc, actual = performance(pred, "tpr", "fpr"), performance(pred, "ecost")
    envelope = ((1 - roc.y) * grid + roc.x * (1 - grid)).min(axis=1)
    assert_allclose(np.interp(grid.ravel(), actual.x, actual.y), envelope, atol=1e-12)


@given(tied_samples)
def test_best_cutoff_keeps_exact_ties(sample):
    pred, positives, negatives = prediction(*sample), int(sample[1].sum()), int((1 - sample[1]).sum())
    counts = [(cutoff, tp, rows - tp) for cutoff, tp, rows in [(np.inf, 0, 0), *list_curve_points(*sample)]]

    def find_best_cutoffs(objective):
        objectives = {cutoff: objective(Fraction(tp), Fraction(fp)) for cutoff, tp, fp in counts}
        return tuple(cutoff for cutoff, value in objectives.items() if value == max(objectives.values()))

    assert pred.best_cutoff("youden").ties == find_best_cutoffs(
        lambda tp, fp: tp / positives - fp / negatives
    )
    assert pred.best_cutoff("corner").ties == find_best_cutoffs(
        lambda tp, fp: -((1 - tp / positives) ** 2) - (fp / negatives) ** 2
    )
    assert pred.best_cutoff("cost", cost_fn=3).ties == find_best_cutoffs(lambda tp, fp: 3 * tp - fp)
    assert pred.best_cutoff("precision", at_least={"recall": 0.6}).ties == find_best_cutoffs(
        lambda tp, fp: tp / (tp + fp) if tp / positives >= Fraction(3, 5) else -1
    )
