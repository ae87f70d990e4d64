"""The scikit-learn estimator."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cache
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.svm import LinearSVC
from sklearn.utils import Tags, check_random_state, gen_batches, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, has_fit_parameter, validate_data
from threadpoolctl import ThreadpoolController
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from svmtree import constants
from svmtree.arrays import Floats, Matrix
from svmtree.calibration import fit_calibrator
from svmtree.estimator_tree import fit_greedy_tree, fit_soft_tree, is_linear_svm
from svmtree.export import TreeNode, build_tree, draw_tree, format_tree
from svmtree.linear_tree import fit_linear_tree
from svmtree.routing import Router
from svmtree.subproblems import TrainingSet
from svmtree.topology import Split
from svmtree.weights import compute_class_weights, validate_sample_weight

_METHODS = ("similarity", "balanced", "complete")
# The similarity splits take memory quadratic, and time cubic, in the number of classes.
_MAX_CLASS_COUNT = 10_000
# A class without a leaf scores this far below the others: ranking metrics need a finite score.
_ABSENT_CLASS_PENALTY = 1e6
# Rows are scored in batches of about this many scores, which bounds the temporary arrays.
_BATCH_SCORE_COUNT = 1 << 20


class SVMTreeClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Classify by halving the classes recursively, with a binary SVM at each node.

    Parameters
    ----------
    estimator : binary classifier, optional
        Cloned for each node. The default is a ``LinearSVC``.
    C : float, default 1.0
        The inverse regularization strength of the default nodes. With ``estimator``, set its own instead.
    method : {"similarity", "balanced", "complete"}
        ``"similarity"`` keeps similar classes together, adds an SVM for each leaf, and scores all paths.
        ``"balanced"`` is the algorithm of Huang and Wei (2019): halves with the closest sample counts, and
        one descent from the root. ``"complete"`` is their baseline: halves in the order of ``classes_``.
    class_weight : "auto", "balanced", dict or None
        ``"balanced"`` gives every class the same total weight, a dict maps labels to factors, and None
        leaves the rows unweighted. ``"auto"`` is None for the paper's two methods, and for an estimator that
        takes no weights. Otherwise it takes the square root of the balanced weights, and adds a bonus to
        the scores of classes with few rows.
    n_jobs : int, optional
        The number of processes that fit nodes. It never changes the result.
    random_state : int or RandomState, optional
        Seeds the estimator, unless that has a seed of its own. None acts as 0, so fits are reproducible.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
        The sorted labels. A class without weight is listed, but has no leaf and is never predicted.
    class_count_ : ndarray of shape (K,)
        The training samples of each class, counted by ``sample_weight``.
    splits_ : list of (list, list)
        The left and right labels of each node, depth first from the root.

    Examples
    --------
    >>> X = [[0], [1], [10], [11], [20], [21], [22]]
    >>> y = ["low", "low", "mid", "mid", "high", "high", "high"]
    >>> tree = SVMTreeClassifier().fit(X, y)
    >>> tree.predict([[-1], [25]]).tolist()
    ['low', 'high']
    >>> print(tree.export_text())
    3 classes, 7 samples: high, low, mid
    ├── high: 3 samples
    └── 2 classes, 4 samples: low, mid
        ├── low: 2 samples
        └── mid: 2 samples
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        C: float = 1.0,
        method: str = "similarity",
        class_weight: str | Mapping[Hashable, float] | None = "auto",
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.C = C
        self.method = method
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the tree and calibrate its probabilities.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,)
            The labels.
        sample_weight : array-like of shape (n_samples,), optional
            Non-negative row weights.

        Returns
        -------
        SVMTreeClassifier
            This classifier.

        Raises
        ------
        ValueError
            If a parameter is invalid, a value is missing, or fewer than 2 classes have a positive weight.
        """
        estimator = self._build_estimator()
        _validate_labels(y)
        # The default tree works in single precision, so it needs no double-precision copy of TF-IDF.
        is_default_tree = self.method == "similarity" and is_linear_svm(estimator)
        dtype = [np.float64, np.float32] if is_default_tree else np.float64
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=dtype, accept_large_sparse=False)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        takes_weights = has_fit_parameter(estimator, "sample_weight")

        row_weights = validate_sample_weight(sample_weight, len(codes))
        self.class_count_ = np.bincount(codes, row_weights).astype(np.float64)
        fit_weight = row_weights * self._compute_class_weights(takes_weights)[codes]
        if not fit_weight.all():
            rows = np.flatnonzero(fit_weight)
            X, codes, row_weights, fit_weight = X[rows], codes[rows], row_weights[rows], fit_weight[rows]
        if not takes_weights and np.any(fit_weight != 1):
            raise ValueError(f"`estimator` {estimator!r} takes no sample_weight. Drop the weights.")

        self._leaf_classes, codes = np.unique(codes, return_inverse=True)
        labels = self.classes_[self._leaf_classes]
        if len(labels) < 2:
            actual = f"one class, {labels.tolist()[0]!r}" if len(labels) else "none"
            raise ValueError(f"`y` must have at least 2 classes with a weight above zero; got {actual}.")
        if self.method == "similarity" and len(labels) > _MAX_CLASS_COUNT:
            raise ValueError(f"`y` may have at most {_MAX_CLASS_COUNT:,} classes; got {len(labels):,}.")

        data = TrainingSet(X, codes, row_weights, fit_weight, self.class_weight == "auto" and takes_weights)
        # The default tree's BLAS calls are small, and idle BLAS threads would spin for the rest of the fit.
        with _get_thread_controller().limit(limits=1 if is_default_tree else None, user_api="blas"):
            self._calibrator = fit_calibrator(data, lambda subset: self._fit_tree(subset, estimator)[1])
            splits, self._router = self._fit_tree(data, estimator)
        self.splits_ = [(labels[left].tolist(), labels[right].tolist()) for left, right in splits]
        return self

    def predict(self, X: Matrix) -> NDArray[np.generic]:
        """Predict the label with the highest score.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        best_codes = [scores.argmax(axis=1) for scores in self._generate_scores(X)]
        return self.classes_[self._leaf_classes].take(np.concatenate(best_codes))

    def decision_function(self, X: Matrix) -> Floats:
        """Compute the score of each class.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, K)
            With two classes the shape is (n_samples,), and a positive score predicts ``classes_[1]``.
        """
        scores = np.concatenate(list(self._generate_scores(X)))
        scores = self._expand_to_classes(scores, scores.min(axis=1, keepdims=True) - _ABSENT_CLASS_PENALTY)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict_proba(self, X: Matrix) -> Floats:
        """Compute calibrated probabilities.

        Parameters
        ----------
        X : array-like or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, K)
            The columns follow ``classes_``. The largest of each row is the class that ``predict`` gives.
        """
        batches = self._generate_scores(X)
        return np.concatenate(
            [self._expand_to_classes(self._calibrator.compute_probabilities(scores), 0) for scores in batches]
        )

    def export_text(self) -> str:
        """Format the fitted tree as indented text, with each node's classes and sample count."""
        return format_tree(self._build_root())

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the fitted tree with its root on the left.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default, those of a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        return draw_tree(self._build_root(), ax)

    def __str__(self) -> str:
        return f"{self!r}\n{self.export_text()}" if hasattr(self, "splits_") else repr(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self.estimator is None or get_tags(self.estimator).input_tags.sparse
        return tags

    def _build_estimator(self) -> BaseEstimator:
        """Validate the parameters, and return the seeded estimator of the nodes."""
        if self.method not in _METHODS:
            raise ValueError(f"`method` must be one of {_METHODS}; got {self.method!r}.")
        if not (isinstance(self.C, Real) and 0 < self.C < np.inf):
            raise ValueError(f"`C` must be a positive finite number; got {self.C!r}.")
        if self.estimator is not None and self.C != 1:
            raise ValueError(f"`C` applies to the default nodes only; got {self.C!r}. Set `estimator__C`.")
        estimator = LinearSVC(C=self.C) if self.estimator is None else clone(self.estimator)
        if get_tags(estimator).input_tags.pairwise:
            raise ValueError(f"`estimator` cannot use a precomputed kernel; got {estimator!r}.")
        seed = check_random_state(self.random_state or 0).randint(np.iinfo(np.int32).max)
        parameters = estimator.get_params()
        unseeded = [name for name in parameters if name.endswith("random_state") and parameters[name] is None]
        return estimator.set_params(**dict.fromkeys(unseeded, seed))

    def _compute_class_weights(self, takes_weights: bool) -> Floats:
        if self.class_weight != "auto":
            return compute_class_weights(self.class_weight, self.classes_, self.class_count_)
        if self.method != "similarity" or not takes_weights:
            return np.ones(len(self.classes_))
        balanced = compute_class_weights("balanced", self.classes_, self.class_count_)
        return balanced**constants.CLASS_WEIGHT_EXPONENT

    def _fit_tree(self, data: TrainingSet, estimator: BaseEstimator) -> tuple[list[Split], Router]:
        if self.method != "similarity":
            return fit_greedy_tree(data, estimator, self.n_jobs, is_balanced=self.method == "balanced")
        if is_linear_svm(estimator):
            return fit_linear_tree(data, estimator, self.n_jobs, is_default_svm=self.estimator is None)
        return fit_soft_tree(data, estimator, self.n_jobs)

    def _generate_scores(self, X: Matrix) -> Iterator[Floats]:
        """Yield the scores of the leaves, for one batch of rows at a time."""
        check_is_fitted(self, "splits_")
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32], reset=False)
        for rows in gen_batches(X.shape[0], max(1, _BATCH_SCORE_COUNT // max(len(self.classes_), 128))):
            yield self._router.compute_scores(X[rows])

    def _expand_to_classes(self, leaf_values: Floats, absent_value: float | Floats) -> Floats:
        """Return a column for each of ``classes_``, with ``absent_value`` for those without a leaf."""
        values = np.full((len(leaf_values), len(self.classes_)), absent_value, dtype=np.float64)
        values[:, self._leaf_classes] = leaf_values
        return values

    def _build_root(self) -> TreeNode:
        check_is_fitted(self, "splits_")
        sample_counts = dict(zip(self.classes_.tolist(), self.class_count_.tolist(), strict=True))
        return build_tree(sample_counts, self.splits_)


@cache
def _get_thread_controller() -> ThreadpoolController:
    # Cached, since finding the loaded libraries takes longer than a small fit.
    return ThreadpoolController()


def _validate_labels(y: ArrayLike | None) -> None:
    """Reject missing and mixed labels, which scikit-learn would convert to strings or fail to sort."""
    labels = np.asarray(y) if hasattr(y, "dtype") else np.asarray(y, dtype=object)
    if y is None or labels.dtype.kind not in "OfMm":
        return
    if missing_count := np.count_nonzero(pd.isna(labels)):
        noun = "labels" if missing_count > 1 else "label"
        raise ValueError(f"`y` has {missing_count} missing {noun} (None or NaN). Drop or label those rows.")
    label_types = set(map(type, labels.flat))
    if len({issubclass(label_type, str) for label_type in label_types}) > 1:
        names = sorted(label_type.__name__ for label_type in label_types)
        raise ValueError(
            f"`y` mixes text with other labels; got the types {names}. Convert them to one type."
        )
