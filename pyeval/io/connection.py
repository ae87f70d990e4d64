"""A private DuckDB connection, whose errors become Python's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
lazy import resource

import duckdb

from pyeval.core.errors import InputError
from pyeval.core.threads import get_thread_count


@contextmanager
def connect(temp_directory: Path, tracks_progress: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open an in-memory database that spills to `temp_directory`."""
    config: dict[str, str | bool | int | float | list[str]] = {
        "temp_directory": str(temp_directory / "spill"),
        "autoinstall_known_extensions": False,
        "threads": get_thread_count(),
    }
    # DuckDB knows the limits of a container but not `ulimit -v`, under which it would fail and not spill.
    if (
        sys.platform != "win32"
        and (limit := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY
    ):
        config["memory_limit"] = f"{limit // 5}B"
    try:
        with duckdb.connect(config=config) as connection:
            connection.execute(
                f"SET enable_progress_bar_print=false; SET enable_progress_bar={tracks_progress}"
            )
            yield connection
    except duckdb.OutOfMemoryException as error:
        raise MemoryError(str(error).partition("\n")[0]) from error
    except duckdb.Error as error:
        # The first pass verifies the rows, and falls back on the readers that name the cause.
        cause = str(error).partition("\n")[0][:300]
        raise InputError(
            f"The input is damaged, or changed while it was read ({cause}). Export it again."
        ) from error
    except RuntimeError as error:
        # DuckDB turns Ctrl-C into an error of its own.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from error
        raise
