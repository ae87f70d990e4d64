"""Random tables give the same result from every writer and engine, and a damaged file is never misread."""

import csv
import gzip
import io
import json
from collections import Counter
from contextlib import suppress

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from pyeval import InputError, evaluate
from pyeval.io.count_table import read_count_table
from pyeval.io.options import ReadOptions
from pyeval.io.rows import iter_row_batches
from tests.io.helpers import count_pairs, to_stream

LABEL_SETS = [(0, 1, 2), (-1, 1), (False, True), ("a,b", 'c "d"', "e;f"), ("好", "坏"), ("01", "1x", "it's")]
NOTES = ["plain", "a, b", 'say "hi" now', '"quoted" start', "two\nlines, here", "tab\there", "é;|", "# x"]


def generate_table(seed, notes=NOTES):
    rng = np.random.default_rng(seed)
    row_count = rng.integers(20, 60)

    def choose(values):
        return [values[index] for index in rng.integers(len(values), size=row_count)]

    labels = LABEL_SETS[seed % len(LABEL_SETS)]
    columns = {
        "truth": choose(labels),
        "pred": choose(labels),
        "note": choose(notes),
        "event": np.arange(row_count) % 2,
        "score": rng.normal(size=row_count).round(2),
        "group": choose([("north", "south west"), (0.5, 10.25, 2.0)][seed % 2]),
    }
    return pd.DataFrame(columns).iloc[:, rng.permutation(len(columns))]


def write_with_csv_module(frame, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([list(frame), *frame.itertuples(index=False)])
    return text.getvalue().encode()


def write_bytes(write, **options):
    file = io.BytesIO()
    write(file, **options)
    return file.getvalue()


WRITERS = {
    "pandas csv": lambda frame: frame.to_csv().encode(),
    "pandas semicolons": lambda frame: frame.to_csv(sep=";", decimal=",", index=False).encode(),
    "pandas gzip": lambda frame: gzip.compress(frame.to_csv(sep="\t", index=False).encode(), mtime=0),
    "pandas json": lambda frame: frame.to_json(orient="records", indent=1).encode(),
    "pandas parquet": lambda frame: frame.to_parquet(),
    "polars csv": lambda frame: pl.from_pandas(frame).write_csv().encode(),
    "polars json lines": lambda frame: pl.from_pandas(frame).write_ndjson().encode(),
    "polars parquet": lambda frame: write_bytes(pl.from_pandas(frame).write_parquet),
    "csv module": write_with_csv_module,
    "csv module, all quoted": lambda frame: write_with_csv_module(
        frame, delimiter="|", quoting=csv.QUOTE_ALL
    ),
    "openpyxl": lambda frame: write_bytes(frame.to_excel, engine="openpyxl"),
    "xlsxwriter": lambda frame: write_bytes(frame.to_excel, engine="xlsxwriter", index=False),
}
ENGINES = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "pyarrow": pa.table,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "duckdb": lambda frame: duckdb.connect().from_df(frame),
}


def count_expected_pairs(frame):
    return Counter(zip(frame["truth"], frame["pred"], strict=True))


def assert_same_rows(create_source, frame):
    assert count_pairs(create_source()) == count_expected_pairs(frame)
    result = evaluate(create_source(), "event", scores="score", by="group", measures=["auc"])
    groups = dict(list(frame.groupby("group")))
    assert result.groups == tuple(groups)
    expected = [roc_auc_score(rows["event"], rows["score"]) for rows in (frame, *groups.values())]
    assert result.to_frame()["auc"].tolist() == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("index", "name"), list(enumerate(WRITERS | ENGINES)))
def test_random_table_round_trips(index, name):
    for seed in range(3 * index, 3 * index + 3):
        frame = generate_table(seed)
        source = (WRITERS | ENGINES)[name](frame)
        assert_same_rows(lambda source=source: to_stream(source), frame)


@pytest.mark.live_r
@pytest.mark.parametrize(
    ("seed", "call"), list(enumerate(["write.csv", "write.csv2", "write.table", "write.table(sep='\\t')"], 2))
)
def test_random_table_round_trips_through_r(r, tmp_path, seed, call):
    from rpy2 import robjects

    frame, path = generate_table(seed, NOTES[:4]), tmp_path / "table"
    function, _, arguments = call.removesuffix(")").partition("(")
    write = robjects.r(f"function(text, path) {function}(jsonlite::fromJSON(text), path, {arguments})")
    write(frame.to_json(orient="records"), str(path))
    assert_same_rows(lambda: path, frame)


