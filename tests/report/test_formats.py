"""The text, Markdown, LaTeX and xlsx renderers, on a report of plain data."""

import io
import math
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest
from markdown_it import MarkdownIt
from wcwidth import wcswidth

from pyeval.formatting.estimates import format_estimates
from pyeval.report.document import (
    NumberColumn,
    Paragraph,
    Preformatted,
    Properties,
    Report,
    Section,
    Table,
    TextColumn,
)
from pyeval.report.latex import render_latex
from pyeval.report.markdown import render_markdown
from pyeval.report.text import render_text
from pyeval.report.workbook import render_workbook

LABELS = [
    "a|b",
    "**bold** _x_ `c` ~~d~~ snake_case",
    "[link](http://example.org) <b>&amp;",
    r"\input{x} $5 50% #1 ^~ \\",
    "[2pt]",
    "=1+1",
    "<r>x</r>",
    "01",
    "a--b",
    "```\\end{verbatim}",
]


def build_report(labels=LABELS, column_count=1):
    estimates = np.full(len(labels), 0.8342)
    limits = (estimates - 0.0612, estimates + 0.0612)
    columns = [NumberColumn(f"AUC {i}", estimates, limits=limits) for i in range(column_count)]
    blocks = [
        Paragraph("Of " + " ".join(labels)),
        Properties([("File", label) for label in labels]),
        Preformatted("Printed", "\n".join(labels)),
        Table("Results: a/b", [TextColumn("Class", labels), *columns]),
    ]
    return Report("Report", [Section("Section", blocks)])


def load_workbook(report):
    return openpyxl.load_workbook(io.BytesIO(render_workbook(report)))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((0.8342, 0.7730, 0.8954), "0.83 (0.77 to 0.90)"),
        ((0.68527, 0.6621, 0.7088), "0.685 (0.662 to 0.709)"),
        ((0.685272, 0.68519, 0.68535), "0.68527 (0.68519 to 0.68535)"),
        ((0.9987, 0.8, 1), "0.999 (0.800 to 1.000)"),
        ((0.0012, 0, 0.3), "0.001 (0.000 to 0.300)"),
        ((1, 0.83, 1), "1.00 (0.83 to 1.00)"),
        ((-0.06461, -0.3545, 0.2253), "-0.06 (-0.35 to 0.23)"),
        ((32.091, 14.74, 69.86), "32.1 (14.7 to 69.9)"),
        ((math.inf, 66.04, math.inf), "∞ (66.0 to ∞)"),
        ((0.8342, math.nan, math.nan), "0.834"),
        ((math.nan,) * 3, "–"),
    ],
)
def test_estimate_decimals_follow_interval_width(values, expected):
    estimate, low, high = np.array(values, dtype=float)[:, None]
    assert format_estimates(estimate, (low, high)) == [expected]


def test_markdown_labels_stay_text():
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(render_markdown(build_report()))
    )
    inline_tokens = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline_tokens for child in children} == {"text"}
    texts = ["".join(child.content for child in children) for children in inline_tokens]
    assert texts[-2 * len(LABELS) :] == [text for label in LABELS for text in (label, "0.83 (0.77 to 0.90)")]
    assert [token.content for token in tokens if token.type == "fence"] == ["\n".join(LABELS) + "\n"]


def test_latex_escapes_labels():
    latex = render_latex(build_report())
    assert r"\textbackslash{}input\{x\} \$5 50\% \#1 \textasciicircum{}\textasciitilde{}" in latex
    assert "\n{[}2pt{]} & 0.83 (0.77 to 0.90) \\\\\n" in latex
    assert "\na-{}-b & " in latex
    assert r"\end{verbatim}" not in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("labels", [LABELS, LABELS * 5])
def test_latex_compiles_within_margins(tmp_path, labels):
    (tmp_path / "report.tex").write_text(render_latex(build_report(labels, column_count=8)))
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "report.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "Overfull" not in result.stdout


def test_workbook_labels_stay_text():
    sheet = load_workbook(build_report())["Results a b"]
    assert [cell.value for cell in sheet[1]] == ["Class", "AUC 0", "AUC 0, low", "AUC 0, high"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(label, "s") for label in LABELS]


def test_workbook_numbers_round_trip():
    values = [0.1 + 0.2, 1e-300, math.nan, -math.inf]
    table = Table("Cutoffs", [TextColumn("Rule", list("abcd")), NumberColumn("Cutoff", np.array(values))])
    workbook = load_workbook(Report("Report", [Section("Section", [table, table])]))
    assert workbook.sheetnames == ["Summary", "Cutoffs", "Cutoffs 2"]
    assert [cell.value for cell in workbook["Cutoffs"]["B"][1:]] == [0.1 + 0.2, 1e-300, None, "-Infinity"]


def test_text_fits_100_columns_and_keeps_every_cell():
    labels = ["x" * 250, "类别" * 70, "a\nb\x1b[0m", "short"]
    lines = render_text(build_report(labels, column_count=9)).split("\n")
    assert all(0 <= wcswidth(line) <= 100 for line in lines)
    text = "\n".join(lines[lines.index("Results: a/b") :])
    assert text.count("0.834 (0.773 to 0.895)") == 9 * len(labels)
    assert text.count("x") == (250 + 1) * text.count("Class")
    assert r"a\nb\x1b[0m" in text
