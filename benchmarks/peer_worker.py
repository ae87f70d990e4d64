"""The process that times the peers that have no build for pyeval's Python. It runs on Python 3.14.

It reads pickled requests from its parent on standard input, and writes pickled timings to standard output.
"""

import pickle
import sys
import time

import rapidstats
import scors


def compute_rapidstats_confusion(predicted, reference):
    matrix = rapidstats.metrics.confusion_matrix(reference, predicted)
    return matrix.acc, matrix.tpr


def bootstrap_rapidstats_auc(scores, reference):
    return rapidstats.Bootstrap(1000, seed=0).roc_auc(reference, scores)[::2]


def bootstrap_rapidstats_accuracy(predicted, reference):
    return rapidstats.Bootstrap(1000, seed=0).confusion_matrix(reference, predicted).acc[::2]


def compute_dcurves_net_benefit(scores, reference, cutoffs):
    # Imported here, since its dependencies take seconds to load. The best of several rounds excludes that.
    import dcurves
    import pandas as pd

    rows = pd.DataFrame({"score": scores, "reference": reference})
    curves = dcurves.dca(rows, "reference", ["score"], thresholds=cutoffs.tolist())
    return curves.loc[curves["model"] == "score", "net_benefit"].to_numpy()


TASKS = {
    ("dcurves", "decision curve"): compute_dcurves_net_benefit,
    ("rapidstats", "confusion matrix"): compute_rapidstats_confusion,
    ("rapidstats", "AUC"): rapidstats.metrics.roc_auc,
    ("rapidstats", "bootstrap AUC"): bootstrap_rapidstats_auc,
    ("rapidstats", "bootstrap accuracy"): bootstrap_rapidstats_accuracy,
    ("scors", "AUC"): scors.roc_auc,
}


def serve_requests():
    """Answer each (key, arguments, call_count). `arguments` is None where the key's last ones still apply."""
    arguments_by_key = {}
    while sys.stdin.buffer.peek(1):
        key, new_arguments, call_count = pickle.load(sys.stdin.buffer)
        if new_arguments is not None:
            arguments_by_key[key] = new_arguments
        function, arguments = TASKS[key], arguments_by_key[key]
        start = time.perf_counter()
        for _ in range(call_count):
            result = function(*arguments)
        pickle.dump(((time.perf_counter() - start) / call_count, result), sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve_requests()
