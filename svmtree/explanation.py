"""Explain a tree of linear SVMs by its terms: for each class, and for one text."""

import html
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from numbers import Integral
from typing import cast

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
lazy import pandas as pd

from svmtree.arrays import Floats, Indexes
from svmtree.classifier import SVMTreeClassifier
from svmtree.margins import LinearMargins
from svmtree.pipeline import get_linear_tree
from svmtree.routing import SoftRouter
from svmtree.vectorizer import TextVectorizer

_MAX_SHOWN_LABEL_COUNT = 3


@dataclass(frozen=True)
class Decision:
    """One SVM on the path to the predicted class.

    Attributes
    ----------
    selected, rejected : tuple
        The labels on the predicted class's side of this SVM, and those on the other side.
    margin : float
        Positive if the SVM favours ``selected``. Other SVMs can outweigh a negative one.
    terms : tuple of (str, float)
        The terms that add most to ``margin``, with their contributions. If ``margin`` is negative, those
        that subtract most.
    """

    selected: tuple[object, ...]
    rejected: tuple[object, ...]
    margin: float
    terms: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Explanation:
    """The path of one text down the tree.

    Attributes
    ----------
    predicted : object
        The predicted label.
    probability : float
        Its probability.
    path : tuple of Decision
        The nodes from the root down, then, for the default method, the leaf's SVM against all other classes.
    """

    predicted: object
    probability: float
    path: tuple[Decision, ...]

    def to_dict(self) -> dict[str, object]:
        """Return the attributes as nested dicts and tuples."""
        return asdict(self)

    def to_frame(self) -> pd.DataFrame:
        """Return one row for each decision, with the attributes of ``Decision`` as columns."""
        return pd.DataFrame(map(asdict, self.path))

    def __str__(self) -> str:
        lines = [f"{self.predicted} (probability {self.probability:.2f})"]
        for decision in self.path:
            sides = f"{_format_labels(decision.selected)} against {_format_labels(decision.rejected)}"
            terms = ", ".join(f"{term!r} {contribution:+.2f}" for term, contribution in decision.terms)
            lines += [f"  {sides}: margin {decision.margin:+.2f}", f"    {terms or 'no terms'}"]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def find_top_terms(model: Pipeline, term_count: int = 10) -> pd.DataFrame:
    """Find the terms with the largest coefficients for each class.

    The coefficients are those of the class's leaf or, for the paper's methods, the sum over its path.

    Parameters
    ----------
    model : Pipeline
        Fitted steps that have feature names, then an ``SVMTreeClassifier`` with ``LinearSVC`` nodes.
    term_count : int, default 10
        The maximum number of terms per class.

    Returns
    -------
    DataFrame
        The columns ``class``, ``term`` and ``coefficient``, in descending order within each class.

    Raises
    ------
    ValueError
        If ``model`` is not such a pipeline, or ``term_count`` is not a positive integer.
    """
    tree = _validate_arguments(model, term_count)
    router = tree._router
    labels, columns, values = [], [], []
    for code, label in enumerate(tree.classes_[tree._leaf_classes].tolist()):
        if isinstance(router, SoftRouter):
            coefficients = cast(LinearMargins, router.leaves).get_coefficients(code)
        else:
            nodes = cast(LinearMargins, router.nodes)
            coefficients = nodes.coefficients @ router.signs[:, [code]].toarray().ravel()
        top = _find_largest(coefficients, term_count)
        labels += [label] * len(top)
        columns.append(top)
        values.append(coefficients[top])
    terms = _get_term_names(model, np.concatenate(columns))
    return pd.DataFrame({"class": labels, "term": terms, "coefficient": np.concatenate(values, dtype=float)})


def explain_prediction(model: Pipeline, text: str, term_count: int = 5) -> Explanation:
    """Trace the path of one text to its predicted class, with the terms that decided each step.

    Parameters
    ----------
    model : Pipeline
        Fitted steps that have feature names, then an ``SVMTreeClassifier`` with ``LinearSVC`` nodes.
    text : str
    term_count : int, default 5
        The maximum number of terms per decision.

    Returns
    -------
    Explanation

    Raises
    ------
    ValueError
        If ``model`` is not such a pipeline, ``text`` is not a string, or ``term_count`` is not positive.
    """
    tree = _validate_arguments(model, term_count)
    if not isinstance(text, str):
        raise ValueError(f"`text` must be one string; got {type(text).__name__}.")
    router = tree._router
    X = sparse.csr_array(model[:-1].transform([text]))
    probabilities = tree.predict_proba(X)[0, tree._leaf_classes]
    code = int(probabilities.argmax())
    labels = tree.classes_[tree._leaf_classes].tolist()
    if isinstance(router, SoftRouter) and router.scaler is not None:
        X = router.scaler.transform(X)

    def explain_margin(
        margins: LinearMargins, index: int, sign: int, sides: Sequence[list[object]]
    ) -> Decision:
        contributions = sign * X.data * margins.get_coefficients(index)[X.indices]
        margin = float(contributions.sum() + sign * margins.intercepts[index])
        top = _find_largest(contributions if margin >= 0 else -contributions, term_count)
        terms = zip(_get_term_names(model, X.indices[top]), contributions[top].tolist(), strict=True)
        return Decision(tuple(sides[0]), tuple(sides[1]), margin, tuple(terms))

    signs = router.signs[:, [code]].toarray().ravel().astype(int)
    path = [
        explain_margin(
            cast(LinearMargins, router.nodes), node, signs[node], tree.splits_[node][:: -signs[node]]
        )
        for node in np.flatnonzero(signs).tolist()
    ]
    if isinstance(router, SoftRouter):
        leaf_sides = [labels[code]], labels[:code] + labels[code + 1 :]
        path.append(explain_margin(cast(LinearMargins, router.leaves), code, 1, leaf_sides))
    return Explanation(labels[code], float(probabilities[code]), tuple(path))


def _validate_arguments(model: Pipeline, term_count: int) -> SVMTreeClassifier:
    if not isinstance(model, Pipeline) or len(model) < 2:
        raise ValueError(
            f"`model` must be a Pipeline of a vectorizer and a tree; got {type(model).__name__}."
        )
    if not isinstance(term_count, Integral) or term_count < 1:
        raise ValueError(f"`term_count` must be a positive integer; got {term_count!r}.")
    return get_linear_tree(model)


def _find_largest(values: Floats, count: int) -> Indexes:
    """Return the indexes of the ``count`` largest positive values, in descending order of value."""
    positive = np.flatnonzero(values > 0)
    return positive[np.argsort(-values[positive], kind="stable")[:count]]


def _get_term_names(model: Pipeline, columns: Indexes) -> list[str]:
    """Return the names of ``columns``, which index the coefficients of the tree."""
    router = model[-1]._router
    if isinstance(router, SoftRouter) and router.scaler is not None:
        columns = router.scaler.columns[columns]
    if isinstance(model[-2], TextVectorizer):
        return model[-2].vocabulary_.format_terms(columns)
    try:
        return model[:-1].get_feature_names_out()[columns].tolist()
    except AttributeError as error:
        raise ValueError(f"The steps of `model` must have feature names: {error}") from error


def _format_labels(labels: tuple[object, ...]) -> str:
    return ", ".join(map(str, labels)) if len(labels) <= _MAX_SHOWN_LABEL_COUNT else f"{len(labels)} classes"
