"""The variance mechanism: influence values, designs, subsets, batches and the numerical fallback."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from pyeval import InputError, bootstrap, confusion_matrix, evaluate, mcnemar_test, prediction, roc_test
from pyeval.core.score_tally import compute_cumulative_sums
from pyeval.measures.lookup import compute_value, list_measures
from pyeval.measures.registry import COUNT_KINDS, MEASURES
from pyeval.stats.intervals import estimate_interval
from pyeval.stats.table_intervals import compute_table_influence

RNG = np.random.default_rng(0)
CLUSTERS = np.arange(400) // 8
LABELS = RNG.random(400) < 0.4
SCORES = 1 / (1 + np.exp(-RNG.normal(size=400) - RNG.normal(size=50)[CLUSTERS] - 1.5 * (LABELS - 0.5)))
WEIGHTS = RNG.lognormal(0, 0.5, 400)
GRADES = RNG.choice([1, 2, 5, 6], 400)
PREDICTED_GRADES = np.where(RNG.random(400) < 0.6, GRADES, RNG.choice([1, 2, 5, 6], 400))
DESIGNS = {
    "clusters": {"clusters": CLUSTERS},
    "weights": {"weights": WEIGHTS},
    "strata": {"strata": CLUSTERS % 5},
    "all": {"weights": WEIGHTS, "clusters": CLUSTERS, "strata": CLUSTERS % 5},
}
STEP = 1e-6


@pytest.mark.parametrize(
    ("name", "options"),
    [(name, {}) for name in ("auc", "average_precision", "ks", "brier", "log_loss")]
    + [
        ("partial_auc", {axis: limits})
        for axis in ("fpr", "tpr")
        for limits in ((0, 0.23), (0.17, 0.81), (0.77, 1))
    ],
)
def test_score_influence_is_derivative(name, options):
    tally, measure = (
        prediction(SCORES.round(1).clip(0.2, 0.8), LABELS, weights=WEIGHTS).tally,
        MEASURES[name],
    )
    if transformation := measure.find_transformation(options):
        measure, options = transformation.base, transformation.options

    def compute_perturbed(change):
        tp, fp = map(compute_cumulative_sums, (tally.cell_weights + change).reshape(2, -1))
        return measure(replace(tally, tp=tp, fp=fp), **options)

    expected = [
        (compute_perturbed(step) - compute_perturbed(-step)) / (2 * STEP)
        for step in STEP * np.eye(len(tally.cell_weights))
    ]
    assert_allclose(measure.influence(tally, **options).ravel(), expected, atol=2e-9)


@pytest.mark.parametrize(
    ("name", "average"),
    [(name, None) for name in ("kappa", "mcc", "kappa_linear", "kappa_quadratic")]
    + [("f1", average) for average in ("macro", "micro", "weighted")],
)
def test_table_influence_is_derivative(name, average):
    tally = confusion_matrix(PREDICTED_GRADES, GRADES).tally
    steps = STEP * np.eye(len(tally.weights))
    upper, lower = (
        compute_value(MEASURES[name], tally.with_weights(tally.weights[:, None] + step), average=average)
        for step in (steps, -steps)
    )
    assert_allclose(
        compute_table_influence(MEASURES[name], tally, average=average),
        (upper - lower) / (2 * STEP),
        atol=2e-9,
    )


@pytest.mark.parametrize("design", [{}, DESIGNS["all"]], ids=["independent", "all"])
@pytest.mark.parametrize("name", ["kappa", "kappa_quadratic", "brier", "auc", "average_precision"])
def test_formula_alone_gives_registered_standard_error(name, design):
    measure = MEASURES[name]
    source = (
        prediction(SCORES, LABELS, **design)
        if measure.needs_scores
        else confusion_matrix(PREDICTED_GRADES, GRADES, **design)
    )
    actual = estimate_interval(replace(measure, influence=None, interval="adjusted"), source.tally)
    # Scores are perturbed in bins, which loses the variance within each.
    tolerance = 0.02 if measure.needs_scores else 1e-7
    assert actual.standard_error == pytest.approx(
        estimate_interval(measure, source.tally).standard_error, rel=tolerance
    )
    assert actual.low < actual.estimate < actual.high


@pytest.mark.parametrize("measure", list_measures(*COUNT_KINDS), ids=lambda measure: measure.name)
def test_batch_equals_separate_tables(measure):
    tally = confusion_matrix(PREDICTED_GRADES, GRADES).tally
    weights = np.random.default_rng(1).poisson([0, 0.3, 3, 50], (len(tally.weights), 4)) * 1.0
    for average in (None, "macro", "weighted") if measure.is_per_class else (None,):
        batch = estimate_interval(measure, tally.with_weights(weights), average=average)
        for index, column in enumerate(weights.T):
            expected = estimate_interval(measure, tally.with_weights(column), average=average)
            assert_allclose(np.array(batch[:4])[..., index], expected[:4], rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
def test_class_under_design_equals_its_binary_table(design):
    table = confusion_matrix(PREDICTED_GRADES, GRADES, **design).intervals().xs(5, level="class")
    expected = confusion_matrix(PREDICTED_GRADES == 5, GRADES == 5, **design).intervals().loc[table.index]
    assert_allclose(table, expected, rtol=1e-7)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_scale_of_sampling_weights_has_no_effect(scale):
    def compute_limits(weights):
        pred = prediction(SCORES, LABELS, weights=weights, weight_type="sampling", clusters=CLUSTERS)
        table = pred.confusion_matrix(0.5).intervals().drop("chisq")
        intervals = [pred.get_interval(name) for name in ("auc", "ap", "ks", "prbe", "log_loss")]
        return [*table[["low", "high"]].to_numpy(), *map(tuple, intervals), tuple(bootstrap(pred, "auc", 20))]

    assert_allclose(compute_limits(WEIGHTS * scale), compute_limits(WEIGHTS), rtol=1e-6)


def test_duplicates_within_cluster_add_no_information():
    def compute_errors(count):
        pred = prediction(SCORES.repeat(count), LABELS.repeat(count), clusters=np.arange(400).repeat(count))
        return [pred.auc_interval().standard_error, pred.get_interval("kappa", cutoff=0.5).standard_error]

    assert compute_errors(5) == pytest.approx(compute_errors(1))


def test_perfect_clustered_proportion_counts_clusters():
    interval = confusion_matrix(LABELS, LABELS, clusters=CLUSTERS).get_interval("accuracy")
    trials = 50 * (stats.t.ppf(0.975, 399) / stats.t.ppf(0.975, 49)) ** 2
    assert tuple(interval) == pytest.approx((0.025 ** (1 / trials), 1))


@pytest.mark.parametrize("design", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("method", ["percentile", "bca"])
def test_bootstrap_has_design_standard_error(design, method):
    matrix = confusion_matrix(SCORES >= 0.5, LABELS, **design)
    interval, expected = bootstrap(matrix, "kappa", method=method), matrix.get_interval("kappa")
    # The standard deviation of 2,000 resamples has a relative standard error of 1.6%.
    assert interval.standard_error == pytest.approx(expected.standard_error, rel=0.05)
    assert interval.high - interval.low == pytest.approx(3.92 * expected.standard_error, rel=0.1)


def test_paired_bootstrap_resamples_clusters():
    columns, design = (SCORES >= 0.5, SCORES >= 0.8, LABELS), DESIGNS["all"]
    expected = mcnemar_test(*columns, **design).interval.standard_error
    assert bootstrap(columns, "accuracy", **design).standard_error == pytest.approx(expected, rel=0.05)
    a, b = (prediction(scores, LABELS, **design) for scores in (SCORES, SCORES + CLUSTERS % 3))
    for options, name in (({}, "auc"), ({"fpr": (0, 0.5)}, "pauc")):
        expected = roc_test(a, b, **options).interval.standard_error
        assert bootstrap(a, name, 1000, versus=b, **options).standard_error == pytest.approx(
            expected, rel=0.07
        )


def test_segment_keeps_clusters_of_whole_sample():

    segments = np.where(CLUSTERS == 0, "single", np.where(CLUSTERS < 20, "small", "large"))
    frame = pd.DataFrame({"predicted": SCORES >= 0.5, "truth": LABELS, "id": CLUSTERS, "segment": segments})
    evaluation = evaluate(frame, "truth", predicted="predicted", by="segment", clusters="id")
    is_member, is_correct = segments == "small", (SCORES >= 0.5) == LABELS
    totals = np.bincount(CLUSTERS, is_member * (is_correct - is_correct[is_member].mean()) / is_member.sum())
    matrix = evaluation.get_group("small").confusion
    expected = np.sqrt(50 * totals.var(ddof=1))
    assert matrix.get_interval("accuracy").standard_error == pytest.approx(expected)
    assert bootstrap(matrix, "accuracy").standard_error == pytest.approx(expected, rel=0.07)
    matrix = evaluation.get_group("single").confusion
    for interval in (matrix.get_interval("accuracy"), bootstrap(matrix, "accuracy", 50, method="percentile")):
        assert np.isnan(tuple(interval)).all()
        assert "2 rows or clusters" in interval.reason


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"clusters": ["a"] * 400}, "clusters= has only one cluster"),
        (
            {"clusters": CLUSTERS, "strata": np.where(CLUSTERS == 7, "north", "south")},
            "one cluster in stratum 'north'",
        ),
        ({"strata": np.minimum(np.arange(400), 1)}, "only one row in stratum 0"),
        ({"weights": CLUSTERS + 1}, "weight_type='frequency'.*weight_type='sampling'"),
    ],
)
def test_design_without_variance_raises(design, message):
    pred = prediction(SCORES, LABELS, **design)
    matrix = pred.confusion_matrix(0.5)
    calls = [
        pred.auc_interval,
        matrix.intervals,
        matrix.format,
        lambda: pred.get_interval("brier"),
        lambda: roc_test(pred, pred),
    ]
    calls += [
        lambda: bootstrap(pred, "roc"),
        lambda: bootstrap(matrix, "kappa"),
        lambda: mcnemar_test(LABELS, ~LABELS, LABELS, **design),
    ]
    for call in calls:
        with pytest.raises(InputError, match=message):
            call()
    assert message.split(".*")[0] in repr(matrix)


@pytest.mark.parametrize("name", ["precision", "accuracy", "f1", "kappa", "average_precision"])
def test_case_control_limits_allow_for_unseen_controls(name):
    def build_prediction(false_positive_count):
        counts = [false_positive_count, 200, 100, 300 - false_positive_count]
        scores, labels = np.repeat([3, 3, 1, 1], counts), np.repeat([0, 1, 1, 0], counts)
        return prediction(scores, labels, weights=np.where(labels, 1, 50), weight_type="sampling")

    options = {} if name == "average_precision" else {"cutoff": 2}
    # Where 2 false positives are expected, a sample has none with probability exp(-2), which is 14%.
    sample, population = (build_prediction(count).get_interval(name, **options) for count in (0, 2))
    assert sample.low < population.estimate < sample.high


def test_measure_gives_break_even_value():
    assert prediction([4, 3, 2, 1], [1, 0, 1, 0]).measure("prbe") == 0.5


def test_row_order_has_no_effect_where_every_influence_value_is_zero():
    def compute_limits(order):
        matrix = confusion_matrix(
            np.ones(400, int), LABELS[order], weights=WEIGHTS[order], clusters=CLUSTERS[order]
        )
        return tuple(matrix.get_interval("kappa"))

    orders = [np.random.default_rng(seed).permutation(400) for seed in range(10)]
    assert_allclose([compute_limits(order) for order in orders], [compute_limits(np.arange(400))] * 10)


def test_precision_of_a_few_light_true_positives_has_limits():
    labels = np.repeat([1, 1, 0], [3, 20, 20])
    matrix = confusion_matrix(np.arange(43) < 3, labels == 1, weights=np.repeat([0.1, 1.5, 1.5], [3, 20, 20]))
    low, high = matrix.get_interval("precision")
    # One false positive would give a precision of 0.3 / 1.8.
    assert (low < 0.3 / 1.8, high) == (True, 1)
