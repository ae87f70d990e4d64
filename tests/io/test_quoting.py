"""Quotes never merge rows, and each common quoting convention is read."""

import csv
import io

import pytest

from pyeval import InputError
from tests.io.helpers import count_pairs


def build_stray_quotes(row_count, separator):
    """Return a file whose unused column opens a quote in row 10 and closes it in row 500."""
    rows = [["plain", str(index % 2), str(index % 2)] for index in range(row_count)]
    rows[10][0], rows[500][0], rows[100][1] = '"so good', 'a screen of 15"', ""
    return "".join(separator.join(row) + "\n" for row in [["text", "truth", "pred"], *rows])


@pytest.mark.parametrize(("row_count", "separator"), [(1000, "\t"), (1000, ","), (250_000, "\t")])
def test_stray_quotes_are_refused_until_option_decides(row_count, separator):
    content = build_stray_quotes(row_count, separator)
    with pytest.raises(InputError, match=r"makes 491 rows one.*quoted=False.*quoted=True"):
        count_pairs(content, na="omit", exact_labels=True)
    assert count_pairs(content, na="omit", quoted=False).total() == row_count - 1
    assert count_pairs(content, quoted=True).total() == row_count - 490


@pytest.mark.parametrize("cell", ['"Great" he said', '"unclosed', 'a "b" c'])
def test_unquoted_tsv_keeps_every_row(cell):
    assert count_pairs(f"truth\ttext\tpred\n1\t{cell}\t0\n0\tplain\t0\n") == {(1, 0): 1, (0, 0): 1}


def test_large_csv_with_multiline_cells_is_read():
    text = io.StringIO()
    bodies = ['Dear Sir,\n\n"a", b, c\n' + "word " * 90, "Hi, Bob\nThanks, Al", "1,0\n" * 2 + "x"]
    rows = [[index % 2, bodies[index % 3], index % 2] for index in range(54_000)]
    csv.writer(text).writerows([["truth", "body", "pred"], *rows])
    assert len(text.getvalue()) > 8_000_000
    assert count_pairs(text.getvalue()) == {(0, 0): 27_000, (1, 1): 27_000}


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
def test_write_table_defaults_are_read(separator):
    rows = [
        ['"truth"', '"note"', '"pred"'],
        ['"1"', '"a b"', r'"say \"hi\" now"', '"c"'],
        ['"7"', '"c"', "NA", '"c"'],
    ]
    assert count_pairs("".join(separator.join(row) + "\n" for row in rows)) == {
        ("a b", "c"): 1,
        ("c", "c"): 1,
    }


def test_unquoted_row_names_are_read_only_if_unambiguous():
    assert count_pairs("truth\tpred\n1\ta\ta\n2\ta\tb\n") == {("a", "a"): 1, ("a", "b"): 1}
    for content in ("id\ttruth\tpred\n1\ta\ta\tb\n2\tb\ta\tb\n", "truth\tpred\na\ta\tx\na\tb\ty\n"):
        with pytest.raises(InputError, match="as many cells as the header"):
            count_pairs(content)


@pytest.mark.parametrize("title", ["", "Title\n"])
def test_spaces_around_quoted_cells_are_ignored(title):
    assert count_pairs(title + 'truth,pred\n"a" ,  "a, b"\na, "a"\n') == {("a", "a, b"): 1, ("a", "a"): 1}
