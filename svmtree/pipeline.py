"""Take a fitted model apart into its feature steps and its tree."""

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from svmtree.classifier import SVMTreeClassifier
from svmtree.margins import LinearMargins


def get_linear_tree(model: Pipeline | SVMTreeClassifier) -> SVMTreeClassifier:
    """Return ``model`` or its last step. Raise ``ValueError`` unless that is a fitted tree of linear SVMs."""
    tree = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(tree, SVMTreeClassifier):
        raise ValueError(f"`model` must end with an SVMTreeClassifier; got {type(tree).__name__}.")
    check_is_fitted(tree, "splits_")
    if not isinstance(tree._router.nodes, LinearMargins):
        raise ValueError(f"`model` must have LinearSVC nodes; got the estimator {tree.estimator!r}.")
    return tree
