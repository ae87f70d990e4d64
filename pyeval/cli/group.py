"""The ``pyeval`` command: its subcommands, and errors as messages and exit codes."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partialmethod

import click

import pyeval
from pyeval.cli.check_command import check_release
from pyeval.cli.confusion_command import print_confusion
from pyeval.cli.output import write_output
from pyeval.cli.report_command import write_report
from pyeval.cli.startup import configure_process
from pyeval.cli.svmtree_commands import svmtree
from pyeval.core.errors import InputError


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit`, so that temporary copies of the input are deleted."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Only the main thread may set a handler, and a signal that nohup ignores stays ignored.
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [number for number in numbers if is_main and signal.getsignal(number) is signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


class _MainGroup(click.Group):
    # On Windows, click would expand a quoted glob into several arguments.
    main = partialmethod(click.Group.main, windows_expand_args=False)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with _exit_on_termination():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as head closes the pipe.
        except (InputError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException(f"There is not enough memory. {error}".strip()) from error


@click.group(cls=_MainGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(pyeval.__version__, prog_name="pyeval")
def main() -> None:
    """Evaluate a classifier from a file of its predictions.

    \b
    Examples:
      pyeval demo
      pyeval confusion results.csv --predicted pred --reference truth
      pyeval report results.csv --reference truth --scores p -o report.html
      pyeval check results.csv --reference truth --scores p --require 'auc>=0.8'
      pyeval svmtree evaluate tickets.csv --text body --label queue

    The exit code is 0 on success, 1 for bad input, 2 for a wrong option and 3 for a failed check.
    """
    configure_process()


@main.command("demo")
def print_demo() -> None:
    """Print caret's report for the ROCR.simple data, at cutoff 0.5."""
    scores, labels = pyeval.datasets.rocr_simple()
    write_output("-", f"{pyeval.confusion_matrix((scores >= 0.5).astype(int), labels)}\n")


main.add_command(print_confusion)
main.add_command(write_report)
main.add_command(check_release)
main.add_command(svmtree)
