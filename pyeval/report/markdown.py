"""A report as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterator

from pyeval.formatting.labels import escape_control_characters
from pyeval.formatting.r_layout import get_display_width, pad_text
from pyeval.report.cells import format_columns
from pyeval.report.document import Paragraph, Preformatted, Properties, Report, Table, TextColumn

# Inline markup, with math, mentions, emoji codes and autolinks. An underscore inside a word is not markup.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#@^]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.")
_MAX_PADDED_WIDTH = 40


def render_markdown(report: Report) -> str:
    """Return the sentences and tables of `report` as Markdown."""
    parts = [f"# {_escape_markdown(report.title)}"]
    for title, blocks in report.iter_text_sections():
        parts.append(f"## {title}")
        parts += [part for block in blocks for part in _render_block(block, title)]
    return "\n\n".join(parts) + "\n"


def _escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", escape_control_characters(text))


def _render_block(block: Paragraph | Preformatted | Properties | Table, section_title: str) -> Iterator[str]:
    match block:
        case Paragraph():
            yield f"> {_escape_markdown(block.text)}" if block.is_warning else _escape_markdown(block.text)
        case Preformatted():
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block.text))])
            yield f"### {_escape_markdown(block.title)}"
            yield f"{fence}text\n{block.text.rstrip()}\n{fence}"
        case Properties():
            yield "\n".join(f"- {_escape_markdown(f'{name}: {text}')}" for name, text in block.items)
        case Table():
            if block.title != section_title:
                yield f"### {_escape_markdown(block.title)}"
            yield _render_table(block)
            if block.note:
                yield _escape_markdown(block.note)


def _render_table(table: Table) -> str:
    columns = []
    for column, texts in zip(table.columns, format_columns(table), strict=True):
        is_right_aligned = not isinstance(column, TextColumn)
        texts = [_escape_markdown(text) for text in texts]
        width = min(max(3, *map(get_display_width, texts)), _MAX_PADDED_WIDTH)
        title, *cells = (pad_text(text, width, is_right_aligned) for text in texts)
        columns.append([title, "-" * (width - 1) + (":" if is_right_aligned else "-"), *cells])
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))
