"""Predictions and their reference in separate sources, and label maps."""

import duckdb
import pandas as pd
import polars as pl
import pytest

from pyeval import InputError
from tests.io.helpers import count_pairs, evaluate_content, to_stream

SUBMISSION = pd.DataFrame({"id": [3, 1, 4, 2], "target": [0.9, 0.6, 0.4, 0.1]})
SOLUTION = pd.DataFrame(
    {"ID": [1.0, 2.0, 3.0, 4.0], "target": [0, 0, 1, 1], "usage": list("abab"), "w": [1, 3, 1, 1]}
)
CONVERTERS = {
    "csv": lambda frame: to_stream(frame.to_csv(index=False)),
    "parquet": lambda frame: to_stream(frame.to_parquet()),
    "pandas": lambda frame: frame,
    "polars lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "duckdb": lambda frame: duckdb.connect().from_df(frame),
}


@pytest.mark.parametrize(
    ("first", "second"), [("csv", "csv"), ("parquet", "pandas"), ("pandas", "csv"), ("polars lazy", "duckdb")]
)
def test_key_pairs_rows_and_covariates_come_from_either_source(first, second):
    options = {"scores": "target", "by": "usage", "weights": "w", "weight_type": "frequency", "key": "id"}
    result = evaluate_content(
        CONVERTERS[first](SUBMISSION), "target", reference_source=CONVERTERS[second](SOLUTION), **options
    )
    # Of the 8 weighted pairs, only 0.4 against 0.6 is reversed.
    assert result.to_frame()["auc"].tolist() == [7 / 8, 1, 1]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1\nb,0\nb,0\nc,1\n", "duplicate keys in the predictions: 1, such as 'b'"),
        ("a,1\n", "keys only in the reference: 2, such as 'b'"),
        ("a,1\nb,0\nc,1\nd,1\n", "keys only in the predictions: 1, such as 'd'"),
        ("a,1\nb,0\nc,1\n,1\n", "rows without a key in the predictions: 1"),
    ],
)
def test_unpaired_key_error_gives_count_and_example(rows, message):
    with pytest.raises(InputError, match=message):
        count_pairs(
            "id,pred\n" + rows, reference_source=to_stream("id,truth\na,1\nb,0\nc,0\n"), key="id", na="omit"
        )


def test_row_order_pairs_headerless_files():
    counts = count_pairs("0\n1\n2\n2\n", 1, 1, reference_source=to_stream("0\n1\n1\n2\n\n"), header=False)
    assert counts == {(0, 0): 1, (1, 1): 1, (1, 2): 1, (2, 2): 1}


def test_row_order_holds_across_parallel_scans():
    content = "y,padding\n" + "".join(f"{index * index % 97},{'x' * 50}\n" for index in range(350_000))
    assert evaluate_content(content, "y", "y", reference_source=to_stream(content)).confusion.accuracy == 1


def test_blank_line_does_not_shift_rows():
    options = {"header": False, "na": "omit", "reference_source": to_stream("a\n\nc\nd\n")}
    assert count_pairs("a\nb\n\nd\n", 1, 1, **options) == {("a", "a"): 1, ("d", "d"): 1}


def test_unequal_lengths_raise():
    with pytest.raises(InputError, match=r"has 3 rows .* has 2, so data row 3"):
        count_pairs("pred\n1\n0\n1\n", reference_source=to_stream("truth\n1\n0\n"))


def test_shuffled_identifiers_require_key():
    with pytest.raises(InputError, match=r"'id' with the same values.*key="):
        count_pairs("id,pred\n2,a\n1,b\n", reference_source=to_stream("id,truth\n1,b\n2,a\n"))


def test_row_order_requires_two_single_files(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("truth\n1\n")
    for reference_source in (tmp_path, pd.DataFrame({"truth": [1, 1]})):
        with pytest.raises(InputError, match="key="):
            count_pairs("pred\n1\n0\n", reference_source=reference_source)


def test_key_requires_reference_source():
    with pytest.raises(InputError, match="reference_source="):
        count_pairs("id,truth,pred\n1,1,1\n", key="id")


@pytest.mark.parametrize("converter", CONVERTERS.values(), ids=CONVERTERS)
@pytest.mark.parametrize("template", ["LABEL_{}", "tensor({})"])
def test_label_map_matches_predictions_to_reference(converter, template):
    frame = pd.DataFrame({"truth": [0, 1, 2], "pred": [template.format(label) for label in (0, 1, 1)]})
    with pytest.raises(InputError, match="label_map="):
        count_pairs(converter(frame))
    label_map = {template.format(label): label for label in range(3)}
    assert count_pairs(converter(frame), label_map=label_map) == {(0, 0): 1, (1, 1): 1, (2, 1): 1}


def test_label_map_matches_numbers_by_value():
    counts = count_pairs("truth,pred\nham,0.0\nspam,1.0\n", label_map={0: "ham", "1": "spam"})
    assert counts == {("ham", "ham"): 1, ("spam", "spam"): 1}


def test_incomplete_label_map_raises():
    with pytest.raises(InputError, match="leaves 'LABEL_2'"):
        count_pairs("truth,pred\n0,LABEL_0\n2,LABEL_2\n", label_map={"LABEL_0": 0})
