"""Every Python example in the manual runs, and prints what the page says it prints."""

import re
import shutil
from pathlib import Path

import pytest

from scripts.measure_table import measure_tables

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


def split_lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_example_output_matches_page(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "fixtures", tmp_path / "fixtures")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for code, expected_output in EXAMPLE.findall(page.read_text("utf-8")):
        exec(code, names)
        printed = capsys.readouterr().out
        assert not expected_output or split_lines(printed) == split_lines(expected_output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_link_targets_exist(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_measures_page_matches_registry():
    assert measure_tables() in (ROOT / "docs" / "measures.md").read_text("utf-8")