def assert_right_or_refused(content, *acceptable):
    with suppress(InputError):
        assert count_pairs(content) in [count_expected_pairs(frame) for frame in acceptable]


@pytest.mark.parametrize("name", ["pandas gzip", "pandas json", "pandas parquet", "xlsxwriter"])
def test_truncated_container_is_right_or_refused(name):
    frame, rng = generate_table(3), np.random.default_rng(0)
    content = WRITERS[name](frame)
    for length in [*rng.integers(len(content), size=8), len(content) - 1]:
        assert_right_or_refused(content[:length], frame)


@pytest.mark.parametrize("name", ["csv module, all quoted", "polars json lines"])
def test_truncated_text_is_a_prefix_or_refused(name):
    frame, rng = generate_table(3)[["note", "truth", "pred", "score"]], np.random.default_rng(0)
    content = WRITERS[name](frame)
    for length in rng.integers(len(content), size=8):
        assert_right_or_refused(content[:length], *(frame[:count] for count in range(len(frame) + 1)))


@pytest.mark.parametrize("name", ["pandas gzip", "xlsxwriter"])
def test_flipped_bit_is_right_or_refused(name):
    frame, rng = generate_table(0), np.random.default_rng(0)
    content = WRITERS[name](frame)
    for bit in rng.integers(8 * len(content), size=15):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        assert_right_or_refused(bytes(damaged), frame)


@pytest.mark.parametrize("separator", [",", "\t"])
def test_stray_quotes_are_right_or_refused(separator):
    rng = np.random.default_rng(0)
    for seed in (0, 1, 2, 4, 5, 6):
        frame = generate_table(seed, ["plain", "some words"])
        first, last = sorted(rng.choice(len(frame), 2, replace=False))
        frame.loc[first, "note"] = '"so good'
        frame.loc[last, "note"] = ['15"', "plain"][seed % 3 // 2]
        assert_right_or_refused(frame.to_csv(sep=separator, index=False, quoting=csv.QUOTE_NONE), frame)


def test_moved_header_is_refused():
    rng = np.random.default_rng(0)
    for seed in range(12):
        header, *lines = generate_table(seed, ["plain"]).to_csv(index=False).splitlines(keepends=True)
        lines.insert(rng.integers(1, len(lines) + 1), header)
        with pytest.raises(InputError, match="above the header"):
            count_pairs("".join(lines))


def join_tokens(*tokens):
    return st.lists(st.sampled_from(tokens), max_size=25).map("".join)


def read_rows(content, required, **options):
    return [
        list(row)
        for batch in iter_row_batches(to_stream(content), required, ReadOptions(**options))
        for row in batch.rows
    ]


DELIMITED_TEXT = join_tokens("a", "1", "a,1\n", "y,p\n", *',;\t "\\\n\r\0', '""', "\r\n", "é")


@settings(max_examples=300)
@given(DELIMITED_TEXT, st.sampled_from([None, False]))
def test_fuzz_delimited_text_raises_only_input_error(text, header):
    with suppress(InputError):
        rows = read_rows(text, ["1"] if header is False else ["y"], header=header)
        assert len(set(map(len, rows))) <= 1
    with suppress(InputError):
        table, _ = read_count_table(to_stream(text), "predicted", ReadOptions(header=header))
        assert table.ndim == 2


@settings(max_examples=40)
@given(join_tokens("a,1\n", "b,a\n", '"a",b\n', ",\n", "a,b\r\n", "a,b,\n", "\n", '"a', 'b"', " "))
def test_fuzz_duckdb_and_row_reader_agree(text):
    options = {"exact_labels": True, "na": "omit"}
    with suppress(InputError):
        rows = read_rows("truth,pred\nx,x\n" + text, ["truth", "pred"])
        expected = Counter(
            (true.strip(), predicted.strip())
            for true, predicted in rows
            if true.strip() and predicted.strip()
        )
        assert count_pairs("truth,pred\nx,x\n" + text, **options) == expected


@settings(max_examples=300)
@given(join_tokens('{"y": 1}', '{"y": "a]"}', '{"y": 1},', *'[]{},\n "', "null"))
def test_fuzz_json_array_matches_standard_parser(text):
    content = '[{"y": 0}' + text
    try:
        records = json.loads(content)
    except ValueError:
        records = [None]
    if all(isinstance(record, dict) for record in records):
        assert read_rows(content, ["y"]) == [[str(record.get("y", ""))] for record in records]
    else:
        with pytest.raises(InputError):
            read_rows(content, ["y"])
