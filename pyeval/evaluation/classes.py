"""The classes of an evaluation, which all of its models and groups share."""

import numpy as np

from pyeval.core.labels import Label, sort_labels
from pyeval.evaluation.state import EvaluationState
from pyeval.inputs.labels import check_within_levels
from pyeval.inputs.score_columns import BinaryClasses, resolve_binary_classes
from pyeval.io.columns import Column


def resolve_score_classes(state: EvaluationState) -> BinaryClasses:
    """Return the two classes that the score columns rank. It needs only the class entries."""
    spec, entries = state.spec, state.class_entries
    # A label of a row without a weight still shows which classes exist.
    weights = np.nan_to_num(entries.get_design().weights.values, nan=1)

    def list_observed(column: Column) -> list[Label]:
        return entries.categorical[column].list_observed(weights)

    observed, declared = list_observed(spec.reference), entries.categorical[spec.reference].declared
    if spec.levels is not None:
        declared = spec.levels
        check_within_levels(observed, declared)
    elif len(observed) == 1 and len(declared) != 2:
        # In a batch whose reference is all 1, only the predictions show that 2 exists, and so is positive.
        labels = {*observed, *(label for column in spec.predicted for label in list_observed(column))}
        declared = tuple(sort_labels(labels)) if len(labels) == 2 else declared
    return resolve_binary_classes(observed, declared, spec.positive, f"Column {spec.reference.name!r}")
