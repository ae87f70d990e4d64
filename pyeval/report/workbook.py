"""A report as an xlsx workbook: a sheet of sentences, and a sheet of unrounded numbers for each table."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import count

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from pyeval.core.arrays import MAX_EXACT_INTEGER
from pyeval.formatting.labels import escape_control_characters
from pyeval.report.document import Paragraph, Properties, Report, Table, TextColumn

type Cell = str | float

_MAX_SHEET_NAME_LENGTH = 31
_SUMMARY_SHEET = "Summary"
_NUMBER_FORMATS = frozendict(estimate="0.0000", percent="0.0%", p_value="[<0.0001]0.0E+00;0.0000")


class _RoundTripFloat(float):
    """XlsxWriter formats 16 significant digits, and a cutoff may need 17 to select the same rows."""

    def __format__(self, format_spec: str) -> str:
        return float.__repr__(self)


def render_workbook(report: Report) -> bytes:
    """Return the sentences and tables of `report` as the bytes of an xlsx file."""
    output = io.BytesIO()
    with Workbook(output, {"in_memory": True}) as workbook:
        # A fixed date gives the same bytes for the same input.
        workbook.set_properties({"created": datetime(2000, 1, 1)})
        summary = workbook.add_worksheet(_SUMMARY_SHEET)
        summary.set_column(0, 0, 32, workbook.add_format({"bold": True, "valign": "top", "text_wrap": True}))
        summary.set_column(1, 1, 110, workbook.add_format({"valign": "top", "text_wrap": True}))
        rows, index_rows = [(report.title, "")], []
        for title, blocks in report.iter_text_sections():
            for block in blocks:
                match block:
                    case Paragraph():
                        rows.append(("Note" if block.is_warning else title, block.text))
                    case Properties():
                        rows += block.items
                    case Table():
                        name = _choose_sheet_name(block.title, list(workbook.sheetnames))
                        _write_table(workbook, workbook.add_worksheet(name), block)
                        index_rows.append((f"Sheet “{name}”", f"{block.title}. {block.note}".strip()))
        for row, cells in enumerate([*rows, *index_rows]):
            for column, text in enumerate(cells):
                _write_cell(summary, row, column, text)
    return output.getvalue()


def _choose_sheet_name(title: str, existing_names: Sequence[str]) -> str:
    """Return `title` as a sheet name that Excel accepts, and that differs from `existing_names`."""
    stem = " ".join(
        re.sub(r"[\[\]:*?/\\'\U00010000-\U0010ffff]", " ", escape_control_characters(title)).split()
    )
    suffixes = (f" {number}" if number > 1 else "" for number in count(1))
    names = (stem[: _MAX_SHEET_NAME_LENGTH - len(suffix)].rstrip() + suffix for suffix in suffixes)
    return next(name for name in names if name.lower() not in map(str.lower, existing_names))


def _iter_sheet_columns(table: Table) -> Iterator[tuple[str, Sequence[Cell], str]]:
    """Yield the title, values and number format of each sheet column. Limits get columns of their own."""
    for column in table.columns:
        if isinstance(column, TextColumn):
            yield column.title, column.values, "@"
            continue
        number_format = _NUMBER_FORMATS.get(column.number_format, "General")
        yield column.title, column.values.tolist(), number_format
        for side, values in zip(("low", "high"), column.limits or (), strict=False):
            yield f"{column.title}, {side}", values.tolist(), number_format


def _write_table(workbook: Workbook, sheet: Worksheet, table: Table) -> None:
    header_format = workbook.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"})
    columns = list(_iter_sheet_columns(table))
    for column, (title, values, number_format) in enumerate(columns):
        width = max([12, *(len(value) + 2 for value in values if isinstance(value, str))])
        sheet.set_column(column, column, min(width, 50), workbook.add_format({"num_format": number_format}))
        _write_cell(sheet, 0, column, title, header_format)
        for row, value in enumerate(values, 1):
            _write_cell(sheet, row, column, value)
    sheet.freeze_panes(1, table.key_count)
    if table.is_sortable:
        sheet.autofilter(0, 0, table.row_count, len(columns) - 1)


def _write_cell(sheet: Worksheet, row: int, column: int, value: Cell, style: Format | None = None) -> None:
    """Write text as text, never as a formula or link. Leave NaN empty."""
    if isinstance(value, str):
        text = value.encode(errors="backslashreplace").decode()
        if text.startswith("<r>"):
            # `write_string` would copy this into the file as rich-text XML.
            sheet.write_rich_string(row, column, text[:1], Format(), text[1:])
        elif text:
            sheet.write_string(row, column, text, style)
    elif math.isinf(value) or (isinstance(value, int) and abs(value) > MAX_EXACT_INTEGER):
        sheet.write_string(row, column, str(value).replace("inf", "Infinity"))
    elif not math.isnan(value):
        sheet.write_number(row, column, _RoundTripFloat(value))
