"""`direction="lower"`, and sums of predictions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from pyeval import InputError, auc, bootstrap, performance, prediction, roc_test

RNG = np.random.default_rng(0)
LABELS = RNG.integers(2, size=60)
SCORES = RNG.integers(300, 320, size=60) - 6 * LABELS


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u2"])
def test_lower_direction_keeps_cutoffs_on_the_score_scale(dtype):
    result = prediction(SCORES.astype(dtype), LABELS, direction="lower")
    expected = metrics.roc_auc_score(LABELS, -SCORES)
    assert [result.auc, auc(SCORES.astype(dtype), LABELS, direction="lower")] == pytest.approx([expected] * 2)
    assert result.cutoffs.tolist() == [-np.inf, *np.unique(SCORES)]
    for cutoff in (304, 304.5):
        assert result.confusion_matrix(cutoff).tp == LABELS[cutoff >= SCORES].sum()


def test_lower_direction_equals_negated_scores():
    lower, negated = prediction(SCORES, LABELS, direction="lower"), prediction(-SCORES, LABELS)
    other = prediction(SCORES % 7, LABELS)
    assert (lower.best_cutoff().cutoff, lower.ks_cutoff) == (
        -negated.best_cutoff().cutoff,
        -negated.ks_cutoff,
    )
    assert_allclose(
        lower.gains()[["events", "min_score", "max_score"]] * [1, -1, -1],
        negated.gains()[["events", "max_score", "min_score"]],
    )
    assert_allclose(performance(lower, "prbe").x, -performance(negated, "prbe").x)
    assert roc_test(lower, other).pvalue == pytest.approx(roc_test(negated, other).pvalue)
    assert tuple(bootstrap(lower, "ks", 50)) == pytest.approx(tuple(bootstrap(negated, "ks", 50)))


def test_lower_direction_has_no_probability_measures():
    with pytest.raises(InputError, match="direction='lower'"):
        _ = prediction([0.1, 0.9], [1, 0], direction="lower").brier


@pytest.mark.parametrize(
    ("names", "positive"),
    [((0, 1), None), ((1, 2), None), ((-1, 0), None), (("no", "Yes"), None), (("b", "a"), "a")],
)
def test_sum_of_one_class_batches_equals_one_pass(names, positive):
    batches = [
        prediction(SCORES[code == LABELS], [name] * (code == LABELS).sum(), positive)
        for code, name in enumerate(names)
    ]
    total = sum(batches)
    assert (total.positive, set(total.levels)) == (names[1], set(names))
    assert total.auc == pytest.approx(metrics.roc_auc_score(LABELS, SCORES))


def test_sum_keeps_rows_for_paired_tests():
    first, second = (
        prediction(scores[:25], LABELS[:25]) + prediction(scores[25:], LABELS[25:])
        for scores in (SCORES, SCORES % 7)
    )
    expected = roc_test(prediction(SCORES, LABELS), prediction(SCORES % 7, LABELS))
    assert roc_test(first, second).statistic == pytest.approx(expected.statistic)


def test_sum_keeps_large_integers_distinct_beside_floats():
    assert (prediction([2**53 + 1, 2**53], [1, 0]) + prediction([0.5], [0])).auc == 1


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (prediction([1, 2], [0, 1], 0), "positive classes differ"),
        (prediction([1, 2], [-1, 1]), "3 classes"),
        (prediction([1, 2], [0, 1], direction="lower"), "direction='lower'"),
        (prediction([1, 2], [0, 1], clusters=[1, 2]), "clusters="),
    ],
)
def test_sum_of_incompatible_predictions_raises(other, message):
    with pytest.raises(InputError, match=message):
        prediction(SCORES, LABELS) + other
