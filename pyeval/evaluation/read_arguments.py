"""The record of how an evaluation's rows were selected and parsed, for the command that reproduces it."""

import os
from dataclasses import fields
from pathlib import Path

from pyeval.core.labels import Label
from pyeval.core.spill_file import MAX_SCORES
from pyeval.evaluation.state import EvaluationState
from pyeval.io.options import ReadOptions


def describe_read_arguments(
    options: ReadOptions, reference_source: object, key: object, max_scores: int
) -> dict[str, object]:
    """Return the arguments that differ from their defaults, as JSON values without any directory name."""
    arguments: dict[str, object] = {
        field.name: value
        for field in fields(options)
        if field.name not in ("progress", "temp_directory")
        and (value := getattr(options, field.name)) != field.default
    }
    if options.label_map is not None:
        # The keys of a JSON object would all become text.
        arguments["label_map"] = [list(pair) for pair in options.label_map.items()]
    if reference_source is not None:
        is_path = isinstance(reference_source, str | os.PathLike) and not os.path.isdir(reference_source)
        arguments["reference_source"] = Path(str(reference_source)).name if is_path else "REFERENCE_SOURCE"
    if key is not None:
        arguments["key"] = str(key)
    if max_scores != MAX_SCORES:
        arguments["max_scores"] = max_scores
    return arguments


def get_group_values(state: EvaluationState) -> dict[str, Label | None]:
    """Return the value of each `by` column if `state` is one group of an evaluation, and else nothing."""
    return dict(state.read_arguments.get("group", ()))  # type: ignore[call-overload]
