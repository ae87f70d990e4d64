"""CSV, TSV and the output of R's `write.table`."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Literal, NamedTuple

from pyeval.core.errors import InputError
from pyeval.io.columns import count_matches
from pyeval.io.formats import grid
from pyeval.io.formats.quoting import RecordReader
from pyeval.io.formats.text import MAX_LINE_LENGTH, TextFile
from pyeval.io.table import EmptyFileError, Layout, Row, Scan, Table, TableRequest, quote_literal

# In order of precedence: a comma is also common inside cells.
_SEPARATORS = "\t;|,"
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,\d{2,}\s*")
# DuckDB allocates a vector for every column of a file, requested or not.
_MAX_SCAN_WIDTH = 1000


class _Sample(NamedTuple):
    """The first records of a file under one separator."""

    separator: str
    rows: list[Row]
    # The number of lines before each row, and after the last.
    line_counts: list[int]
    header_index: int
    is_header_quoted: bool
    skips_spaces: bool

    @property
    def header(self) -> Row:
        return self.rows[self.header_index]

    @property
    def body(self) -> list[Row]:
        return [row for row in self.rows[self.header_index + 1 :] if grid.is_filled(row)]


class DelimitedTable(Table):
    """Delimited text. The `csv` module defines its rows. DuckDB reads files with one row a line."""

    def __init__(self, request: TableRequest, text: TextFile) -> None:
        super().__init__(request)
        # The limit is global, so it is only ever raised.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
        sample = _choose_sample(_read_first_lines(text, request.options.skip_rows), request)
        if not any(map(grid.is_filled, sample.rows)):
            raise EmptyFileError
        header = grid.resolve_header(sample.rows, request, _has_row_names(sample, request))
        self.header = header.names
        self.may_group_digits = sample.separator == ";"
        self._reader = RecordReader(
            text,
            sample.separator,
            width=len(header.names),
            header_line_count=request.options.skip_rows + sample.line_counts[header.row_count],
            is_header_quoted=sample.is_header_quoted,
            skips_spaces=sample.skips_spaces,
            quoted=request.options.quoted,
        )

    def iter_rows(self, indexes: Sequence[int]) -> Iterator[Row]:
        return grid.iter_data_rows(
            self._reader.iter_records(indexes), indexes, len(self.header), self.request
        )

    def build_scan(self, indexes: Sequence[int]) -> Scan | None:
        reader = self._reader
        if reader.header_line_count > 1 or reader.skips_spaces or reader.width > _MAX_SCAN_WIDTH:
            return None
        summary = reader.text.summarize_lines()
        if summary is None or grid.is_totals_row(summary.last_line.replace('"', "").split(reader.separator)):
            return None
        cells = [f"cell{index}" for index in range(reader.width)]
        quote = quote_literal("" if reader.quoted is False else '"')
        # DuckDB's sniffer is off, since it skips the rows that it takes for titles or comments.
        arguments = f"""auto_detect=false, strict_mode=true, header={reader.header_line_count == 1},
            delim={quote_literal(reader.separator)}, quote={quote}, escape={quote},
            {reader.text.scan_arguments}, buffer_size={MAX_LINE_LENGTH},
            columns={dict.fromkeys(cells, "VARCHAR")}"""
        is_empty = rf"regexp_full_match(concat({', '.join(cells)}), '[\s\pZ\x0b\x1c-\x1f\x85]*')"
        expressions = tuple(cells[index] for index in indexes)
        layout = Layout("read_csv", arguments, expressions, (None,) * len(indexes), is_empty)
        return Scan(layout, summary.line_count - reader.header_line_count)


def _read_first_lines(text: TextFile, skip_count: int) -> list[str]:
    lines, length = [], 0
    for line in islice(text.iter_lines(), skip_count, skip_count + grid.SAMPLE_ROWS):
        lines.append(line)
        if (length := length + len(line)) > MAX_LINE_LENGTH:
            break
    return lines


def _drop_escaped_quotes(line: str) -> str:
    head, last_quote, tail = line.rpartition('"')
    return head.replace('\\"', "") + last_quote + tail


def _parse_sample(lines: list[str], separator: str, request: TableRequest) -> _Sample:
    skips_spaces = separator == " " or bool(re.search(re.escape(separator) + ' +"[^"]', "".join(lines)))
    quoting: Literal[0, 3] = csv.QUOTE_NONE if request.options.quoted is False else csv.QUOTE_MINIMAL
    # The sample only has to show the shape of the rows, so R's escaped quotes are dropped from it.
    unescaped = chain(lines[:1], map(_drop_escaped_quotes, lines[1:]))
    reader = csv.reader(unescaped, delimiter=separator, skipinitialspace=skips_spaces, quoting=quoting)
    rows: list[Row] = []
    line_counts = [0]
    # Under a wrong separator, a quote can open a cell that exceeds the size limit.
    with suppress(csv.Error):
        for row in reader:
            rows.append(row)
            line_counts.append(reader.line_num)
    if not rows:
        return _Sample(separator, [[]], [0, 0], 0, False, skips_spaces)
    index = grid.find_header_index(rows, request)
    is_quoted = request.options.header is not False and lines[line_counts[index]].startswith('"')
    return _Sample(separator, rows, line_counts, index, is_quoted, skips_spaces)


def _choose_sample(lines: list[str], request: TableRequest) -> _Sample:
    text = "".join(lines)
    separators = [separator for separator in _SEPARATORS if separator in text] or ["\t"]
    samples = [_parse_sample(lines, separator, request) for separator in separators]
    # Names, titles and labels contain spaces, so a space separates only where nothing else does.
    if request.options.header is False:
        return _choose_headerless_sample(samples, lines, request)
    if "\t" not in separators:
        # A file of one column has no separator, though its cells may hold commas.
        samples.append(_parse_sample(lines, "\t", request))
    best = max(
        samples, key=lambda sample: (*grid.rank_header(sample.header, request), sample.separator == "\t")
    )
    is_match = count_matches(best.header, request.columns) == len(request.columns)
    if len(best.header) > 1 and is_match:
        return best
    spaced = _parse_sample(lines, " ", request)
    if is_match and request.columns:
        return spaced if spaced.is_header_quoted and _has_row_names(spaced, request) else best
    is_spaced_match = count_matches(spaced.header, request.columns) == len(request.columns)
    return spaced if is_spaced_match or len(best.header) <= 1 else best


def _choose_headerless_sample(samples: list[_Sample], lines: list[str], request: TableRequest) -> _Sample:
    best = max(samples, key=_rank_headerless)
    needs_one_column = {column.name for column in request.columns} == {"1"}
    if (
        needs_one_column
        and all(column.type.is_number for column in request.columns)
        and any(_DECIMAL_COMMA.fullmatch(line) for line in lines)
    ):
        raise InputError(
            f"{request.name} may hold one column with decimal commas, or two columns. Write decimal points, "
            "or add a header."
        )
    return best if needs_one_column or len(best.header) > 1 else _parse_sample(lines, " ", request)


def _rank_headerless(sample: _Sample) -> tuple[bool, int]:
    """Rank a separator by the number of rows that it gives the width of the first."""
    width = len(sample.header)
    return width > 1, sum(len(row) == width for row in sample.body) if width > 1 else 0


def _has_row_names(sample: _Sample, request: TableRequest) -> bool:
    """Return whether each row begins with a row name that has no header cell, as `write.table` writes."""
    body, header = sample.body[: grid.MAX_TITLE_ROWS], sample.header
    if (
        request.options.header is False
        or not body
        or any(len(row) != len(header) + 1 for row in body[:-1] or body)
    ):
        return False
    names = {row[0] for row in body}
    if len(names) < len(body) or not any(row[-1].strip() for row in body):
        return False
    # Otherwise the first column may be an identifier, and the last the one without a name.
    first_is_label = any(
        column.type.is_categorical and count_matches(header[:1], [column]) for column in request.columns
    )
    return sample.is_header_quoted or (first_is_label and sample.separator in " \t")
