"""Report the progress of a pass from a background thread."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_POLL_INTERVAL_SECONDS = 0.1


@contextmanager
def report_progress(
    callback: Callable[[float], None] | None, get_fraction: Callable[[], float]
) -> Iterator[None]:
    """Call `callback` with `get_fraction()` at intervals while the block runs, and with 1 when it ends."""
    if callback is None:
        yield
        return
    finished = threading.Event()

    def poll() -> None:
        while not finished.wait(_POLL_INTERVAL_SECONDS):
            callback(get_fraction())

    thread = threading.Thread(target=poll, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        callback(1)
