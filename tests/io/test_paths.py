"""Directories and globs give each data file once."""

import errno
import os
import sys
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pyeval import InputError, evaluate
from tests.io.helpers import count_pairs

CONTENT = "truth,pred\n1,0\n0,0\n"


def write_files(directory, *names, content=CONTENT):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(content)


@pytest.mark.parametrize("pattern", ["", "**/*"])
def test_links_and_backups_are_not_counted(tmp_path, pattern):
    write_files(tmp_path, "r2/a.csv", "r2/a.csv~", "r2/a.csv.bak", "r2/~$a.xlsx", ".hidden/a.csv")
    (tmp_path / "latest").symlink_to("r2")
    (tmp_path / "b.csv").symlink_to("r2/a.csv")
    assert dict(evaluate(tmp_path / pattern, "truth", "pred").files) == {"a.csv": 2}


def test_underscore_directories_and_link_cycles_are_skipped(tmp_path):
    write_files(tmp_path, "a/_2024.csv", "_old/a.csv", "_SUCCESS")
    (tmp_path / "a/up").symlink_to("..")
    assert count_pairs(tmp_path).total() == 2


@pytest.mark.parametrize("pattern", ["", "*/*.csv", "**/*.csv"])
def test_unreadable_subdirectory_raises(tmp_path, monkeypatch, pattern):
    write_files(tmp_path, "open/a.csv", "locked/a.csv")
    scandir = os.scandir

    # Permissions do not bind the superuser, who runs the tests in a container.
    def deny_locked(path):
        if "locked" in str(path):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deny_locked)
    with pytest.raises(InputError, match=r"Cannot list the directory .*locked"):
        count_pairs(tmp_path / pattern)


def test_broken_link_raises(tmp_path):
    write_files(tmp_path, "a.csv")
    (tmp_path / "b.csv").symlink_to("absent.csv")
    with pytest.raises(InputError, match=r"b\.csv is not a readable file"):
        count_pairs(tmp_path)


def test_result_lists_each_file_with_its_row_count(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, "a.csv")
    write_files(tmp_path, "b.csv", content="truth,pred\n1,1\n,\n\n0,\n1,1\n")
    write_files(tmp_path, "c.csv", content="")
    write_files(tmp_path, "d.csv", content="truth,pred\n")
    write_files(tmp_path, "e.json", content="[]")
    pd.DataFrame().to_parquet("f.parquet")
    result = evaluate(".", "truth", "pred", na="omit")
    assert dict(result.files) == {"a.csv": 2, "b.csv": 3, "c.csv": 0, "d.csv": 0, "e.json": 0, "f.parquet": 0}
    assert (result.confusion.n, result.confusion.n_omitted) == (4, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems do not allow these names")
@pytest.mark.parametrize("name", ["a\\b[1].csv", os.fsdecode(b"caf\xe9.csv"), "it's?.csv"])
def test_unusual_file_name_reads_that_file(tmp_path, name):
    write_files(tmp_path, name)
    write_files(tmp_path, "a/b[1].csv", "a/b1.csv", "it's1.csv", content="truth,pred\n7,7\n")
    result = evaluate(tmp_path / name, "truth", "pred")
    assert result.confusion.levels == (0, 1)
    assert all(name.encode() for name, _ in result.files)


def test_many_layouts_are_all_read(tmp_path):
    for width in range(30):
        write_files(tmp_path, f"{width}.csv", content="x," * width + "truth,pred\n" + "0," * width + "1,0\n")
    assert count_pairs(tmp_path) == {(1, 0): 30}


def test_innermost_partition_directory_takes_precedence(tmp_path):
    frame = pd.DataFrame({"y": [1, 0, 1], "g": ["a/b", "c", None]})
    frame.to_parquet(tmp_path / "g=outer" / "t", partition_cols=["g"])
    assert evaluate(tmp_path / "g=outer" / "t", "y", "y", by="g").groups == ("a/b", "c", None)


def test_decimal_scales_of_different_files_are_not_rounded(tmp_path):
    for name, scale, labels, scores in (("a", 0, [0, 1], ["0", "1"]), ("b", 18, [0, 1], ["0.6", "0.7"])):
        column = pa.array(map(Decimal, scores), pa.decimal128(38, scale))
        pq.write_table(pa.table({"y": labels, "s": column}), tmp_path / name)
    assert evaluate(tmp_path, "y", scores="s").prediction.auc == 1


def test_bad_number_is_located_among_files(tmp_path):
    write_files(tmp_path, "a.csv", "c.csv", content="y,s\n1,0.5\n0,0.1\n")
    write_files(tmp_path, "b.csv", content="Title\ny,s\n1,0.5\n0,0.1\n1,high\n")
    with pytest.raises(InputError, match=r"'high' in data row 3 of \S*b\.csv"):
        evaluate(tmp_path, "y", scores="s")
