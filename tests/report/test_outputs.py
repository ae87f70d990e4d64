"""Tables and chart files of an evaluation, from the command line and from Python."""

from pathlib import Path
from xml.etree import ElementTree

import matplotlib as mpl
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

from pyeval import InputError, datasets, evaluate
from pyeval.cli import main
from pyeval.evaluation.reporting.class_sections import build_class_section

OPTIONS = ["report", "rows.csv", "--reference", "y", "--predicted", "p", "--scores", "s", "--by", "g"]


@pytest.fixture
def evaluation(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scores, labels = datasets.rocr_simple()
    rows = pd.DataFrame(
        {"y": labels, "p": (scores >= 0.5).astype(int), "s": scores, "g": ["=a_$", "b|c"] * 100}
    )
    rows.to_csv("rows.csv", index=False)
    return evaluate("rows.csv", "y", "p", "s", "g")


def run_command(*arguments):
    return CliRunner().invoke(main, [*OPTIONS, *arguments])


@pytest.mark.parametrize(
    ("name", "method", "expected"),
    [
        # caret gives 0.85 (0.7928, 0.8965).
        ("r.md", "to_markdown", "| Accuracy | 0.85 (0.79 to 0.90) | Clopper-Pearson |"),
        ("r.tex", "to_latex", r"Accuracy & 0.85 (0.79 to 0.90) & Clopper-Pearson \\"),
    ],
)
def test_suffix_selects_table_format(evaluation, name, method, expected):
    assert run_command("-o", name).exit_code == 0
    text = Path(name).read_text(encoding="utf-8")
    assert text == getattr(evaluation, method)()
    assert expected in " ".join(text.split())


def test_workbook_holds_the_long_table_unrounded(evaluation):
    assert run_command("-o", "command.xlsx").exit_code == 0
    evaluation.to_excel("python.xlsx")
    assert Path("command.xlsx").read_bytes() == Path("python.xlsx").read_bytes()
    header, *rows = openpyxl.load_workbook("python.xlsx")["Segments of s"].values
    assert [row[:2] for row in rows] == [("All rows", 200), ("=a_$", 100), ("b|c", 100)]
    start = header.index("AUC")
    expected = evaluation.to_long_frame().query("measure == 'auc'")[["estimate", "low", "high"]]
    assert [list(row[start : start + 3]) for row in rows] == expected.to_numpy().tolist()


def test_chart_files(evaluation):
    with mpl.rc_context({"svg.fonttype": "none"}):
        assert run_command("--measures", "auc", "accuracy", "--charts", "out/charts").exit_code == 0

    def list_texts(name):
        return [text.text for text in ElementTree.parse(f"out/charts/{name}.svg").iterfind(".//{*}text")]

    assert "s: AUC 0.834" in list_texts("roc-curve")
    assert {"=a_$", "b|c"} <= set(list_texts("auc-by-g"))
    assert {"91", "14", "16", "79"} <= set(list_texts("confusion-matrix-of-p"))


@pytest.mark.parametrize(("chart_format", "signature"), [("pdf", b"%PDF"), ("png", b"\x89PNG")])
def test_chart_formats(evaluation, chart_format, signature):
    rows = pd.read_csv("rows.csv").rename(columns={"p": "../$x^$"})
    (path,) = evaluate(rows, "y", "../$x^$").save_charts(".", chart_format)
    assert path == Path(f"confusion-matrix-of-x.{chart_format}")
    assert path.read_bytes().startswith(signature)


def test_invalid_chart_arguments(evaluation):
    with pytest.raises(InputError, match="format='gif' is not valid"):
        evaluation.save_charts("charts", "gif")
    with pytest.raises(InputError, match=r"Cannot create directory='rows\.csv'"):
        evaluation.save_charts("rows.csv")
    for arguments in (["-o", "r.png"], ["-o", "r.md", "--chart-format", "png"]):
        result = run_command(*arguments)
        assert (result.exit_code, "--charts" in result.stderr) == (2, True)


def test_class_chart_matches_models_by_label():
    rows = pd.DataFrame({"y": list("bbccdd"), "first": list("abccdd"), "second": list("bbcddd")})
    section = build_class_section(evaluate(rows, "y", predicted=["first", "second"]), has_charts=True)
    f1_by_model = {
        "first": {"a": 0, "b": 2 / 3, "c": 1, "d": 1},
        "second": {"a": float("nan"), "b": 1, "c": 2 / 3, "d": 4 / 5},
    }
    for blocks in section.blocks[0].blocks_by_name.values():
        [chart] = blocks[0].charts
        for series in chart.series:
            expected = [f1_by_model[series.name][label] for label in chart.y.categories]
            assert series.marks[0].x.tolist() == pytest.approx(expected, nan_ok=True)


def test_measures_take_break_even_value_and_refuse_curves():
    rows = pd.DataFrame({"y": [1, 0, 1, 0], "s": [4, 3, 2, 1]})
    assert evaluate(rows, "y", scores="s", measures=["prbe"]).to_long_frame()["estimate"].tolist() == [0.5]
    with pytest.raises(InputError, match="'rch' is a curve"):
        evaluate(rows, "y", scores="s", measures=["rch"])
