"""Stream the rows of a file through a saved model, as CSV with the predictions appended."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from sklearn.pipeline import Pipeline

from pyeval.cli.output import escape_formula
from pyeval.core.errors import InputError, format_values
from pyeval.io.rows import RowBatch

# A spreadsheet does not run a signed number as a formula.
_NUMBER = re.compile(r"\s*[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\s*")


def generate_prediction_csv(
    model: Pipeline, batches: Iterable[RowBatch], text_column: str
) -> Iterator[bytes]:
    """Yield UTF-8 CSV with each row's cells, then `predicted`, then `p_<class>` for each class."""
    # A label is escaped in its column's name as in a cell, so that a report matches the two.
    labels = [_escape_cell(str(label)) for label in model.classes_.tolist()]
    new_columns = ["predicted", *(f"p_{label}" for label in labels)]
    is_empty = True
    for batch in batches:
        if is_empty:
            _validate_header(batch.header, new_columns)
            yield _format_rows([[*map(_escape_cell, batch.header), *new_columns]])
            is_empty = False
        probabilities = model.predict_proba(batch.get_column(text_column))
        yield _format_rows(
            [*map(_escape_cell, cells), labels[row.argmax()], *row.tolist()]
            for cells, row in zip(batch.rows, probabilities, strict=True)
        )
    if is_empty:
        raise InputError("The file has a header and no rows. Give a file with rows of data.")


def _validate_header(header: Sequence[str], new_columns: Sequence[str]) -> None:
    new_names = {name.casefold() for name in new_columns}
    if repeated := [name for name in header if name.strip().casefold() in new_names]:
        raise InputError(
            f"The file already has the columns {format_values(repeated)}, which the output adds."
            " Rename or remove them."
        )


def _escape_cell(cell: str) -> object:
    return cell if _NUMBER.fullmatch(cell) else escape_formula(cell)


def _format_rows(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
