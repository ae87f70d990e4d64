"""Classify the rows of delimited text or of a worksheet as title, header, empty row or data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pyeval.core.errors import InputError, Parameter
from pyeval.io.columns import count_matches, find_column, normalize_column_name
from pyeval.io.table import Row, TableRequest

MAX_TITLE_ROWS = 200
# The rows that are searched for the header, and as many again to compare it with.
SAMPLE_ROWS = 2 * MAX_TITLE_ROWS

_NUMBER = re.compile(r"\s*([+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf|true|false)\s*", re.IGNORECASE)
_MISSING = ("", "NA", "NaN", "nan")
_TOTALS = re.compile(r"\s*((grand |sub)?totals?|sum|summe|gesamt|合计|总计|合計|總計)\s*[:：]?\s*", re.I)
_ORANGE_TYPE = re.compile(r"|[dcst]|discrete|continuous|string|text|time|\S+( \S+)+")
_ORANGE_ROLE = re.compile(r"(( |^)([cmiw]|class|meta|ignore|weight|\S+=\S+))*")


class Header(NamedTuple):
    """The column names, and the number of rows before the first data row."""

    names: Sequence[str]
    row_count: int


def is_filled(row: Row) -> bool:
    """Return whether any cell is not blank."""
    return any(map(str.strip, row))


def _count_filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row)))


def rank_header(row: Row, request: TableRequest) -> tuple[int, int]:
    """Return a sort key for candidate headers. The number of filled cells ranks a header above a title."""
    return count_matches(row, request.columns), _count_filled(row)


def find_header_index(rows: Sequence[Row], request: TableRequest) -> int:
    """Return the index of the first row that names all requested columns, or else of the closest match."""
    options = request.options
    candidates = [index for index, row in enumerate(rows[:MAX_TITLE_ROWS]) if is_filled(row)] or [0]
    if options.header is False or options.skip_rows:
        return candidates[0]
    for index in candidates:
        if count_matches(rows[index], request.columns) == len(request.columns):
            return index
    return max(candidates, key=lambda index: rank_header(rows[index], request))


def resolve_header(rows: Sequence[Row], request: TableRequest, has_row_names: bool = False) -> Header:
    """Locate the header among a file's first `rows`. Raise `InputError` if a data row could be lost."""
    index = find_header_index(rows, request)
    body = [row for row in rows[index + 1 :] if is_filled(row)]
    if request.options.header is False:
        header = Header([str(number + 1) for number in range(len(rows[index]))], 0)
    else:
        header = Header(["", *rows[index]] if has_row_names else rows[index], index + 1)
        _validate_not_count_table(header.names, body, request)
    indexes = sorted({find_column(header.names, column.name, request.name)[0] for column in request.columns})
    values = {i: {row[i].strip() for row in body if i < len(row)} - set(_MISSING) for i in indexes}
    if request.options.header is False:
        if len(body) >= 20 and not _matches_column_types(rows[index], values):
            raise InputError(
                t"The first row of {request.name}, {_format_row(rows[index])}, has text above numbers, so it "
                t"looks like a header. Drop {Parameter('header', False)}, or skip the row with "
                t"{Parameter('skip_rows', 1)}."
            )
        return header
    for title in rows[:index]:
        if _resembles_data(title, len(header.names), values):
            raise InputError(
                t"In {request.name}, {_format_row(title)} is above the header and looks like data. Move the "
                t"header to the top. If there is none, pass {Parameter('header', False)}; if the rows above "
                t"it are a title, pass {Parameter('skip_rows', index)}."
            )
    if request.options.header:
        return header
    if _is_header_data(header.names, body, indexes):
        raise InputError(
            t"In {request.name}, the row {_format_row(rows[index])} has the requested names but looks like "
            t"data. If the file has no header, pass {Parameter('header', False)}, which numbers the columns "
            t"from 1. If that row is the header, pass {Parameter('header', True)}."
        )
    return Header(header.names, header.row_count + _count_orange_rows(rows[index + 1 : index + 3], request))


def _format_row(row: Row) -> str:
    return repr(",".join(row)[:80])


def _are_numbers(cells: Iterable[str]) -> bool:
    return all(map(_NUMBER.fullmatch, cells))


