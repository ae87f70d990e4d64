"""A command loads only the modules that it uses."""

import subprocess
import sys

import pytest

PROGRAM = """
import sys
from pyeval.cli import main
main(sys.argv[1:], standalone_mode=False)
print(*sys.modules)
import numpy
numpy.testing.assert_equal(1, 1)
"""


@pytest.mark.parametrize(
    ("argument", "unused"),
    [("--help", {"scipy", "duckdb", "pandas"}), ("demo", {"unittest", "numpy.f2py.rules"})],
)
def test_command_defers_unused_modules(argument, unused):
    output = subprocess.check_output([sys.executable, "-c", PROGRAM, argument], text=True)
    modules = set(output.splitlines()[-1].split())
    assert "pyeval.cli" in modules
    assert not modules & unused
