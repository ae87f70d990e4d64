import json
import math

import numpy as np
import pytest

from pyeval import InputError, compute_psi, prediction
from pyeval.stats.multiplicity import adjust_holm


def sum_psi_terms(expected, actual):
    return sum(
        (second - first) * math.log(second / first) for first, second in zip(expected, actual, strict=True)
    )


def test_holm_matches_r(r_responses):
    response = r_responses["holm"]
    assert adjust_holm(np.array(response["pvalues"])) == pytest.approx(response["adjusted"])


def test_psi_matches_scorecard(r_responses):
    for response in r_responses["scorecard"]:
        # The highest expected score in each of scorecard's bins is that bin's upper edge.
        edges = np.sort(response["expected"])[np.cumsum(response["expected_counts"])[:-1] - 1]
        result = compute_psi(response["expected"], response["actual"], edges)
        assert result.to_frame()["actual_count"].tolist() == response["actual_counts"]
        assert result.value == pytest.approx(response["psi"], rel=1e-12)


@pytest.mark.parametrize(("row_count", "bin_count"), [(101, 10), (1000, 10), (537, 7), (50, 2)])
def test_psi_bins_are_numpy_quantiles(row_count, bin_count):
    rng = np.random.default_rng(row_count)
    expected, actual = rng.normal(size=row_count), rng.normal(0.3, size=900)
    edges = np.quantile(expected, np.arange(1, bin_count) / bin_count)
    proportions = [
        np.bincount(np.digitize(scores, edges + 1e-12)) / len(scores) for scores in (expected, actual)
    ]
    result = compute_psi(expected, actual, bin_count)
    assert result.value == pytest.approx(sum_psi_terms(*proportions))
    assert result.to_frame()["score_to"].tolist() == pytest.approx([*edges, np.inf])
    assert result.to_frame()["psi"].sum() == pytest.approx(result.value)
    assert compute_psi(expected, expected, bin_count).value == 0


def test_psi_empty_bin_counts_as_half_row():
    result = compute_psi([1, 2, 3, 4], [3, 3, 4, 9, 9], [-np.inf, 0, 2])
    assert result.value == pytest.approx(sum_psi_terms([0.5, 0.5], [0.5 / 5, 1]))
    assert len(result.to_frame()) == 2


@pytest.mark.parametrize("shift", [-1, 1])
def test_psi_detects_shift_from_tied_scores(shift):
    result = compute_psi([5] * 100, [5] * 50 + [5 + shift] * 50)
    assert result.value == pytest.approx(sum_psi_terms([1, 0.005], [0.5, 0.5]))


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_psi_of_weighted_predictions_equals_repeated_rows(direction):
    rng = np.random.default_rng(0)
    scores, weights = rng.random((2, 200)).round(2), rng.integers(4, size=(2, 200))
    predictions = [
        prediction(column, column > 0.5, weights=counts, direction=direction)
        for column, counts in zip(scores, weights, strict=True)
    ]
    expected = compute_psi(*map(np.repeat, scores, weights, strict=True))
    assert compute_psi(*predictions).to_dict() == expected.to_dict()


def test_psi_handles_infinite_and_missing_scores():
    scores = [-np.inf] * 3 + [0.0, 1.0] + [np.inf] * 3
    assert compute_psi(scores, scores).value == 0
    assert compute_psi(scores, [np.inf] * 8).value > 0.5
    with pytest.raises(InputError, match="1 in actual_scores"):
        compute_psi([1, 2], [1, None, 2])
    result = compute_psi([1, 2], [1, None, 2], na="omit")
    assert (result.value, result.n_omitted) == (0, 1)


@pytest.mark.parametrize("bins", [1, 2.5, "ten", [], [np.inf], [np.nan, 1]])
def test_psi_rejects_invalid_bins(bins):
    with pytest.raises(InputError, match="bins="):
        compute_psi([1, 2], [1, 2], bins)


def test_psi_result_views():
    result = compute_psi([1, 2, 3, 4], [1, 3, 3, 4], 2)
    assert str(result).startswith("Population stability index: 0.2747")
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["actual"] == [0.25, 0.75]
    assert [line.get_ydata().tolist() for line in result.plot().lines] == [[0.5, 0.5], [0.25, 0.75]]
