"""Arrays in an anonymous temporary file.

The file has no name, so no other user can open it, and the operating system reclaims it however the process
ends. It is read and written with system calls: mapped pages would count as the process's memory.
"""

import errno
import os
import tempfile
import threading
import weakref
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from pyeval.core.arrays import Array
from pyeval.core.errors import InputError, Parameter

# Arrays of equal length, by name.
type Columns = dict[str, Array]
# An offset and a size, in bytes.
type Extent = tuple[int, int]

MAX_SCORES = 2_000_000
# Reusing a smaller extent would cost more in system calls than it saves.
_MIN_REUSED_SIZE = 1 << 14


@dataclass(frozen=True)
class Workspace:
    """The resources of a computation that does not fit in memory."""

    # The most rows that one task holds in memory.
    max_scores: int = MAX_SCORES
    # None is the system's temporary directory.
    directory: str | None = None
    progress: Callable[[float], None] | None = None

    def get_batch_size(self, column_count: int) -> int:
        """Return the rows in a batch. Rows with more than a score and a class need an index sort."""
        return max(self.max_scores // (1 if column_count <= 2 else max(column_count, 6)), 1)

    def track[Item](self, items: Iterable[Item], count: int) -> Iterator[Item]:
        """Yield `items`, of which there are at most `count`, and report the progress of that pass."""
        if self.progress is None or count < 2:
            yield from items
            return
        try:
            for index, item in enumerate(items):
                self.progress(min(index, count - 1) / count)
                yield item
        finally:
            self.progress(1)

    def __reduce__(self) -> tuple[object, ...]:
        # The directory and the callback belong to this process.
        return Workspace, (self.max_scores,)

    def silence(self) -> Workspace:
        """Return the workspace without progress reports, for a step of a larger pass."""
        return replace(self, progress=None)


def check_temp_directory(directory: object) -> str | None:
    """Return the absolute path of `temp_directory`. Raise `InputError` unless it is a directory."""
    if directory is None:
        return None
    if not isinstance(directory, str | os.PathLike) or not os.path.isdir(directory):
        raise InputError(
            t"{Parameter('temp_directory', directory)} is not a directory. Name one that exists."
        )
    return os.path.abspath(directory)


class SpillFile:
    """A temporary file that threads share. It is deleted with the last array that refers to it."""

    def __init__(self, workspace: Workspace) -> None:
        self._directory = workspace.directory or tempfile.gettempdir()
        with self._translate_errors():
            self._file = tempfile.TemporaryFile(prefix="pyeval-", dir=self._directory, buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        self._size = 0
        self._free_extents: list[Extent] = []

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
            remedy = "Free some space, or name" if is_full else "Name"
            raise InputError(
                t"Cannot write temporary files in {self._directory}: {error.strerror}. {remedy} another "
                t"directory with {Parameter('temp_directory')}."
            ) from error

    def write(self, array: Array) -> SpilledArray:
        """Store a one-dimensional array, in released space if there is any."""
        data = memoryview(np.ascontiguousarray(array).view(np.uint8))
        extents = []
        with self._lock, self._translate_errors():
            while data:
                offset, size = self._free_extents.pop() if self._free_extents else (self._size, len(data))
                self._file.seek(offset)
                written_size = self._file.write(data[:size])
                self._size = max(self._size, offset + written_size)
                if written_size < size and offset + size <= self._size:
                    self._free_extents.append((offset + written_size, size - written_size))
                extents.append((offset, written_size))
                data = data[written_size:]
        return SpilledArray(self, array.dtype, extents)

    def write_columns(self, columns: Columns) -> dict[str, SpilledArray]:
        """Store each of `columns`."""
        return {name: self.write(array) for name, array in columns.items()}

    def read_extents(self, extents: Iterable[Extent], output: Array) -> None:
        """Fill the contiguous array `output` from consecutive `extents`."""
        data = memoryview(output.view(np.uint8))
        with self._lock:
            for offset, size in extents:
                self._file.seek(offset)
                while size:
                    if not (read_size := self._file.readinto(data[:size])):
                        raise OSError(f"A temporary file in {self._directory} was truncated.")
                    data, size = data[read_size:], size - read_size

    def release_extents(self, extents: Iterable[Extent]) -> None:
        """Let later writes overwrite `extents`."""
        with self._lock:
            self._free_extents += (extent for extent in extents if extent[1] >= _MIN_REUSED_SIZE)


class SpilledArray:
    """A one-dimensional array in a `SpillFile`."""

    __slots__ = ("_extents", "_starts", "dtype", "file")

    def __init__(self, file: SpillFile, dtype: np.dtype, extents: list[Extent]) -> None:
        self.file, self.dtype, self._extents = file, dtype, extents
        self._starts = list(accumulate((size for _, size in extents), initial=0))

    def __len__(self) -> int:
        return self._starts[-1] // self.dtype.itemsize

    def find_extents(self, start: int, stop: int) -> Iterator[Extent]:
        """Yield the extents that hold the elements from `start` to `stop`."""
        position, end = start * self.dtype.itemsize, stop * self.dtype.itemsize
        index = bisect_right(self._starts, position) - 1
        while position < end:
            size = min(end, self._starts[index + 1]) - position
            yield self._extents[index][0] + position - self._starts[index], size
            position, index = position + size, index + 1

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        """Return the elements from `start` to `stop` as a new array."""
        stop = len(self) if stop is None else stop
        output = np.empty(stop - start, self.dtype)
        self.file.read_extents(self.find_extents(start, stop), output)
        return output


def read_columns(arrays: Mapping[str, SpilledArray], start: int = 0, stop: int | None = None) -> Columns:
    """Return the rows from `start` to `stop` of stored columns."""
    return {name: array.read(start, stop) for name, array in arrays.items()}


def concatenate_batches(batches: list[Columns]) -> Columns:
    """Return the rows of `batches`, which have the same columns, in sequence."""
    if len(batches) == 1:
        return batches[0]
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}
