"""The labels, probabilities and ranking scores of a fitted scikit-learn classifier."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np

from pyeval.core.arrays import Array
from pyeval.core.errors import InputError
from pyeval.core.labels import Label
from pyeval.inputs.columns import ColumnLike
from pyeval.inputs.labels import to_levels


@runtime_checkable
class Classifier(Protocol):
    """A fitted classifier. `predict_proba` and `decision_function` are optional."""

    classes_: Array

    def predict(self, X: object, /) -> Array: ...


@dataclass(frozen=True, eq=False)
class EstimatorOutputs:
    """The outputs of `estimator` on the rows `X`. Each is computed at most once, on first use."""

    estimator: Classifier
    X: object

    @cached_property
    def classes(self) -> tuple[Label, ...]:
        if not hasattr(self.estimator, "classes_"):
            raise InputError(
                f"estimator is a {type(self.estimator).__name__} without classes_. Pass a fitted classifier."
            )
        return to_levels(self.estimator.classes_, "classes_")

    @cached_property
    def labels(self) -> Array:
        return np.asarray(self.estimator.predict(self.X))

    @cached_property
    def probabilities(self) -> Array:
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(
                f"estimator is a {type(self.estimator).__name__}, which has no predict_proba. "
                "Wrap it in CalibratedClassifierCV, or use a measure of predicted labels."
            )
        return np.asarray(self.estimator.predict_proba(self.X))

    @cached_property
    def ranking_scores(self) -> Array:
        """One column of scores per class.

        Margins keep the order of probabilities that round to 0 or 1. With more than two classes,
        probabilities take precedence because they are normalized over the classes.
        """
        prefers_probabilities = len(self.classes) > 2 and hasattr(self.estimator, "predict_proba")
        if prefers_probabilities or not hasattr(self.estimator, "decision_function"):
            return self.probabilities
        margins = np.asarray(self.estimator.decision_function(self.X))
        if margins.ndim == 1:
            return np.column_stack([-margins, margins])
        if self._is_pairwise(margins):
            raise InputError(
                'estimator has decision_function_shape="ovo", which scores pairs of classes, not classes. '
                'Set it to "ovr".'
            )
        return margins

    def _is_pairwise(self, margins: Array) -> bool:
        class_count = len(self.classes)
        if class_count < 3 or margins.shape[1] != class_count * (class_count - 1) // 2:
            return False
        if class_count > 3:
            return True
        # Three classes have three pairs, so the shape is ambiguous. A nested "ovo" estimator may also be an
        # inner stage of a stack, so the margins must explain the predicted labels as pairwise votes.
        if not any(_has_pairwise_margins(nested) for nested in _iter_estimators(self.estimator, set())):
            return False
        winners = np.where(margins > 0, [0, 0, 1], [1, 2, 2])
        votes = (winners[..., None] == np.arange(3)).sum(axis=1)
        pairwise_matches, argmax_matches = (
            np.count_nonzero(np.asarray(self.estimator.classes_)[scores.argmax(axis=1)] == self.labels)
            for scores in (votes, margins)
        )
        return bool(pairwise_matches >= argmax_matches)


def _has_pairwise_margins(estimator: object) -> bool:
    is_multiclass = len(getattr(estimator, "classes_", ())) > 2
    return is_multiclass and getattr(estimator, "decision_function_shape", None) == "ovo"


def _iter_estimators(value: object, visited_ids: set[int]) -> Iterator[object]:
    """Yield the estimators in `value` recursively, including fitted ones that `get_params` omits."""
    if id(value) in visited_ids:
        return
    visited_ids.add(id(value))
    if isinstance(value, (list, tuple)):
        for child in value:
            yield from _iter_estimators(child, visited_ids)
    elif hasattr(value, "decision_function"):
        yield value
        for child in getattr(value, "__dict__", {}).values():
            yield from _iter_estimators(child, visited_ids)


@dataclass(frozen=True, eq=False)
class _DecodedClassifier:
    """A stand-in estimator of class indexes, presented with the original labels."""

    stand_in: Classifier
    classes_: Array

    def __getattr__(self, name: str) -> object:
        return getattr(self.stand_in, name)

    def decision_function(self, X: object) -> Array:
        margins = np.asarray(self.stand_in.decision_function(X))  # type: ignore[attr-defined]
        return margins.ravel() if len(self.classes_) == 2 else margins

    def predict(self, X: object) -> Array:
        margins = self.decision_function(X)
        return self.classes_[(margins > 0).astype(np.intp) if margins.ndim == 1 else margins.argmax(axis=1)]


def decode_labels(estimator: Classifier, y: ColumnLike) -> tuple[Classifier, ColumnLike]:
    """Return `estimator` and `y` with the user's labels, where scikit-learn replaced them by indexes.

    `LogisticRegressionCV` and `RidgeClassifierCV` call a scorer with an unfitted stand-in estimator and
    class indexes. With two classes, the latter passes zeros for `y`. Neither has a public interface to the
    labels, and the positive class depends on them, so they are read from the caller's stack frame.
    """
    is_stand_in = type(estimator).__name__ == "_IdentityClassifier" or (
        type(estimator).__name__ == "LogisticRegression" and not hasattr(estimator, "n_iter_")
    )
    frame = inspect.currentframe() if is_stand_in else None
    while frame is not None:
        if frame.f_code.co_qualname == "_log_reg_scoring_path":
            classes = np.asarray(frame.f_locals["classes"])
            return _DecodedClassifier(estimator, classes), classes[np.asarray(y, dtype=np.intp)]  # type: ignore[return-value]
        if frame.f_code.co_qualname == "RidgeClassifierCV.fit":
            return _DecodedClassifier(estimator, frame.f_locals["self"].classes_), frame.f_locals["y"]  # type: ignore[return-value]
        frame = frame.f_back
    return estimator, y
