"""Read labelled texts into memory, for training a text classifier."""

from dataclasses import dataclass

import numpy as np

from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.inputs.missing import select_complete_rows
from pyeval.io.columns import Column, ColumnType
from pyeval.io.file_set import FileSource, open_files
from pyeval.io.label_parsing import build_mappings
from pyeval.io.options import ReadOptions


@dataclass(frozen=True)
class LabelledTexts:
    """Texts and their labels in the file's order, and the number of rows omitted for a missing value."""

    texts: tuple[str, ...]
    labels: tuple[Label, ...]
    omitted_count: int


def read_labelled_texts(
    source: FileSource, text: str, label: str, options: ReadOptions, na: str = "raise"
) -> LabelledTexts:
    """Read a text column and a label column of any supported file.

    Labels follow the rules of a confusion matrix. A text is missing only where its cell is blank.

    >>> import io
    >>> read_labelled_texts(io.BytesIO(b"Label;Text\\n1;good\\n0;NA\\n"), "text", "label", ReadOptions())
    LabelledTexts(texts=('good', 'NA'), labels=(1, 0), omitted_count=0)
    """
    label_column = Column(label, ColumnType.LABEL)
    with open_files(source, options) as files:
        tables = files.iter_tables([Column(text), label_column])
        rows = [row for table in tables for row in table.iter_named_rows([text, label])]
    labels = build_mappings({label_column: {cell for _, cell in rows}}, options)[label_column]
    if not rows:
        raise InputError(f"No row holds both {text!r} and {label!r}. Give a file with rows of data.")
    missing = {
        repr(text): np.array([not body.strip() for body, _ in rows]),
        repr(label): np.array([labels[cell] is None for _, cell in rows]),
    }
    hint = t" If NA is a class, pass {Parameter('keep_na', True)}."
    _, omitted_count = select_complete_rows(missing, na, hint=hint)
    complete = [(body, value) for body, cell in rows if body.strip() and (value := labels[cell]) is not None]
    texts, values = zip(*complete, strict=True)
    return LabelledTexts(texts, values, omitted_count)
