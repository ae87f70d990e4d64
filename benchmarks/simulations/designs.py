"""Coverage with clusters, strata and sampling weights."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

from benchmarks.simulations.outcome import Outcome, repeat_samples
from benchmarks.simulations.scores import build_models
from pyeval import mcnemar_test, prediction, roc_test

PREVALENCE = 0.3
CUTOFF = 0.3
# In the case-control design, a control stands for this many times as many people as a case.
CONTROL_WEIGHT = 20
# The intraclass correlation of the scores within a class.
CORRELATION = 0.4
DESIGNS = ("labels by row", "labels by cluster", "survey", "case-control")
COUNT_MEASURES = (
    "accuracy",
    "sensitivity",
    "specificity",
    "precision",
    "npv",
    "kappa",
    "mcc",
    "f1",
    "youden",
    "lr_positive",
)
SCORE_MEASURES = ("auc", "average_precision", "brier")


def draw_design(name: str, cluster_count: int, rng: np.random.Generator) -> tuple[np.ndarray, dict]:
    """Return the labels and the design arguments. A cluster has 1 row or more, and 8 on average."""
    clusters = np.repeat(np.arange(cluster_count), 1 + rng.negative_binomial(3, 0.3, cluster_count))
    if name == "case-control":
        labels = rng.random(len(clusters)) < 0.5
        weights = np.where(labels, 1, CONTROL_WEIGHT)
        return labels, {"clusters": np.arange(len(labels)), "weights": weights, "weight_type": "sampling"}
    if name == "labels by cluster":
        return (rng.random(cluster_count) < PREVALENCE)[clusters], {"clusters": clusters}
    if name == "labels by row":
        risks = rng.beta(5 * PREVALENCE, 5 * (1 - PREVALENCE), cluster_count)
        return rng.random(len(clusters)) < risks[clusters], {"clusters": clusters}
    # Positives are oversampled to half of the rows, and the weights also vary by stratum and by row.
    labels, strata = rng.random(len(clusters)) < 0.5, clusters % 5
    weights = np.where(labels, PREVALENCE, 1 - PREVALENCE) * (2 + strata) * rng.lognormal(0, 0.4, len(labels))
    return labels, {"clusters": clusters, "strata": strata, "weights": weights}


def simulate_designs(sample_count: int, rng: np.random.Generator) -> Iterator[Outcome]:
    def draw_intervals(name, cluster_count, models, truths):
        labels, design = draw_design(name, cluster_count, rng)
        cluster_noise, row_noise = rng.normal(size=(2, 3, len(labels)))
        noise = CORRELATION**0.5 * cluster_noise[:, design["clusters"]] + (1 - CORRELATION) ** 0.5 * row_noise
        scores = [
            model.compute_scores((noise[2] + own) / 2**0.5, labels)
            for model, own in zip(models, noise, strict=False)
        ]
        first, second = (prediction(column, labels, **design) for column in scores)
        matrix = first.confusion_matrix(CUTOFF)
        intervals = {name: matrix.get_interval(name) for name in COUNT_MEASURES}
        intervals |= {name: first.get_interval(name) for name in SCORE_MEASURES}
        intervals["roc_test"] = roc_test(first, second).interval
        intervals["mcnemar_test"] = mcnemar_test(
            scores[0] >= CUTOFF, scores[1] >= CUTOFF, labels, **design
        ).interval
        results = {f"`{name}`": (interval, truths[name]) for name, interval in intervals.items()}
        return results | {
            "`auc`, ignoring the design": (prediction(scores[0], labels).auc_interval(), truths["auc"])
        }

    for name, cluster_count, auc in product(DESIGNS, (30, 100), (0.75, 0.95)):
        models = build_models("binormal", auc, (1, CONTROL_WEIGHT) if name == "case-control" else (3, 7))
        population, second_model = (model.build_population() for model in models)
        matrix = population.confusion_matrix(CUTOFF)
        truths = {name: matrix.measure(name) for name in COUNT_MEASURES}
        truths |= {name: population.measure(name) for name in SCORE_MEASURES}
        truths["roc_test"] = population.auc - second_model.auc
        truths["mcnemar_test"] = matrix.accuracy - second_model.confusion_matrix(CUTOFF).accuracy
        setting = f"{name}, {cluster_count} clusters, AUC {auc}"
        yield from repeat_samples(
            setting, sample_count, partial(draw_intervals, name, cluster_count, models, truths)
        )
