"""`pyeval confusion`."""

from collections.abc import Mapping
from typing import Any

import click
from click.core import ParameterSource

from pyeval.cli.command import Command
from pyeval.cli.evaluation_input import read_evaluation
from pyeval.cli.evaluation_options import add_label_options, define_output_options, require_options
from pyeval.cli.options import add_file_options
from pyeval.cli.output import check_output, open_output, write_output
from pyeval.cli.rendering import format_csv, format_json, infer_format
from pyeval.io.file_set import FileSource
from pyeval.io.options import ReadOptions
lazy from pyeval.io.count_table import RowRole, read_count_table
lazy from pyeval.results.confusion import ConfusionMatrix
lazy from pyeval.results.confusion_builder import confusion_matrix

_FORMATS = ("text", "json", "csv")


@click.command("confusion", cls=Command)
@click.option("--predicted", metavar="COL", help="The column of predicted labels.")
@add_label_options
@click.option(
    "--table", is_flag=True, help="FILE is a table of counts, with a row and a column for each class."
)
@click.option("--rows", type=click.Choice(["predicted", "reference"]), help="What the rows of a --table are.")
@define_output_options(_FORMATS)
@add_file_options
def print_confusion(
    source: FileSource,
    read_options: ReadOptions,
    table: bool,
    rows: RowRole | None,
    output_format: str | None,
    output: str,
    **arguments: object,
) -> None:
    """Print caret's confusion matrix and statistics.

    FILE is CSV or TSV (also gzip), Parquet, JSON Lines, xlsx, SPSS or Stata. It may be a directory, a glob in
    quotes, or - for standard input.

    \b
    Examples:
      pyeval confusion results.csv --predicted pred --reference truth
      pyeval confusion results.xlsx --predicted pred --reference truth --positive spam
      pyeval confusion 'runs/*.parquet' --predicted pred --reference truth --format json
      pyeval confusion predictions.txt --reference-file labels.txt --no-header --predicted 1 --reference 1
      pyeval confusion table.csv --table --rows reference
    """
    if table != (rows is not None):
        raise click.UsageError(
            "--table and --rows go together. scikit-learn's tables have --rows reference, and caret's have "
            "--rows predicted."
        )
    if not table:
        require_options("predicted", "reference")
    output_format = output_format or infer_format(output, _FORMATS, "text")
    check_output(output, source)
    if rows is None:
        evaluation = read_evaluation(source, (), read_options, arguments)
        matrix = evaluation.confusion
        # Standard output is caret's report exactly, so the files of a directory or a glob are listed here.
        for name, row_count in evaluation.files if len(evaluation.files) > 1 else ():
            click.echo(f"Rows read from {name}: {row_count:,}.", err=True)
    else:
        matrix = _read_table(source, rows, read_options, arguments)
    assert matrix is not None
    if output_format == "text":
        with open_output(output) as file:
            file.writelines(f"{block}\n".encode(errors="surrogateescape") for block in matrix._iter_text())
    else:
        write_output(output, format_json(matrix) if output_format == "json" else format_csv(matrix))
    if matrix.n_omitted:
        click.echo(f"Rows omitted for a missing value: {matrix.n_omitted:,}.", err=True)


def _read_table(
    source: FileSource, rows: RowRole, options: ReadOptions, arguments: Mapping[str, Any]
) -> ConfusionMatrix:
    context = click.get_current_context()
    for parameter in context.command.params:
        name = parameter.name or ""
        is_given = name in arguments and context.get_parameter_source(name) is not ParameterSource.DEFAULT
        if is_given and name not in ("positive", "levels", "mode"):
            raise click.UsageError(f"{parameter.opts[-1]} does not apply to a --table of counts.")
    table, levels = read_count_table(source, rows, options, arguments["levels"])
    return confusion_matrix(table, positive=arguments["positive"], levels=levels, mode=arguments["mode"])
