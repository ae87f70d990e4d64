"""The tables and label columns for caret. `r` is None for the compact set that is recorded."""

import numpy as np

from pyeval.datasets import rocr_simple

MODES = ("sens_spec", "prec_recall", "everything")

# (TP, FP, FN, TN)
TWO_CLASS_EDGES = [
    *[(0, 0, 5, 7), (5, 7, 0, 0), (0, 5, 0, 7), (5, 0, 7, 0), (5, 0, 0, 0), (0, 0, 0, 7), (0, 3, 4, 5)],
    *[(0, 0, 0, 0), (0, 5, 0, 0), (0, 4, 6, 0), (1, 0, 0, 0), (50, 0, 0, 50), (14, 50, 7, 47), (9, 4, 3, 9)],
    *[(9, 4, 4, 9), (79, 16, 14, 91), (1, 9999, 0, 0), (0, 3000, 3000, 0), (9, 0, 151, 0), (1, 0, 159, 0)],
    *[(3, 0, 77, 0), (100000, 10, 20, 200000), (100000,) * 4, (1, 2, 3, 999994), (2500, 2500, 2499, 2501)],
    *[(10.5, 2.25, 3.1, 20.4), (0.4, 0.1, 0.2, 0.3), (10.5, 2.25, 3.75, 20.5), (0.001, 0, 0, 1234.56789)],
]
AWKWARD_LEVELS = [
    ["阳性", "阴性"],
    ["a" * 53, "b"],
    ["a" * 54, "b"],
    ["x" * 100, "y" * 90],
    ["back\\slash", 'quo"te'],
    ["tab\there", "new\nline"],
    ["e\u0301", "😀"],
    [" padded ", "-"],
    ["体育", "财经新闻", "abc", "한국어", "ｆｕｌｌ"],
    [f"T{number}" for number in (1, 2, 3, 5, 6, 7)],
    [f"a rather long name {number}" for number in range(12)],
]


def _iter_edge_cases():
    for tp, fp, fn, tn in TWO_CLASS_EDGES:
        for options in ({"mode": "everything"}, {"positive": "b", "digits": 3}, {"prevalence": 0.01}):
            yield {"cells": [[tp, fp], [fn, tn]], "levels": ["a", "b"], **options}
    tutorial = {"cells": [[79, 16], [14, 91]], "levels": ["a", "b"]}
    yield from ({**tutorial, "prevalence": prevalence} for prevalence in (0, 4e-08, 0.5, 1))
    yield from ({**tutorial, "digits": digits} for digits in (1, 2, 7, 10))
    yield from (
        {**tutorial, "dnn": dnn} for dnn in (["预测", "真实"], ["p", "r"], ["a much longer title", ""])
    )
    rng = np.random.default_rng(1)
    for levels in AWKWARD_LEVELS:
        yield {"cells": rng.integers(0, 120, (len(levels),) * 2).tolist(), "levels": levels}
    yield from ({"cells": rng.integers(0, 9, (size, size)).tolist()} for size in (2, 3, 28))
    for cells in (
        [[50, 0, 0], [0, 48, 1], [0, 2, 49]],
        [[5, 1, 2], [1, 6, 3], [2, 3, 7]],
        [[5, 1, 2], [1, 6, 3], [0, 0, 0]],
        [[5, 1, 0], [1, 6, 0], [2, 1, 0]],
        [[5, 1, 0], [2, 6, 0], [0, 0, 0]],
        [[5, 0, 0], [0, 0, 0], [0, 0, 0]],
        [[0, 0, 0]] * 3,
    ):
        iris = {"cells": cells, "levels": ["setosa", "versicolor", "virginica"], "mode": "everything"}
        yield iris
        yield {**iris, "prevalence": {"virginica": 0.7, "setosa": 0.1, "versicolor": 0.3}}


def _draw_table(rng):
    size = int(rng.choice([2, rng.integers(3, 7), rng.integers(7, 31)], p=[0.55, 0.33, 0.12]))
    scale = rng.choice([0.3, 2, 10, 80, 1000, 40_000]) / size
    means = scale * rng.exponential(size=(size, size)) * (1 + rng.choice([0, 1, 20]) * np.eye(size))
    levels = [f"{rng.choice(['c', 'class_', '类别'])}{number}" for number in range(size)]
    query = {
        "cells": rng.poisson(means).tolist(),
        "levels": levels,
        "mode": str(rng.choice(MODES)),
        "digits": int(rng.choice([2, 3, 4, 4, 4, 5, 7])),
        "width": int(rng.choice([80, 80, 80, 40, 120])),
    }
    if size == 2:
        query["positive"] = str(rng.choice(levels))
    if rng.random() < 0.15:
        prevalences = rng.random(size).round(3).tolist()
        query["prevalence"] = prevalences[0] if size == 2 else dict(zip(levels, prevalences, strict=True))
    return query


def _iter_halfway_p_values(sizes, all_digits):
    """Tiny tables, whose p-values are short binary fractions and so can tie between two roundings."""
    classes = [(n // 2, n // 2) for n in sizes] + [(3, 1), (1, 1, 1, 1), (2, 2, 2, 2), (6, 2)]
    for class_sizes in classes:
        truth = np.repeat(np.arange(len(class_sizes)), class_sizes)
        for error_count in range(len(truth) + 1):
            cells = np.zeros((len(class_sizes),) * 2, dtype=int)
            np.add.at(cells, ((truth + (np.arange(len(truth)) < error_count)) % len(class_sizes), truth), 1)
            yield from ({"cells": cells, "digits": digits} for digits in all_digits)


def build_table_queries(r):
    rng = np.random.default_rng(2)
    tiny = (
        _iter_halfway_p_values(range(2, 15, 2), range(1, 9)) if r else _iter_halfway_p_values([4, 6], [3, 4])
    )
    return [*_iter_edge_cases(), *tiny, *(_draw_table(rng) for _ in range(2200 if r else 80))]


def build_labels_queries(r):
    scores, truth = rocr_simple()
    cutoffs = np.linspace(0, 1, 41) if r else (0.2, 0.5, 1)
    return [
        {"data": (scores >= cutoff) * 1, "reference": truth, "levels": [0, 1], "positive": positive}
        for cutoff in cutoffs
        for positive in ("0", "1")
    ]


def build_proportion_queries(r):
    rng = np.random.default_rng(3)
    trials = [1, 2, 7, *rng.integers(1, 3000, 60 if r else 5)]
    return [
        {"successes": successes, "trials": n, "level": rng.choice([0.8, 0.95, 0.999])}
        for n in trials
        for successes in (0, n, rng.integers(n + 1))
    ]


def build_mcnemar_queries(r):
    rng = np.random.default_rng(4)
    tables = [rng.integers(0, rng.choice([4, 15, 300]), (2, 2)) for _ in range(150 if r else 20)]
    return [{"cells": cells} for cells in tables if cells[0, 1] + cells[1, 0]]


def build_kappa_queries(r):
    rng = np.random.default_rng(5)
    sizes = rng.integers(2, 7, 80 if r else 10)
    return [
        {
            "cells": rng.integers(1, 12, (size, size)) + rng.integers(60) * np.eye(size, dtype=int),
            "level": level,
        }
        for size in sizes
        for level in (0.9, 0.95)
    ]


def build_differences_queries(r):
    rng = np.random.default_rng(6)
    shapes = zip(rng.integers(2, 6, 25 if r else 4), rng.integers(5, 16, 25), strict=False)
    return [{"values": rng.integers(30, 41, shape) / 40} for shape in shapes]
