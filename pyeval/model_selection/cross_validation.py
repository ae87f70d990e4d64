"""`resamples`: fit several estimators on the same cross-validation folds."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
lazy from sklearn.base import BaseEstimator, clone
lazy from sklearn.model_selection import check_cv
lazy from sklearn.utils import _safe_indexing, get_tags, indexable
lazy from sklearn.utils.parallel import Parallel, delayed
lazy from tqdm import tqdm

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import Label, get_default_positive
from pyeval.inputs.columns import ColumnLike, check_index_order
from pyeval.inputs.label_columns import check_two_levels
from pyeval.inputs.labels import resolve_positive
from pyeval.measures.registry import COUNT_KINDS, MEASURES
from pyeval.model_selection.estimator_outputs import EstimatorOutputs
from pyeval.model_selection.fold_variance import FoldDesign, requires_training_values
from pyeval.model_selection.resamples import OutOfFoldLabels, Resamples
from pyeval.model_selection.scoring import Classes, Scorer, resolve_classes, scorer

type Measures = str | Scorer | Iterable[str | Scorer] | Mapping[str, str | Scorer]


class _Fold(NamedTuple):
    training_rows: Array
    test_rows: Array


class _FoldResult(NamedTuple):
    test_values: FloatArray
    training_values: FloatArray
    predicted: Array


def resamples(
    estimators: Mapping[str, BaseEstimator],
    X: object,
    y: ColumnLike,
    cv: object = 5,
    *,
    measures: Measures = ("accuracy", "kappa"),
    positive: Label | None = None,
    groups: ColumnLike | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Resamples:
    """Fit each estimator on the same folds to compare them, as caret's `resamples` does.

    Parameters
    ----------
    estimators : mapping
        scikit-learn classifiers by name. They are cloned, and stay unfitted.
    X, y, cv, groups, n_jobs
        As in scikit-learn's `cross_validate`. A number of folds is stratified and not shuffled.
    measures : sequence or mapping
        Names of registered measures or results of `scorer`, optionally by name. Values keep their own sign.
    positive : label, optional
        The positive class, as in `confusion_matrix`.
    progress : bool, optional
        Whether to show a progress bar. By default it shows on a terminal.

    Returns
    -------
    Resamples

    Raises
    ------
    InputError
        If `y` has missing labels, `cv` yields no fold, or a measure does not apply.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> result = resamples({"always 0": DummyClassifier()}, [[0]] * 8, [0, 0, 0, 1] * 2, cv=2)
    >>> float(result.summary().loc[("accuracy", "always 0"), "mean"])
    0.75
    """
    if not isinstance(estimators, Mapping) or not estimators:
        raise InputError(t"{Parameter('estimators', estimators)} is not a dict of models by name.")
    check_index_order([("X", X), ("y", y), ("groups", groups)])
    classes = resolve_classes(y)
    check_two_levels(classes.levels)
    resolved_positive = resolve_positive(positive, classes.levels)
    chosen_positive = None if positive is None else resolved_positive
    scorers = {
        label: _bind_classes(unbound, chosen_positive, classes)
        for label, unbound in _build_scorers(measures).items()
    }
    scopes = {label: scope for label, bound in scorers.items() if (scope := bound._get_scope(classes.levels))}
    X, reference, groups = indexable(X, np.asarray(y).ravel(), groups)
    # Splitting once gives every model the same folds, even if the splitter has no seed.
    rows = np.arange(len(reference))
    splits = check_cv(cv, reference, classifier=True).split(X, reference, groups)
    folds = [_Fold(rows[training_rows], rows[test_rows]) for training_rows, test_rows in splits]
    if not folds:
        raise InputError(t"{Parameter('cv')} yields no folds. A generator may be exhausted: give a list.")
    class_sizes = np.unique(reference, return_counts=True)[1]
    fits = Parallel(n_jobs, return_as="generator")(
        delayed(_evaluate_fold)(estimator, X, reference, fold, scorers, requires_training_values(class_sizes))
        for estimator in estimators.values()
        for fold in folds
    )
    is_hidden = None if progress is None else not progress
    results = list(tqdm(fits, "Fitting", len(estimators) * len(folds), leave=False, disable=is_hidden))
    test_values, training_values, predicted = zip(*results, strict=True)
    test_rows, shape = np.concatenate([fold.test_rows for fold in folds]), (len(estimators), len(folds), -1)
    labels = OutOfFoldLabels(
        tuple(
            np.concatenate(predicted[start : start + len(folds)])
            for start in range(0, len(results), len(folds))
        ),
        reference[test_rows],
        _compute_repeat_indexes(test_rows),
        chosen_positive,
        classes.levels if classes.is_ordered else None,
    )
    return Resamples(
        tuple(estimators),
        classes.levels,
        resolved_positive,
        {label: bound.name for label, bound in scorers.items()},
        scopes,
        FoldDesign(len(test_rows) / sum(len(fold.training_rows) for fold in folds), int(class_sizes.min())),
        np.reshape(test_values, shape),
        np.reshape(training_values, shape),
        labels,
    )


def _build_scorers(measures: Measures) -> dict[str, Scorer]:
    if not isinstance(measures, Mapping):
        items = [measures] if isinstance(measures, (str, Scorer)) else list(measures)
        names = [item.name if isinstance(item, Scorer) else item for item in items]
        measures = dict(zip(names, items, strict=True))
        if len(measures) < len(items):
            raise InputError(
                t"{Parameter('measures')} repeats a measure: {format_values(names)}. Give a dict."
            )
    if reserved := sorted({"model", "fold"} & set(measures)):
        raise InputError(
            t"{Parameter('measures')} has the key {reserved[0]!r}, a column of the result. Rename it."
        )
    if not measures:
        raise InputError(t"{Parameter('measures')} is empty. Name at least one, such as 'accuracy'.")
    return {
        str(label): item if isinstance(item, Scorer) else scorer(item) for label, item in measures.items()
    }


def _bind_classes(unbound: Scorer, positive: Label | None, classes: Classes) -> Scorer:
    """Return the scorer with the whole sample's classes and positive class, unless it has its own."""
    if unbound.positive is not None or unbound.average is not None:
        positive = unbound.positive
    elif (
        positive is None and unbound.traits.depends_on_positive and MEASURES[unbound.name].kind in COUNT_KINDS
    ):
        # Unlike a scorer, the result names its positive class, so caret's first level is a safe default.
        positive = (
            None
            if get_default_positive(classes.levels) is not None
            else resolve_positive(None, classes.levels)
        )
    return replace(unbound, positive=positive, classes=unbound.classes or classes)


