"""Run independent NumPy work in threads, within the user's limits.

Callers split their work by the size of the input and never by the thread count, or else combine exact
integers, so that no result depends on the machine.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar, copy_context
from itertools import chain
lazy from concurrent.futures import ThreadPoolExecutor

from pyeval.core.arrays import BLOCK_SIZE, iter_blocks

# From this many rows, a pass over an array outweighs starting threads.
MIN_PARALLEL_ROWS = 1 << 19
# Rows per task of `map_chunks`. Shorter operations would make the threads queue for the GIL.
CHUNK_SIZE = 4 * BLOCK_SIZE
# The work is bound by memory bandwidth, and each thread holds its own temporary arrays.
_MAX_THREAD_COUNT = 8

_is_in_worker = ContextVar("is_in_worker", default=False)


def get_thread_count() -> int:
    """Return the number of threads to use, which is 1 inside a task of `map_in_threads`.

    `os.process_cpu_count` follows the CPU affinity and `PYTHON_CPU_COUNT`. joblib and Dask set
    `OMP_NUM_THREADS` in their worker processes.
    """
    # An executor refuses tasks once the main thread has ended, although other threads may go on.
    if _is_in_worker.get() or not threading.main_thread().is_alive():
        return 1
    # OpenMP allows a list, with one count for each level of nesting.
    requested = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    limit = int(requested) if requested.isdecimal() else 0
    return min(os.process_cpu_count() or 1, limit or _MAX_THREAD_COUNT, _MAX_THREAD_COUNT)


def map_in_threads[Item, Result](
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    is_parallel: bool = True,
    max_thread_count: int = _MAX_THREAD_COUNT,
) -> Iterator[Result]:
    """Yield `function` of each item, in order, with at most one task a thread submitted ahead.

    `items` is read in the calling thread. Pass `is_parallel=False` for work of under a millisecond or so,
    and `max_thread_count` to bound the memory of large tasks.
    """
    thread_count = min(get_thread_count(), max_thread_count) if is_parallel else 1
    if thread_count == 1:
        yield from map(function, items)
        return
    # The context holds `np.errstate`, which a new thread would not inherit.
    context = copy_context()
    context.run(_is_in_worker.set, True)
    with ThreadPoolExecutor(thread_count) as executor:
        yield from executor.map(
            lambda item: context.copy().run(function, item), items, buffersize=thread_count
        )


def map_chunks[Result](function: Callable[[slice], Result], length: int) -> list[Result]:
    """Return `function` of each slice of `CHUNK_SIZE` rows, in order. Threads share a long array's slices."""
    if length <= CHUNK_SIZE:
        return [function(slice(0, length))]
    chunks = list(iter_blocks(length, CHUNK_SIZE))
    # One task a thread, since handing over a task costs as much as a pass over a chunk.
    task_count = get_thread_count() if length >= MIN_PARALLEL_ROWS else 1
    tasks = (chunks[block] for block in iter_blocks(len(chunks), -(-len(chunks) // task_count)))
    results = map_in_threads(lambda task: list(map(function, task)), tasks, is_parallel=task_count > 1)
    return list(chain.from_iterable(results))
