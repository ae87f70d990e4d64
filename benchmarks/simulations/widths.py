"""The width of each default interval over that of the classical one, in large binormal samples."""

import numpy as np

from benchmarks.simulations.scores import build_models, draw_predictions
from pyeval import roc_test
from pyeval.measures.lookup import list_measures
from pyeval.stats.intervals import estimate_interval
from pyeval.stats.validation_intervals import VALIDATION_INTERVALS

# The rows in each class, and the AUC.
SETTINGS = [(1000, 0.8), (1000, 0.95)]
SAMPLE_COUNT = 20


def compute_width_ratios(size: int, auc: float, rng: np.random.Generator) -> dict[str, float]:
    first, second = draw_predictions(build_models("binormal", auc, (size, size)), rng)
    tests = [roc_test(first, second, method=method).interval for method in ("auto", "delong")]
    ratios = {"roc_test": np.ptp(tuple(tests[0])) / np.ptp(tuple(tests[1]))}
    for measure in list_measures():
        # Calibration statistics have classical intervals of their own, or none.
        is_calibration = measure.interval in VALIDATION_INTERVALS or measure.variance is not None
        if (measure.is_number or measure.needs_cutoff) and not is_calibration:
            options = {"fpr": (0, 0.2)} if "fpr" in measure.options else {}
            cutoff = 0.5 if measure.needs_cutoff else None
            default, classical = (
                estimate_interval(measure, first.tally, cutoff=cutoff, options=options, method=method)
                for method in (None, "wald")
            )
            ratios[measure.name] = float((default.high - default.low) / (classical.high - classical.low))
    return ratios


def print_widths() -> None:
    rng = np.random.default_rng(0)
    print("| Rows a class | AUC | Median over the measures | Widest |\n|---:|---:|---:|---|")
    for size, auc in SETTINGS:
        samples = [compute_width_ratios(size, auc, rng) for _ in range(SAMPLE_COUNT)]
        excesses = {name: np.mean([sample[name] for sample in samples]) - 1 for name in samples[0]}
        widest = ", ".join(
            f"`{name}` {excesses[name]:+.1%}" for name in sorted(excesses, key=excesses.get)[:-4:-1]
        )
        print(f"| {size:,} | {auc} | {np.median(list(excesses.values())):+.1%} | {widest} |")
