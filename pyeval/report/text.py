"""A report as plain text that fits 100 columns."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

lazy import wcwidth

from pyeval.formatting.labels import escape_control_characters
from pyeval.formatting.r_layout import get_display_width, pad_text
from pyeval.report.cells import format_columns, split_columns
from pyeval.report.document import Paragraph, Preformatted, Properties, Report, Table, TextColumn

MAX_WIDTH = 100
_MIN_DECIMALS = 3
_GAP = "  "
# The key columns share this width, so that any other column fits beside them.
_MAX_KEY_WIDTH = 48


def render_text(report: Report) -> str:
    """Return `report` as text, without its charts."""
    parts = []
    for title, blocks in report.iter_text_sections():
        parts.append(f"{title}\n{'=' * len(title)}")
        parts += ["\n".join(_render_block(block, title)).rstrip() for block in blocks]
    return "\n\n".join(parts)


def _wrap(text: str, width: int = MAX_WIDTH) -> list[str]:
    return [text] if get_display_width(text) <= width else wcwidth.wrap(text, width, break_on_hyphens=False)


def _render_block(block: Paragraph | Preformatted | Properties | Table, section_title: str) -> Iterator[str]:
    match block:
        case Paragraph():
            yield from _wrap(
                escape_control_characters(f"Note: {block.text}" if block.is_warning else block.text)
            )
        case Preformatted():
            for line in (block.title, "", *block.text.split("\n")):
                yield from _wrap(escape_control_characters(line))
        case Properties():
            columns = [
                list(map(escape_control_characters, texts)) for texts in zip(*block.items, strict=True)
            ]
            width = min(max(map(get_display_width, columns[0])), _MAX_KEY_WIDTH)
            yield from _render_rows(columns, [width, MAX_WIDTH - width - len(_GAP)], [False, False])
        case Table():
            if block.title != section_title:
                yield from (*_wrap(escape_control_characters(block.title)), "")
            yield from _render_table(block)
            yield from _wrap(escape_control_characters(block.note))


def _render_table(table: Table) -> Iterator[str]:
    columns, widths = format_columns(table, _MIN_DECIMALS), []
    for index, (title, *cells) in enumerate(columns):
        # A title wraps at spaces before it widens its column.
        width = max(map(get_display_width, [*cells, *title.split(), " "]))
        width = max(width, min(get_display_width(title), 12))
        limit = _MAX_KEY_WIDTH // table.key_count if index < table.key_count else MAX_WIDTH - _MAX_KEY_WIDTH
        widths.append(max(min(width, limit - len(_GAP)), 2))
    spans = [width + len(_GAP) for width in widths]
    for indexes in split_columns(spans, table.key_count, MAX_WIDTH + len(_GAP)):
        yield from _render_rows(
            [[columns[i][0], "-" * widths[i], *columns[i][1:]] for i in indexes],
            [widths[i] for i in indexes],
            [not isinstance(table.columns[i], TextColumn) for i in indexes],
        )
        yield ""


def _render_rows(
    columns: Sequence[Sequence[str]], widths: Sequence[int], are_right_aligned: Sequence[bool]
) -> Iterator[str]:
    for row in zip(*columns, strict=True):
        for cells in zip_longest(*map(_wrap, row, widths, strict=True), fillvalue=""):
            yield _GAP.join(map(pad_text, cells, widths, are_right_aligned, strict=True)).rstrip()
