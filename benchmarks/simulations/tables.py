"""Coverage for measures of counts. The samples of a setting are one batch of tables."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from benchmarks.simulations.outcome import Outcome, count_outcome
from pyeval.core.class_tally import ClassTally
from pyeval.core.counts import Counts
from pyeval.measures.lookup import compute_value, list_measures
from pyeval.measures.registry import MEASURES
from pyeval.stats.intervals import estimate_interval

CLASS_SIZES = [(10, 10), (20, 20), (10, 200), (15, 285), (50, 200), (200, 200)]
# Sensitivity and specificity.
RATES = [
    (0.55, 0.55),
    (0.7, 0.7),
    (0.85, 0.85),
    (0.95, 0.95),
    (0.98, 0.99),
    (0.5, 0.99),
    (0.99, 0.6),
    (0.7, 0.98),
]


def draw_tables(
    expected: np.ndarray, sample_count: int, is_fixed: bool, rng: np.random.Generator
) -> np.ndarray:
    """Return tables like `expected`, (reference, predicted), with fixed or random class sizes."""
    if not is_fixed:
        return rng.multinomial(round(expected.sum()), expected.ravel() / expected.sum(), sample_count).T * 1.0
    return (
        np.hstack([rng.multinomial(round(row.sum()), row / row.sum(), sample_count) for row in expected]).T
        * 1.0
    )


def simulate_two_classes(sample_count: int, rng: np.random.Generator) -> Iterator[Outcome]:
    cases = {f"`{measure.name}`": (measure, {}, None) for measure in list_measures("table", "class")}
    cases |= {
        f"`{name}` at a prevalence of 2%": (MEASURES[name], {"prevalence": 0.02}, None)
        for name in ("ppv", "npv")
    }
    cases |= {f"`{name}`, Wald": (MEASURES[name], {}, "wald") for name in ("kappa", "lr_negative")}
    for sizes, rates, is_fixed in product(CLASS_SIZES, RATES, (True, False)):
        expected = np.array([[rates[0], 1 - rates[0]], [1 - rates[1], rates[1]]]) * np.array(sizes)[:, None]
        cells, inverse = np.unique(
            draw_tables(expected, sample_count, is_fixed, rng), axis=1, return_inverse=True
        )
        tally, population = (
            ClassTally.from_counts(Counts(tp, fp, fn, tn)) for tp, fn, fp, tn in (cells, expected.ravel())
        )
        for name, (measure, options, method) in cases.items():
            interval = estimate_interval(measure, tally, options=options, method=method)
            interval = interval.take(0) if measure.is_per_class else interval
            truth = compute_value(measure, population, options=options).ravel()[0]
            setting = f"sizes {sizes}, fixed {is_fixed}, rates {rates}"
            yield count_outcome(name, setting, interval.low[inverse], interval.high[inverse], truth)


def simulate_many_classes(sample_count: int, rng: np.random.Generator) -> Iterator[Outcome]:
    names = ("accuracy", "no_information_rate", "kappa", "kappa_linear", "kappa_quadratic", "mcc")
    cases = [(name, None) for name in names]
    cases += [
        ("f1", "macro"),
        ("f1", "weighted"),
        ("f1", "micro"),
        ("sensitivity", "macro"),
        ("precision", "macro"),
    ]
    for class_count, size, accuracy, imbalance, decay in product(
        (3, 5, 20), (10, 50), (0.5, 0.8, 0.97), (1, 10), (1, 0.3)
    ):
        distances = np.abs(np.subtract.outer(*[np.arange(class_count)] * 2))
        errors = np.where(distances > 0, decay**distances, 0)
        probabilities = accuracy * np.eye(class_count) + (1 - accuracy) * errors / errors.sum(
            axis=1, keepdims=True
        )
        expected = probabilities * np.geomspace(size, size * imbalance, class_count).round()[:, None]
        reference, predicted = np.divmod(np.arange(class_count**2), class_count)
        population = ClassTally(tuple(range(class_count)), predicted, reference, expected.ravel())
        tally = population.with_weights(draw_tables(expected, sample_count, False, rng))
        setting = f"{class_count} classes of {size} to {size * imbalance}, accuracy {accuracy}, decay {decay}"
        for name, average in cases:
            interval = estimate_interval(MEASURES[name], tally, average=average)
            truth = compute_value(MEASURES[name], population, average=average)
            yield count_outcome(
                f"`{name}`" + (f", {average}" if average else ""), setting, *interval[1:3], truth
            )
