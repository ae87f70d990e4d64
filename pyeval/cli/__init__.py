"""The command line. Each command imports its work when it runs, so that help starts at once."""

from pyeval.cli.group import main

__all__ = ["main"]
