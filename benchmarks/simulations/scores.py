"""Coverage for measures of scores, with unequal variances, skewed scores and ties."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from benchmarks.simulations.outcome import Outcome, repeat_samples
from pyeval import bootstrap, mcnemar_test, prediction, roc_test
from pyeval.measures.lookup import compute_value, find_measure
from pyeval.results.prediction import Prediction

CLASS_SIZES = [(10, 10), (20, 20), (15, 285), (50, 200)]
AUCS = (0.6, 0.8, 0.95, 0.99)
SHAPES = ("binormal", "unequal variances", "skewed", "ties")
SUMMARIES = {
    "`average_precision`": ("average_precision", {}),
    "`aucpr`": ("aucpr", {}),
    "`ks`": ("ks", {}),
    "`prbe`": ("prbe", {}),
    "`partial_auc`, FPR 0 to 0.2": ("partial_auc", {"fpr": (0, 0.2)}),
    "`brier`": ("brier", {}),
    "`log_loss`": ("log_loss", {}),
}
RESAMPLE_COUNT = 100
# The true values are those of this many evenly spaced quantiles of each class.
POPULATION_SIZE = 100_000


class ScoreModel(NamedTuple):
    """A monotone function from standard normal noise to probabilities, with this AUC before any rounding."""

    shape: str
    auc: float
    sizes: tuple[int, int]

    def compute_scores(self, noise: np.ndarray, labels: np.ndarray) -> np.ndarray:
        deviation = 2 if self.shape == "unequal variances" else 1
        gap = special.ndtri(self.auc) * np.hypot(1, deviation)
        if self.shape == "skewed":
            # The logs of exponential scores, whose means have the ratio AUC / (1 - AUC).
            gap = special.logit(self.auc)
            margins = np.log(-special.log_ndtr(-noise)) + gap * (labels - 0.5)
        else:
            margins = noise * np.where(labels, deviation, 1) + gap * (labels - 0.5)
        if self.shape == "ties":
            margins = np.floor(margins).clip(-3, 2) + 0.5
        slope = min(gap / deviation**2, 1.5) if self.shape != "binormal" else gap
        return special.expit(slope * margins + np.log(self.sizes[0] / self.sizes[1]))

    def build_population(self) -> Prediction:
        noise = np.tile(special.ndtri((np.arange(POPULATION_SIZE) + 0.5) / POPULATION_SIZE), 2)
        labels = np.repeat([True, False], POPULATION_SIZE)
        weights = np.where(labels, *self.sizes)
        return prediction(
            self.compute_scores(noise, labels), labels, weights=weights, weight_type="frequency"
        )


def draw_predictions(models: list[ScoreModel], rng: np.random.Generator) -> list[Prediction]:
    """Return the models' predictions on the same rows, with noise that correlates at 0.5.

    The class sizes vary about those of the models, as in a cohort, with at least 2 rows in each.
    """
    total = sum(models[0].sizes)
    labels = np.arange(total) < np.clip(rng.binomial(total, models[0].sizes[0] / total), 2, total - 2)
    shared = rng.normal(size=len(labels))
    noises = (shared + rng.normal(size=(len(models), len(labels)))) / 2**0.5
    return [
        prediction(model.compute_scores(noise, labels), labels)
        for model, noise in zip(models, noises, strict=True)
    ]


def compute_truth(population: Prediction, name: str, options: dict) -> float:
    return float(compute_value(find_measure(name), population.tally, options=options))


def build_models(shape: str, auc: float, sizes: tuple[int, int]) -> list[ScoreModel]:
    """Return a model, and a second one that misranks 1.25 to 5 times as many pairs."""
    return [ScoreModel(shape, auc, sizes), ScoreModel(shape, min(auc - 0.04, 1 - 1.25 * (1 - auc)), sizes)]


def simulate_summaries(sample_count: int, rng: np.random.Generator) -> Iterator[Outcome]:
    def draw_intervals(models, truths):
        first, second = draw_predictions(models, rng)
        return {
            "`auc`": (first.auc_interval(), truths["auc"]),
            "`auc`, DeLong": (first.auc_interval(method="delong"), truths["auc"]),
            "`roc_test`": (roc_test(first, second).interval, truths["difference"]),
            **{
                title: (first.get_interval(name, **options), truths[title])
                for title, (name, options) in SUMMARIES.items()
            },
        }

    # Half of the full design: every pair of two factors' values still occurs.
    for size_index, auc_index, offset in product(range(4), range(4), (0, 1)):
        shape = SHAPES[(size_index + auc_index + offset) % 4]
        models = build_models(shape, AUCS[auc_index], CLASS_SIZES[size_index])
        population, second_model = (model.build_population() for model in models)
        truths = {title: compute_truth(population, *case) for title, case in SUMMARIES.items()}
        truths |= {"auc": population.auc, "difference": population.auc - second_model.auc}
        yield from repeat_samples(str(models[0]), sample_count, partial(draw_intervals, models, truths))


def simulate_bootstrap(sample_count: int, rng: np.random.Generator) -> Iterator[Outcome]:
    def get_band_limits(band, x):
        return [np.interp(x, band.x, side) for side in (band.low, band.high)]

    def draw_intervals(models, truths):
        first, second = draw_predictions(models, rng)
        resample = partial(bootstrap, n_resamples=RESAMPLE_COUNT, rng=rng)
        labels = [model.rows.scores >= truths["cutoff"] for model in (first, second)] + [
            first.rows.is_positive
        ]
        return {
            "`auc`": (resample(first, "auc"), truths["auc"]),
            "`auc`, percentile": (resample(first, "auc", method="percentile"), truths["auc"]),
            "`average_precision` difference": (resample(first, "ap", versus=second), truths["ap difference"]),
            "`kappa` difference": (resample(tuple(labels), "kappa"), truths["kappa difference"]),
            "`mcnemar_test`": (mcnemar_test(*labels).interval, truths["accuracy difference"]),
            "ROC band at FPR 0.1": (get_band_limits(resample(first, "roc"), 0.1), truths["roc"]),
            "Precision-recall band at recall 0.8": (
                get_band_limits(resample(first, "pr"), 0.8),
                truths["pr"],
            ),
            "`best_cutoff`": (resample(first, "best_cutoff"), truths["cutoff"]),
        }

    settings = zip(
        product([(10, 10), (15, 285)], (0.8, 0.99)),
        ("skewed", "binormal", "unequal variances", "skewed"),
        strict=True,
    )
    for (sizes, auc), shape in settings:
        models = build_models(shape, auc, sizes)
        population, second_model = (model.build_population() for model in models)
        cutoff = population.best_cutoff().cutoff
        truths = {
            "auc": population.auc,
            "cutoff": cutoff,
            "ap difference": population.average_precision - second_model.average_precision,
        }
        for name in ("kappa", "accuracy"):
            values = [model.confusion_matrix(cutoff).measure(name) for model in (population, second_model)]
            truths[f"{name} difference"] = values[0] - values[1]
        tp, fp = population.tp[1:], population.fp[1:]
        truths |= {
            "roc": np.interp(0.1 * fp[-1], fp, tp) / tp[-1],
            "pr": np.interp(0.8 * tp[-1], tp, tp / (tp + fp)),
        }
        yield from repeat_samples(str(models[0]), sample_count, partial(draw_intervals, models, truths))
