"""Variants of a file give the clean file's rows, or an error that names the cause."""

import gzip
import json
import signal
import threading
from itertools import permutations

import openpyxl
import pandas as pd
import pytest

from pyeval import evaluate
from pyeval.core.errors import InputError
from pyeval.io.connection import connect
from pyeval.io.corpus import read_labelled_texts
from pyeval.io.options import ReadOptions
from tests.io.helpers import evaluate_content, to_stream, write_workbook

CLEAN = "id,text,label\n1,fine,好\n2,not so,坏\n3,café,好\n"
TEXTS, LABELS = ("fine", "not so", "café"), ("好", "坏", "好")
RECORDS = [{"text": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
JSON_LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def read_corpus(source, na="raise", **options):
    return read_labelled_texts(to_stream(source), "text", "label", ReadOptions(**options), na)


def read_labels(*cells, **options):
    return read_corpus("text,label\n" + "".join(f"t,{cell}\n" for cell in cells), **options).labels


VARIANTS = {
    "clean": CLEAN,
    "bom": "\ufeff" + CLEAN,
    "bom before a requested column": '\ufeff"text",label\nfine,好\nnot so,坏\ncafé,好\n',
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no final line end": CLEAN.rstrip(),
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "write.csv": '"","text","label"\n"1","fine","好"\n"2","not so","坏"\n"3","café","好"\n',
    "title": "Results; of, May\n\n" + CLEAN,
    "title that names a column": "label,,\n,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n2", "\n\n,,\n   \n , ,\n,\n2") + '"","",""\n\n',
    "header case and spaces": CLEAN.replace("text,label", " TEXT, Label "),
    "line break in the header": CLEAN.replace("id", '"row\nid"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces around a label": CLEAN.replace("坏", " 坏\u3000"),
    "a row that starts like a comment": CLEAN.replace("\n2", "\n#2"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip with a title": gzip.compress(("Title\n" + CLEAN).encode()),
    "json lines": JSON_LINES,
    "json lines with a bom": "\ufeff" + JSON_LINES,
    "json lines in gzip": gzip.compress(JSON_LINES.encode()),
    "json array": json.dumps(RECORDS, indent=1),
    "parquet": pd.DataFrame(RECORDS).to_parquet(),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_gives_clean_rows(variant):
    result = read_corpus(VARIANTS[variant])
    assert (result.texts, result.labels, result.omitted_count) == (TEXTS, LABELS, 0)
    # `evaluate` reads through DuckDB where it can, and must agree with the row reader.
    grouped = evaluate_content(VARIANTS[variant], "label", "label", by="text")
    assert (grouped.groups, grouped.confusion.table.values.tolist()) == (
        ("café", "fine", "not so"),
        [[1, 0], [0, 2]],
    )


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
@pytest.mark.parametrize("text", [CLEAN, JSON_LINES])
def test_other_encoding_requires_option(text, encoding):
    with pytest.raises(InputError, match=r"not utf-8 text.*encoding="):
        read_corpus(text.encode(encoding))
    assert read_corpus(text.encode(encoding), encoding=encoding).labels == LABELS


def test_late_invalid_byte_error_names_encoding():
    with pytest.raises(InputError, match="encoding="):
        read_corpus(b"text,label\n" + b"a,b\n" * 50_000 + "a,好\n".encode("gbk"))


def test_quoted_cells_keep_separators_quotes_and_line_breaks():
    assert read_corpus('text,label\n"a,\n\n""b""",x\n5" disk,y\n').texts == ('a,\n\n"b"', '5" disk')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("text,label\n", "No row holds"),
        ("Title\nid,body,label\n1,a,b\n", "no column 'text'.*'id', 'body', 'label'"),
        ("id;body;class\n1;a, b;c\n", "no column 'text'.*'id', 'body', 'class'"),
        ("text,label,label\na,b,c\n", "columns 2 and 3"),
        ("text,Label,LABEL\na,b,c\n", "columns 2 and 3"),
        ("Title\n\ntext,label\na,b\nc,d,e\n", r"(?s)Line 5.*c,d,e.*as many cells"),
        ("text,label,x\na,b,c\nd,e\n", r"(?s)Line 3.*as many cells"),
        ('text,label\na,"b\nc,d\ne,f\n', "(?s)unterminated quote.*double each quote"),
        ("text,label\na,b\nc,\nd,NA\n", "2 of 3 rows"),
        ("id,text,label\n1,a,b\n2,,\n", "1 of 2 rows"),
        ("text,label\na,1\nb,0\nc,1\nTotal,2\n\n", "looks like totals"),
        ("text,label\na,b\ntext,label\nc,d\n", "repeated header"),
        (JSON_LINES + '{"text": "a", "lab\n', r"truncated JSON at record 4"),
        ("# Exported today\n" + JSON_LINES, "no column"),
        (pd.DataFrame(RECORDS).to_json(), "a list or an object.*orient='records'"),
        (JSON_LINES + "{}\n", "1 of 4 rows"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "truncated"),
        (gzip.compress(b"text,label\n" + b"a,b\n" * 50_000, mtime=0)[:-5], "truncated"),
        (VARIANTS["parquet"][:-20], "truncated"),
        (b"PK\x03\x04 and no more", "not a readable workbook"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_invalid_file_error_names_cause(content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(content)
    with pytest.raises(InputError):
        evaluate_content(content, "label", "label", by="text")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "content", ['text\tlabel\n"so\tx\nwell\ty\nend"\tx\nok\ty\n', 'label,text\nx,"so\ny,well\nx,end"\ny,ok\n']
)
def test_stray_quotes_in_corpus_raise(content, line_end):
    content = content.replace("\n", line_end)
    with pytest.raises(InputError, match="makes 3 rows one"):
        read_corpus(content)


def test_multiline_prose_is_one_cell():
    assert read_corpus('text,label\n"Dear Sir, hello\nbye",x\nok,y\n').labels == ("x", "y")


def test_unknown_encoding_raises():
    with pytest.raises(InputError, match="'klingon' is not an encoding"):
        read_corpus(CLEAN, encoding="klingon")


def test_omitted_count_excludes_empty_rows():
    result = read_corpus("text,label\na,b\n,\nc,NA\n,d\n", na="omit")
    assert (result.texts, result.omitted_count) == (("a",), 2)


def test_total_is_data_unless_last_row():
    assert read_corpus("text,label\ntotal,a\nb,c\n").texts == ("total", "b")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "0", "1.0", "1e+00", "10", "-1"], (1, 0, 1, 1, 10, -1)),
        (["+1", "-1", "1"], (1, -1, 1)),
        (["TRUE", "false", "True"], (True, False, True)),
        (["01", "1", "10"], ("01", "1", "10")),
        (["250.0", "001.1"], ("250.0", "001.1")),
        (["1E5", "2"], ("1E5", "2")),
        (["1", "2", "3+"], ("1", "2", "3+")),
        (["9007199254740993", "9007199254740992"], (2**53 + 1, 2**53)),
        (["e\u0301", "é", "none", "-"], ("é", "é", "none", "-")),
    ],
)
def test_labels_keep_text_unless_all_are_numbers(cells, expected):
    result = read_labels(*cells)
    assert result == expected
    assert list(map(type, result)) == list(map(type, expected))


@pytest.mark.parametrize(
    "cells",
    [
        ["yes", "Yes"],
        ["yes", "yes."],
        ["yes", "ｙｅｓ"],
        ["a b", "a  b"],
        ["a", "a\u200b"],
        ["a", "#N/A"],
        ["a", "NULL"],
        ["a", "['a']"],
        ["1", "2", "-"],
        ["0", "1", "l"],
        ["0.7", "0.2"],
        [".7", ".2", "0"],
        ["0.7", "1E-100"],
        ["1", "1.0", "2", "other"],
    ],
)
def test_suspicious_labels_require_exact_labels(cells):
    with pytest.raises(InputError, match="exact_labels=True"):
        read_labels(*cells)
    assert read_labels(*cells, exact_labels=True) == tuple(cells)


def test_keep_na_makes_na_a_class():
    assert read_labels("NA", "EU", keep_na=True) == ("NA", "EU")


def test_workbook_sheet_is_chosen_by_columns(tmp_path):
    rows = [["Title"], [], [None, "Text", "Label"], [None, "a", 1], [], [None, 12, "2"], [None, "c", 1.0]]
    result = read_corpus(write_workbook(tmp_path / "book.xlsx", notes=[["text"]], data=rows))
    assert (result.texts, result.labels) == (("a", "12", "c"), (1, 2, 1))


def test_merged_cells_fill_down_and_error_cells_raise(tmp_path):
    book = openpyxl.Workbook()
    for row in [["text", "label"], ["a", "x"], ["b"], ["c", "y"]]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "merged.xlsx")
    assert read_corpus(tmp_path / "merged.xlsx").labels == ("x", "x", "y")
    with pytest.raises(InputError, match="#DIV/0!"):
        read_corpus(
            write_workbook(tmp_path / "error.xlsx", data=[["text", "label"], ["a", "x"], ["#N/A", "#DIV/0!"]])
        )


