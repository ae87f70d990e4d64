"""The scores for ROCR, pROC and caret. `r` is None for the compact set that is recorded."""

from pathlib import Path

import numpy as np
import pandas as pd

from pyeval.datasets import rocr_simple

FIXTURES = Path(__file__).parents[2] / "fixtures"

ROCR_NAMES = [
    *("acc", "err", "fpr", "fall", "tpr", "rec", "sens", "fnr", "miss", "tnr", "spec", "ppv", "prec", "npv"),
    *("pcfall", "pcmiss", "rpp", "rnp", "phi", "mat", "mi", "chisq", "odds", "lift", "f", "rch", "auc"),
    *("aucpr", "prbe", "cal", "mxe", "rmse", "sar", "ecost", "cost"),
]
WITH_OPTIONS = [
    {"measure": "auc", "fpr.stop": 0.3},
    {"measure": "cost", "cost.fp": 2, "cost.fn": 7.5},
    {"measure": "f", "alpha": 0.2},
    {"measure": "cal", "window.size": 5},
    {"measure": "cal", "window.size": 8},
    {"measure": "tpr", "x.measure": "fpr"},
    {"measure": "prec", "x.measure": "rec"},
    {"measure": "lift", "x.measure": "rpp"},
    {"measure": "sar", "x.measure": "odds"},
    {"measure": "cal", "x.measure": "acc", "window.size": 5},
    {"measure": "err", "x.measure": "cal", "window.size": 8},
]


def load_asah():
    patients = pd.read_csv(FIXTURES / "asah.csv")
    return patients, (patients["outcome"] == "Poor").to_numpy() * 1


def _draw_sample(rng, max_row_count, decimals=(1, 1, 2, 12)):
    """Probabilities, often heavily tied, with at least two rows of each class."""
    labels = np.append([0, 0, 1, 1], rng.random(rng.integers(6, max_row_count)) < rng.uniform(0.1, 0.9)) * 1
    return _draw_scores(rng, labels, decimals), labels


def _draw_scores(rng, labels, decimals=(1, 1, 2, 12)):
    margins = rng.normal(size=len(labels)) + rng.uniform(-0.5, 2) * (labels - 0.5)
    return (1 / (1 + np.exp(-margins))).round(rng.choice(decimals))


def _load_rocr_runs(r):
    hiv = r.run_query("data", name="ROCR.hiv", package="ROCR")
    return [r.run_query("data", name="ROCR.xval", package="ROCR"), hiv["hiv.svm"], hiv["hiv.nn"]]


def build_performance_queries(r):
    rng = np.random.default_rng(7)
    samples = [rocr_simple(), ([0.9, 0.8, 0.8, 0.6, 0.5, 0.5, 0.3, 0.1], [1, 1, 0, 1, 0, 1, 0, 0])]
    samples += [_draw_sample(rng, 150 if r else 30) for _ in range(60 if r else 6)]
    for runs in _load_rocr_runs(r) if r else []:
        samples += [(scores, (np.array(truth) > 0) * 1) for scores, truth in zip(*runs.values(), strict=True)]
    measures = [{"measure": name} for name in ROCR_NAMES] + WITH_OPTIONS
    return [{"scores": scores, "labels": labels, "measures": measures} for scores, labels in samples]


def build_average_queries(r):
    rng = np.random.default_rng(8)
    samples = [
        list(zip(*(_draw_sample(rng, 40) for _ in range(3)), strict=True)) for _ in range(6 if r else 1)
    ]
    samples += [list(runs.values()) for runs in _load_rocr_runs(r)] if r else []
    return [
        {"scores": scores, "labels": labels, "measure": y, "x_measure": x, "method": method}
        for scores, labels in samples
        for y, x in (("tpr", "fpr"), ("prec", "rec"))
        for method in ("vertical", "horizontal", "threshold")
    ]


def build_delong_queries(r):
    rng = np.random.default_rng(9)
    patients, is_poor = load_asah()
    perfect, truth = np.arange(6), np.repeat([0, 1], 3)
    pairs = [(patients["s100b"], patients[name], is_poor) for name in ("ndka", "wfns", "s100b")]
    pairs += [(perfect, other, truth) for other in (perfect, -perfect, 0 * perfect)]
    queries = [
        {"a": a, "b": b, "labels": labels, "other": b, "other_labels": labels, "level": 0.95}
        for a, b, labels in pairs
    ]
    for _ in range(120 if r else 8):
        (a, labels), (other, other_labels) = _draw_sample(rng, 120), _draw_sample(rng, 120)
        independent = {"other": other, "other_labels": other_labels, "level": rng.choice([0.9, 0.95, 0.99])}
        queries.append({"a": a, "b": _draw_scores(rng, labels), "labels": labels, **independent})
    return queries


def build_partial_auc_queries(r):
    rng = np.random.default_rng(10)
    patients, is_poor = load_asah()
    samples = [(patients["s100b"], is_poor), *(_draw_sample(rng, 60) for _ in range(30 if r else 2))]
    return [
        {"scores": scores, "labels": labels, "range": limits, "focus": focus}
        for scores, labels in samples
        for limits in ([1, 0.8], [0.9, 0.8], [0.65, 0])
        for focus in ("specificity", "sensitivity")
    ]


def build_calibration_queries(r):
    rng = np.random.default_rng(11)
    samples = [rocr_simple(), *(_draw_sample(rng, 200, [2, 12]) for _ in range(12 if r else 1))]
    return [
        {"scores": scores, "labels": labels, "bins": bins}
        for scores, labels in samples
        for bins in (11, 4, [0.25, 0.3, 0.8])
    ]


def build_lift_queries(r):
    rng = np.random.default_rng(12)
    samples = [_draw_sample(rng, 80) for _ in range(12 if r else 2)]
    return [{"scores": scores, "labels": labels} for scores, labels in samples]
