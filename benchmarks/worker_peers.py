"""rapidstats and scors as peers, in the Python that `PYEVAL_PEER_PYTHON` names. See peer_worker.py."""

import atexit
import os
import pickle
import subprocess
from functools import cache
from pathlib import Path

from benchmarks.runner import RemoteWork, Timing

PEER_PYTHON = os.environ.get("PYEVAL_PEER_PYTHON")


@cache
def _start_worker() -> subprocess.Popen[bytes]:
    # -I keeps this Python's modules out of the worker. It exits when its standard input closes.
    command = [PEER_PYTHON, "-I", Path(__file__).with_name("peer_worker.py")]
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(worker.communicate)
    return worker


def build_worker_peer(package: str, task: str, *arguments: object) -> dict[str, RemoteWork]:
    """Return the package as a peer, or no peer without its Python. Sending `arguments` is not timed."""
    if not PEER_PYTHON:
        return {}
    unsent = [arguments]

    def time_calls(call_count: int) -> Timing:
        worker = _start_worker()
        pickle.dump(((package, task), unsent.pop() if unsent else None, call_count), worker.stdin)
        worker.stdin.flush()
        return Timing(*pickle.load(worker.stdout))

    return {package: RemoteWork(time_calls)}
