"""The temporary files of a large evaluation: where they go, who can read them, and when they are deleted."""

import errno
import gc
import os
import signal
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest

from pyeval import InputError, evaluate
from pyeval.core.paged_array import PagedArray
from pyeval.core.spill_file import SpillFile, Workspace

_INTERRUPTED_COMMAND = """
import os, sys, time
from pyeval.cli.group import main
from pyeval.core import external_sort

def store_block(*_):
    os.kill(os.getpid(), int(sys.argv[1]))
    time.sleep(0.2)
    return original(*_)

original, external_sort._store_block = external_sort._store_block, store_block
main(sys.argv[2:])
"""


@pytest.fixture
def path(tmp_path):
    rng = np.random.default_rng(0)
    pd.DataFrame({"y": rng.random(5000) < 0.3, "p": rng.random(5000)}).to_csv(tmp_path / "rows.csv")
    return tmp_path / "rows.csv"


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "temp").mkdir()
    return tmp_path / "temp"


@pytest.fixture
def opened_files(monkeypatch):
    files, open_file = [], tempfile.TemporaryFile

    def record_file(**options):
        files.append((open_file(**options), options["dir"]))
        return files[-1][0]

    monkeypatch.setattr(tempfile, "TemporaryFile", record_file)
    return files


@pytest.mark.skipif(sys.platform == "win32", reason="Windows names its temporary files")
def test_files_are_private_unnamed_and_closed_with_the_result(path, directory, opened_files):
    result = evaluate(path, "y", scores="p", max_scores=1000, temp_directory=directory)
    assert 0.4 < result.prediction.auc < 0.6
    [(file, file_directory)] = opened_files
    status = os.fstat(file.fileno())
    assert (file_directory, status.st_nlink, status.st_mode & 0o077) == (str(directory), 0, 0)
    assert list(directory.iterdir()) == []
    del result
    gc.collect()
    assert file.closed


def test_invalid_temp_directory_raises(path, directory):
    with pytest.raises(InputError, match=r"temp_directory=.*is not a directory"):
        evaluate(path, "y", scores="p", temp_directory=directory / "absent")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_disk_raises_input_error(path, directory, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: open("/dev/full", "r+b", buffering=0))  # noqa: SIM115
    with pytest.raises(InputError, match=f"{os.strerror(errno.ENOSPC)}. Free some space.*temp_directory="):
        evaluate(path, "y", scores="p", max_scores=1000, temp_directory=directory)
    assert list(directory.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(("number", "exit_code"), [(signal.SIGINT, 1), (signal.SIGTERM, 143)])
def test_signal_stops_the_sort_and_leaves_no_file(path, directory, number, exit_code):
    options = ["--scores", "p", "--max-scores", "100", "--temp-directory", directory, "--format", "json"]
    process = subprocess.run(
        [
            sys.executable,
            "-c",
            _INTERRUPTED_COMMAND,
            str(number),
            "report",
            path,
            "--reference",
            "y",
            *options,
        ],
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (process.returncode, process.stdout, list(directory.iterdir())) == (exit_code, "", [])


def test_progress_covers_the_sort(path):
    fractions = []
    evaluate(path, "y", scores="p", max_scores=1000, progress=fractions.append)
    assert fractions[-6:] == [0, 0.2, 0.4, 0.6, 0.8, 1]


def test_results_do_not_depend_on_the_thread_count(path, monkeypatch):
    results = []
    for count in ("1", "2"):
        monkeypatch.setenv("OMP_NUM_THREADS", count)
        results.append(evaluate(path, "y", scores="p", max_scores=1000).to_dict())
    assert results[0] == results[1]


def test_released_space_is_reused():
    file, values = SpillFile(Workspace()), np.arange(20_000)
    first = file.write(values)
    file.release_extents([*first.find_extents(0, 5000), *first.find_extents(10_000, 15_000)])
    second = file.write(-values[:12_000])
    assert second.read().tolist() == (-values[:12_000]).tolist()
    assert second.read(4990, 10_010).tolist() == (-values[4990:10_010]).tolist()
    assert first.read(5000, 10_000).tolist() == values[5000:10_000].tolist()
    assert max(offset + size for offset, size in second.find_extents(0, 12_000)) == 22_000 * values.itemsize


def test_paged_array_matches_numpy():
    rng = np.random.default_rng(0)
    values = np.sort(rng.integers(0, 30_000, 200_000))[::-1]
    starts = np.arange(0, len(values), 1000)
    paged = PagedArray(lambda start, stop: values[start:stop], range(len(values)), starts, values[starts])
    keys, indexes = rng.integers(-5, 30_005, (2, 200)), rng.integers(-70_000, 70_000, 300)
    for view in (slice(None, None, -1), slice(150_500, 999, -1)):
        actual, expected = paged[view], values[view]
        for side in ("left", "right"):
            assert actual.searchsorted(keys, side).tolist() == expected.searchsorted(keys, side).tolist()
        for key in (indexes, -1, slice(5, 900), slice(None, None, 7001)):
            assert actual[key].tolist() == expected[key].tolist()
        assert (2 * actual).tolist() == (2 * expected).tolist()
