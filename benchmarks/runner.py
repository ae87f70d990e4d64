"""Time one task beside its peers, check that the results agree, and print the ratios as a Markdown table."""

import argparse
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

type Work = Callable[[], object]

_ROUND_COUNT = 5
_MIN_ROUND_SECONDS = 0.05
# An implementation that has used this much time skips the remaining rounds.
_MAX_TOTAL_SECONDS = 1.5


class Timing(NamedTuple):
    """The mean time of one call, and the last call's result."""

    seconds: float
    result: object


class RemoteWork(NamedTuple):
    """Work that another process times, given the number of calls."""

    time_calls: Callable[[int], Timing]


class BenchmarkCase(NamedTuple):
    """Each implementation returns the values that are compared, or None if there are none."""

    name: str
    ours: Work
    peers: Mapping[str, Work | RemoteWork]
    # The minimum for the fastest peer's time over pyeval's.
    target: float = 1
    tolerance: float = 1e-9
    # Peers that are shown but do not set the ratio.
    shown_only: tuple[str, ...] = ()
    # Whether the work starts a process, whose memory tracemalloc cannot see.
    is_process: bool = False


def run_python(*arguments: object) -> str:
    """Run this Python in a new process, and return its standard output."""
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def discard_result(result: object) -> None:
    """Return None, for work whose result is not compared, such as printed text."""


def _time_calls(work: Work | RemoteWork, call_count: int) -> Timing:
    if isinstance(work, RemoteWork):
        return work.time_calls(call_count)
    start = time.perf_counter()
    for _ in range(call_count):
        result = work()
    return Timing((time.perf_counter() - start) / call_count, result)


def measure_best_times(case: BenchmarkCase) -> dict[str, float]:
    """Return each implementation's best time. They alternate, so that a change of load affects all alike."""
    implementations, best, results = {"pyeval": case.ours, **case.peers}, {}, {}
    for name, work in implementations.items():
        best[name], results[name] = _time_calls(work, 1)
        if results[name] is not None:
            np.testing.assert_allclose(
                results[name], results["pyeval"], case.tolerance, err_msg=f"{case.name}: {name} disagrees"
            )
    total_seconds = dict(best)
    fastest_peer = min(case.peers, key=best.__getitem__, default=None)
    for round_index in range(_ROUND_COUNT):
        for name, work in implementations.items():
            # The first call may have included imports, so the two that set the ratio run at least twice.
            is_required = round_index == 0 and name in ("pyeval", fastest_peer)
            if is_required or total_seconds[name] < _MAX_TOTAL_SECONDS:
                call_count = 1 + int(_MIN_ROUND_SECONDS / best[name])
                seconds = _time_calls(work, call_count).seconds
                best[name] = min(best[name], seconds)
                total_seconds[name] += seconds * call_count
    return best


def _measure_peak_megabytes(work: Work) -> float:
    """Return the peak of what Python and NumPy allocate beyond the input."""
    tracemalloc.start()
    work()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes / 1e6


def _format_milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f}" if seconds >= 0.1 else f"{1000 * seconds:.3g}"


def _format_row(case: BenchmarkCase, times: dict[str, float]) -> str:
    peer_names = sorted(case.peers, key=times.__getitem__)
    peers = ", ".join(f"{name} {_format_milliseconds(times[name])}" for name in peer_names)
    ratio_text, target_text = "", f"{case.target:g}, no peer installed"
    if rated_names := [name for name in peer_names if name not in case.shown_only]:
        ratio = times[rated_names[0]] / times["pyeval"]
        ratio_text = f"{ratio:,.2f}" if ratio < 1.1 * case.target else f"{ratio:,.1f}"
        target_text = f"{case.target:g}" if ratio >= case.target else f"{case.target:g}, **missed**"
    peak = "" if case.is_process else f"{_measure_peak_megabytes(case.ours):,.1f}"
    cells = [case.name, _format_milliseconds(times["pyeval"]), peers, ratio_text, target_text, peak]
    return f"| {' | '.join(cells)} |"


def print_benchmarks(cases: Iterable[BenchmarkCase], only: str = "") -> None:
    """Print a Markdown table of the cases whose names contain `only`."""
    print("| Work | pyeval, ms | Peers, ms | Ratio | Target | Peak MB |\n|---|---:|---|---:|---:|---:|")
    for case in cases:
        if only in case.name:
            print(_format_row(case, measure_best_times(case)), flush=True)


def run_module(cases: Iterable[BenchmarkCase], description: str | None) -> None:
    """Parse a benchmark module's command line, and print its table."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", default="", metavar="TEXT", help="run the rows whose name contains TEXT")
    print_benchmarks(cases, parser.parse_args().only)
