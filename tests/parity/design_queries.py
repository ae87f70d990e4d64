"""The samples for survey, DescTools and pROC's variances. `r` is None for the recorded set."""

from itertools import product

import numpy as np


def _draw_scores(rng, labels, clusters):
    """Return two columns of probabilities with ties, which are correlated within clusters."""
    noise = rng.normal(size=(2, len(labels))) + rng.normal(size=clusters.max() + 1)[clusters]
    return (1 / (1 + np.exp(-noise - [[1.2], [0.6]] * (labels - 0.5)))).round(2)


def build_survey_queries(r):
    rng, queries = np.random.default_rng(13), []
    for has_clusters, has_strata, has_weights, _ in product(
        (True, False), (True, False), (True, False), range(4 if r else 1)
    ):
        if has_clusters or has_strata or has_weights:
            clusters = rng.permutation(np.repeat(np.arange(48), rng.integers(1, 8, 48)))
            labels = (rng.random(len(clusters)) < 0.45) * 1
            a, b = _draw_scores(rng, labels, clusters)
            weights = rng.lognormal(size=len(labels)).round(2) + 0.01 if has_weights else np.ones(len(labels))
            query = {
                "a": a,
                "b": b,
                "labels": labels,
                "weights": weights,
                "cutoff": 0.5,
                "level": rng.choice([0.9, 0.95]),
            }
            if has_strata:
                # Each stratum reuses the same cluster identifiers.
                clusters, query["strata"] = np.divmod(clusters, 4)
            queries.append(query | ({"clusters": clusters} if has_clusters else {}))
    return queries


def build_roc_variance_queries(r):
    rng, queries = np.random.default_rng(14), []
    for size in rng.integers(10, 80, 20 if r else 3):
        labels = np.arange(size) % 2
        a, b = _draw_scores(rng, labels, np.arange(size))
        queries.append({"a": a, "b": b, "labels": labels})
    return queries


def build_ratios_queries(r):
    rng = np.random.default_rng(15)
    tables = [[[30, 5], [0, 65]], [[36, 16], [4, 64]], *rng.integers(10, 300, (40 if r else 5, 2, 2))]
    return [{"cells": cells, "level": rng.choice([0.9, 0.95, 0.99])} for cells in tables]
