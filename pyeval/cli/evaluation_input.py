"""A command's evaluation: computed from a file of predictions, or merged from saved evaluations."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import batched, combinations
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from pyeval.cli.evaluation_options import require_options
from pyeval.core.errors import InputError
from pyeval.io.options import ReadOptions
from pyeval.io.paths import find_files
lazy from pyeval.evaluation.evaluate import evaluate
lazy from pyeval.evaluation.measure_request import parse_measures
lazy from pyeval.evaluation.result import Evaluation, load_evaluation
lazy from pyeval.evaluation.storage import is_saved_evaluation
lazy from pyeval.evaluation.validation import validate_evaluation

# A saved state does not depend on these, so they can be chosen when it is rendered.
_VIEW_OPTIONS = ("measures", "cutoff", "mode")


def read_evaluation(
    source: object, more_files: Sequence[str], read_options: ReadOptions, arguments: Mapping[str, Any]
) -> Evaluation:
    """Evaluate `source` with `arguments`, or load it and `more_files` if they are saved evaluations."""
    if isinstance(source, str) and (source.endswith(".pyeval") or is_saved_evaluation(source)):
        return _merge_saved([source, *more_files], arguments, read_options)
    if more_files:
        raise click.UsageError(
            f"Unexpected argument {more_files[0]!r}. Put a glob of several files in quotes."
        )
    require_options("reference")
    return evaluate(source, **arguments, **vars(read_options))


def _merge_saved(patterns: Sequence[str], arguments: Mapping[str, Any], options: ReadOptions) -> Evaluation:
    context = click.get_current_context()
    given = {
        name: value
        for name, value in arguments.items()
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    for name in given.keys() - set(_VIEW_OPTIONS):
        raise click.UsageError(f"--{name.replace('_', '-')} does not apply: a saved evaluation has its own.")
    paths = [path for pattern in patterns for path in find_files(pattern) or [Path(pattern)]]
    evaluations = [load_evaluation(path, temp_directory=options.temp_directory) for path in paths]
    for first, second in combinations(paths, 2):
        if os.path.samefile(first, second):
            raise InputError(f"{first} is given twice, so its rows would be counted twice. List it once.")
    # Pairwise sums copy each entry a logarithmic number of times.
    while len(evaluations) > 1:
        evaluations = [sum(pair[1:], pair[0]) for pair in batched(evaluations, 2, strict=False)]
    state = evaluations[0].state
    if "measures" in given:
        given["measures"] = parse_measures(given["measures"])
    return validate_evaluation(Evaluation(replace(state, spec=replace(state.spec, **given))))
