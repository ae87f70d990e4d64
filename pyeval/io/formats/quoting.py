"""Split delimited text into records, under the one quoting convention that accounts for every line."""

import csv
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from pyeval.core.errors import InputError, Parameter
from pyeval.io.formats.text import TextFile
from pyeval.io.table import Row

_LINE_BREAKS = re.compile(r"[\r\n]+")


class _Convention(NamedTuple):
    is_quoted: bool
    # Rewrites a line as RFC 4180 has it.
    rewrite: Callable[[str], str] | None = None


class _Suspect(NamedTuple):
    """A multi-line cell whose lines have the shape of rows."""

    first_line: str
    line_count: int
    # What those rows would add to the other columns, as pairs of a column index and a text.
    cells: set[tuple[int, str]]


class _SyntaxError(InputError):
    """The file is not valid under one convention."""


@dataclass(frozen=True)
class RecordReader:
    """The records below a header. `quoted` is the user's choice of convention, or None."""

    text: TextFile
    separator: str
    width: int
    header_line_count: int
    is_header_quoted: bool
    skips_spaces: bool
    quoted: bool | None

    def iter_records(self, indexes: Sequence[int]) -> Iterator[Row]:
        """Yield each record. It has `width` cells or is empty. `indexes` are the columns that are in use."""
        if self.quoted is False or not self.text.may_contain('"'):
            return self._parse(_Convention(False))
        errors = []
        for convention in self._list_conventions():
            try:
                self._validate_records(convention, indexes)
            except _SyntaxError as error:
                errors.append(error)
            else:
                return self._parse(convention)
        raise errors[0]

    def _list_conventions(self) -> Iterator[_Convention]:
        yield _Convention(True)
        # R's `write.table` and Spark escape a quote with a backslash.
        yield _Convention(True, lambda line: line.replace('\\"', '""'))
        padding = re.compile(f'" +(?=[{self.separator}\r\n]|$)')
        yield _Convention(True, lambda line: padding.sub('"', line))
        if self.separator == "\t" and self.quoted is None and not self.is_header_quoted:
            yield _Convention(False)

    def _parse(self, convention: _Convention) -> Iterator[Row]:
        lines: Iterator[str] = islice(self.text.iter_lines(), self.header_line_count, None)
        reader = csv.reader(
            map(convention.rewrite, lines) if convention.rewrite else lines,
            delimiter=self.separator,
            skipinitialspace=self.skips_spaces,
            quoting=csv.QUOTE_MINIMAL if convention.is_quoted else csv.QUOTE_NONE,
            strict=True,
        )
        width, line_count = self.width, 0
        try:
            for row in reader:
                # Blank cells past the header's width are trailing separators.
                if len(row) != width and "".join(row[width:] if len(row) > width else row).strip():
                    raise _SyntaxError(
                        f"{self._format_location(line_count)} has {len(row):,} cells, not {width:,}: "
                        f"{self.separator.join(row)[:80]!r}. Give every row as many cells as the header, "
                        "and quote a cell that holds the separator."
                    )
                line_count = reader.line_num
                yield row
        except csv.Error as error:
            raise _SyntaxError(
                t"{self._format_location(line_count)} has an unterminated quote or text after a closing "
                t'quote ({error}). Quote the whole cell and double each quote inside it (""), or pass '
                t"{Parameter('quoted', False)} if quotes are ordinary characters in this file."
            ) from error

    def _format_location(self, line_count: int) -> str:
        return f"Line {self.header_line_count + line_count + 1:,} of {self.text.name}"

    def _validate_records(self, convention: _Convention, indexes: Sequence[int]) -> None:
        """Raise `InputError` if a multi-line cell could also be several rows between two stray quotes."""
        suspects: list[_Suspect] = []
        has_multiline_prose = False
        for row in self._parse(convention):
            if self.quoted is None and ("\n" in (text := "".join(row)) or "\r" in text):
                row_suspects = list(self._split_multiline_cells(row, indexes))
                suspects += row_suspects
                has_multiline_prose |= not row_suspects
        if not suspects:
            return
        known = self._find_known_cells(convention, set().union(*(cells for *_, cells in suspects)))
        # Prose has commas, semicolons and spaces, so their count alone is no evidence of rows.
        is_shape_sufficient = self.separator in "\t|" and not has_multiline_prose
        for first_line, line_count, cells in suspects:
            if is_shape_sufficient or 2 * len(cells & known) >= len(cells):
                raise InputError(
                    t"In {self.text.name}, the quote before {first_line[:60]!r} is closed on a later line, "
                    t"which makes {line_count:,} rows one. Pass {Parameter('quoted', False)} if quotes are "
                    t"ordinary characters in this file, or {Parameter('quoted', True)} if that is one cell."
                )

    def _split_multiline_cells(self, row: Row, indexes: Sequence[int]) -> Iterator[_Suspect]:
        for index, cell in enumerate(row[: self.width]):
            lines = _LINE_BREAKS.split(cell)
            if len(lines) == 1:
                continue
            rows = [line.split(self.separator) for line in lines]
            rows[0][:0] = [""] * index
            rows[-1] += [""] * (self.width - 1 - index)
            complete = [cells for cells in rows if len(cells) == self.width]
            if len(rows[0]) != self.width or 2 * len(complete) <= len(rows):
                continue
            others = [other for other in indexes if other != index] or set(range(self.width)) - {index}
            added = {(other, _mask_digits(cells[other])) for cells in complete for other in others}
            added = {(other, text) for other, text in added if text}
            if added or self.width == 1:
                yield _Suspect(lines[0], len(lines), added)

    def _find_known_cells(self, convention: _Convention, cells: set[tuple[int, str]]) -> set[tuple[int, str]]:
        """Return the `cells` whose text also occurs in their column."""
        candidates: dict[int, set[str]] = defaultdict(set)
        for index, text in cells:
            candidates[index].add(text)
        return {
            (index, text)
            for row in self._parse(convention)
            for index, texts in candidates.items()
            if index < len(row) and (text := _mask_digits(row[index])) in texts
        }


def _mask_digits(cell: str) -> str:
    """Return a cell's text with each number as 0, so that scores and identifiers match their column."""
    return re.sub(r"[+-]?\d[\d.]*(e[+-]?\d+)?", "0", cell.strip())
