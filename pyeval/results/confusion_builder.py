"""Build a `ConfusionMatrix` from the user's columns or table, or from a tally."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pyeval.core.class_tally import ClassTally
from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.core.labels import Label
from pyeval.core.weights import WeightType
from pyeval.inputs.columns import ColumnLike
from pyeval.inputs.contingency_table import get_axis_titles, tally_table
from pyeval.inputs.design import DesignArguments, check_weight_type
from pyeval.inputs.label_columns import tally_labels
from pyeval.inputs.labels import find_class
from pyeval.inputs.missing import NA_POLICIES
from pyeval.inputs.prevalence import to_prevalences
from pyeval.results.caret_view import DEFAULT_TITLES
from pyeval.results.confusion import ConfusionMatrix
from pyeval.stats.caret import MODES

type Prevalence = float | Mapping[Label, float] | None


def confusion_matrix(
    data: ColumnLike,
    reference: ColumnLike | None = None,
    positive: Label | None = None,
    *,
    levels: ColumnLike | None = None,
    dnn: Sequence[str] = DEFAULT_TITLES,
    prevalence: Prevalence = None,
    mode: str = "sens_spec",
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    na: str = "raise",
) -> ConfusionMatrix:
    """Compute caret's `confusionMatrix`. **Predictions come first, then the truth**, unlike in scikit-learn.

    Parameters
    ----------
    data
        Predicted labels, of shape (n,). Or, with no `reference`, a square table with predictions in rows.
    reference
        True labels, of shape (n,), paired with `data` by position.
    positive
        The positive class, as a value or its text. For two classes, the default is the larger number, the
        second of a pair such as no/yes, or else the first level.
    levels
        The classes in order. By default a categorical's own order, else the sorted labels of both inputs.
    dnn
        The titles of the rows and of the columns.
    prevalence
        The prevalence at which to compute predictive values: a number for two classes, else a dict by class.
    mode
        The statistics to print: "sens_spec", "prec_recall" or "everything".
    weights
        The weight of each row, of shape (n,).
    weight_type
        "frequency" if a weight counts identical rows, or "sampling". Fractional weights default to
        "sampling". Whole weights other than 0 and 1 need a type for any interval or p-value.
    clusters, strata
        Each row's cluster, such as its patient, and its stratum, of shape (n,). They affect only intervals
        and tests.
    na
        "raise" refuses missing values. "omit" drops their rows and counts them in `n_omitted`.

    Returns
    -------
    ConfusionMatrix

    Raises
    ------
    InputError
        If the inputs do not pair up, hold values that are not labels, or have missing values.

    Examples
    --------
    >>> cm = confusion_matrix([1, 1, 0, 0, 0, 0, 0, 0, 0, 1], [1, 1, 1, 1, 0, 0, 0, 0, 0, 0])
    >>> cm.positive, cm.accuracy, cm.sensitivity
    (1, 0.7, 0.5)
    """
    titles: tuple[str, str] | None = DEFAULT_TITLES if dnn is DEFAULT_TITLES else _to_titles(dnn)
    design_arguments = DesignArguments(weights, weight_type, clusters, strata)
    if reference is not None:
        tally, omitted_count = tally_labels(data, reference, design_arguments, levels, positive, na)
        return build_confusion_matrix(tally, positive, prevalence, mode, omitted_count, titles)
    check_choice("na", na, NA_POLICIES)
    for name in design_arguments.get_columns():
        raise InputError(t"{Parameter(name)} applies to rows, and a table of counts has none. Leave it out.")
    check_weight_type(weight_type, has_weights=False)
    tally = tally_table(data, levels)
    if dnn is DEFAULT_TITLES:
        has_names = levels is not None or hasattr(data, "columns")
        titles = get_axis_titles(data) or (titles if has_names else None)
    return build_confusion_matrix(tally, positive, prevalence, mode, 0, titles)


def build_confusion_matrix(
    tally: ClassTally,
    positive: object,
    prevalence: Prevalence = None,
    mode: str = "sens_spec",
    omitted_count: int = 0,
    titles: tuple[str, str] | None = DEFAULT_TITLES,
) -> ConfusionMatrix:
    """Validate the options of a confusion matrix against its tally."""
    check_choice("mode", mode, MODES)
    chosen_positive = None if positive is None else find_class(positive, tally.levels)
    matrix = ConfusionMatrix(tally, chosen_positive, titles, None, mode, omitted_count)
    if prevalence is None:
        return matrix
    return replace(matrix, given_prevalence=to_prevalences(prevalence, matrix.levels, matrix.positive))


def _to_titles(dnn: object) -> tuple[str, str]:
    if (
        not isinstance(dnn, (list, tuple))
        or len(dnn) != 2
        or not all(isinstance(title, str) for title in dnn)
    ):
        raise InputError(t"{Parameter('dnn', dnn)} is not valid. Give two titles, such as {DEFAULT_TITLES}.")
    return dnn[0], dnn[1]
