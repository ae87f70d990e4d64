"""What is particular to workbooks, JSON, gzip, SPSS and Stata."""

import gzip
import subprocess
import sys

import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from pyeval import InputError, evaluate
from pyeval.io.formats.text import MAX_LINE_LENGTH
from tests.io.helpers import count_pairs, write_workbook


def write_formulas(path, values):
    """Write a column of formulas with XlsxWriter, which saves 0 where it is given no value."""
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["truth", "pred", "other"])
        for row, value in enumerate(values, 1):
            sheet.write_row(row, 0, [row % 2, None, 1])
            sheet.write_formula(row, 1, f"=A{row + 1}", None, value)
    return path


def test_uncalculated_formulas_are_refused_in_requested_columns(tmp_path):
    rows = [["truth", "pred", "other"], [1, 1, 1], [0, 0, 1], [1, "=1", 1]]
    for path in (
        write_formulas(tmp_path / "a.xlsx", [0, 0, 0]),
        write_workbook(tmp_path / "b.xlsx", data=rows),
    ):
        with pytest.raises(InputError, match="'pred' holds formulas that were never calculated"):
            count_pairs(path, na="omit")
        assert count_pairs(path, predicted="other") == {(1, 1): 2, (0, 1): 1}


def test_formulas_with_saved_values_are_read(tmp_path):
    assert count_pairs(write_formulas(tmp_path / "a.xlsx", [1, 0, 1])) == {(1, 1): 2, (0, 0): 1}


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#NAME?", "#DIV/0!", "#N/A", "#GETTING_DATA"])
def test_spreadsheet_error_is_not_a_class(error):
    with pytest.raises(InputError, match="If it means missing"):
        count_pairs(f"truth,pred\na,a\nb,{error}\n")


def test_sparse_worksheet_is_refused_before_loading(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["truth", "pred"])
    workbook.active.append([1, 1])
    workbook.active["XFD5000"] = " "
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="extends to XFD5000"):
        count_pairs(tmp_path / "a.xlsx")


def test_table_away_from_first_cell_is_read(tmp_path):
    pd.DataFrame({"truth": [1, 0], "pred": [1, 1]}).to_excel(tmp_path / "a.xlsx", startrow=3, startcol=2)
    assert (
        count_pairs(tmp_path / "a.xlsx")
        == count_pairs(tmp_path / "a.xlsx", skip_rows=3)
        == {(1, 1): 1, (0, 1): 1}
    )


def test_gzip_checksum_is_verified():
    # Level 0 stores the text, so the flipped bit leaves valid CSV.
    content = gzip.compress(b"truth,pred\n" + b"1,1\n0,0\n" * 5000, 0)
    with pytest.raises(InputError, match="CRC check failed"):
        count_pairs(content[:-14] + b"0" + content[-13:])


@pytest.mark.parametrize("ending", ["", ",", ', {"truth": 1', "] x", ", 5]", ",]"])
def test_truncated_json_array_is_refused(ending):
    with pytest.raises(InputError, match="truncated JSON at record 301"):
        count_pairs("[" + ", ".join(['{"truth": 1, "pred": 0}'] * 300) + ending)


@pytest.mark.parametrize("line", ["null", "[1, 2]", '{"truth": 1'])
def test_json_line_that_is_not_an_object_is_refused(line):
    with pytest.raises(InputError, match="at record 301"):
        count_pairs('{"truth": 1, "pred": 0}\n' * 300 + line, na="omit")


@pytest.mark.parametrize(
    "template", ["truth,pred,x\n{rows}0,0,{cell}", '{records}{{"truth":0,"pred":0,"x":"{cell}"}}']
)
def test_line_length_limit(template):
    parts = {"rows": "1,1,a\n" * 500, "records": '{"truth":1,"pred":1}\n' * 500}
    assert count_pairs(template.format(cell="a" * (MAX_LINE_LENGTH - 30), **parts)) == {
        (1, 1): 500,
        (0, 0): 1,
    }
    with pytest.raises(InputError, match="8,000,000 characters"):
        count_pairs(template.format(cell="a" * 17_000_000, **parts))


def test_unsupported_format_is_named(tmp_path):
    pd.DataFrame({"truth": [1], "pred": [1]}).to_feather(tmp_path / "a")
    with pytest.raises(InputError, match="Feather"):
        count_pairs(tmp_path / "a")


@pytest.fixture(params=["sav", "dta"])
def labelled_file(request, tmp_path):
    frame = pd.DataFrame({"truth": [1, 1, 3, 3], "pred": [1, 3, 3, 3], "rating": [1, 2, 2, 3]}, dtype=float)
    labels = {"truth": {1: "mild", 2: "bad", 3: "awful", 9: "refused"}, "rating": {1: "low", 3: "high"}}
    getattr(pyreadstat, f"write_{request.param}")(frame, tmp_path / "data", variable_value_labels=labels)
    return tmp_path / "data"


def test_value_labels_name_classes_in_order_of_codes(labelled_file):
    confusion = evaluate(labelled_file, "truth", "pred").confusion
    assert confusion.levels == ("mild", "bad", "awful")
    assert confusion.table.values.tolist() == [[1, 0, 0], [0, 0, 0], [1, 0, 2]]


def test_scores_keep_their_codes(labelled_file):
    assert evaluate(labelled_file, "pred", scores="rating").prediction.auc == 1


def test_missing_extra_error_names_format_and_extra(tmp_path):
    pd.DataFrame({"y": [1]}).to_stata(tmp_path / "a.dta")
    code = "import sys; sys.modules['pyreadstat'] = None; from pyeval.cli import main; main()"
    arguments = ["confusion", tmp_path / "a.dta", "--predicted", "y", "--reference", "y"]
    result = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert result.returncode == 1
    assert "Stata format" in result.stderr
    assert "pyeval-ml[spss-stata]" in result.stderr
