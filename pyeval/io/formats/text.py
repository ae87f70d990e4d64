"""A text file, optionally compressed with gzip: its lines, and a count of them."""

import codecs
import gzip
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from io import BufferedReader, TextIOWrapper
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pyeval.core.errors import InputError, Parameter
from pyeval.io.progress import report_progress

MAX_LINE_LENGTH = 8_000_000
# Small enough to stay in the processor's cache between the read and the count.
_CHUNK_SIZE = 2**18


class LineSummary(NamedTuple):
    """The number of lines up to the last one that is not blank, and the end of that line."""

    line_count: int
    last_line: str


@dataclass(frozen=True)
class TextFile:
    """A path and the encoding of its text."""

    path: Path
    name: str
    encoding: str
    progress: Callable[[float], None] | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except LookupError as error:
            raise InputError(
                t"{Parameter('encoding')} {self.encoding!r} is not an encoding. Try utf-8, gbk, utf-16 or "
                t"cp1252."
            ) from error

    @cached_property
    def is_compressed(self) -> bool:
        with self.path.open("rb") as file:
            return file.read(2) == b"\x1f\x8b"

    @property
    def scan_arguments(self) -> str:
        """The arguments that DuckDB's readers of text have in common."""
        return f"compression='{'gzip' if self.is_compressed else 'uncompressed'}', hive_partitioning=false"

    @contextmanager
    def _open_bytes(self) -> Iterator[BufferedReader | gzip.GzipFile]:
        try:
            with self.path.open("rb") as file:
                descriptor, size = file.fileno(), max(self.path.stat().st_size, 1)
                with report_progress(self.progress, lambda: os.lseek(descriptor, 0, os.SEEK_CUR) / size):
                    yield gzip.GzipFile(fileobj=file) if self.is_compressed else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.name} is damaged or truncated ({error}). Copy it again.") from error

    @contextmanager
    def open(self) -> Iterator[TextIOWrapper]:
        """Open the file as text without a byte order mark. Decoding errors become `InputError`."""
        try:
            with self._open_bytes() as file:
                text = TextIOWrapper(file, self.encoding, newline="")
                if text.read(1) != "\ufeff":
                    text.seek(0)
                try:
                    yield text
                finally:
                    text.detach()
        except UnicodeError as error:
            raise InputError(
                t"{self.name} is not {self.encoding} text. Name its encoding with {Parameter('encoding')}, "
                t"such as gbk, utf-16 or cp1252, or save it as UTF-8."
            ) from error

    def iter_chunks(self) -> Iterator[str]:
        """Yield the text in pieces of bounded length."""
        with self.open() as text:
            yield from iter(partial(text.read, _CHUNK_SIZE), "")

    def may_contain(self, character: str) -> bool:
        """Return False if `character` is absent. The search stops at a line that may exceed the limit."""
        return any(
            character in chunk or (len(chunk) == _CHUNK_SIZE and "\n" not in chunk)
            for chunk in self.iter_chunks()
        )

    def read_start(self) -> str:
        """Return the first characters after any white space."""
        with self.open() as text:
            return next(filter(None, map(str.lstrip, iter(partial(text.read, 4096), ""))), "")

    def iter_lines(self) -> Iterator[str]:
        """Yield each line with its terminator. Raise `InputError` past `MAX_LINE_LENGTH`."""
        with self.open() as text:
            for line in iter(partial(text.readline, MAX_LINE_LENGTH + 2), ""):
                if len(line) > MAX_LINE_LENGTH and len(line.rstrip("\r\n")) > MAX_LINE_LENGTH:
                    raise InputError(
                        f"{self.name} has a line of more than {MAX_LINE_LENGTH:,} characters, which is the "
                        f"limit. It begins with {line[:40]!r}. Shorten it, or save the table as Parquet."
                    )
                yield line

    def summarize_lines(self) -> LineSummary | None:
        """Count the lines, which also verifies gzip's checksum. Return None if DuckDB cannot read them."""
        if codecs.lookup(self.encoding).name not in ("utf-8", "utf-8-sig"):
            return None
        newline_count = unterminated_length = 0
        previous = last = b""
        with self._open_bytes() as file:
            for chunk in iter(partial(file.read, _CHUNK_SIZE), b""):
                count = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
                newline_count += count
                unterminated_length = 0 if count else unterminated_length + len(chunk)
                if unterminated_length > MAX_LINE_LENGTH // 2:
                    return None
                previous, last = last, chunk
        tail = previous + last
        content = tail.rstrip(b"\r\n")
        last_line = content.rpartition(b"\n")[2].decode(errors="replace")
        return LineSummary(newline_count - tail.count(b"\n", len(content)) + 1, last_line)
