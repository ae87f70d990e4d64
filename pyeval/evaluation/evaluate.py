"""`evaluate`: from a file or a frame to an `Evaluation`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from pyeval.core.errors import InputError, Parameter, check_choice, check_integer
from pyeval.core.labels import Label
from pyeval.core.score_tally import SCORE_DIRECTIONS, ScoreDirection
from pyeval.core.spill_file import MAX_SCORES, Workspace, check_temp_directory
from pyeval.core.weights import WeightType
from pyeval.evaluation.class_score_columns import ClassScoreNames, expand_patterns, parse_class_scores
from pyeval.evaluation.measure_request import MeasureNames, parse_measures
from pyeval.evaluation.open_source import read_source
from pyeval.evaluation.read_arguments import describe_read_arguments
from pyeval.evaluation.result import Evaluation
from pyeval.evaluation.spec import ROLE_TYPES, EvaluationSpec
from pyeval.evaluation.state_builder import build_state
from pyeval.evaluation.validation import validate_evaluation
from pyeval.inputs.columns import ColumnLike, unwrap_scalar
from pyeval.inputs.design import check_weight_type
from pyeval.inputs.labels import to_label, to_levels
from pyeval.inputs.missing import NA_POLICIES
from pyeval.io.columns import Column
from pyeval.io.options import ReadOptions
from pyeval.results.prediction import check_cutoff
from pyeval.stats.caret import MODES

type ColumnName = str | int
type ColumnNames = ColumnName | Sequence[ColumnName] | None


def evaluate(
    source: object,
    reference: ColumnName,
    predicted: ColumnNames = None,
    scores: ColumnNames = None,
    by: ColumnNames = None,
    positive: Label | None = None,
    weights: ColumnName | None = None,
    *,
    class_scores: ClassScoreNames | Sequence[ClassScoreNames] | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnName | None = None,
    strata: ColumnName | None = None,
    levels: ColumnLike | None = None,
    direction: ScoreDirection = "higher",
    cutoff: float | None = None,
    measures: MeasureNames | None = None,
    mode: str = "sens_spec",
    na: str = "raise",
    round_scores: int | None = None,
    max_scores: int = MAX_SCORES,
    temp_directory: str | os.PathLike[str] | None = None,
    reference_source: object = None,
    key: ColumnName | None = None,
    label_map: Mapping[Label, Label] | None = None,
    header: bool | None = None,
    skip_rows: int = 0,
    quoted: bool | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    keep_na: bool = False,
    exact_labels: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Evaluation:
    """Evaluate the columns of a file or a frame. A lazy or distributed frame is aggregated by its own engine.

    Parameters
    ----------
    source
        A path, a directory, a glob or a binary stream; or a frame of pandas, Polars, PyArrow, DuckDB, Dask or
        PySpark.
    reference
        The column of true labels.
    predicted, scores
        One or more columns of predicted labels, and of scores. Either is enough, as is `class_scores`.
    class_scores
        A score for each class: a pattern such as "p_*", where * is the class; a dict from class to column; or
        a column of lists or Spark vectors, whose classes are `levels`, or else numbers in ascending order. A
        list gives several models.
    by
        One or more columns of groups. Each combination that occurs gets its own results.
    positive, levels, mode, weight_type
        As in `confusion_matrix`. With scores, text labels without a polarity need `positive`.
    weights, clusters, strata
        The columns of the study design.
    direction
        "lower" if a lower score is more positive.
    cutoff
        Adds the confusion matrix of each score column at this cutoff.
    measures
        The registered measures to report, such as `["auc", "macro_f1"]`, or a dict from each name to its
        options. By default the registry's default measures.
    na
        "raise" refuses missing values. With "omit", each result drops the rows that lack one of its own
        columns, and counts them in `n_omitted`.
    round_scores
        Round scores to this many decimals first. `auc_error_bounds` then bounds the error of each AUC.
    max_scores
        The most scores of a file or a lazy frame to hold in memory. More are sorted in temporary files, with
        the same results.
    temp_directory
        Where to write temporary files. By default the system's temporary directory.
    reference_source, key
        A second source that holds `reference`, and the column that pairs its rows one to one with those of
        `source`. Without `key`, two files pair by row order.
    label_map
        New labels by old label, such as `{"LABEL_0": 0}`. It applies to every column of labels.
    header
        False if a file has no header, which numbers its columns from 1. True accepts a header that looks like
        data.
    skip_rows
        The number of lines of title at the top of each file.
    quoted
        Whether quotes in a text file enclose cells. By default, a file that could be either is refused.
    encoding, sheet
        The encoding of a text file, and the sheet of a workbook.
    keep_na
        `NA` is a class name, not a missing value.
    exact_labels
        Labels that look like typing errors, such as `Yes` beside `yes`, are classes, not an error.
    progress
        Called with the completed proportion of the current pass over a file, or over temporary files. A
        result that is computed on first use may make such a pass.

    Returns
    -------
    Evaluation

    Raises
    ------
    InputError
        If the source cannot be read, lacks a column, or holds values that do not fit a column's role.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"truth": [1, 1, 0, 0], "p": [0.8, 0.4, 0.6, 0.2], "shop": list("abba")})
    >>> ev = evaluate(rows, reference="truth", scores="p", by="shop")
    >>> ev.to_frame()["auc"].to_dict()
    {'(all)': 0.75, 'a': 1.0, 'b': 0.0}
    """
    check_choice("na", na, NA_POLICIES)
    check_choice("mode", mode, MODES)
    check_choice("direction", direction, SCORE_DIRECTIONS)
    check_weight_type(weight_type, weights is not None)
    spec = EvaluationSpec(
        reference=_to_column("reference", reference),
        predicted=_to_columns("predicted", predicted),
        scores=_to_columns("scores", scores),
        class_scores=parse_class_scores(class_scores),
        by=_to_columns("by", by),
        weights=None if weights is None else _to_column("weights", weights),
        clusters=None if clusters is None else _to_column("clusters", clusters),
        strata=None if strata is None else _to_column("strata", strata),
        weight_type=weight_type,
        positive=to_label(positive, "positive"),
        levels=None if levels is None else to_levels(levels),
        direction=direction,
        cutoff=None if cutoff is None else check_cutoff(unwrap_scalar(cutoff)),
        measures=None if measures is None else parse_measures(measures),
        mode=mode,
        na=na,
        round_scores=None if round_scores is None else check_integer("round_scores", round_scores, 0, 15),
        exact_labels=exact_labels,
    )
    _check_models(spec)
    limit = check_integer("max_scores", max_scores, 1, 2**31 - 2)
    options = ReadOptions(
        encoding, sheet, keep_na, exact_labels, progress, header, skip_rows, quoted, label_map, temp_directory
    )
    workspace = Workspace(limit, check_temp_directory(temp_directory), progress)
    state = read_source(
        source,
        spec,
        options,
        lambda opened: build_state(opened, opened.spec, workspace),
        reference_source=reference_source,
        key=None if key is None else str(key),
        expand_spec=None
        if all(model.columns for model in spec.class_scores)
        else partial(_expand_spec, spec),
    )
    read_arguments = describe_read_arguments(options, reference_source, key, limit)
    return validate_evaluation(Evaluation(replace(state, read_arguments=read_arguments)))


def _expand_spec(spec: EvaluationSpec, header: Sequence[str]) -> EvaluationSpec:
    return replace(spec, class_scores=expand_patterns(spec.class_scores, header, spec.columns))


def _to_column(role: str, name: object) -> Column:
    if not isinstance(name, (str, int)):
        raise InputError(t"{Parameter(role)} is a {type(name).__name__}. Give the name of a column.")
    return Column(str(name), ROLE_TYPES[role])


def _to_columns(role: str, names: object) -> tuple[Column, ...]:
    names = names if isinstance(names, (list, tuple)) else [] if names is None else [names]
    columns = tuple(_to_column(role, name) for name in names)
    if len(set(columns)) < len(columns):
        raise InputError(t"{Parameter(role)} names a column twice: {list(names)}. List each once.")
    return columns


def _check_models(spec: EvaluationSpec) -> None:
    if spec.class_scores and spec.round_scores is not None:
        raise InputError(
            t"{Parameter('round_scores')} would change the losses of {Parameter('class_scores')}. "
            t"Leave it out."
        )
    if not spec.predicted and not spec.scores and not spec.class_scores:
        raise InputError(
            t"There is nothing to evaluate. Name a column with {Parameter('predicted')}, "
            t"{Parameter('scores')} or {Parameter('class_scores')}."
        )
    if spec.cutoff is not None and not spec.scores:
        raise InputError(
            t"{Parameter('cutoff', spec.cutoff)} applies to {Parameter('scores')}, which is not given."
        )
