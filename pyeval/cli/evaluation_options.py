"""The options of the commands that evaluate. One that goes to `evaluate` has the name of its parameter."""

import csv
from collections.abc import Callable, Sequence

import click

from pyeval.cli.command import ListOption
from pyeval.cli.options import CommandFunction, resolve_source
from pyeval.core.score_tally import SCORE_DIRECTIONS
from pyeval.core.spill_file import MAX_SCORES
from pyeval.core.weights import WEIGHT_TYPES
from pyeval.stats.caret import MODES


def _split_levels(_context: click.Context, _parameter: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else next(csv.reader([text], skipinitialspace=True))


def _define_list_option(
    name: str, metavar: str, description: str
) -> Callable[[CommandFunction], CommandFunction]:
    return click.option(
        name,
        cls=ListOption,
        multiple=True,
        metavar=f"{metavar} ...",
        help=description,
        callback=lambda _, __, values: values or None,
    )


def _combine_options(
    *options: Callable[[CommandFunction], CommandFunction],
) -> Callable[[CommandFunction], CommandFunction]:
    def add_options(command: CommandFunction) -> CommandFunction:
        for option in reversed(options):
            option(command)
        return command

    return add_options


add_mode_option = click.option(
    "--mode",
    type=click.Choice(list(MODES)),
    default="sens_spec",
    show_default=True,
    help="The statistics in caret's report.",
)
add_label_options = _combine_options(
    click.option("--reference", metavar="COL", help="The column of true labels."),
    click.option(
        "--reference-file",
        "reference_source",
        type=click.Path(allow_dash=True),
        callback=lambda _, __, file: None if file is None else resolve_source(file),
        help="A second file, which holds the --reference column.",
    ),
    click.option("--key", metavar="COL", help="The column that pairs the two files. By default, row order."),
    click.option("--positive", metavar="LABEL", help="The positive class."),
    click.option("--levels", metavar="A,B,...", callback=_split_levels, help="The classes, in order."),
    click.option("--weights", metavar="COL", help="A column of weights."),
    click.option(
        "--weight-type",
        type=click.Choice(WEIGHT_TYPES),
        help="Whether a weight counts identical rows or is a sampling weight.",
    ),
    click.option("--clusters", metavar="COL", help="A column of clusters, such as patients."),
    click.option("--strata", metavar="COL", help="A column of sampling strata."),
    add_mode_option,
)

add_model_options = _combine_options(
    _define_list_option("--predicted", "COL", "One or more columns of predicted labels."),
    _define_list_option("--scores", "COL", "One or more columns of scores."),
    _define_list_option("--class-scores", "PATTERN", "A score for each class: 'p_*', or a column of lists."),
    _define_list_option("--by", "COL", "One or more columns of groups, for results by segment."),
    _define_list_option("--measures", "NAME", "The measures to report, such as auc or macro_f1."),
    click.option(
        "--direction",
        type=click.Choice(SCORE_DIRECTIONS),
        default="higher",
        show_default=True,
        help="Which scores are more positive.",
    ),
    click.option("--cutoff", type=float, help="Add the confusion matrix of the scores at this cutoff."),
    click.option("--round-scores", type=int, metavar="N", help="Round scores to N decimals."),
    click.option(
        "--max-scores",
        type=int,
        default=MAX_SCORES,
        show_default=True,
        help="The most scores to hold in memory. More are sorted in temporary files.",
    ),
)


def define_output_options(formats: Sequence[str]) -> Callable[[CommandFunction], CommandFunction]:
    """Return the decorator that adds `--format`, as `output_format`, and `--output`."""
    return _combine_options(
        click.option(
            "--format",
            "output_format",
            type=click.Choice(formats),
            help="By default the output's suffix, or else text.",
        ),
        click.option(
            "-o", "--output", default="-", metavar="FILE", help="Write to a file, not to standard output."
        ),
    )


def require_options(*names: str) -> None:
    """Raise click's usage error unless these options of the current command were given."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name in names and context.params[parameter.name] is None:
            raise click.MissingParameter(ctx=context, param=parameter)
