"""Validate sample and class weights. They become row weights, since a node sees only two sides."""

from collections.abc import Hashable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array

from svmtree.arrays import Floats


def validate_sample_weight(sample_weight: ArrayLike | None, row_count: int) -> Floats:
    if sample_weight is None:
        return np.ones(row_count)
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (row_count,):
        raise ValueError(
            f"`sample_weight` must have one weight for each of {row_count} rows; got shape {weights.shape}."
        )
    if weights.min() < 0:
        raise ValueError(f"`sample_weight` cannot be negative; got {weights.min()}.")
    return weights


def compute_class_weights(
    class_weight: str | Mapping[Hashable, float] | None, classes: NDArray[np.generic], counts: Floats
) -> Floats:
    """Return the factor on the rows of each class, given the weighted ``counts`` of the classes."""
    if class_weight is None:
        return np.ones(len(classes))
    if isinstance(class_weight, Mapping):
        labels = classes.tolist()
        unknown = [key for key in class_weight if key not in labels]
        # A mapping that covers every class may name more: a fold can lack a rare class.
        if unknown and any(label not in class_weight for label in labels):
            raise ValueError(f"`class_weight` names {unknown}, which `y` lacks; its classes are {labels}.")
        factors = np.array([class_weight.get(label, 1) for label in labels], dtype=np.float64)
        if not np.all(np.isfinite(factors) & (factors >= 0)):
            raise ValueError(f"`class_weight` must be finite and not negative; got {class_weight}.")
        return factors
    if isinstance(class_weight, str) and class_weight == "balanced":
        return np.divide(
            counts.sum(), np.count_nonzero(counts) * counts, out=np.zeros(len(counts)), where=counts > 0
        )
    raise ValueError(f"`class_weight` must be 'auto', 'balanced', None or a dict; got {class_weight!r}.")
