"""Coverage of the 95% calibration and decision intervals: python -m benchmarks.validation_coverage [SAMPLES]

A row's logit score is normal, and its true logit is linear in that. A cluster's rows share half the score's
variance, and an outcome effect with SD 1. Weighted samples draw the positives and the high scores more often,
and weight each row by the inverse. True values come from a population of 2 million rows. Samples with under
10 rows in a class are redrawn, and NaN limits count as misses.
"""

import sys
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pyeval import compare_classifiers, prediction
from pyeval.stats.calibration_curve import compute_calibration_curve
from pyeval.stats.validation_tables import estimate_calibration_statistics


class Setting(NamedTuple):
    name: str
    row_count: int
    mean_logit: float = 0
    slope: float = 1
    intercept: float = 0
    cluster_count: int = 0
    stratum_count: int = 0
    is_weighted: bool = False


SETTINGS = (
    Setting("30 rows", 30),
    Setting("150 rows, 11% positive", 150, -2.7),
    Setting("100 rows, overfitted", 100, -1, 0.6, -0.2),
    Setting("1,000 rows", 1000, -1),
    Setting("2,000 rows, overfitted", 2000, -1, 0.6, -0.2),
    Setting("30 clusters of 8", 240, -1, cluster_count=30),
    Setting("30 clusters of 40", 1200, -1, cluster_count=30),
    Setting("200 weighted rows", 200, -2, is_weighted=True),
    Setting("15 strata of 2 weighted clusters", 600, -1.5, 1, 0, 30, 15, True),
)
_POPULATION_SIZE = 2_000_000
_SCORE_SD = 1.3


def simulate_rows(
    setting: Setting, rng: np.random.Generator, is_population: bool = False
) -> dict[str, object]:
    """Return the arguments of `prediction`, with a second model's scores as "other_scores"."""
    is_weighted = setting.is_weighted and not is_population
    # About 40% of the candidates enter a weighted sample.
    row_count = _POPULATION_SIZE if is_population else round(setting.row_count * (2.5 if is_weighted else 1))
    noise, outcome_effects, design = rng.normal(size=row_count), 0, {}
    if setting.cluster_count:
        cluster_count = row_count if is_population else setting.cluster_count
        clusters = rng.integers(cluster_count, size=row_count)
        score_effects, outcome_effects = rng.normal(size=(2, cluster_count))[:, clusters]
        noise = (noise + score_effects) / 2**0.5
        design = {} if is_population else {"clusters": clusters}
        if setting.stratum_count and not is_population:
            design["strata"] = clusters % setting.stratum_count
    logits = setting.mean_logit + _SCORE_SD * noise
    labels = rng.random(row_count) < expit(setting.intercept + setting.slope * logits + outcome_effects)
    rows = {
        "scores": expit(logits),
        "labels": labels,
        "other_scores": expit(logits + rng.normal(size=row_count)),
        **design,
    }
    if not is_weighted:
        return rows
    probabilities = np.where(labels, 0.95, 0.15 + 0.5 * rng.random(row_count) * expit(noise))
    is_sampled = rng.random(row_count) < probabilities
    return {name: column[is_sampled] for name, column in (rows | {"weights": 1 / probabilities}).items()}


def estimate_statistics(setting: Setting, rows: dict[str, object]) -> dict[str, tuple[float, float, float]]:
    """Return each statistic's estimate and limits."""
    scores, labels, other_scores = (rows.pop(name) for name in ("scores", "labels", "other_scores"))
    pred, cutoff = prediction(scores, labels, **rows), float(expit(setting.mean_logit))
    results = {name: interval[:3] for name, interval in estimate_calibration_statistics(pred.tally).items()}
    curve = compute_calibration_curve(pred.tally, 0.95)
    for name, shift in (("median", 0), ("90th percentile", 1.28 * _SCORE_SD)):
        score = expit(setting.mean_logit + shift)
        results[f"Curve at the {name}"] = [
            np.interp(score, curve["score"], curve[key]) for key in ("rate", "low", "high")
        ]
    intervals = {
        "net_benefit at the median": pred.get_interval("net_benefit", cutoff=cutoff),
        "net_benefit at 0.5": pred.get_interval("net_benefit", cutoff=0.5),
        "Sensitivity at specificity 0.9": pred.get_operating_point(specificity=0.9),
        "Specificity at sensitivity 0.7": pred.get_operating_point(sensitivity=0.7),
        "binormal_auc": pred.get_interval("binormal_auc"),
    }
    results |= {name: (interval.estimate, *interval) for name, interval in intervals.items()}
    comparison = compare_classifiers(scores >= cutoff, other_scores >= cutoff, labels, **rows)
    return results | {f"Difference in {name}": row[:3] for name, row in comparison.differences.items()}


def simulate_coverage(setting: Setting, sample_count: int) -> dict[str, float]:
    """Return each statistic's coverage in percent."""
    rng = np.random.default_rng(setting.row_count)
    population = estimate_statistics(setting, simulate_rows(setting, rng, is_population=True))
    truth = {name: float(values[0]) for name, values in population.items()}
    if (setting.slope, setting.intercept, setting.cluster_count) == (1, 0, 0):
        truth |= dict.fromkeys(("ici", "e90", "emax", "ece", "spiegelhalter_z"), 0)
    else:
        # It is a test statistic, which has a true value only under its null hypothesis.
        del truth["spiegelhalter_z"]
    covered = []
    while len(covered) < sample_count:
        rows = simulate_rows(setting, rng)
        if np.bincount(rows["labels"], minlength=2).min() >= 10:
            results = estimate_statistics(setting, rows)
            covered.append([results[name][1] <= value <= results[name][2] for name, value in truth.items()])
    return dict(zip(truth, 100 * np.mean(covered, axis=0), strict=True))


def main() -> None:
    sample_count = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    columns = [simulate_coverage(setting, sample_count) for setting in SETTINGS]
    print("| Interval |", *(f"{setting.name} |" for setting in SETTINGS))
    print("|---|" + "---:|" * len(SETTINGS))
    for name in columns[0]:
        print(f"| {name} |", *(f"{column[name]:.1f} |" if name in column else "|" for column in columns))


if __name__ == "__main__":
    main()
