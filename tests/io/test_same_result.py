"""The same rows give the same result from a frame of any library and from its own files."""

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import cohen_kappa_score

from pyeval import InputError, evaluate
from tests.io.helpers import count_pairs, to_stream

TYPED = {
    "pandas": lambda frame: frame,
    "pyarrow": pa.table,
    "parquet": lambda frame: to_stream(frame.to_parquet()),
    "dask": lambda frame: dd.from_pandas(frame, npartitions=2),
}
ALL = TYPED | {
    "csv": lambda frame: to_stream(frame.to_csv(index=False)),
    "polars": pl.from_pandas,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "duckdb": lambda frame: duckdb.connect().from_df(frame),
}


def parametrize_sources(converters, *excluded):
    names = [name for name in converters if name not in excluded]
    return pytest.mark.parametrize("convert", [converters[name] for name in names], ids=names)


@parametrize_sources(ALL)
def test_text_cells_follow_one_set_of_rules(convert):
    frame = pd.DataFrame(
        {"digits": ["0", "1"], "padded": ["no ", "yes"], "word": ["no", "yes"], "upper": ["no", "Yes"]}
    )
    assert evaluate(convert(frame), "digits", "digits", levels=["1", "0"]).confusion.levels == (1, 0)
    assert count_pairs(convert(frame), "word", "padded") == {("no", "no"): 1, ("yes", "yes"): 1}
    with pytest.raises(InputError, match="differ only in letter case"):
        count_pairs(convert(frame), "word", "upper")


@parametrize_sources(ALL)
def test_object_booleans_with_none_are_booleans(convert):
    frame = pd.DataFrame({"y": [True, False, None], "x": 1})
    result = evaluate(convert(frame), "y", "y", na="omit")
    assert (result.positive is True, result.confusion.n_omitted) == (True, 1)


@parametrize_sources(ALL, "dask")
def test_scores_as_text_are_parsed(convert):
    frame = pd.DataFrame({"y": [1, 0, 1], "s": ["10", "9.5", "NA"]})
    assert evaluate(convert(frame), "y", scores="s", na="omit").prediction.auc == 1


@parametrize_sources(TYPED)
@pytest.mark.parametrize("ordered", [True, False])
def test_categorical_keeps_order_and_unused_levels(convert, ordered):
    grades = ["poor", "fair", "unused", "good", "excellent"]
    codes = np.random.default_rng(0).choice([0, 1, 3, 4], (2, 50))
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(row, grades, ordered=ordered)
            for name, row in zip("yp", codes, strict=True)
        }
    )
    confusion = evaluate(convert(frame), "y", "p").confusion
    assert confusion.levels == tuple(grades)
    assert confusion.measure("qwk") == pytest.approx(
        cohen_kappa_score(*codes, labels=range(5), weights="quadratic")
    )


def test_polars_parquet_keeps_enum_order_but_not_categorical_order(tmp_path):
    schema = {"enum": pl.Enum(["z", "b", "a"]), "pool": pl.Categorical}
    pl.DataFrame({name: ["b", "a"] for name in schema}, schema).write_parquet(tmp_path / "a")
    assert [evaluate(tmp_path, name, name).confusion.levels for name in schema] == [
        ("z", "b", "a"),
        ("a", "b"),
    ]


@parametrize_sources(TYPED | {"csv": ALL["csv"]})
def test_period_groups_keep_their_names(convert):
    frame = pd.DataFrame({"y": [1, 0], "month": pd.period_range("2024-01", periods=2, freq="M")})
    assert evaluate(convert(frame), "y", "y", by="month").groups == ("2024-01", "2024-02")


GROUPS = {
    "zeros": ([0.0, -0.0, 10.5, 2.5], (0, 2.5, 10.5)),
    "float32": (np.float32([0.1, 0.1, 0.7, 0.7]), (0.1, 0.7)),
    "zoned": (
        pd.to_datetime(["2024-01-01"] * 4).tz_localize("Europe/Berlin"),
        ("2023-12-31 23:00:00+00:00",),
    ),
    "naive": (
        pd.to_datetime(["2024-01-01 00:00", "2024-01-01 09:30"] * 2),
        ("2024-01-01", "2024-01-01 09:30:00"),
    ),
}


@parametrize_sources(ALL)
@pytest.mark.parametrize("kind", GROUPS)
def test_groups_have_one_spelling(convert, kind):
    values, expected = GROUPS[kind]
    frame = pd.DataFrame({"y": [1, 0, 1, 0], "g": values})
    assert evaluate(convert(frame), "y", "y", scores="y", by="g", measures=["auc"]).groups == expected


@parametrize_sources(TYPED)
def test_named_index_is_a_column(convert):
    frame = pd.DataFrame({"y": [1, 0], "s": np.float16([0.7, 0.2])}, pd.Index(["a", "b"], name="segment"))
    assert evaluate(convert(frame), "y", scores="s").prediction.auc == 1
    assert evaluate(convert(frame), "y", "y", by="segment").groups == ("a", "b")


@pytest.mark.parametrize("form", ["table", "parquet", "pandas"])
def test_arrow_bool8_and_string_view(tmp_path, form):
    table = pa.table(
        {
            "y": pa.array([1, 0, 1], pa.int8()).cast(pa.bool8()),
            "g": pa.array(["a", None, "b"], pa.string_view()),
        }
    )
    pq.write_table(table, tmp_path / "a")
    source = {"table": table, "parquet": tmp_path, "pandas": table.to_pandas(types_mapper=pd.ArrowDtype)}[
        form
    ]
    result = evaluate(source, "y", "y", by="g")
    assert (result.positive is True, result.groups) == (True, ("a", "b", None))


@pytest.mark.parametrize(
    ("setting", "collation"), [("", "COLLATE NOCASE"), ("SET default_collation='nocase';", "")]
)
def test_duckdb_collation_does_not_merge_labels(setting, collation):
    connection = duckdb.connect()
    connection.execute(f"{setting} CREATE TABLE t (truth VARCHAR {collation}, pred VARCHAR {collation})")
    connection.execute("INSERT INTO t VALUES ('a', 'a'), ('A', 'a'), ('a', 'A')")
    assert count_pairs(connection.table("t"), exact_labels=True) == {
        ("a", "a"): 1,
        ("A", "a"): 1,
        ("a", "A"): 1,
    }


@parametrize_sources(TYPED)
def test_integer_categories_are_equally_spaced(convert):
    codes = np.random.default_rng(0).integers(3, size=(2, 50))
    frame = pd.DataFrame(
        {
            name: pd.Categorical.from_codes(row, [1, 2, 9], ordered=True)
            for name, row in zip("yp", codes, strict=True)
        }
    )
    expected = cohen_kappa_score(*codes, weights="quadratic")
    assert evaluate(convert(frame), "y", "p").confusion.measure("qwk") == pytest.approx(expected)
