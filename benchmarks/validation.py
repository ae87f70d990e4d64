"""Time the calibration statistics and the decision curve beside rms and dcurves."""

from collections.abc import Iterator

import numpy as np

import pyeval
from benchmarks.inputs import generate_scores
from benchmarks.r_peers import build_r_peer
from benchmarks.runner import BenchmarkCase, run_module
from benchmarks.worker_peers import build_worker_peer


def build_cases() -> Iterator[BenchmarkCase]:
    """Yield each case whose peer is installed. pyeval's times include the intervals, which the peers lack."""
    scores, reference = generate_scores(100_000)
    cutoffs = np.arange(1, 100) / 100

    def compute_calibration() -> object:
        statistics = pyeval.prediction(scores, reference).get_calibration_statistics()
        return statistics.loc[["calibration_slope", "ici"], "estimate"]

    if peers := build_r_peer("rms", scores, reference):
        yield BenchmarkCase("Calibration statistics, 100,000 rows", compute_calibration, peers, 5, 1e-6)
    if peers := build_worker_peer("dcurves", "decision curve", scores, reference, cutoffs):
        yield BenchmarkCase(
            "Decision curve, 99 cutoffs, 100,000 rows",
            lambda: pyeval.prediction(scores, reference).get_decision_curve(cutoffs)["net_benefit"],
            peers,
            20,
        )


if __name__ == "__main__":
    run_module(build_cases(), __doc__)
