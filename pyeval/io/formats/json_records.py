"""JSON Lines, and a JSON array of records."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from pyeval.core.errors import InputError
from pyeval.io.cells import format_cell
from pyeval.io.columns import ColumnType, build_nested_error, count_matches
from pyeval.io.formats.text import MAX_LINE_LENGTH, TextFile
from pyeval.io.table import EmptyFileError, Layout, Row, Scan, Table, TableRequest, quote_literal

_SAMPLE_RECORDS = 200
_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_RECORDS_HINT = " In pandas, save the rows with to_json(orient='records', lines=True)."


class JsonTable(Table):
    """A sequence of JSON objects. An absent key is a missing value."""

    def __init__(self, request: TableRequest, text: TextFile) -> None:
        super().__init__(request)
        self._text = text
        records = _iter_records(text)
        sample = list(islice(records, _SAMPLE_RECORDS))
        if not sample:
            raise EmptyFileError
        keys = dict.fromkeys(key for record in sample for key in record)
        if request.needs_all_columns or count_matches(list(keys), request.columns) < len(request.columns):
            keys |= dict.fromkeys(key for record in records for key in record)
        self.header = list(keys)
        for column in request.columns:
            key = self.header[self.find_indexes([column.name])[0][0]]
            nested = dict if column.type is ColumnType.NUMBER_LIST else (dict, list)
            if any(isinstance(record.get(key), nested) for record in sample):
                raise build_nested_error(column.name, self.name, _RECORDS_HINT if len(sample) == 1 else "")

    def iter_rows(self, indexes: Sequence[int]) -> Iterator[Row]:
        keys = [self.header[index] for index in indexes]
        return ([_format_value(record.get(key)) for key in keys] for record in _iter_records(self._text))

    def build_scan(self, indexes: Sequence[int]) -> Scan | None:
        summary = None if self._text.read_start().startswith("[") else self._text.summarize_lines()
        if summary is None:
            return None
        pointers = ("/" + self.header[index].replace("~", "~0").replace("/", "~1") for index in indexes)
        expressions = tuple(f"json_extract_string(json, {quote_literal(pointer)})" for pointer in pointers)
        arguments = f"format='newline_delimited', {self._text.scan_arguments}"
        layout = Layout(
            "read_json_objects", arguments, expressions, (None,) * len(indexes), "json_type(json) <> 'OBJECT'"
        )
        return Scan(layout, summary.line_count)


def _format_value(value: object) -> str:
    return (
        json.dumps(value, ensure_ascii=False) if isinstance(value, (bool, list, dict)) else format_cell(value)
    )


class _Buffer:
    """A window on a text, from which one JSON value at a time is decoded."""

    def __init__(self, text: TextFile) -> None:
        self._chunks = text.iter_chunks()
        self._decoder = json.JSONDecoder()
        self._text = ""
        self._position = 0

    def _extend(self) -> bool:
        chunk = next(self._chunks, "")
        self._text, self._position = self._text[self._position :] + chunk, 0
        return bool(chunk)

    def peek_character(self) -> str:
        """Return the next character that is not white space, or "" at the end."""
        while not (match := _NOT_SPACE.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._extend():
                return ""
        self._position = match.start()
        return match[0]

    def skip_character(self, character: str) -> bool:
        """Consume `character` if it is next, and return whether it was."""
        is_next = self.peek_character() == character
        self._position += is_next
        return is_next

    def decode_object(self) -> dict[str, object]:
        if (character := self.peek_character()) != "{":
            raise ValueError(
                f"expected an object, got {repr(character) if character else 'the end of the file'}"
            )
        while True:
            try:
                record, self._position = self._decoder.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                if len(self._text) - self._position > MAX_LINE_LENGTH:
                    raise ValueError(
                        f"{error.msg} within the limit of {MAX_LINE_LENGTH:,} characters"
                    ) from error
                if not self._extend():
                    raise ValueError(error.msg) from error
            else:
                return record


def _iter_records(text: TextFile) -> Iterator[dict[str, object]]:
    buffer, record_count = _Buffer(text), 0
    try:
        is_array = buffer.skip_character("[")
        while not buffer.skip_character("]") if is_array else buffer.peek_character():
            if is_array and record_count and not buffer.skip_character(","):
                raise ValueError("expected ',' or ']'")
            yield buffer.decode_object()
            record_count += 1
        if buffer.peek_character():
            raise ValueError("text after the array")
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{text.name} has malformed or truncated JSON at record {record_count + 1:,} ({error}). "
            "Correct the file, or export it again."
        ) from error
