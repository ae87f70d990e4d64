"""Sources from text, and the counts that they give."""

import io
from collections import Counter

import openpyxl

from pyeval import evaluate


def to_stream(content):
    """Return text or bytes as a binary stream, and anything else unchanged."""
    if isinstance(content, str):
        content = content.encode()
    return io.BytesIO(content) if isinstance(content, bytes) else content


def evaluate_content(content, *arguments, **options):
    return evaluate(to_stream(content), *arguments, **options)


def count_pairs(content, reference="truth", predicted="pred", **options):
    """Return the number of rows for each pair of a true and a predicted label."""
    table = evaluate_content(content, reference, predicted, **options).confusion.table
    return +Counter(
        {(true, predicted): table.at[predicted, true] for true in table for predicted in table.index}
    )


def write_workbook(path, **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path
