"""What the cells of a predictions file mean to `evaluate`."""

import math

import pytest

from pyeval import InputError
from pyeval.io import summary
from tests.io.helpers import count_pairs, evaluate_content

CLEAN = "truth,pred,p,w\n1,1,0.8,2.5\n1,0,0.4,0.5\n0,1,0.6,1\n0,0,0.2,3\n"
VARIANTS = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'truth,pred,p,w\n1,1,"0,8","2,5"\n1,0,"0,4","0,5"\n0,1,"0,6",1\n0,0,"0,2",3\n',
    "write.csv": '"","truth","pred","p","w"\n"1",TRUE,TRUE,0.8,2.5\n"2",TRUE,FALSE,4e-01,0.5\n'
    '"3",FALSE,TRUE,0.6,1\n"4",FALSE,FALSE,0.2,3\n',
    "floats and spaces": "truth,pred,p,w\n1.0, 1, .8 ,2.5\n1,0,0.4,0.5\n0.0,1,+0.6,1\n 0,0,0.2,3\n",
    "empty rows": "Title\n\n" + CLEAN.replace("\n0,1", "\n,,,\n\n , , , \n0,1") + ",,,\n",
}


def read_scores(*cells):
    text = "y;s\n" + "".join(f"{i % 2};{cell}\n" for i, cell in enumerate(cells))
    return evaluate_content(text, "y", scores="s", na="omit").prediction.cutoffs[1:].tolist()


@pytest.mark.parametrize("rounding", [None, 3])
@pytest.mark.parametrize("variant", VARIANTS)
def test_variant_gives_clean_values(variant, rounding):
    result = evaluate_content(
        VARIANTS[variant], "truth", "pred", "p", "pred", weights="w", round_scores=rounding
    )
    assert (result.prediction.auc, result.confusion.kappa) == pytest.approx((23 / 24, 4 / 7))
    assert (result.positive, result.groups) == (1, (0, 1))
    assert result.prediction.n_omitted == result.confusion.n_omitted == 0


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Inf", "-inf", "NA", "", "NaN", "1e-320"], [math.inf, 1e-320, -math.inf]),
        (["TRUE", "false"], [1, 0]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["9007199254740993", "9007199254740992", "NA"], [2**53 + 1, 2**53]),
        (["0.1", "0.10000000000000002"], [0.10000000000000002, 0.1]),
    ],
)
def test_scores_are_exact(cells, expected):
    assert read_scores(*cells) == expected


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["0.5", "high"], "'high' in data row 2 .* not a number"),
        (["0.5", "#N/A"], "'#N/A' in data row 2"),
        (["1,234", "980"], "'1,234' in data row 1 .* thousands"),
        (["1.234", "0,5"], "'1.234' in data row 1 .* thousands"),
        (["980", "1.234"], "'1.234' in data row 2 .* thousands"),
        (["1_0.5", "2"], "not a number"),
        (["+-1", "2"], "not a number"),
        (["1,234.5", "2"], "not a number"),
        (["9007199254740993", "0.5"], "too many digits"),
    ],
)
def test_ambiguous_score_raises_despite_omit(cells, message):
    with pytest.raises(InputError, match=message):
        read_scores(*cells)


def test_late_invalid_number_error_gives_row():
    with pytest.raises(InputError, match=r"'0.5x' in data row 900,000 "):
        evaluate_content("y,s\n" + "1,0.5\n" * 899_999 + "0,0.5x\n" + "0,0.1\n" * 10, "y", scores="s")


def test_row_with_other_cells_is_missing_not_empty():
    with pytest.raises(InputError, match="1 of 3 rows have a missing value"):
        evaluate_content("id,y,p\n1,1,1\n,,\n2,,\n3,0,0\n", "y", "p")


def test_totals_row_raises():
    with pytest.raises(InputError, match="looks like totals"):
        evaluate_content("id,y,p\n1,1,1\n2,1,1\n3,0,0\n4,0,0\nTotal,2,2\n", "y", "p")


def test_labels_and_groups_keep_text():
    result = evaluate_content("y,p,g\n01,1,007\n1,1,NA\n1,01,\n", "y", "p", by="g")
    assert (result.confusion.levels, result.groups) == (("01", "1"), ("007", "NA", None))


def test_fractional_groups_are_numbers_unless_versions():
    assert evaluate_content("y,g\n1,10.5\n0,2.5\n0,3.0\n", "y", "y", by="g").groups == (2.5, 3, 10.5)
    assert evaluate_content("y,g\n1,1.10\n0,1.1\n", "y", "y", by="g").groups == ("1.1", "1.10")
    assert evaluate_content("y,g\n1,10.50\n0,2.25\n0,NA\n", "y", "y", by="g").groups == (2.25, 10.5, None)
    assert evaluate_content("y,g\n1,1e-05\n0,-0.0\n0,0.0\n1,inf\n", "y", "y", by="g").groups == (
        0,
        1e-5,
        math.inf,
    )


@pytest.mark.parametrize("label", ["it's", "a\0b", "a\\", "好"])
def test_any_label_can_be_positive(label):
    assert (
        evaluate_content(f"y,s\n{label},2\nother,1\n", "y", scores="s", by="y", positive=label).prediction.auc
        == 1
    )


def test_levels_are_parsed_as_cells():
    assert evaluate_content("y,p\n1,0\n0,0\n", "y", "p", levels=["1", "0", "2"]).confusion.levels == (1, 0, 2)


def test_na_is_missing_unless_kept():
    text = "y,p\nNA,NA\nEU,NA\nEU,EU\n"
    with pytest.raises(InputError, match=r"2 of 3 rows.*keep_na=True"):
        evaluate_content(text, "y", "p")
    assert evaluate_content(text, "y", "p", keep_na=True).confusion.table.values.tolist() == [[1, 0], [1, 1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y,p,g\nYes,yes,a\nNo,no,a\n", "differ only in letter case"),
        ("y,p,g\n1,1,North\n0,0,north\n", "differ only in letter case"),
        ("y,p,g\nyes,1,a\nno,0,a\n", "types of the labels differ"),
        ("y,p,g\n1,0.7,a\n0,0.2,a\n", "looks like a score"),
        ("y;p;g\n1;0,7;a\n0;0,2;a\n", "0,2 and so looks like a score"),
        ("y,p,g\n" + "".join(f"a,id{i},a\n" for i in range(10_001)), "10,000 classes"),
        ("y,p,g\n,,\n", "no rows"),
        ('note,y,p,g\nok,1,1,a\n",1,0,a\n",0,0,a\n', "makes 2 rows one"),
    ],
    ids=lambda value: value[-20:],
)
def test_ambiguous_labels_raise(text, message):
    with pytest.raises(InputError, match=message):
        evaluate_content(text, "y", "p", by="g")


@pytest.mark.parametrize(("last_row", "late_pairs"), [("b,NA", {}), ("b,", {}), ("c,b", {("c", "b"): 1})])
def test_values_absent_from_sampled_prefix_are_counted(monkeypatch, last_row, late_pairs):
    monkeypatch.setattr(summary, "MIN_ROWS_FOR_CODES", 0)
    content = "truth,pred\n" + "a,b\nb,b\nb,a\n" * 10_000 + last_row
    expected = dict.fromkeys([("a", "b"), ("b", "b"), ("b", "a")], 10_000) | late_pairs
    assert count_pairs(content, na="omit") == expected
