"""What calamine does not report about an xlsx worksheet: its extent before loading, and its formulas."""

import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from pyeval.core.errors import InputError, Parameter

# calamine allocates 32 bytes for each cell of the bounding rectangle, filled or not.
MAX_SPARSE_AREA = 10_000_000
_MAX_AREA_PER_CELL = 10

_ARCHIVE_ERRORS = (
    BadZipFile,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    ValueError,
    ElementTree.ParseError,
    zlib.error,
)
_CELL_START = rb'<(?:\w+:)?c\s(?=[^>]*?\br="([A-Z]{1,3})(\d{1,7})")'
_FILLED_CELL = re.compile(_CELL_START + rb"[^>]*[^/]>")
_FORMULA_CELL = re.compile(
    _CELL_START + rb"([^>]*)>\s*<(?:\w+:)?f\b[^>]*>(?:[^<]*</(?:\w+:)?f>)?\s*(?:<(?:\w+:)?v>([^<]*))?"
)


@contextmanager
def _open_archive(path: Path, name: str) -> Iterator[ZipFile | None]:
    """Yield None for the binary xls format."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            yield None
            return
        try:
            with ZipFile(file) as archive:
                yield archive
        except InputError:
            raise
        except _ARCHIVE_ERRORS as error:
            raise InputError(f"{name} is not a readable workbook ({error}). Save it again.") from error


def verify_checksums(path: Path, name: str) -> None:
    """Raise `InputError` if a part is damaged. calamine stops reading a part before its checksum."""
    with _open_archive(path, name) as archive:
        if archive and (part := archive.testzip()):
            raise BadZipFile(f"wrong checksum in {part}")


def inspect_worksheet(path: Path, title: str, name: str) -> dict[int, int]:
    """Return, by column index, the last row index with a formula that was never calculated.

    Raise `InputError` if the worksheet is too sparse to load.
    """
    with _open_archive(path, name) as archive:
        if archive is None or "xl/workbook.xml" not in archive.namelist():
            return {}
        workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        is_stale = any(element.get("fullCalcOnLoad") in ("1", "true") for element in workbook)
        part = _find_part(archive, workbook, title)
        return _inspect_cells(_iter_chunks(archive, part), is_stale, f"Sheet {title!r} of {name}")


def _find_part(archive: ZipFile, workbook: ElementTree.Element, title: str) -> str:
    sheets = {sheet.get("name"): sheet for sheet in workbook.iterfind("{*}sheets/{*}sheet")}
    identifiers = [value for key, value in sheets[title].items() if key.endswith("}id")]
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {element.get("Id"): element.attrib["Target"] for element in relationships}[identifiers[0]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _iter_chunks(archive: ZipFile, part: str) -> Iterator[bytes]:
    """Yield the XML in pieces that end between cells."""
    with archive.open(part) as file:
        remainder = b""
        for chunk in iter(partial(file.read, 2**20), b""):
            head, end, remainder = (remainder[-(2**20) :] + chunk).rpartition(b"c>")
            yield head + end


def _parse_column(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0) - 1


def _inspect_cells(chunks: Iterator[bytes], is_stale: bool, description: str) -> dict[int, int]:
    columns: set[bytes] = set()
    cell_count = row_count = 0
    # openpyxl saves no value for a formula. XlsxWriter saves 0 by default, and marks the workbook as stale.
    without_value: dict[int, int] = {}
    with_zero: dict[int, int] = {}
    calculated: set[int] = set()
    for chunk in chunks:
        cells = _FILLED_CELL.findall(chunk)
        cell_count += len(cells)
        columns.update(letters for letters, _ in cells)
        row_count = max([row_count, *map(int, {number for _, number in cells})])
        for letters, number, attributes, value in (
            _FORMULA_CELL.findall(chunk) if re.search(rb"[<:]f\b", chunk) else ()
        ):
            column = _parse_column(letters)
            if not value and (is_stale or b't="str"' not in attributes):
                without_value[column] = int(number) - 1
            elif is_stale and value == b"0":
                with_zero[column] = int(number) - 1
            else:
                calculated.add(column)
    last_column = max(columns, key=_parse_column, default=b"A")
    if row_count * (_parse_column(last_column) + 1) > max(MAX_SPARSE_AREA, _MAX_AREA_PER_CELL * cell_count):
        raise InputError(
            t"{description} extends to {last_column.decode()}{row_count} but has only {cell_count:,} cells. "
            t"The limit for a mostly empty sheet is {MAX_SPARSE_AREA:,} cells in extent. Delete the stray "
            t"cells far from the table, or choose another sheet with {Parameter('sheet')}."
        )
    return {column: row for column, row in with_zero.items() if column not in calculated} | without_value
