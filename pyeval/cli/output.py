"""Write results without replacing an input, leaving a partial file, or giving a spreadsheet a formula."""

import csv
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

import click

from pyeval.core.errors import InputError
from pyeval.io.atomic_file import replace_atomically, validate_writable
from pyeval.io.paths import find_files

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def check_output(output: str | os.PathLike[str], *sources: object) -> None:
    """Raise `InputError`, before any work is done, if `output` is not writable or is one of the `sources`."""
    if str(output) == "-":
        _validate_stdout()
        return
    validate_writable(output)
    if os.path.isfile(output):
        # Every command that has --reference-file reads that file too.
        if context := click.get_current_context(silent=True):
            sources = (*sources, context.params.get("reference_source"))
        output_status = os.stat(output)
        if any(
            os.path.samestat(output_status, status) for source in sources for status in _stat_files(source)
        ):
            raise InputError(f"The output {output} is an input, and would be replaced. Choose another name.")


def _stat_files(source: object) -> Iterator[os.stat_result]:
    if isinstance(source, str | os.PathLike):
        yield from (path.stat() for path in find_files(source) if path.exists())
    elif source is not None:
        # The shell may have opened the output as standard input.
        with suppress(OSError):
            yield os.fstat(0)


def _validate_stdout() -> None:
    if sys.stdout is None:
        raise InputError("Standard output is closed. Open it, or name an output file with -o.")


@contextmanager
def open_output(output: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open `output` for bytes. A file is replaced only if the block succeeds, and `-` is standard output."""
    if str(output) != "-":
        with replace_atomically(output) as temp_path, temp_path.open("wb") as file:
            yield file
        return
    _validate_stdout()
    sys.stdout.flush()
    stream = sys.stdout.buffer
    if isinstance(getattr(stream, "raw", stream), io.RawIOBase):
        # Under PYTHONUNBUFFERED, `stream` is raw and ignores a short write. A buffered writer raises.
        with open(stream.fileno(), "wb", closefd=False) as file:
            yield file
    else:
        yield stream


def write_output(output: str | os.PathLike[str], content: str | bytes) -> None:
    """Write `content` as `open_output` does. Text is UTF-8 in every locale."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if str(output) == "-":
        with open_output(output) as file:
            file.write(data)
    else:
        with replace_atomically(output) as temp_path:
            temp_path.write_bytes(data)


def format_spreadsheet_csv(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV text whose cells have passed through `escape_formula`.

    >>> print(format_spreadsheet_csv(["class", "kappa"], [["=1+1", -0.5], ["b", float("nan")]]), end="")
    class,kappa
    '=1+1,-0.5
    b,
    """
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(escape_formula, row) for row in [header, *rows])
    return text.getvalue()


def escape_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would run as a formula. NaN becomes None."""
    if isinstance(cell, str):
        return "'" + cell if _FORMULA.match(cell) else cell
    return None if cell != cell else cell
