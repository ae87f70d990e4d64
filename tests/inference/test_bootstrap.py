import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pyeval import InputError, auc, bootstrap, confusion_matrix, datasets, performance, prediction, roc_test
from pyeval.measures.lookup import list_measures
from pyeval.stats import percentiles, replicates
from pyeval.stats.bca import compute_acceleration
from pyeval.stats.cell_sampler import iter_resampled_counts

ASAH = pd.read_csv(Path(__file__).parents[2] / "fixtures" / "asah.csv")
IS_POOR = (ASAH["outcome"] == "Poor").to_numpy()
SCORES, LABELS = datasets.rocr_simple()
OTHER_SCORES = (SCORES + np.random.default_rng(0).normal(0, 0.2, 200)).round(1).clip(0.01, 0.99)
PRED, OTHER = prediction(SCORES, LABELS), prediction(OTHER_SCORES, LABELS)


@pytest.mark.parametrize("cell_count", [30, 3000])
def test_cell_counts_are_multinomial(cell_count):
    weights = np.resize([1.0, 1, 2, 5, 16, 40], cell_count)
    counts = np.vstack(list(iter_resampled_counts([weights], 600, np.random.default_rng(0))))
    total = weights.sum()
    assert (counts.sum(axis=1) == total).all()
    for weight in (1, 5, 16, 40):
        draws = counts[:, weights == weight].ravel()
        possible = np.arange(100)
        observed = (draws[:, None] <= possible).mean(axis=0)
        # Kolmogorov's bound at the level 0.001.
        assert (
            abs(observed - stats.binom.cdf(possible, total, weight / total)).max() < 1.95 / len(draws) ** 0.5
        )


def test_proportion_has_binomial_quantiles():
    interval = bootstrap(confusion_matrix([[700, 100], [200, 1000]]), "accuracy", 20_000, method="percentile")
    assert tuple(interval) == pytest.approx(stats.binom.ppf([0.025, 0.975], 2000, 0.85) / 2000, abs=0.0006)


@pytest.mark.parametrize(
    ("name", "options", "compute_on_rows"),
    [
        ("auc", {}, lambda s, y: prediction(s, y).auc),
        ("ks", {}, lambda s, y: prediction(s, y).ks),
        ("ap", {}, lambda s, y: prediction(s, y).average_precision),
        ("brier", {}, lambda s, y: np.mean((s - y) ** 2)),
        ("ppv", {"cutoff": 0.5}, lambda s, y: y[s >= 0.5].mean()),
    ],
)
def test_percentiles_match_row_resampling(name, options, compute_on_rows):
    draws = np.random.default_rng(1).integers(200, size=(1500, 200))
    first, second = np.array(
        [[compute_on_rows(item[rows], LABELS[rows]) for rows in draws] for item in (SCORES, OTHER_SCORES)]
    )
    for expected, versus in ((first, {}), (first - second, {"versus": OTHER})):
        actual = bootstrap(PRED, name, 1500, method="percentile", **options, **versus)
        # Two 2.5% quantiles of 1,500 draws differ with a standard error of 0.1 SD.
        assert tuple(actual) == pytest.approx(
            np.quantile(expected, [0.025, 0.975]), abs=0.35 * expected.std()
        )


@pytest.mark.parametrize("stratified", [False, True])
def test_bca_agrees_with_scipy(stratified):
    rng = np.random.default_rng(7)
    labels = np.arange(60) < 25
    scores = rng.normal(size=60) + 2 * labels

    def compute_on_classes(positives, negatives, axis):
        return stats.mannwhitneyu(positives, negatives, axis=axis).statistic / (
            positives.shape[axis] * negatives.shape[axis]
        )

    def compute_on_rows(scores, labels, axis):
        events = labels.sum(axis)
        ranks = (stats.rankdata(scores, axis=axis) * labels).sum(axis)
        return (ranks - events * (events + 1) / 2) / (events * (labels.shape[axis] - events))

    data, statistic = (
        ((scores[labels], scores[~labels]), compute_on_classes)
        if stratified
        else ((scores, labels), compute_on_rows)
    )
    expected = stats.bootstrap(
        data, statistic, n_resamples=20_000, paired=not stratified, method="BCa", random_state=rng
    )
    pred, tolerance = prediction(scores, labels), 0.25 * expected.standard_error
    actual, percentile = (
        bootstrap(pred, "auc", 20_000, method=item, stratified=stratified) for item in ("bca", "percentile")
    )
    assert tuple(actual) == pytest.approx(expected.confidence_interval, abs=tolerance)
    assert percentile.low - actual.low > 2 * tolerance


