"""The titles and columns that the report's tables share."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from pyeval.evaluation.groups import Groups
from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.long_table import MeasureBlock
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import Model
from pyeval.evaluation.score_model import ScoreModel
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.formatting.numbers import format_group_key
from pyeval.plotting.interval_charts import Estimates
from pyeval.report.cells import format_cells
from pyeval.report.document import NumberColumn

LIMITS_NOTE = "Parentheses hold 95% confidence intervals. A dash is undefined."
SIGNIFICANCE_LEVEL = 0.05
_MAX_LABEL_LENGTH = 20
_MAX_ACRONYM_LENGTH = 3
_COMMON_NOUN = re.compile(r"(?!Gini|Brier|Kappa|Jaccard|Matthews|Fowlkes)[A-Z][a-z]+(?![\w'])")


def get_measure_title(request: MeasureRequest) -> str:
    """Return the registry's label, or the acronym that names the measure if the label is long."""
    title = request.measure.label
    if len(title) > _MAX_LABEL_LENGTH and len(request.measure_name) <= _MAX_ACRONYM_LENGTH:
        title = request.measure_name.upper()
    if request.average is not None:
        title = f"{request.average.replace('_', '-').capitalize()} {to_inline_title(title)}"
    options = ", ".join(f"{name}={value}" for name, value in request.options.items())
    return f"{title} ({options})" if options else title


def to_inline_title(title: str) -> str:
    """Return a title as it is written inside a sentence. Acronyms and eponyms keep their capital."""
    return title[0].lower() + title[1:] if _COMMON_NOUN.match(title) else title


def get_model_title(model: Model, spec: EvaluationSpec) -> str:
    """Return the column's name, with the rule if the model is that column's scores at the cutoff."""
    is_rule = (
        isinstance(model, LabelModel)
        and spec.cutoff is not None
        and all(column.name != model.name for column in spec.predicted)
        and all(scores.name != model.name for scores in spec.class_scores)
    )
    return (
        f"{model.name} {'≥' if spec.direction == 'higher' else '≤'} {spec.cutoff}" if is_rule else model.name
    )


def get_size_title(spec: EvaluationSpec) -> str:
    """Return the title of a column of class sizes."""
    return "Rows" if spec.weights is None else "Weight"


def group_by_output(models: Iterable[Model]) -> dict[str, list[Model]]:
    """Return the models by `describe_output`. Scores come first, since their measures need no cutoff."""
    groups: dict[str, list[Model]] = {}
    for model in sorted(models, key=lambda model: not isinstance(model, ScoreModel)):
        groups.setdefault(describe_output(model), []).append(model)
    return groups


def describe_output(model: Model) -> str:
    """Return what the model's column holds."""
    if isinstance(model, LabelModel):
        return "predicted labels"
    return "scores" if isinstance(model, ScoreModel) else "class scores"


def list_scalar_blocks(model: Model, spec: EvaluationSpec) -> list[MeasureBlock]:
    """Return the model's part of the long table that has one value for each group, not one for each class."""
    blocks = (MeasureBlock(model, request) for request in model.select_measures(spec.measures))
    return [block for block in blocks if len(block.classes) == 1]


def get_group_estimates(block: MeasureBlock) -> Estimates:
    """Return a scalar block's values for all rows and then for each group."""
    values = block.values
    return Estimates(values.estimate[0], values.low[0], values.high[0])


def build_estimate_column(title: str, estimates: Estimates) -> NumberColumn:
    """Return a column of estimates with their limits."""
    return NumberColumn(title, estimates.estimate, limits=(estimates.low, estimates.high))


def stack_estimates(rows: Iterable[Sequence[object]]) -> Estimates:
    """Return the columns of rows that start with an estimate, its lower limit and its upper limit."""
    return Estimates(*np.array([row[:3] for row in rows], dtype=np.float64).reshape(-1, 3).T)


def get_row(estimates: Estimates, index: int) -> tuple[float, float, float]:
    """Return the estimate and limits at `index`."""
    return estimates.estimate[index], estimates.low[index], estimates.high[index]


def format_row(row: Sequence[object]) -> str:
    """Return an estimate and its limits as they are written in a sentence."""
    return format_cells(build_estimate_column("", stack_estimates([row])), min_decimals=3)[0]


def format_limits_note(reasons: Iterable[str | None]) -> str:
    """Return the note under a table of estimates, with the reasons for its missing intervals."""
    distinct = dict.fromkeys(filter(None, reasons))
    return (
        f"{LIMITS_NOTE} Where an interval is missing, {', or '.join(distinct)}." if distinct else LIMITS_NOTE
    )


def list_group_columns(groups: Groups) -> list[list[str]]:
    """Return each `by` column's value in each group, as text."""
    return [
        list(map(format_group_key, groups.get_display_values(position)))
        for position in range(len(groups.columns))
    ]


def list_group_names(groups: Groups) -> list[str]:
    """Return each group's values as one text."""
    return [" / ".join(values) for values in zip(*list_group_columns(groups), strict=True)]


def join_phrases(phrases: Iterable[str]) -> str:
    """Return `phrases` as a list in a sentence.

    >>> join_phrases("abc")
    'a, b and c'
    """
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last
