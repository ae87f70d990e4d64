"""`pyeval check`."""

import click

from pyeval.cli.command import Command, ListOption
from pyeval.cli.evaluation_input import read_evaluation
from pyeval.cli.evaluation_options import add_label_options, add_model_options, define_output_options
from pyeval.cli.options import add_file_options, format_option
from pyeval.cli.output import check_output, write_output
from pyeval.cli.rendering import format_json, infer_format
from pyeval.core.errors import InputError
from pyeval.io.options import ReadOptions
lazy from pyeval.evaluation.checks import check_baseline_arguments
lazy from pyeval.evaluation.measure_request import parse_measures
lazy from pyeval.evaluation.rules import parse_rule

FAILED_EXIT_CODE = 3
_FORMATS = ("text", "json")


@click.command("check", cls=Command)
@click.option(
    "--require",
    cls=ListOption,
    multiple=True,
    metavar="RULE ...",
    help="Rules such as 'auc>=0.8' or 'auc.low>=0.8'.",
)
@click.option(
    "--baseline", metavar="COL", help="A model that the others must not be significantly worse than."
)
@click.option("--margin", type=float, default=0.0, help="The loss against --baseline that is acceptable.")
@add_model_options
@add_label_options
@define_output_options(_FORMATS)
@add_file_options
@click.argument("more_files", nargs=-1, metavar="")
def check_release(
    source: object,
    read_options: ReadOptions,
    more_files: tuple[str, ...],
    require: tuple[str, ...],
    baseline: str | None,
    margin: float,
    measures: tuple[str, ...] | None,
    output_format: str | None,
    output: str,
    **arguments: object,
) -> None:
    """Check a model against rules and a baseline. The exit code is 0 if all hold, and 3 if one fails.

    FILE is as for report. --require applies to all rows. --baseline fails where the model is significantly
    worse by more than --margin, in all rows or in any group of --by, after Holm's adjustment. It tests
    --measures: by default the AUC of scores, and otherwise the accuracy.

    \b
    Examples:
      pyeval check results.csv --reference y --scores p --require 'auc>=0.8' 'ks.low>0.3'
      pyeval check results.csv --reference y --scores new --baseline old --margin 0.01 --by region
      pyeval check results.csv --reference y --class-scores 'p_*' --require 'top_3_accuracy>=0.95'
    """
    try:
        list(map(parse_rule, require))
        check_baseline_arguments(bool(require), baseline, margin, measures and parse_measures(measures))
    except InputError as error:
        raise click.UsageError(error.format_message(format_option)) from error
    output_format = output_format or infer_format(output, _FORMATS, "text")
    check_output(output, source, *more_files)
    if baseline is not None:
        _add_baseline(baseline, arguments)
    result = read_evaluation(source, more_files, read_options, arguments).check(
        require, baseline=baseline, margin=margin, measures=measures
    )
    write_output(output, format_json(result) if output_format == "json" else f"{result}\n")
    if not result.passed:
        click.get_current_context().exit(FAILED_EXIT_CODE)


def _add_baseline(baseline: str, arguments: dict[str, object]) -> None:
    """Add `baseline` to the columns of the model's kind, unless it is listed or the evaluation is saved."""
    models = {
        role: names
        for role in ("scores", "class_scores", "predicted")
        if isinstance(names := arguments[role], tuple)
    }
    if not models:
        return
    if all(names == (baseline,) for names in models.values()):
        raise click.UsageError(f"--baseline {baseline} is the only model. Name the column of another.")
    if not any(baseline in names for names in models.values()):
        role = "class_scores" if "*" in baseline else next(iter(models))
        if role == "class_scores" and "*" not in baseline and "*" in models[role][0]:
            # Beside a pattern, a single column holds labels.
            role = "predicted"
        arguments[role] = (baseline, *models.get(role, ()))