@pytest.mark.parametrize("cell_count", [50, 5000])
def test_acceleration_of_mean_is_scaled_skewness(cell_count):
    values, weights = np.linspace(0, 1, cell_count) ** 4, np.resize([1.0, 3, 2], cell_count)
    actual = compute_acceleration(lambda counts: counts @ values / counts.sum(axis=1), [weights], False, 0)
    rows = values.repeat(weights.astype(int))
    assert actual == pytest.approx(stats.skew(rows) / (6 * len(rows) ** 0.5), rel=1e-3)


def test_large_samples_agree_with_delong():
    rng = np.random.default_rng(2)
    labels = rng.random(20_000) < 0.3
    a, b = (prediction(rng.normal(size=len(labels)) + gap * labels, labels) for gap in (1, 0.8))
    for actual, expected in (
        (bootstrap(a, "auc"), a.auc_interval()),
        (bootstrap(a, "auc", versus=b), roc_test(a, b).interval),
    ):
        assert tuple(actual) == pytest.approx(tuple(expected), abs=0.06 * (expected.high - expected.low))


@pytest.mark.parametrize(
    "measure",
    [measure for measure in list_measures() if measure.kind != "matrix"],
    ids=lambda measure: measure.name,
)
def test_every_measure_keeps_its_estimate_and_bounds(measure):
    cutoff = {"cutoff": 0.5} if measure.needs_cutoff else {}
    for method in ("bca", "auto"):
        interval = bootstrap(OTHER, measure.name, 30, method=method, **cutoff)
        assert measure.bounds[0] <= np.nanmin(interval.low) < np.nanmax(interval.high) <= measure.bounds[1]
    if not measure.is_curve:
        expected = OTHER.get_interval(measure.name, **cutoff)
        assert interval.estimate == pytest.approx(expected.estimate)
        assert interval.low <= expected.low < expected.high <= interval.high
        assert bootstrap(OTHER, measure.name, 5, versus=OTHER, **cutoff).estimate == 0


def test_equal_resamples_do_not_give_zero_width():
    matrix, ranking = confusion_matrix([[20, 0], [0, 20]]), prediction(range(40), [0] * 20 + [1] * 20)
    # binom.test(40, 40), and Newcombe's score limit.
    assert tuple(bootstrap(matrix, "accuracy")) == pytest.approx((0.9119027, 1))
    assert tuple(bootstrap(ranking, "auc", 50)) == pytest.approx((0.8987, 1), abs=5e-5)
    for method in ("percentile", "bca"):
        interval = bootstrap(matrix, "kappa", method=method)
        assert np.isnan(tuple(interval)).all()
        assert "same value" in interval.reason


def test_corrected_partial_auc_keeps_resamples_below_chance():
    pred, options = prediction(ASAH["ndka"], IS_POOR), {"fpr": (0, 0.1), "corrected": True}
    interval = bootstrap(pred, "pauc", method="percentile", **options)
    assert tuple(interval) == pytest.approx((0.484, 0.601), abs=0.006)
    assert (interval.n_undefined, interval.estimate) == (0, pred.partial_auc(**options))
    assert bootstrap(pred, "pauc", 200, **options).low < 0.5


def test_class_score_losses_have_estimates_of_prediction():
    scores = np.array([[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.5, 0.3], [0.1, 0.2, 0.7]] * 10)
    pred, losses = prediction(scores, list("abcc") * 10), -np.log([0.7, 0.4, 0.3, 0.7])
    interval = bootstrap(pred, "log_loss", 1000)
    assert (interval.estimate, bootstrap(pred, "brier", 5).estimate) == pytest.approx((losses.mean(), 0.4))
    assert interval.standard_error == pytest.approx(losses.std() / 40**0.5, rel=0.07)


def test_best_cutoff_matches_row_resampling():
    scores, cutoffs, optimisms = ASAH["s100b"].to_numpy(), [], []

    def compute_youden(rows, candidates):
        is_selected = scores[rows] >= candidates[:, None]
        return is_selected[:, IS_POOR[rows]].mean(axis=1) - is_selected[:, ~IS_POOR[rows]].mean(axis=1)

    for rows in np.random.default_rng(1).integers(len(scores), size=(2000, len(scores))):
        candidates = np.unique(scores[rows])[::-1]
        values = compute_youden(rows, candidates)
        cutoffs.append(candidates[values.round(12).argmax()])
        optimisms.append(values.max() - compute_youden(np.arange(len(scores)), np.array(cutoffs[-1:]))[0])
    interval = bootstrap(prediction(scores, IS_POOR), "best_cutoff")
    assert (interval.estimate, interval.objective) == (0.22, "youden")
    # Three standard errors of the difference between two means of 2,000 draws.
    assert interval.optimism == pytest.approx(np.mean(optimisms), abs=3 * np.std(optimisms) / 1000**0.5)
    assert tuple(interval) == pytest.approx(np.quantile(cutoffs, [0.025, 0.975]), abs=0.031)
    reversed_interval = bootstrap(prediction(-scores, IS_POOR, direction="lower"), "best_cutoff")
    assert (*reversed_interval, reversed_interval.optimism) == (
        -interval.high,
        -interval.low,
        interval.optimism,
    )


