"""Detect a contingency table whose axis titles put the reference in rows."""

import re

from pyeval.core.errors import InputError

# The words of a title, by how strongly they indicate predictions (positive) or the reference (negative).
# Earlier patterns take precedence, so that "predicted label" is a prediction.
_TITLE_SCORES = (
    (2, r"\b(y?pred(s|ict|icts|icted|iction|ictions)?|y? ?hat|estimated?|forecast|output|classified)\b|预测"),
    (
        -2,
        r"\b(ref|reference|truth|y?true|actuals?|observed|obs|gold|gt|y ?(test|train|valid|val))\b|真实|实际",
    ),
    (-1, r"\b(labels?|targets?|class|y|outcome|expected|disease|condition)\b|标签"),
    # `pandas.crosstab` gives these titles to unnamed arrays, and a model's output is usually one.
    (1, r"^(row|col) 0$"),
)


def _score_title(title: str) -> int:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title))).casefold()
    return next((score for score, pattern in _TITLE_SCORES if re.search(pattern, words)), 0)


def check_orientation(row_title: str, column_title: str) -> None:
    """Raise `InputError` if the titles indicate the reference in rows and the predictions in columns."""
    if _score_title(row_title) < _score_title(column_title):
        raise InputError(
            f"The table looks transposed: it has {row_title!r} in rows and {column_title!r} in columns, but "
            "predictions go in rows. Give its transpose, table.T. If the rows are the predictions, name the "
            "axes with table.rename_axis(index='Prediction', columns='Reference')."
        )