def test_two_matching_sheets_require_option(tmp_path):
    path = write_workbook(
        tmp_path / "b.xlsx", may=[["text", "label"], ["a", True]], june=[["text", "label"], ["b", False]]
    )
    with pytest.raises(InputError, match=r"'may', 'june'.*sheet="):
        read_corpus(path)
    with pytest.raises(InputError, match=r"no sheet 'july'.*'may', 'june'"):
        read_corpus(path, sheet="july")
    assert read_corpus(path, sheet="june").labels == (False,)


def test_existing_path_is_not_a_glob(tmp_path):
    (tmp_path / "it's[1].csv").write_text("text,label\nright,a\n")
    (tmp_path / "it's1.csv").write_text("text,label\nwrong,a\n")
    assert read_corpus(tmp_path / "it's[1].csv").texts == ("right",)


def test_each_file_has_own_header(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\none,x\n")
    (tmp_path / "b.csv").write_text("Title\nLabel;Text\ny;two\n")
    (tmp_path / "_SUCCESS").touch()
    for source in (tmp_path / "*.csv", tmp_path):
        result = read_corpus(source)
        assert (result.texts, result.labels) == (("one", "two"), ("x", "y"))
    with pytest.raises(InputError, match="no file at"):
        read_corpus(tmp_path / "*.tsv")


@pytest.mark.parametrize("line_ends", list(permutations(["\r\n", "\n", "\r"], 2)))
def test_files_may_differ_in_line_ends(tmp_path, line_ends):
    for name, line_end in zip("ab", line_ends, strict=True):
        (tmp_path / f"{name}.csv").write_text(f"text,label\n{name},x\nend,y\n", newline=line_end)
    assert read_corpus(tmp_path).texts == ("a", "end", "b", "end")
    (tmp_path / "d.csv").write_text("text,label\none,x\ntwo,y,z\n")
    with pytest.raises(InputError, match=r"Line 3 of \S*d.csv"):
        read_corpus(tmp_path)


def test_partition_directories_supply_only_absent_columns(tmp_path):
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "parts", partition_cols=["label"])
    assert sorted(read_corpus(tmp_path / "parts").labels) == sorted(LABELS)
    (tmp_path / "label=v2").mkdir()
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "label=v2" / "a.parquet")
    assert read_corpus(tmp_path / "label=v2" / "a.parquet").labels == LABELS
    pd.DataFrame(RECORDS).to_parquet(tmp_path / "text=v2", partition_cols=["label"])
    assert sorted(read_corpus(tmp_path / "text=v2").texts) == sorted(TEXTS)


