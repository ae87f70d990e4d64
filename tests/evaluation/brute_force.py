"""Each value of an evaluation from its textbook definition, on repeated rows."""

import math

import numpy as np
import pandas as pd
from scipy import stats

from pyeval import prediction


def generate_rows(row_count=240, seed=0):
    """Return tied scores, weights with zeros, and groups that include a singleton and a one-class group."""
    rng = np.random.default_rng(seed)
    truth = rng.random(row_count) < 0.4
    old, new = (np.round(rng.random(row_count) * 0.7 + shift * truth, 2) for shift in (0.1, 0.3))
    shop = rng.choice(["b", "a", "C"], row_count).astype(object)
    shop[0], shop[np.flatnonzero(~truth)[-3:]] = "single", "no events"
    weights = rng.integers(0, 4, row_count)
    weights[0] = 1
    names = np.array(["no", "yes"])
    labels = {"truth": names[truth * 1], "pred": names[(new >= 0.5) * 1]}
    return pd.DataFrame({**labels, "old": old, "new": new, "shop": shop, "w": weights})


def repeat_rows(rows):
    return rows.loc[rows.index.repeat(rows["w"])]


def _divide(numerator, denominator):
    return numerator / denominator if denominator else math.nan


def compute_class_values(predicted, reference):
    """Return the default measures of two boolean columns."""
    predicted, reference, row_count = np.asarray(predicted), np.asarray(reference), len(reference)
    correct_count, tp = int((predicted == reference).sum()), (predicted & reference).sum()
    chance = predicted.mean() * reference.mean() + (~predicted).mean() * (~reference).mean()
    low, high = stats.binomtest(correct_count, row_count).proportion_ci()
    return {
        "n": row_count,
        "accuracy": correct_count / row_count,
        "accuracy_low": low,
        "accuracy_high": high,
        "kappa": _divide(correct_count / row_count - chance, 1 - chance),
        "sensitivity": _divide(tp, reference.sum()),
        "specificity": _divide((~predicted & ~reference).sum(), (~reference).sum()),
        "precision": _divide(tp, predicted.sum()),
        "f1": _divide(2 * tp, predicted.sum() + reference.sum()),
    }


def compute_concordance(scores, reference):
    """Return 1, 1/2 or 0 for each pair of a positive and a negative."""
    scores, reference = np.asarray(scores), np.asarray(reference)
    positives, negatives = scores[reference][:, None], scores[~reference]
    return (positives > negatives) + (positives == negatives) / 2


def compute_score_values(scores, reference):
    scores, reference = np.asarray(scores), np.asarray(reference)
    names = ("auc", "auc_low", "auc_high", "gini", "ks", "average_precision")
    if reference.all() or not reference.any():
        return {"n_positive": reference.sum(), **dict.fromkeys(names, math.nan)}
    area = compute_concordance(scores, reference).mean()
    # The interval's method has its own tests. Here each group must get the interval of its own rows.
    limits = prediction(scores, reference).auc_interval()
    ks = max(
        abs((scores[reference] >= cutoff).mean() - (scores[~reference] >= cutoff).mean()) for cutoff in scores
    )
    precision = np.mean([reference[scores >= cutoff].mean() for cutoff in scores[reference]])
    return {
        "n_positive": reference.sum(),
        **dict(zip(names, (area, *limits, 2 * area - 1, ks, precision), strict=True)),
    }


def compute_delong_z(first, second, reference):
    differences = compute_concordance(first, reference) - compute_concordance(second, reference)
    return differences.mean() / math.sqrt(sum(stats.sem(differences.mean(axis=axis)) ** 2 for axis in (0, 1)))


def build_expected_frame(rows, scores=("old", "new")):
    """Return `to_frame()` for `generate_rows`, by shop, with "yes" positive."""
    shops = sorted(rows["shop"].unique(), key=str.casefold)
    table = {}
    for name, group in [("(all)", rows), *((shop, rows[rows["shop"] == shop]) for shop in shops)]:
        reference = group["truth"] == "yes"
        table[name] = compute_class_values(group["pred"] == "yes", reference)
        for column in scores:
            suffix = f"[{column}]" if len(scores) > 1 else ""
            table[name] |= {
                key + suffix: value for key, value in compute_score_values(group[column], reference).items()
            }
    return pd.DataFrame(table).T


def assert_same_values(actual, expected):
    assert (list(actual.index), list(actual.columns)) == (list(expected.index), list(expected.columns))
    np.testing.assert_allclose(actual.to_numpy(float), expected.to_numpy(float), rtol=1e-9, atol=1e-12)
