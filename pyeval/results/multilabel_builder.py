"""Build a multilabel evaluation from the user's label sets, indicators or scores."""

from pyeval.core.multilabel_tally import Matrix
from pyeval.inputs.columns import ColumnLike
from pyeval.inputs.label_sets import read_multilabel_sample
from pyeval.results.multilabel import MultilabelEvaluation
from pyeval.results.prediction import check_cutoff

_DEFAULT_CUTOFF = 0.5


def evaluate_multilabel(
    data: ColumnLike | Matrix,
    reference: ColumnLike | Matrix,
    *,
    levels: ColumnLike | None = None,
    cutoff: float | None = None,
    weights: ColumnLike | None = None,
    na: str = "raise",
) -> MultilabelEvaluation:
    """Evaluate a classifier whose rows have any number of labels. **Model output comes first.**

    Parameters
    ----------
    data
        The predicted labels, in any form of `reference`, or a matrix of scores of shape (rows, labels).
    reference
        The true labels: a matrix of 0 and 1, dense, sparse or a data frame, or a list of label sets. Lists of
        equal length above 1 that hold only 0 and 1 are a matrix. Data frames match their columns by name.
    levels
        The labels in order, which for an array names its columns.
    cutoff
        For scores, a label is predicted where `score >= cutoff`. By default 0.5 if all are from 0 to 1.
    weights
        The weight of each row.
    na
        "raise" refuses missing values. "omit" drops their rows and counts them in `n_omitted`.

    Returns
    -------
    MultilabelEvaluation

    Raises
    ------
    InputError
        If the inputs differ in their rows or labels, or have missing values.

    Examples
    --------
    >>> result = evaluate_multilabel([{"a", "b"}, {"b"}, set()], [{"a"}, {"b"}, {"a"}])
    >>> round(result.measure("f1", average="micro"), 4), round(result.hamming_loss, 4)
    (0.6667, 0.3333)
    """
    sample = read_multilabel_sample(data, reference, levels, weights, na)
    if cutoff is not None:
        cutoff = check_cutoff(cutoff)
    elif sample.data.dtype != bool and sample.data.min() >= 0 and sample.data.max() <= 1:
        cutoff = _DEFAULT_CUTOFF
    return MultilabelEvaluation(
        sample.levels, sample.data, sample.reference, sample.weights, cutoff, sample.omitted_count
    )
