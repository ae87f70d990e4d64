"""Expand a path, a directory or a glob into files."""

import glob
import os
import re
from collections.abc import Iterator
from pathlib import Path

from pyeval.core.errors import InputError

# Beside these directories of Delta Lake, Hudi and Spark are rows that are deleted, repeated or unfinished.
_TRANSACTION_DIRECTORIES = ("_delta_log", ".hoodie", "_spark_metadata", "_temporary")
_BACKUP_NAME = re.compile(r".*(~|\.(bak|backup|old|orig|swp|tmp))|~\$.*|#.*#", re.IGNORECASE | re.DOTALL)


def find_files(source: str | os.PathLike[str]) -> list[Path]:
    """Return the file at a path, the data files of a directory, or the files that match a glob.

    Each file is listed once, however many symbolic links lead to it.
    """
    pattern = os.path.expanduser(source)
    if os.path.isdir(pattern):
        paths = list(_walk_directory(Path(pattern), set()))
    elif os.path.exists(pattern):
        return [Path(pattern)]
    else:
        paths = _expand_glob(pattern)
    # Of several paths to a file, the one without links has the partition directories.
    by_target: dict[str, Path] = {}
    for path in sorted(paths):
        target = os.path.realpath(path)
        if target not in by_target or target == os.path.abspath(path):
            by_target[target] = path
    return sorted(by_target.values())


def _list_directory(directory: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            return sorted(entries, key=lambda entry: (entry.is_symlink(), entry.name))
    except OSError as error:
        raise InputError(
            f"Cannot list the directory {directory} ({error.strerror}), so its rows would be lost."
        ) from error


def _walk_directory(directory: Path, visited: set[str]) -> Iterator[Path]:
    if (target := os.path.realpath(directory)) in visited:
        return
    visited.add(target)
    for entry in _list_directory(directory):
        name = entry.name
        if name in _TRANSACTION_DIRECTORIES:
            raise InputError(
                f"The directory {directory} holds {name}, so its files may hold deleted or unfinished rows. "
                "Open it with the engine that wrote it, or export the rows to another directory."
            )
        if name.startswith(".") or _BACKUP_NAME.fullmatch(name):
            continue
        # Spark and Dask write markers such as _SUCCESS and _metadata. _2024.csv and _day=1 are data.
        if entry.is_dir():
            if not name.startswith("_") or "=" in name:
                yield from _walk_directory(Path(entry.path), visited)
        elif not name.startswith("_") or "." in name:
            yield Path(entry.path)


def _expand_glob(pattern: str) -> list[Path]:
    # `glob` skips a directory that it cannot list.
    for part in (Path(pattern), *Path(pattern).parents):
        if glob.has_magic(part.name):
            searched = part if part.name == "**" else part.parent
            for directory in glob.glob(os.path.join(searched, ""), recursive=True):
                _list_directory(directory)
    matches = [Path(match) for match in glob.glob(pattern, recursive=True) if not os.path.isdir(match)]
    return [path for path in matches if not _BACKUP_NAME.fullmatch(path.name)] or matches
