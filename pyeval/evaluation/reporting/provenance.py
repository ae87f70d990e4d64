"""The section on where the results come from: files, rows, options, version, and the command."""

import csv
import io
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import PurePosixPath

import numpy as np

import pyeval
from pyeval.evaluation.measure_request import parse_measure
from pyeval.evaluation.read_arguments import get_group_values
from pyeval.evaluation.reporting.columns import list_scalar_blocks
from pyeval.evaluation.state import EvaluationState
from pyeval.io.columns import Column
from pyeval.report.document import Block, NumberColumn, Properties, Section, Table, TextColumn
lazy from pyeval.evaluation.result import Evaluation

_MAX_OPEN_FILE_COUNT = 10
# The options whose names are not those of their parameters.
_OPTION_NAMES = frozendict(label_map="--map-labels", reference_source="--reference-file")
_FALSE_FLAGS = frozendict(header="--no-header", quoted="--unquoted")


def build_provenance_section(evaluation: Evaluation) -> Section:
    """Return the provenance. It holds no time and no directory, so the same input gives the same report."""
    state, files = evaluation.state, evaluation.files
    results = {**evaluation.confusions, **evaluation.predictions}
    items = [
        (
            "Source",
            f"{files[0].name}, {files[0].row_count:,} rows"
            if len(files) == 1
            else f"{len(files):,} files"
            if files
            else "A data frame",
        )
    ]
    for name, result in results.items():
        weight = f" of total weight {result.n:,.10g}" if state.spec.weights else ""
        items.append(
            (f"Rows of {name}", f"{result.row_count:,} evaluated{weight}, {result.n_omitted:,} omitted")
        )
    methods = (
        block.values.method for model in evaluation._models for block in list_scalar_blocks(model, state.spec)
    )
    items += [
        ("Intervals", f"95%, two-sided: {'; '.join(dict.fromkeys(filter(None, methods)))}"),
        ("Version", f"pyeval {pyeval.__version__}"),
        *_iter_commands(state),
    ]
    blocks: list[Block] = [Properties(items)]
    if len(files) > 1:
        columns: list[TextColumn | NumberColumn] = [
            TextColumn("File", [file.name for file in files]),
            NumberColumn("Rows", np.array([file.row_count for file in files]), "count"),
        ]
        blocks.append(
            Table("Files", columns, is_sortable=True, is_collapsed=len(files) > _MAX_OPEN_FILE_COUNT)
        )
    return Section("Provenance", blocks)


def _list_arguments(state: EvaluationState) -> dict[str, object]:
    """Return the arguments of `evaluate` that differ from their defaults."""
    spec = state.spec
    arguments: dict[str, object] = {}
    for field in fields(spec):
        value = getattr(spec, field.name)
        if isinstance(value, Column):
            arguments[field.name] = value.name
        elif isinstance(value, tuple) and value:
            arguments[field.name] = [getattr(item, "name", item) for item in value]
        elif value != field.default:
            arguments[field.name] = value
    if any(parse_measure(request.name) != request for request in spec.measures or ()):
        arguments["measures"] = {request.name: dict(request.options) for request in spec.measures or ()}
    if spec.class_scores:
        arguments["class_scores"] = [
            dict(zip(model.class_names, model.column_names, strict=True))
            if model.column_names and "*" not in model.name
            else model.name
            for model in spec.class_scores
        ]
    for name, value in state.read_arguments.items():
        arguments[name] = dict(value) if name == "label_map" else value  # type: ignore[call-overload]
    return arguments


def _iter_commands(state: EvaluationState) -> Iterator[tuple[str, str]]:
    arguments = _list_arguments(state)
    names = list(dict.fromkeys(file.name for file in state.files))
    reference_name = arguments.get("reference_source")
    if reference_name is not None:
        matches = [name for name in names if PurePosixPath(name).name == reference_name]
        arguments["reference_source"] = names.pop(names.index(matches[-1])) if matches else reference_name
    source, method = names[0] if len(names) == 1 else ".", ""
    if group := get_group_values(state):
        del arguments["group"]
        arguments["by"], method = list(group), f".get_group({tuple(group.values())!r})"
    # The command line has no syntax for one group, a measure's options, or class scores by a dict.
    has_dicts = isinstance(arguments.get("measures"), Mapping) or any(
        model.column_names and "*" not in model.name for model in state.spec.class_scores
    )
    if names and not group and not has_dicts:
        words = [word for name, value in arguments.items() for word in _iter_option_words(name, value)]
        path = f"./{source}" if source.startswith("-") and source != "-" else source
        title = "Command" if len(names) == 1 else "Command, in a directory of these files"
        yield title, shlex.join(["pyeval", "report", path, *words, "-o", "report.html"])
    else:
        keywords = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
        yield "Python", f"pyeval.evaluate({repr(source) if names else 'frame'}, {keywords}){method}"


def _iter_option_words(name: str, value: object) -> Iterator[str]:
    option = _OPTION_NAMES.get(name, f"--{name.replace('_', '-')}")
    if isinstance(value, bool) and name != "positive":
        yield option if value else _FALSE_FLAGS[name]
        return
    if isinstance(value, Mapping):
        texts = [_join_csv(f"{old}={new}" for old, new in value.items())]
    elif isinstance(value, list):
        texts = [_join_csv(value)] if name == "levels" else list(map(str, value))
    else:
        texts = [str(value)]
    if any(text.startswith("-") for text in texts):
        yield from (f"{option}={text}" for text in texts)
    else:
        yield from (option, *texts)


def _join_csv(values: Iterable[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(values)
    return text.getvalue()
