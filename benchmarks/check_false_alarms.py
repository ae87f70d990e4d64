"""Simulate the release check between equally good models, and the intervals of class scores and of gaps."""

import argparse
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

import pyeval


class Setting(NamedTuple):
    measure: str
    segment_count: int
    segment_size: int
    prevalence: float = 0.3
    # The rows of a cluster share half of each model's error variance.
    cluster_size: int = 1


SETTINGS = [
    *(Setting(measure, 1, 500) for measure in ("auc", "accuracy", "f1", "log_loss")),
    Setting("auc", 1, 500, prevalence=0.02),
    Setting("auc", 1, 500, cluster_size=10),
    *(Setting(measure, 100, size) for measure in ("auc", "accuracy", "f1", "log_loss") for size in (20, 300)),
    Setting("accuracy", 100, 100, cluster_size=10),
]


def generate_equal_models(setting: Setting, rng: np.random.Generator) -> pd.DataFrame:
    """Return two correlated columns of scores that have the same distribution in each class."""
    indexes = np.arange(setting.segment_count * setting.segment_size)
    y, clusters = rng.random(len(indexes)) < setting.prevalence, indexes // setting.cluster_size
    shared, own = (
        rng.normal(size=len(y)),
        rng.normal(size=(2, len(y))) + rng.normal(size=(2, len(y)))[:, clusters],
    )
    old, new = special.expit(1.5 * y - 1 + (shared + own / 2**0.5) / 2**0.5)
    return pd.DataFrame(
        {"y": y, "old": old, "new": new, "segment": indexes // setting.segment_size, "cluster": clusters}
    )


def print_false_alarms(sample_count: int) -> None:
    print(
        "| Measure | Segments | Rows in each | Prevalence | Cluster size | Samples | Failed, % |\n|---|"
        + "---:|" * 6
    )
    for seed, setting in enumerate(SETTINGS):
        rng = np.random.default_rng(seed)
        count = sample_count if setting.segment_count > 1 else 10 * sample_count
        by, clusters = (
            "segment" if setting.segment_count > 1 else None,
            "cluster" if setting.cluster_size > 1 else None,
        )
        failure_count = 0
        for _ in range(count):
            rows = generate_equal_models(setting, rng)
            evaluation = pyeval.evaluate(
                rows, "y", scores=["old", "new"], by=by, clusters=clusters, cutoff=0.5
            )
            failure_count += not evaluation.check(baseline="old", measures=setting.measure)
        print(
            "|", " | ".join(map(str, (*setting, count))), f"| {100 * failure_count / count:.1f} |", flush=True
        )


def generate_class_scores(
    row_count: int, class_count: int, separation: float, rng: np.random.Generator
) -> pyeval.ClassPredictions:
    """Return calibrated probabilities of classes whose sizes range from 1 to 3."""
    priors = np.linspace(1, 3, class_count) / (2 * class_count)
    reference = rng.choice(class_count, row_count, p=priors)
    features = rng.normal(size=(row_count, class_count)) + separation * np.eye(class_count)[reference]
    return pyeval.prediction(
        special.softmax(separation * features + np.log(priors), axis=1), reference, levels=range(class_count)
    )


def print_class_score_coverage(sample_count: int) -> None:
    measures = [
        ("auc", "macro"),
        ("auc", "hand_till"),
        ("average_precision", "macro"),
        ("log_loss", None),
        ("brier", None),
    ]
    print(
        "| Rows | Classes | Macro AUC |",
        " | ".join(" ".join(filter(None, pair[::-1])) for pair in measures),
        "|\n|" + "---:|" * 8,
    )
    rng = np.random.default_rng(0)
    for row_count, class_count, separation in (
        (60, 3, 1.5),
        (60, 3, 3),
        (1000, 3, 1.5),
        (300, 10, 1.5),
        (300, 10, 3.5),
    ):
        population = generate_class_scores(400_000, class_count, separation, rng)
        values, counts = {pair: population.measure(*pair) for pair in measures}, Counter()
        for _ in range(sample_count):
            pred = generate_class_scores(row_count, class_count, separation, rng)
            for pair, value in values.items():
                low, high = pred.get_interval(*pair)
                counts[pair] += low <= value <= high
        coverages = " | ".join(f"{100 * counts[pair] / sample_count:.1f}" for pair in measures)
        print(f"| {row_count} | {class_count} | {values[measures[0]]:.3f} | {coverages} |", flush=True)


def print_gap_coverage(sample_count: int) -> None:
    print("| Segments | Rows in each | True gap | Coverage, % |\n|" + "---:|" * 4)
    rng = np.random.default_rng(0)
    for segment_count, size, gap in (
        (2, 30, 0),
        (2, 1000, 0.1),
        (20, 100, 0),
        (20, 1000, 0.1),
        (100, 100, 0),
    ):
        segments, covered_count = np.arange(segment_count).repeat(size), 0
        for _ in range(sample_count):
            is_selected = rng.random(len(segments)) < 0.2 + gap * (segments == 0)
            rows = pd.DataFrame({"y": True, "label": is_selected, "segment": segments})
            low, high = pyeval.evaluate(rows, "y", "label", by="segment").get_gaps().loc[0, ["low", "high"]]
            covered_count += low <= gap <= high
        print(f"| {segment_count} | {size} | {gap} | {100 * covered_count / sample_count:.1f} |", flush=True)


if __name__ == "__main__":
    parts = {
        "check": print_false_alarms,
        "class-scores": print_class_score_coverage,
        "gaps": print_gap_coverage,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=parts, default="check")
    parser.add_argument(
        "--samples", type=int, default=200, help="for each setting; ten times that with one segment"
    )
    arguments = parser.parse_args()
    parts[arguments.part](arguments.samples)