def test_best_cutoff_takes_objective_and_constraints():
    options = {"at_least": {"recall": 0.9}, "cost_fp": 3}
    interval, expected = (
        bootstrap(PRED, "best_cutoff", 200, objective="cost", **options),
        PRED.best_cutoff("cost", **options),
    )
    assert (interval.estimate, interval.value) == (expected.cutoff, expected.value)


def test_precision_recall_band_has_area_of_average_precision():
    band = bootstrap(PRED, "pr", 200)
    assert band.estimate[1:].mean() == pytest.approx(PRED.average_precision, abs=0.005)
    assert ((band.low <= band.estimate) & (band.estimate <= band.high) & (band.low < band.high)).all()


@pytest.mark.parametrize(
    ("name", "legend"),
    [("roc", "AUC 0.834"), ("pr", "Average precision 0.785"), ("cal", "Calibration error")],
)
def test_band_legend_names_its_curve(name, legend):
    texts = [text.get_text() for text in bootstrap(PRED, name, 10).plot().get_legend().get_texts()]
    assert f"{legend}, pointwise 95% band" in texts


@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_streamed_band_equals_stored_band(method, monkeypatch):
    monkeypatch.setattr("pyeval.stats.cell_sampler._BATCH_CELL_COUNT", 2000)
    expected = bootstrap(PRED, "roc", 400, method=method)
    monkeypatch.setattr(replicates, "_BUFFER_VALUE_COUNT", 1)
    monkeypatch.setattr(percentiles, "_MAX_STORED_VALUE_COUNT", 1)
    assert bootstrap(PRED, "roc", 400, method=method).to_dict() == expected.to_dict()


