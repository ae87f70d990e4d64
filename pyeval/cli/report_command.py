"""`pyeval report`."""

import os
import sys
from collections.abc import Callable, Mapping

import click

from pyeval.cli.command import Command
from pyeval.cli.evaluation_input import read_evaluation
from pyeval.cli.evaluation_options import add_label_options, add_model_options
from pyeval.cli.options import add_file_options
from pyeval.cli.output import check_output, write_output
from pyeval.cli.rendering import format_csv, format_json, infer_format
from pyeval.io.options import ReadOptions
from pyeval.report.reportable import CHART_FORMATS, ChartFormat
lazy from pyeval.evaluation.result import Evaluation

_RENDERERS: Mapping[str, Callable[[Evaluation], str | bytes]] = frozendict(
    html=lambda evaluation: evaluation.to_html(),
    text=lambda evaluation: f"{evaluation}\n",
    markdown=lambda evaluation: evaluation.to_markdown(),
    latex=lambda evaluation: evaluation.to_latex(),
    xlsx=lambda evaluation: evaluation._render_workbook(),
    json=format_json,
    csv=format_csv,
)


@click.command("report", cls=Command)
@add_model_options
@add_label_options
@click.option(
    "--format",
    "output_format",
    type=click.Choice(list(_RENDERERS)),
    help="By default the output's suffix, or else html.",
)
@click.option(
    "-o", "--output", metavar="FILE", help="The file to write. With --format alone, standard output."
)
@click.option(
    "--charts",
    type=click.Path(file_okay=False, writable=True),
    metavar="DIR",
    help="Write each chart to a file in DIR.",
)
@click.option(
    "--chart-format", type=click.Choice(CHART_FORMATS), help="The format of --charts.  [default: svg]"
)
@click.option("--save", metavar="FILE", help="Save the evaluation, to merge it with others later.")
@add_file_options
@click.argument("more_files", nargs=-1, metavar="")
def write_report(
    source: object,
    read_options: ReadOptions,
    more_files: tuple[str, ...],
    output_format: str | None,
    output: str | None,
    charts: str | None,
    chart_format: ChartFormat | None,
    save: str | None,
    **arguments: object,
) -> None:
    """Write a report as one page that works offline, or as tables and charts for a paper.

    FILE is as for confusion, and one of --predicted and --scores is enough. Or give one or more saved
    evaluations, which are merged.

    \b
    Examples:
      pyeval report results.csv --reference truth --predicted pred --scores p -o report.html
      pyeval report results.csv --reference truth --scores old new --by month region -o report.html
      pyeval report results.csv --reference truth --scores p --measures auc ks --format json
      pyeval report results.csv --reference truth --scores p -o tables.tex --charts figures
      pyeval report monday.csv --reference truth --scores p --save monday.pyeval
      pyeval report monday.pyeval tuesday.pyeval -o report.html
    """
    if output is None and output_format is None and save is None and charts is None:
        raise click.UsageError("Name the page with -o report.html, or print the report with --format text.")
    if chart_format is not None and charts is None:
        raise click.UsageError(f"--chart-format {chart_format} needs a directory. Name it with --charts.")
    if save is not None and (
        save == "-" or (output is not None and os.path.realpath(save) == os.path.realpath(output))
    ):
        raise click.UsageError(f"--save {save} needs a file of its own.")
    if output is not None or output_format is not None:
        output = output or "-"
        output_format = output_format or infer_format(output, _RENDERERS, "html")
    if output_format == "xlsx" and output == "-" and sys.stdout and sys.stdout.isatty():
        raise click.UsageError("--format xlsx is binary. Name a file with -o.")
    for path in filter(None, (output, save)):
        check_output(path, source, *more_files)
    evaluation = read_evaluation(source, more_files, read_options, arguments)
    if save is not None:
        evaluation.save(save)
        click.echo(f"Saved {save}", err=True)
    if output is not None and output_format is not None:
        write_output(output, _RENDERERS[output_format](evaluation))
        if output != "-":
            click.echo(f"Wrote {output}", err=True)
    if charts is not None:
        paths = evaluation.save_charts(charts, chart_format or "svg")
        click.echo(f"Wrote {len(paths)} {'chart' if len(paths) == 1 else 'charts'} to {charts}", err=True)
