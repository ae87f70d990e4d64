"""The header is found, and no data row is taken for a header or a title."""

import pandas as pd
import pytest

from pyeval import InputError, evaluate
from tests.io.helpers import count_pairs, to_stream, write_workbook

ROWS = "1,1\n1,0\n0,0\n0,0\n"
EXPECTED = {(1, 1): 1, (1, 0): 1, (0, 0): 2}


@pytest.mark.parametrize(
    ("content", "reference", "predicted"),
    [
        (ROWS, "1", "0"),
        ("0,1\n" + ROWS, "1", "0"),
        ("a7,0,1\na8,1,1\na9,0,0\n", "1", "0"),
        ("cat,dog\ndog,dog\ncat,cat\n", "cat", "dog"),
        ("1,1\n1,0\n", "1", "2"),
    ],
)
def test_headerless_file_error_names_option(content, reference, predicted):
    with pytest.raises(InputError, match="header=False"):
        count_pairs(content, reference, predicted)


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " "])
def test_header_false_numbers_columns_from_one(separator):
    assert count_pairs(ROWS.replace(",", separator), 1, 2, header=False) == EXPECTED


def test_header_false_keeps_spaces_and_decimal_commas():
    assert count_pairs("class a\nclass b\n", 1, 1, header=False) == {("class a",) * 2: 1, ("class b",) * 2: 1}
    assert count_pairs("1;0,5;0\n0;0,5;0\n", 1, 3, header=False) == {(1, 0): 1, (0, 0): 1}


def test_header_false_refuses_header_row():
    with pytest.raises(InputError, match="looks like a header"):
        count_pairs("a,b\n" + "1,2\n3,4\n" * 20, 1, 2, header=False)


def test_header_true_accepts_numeric_names():
    assert count_pairs("0,1\n" + ROWS, "0", "1", header=True) == EXPECTED


def test_header_zero_is_not_false():
    with pytest.raises(InputError, match="header=0 is not valid"):
        count_pairs(ROWS, 1, 2, header=0)


@pytest.mark.parametrize(
    "content",
    [
        "cat,cat\ntruth,pred\nzebra,zebra\n",
        "0,0\n0,1\ntruth,pred\n",
        "y,p\n1,0\ntruth,pred\n" + ROWS,
        "id,y,p\n7,1,0\ntruth,pred\n" + ROWS,
        "y;p\n1;0\ntruth,pred\n" + ROWS,
    ],
)
def test_data_above_header_is_refused(content):
    with pytest.raises(InputError, match="above the header and looks like data"):
        count_pairs(content)


def test_data_above_header_is_refused_in_workbook(tmp_path):
    path = write_workbook(tmp_path / "a.xlsx", data=[[1, 0], ["truth", "pred"], [1, 1], [0, 0]])
    with pytest.raises(InputError, match="skip_rows=1"):
        count_pairs(path)
    assert count_pairs(path, skip_rows=1) == {(1, 1): 1, (0, 0): 1}


@pytest.mark.parametrize(
    "title", ["Results, May\n", "model,resnet\nfold,3\n\n", "# truth and pred of run 1\n"]
)
def test_title_that_cannot_be_data_is_skipped(title):
    assert count_pairs(title + "truth,pred\n" + ROWS) == EXPECTED


def test_skip_rows_decides_ambiguous_title():
    content = "Results, May\ntruth,pred\na,b\nb,b\n"
    with pytest.raises(InputError, match="skip_rows=1"):
        count_pairs(content)
    assert count_pairs(content, skip_rows=1) == {("a", "b"): 1, ("b", "b"): 1}


@pytest.mark.parametrize(
    ("content", "names"), [(",0,1\n0,40,10\n1,5,45\n", "01"), ("y,a,b\na,4,1\nb,5,4\n", "ab")]
)
def test_count_table_error_names_option(content, names):
    with pytest.raises(InputError, match="--table"):
        count_pairs(content, *names)


def test_orange_header_rows_are_not_data():
    rows = "a\ta\nb\ta\n"
    assert count_pairs("truth\tpred\na b\tdiscrete\nclass\tmeta\n" + rows) == {("a", "a"): 1, ("b", "a"): 1}
    with pytest.raises(InputError, match="Orange"):
        count_pairs("truth\tpred\nd\td\n\t\n" + rows)
    assert count_pairs("truth\tpred\nd\td\nc\tc\n") == {("d", "d"): 1, ("c", "c"): 1}


def test_wide_header_is_read():
    names = [f"a_feature_named_{index:06}" for index in range(5000)]
    content = (
        ",".join([*names, "truth", "pred"]) + "\n" + "".join("0," * 5000 + row + "\n" for row in ROWS.split())
    )
    assert count_pairs(content) == EXPECTED


def test_repeated_column_is_accepted_only_if_equal():
    frame = pd.DataFrame([[1, 1, 1], [0, 1, 0]], columns=["truth", "pred", "truth"])
    for source in (frame, frame.to_csv()):
        assert count_pairs(source) == {(1, 1): 1, (0, 1): 1}
    frame.iloc[1, 2] = 1
    for source in (frame, frame.to_csv(index=False)):
        with pytest.raises(InputError, match="columns 1 and 3"):
            count_pairs(source)


@pytest.mark.parametrize("second_header", ["truth,pred", "\ufefftruth,pred", "Pred,Truth"])
def test_concatenated_exports_raise(second_header):
    with pytest.raises(InputError, match="repeated header"):
        count_pairs(f"truth,pred\na,b\nb,c\n{second_header}\nc,a\n")


def test_label_may_equal_its_column_name():
    frame = pd.DataFrame({"spam": ["spam", "ham"], "s": [0.9, 0.1], "a": ["a", "b"], "b": ["b", "a"]})
    assert evaluate(frame, "spam", scores="s", positive="spam").prediction.auc == 1
    assert count_pairs(frame, "a", "b") == {("a", "b"): 1, ("b", "a"): 1}


def test_headerless_decimal_commas_are_not_two_columns():
    with pytest.raises(InputError, match="decimal commas"):
        evaluate(to_stream("0,73\n0,15\n"), 1, scores=1, reference_source=to_stream("1\n0\n"), header=False)
