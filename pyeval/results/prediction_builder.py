"""Build a prediction, or only its AUC, from the user's scores and labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, overload

from pyeval.core.arrays import Array
from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.core.labels import Label
from pyeval.core.score_rows import ScoreRows
from pyeval.core.score_tally import SCORE_DIRECTIONS, ScoreDirection
from pyeval.core.weights import WeightType
from pyeval.inputs.columns import ColumnLike
from pyeval.inputs.design import DesignArguments
from pyeval.inputs.labels import find_class
from pyeval.inputs.score_columns import (
    BinaryClasses,
    read_score_sample,
    resolve_sample_classes,
)
from pyeval.inputs.score_layout import Run, is_nested, read_class_scores, split_matrix, split_runs
from pyeval.measures.class_score_measures import AUC_AVERAGES, compute_rows_value
from pyeval.measures.registry import MEASURES
from pyeval.results.class_predictions import ClassPredictions
from pyeval.results.prediction import Prediction
from pyeval.results.prediction_sets import PredictionRuns


class FrameLike(Protocol):
    """A pandas, Polars or PyArrow data frame."""

    @property
    def columns(self) -> object: ...

    def __array__(self) -> Array: ...


type _Nested = Sequence[Sequence[float] | Array]


@overload
def prediction(  # type: ignore[overload-overlap]
    scores: _Nested,
    labels: Sequence[list[Label] | list[int] | list[str] | Array],
    positive: Label | None = None,
    *,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    direction: ScoreDirection = "higher",
    na: str = "raise",
) -> PredictionRuns: ...
@overload
def prediction(  # type: ignore[overload-overlap]
    scores: _Nested | FrameLike,
    labels: ColumnLike,
    positive: None = None,
    *,
    levels: ColumnLike | None = None,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    direction: ScoreDirection = "higher",
    na: str = "raise",
) -> ClassPredictions: ...
@overload
def prediction(  # type: ignore[overload-overlap]
    scores: ColumnLike,
    labels: ColumnLike,
    positive: None = None,
    *,
    levels: ColumnLike,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    direction: ScoreDirection = "higher",
    na: str = "raise",
) -> ClassPredictions: ...
@overload
def prediction(
    scores: ColumnLike,
    labels: ColumnLike,
    positive: Label | None = None,
    *,
    levels: ColumnLike | None = None,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    direction: ScoreDirection = "higher",
    na: str = "raise",
) -> Prediction: ...
def prediction(
    scores: ColumnLike,
    labels: ColumnLike,
    positive: Label | None = None,
    *,
    levels: ColumnLike | None = None,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    direction: ScoreDirection = "higher",
    na: str = "raise",
) -> Prediction | PredictionRuns | ClassPredictions:
    """Compute ROCR's `prediction`. **Scores come first and the truth second**, unlike in scikit-learn.

    Parameters
    ----------
    scores
        One column, of shape (n,); a list of columns, with a list of label columns, for several runs; or a
        matrix of shape (n, K), with a column for each class.
    labels
        True labels, of shape (n,), paired with `scores` by position. For a matrix they may be one-hot.
    positive
        The positive class, as a value or its text. By default the larger number, or the second of a pair
        such as no/yes; other text needs it. With a matrix, it selects that class against the rest.
    levels
        For a matrix, the class of each column, such as `model.classes_`.
    weights, weight_type, clusters, strata
        The study design, as in `confusion_matrix`.
    direction
        "higher" if a higher score is more positive. With "lower", `score <= cutoff` is positive.
    na
        "raise" refuses missing values. "omit" drops their rows and counts them in `n_omitted`.

    Returns
    -------
    Prediction, PredictionRuns or ClassPredictions
        For one column, several runs, or a matrix without `positive`.

    Raises
    ------
    InputError
        If the inputs do not pair up or have missing values, or if the positive class is not known.

    Examples
    --------
    >>> pred = prediction([0.9, 0.8, 0.8, 0.3], [1, 1, 0, 0])
    >>> pred.cutoffs.tolist(), pred.tp.tolist(), pred.auc
    ([inf, 0.9, 0.8, 0.3], [0.0, 1.0, 2.0, 2.0], 0.875)
    """
    design_arguments = DesignArguments(weights, weight_type, clusters, strata)
    return _build_any_prediction(Run(scores, labels, design_arguments), positive, levels, direction, na)


def _build_any_prediction(
    arguments: Run, positive: object, levels: object, direction: ScoreDirection, na: str
) -> Prediction | PredictionRuns | ClassPredictions:
    check_choice("direction", direction, SCORE_DIRECTIONS)
    runs = split_runs(*arguments)
    if runs is None and (matrix := split_matrix(arguments.scores)):
        scores = read_class_scores(matrix, arguments, levels, direction, na)
        by_class = ClassPredictions(scores, 0 if scores.omitted is None else len(scores.omitted))
        return by_class if positive is None else by_class[find_class(positive, scores.levels)]
    if levels is not None:
        raise InputError(
            t"{Parameter('levels')} names the columns of a matrix of scores. "
            t"For one column, use {Parameter('positive')}."
        )
    samples = [
        read_score_sample([run.scores], run.labels, run.design_arguments, na) for run in runs or [arguments]
    ]
    binary_classes = resolve_sample_classes(samples, positive)
    members = tuple(
        _build_prediction(
            sample.get_rows(binary_classes.positive, 0, direction), binary_classes, positive is None
        )
        for sample in samples
    )
    return PredictionRuns(members) if runs else members[0]


def _build_prediction(
    rows: ScoreRows, classes: BinaryClasses, is_default_positive: bool = False
) -> Prediction:
    # Copied, so that a later change to the caller's arrays cannot affect a paired test.
    rows = replace(rows, scores=rows.scores.copy(), is_positive=rows.is_positive.copy())
    omitted_count = 0 if rows.omitted is None else len(rows.omitted)
    return Prediction(rows.build_tally(), *classes, rows, omitted_count, is_default_positive)


def auc(
    scores: ColumnLike,
    labels: ColumnLike,
    positive: Label | None = None,
    *,
    average: str = "macro",
    levels: ColumnLike | None = None,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    direction: ScoreDirection = "higher",
    na: str = "raise",
) -> float:
    """Compute the area under the ROC curve. **Scores come first and the truth second.**

    Parameters
    ----------
    scores, labels, positive, levels, weights, weight_type, direction, na
        As in `prediction`, for one column or a matrix of class scores.
    average
        For a matrix: "macro", "weighted", "micro" or "hand_till", over the classes that occur in `labels`.

    Returns
    -------
    float
        The probability that a positive outranks a negative, ties counting half. NaN with one class.

    Raises
    ------
    InputError
        As `prediction` does, and for a list of runs.

    Examples
    --------
    >>> auc([0.9, 0.8, 0.8, 0.3], [1, 1, 0, 0])
    0.875
    """
    check_choice("average", average, AUC_AVERAGES)
    check_choice("direction", direction, SCORE_DIRECTIONS)
    if is_nested(labels):
        raise InputError("labels is a list of runs, and auc() returns one number. Use prediction(...).auc.")
    design_arguments = DesignArguments(weights, weight_type)
    if levels is not None or split_matrix(scores):
        result = _build_any_prediction(Run(scores, labels, design_arguments), positive, levels, direction, na)
        return result.measure("auc", average) if isinstance(result, ClassPredictions) else float(result.auc)
    sample = read_score_sample([scores], labels, design_arguments, na)
    rows = sample.get_rows(resolve_sample_classes([sample], positive).positive, 0, direction)
    return compute_rows_value(MEASURES["auc"], rows, {})
