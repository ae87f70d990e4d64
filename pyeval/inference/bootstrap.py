"""`bootstrap`: validate the arguments, and choose what to resample."""

from collections.abc import Sequence
from typing import Literal, overload

import numpy as np

from pyeval.core.errors import (
    InputError,
    Parameter,
    check_choice,
    check_confidence_level,
    check_flag,
    check_integer,
)
from pyeval.core.labels import Label
from pyeval.core.weights import WeightType
from pyeval.inference.band_bootstrap import CURVES, Band, bootstrap_band, build_measure_curve, get_named_curve
from pyeval.inference.bootstrap_results import (
    BootstrapClassIntervals,
    BootstrapInterval,
    Resampled,
    build_bootstrap_interval,
)
from pyeval.inference.cutoff_bootstrap import CutoffInterval, bootstrap_best_cutoff
from pyeval.inference.pairing import check_predictions
from pyeval.inference.score_bootstrap import bootstrap_class_scores, bootstrap_scores
from pyeval.inference.table_bootstrap import bootstrap_table
from pyeval.inputs.columns import ColumnLike
from pyeval.inputs.design import DesignArguments
from pyeval.inputs.paired_labels import tally_paired_labels
from pyeval.measures.class_score_measures import resolve_average
from pyeval.measures.lookup import find_measure, find_scalar_measure
from pyeval.measures.registry import COUNT_KINDS, Measure, Options, check_options, normalize_name
from pyeval.results.best_cutoff import Limits
from pyeval.results.class_predictions import ClassPredictions
from pyeval.results.confusion import ConfusionMatrix
from pyeval.results.confusion_builder import build_confusion_matrix
from pyeval.results.interval import ClassIntervals
from pyeval.results.prediction import Prediction, check_cutoff
from pyeval.stats.percentiles import METHOD_NAMES, BootstrapConfig, BootstrapMethod

type LabelColumns = tuple[ColumnLike, ColumnLike, ColumnLike]
type Seed = int | np.random.Generator | None

_MAX_RESAMPLE_COUNT = 1_000_000


