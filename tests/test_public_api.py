"""The public interface is typed and documented, and its reference builds."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import pyeval
import svmtree

ROOT = Path(__file__).parents[1]
PUBLIC = {name: getattr(module, name) for module in (pyeval, svmtree) for name in module.__all__}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_public_function_documents_each_parameter(name):
    docstring = inspect.getdoc(FUNCTIONS[name])
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"^\S.*", docstring, re.MULTILINE))))
    assert documented >= inspect.signature(FUNCTIONS[name]).parameters.keys()


def test_at_most_50_annotations_are_any():
    paths = [path for package in ("pyeval", "svmtree") for path in (ROOT / package).rglob("*.py")]
    nodes = (node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8"))))
    assert sum(isinstance(node, ast.Name) and node.id == "Any" for node in nodes) <= 50


def test_manual_builds_with_an_entry_for_each_public_name(tmp_path):
    pytest.importorskip("sphinx")
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", ROOT / "docs", tmp_path]
    completed = subprocess.run(command, capture_output=True, text=True)
    assert completed.returncode == 0, completed.stderr
    anchors = set(
        re.findall(r'id="(?:module-)?(?:pyeval|svmtree)\.(\w+)"', (tmp_path / "api.html").read_text("utf-8"))
    )
    assert anchors >= PUBLIC.keys()


@pytest.mark.parametrize("name", [name for name in pyeval.__all__ if inspect.isclass(PUBLIC[name])])
def test_result_property_has_return_type_and_docstring(name):
    for attribute, value in inspect.getmembers(PUBLIC[name], lambda member: isinstance(member, property)):
        if not attribute.startswith("_"):
            assert "return" in value.fget.__annotations__, attribute
            assert value.__doc__, attribute