def test_band_stores_only_tails_of_resamples(monkeypatch):
    monkeypatch.setattr("pyeval.stats.cell_sampler._BATCH_CELL_COUNT", 1 << 13)
    monkeypatch.setattr(replicates, "_BUFFER_VALUE_COUNT", 1 << 13)
    tracemalloc.start()
    bootstrap(PRED, "roc", 8000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * 8000 * 201 * 8


def test_result_depends_only_on_seed():
    order, weights = np.random.default_rng(3).permutation(200), np.resize([1, 0, 3], 200)
    columns = np.array([SCORES, OTHER_SCORES, LABELS])

    def compute_limits(a, b, truth, weights=None, rng=0):
        a_pred, b_pred = (
            prediction(item, truth, weights=weights, weight_type=None if weights is None else "frequency")
            for item in (a, b)
        )
        return [
            tuple(bootstrap(a_pred, "auc", 50, rng)),
            tuple(bootstrap(a_pred, "auc", 50, rng, versus=b_pred)),
            tuple(
                bootstrap(
                    (a > 0.5, b > 0.5, truth),
                    "kappa",
                    50,
                    rng,
                    weights=weights,
                    weight_type=None if weights is None else "frequency",
                )
            ),
        ]

    assert compute_limits(*columns) == compute_limits(*columns[:, order]) != compute_limits(*columns, rng=1)
    assert compute_limits(*columns, weights) == compute_limits(*columns.repeat(weights, axis=1))


def test_stratified_resamples_keep_class_sizes():
    cm = PRED.confusion_matrix(0.5)
    assert "does not vary" in bootstrap(cm, "prevalence", stratified=True).reason
    assert bootstrap(cm, "prevalence").low < 0.42


def test_multiclass_estimates_match_matrix():
    rng = np.random.default_rng(4)
    truth = rng.integers(4, size=600)
    a, b = (np.where(rng.random(600) < accuracy, truth, rng.integers(5, size=600)) for accuracy in (0.7, 0.5))
    first, second = confusion_matrix(a, truth), confusion_matrix(b, truth)
    assert_allclose(bootstrap(first, "recall", 50).estimate, first.measure("recall"))
    for name, average in (("f1", "macro"), ("qwk", None)):
        interval = bootstrap((a, b, truth), name, 200, average=average)
        assert interval.estimate == pytest.approx(
            first.measure(name, average) - second.measure(name, average)
        )
        assert interval.low < interval.estimate < interval.high


@pytest.mark.parametrize("average", ["macro", "weighted", "hand_till"])
def test_class_scores_match_row_resampling(average):
    rng = np.random.default_rng(6)
    truth = rng.choice(3, 150, p=[0.6, 0.25, 0.15])
    scores = (rng.normal(size=(150, 3)) + np.eye(3)[truth] * [0.3, 1, 2]).round(1)
    expected = [
        auc(scores[rows], truth[rows], average=average) for rows in rng.integers(150, size=(1500, 150))
    ]
    actual = bootstrap(prediction(scores, truth), "auc", 1500, method="percentile", average=average)
    assert actual.estimate == pytest.approx(auc(scores, truth, average=average))
    assert tuple(actual) == pytest.approx(np.quantile(expected, [0.025, 0.975]), abs=0.35 * np.std(expected))


def test_given_prevalence_applies_to_resamples():
    cm = confusion_matrix([[240, 87], [178, 288]], prevalence=0.03)
    assert tuple(bootstrap(cm, "ppv")) == pytest.approx(
        tuple(cm.intervals().loc["ppv", ["low", "high"]]), abs=0.003
    )


def test_band_contains_curve():
    band, roc = bootstrap(PRED, "roc", 300), performance(PRED, "tpr", "fpr")
    assert_allclose(band.estimate, [roc.y[roc.x <= x].max() for x in band.x])
    assert ((band.low <= band.estimate) & (band.estimate <= band.high)).all()


def test_infinite_limit_and_undefined_count():
    assert bootstrap(confusion_matrix([[20, 1], [5, 20]]), "odds_ratio").high == np.inf
    # Both predicted positives are missed by a resample of 50 with a chance of (48/50)^50.
    assert bootstrap(confusion_matrix([[1, 1], [8, 40]]), "precision").n_undefined == pytest.approx(
        260, abs=50
    )


def test_bootstrap_singleton_class_returns_nan():
    singleton = prediction([0.9, 0.1, 0.95, 0.3], [1, 0, 0, 0])
    for interval in (bootstrap(singleton, "auc", 50), bootstrap(singleton, "recall", 50, cutoff=0.5)):
        assert np.isnan(tuple(interval)).all()
        assert "class with one row" in interval.reason
        assert not np.isnan(interval.estimate)


def test_singleton_class_affects_only_dependent_measures():
    three = confusion_matrix(list("aaaabbbbaabbd"), list("aaaabbbbbbaad"))
    two = confusion_matrix([1, 0, 0, 0, 1, 0], [1, 0, 0, 0, 0, 0])
    assert np.isnan(
        [
            bootstrap(three, "recall", average="macro").low,
            bootstrap(two, "f1").low,
            bootstrap(two, "kappa").low,
        ]
    ).all()
    assert bootstrap(three, "f1").low.isna().tolist() == [False, False, True]
    assert np.isfinite(
        [bootstrap(three, "kappa").low, bootstrap(two, "acc").low, bootstrap(two, "tnr").low]
    ).all()


def test_omitted_rows_are_counted():
    pred = prediction([np.nan, *SCORES[1:]], LABELS, na="omit")
    results = [pred.auc_interval(), bootstrap(pred, "auc", 5), bootstrap(pred, "ROC", 5)]
    results.append(bootstrap(([None, 1, 0], [1, 1, 0], [1, 1, 0]), "accuracy", 5, na="omit"))
    assert [item.n_omitted for item in results] == [1] * 4


def test_memory_is_independent_of_resample_count():
    rng = np.random.default_rng(5)
    pred = prediction(rng.random(30_000), rng.integers(2, size=30_000))
    tracemalloc.start()
    bootstrap(pred, "auc", 1500)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000_000


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((PRED, "f1"), {}, "Pass cutoff="),
        ((PRED, "auc"), {"cutoff": 0.5}, "Leave out cutoff="),
        ((PRED, "auc", 0), {}, "n_resamples=0"),
        ((PRED, "auc"), {"method": "basic"}, "'auto', 'percentile', 'bca'"),
        ((PRED, "auc"), {"stratified": "no"}, "True or False"),
        ((PRED, "auc"), {"rng": -1}, "rng=-1"),
        ((PRED, "auc"), {"confidence_level": 95}, "such as 0.95"),
        ((PRED, "auc"), {"seed": 1}, "seed= is not an option"),
        ((PRED, "auc"), {"versus": prediction(SCORES[1:], LABELS[1:])}, "same rows"),
        ((PRED.confusion_matrix(0.5), "auc"), {}, "needs scores"),
        ((PRED.confusion_matrix(0.5), "f1"), {"versus": OTHER.confusion_matrix(0.5)}, "label columns"),
        ((PRED, "auc"), {"clusters": LABELS}, "clusters= applies to label columns"),
        ((PRED, "auc"), {"average": "macro"}, "average= does not apply"),
        ((PRED, "pr"), {"versus": OTHER}, "versus= does not apply to 'pr'"),
        ((PRED, "roc", 1_000_000), {"confidence_level": 0.5}, "too much memory.*at most 333,874"),
        ((prediction(SCORES, LABELS, weights=SCORES), "auc"), {"stratified": True}, "strata="),
        ((SCORES, "auc"), {}, "result is a ndarray"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(InputError, match=message):
        bootstrap(*arguments, **options)