def _evaluate_fold(
    estimator: BaseEstimator,
    X: object,
    y: Array,
    fold: _Fold,
    scorers: Mapping[str, Scorer],
    scores_training: bool,
) -> _FoldResult:
    def select_features(rows: Array) -> object:
        features = _safe_indexing(X, rows)
        # A precomputed kernel has one column per training row.
        return _safe_indexing(features, fold.training_rows, axis=1) if is_pairwise else features

    def compute_values(outputs: EstimatorOutputs, rows: Array) -> FloatArray:
        return np.array([bound._compute_value(outputs, y[rows]) for bound in scorers.values()])

    fitted, is_pairwise = clone(estimator), get_tags(estimator).input_tags.pairwise
    fitted.fit(select_features(fold.training_rows), y[fold.training_rows])
    test_outputs = EstimatorOutputs(fitted, select_features(fold.test_rows))
    training_values = np.full(len(scorers), np.nan)
    if scores_training:
        training_values = compute_values(
            EstimatorOutputs(fitted, select_features(fold.training_rows)), fold.training_rows
        )
    return _FoldResult(compute_values(test_outputs, fold.test_rows), training_values, test_outputs.labels)


def _compute_repeat_indexes(test_rows: Array) -> Array:
    """Return, for each element, the number of equal elements before it."""
    order = test_rows.argsort(kind="stable")
    repeat_indexes = np.empty_like(order)
    repeat_indexes[order] = np.arange(len(order)) - test_rows[order].searchsorted(test_rows[order])
    return repeat_indexes