@overload
def bootstrap(  # type: ignore[overload-overlap]
    result: Prediction,
    measure: Literal["roc", "pr", "rch", "ecost", "cal"],
    n_resamples: int = ...,
    rng: Seed = ...,
    *,
    confidence_level: float = ...,
    method: BootstrapMethod = ...,
    stratified: bool = ...,
    **options: object,
) -> Band: ...
@overload
def bootstrap(
    result: Prediction,
    measure: Literal["best_cutoff"],
    n_resamples: int = ...,
    rng: Seed = ...,
    *,
    confidence_level: float = ...,
    method: BootstrapMethod = ...,
    stratified: bool = ...,
    objective: str = ...,
    at_least: Limits = ...,
    at_most: Limits = ...,
    **options: object,
) -> CutoffInterval: ...
@overload
def bootstrap(
    result: Prediction | ClassPredictions,
    measure: str,
    n_resamples: int = ...,
    rng: Seed = ...,
    *,
    confidence_level: float = ...,
    method: BootstrapMethod = ...,
    stratified: bool = ...,
    average: str | None = ...,
    cutoff: float | None = ...,
    versus: Prediction | None = ...,
    **options: object,
) -> BootstrapInterval: ...
@overload
def bootstrap(
    result: ConfusionMatrix | LabelColumns,
    measure: str,
    n_resamples: int = ...,
    rng: Seed = ...,
    *,
    confidence_level: float = ...,
    method: BootstrapMethod = ...,
    stratified: bool = ...,
    average: str | None = ...,
    positive: Label | None = ...,
    levels: Sequence[Label] | None = ...,
    weights: ColumnLike | None = ...,
    weight_type: WeightType | None = ...,
    clusters: ColumnLike | None = ...,
    strata: ColumnLike | None = ...,
    na: str = ...,
    **options: object,
) -> BootstrapInterval | ClassIntervals: ...
def bootstrap(  # type: ignore[misc]
    result: Resampled | LabelColumns,
    measure: str,
    n_resamples: int = 2000,
    rng: Seed = 0,
    *,
    confidence_level: float = 0.95,
    method: BootstrapMethod = "auto",
    stratified: bool = False,
    average: str | None = None,
    cutoff: float | None = None,
    versus: Prediction | None = None,
    positive: Label | None = None,
    levels: Sequence[Label] | None = None,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    na: str = "raise",
    **options: object,
) -> BootstrapInterval | ClassIntervals | Band:
    """Estimate an interval for any registered measure, by resampling rows or clusters with replacement.

    Parameters
    ----------
    result
        A result of `confusion_matrix` or `prediction`, or the label columns `(data_a, data_b, reference)` for
        the paired difference between two classifiers.
    measure
        A measure's name; "roc" or "pr" for a band around that curve; or "best_cutoff".
    n_resamples
        Up to 1 million. Those in which the measure is undefined are left out, and counted in `n_undefined`.
    rng
        A seed or a NumPy generator. None draws a new seed.
    confidence_level
        The probability that the interval contains the true value.
    method
        "auto" takes the outer limits of the percentiles and the measure's own interval, which holds the level
        in small samples. "percentile" and "bca" are the textbook methods.
    stratified
        Keep each reference class at its size, as a case-control study does. On any other sample this
        understates the variance of measures that depend on the prevalence.
    average
        For a confusion matrix, label columns or a matrix of class scores, as in their `measure`.
    cutoff
        For one column of scores, where the measure needs one.
    versus
        A prediction of the same rows, whose measure is subtracted.
    positive, levels, weights, weight_type, clusters, strata, na
        For label columns, as in `confusion_matrix`. Other results already have theirs.
    options
        The measure's own. "best_cutoff" takes `objective`, the measure to optimize, and the options of
        `Prediction.best_cutoff`.

    Returns
    -------
    BootstrapInterval, ClassIntervals, Band or CutoffInterval
        Limits are NaN, with a `reason`, where the measure depends on a class with one row.

    Raises
    ------
    InputError
        If an argument does not apply to `result`, or the design supports no variance.

    Examples
    --------
    >>> from pyeval import datasets, prediction
    >>> low, high = bootstrap(prediction(*datasets.rocr_simple()), "auc")
    >>> round(low, 1), round(high, 1)
    (0.8, 0.9)
    """
    check_choice("method", method, METHOD_NAMES)
    config = BootstrapConfig(
        check_integer("n_resamples", n_resamples, 1, _MAX_RESAMPLE_COUNT),
        check_confidence_level(confidence_level),
        check_flag("stratified", stratified),
        _build_generator(rng),
        method,
    )
    design_arguments, paired = DesignArguments(weights, weight_type, clusters, strata), None
    if isinstance(result, tuple) and len(result) == 3:
        paired = tally_paired_labels(*result, design_arguments, levels, na)
        result = build_confusion_matrix(
            paired.build_tally(paired.first), positive, omitted_count=paired.omitted_count
        )
    elif isinstance(result, ConfusionMatrix | Prediction | ClassPredictions):
        remedy = "applies to label columns. Give it to confusion_matrix() or prediction()"
        _reject_arguments(
            remedy,
            positive=positive,
            levels=levels,
            na=None if na == "raise" else na,
            **design_arguments._asdict(),
        )
    else:
        raise InputError(
            f"result is a {type(result).__name__}. Give a confusion matrix, the prediction of one run, "
            "or the tuple (data_a, data_b, reference)."
        )
    if isinstance(result, Prediction):
        return _bootstrap_prediction(result, measure, config, average, cutoff, versus, options)
    _reject_arguments("needs one column of scores", cutoff=cutoff)
    _reject_arguments(
        "needs one column of scores. For labels, give the label columns (data_a, data_b, reference)",
        versus=versus,
    )
    if isinstance(result, ClassPredictions):
        definition = find_measure(
            measure, ("summary", "matrix"), "over several classes. Select one, as in pred[label]"
        )
        check_options(options, definition)
        average = resolve_average(definition, average)
        estimate = bootstrap_class_scores(result.tally, definition, average, options, config)
    else:
        definition = find_measure(measure, COUNT_KINDS, "on predicted labels, since it needs scores")
        estimate = bootstrap_table(result, paired, definition, average, options, config)
    name = _format_name(definition, average, paired is not None)
    if estimate.undefined_count.ndim:
        return BootstrapClassIntervals(
            name, result.levels, config.confidence_level, result.n_omitted, *estimate
        )
    return build_bootstrap_interval(name, *estimate, config, result)


def _build_generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except TypeError, ValueError:
        raise InputError(
            t"{Parameter('rng', rng)} is not valid. Give a seed of 0 or more, or a NumPy generator."
        ) from None


def _reject_arguments(problem: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise InputError(t"{Parameter(name)} {problem}.")


def _format_name(measure: Measure, average: str | None, is_difference: bool) -> str:
    name = measure.name if average is None else f"{average} {measure.name}"
    return f"{name} difference" if is_difference else name


def _bootstrap_prediction(
    pred: Prediction,
    name: str,
    config: BootstrapConfig,
    average: str | None,
    cutoff: float | None,
    versus: Prediction | None,
    options: Options,
) -> BootstrapInterval | Band:
    key = normalize_name(str(name))
    measure = None if key in (*CURVES, "bestcutoff") else find_measure(name)
    if measure is None or measure.is_curve:
        _reject_arguments(
            f"does not apply to {name!r}, which covers all cutoffs of one model",
            cutoff=cutoff,
            versus=versus,
            average=average,
        )
        if key == "bestcutoff":
            return bootstrap_best_cutoff(pred, options, config)
        return bootstrap_band(
            pred,
            get_named_curve(key, options) if measure is None else build_measure_curve(measure, options),
            config,
        )
    measure, cutoff = find_scalar_measure(name), None if cutoff is None else check_cutoff(cutoff)
    if cutoff is not None and versus is None and not measure.needs_scores and "cutoff" not in measure.options:
        estimate = bootstrap_table(pred.confusion_matrix(cutoff), None, measure, average, options, config)
    else:
        _reject_arguments(f"does not apply to {name!r} on one column of scores", average=average)
        check_options(options, measure)
        if versus is not None:
            check_predictions(versus=versus)
        estimate = bootstrap_scores(pred, versus, measure, cutoff, options, config)
    return build_bootstrap_interval(
        _format_name(measure, average, versus is not None), *estimate, config, pred
    )
