"""The argument and the options of every command that reads a file."""

import csv
import functools
import re
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from typing import Any

import click
lazy from tqdm import tqdm

from pyeval.core.errors import InputError, Parameter
from pyeval.inputs.missing import NA_POLICIES
from pyeval.io.file_set import FileSource
from pyeval.io.options import ReadOptions

type CommandFunction = Callable[..., None]


def _parse_label_map(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> dict[str, str] | None:
    label_map: dict[str, str] = {}
    for text in texts:
        for pair in next(csv.reader([text.replace("\n", " ")], skipinitialspace=True)):
            # The = of a label such as <=50K is not the separator.
            parts = re.split(r"(?<![<>!])=", pair)
            if len(parts) != 2 or not all(parts):
                raise click.BadParameter(f"{pair!r} is not OLD=NEW, as in LABEL_0=0,LABEL_1=1.")
            if label_map.setdefault(parts[0], parts[1]) != parts[1]:
                raise click.BadParameter(f"{parts[0]!r} is mapped to two labels.")
    return label_map or None


_FILE_PARAMETERS = [
    click.argument("file", type=click.Path(allow_dash=True)),
    click.option(
        "--na",
        type=click.Choice(NA_POLICIES),
        default="raise",
        show_default=True,
        help="Stop at missing values, or omit their rows.",
    ),
    click.option("--keep-na", is_flag=True, help="NA is a class name, not a missing value."),
    click.option("--exact-labels", is_flag=True, help="Labels that look like errors (Yes, yes) are classes."),
    click.option(
        "--map-labels",
        "label_map",
        multiple=True,
        metavar="OLD=NEW,...",
        callback=_parse_label_map,
        help="Rename labels, as in LABEL_0=0,LABEL_1=1.",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether a row names the columns. Without one, they are numbered from 1.",
    ),
    click.option("--skip-rows", type=click.IntRange(0), default=0, metavar="N", help="Skip N rows of title."),
    click.option(
        "--quoted/--unquoted", default=None, help="Whether quotes enclose cells, or are ordinary characters."
    ),
    click.option("--encoding", default="utf-8", show_default=True, help="Of a text file: gbk, utf-16, ..."),
    click.option("--sheet", help="The sheet of a workbook, if several have the columns."),
    click.option("--temp-directory", metavar="DIR", help="Where to write temporary files."),
]


def resolve_source(file: str) -> FileSource:
    """Return `file`, or standard input for `-`."""
    if file != "-":
        return file
    if sys.stdin is None:
        raise InputError("Standard input is closed. Pipe a file in, or name one.")
    return sys.stdin.buffer


def add_file_options(command: CommandFunction) -> CommandFunction:
    """Add FILE and the options for reading it. `command` receives `source`, `read_options` and `na`."""

    @functools.wraps(command)
    def run_with_source(file: str, **arguments: Any) -> None:
        arguments["progress"] = _ReadingProgress() if sys.stderr and sys.stderr.isatty() else None
        try:
            options = ReadOptions(**{field.name: arguments.pop(field.name) for field in fields(ReadOptions)})
            command(source=resolve_source(file), read_options=options, **arguments)
        except InputError as error:
            raise InputError(error.format_message(format_option)) from error

    for parameter in reversed(_FILE_PARAMETERS):
        parameter(run_with_source)
    return run_with_source


def format_option(parameter: Parameter) -> str:
    """Return a parameter of an error message as the current command's option, if it has one of that name."""
    for option in click.get_current_context().command.params:
        if option.name == parameter.name and isinstance(option, click.Option):
            is_negated = parameter.value is False and option.secondary_opts
            name = max(option.secondary_opts if is_negated else option.opts, key=len)
            if parameter.value is ... or option.is_flag:
                return name
            return f"{name} {shlex.quote(str(parameter.value))}"
    return str(parameter)


def create_progress_bar(
    description: str, total: float, iterable: Iterable[object] | None = None, **tqdm_options: object
) -> tqdm:
    """Create a bar on standard error. Only a terminal shows it, and only after a second."""
    return tqdm(iterable, desc=description, total=total, disable=None, leave=False, delay=1, **tqdm_options)


class _ReadingProgress:
    """Draws a bar for the current pass, and clears it when the pass ends."""

    def __init__(self) -> None:
        self._bar: tqdm | None = None

    def __call__(self, fraction: float) -> None:
        if fraction < 1:
            if self._bar is None:
                self._bar = create_progress_bar(
                    "Reading", 1, bar_format="{l_bar}{bar}| {elapsed}", miniters=0
                )
            self._bar.update(fraction - self._bar.n)
        elif self._bar is not None:
            self._bar.close()
            self._bar = None