def _matches_column_types(row: Row, values: dict[int, set[str]]) -> bool:
    """Return False if `row` has text in a column whose other `values` are all numbers."""
    return not any(
        cells
        and _are_numbers(cells)
        and row[index].strip() not in _MISSING
        and not _are_numbers([row[index]])
        for index, cells in values.items()
    )


def _resembles_data(row: Row, width: int, values: dict[int, set[str]]) -> bool:
    if len(row) == width and _count_filled(row) >= min(2, width) and _matches_column_types(row, values):
        return True
    # The rows of another export may have another width or separator.
    cells = [part.strip('" ') for cell in row for part in re.split(r"[,;\t|]", cell)]
    known = set().union(*values.values())
    has_numbers = any(column and _are_numbers(column) for column in values.values())
    data_count = sum(cell in known or (has_numbers and _are_numbers([cell])) for cell in cells)
    return data_count >= 2


def _is_header_data(names: Row, body: Sequence[Row], indexes: Sequence[int]) -> bool:
    if _are_numbers(names):
        return True
    # A copy of the whole header is a repeated header, which the rules for labels refuse.
    name_set = set(map(normalize_column_name, names))
    rows = (row for row in body if set(map(normalize_column_name, row)) != name_set)
    known = {normalize_column_name(row[index]) for row in rows for index in indexes if index < len(row)}
    return bool(indexes) and all(normalize_column_name(names[index]) in known for index in indexes)


def _validate_not_count_table(names: Row, body: Sequence[Row], request: TableRequest) -> None:
    classes = {name.strip() for name in names[1:]}
    is_square = len(classes) >= 2 and len(body) == min(len(classes), SAMPLE_ROWS - 1)
    if (
        is_square
        and not request.options.header
        and len({row[0].strip() for row in body} & classes) == len(body)
        and all(_are_numbers(row[1:]) for row in body)
    ):
        raise InputError(
            t"{request.name} looks like a saved table of counts: its rows and columns have the same names. "
            t"Read it with `pyeval confusion FILE --table --rows predicted` (or `--rows reference`). If each "
            t"row is one case, pass {Parameter('header', True)}."
        )


def _count_orange_rows(rows: Sequence[Row], request: TableRequest) -> int:
    """Count the rows of types and roles that Orange writes below the names."""
    if len(rows) < 2 or len(rows[0]) < 2:
        return 0
    types, roles = ([cell.strip() for cell in row] for row in rows)
    if not (
        any(types) and all(map(_ORANGE_TYPE.fullmatch, types)) and all(map(_ORANGE_ROLE.fullmatch, roles))
    ):
        return 0
    if all(types) and {"class", "meta"} & set(" ".join(roles).split()):
        return 2
    if all(roles):
        return 0
    raise InputError(
        t"In {request.name}, {_format_row(types)} and {_format_row(roles)} look like Orange's rows of types "
        t"and roles. Delete them, or pass {Parameter('header', True)} if they are data."
    )


def is_totals_row(row: Row) -> bool:
    """Return whether the first filled cell is a word such as "Total"."""
    return bool(_TOTALS.fullmatch(next((cell for cell in row if cell.strip()), "")))


def iter_data_rows(
    rows: Iterable[Row], indexes: Sequence[int], width: int, request: TableRequest
) -> Iterator[Row]:
    """Yield the cells at `indexes` of the rows that are not empty. Raise `InputError` at a row of totals."""
    pending_count = totals_count = 0
    first_cell = ""
    for row in rows:
        cell = (row[0].strip() if row else "") or next(filter(None, map(str.strip, row)), "")
        if not cell and not (request.keeps_empty_rows and len(row) >= width):
            # In a file of one column, a blank line before another row is a missing value.
            pending_count += request.keeps_empty_rows and width == 1
            continue
        if pending_count:
            yield from [[""] * len(indexes)] * pending_count
            pending_count = 0
        first_cell = cell or first_cell
        totals_count += cell >= "A" and bool(_TOTALS.fullmatch(cell))
        yield [row[index] for index in indexes]
    if totals_count == 1 and _TOTALS.fullmatch(first_cell) and not request.options.exact_labels:
        raise InputError(
            t"The last row of {request.name} begins with {first_cell!r}, so it looks like totals. Delete it, "
            t"or pass {Parameter('exact_labels', True)} if it is data."
        )
