"""The files of one source, open for as many passes as the caller needs."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from pyeval.core.errors import InputError
from pyeval.io.columns import Column
from pyeval.io.formats.detection import open_table
from pyeval.io.options import ReadOptions
from pyeval.io.paths import find_files
from pyeval.io.table import EmptyFileError, Table, TableRequest

type FileSource = str | os.PathLike[str] | BinaryIO | io.BufferedIOBase

STREAM_NAME = "<stream>"
FRAME_NAME = "<frame>"


@dataclass(frozen=True)
class FileSet:
    """Files by the names that messages and results use, and a directory for temporary files."""

    paths: dict[str, Path]
    options: ReadOptions
    temp_directory: Path

    @property
    def name(self) -> str:
        """The files, as a message names them."""
        return next(iter(self.paths)) + (f" and {len(self.paths) - 1:,} more" if len(self.paths) > 1 else "")

    def read_header(self, columns: Sequence[Column]) -> Sequence[str]:
        """Return the first file's column names. The header is the row that names `columns`."""
        return next(self.iter_tables(columns)).header

    def iter_tables(
        self, columns: Sequence[Column], *, keeps_empty_rows: bool = False, needs_all_columns: bool = False
    ) -> Iterator[Table]:
        """Open each file that is not empty. Raise `InputError` if one lacks a column, or if all are empty."""
        table = None
        for name, path in self.paths.items():
            try:
                table = open_table(
                    TableRequest(path, name, columns, self.options, keeps_empty_rows, needs_all_columns)
                )
            except EmptyFileError:
                continue
            yield table
        if table is None:
            raise InputError(f"The input, {self.name}, is empty. Give a file with rows of data.")


@contextmanager
def open_files(source: FileSource, options: ReadOptions) -> Iterator[FileSet]:
    """Open a path, a directory, a glob or a binary stream. Temporary files are deleted on exit."""
    with tempfile.TemporaryDirectory(prefix="pyeval-", dir=options.temp_directory) as name:
        temp_directory = Path(name)
        yield FileSet(_resolve_paths(source, temp_directory), options, temp_directory)


def _resolve_paths(source: FileSource, temp_directory: Path) -> dict[str, Path]:
    if not isinstance(source, str | os.PathLike):
        # A stream can be read only once.
        with (temp_directory / "stream").open("wb") as copy:
            shutil.copyfileobj(source, copy)
        return {STREAM_NAME: temp_directory / "stream"}
    paths = find_files(source)
    if not paths:
        raise InputError(
            f"There is no file at {os.fspath(source)!r}. Check the path and the working directory."
        )
    for path in paths:
        if len(paths) == 1 and path.exists() and not path.is_file():
            with path.open("rb") as pipe:
                return _resolve_paths(pipe, temp_directory)
        if not path.is_file() or not os.access(path, os.R_OK):
            raise InputError(
                f"{_format_path(path)} is not a readable file. Check its permissions, or its target if it is "
                "a link."
            )
    return {_format_path(path): path for path in paths}


def _format_path(path: Path) -> str:
    """Return a path as valid Unicode, with an escape for each byte that is not UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")
