"""The streaming reader yields every column of every row, in order."""

import io

import pandas as pd
import pytest

from pyeval.io.options import ReadOptions
from pyeval.io.rows import iter_row_batches


def test_batches_preserve_row_order_and_cell_text():
    content = b'id,Text,note\n007," a,\nb",NA\n\n2,,x\n3,c,\n'
    batches = list(iter_row_batches(io.BytesIO(content), ["text"], ReadOptions(), batch_size=2))
    assert [batch.header for batch in batches] == [["id", "Text", "note"]] * 2
    assert [list(batch.rows) for batch in batches] == [
        [["007", " a,\nb", "NA"], ["2", "", "x"]],
        [["3", "c", ""]],
    ]
    assert batches[0].get_column("text") == [" a,\nb", ""]


def test_header_is_union_of_file_headers(tmp_path):
    (tmp_path / "a.csv").write_text("id,text\n1,a\n")
    pd.DataFrame({"TEXT": ["b", None], "count": [5, 6]}).to_parquet(tmp_path / "b.parquet")
    (tmp_path / "c.jsonl").write_text('{"text": "c"}\n' * 300 + '{"text": "d", "late": [1]}\n')
    batches = list(iter_row_batches(tmp_path, ["text"], ReadOptions()))
    rows = [list(row) for batch in batches for row in batch.rows]
    assert batches[0].header == ["id", "text", "count", "late"]
    assert rows[:3] == [["1", "a", "", ""], ["", "b", "5", ""], ["", "", "6", ""]]
    assert (len(rows), rows[-1]) == (304, ["", "d", "", "[1]"])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'body\nfirst\n\nlast\n""\n\n', ["first", "", "last", ""]),
        (b"id,body\n1,a\n\n,\n2,\n", ["a", "", ""]),
    ],
)
def test_rows_of_empty_cells_are_kept(content, expected):
    [batch] = iter_row_batches(io.BytesIO(content), ["body"], ReadOptions())
    assert batch.get_column("body") == expected
