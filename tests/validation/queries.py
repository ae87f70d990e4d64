"""The random samples for which R computes validation statistics, both live and for the recording."""

import json
from pathlib import Path

import numpy as np
from scipy.special import expit

FIXTURES = Path(__file__).parents[2] / "fixtures"
RECORDING = FIXTURES / "r_validation_responses.json.gz"


def simulate_risks(rng, row_count, decimals=6):
    logits = rng.normal(rng.uniform(-2, 1), rng.uniform(0.7, 2), row_count)
    labels = (rng.random(row_count) < expit(rng.uniform(0.5, 1.3) * logits + rng.normal(0, 0.3))) * 1
    labels[:4] = 0, 1, 0, 1
    return {"scores": expit(logits).round(decimals).clip(0.1**decimals, 1 - 0.1**decimals), "labels": labels}


def simulate_design(rng, row_count):
    return {
        "weights": rng.lognormal(0, 0.6, row_count).round(3),
        "clusters": rng.integers(0, 8, row_count),
        "strata": rng.integers(0, rng.integers(1, 5), row_count),
    }


def simulate_classifiers(rng, row_count):
    reference = (rng.random(row_count) < 0.4) * 1
    a, b = (reference + rng.normal(size=row_count) + rng.normal(size=(2, row_count)) > rng.random((2, 1))) * 1
    return {"a": a, "b": b, "reference": reference}


def build_lowess_query(rng):
    # Few rows, heavy ties, scores of exactly 0 and 1, and bandwidths far below the score range.
    row_count = rng.choice([2, 3, 5, 12, 60, 300])
    scores = (rng.random(row_count) ** rng.choice([1, 4, 30])).round(rng.choice([0, 1, 2, 9]))
    return {"scores": scores, "labels": rng.permutation(row_count) % 2}


QUERY_BUILDERS = {
    "calibration_statistics": lambda rng: simulate_risks(rng, rng.integers(40, 300), rng.choice([2, 6])),
    "lowess": build_lowess_query,
    "survey_calibration": lambda rng: {
        **simulate_risks(rng, 150),
        **simulate_design(rng, 150),
        "cutoff": rng.uniform(0.05, 0.4),
    },
    "operating_points": lambda rng: {
        **simulate_risks(rng, rng.choice([20, 30, 100]), rng.choice([1, 6])),
        "rates": [0, 0.25, 0.5, 0.8, 0.9, 1, rng.random()],
        "direction": str(rng.choice(["<", ">"])),
    },
    "binormal": lambda rng: simulate_risks(rng, 150, rng.choice([2, 6])),
    "sample_size": lambda rng: {
        "auc": rng.uniform(0.55, 0.98),
        "power": rng.uniform(0.5, 0.99),
        "ratio": rng.uniform(0.3, 5),
        "level": rng.choice([0.01, 0.05]),
        "alternative": str(rng.choice(["two.sided", "one.sided"])),
    },
    "paired_classifiers": lambda rng: simulate_classifiers(rng, rng.integers(30, 300)),
    "survey_paired_classifiers": lambda rng: {**simulate_classifiers(rng, 150), **simulate_design(rng, 150)},
}


def load_oracle():
    from rpy2 import robjects

    robjects.r["source"](str(Path(__file__).with_name("oracle.R")))


def run_queries(r, topic, seed, count):
    """Return `count` queries on `topic`, each with R's response."""
    rng = np.random.default_rng(seed)
    queries = [QUERY_BUILDERS[topic](rng) for _ in range(count)]
    queries = json.loads(json.dumps(queries, default=lambda array: array.tolist()))
    return [(query, r.run_query(topic, **query)) for query in queries]
