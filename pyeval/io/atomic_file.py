"""Write a file completely or not at all."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyeval.core.errors import InputError


def validate_writable(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` if `replace_atomically` could not write `path`, or if the file is read-only."""
    target = Path(path if _is_special_file(path) else os.path.realpath(path))
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"Cannot write {path}. Name a file in a directory that exists.")
    # A rename ignores the permissions of the file that it replaces.
    if target.exists() and not (os.access(target, os.W_OK) and stat.S_IMODE(target.stat().st_mode) & 0o222):
        raise InputError(f"Cannot write {path}: the file is read-only. Choose another name.")
    if not _is_special_file(path):
        try:
            tempfile.TemporaryFile(dir=target.parent).close()
        except OSError as error:
            raise InputError(f"Cannot write {path} ({error.strerror}). Choose another directory.") from error


def _is_special_file(path: str | os.PathLike[str]) -> bool:
    return os.path.exists(path) and not os.path.isfile(path)


@contextmanager
def replace_atomically(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds. A device is yielded as is."""
    if _is_special_file(path):
        yield Path(path)
        return
    validate_writable(path)
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".pyeval-") as temp_directory:
        temp_path = Path(temp_directory, target.name)
        yield temp_path
        if target.exists():
            shutil.copymode(target, temp_path)
        temp_path.replace(target)