def test_parquet_files_may_differ_in_schema(tmp_path):
    nested = [{"text": "inner", "more": {"label": ["inner"]}}]
    pd.DataFrame({"a": nested, "Text": ["other"], "text": ["one"], "label": [1]}).to_parquet(tmp_path / "a")
    pd.DataFrame({"Label ": [2.0], "text": ["two"]}).to_parquet(tmp_path / "b")
    pd.DataFrame({"text": ["three"], "label": [3]}).to_parquet(tmp_path / "c")
    result = read_corpus(tmp_path)
    assert (result.texts, result.labels) == (("one", "two", "three"), (1, 2, 3))
    pd.DataFrame({"text": ["four"]}).to_parquet(tmp_path / "d")
    with pytest.raises(InputError, match="d has no column 'label'"):
        read_corpus(tmp_path, na="omit")


@pytest.mark.parametrize("name", ["_temporary", "_delta_log", ".hoodie", "_spark_metadata"])
def test_transaction_directory_raises(tmp_path, name):
    (tmp_path / "day=1" / name).mkdir(parents=True)
    (tmp_path / "a.csv").write_text("text,label\none,x\n")
    with pytest.raises(InputError, match=f"holds {name}"):
        read_corpus(tmp_path)


def test_recursive_glob_lists_each_file_once(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "a" / "b" / "_2024.csv").write_text("text,label\none,x\n")
    assert read_corpus(tmp_path).texts == read_corpus(tmp_path / "**" / "**" / "*.csv").texts == ("one",)


@pytest.mark.parametrize("writer", ["to_csv", "to_parquet", "to_json"])
def test_column_names_are_not_sql(tmp_path, writer):
    text, label = "a\"'); DROP TABLE x; --", "b.*/~$[0]"
    frame = pd.DataFrame({text: TEXTS, label: LABELS})
    getattr(frame, writer)(tmp_path / "data", **({"orient": "records"} if writer == "to_json" else {}))
    assert read_labelled_texts(tmp_path / "data", text, label, ReadOptions()).labels == LABELS


def test_sigint_during_query_raises_keyboard_interrupt(tmp_path):
    def run_query():
        with connect(tmp_path, tracks_progress=False) as connection:
            # DuckDB may finish a task before it looks for signals, so the query has to end by itself.
            query = connection.sql("SELECT max(hash(i)) FROM range(500000000) t(i)")
            timer = threading.Timer(0.05, signal.raise_signal, [signal.SIGINT])
            timer.start()
            query.fetchall()
            timer.join()

    # A shell starts its background jobs with SIGINT ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_query()
    finally:
        signal.signal(signal.SIGINT, previous)


def test_progress_ends_at_one():
    fractions = []
    read_corpus(CLEAN, progress=fractions.append)
    assert fractions[-1] == 1


def test_out_of_memory_raises_memory_error(tmp_path):
    with pytest.raises(MemoryError), connect(tmp_path, tracks_progress=False) as connection:
        connection.execute("SET memory_limit='1MB'; SELECT list(i) FROM range(10000000) t(i)").fetchall()


def test_float32_file_does_not_round_integer_file(tmp_path):
    pd.DataFrame({"y": [0], "p": pd.Series([1], dtype="float32")}).to_parquet(tmp_path / "a")
    pd.DataFrame({"y": [0, 1], "p": [2**24, 2**24 + 1]}).to_parquet(tmp_path / "b")
    assert evaluate(tmp_path, reference="y", scores="p").prediction.auc == 1
