"""Scores beyond `max_scores`, with tiny ranges and blocks, against brute force and the results in memory."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from pyeval import InputError, bootstrap, evaluate, load_evaluation, performance, roc_test
from pyeval.core import external_sort, paged_array, stored_tally
from pyeval.core.stored_rows import StoredRows
from pyeval.core.stored_tally import StoredTally
from pyeval.measures import calibration_error, logistic_recalibration, lowess
from pyeval.measures.lookup import list_measures
from tests.evaluation.brute_force import (
    assert_same_values,
    build_expected_frame,
    compute_delong_z,
    compute_score_values,
    generate_rows,
    repeat_rows,
)

ROW_COUNT = 500
MAX_SCORES = 150
DESIGNS = {
    "unweighted": {},
    "frequency": {"weights": "count", "weight_type": "frequency"},
    "sampling": {"weights": "weight"},
    "clusters": {"clusters": "cluster"},
    "strata": {"weights": "weight", "strata": "stratum"},
    "counts in strata": {"weights": "count", "weight_type": "frequency", "strata": "stratum"},
    "complex": {"weights": "weight", "clusters": "cluster", "strata": "stratum"},
}


@pytest.fixture(autouse=True)
def _use_tiny_blocks(monkeypatch):
    monkeypatch.setattr(external_sort, "_BLOCK_SIZE", 37)
    for module in (external_sort, stored_tally, paged_array):
        monkeypatch.setattr(module, "PAGE_SIZE", 8)


@pytest.fixture
def write_rows(tmp_path):
    def write(rows, name="rows"):
        rows.to_parquet(tmp_path / f"{name}.parquet")
        return tmp_path / f"{name}.parquet"

    return write


def generate_survey(seed=0):
    """Return distinct scores, apart from one frequent score in each column."""
    rng = np.random.default_rng(seed)
    truth = rng.random(ROW_COUNT) < 0.35
    old, new = (1 / (1 + np.exp(1 - rng.normal(shift * truth))) for shift in (1, 1.6))
    old[rng.random(ROW_COUNT) < 0.3], new[rng.random(ROW_COUNT) < 0.3] = 0.25, 0.5
    sizes = {"count": 4, "cluster": 25, "stratum": 3}
    keys = {name: rng.integers(0, size, ROW_COUNT) for name, size in sizes.items()}
    month = rng.choice(3, ROW_COUNT, p=[0.7, 0.2, 0.1])
    weight = rng.lognormal(size=ROW_COUNT)
    return pd.DataFrame(
        {"truth": truth * 1, "old": old, "new": new, "month": month, "weight": weight, **keys}
    )


def assert_same_contents(actual, expected, path="result"):
    """Compare nested results. Sums in another order differ by rounding error only."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys(), path
        for key in expected.keys() - {"files"}:
            assert_same_contents(actual[key], expected[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), path
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same_contents(*pair, f"{path}[{index}]")
    else:
        assert actual == (
            pytest.approx(expected, rel=1e-9, abs=1e-12) if isinstance(expected, float) else expected
        ), path


SCORE_PATTERNS = {
    "random": lambda scores: scores,
    "ascending": np.sort,
    "descending": lambda scores: -np.sort(-scores),
    "sorted after ties": lambda scores: np.sort(scores.clip(0.5)),
    "heavy ties": lambda scores: np.where(np.abs(scores) < 1, np.round(scores), scores),
    "infinite": lambda scores: np.where(np.abs(scores) > 1, scores * np.inf, scores),
    "signed zeros": lambda scores: scores * (np.abs(scores) > 0.7),
    "adjacent floats": lambda scores: 1 + np.round(scores * 200) * 2.0**-52,
    "float32": lambda scores: scores.astype(np.float32),
    "large integers": lambda scores: 2**62 + (scores * 200).astype(np.int64),
}


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("pattern", SCORE_PATTERNS)
def test_stored_tally_matches_brute_force(write_rows, pattern, direction):
    rng = np.random.default_rng(1)
    scores = SCORE_PATTERNS[pattern](rng.normal(size=ROW_COUNT))
    truth = rng.random(ROW_COUNT) < np.where(scores > np.median(scores), 0.6, 0.2)
    path = write_rows(pd.DataFrame({"truth": truth, "score": scores}))
    result = evaluate(path, "truth", scores="score", direction=direction, max_scores=60)
    pred, ranking = result.prediction, scores if direction == "higher" else -scores
    assert isinstance(pred.tally, StoredTally)
    expected = compute_score_values(ranking, truth)
    assert result.to_frame().iloc[0][list(expected)].tolist() == pytest.approx(
        list(expected.values()), rel=1e-10
    )
    cutoffs = np.unique(ranking)[::-1]
    tp, fp = (np.array([(ranking[mask] >= cutoff).sum() for cutoff in cutoffs]) for mask in (truth, ~truth))
    f1 = 2 * tp / (tp + fp + truth.sum())
    best = cutoffs[f1 == f1.max()] * (1 if direction == "higher" else -1)
    assert list(pred.best_cutoff("f1").ties) == best.tolist()
    depths = np.arange(1, 11) * ROW_COUNT / 10
    assert pred.gains()["cumulative_events"].tolist() == pytest.approx(
        np.interp(depths, [0, *tp + fp], [0, *tp])
    )
    assert (pred.tp.tolist(), pred.fp.tolist()) == ([0, *tp], [0, *fp])


def test_groups_weights_and_models_match_brute_force(create_source, engine):
    rows = generate_rows()
    source = create_source(pa.Table.from_pandas(rows))
    options = {"weights": "w", "weight_type": "frequency", "max_scores": 200}
    result = evaluate(source, "truth", "pred", ["old", "new"], "shop", **options)
    assert isinstance(result.prediction.tally, StoredTally) == (engine not in ("pandas", "polars", "pyarrow"))
    rows = repeat_rows(rows)
    assert_same_values(result.to_frame(), build_expected_frame(rows))
    expected = compute_delong_z(rows["old"], rows["new"], rows["truth"] == "yes")
    assert result.comparisons["old", "new"].statistic == pytest.approx(expected, rel=1e-10)


def test_engines_stream_infinite_missing_and_frequent_scores(create_source):
    rng = np.random.default_rng(2)
    scores = np.where(
        rng.random(400) < 0.5, rng.choice([0, np.inf, -np.inf, np.nan], 400), rng.normal(size=400)
    )
    truth = rng.random(400) < np.where(scores > 0, 0.7, 0.3)
    source = create_source(pa.table({"y": truth, "s": pa.array(scores, from_pandas=True)}))
    result = evaluate(source, "y", scores="s", na="omit", max_scores=100)
    is_complete = ~np.isnan(scores)
    expected = compute_score_values(scores[is_complete], truth[is_complete])
    assert result.to_frame().iloc[0][list(expected)].tolist() == pytest.approx(
        list(expected.values()), rel=1e-10
    )
    assert result.prediction.n_omitted == np.count_nonzero(~is_complete)


def test_undeclared_whole_weights_give_estimates_but_no_interval(write_rows):
    rows = generate_rows()
    result = evaluate(write_rows(rows), "truth", scores="old", weights="w", max_scores=60)
    repeated = repeat_rows(rows)
    assert result.prediction.auc == pytest.approx(
        compute_score_values(repeated["old"], repeated["truth"] == "yes")["auc"]
    )
    with pytest.raises(InputError, match="weight_type="):
        result.prediction.auc_interval()


@pytest.mark.parametrize("design", DESIGNS)
def test_whole_report_equals_report_in_memory_without_loading(write_rows, monkeypatch, design):
    rows = generate_survey()
    rows.loc[::40, "old"], rows.loc[3::70, "truth"] = np.nan, np.nan
    options = {"scores": ["old", "new"], "by": "month", "cutoff": 0.4, "na": "omit", **DESIGNS[design]}
    stored, in_memory = (
        evaluate(write_rows(rows), "truth", max_scores=MAX_SCORES * 3, **options),
        evaluate(rows, "truth", **options),
    )

    monkeypatch.setattr(lowess, "_MAX_UNCOMPRESSED_SCORES", 0)
    monkeypatch.setattr(calibration_error, "_MAX_SORTED_SCORES", 0)

    def fail(_):
        pytest.fail("A whole array was loaded.")

    for owner, name in (
        (paged_array.PagedArray, "_loaded"),
        (StoredRows, "_loaded"),
        (stored_tally._StoredSampling, "loaded"),
    ):
        monkeypatch.setattr(owner, name, property(fail))
    assert_same_contents(stored.to_dict(), in_memory.to_dict())
    assert_same_contents(stored.get_group(1).to_dict(), in_memory.get_group(1).to_dict())
    assert f"{in_memory.prediction.auc:.3f}" in stored.to_html()
    for read in (
        lambda result: result.to_long_frame(),
        lambda result: result.compare_models(measures=["gini", "f1"]),
        lambda result: result.prediction.get_calibration_statistics(),
        lambda result: result.prediction.calibration(strategy="quantile"),
        lambda result: result.prediction.get_decision_curve([0.2, 0.25]),
    ):
        pd.testing.assert_frame_equal(read(stored), read(in_memory), rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("design", ["unweighted", "complex"])
def test_every_measure_equals_its_value_in_memory(write_rows, monkeypatch, design):
    monkeypatch.setattr(paged_array, "_MAX_SLICE_LENGTH", 40)
    rows = generate_survey()
    stored, in_memory = (
        evaluate(source, "truth", scores="new", max_scores=MAX_SCORES, **DESIGNS[design]).prediction
        for source in (write_rows(rows), rows)
    )
    for measure in list_measures("summary"):
        actual, expected = (pred.get_interval(measure.name).to_dict() for pred in (stored, in_memory))
        assert_same_contents(actual, expected, measure.name)
    for measure in list_measures("class", "table", "cutoff"):
        if measure.better is not None:
            for limits in ({}, {"at_least": {"sensitivity": 0.8}}, {"at_most": {"sensitivity": 0.3}}):
                actual, expected = (
                    pred.best_cutoff(measure.name, **limits).to_dict() for pred in (stored, in_memory)
                )
                assert_same_contents(actual, expected, measure.name)
    for measure in list_measures("curve") if design == "unweighted" else ():
        assert_same_contents(
            *(performance(pred, measure.name).to_dict() for pred in (stored, in_memory)), measure.name
        )
    assert_same_contents(stored.to_dict(), in_memory.to_dict())
    assert_same_contents((stored + stored).to_dict(), (in_memory + in_memory).to_dict())
    pd.testing.assert_frame_equal(stored.to_frame(), in_memory.to_frame())


def test_coarse_start_leaves_the_logistic_fit_unchanged(write_rows, monkeypatch):
    rows, names = generate_survey(), ("calibration_intercept", "calibration_slope")
    expected = [
        evaluate(rows, "truth", scores="new").prediction.get_interval(name).to_dict() for name in names
    ]
    monkeypatch.setattr(logistic_recalibration, "_MIN_SCORES_FOR_COARSE_FIT", 100)
    monkeypatch.setattr(logistic_recalibration, "_COARSE_SCORE_COUNT", 30)
    stored = evaluate(write_rows(rows), "truth", scores="new", max_scores=MAX_SCORES).prediction
    for name, interval in zip(names, expected, strict=True):
        actual = stored.get_interval(name)
        assert actual.estimate == pytest.approx(interval["estimate"], abs=1e-10)
        # The covariance is that before the last Newton step, which is under 1e-6.
        assert actual.standard_error == pytest.approx(interval["standard_error"], rel=1e-5)


def test_resampling_and_other_paired_tests_load_the_rows(write_rows, monkeypatch):
    monkeypatch.setattr(paged_array, "_MAX_SLICE_LENGTH", 40)
    rows = generate_survey()
    stored, in_memory = (
        evaluate(source, "truth", scores=["old", "new"], max_scores=MAX_SCORES)
        for source in (write_rows(rows), rows)
    )
    for read in (
        lambda result: roc_test(*result.predictions.values(), fpr=(0, 0.3)),
        lambda result: bootstrap(result.prediction, "auc", rng=1),
        lambda result: bootstrap(result.prediction, "best_cutoff", rng=1),
        lambda result: bootstrap(result.prediction, "roc", rng=1),
        lambda result: pickle.loads(pickle.dumps(result)),
        lambda result: pickle.loads(pickle.dumps(result.prediction)),
    ):
        assert_same_contents(read(stored).to_dict(), read(in_memory).to_dict())
    pd.testing.assert_frame_equal(
        *(result.compare_models(measures=["brier"]) for result in (stored, in_memory))
    )


@pytest.mark.parametrize(
    "options",
    [{"scores": "old"}, {"scores": ["old", "new"], "by": "month", **DESIGNS["complex"]}],
    ids=["tally only", "rows"],
)
def test_saved_batches_merge_exactly(write_rows, tmp_path, options):
    rows = generate_survey()
    rows.loc[::40, "old"] = np.nan
    rows = rows.sort_values("month")
    batches = rows[:230], rows[230:460], rows[460:]
    for index, batch in enumerate(batches):
        result = evaluate(write_rows(batch), "truth", na="omit", max_scores=100, **options)
        result.save(tmp_path / f"{index}.pyeval")
    merged = sum(load_evaluation(tmp_path / f"{index}.pyeval") for index in range(3))
    merged.save(tmp_path / "0.pyeval")
    expected = evaluate(rows, "truth", na="omit", **options).to_dict()
    assert isinstance(merged.prediction.tally, StoredTally)
    assert_same_contents(merged.to_dict(), expected)
    assert_same_contents(load_evaluation(tmp_path / "0.pyeval").to_dict(), expected)


def test_batches_merge_across_classes_and_score_types(write_rows):
    first = pd.DataFrame({"truth": 1, "score": np.arange(200)})
    second = pd.DataFrame({"truth": 2, "score": np.arange(200) * 1.5})
    merged = sum(
        evaluate(write_rows(rows), "truth", scores="score", max_scores=50) for rows in (first, second)
    )
    rows = pd.concat([first, second])
    assert merged.prediction.auc == pytest.approx(
        compute_score_values(rows["score"], rows["truth"] == 2)["auc"]
    )
    huge = evaluate(
        write_rows(first.assign(score=2**60 + first["score"])), "truth", scores="score", max_scores=50
    )
    with pytest.raises(InputError, match="'score' has large integers"):
        (merged + huge).to_frame()


@pytest.mark.parametrize("by", [None, "month"])
def test_missing_and_degenerate_scores(write_rows, by):
    rows = generate_survey()
    options = {"by": by, "max_scores": MAX_SCORES}
    with pytest.raises(InputError, match="13 of 500 rows have a missing value"):
        evaluate(
            write_rows(rows.assign(old=rows["old"].mask(rows.index % 40 == 0))),
            "truth",
            scores="old",
            **options,
        )
    for truth in (0, rows["old"] > 0.4):
        changed = rows.assign(truth=truth)
        actual, expected = (
            evaluate(source, "truth", scores="old", **options) for source in (write_rows(changed), changed)
        )
        assert_same_contents(actual.to_dict(), expected.to_dict())
