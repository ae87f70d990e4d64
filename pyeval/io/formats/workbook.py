"""The worksheet that holds the requested columns."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.io.columns import count_matches
from pyeval.io.formats import grid
from pyeval.io.formats.worksheet_xml import inspect_worksheet, verify_checksums
from pyeval.io.table import EmptyFileError, Row, Table, TableRequest


class _Worksheet(NamedTuple):
    sheet: CalamineSheet
    sample: list[Row]
    header: Row
    # By column index, the last row index that holds a formula without a saved value.
    uncalculated_rows: dict[int, int]


class WorkbookTable(Table):
    """One worksheet of an Excel workbook, in memory."""

    def __init__(self, request: TableRequest) -> None:
        super().__init__(request)
        try:
            self._sheet, sample, _, uncalculated_rows = _choose_worksheet(request)
        except CalamineError as error:
            raise InputError(
                f"{self.name} is not a readable workbook ({error}). Save it as xlsx or CSV."
            ) from error
        if not any(map(grid.is_filled, sample)):
            raise EmptyFileError
        self.header, header_row_count = grid.resolve_header(sample, request)
        self._first_row = request.options.skip_rows + header_row_count
        for column in request.columns:
            if uncalculated_rows.get(self.find_indexes([column.name])[0][0], -1) >= self._first_row:
                raise InputError(
                    f"In {self.name}, column {column.name!r} holds formulas that were never calculated. Open "
                    "the workbook in a spreadsheet program, recalculate it and save it, or write values "
                    "instead."
                )

    def iter_rows(self, indexes: Sequence[int]) -> Iterator[Row]:
        rows = islice(_iter_sheet_rows(self._sheet), self._first_row, None)
        return grid.iter_data_rows(rows, indexes, len(self.header), self.request)


def _choose_worksheet(request: TableRequest) -> _Worksheet:
    verify_checksums(request.path, request.name)
    with request.path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    titles, options = workbook.sheet_names, request.options
    if options.sheet is not None and options.sheet not in titles:
        raise InputError(f"{request.name} has no sheet {options.sheet!r}. Choose among its sheets: {titles}.")
    worksheets = {}
    for title in titles if options.sheet is None else [options.sheet]:
        uncalculated_rows = inspect_worksheet(request.path, title, request.name)
        sheet = workbook.get_sheet_by_name(title, load_merged_cells=True)
        sample = list(
            islice(_iter_sheet_rows(sheet), options.skip_rows, options.skip_rows + grid.SAMPLE_ROWS)
        )
        if sample:
            header = sample[grid.find_header_index(sample, request)]
            worksheets[title] = _Worksheet(sheet, sample, header, uncalculated_rows)
    if not worksheets:
        raise EmptyFileError
    matches = [
        title
        for title, worksheet in worksheets.items()
        if options.header is False or count_matches(worksheet.header, request.columns) == len(request.columns)
    ]
    if len(matches) > 1:
        raise InputError(
            t"The sheets {format_values(matches)} of {request.name} all have the requested columns. Choose "
            t"one with {Parameter('sheet')}."
        )
    return max(worksheets.values(), key=lambda worksheet: grid.rank_header(worksheet.header, request))


def _iter_sheet_rows(sheet: CalamineSheet) -> Iterator[Row]:
    """Yield each row from the sheet's first, with its cells from column A."""
    if sheet.start is None:
        return
    # A cell that is merged down a column stores its value in the top row alone.
    merges: dict[int, list[tuple[int, int]]] = {}
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        merges.setdefault(top, []).append((left, bottom))
    active: list[tuple[int, int, str]] = []
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    padding = [""] * sheet.start[1]
    for index, cells in enumerate(rows):
        row = [*padding, *(cell if type(cell) is str else _format_value(cell) for cell in cells)]
        active = [merge for merge in active if merge[1] >= index]
        for left, _, text in active:
            row[left] = text
        active += [(left, bottom, row[left]) for left, bottom in merges.get(index, ()) if left < len(row)]
        yield row


def _format_value(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    # A workbook stores every number as a float, but displays the class 1 as 1.
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
