"""Matrices as R lays them out: aligned by display width, and wrapped to the page."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

lazy from wcwidth import wcwidth

_ESCAPES = dict(
    zip("\\\a\b\f\n\r\t\v", (r"\\", r"\a", r"\b", r"\f", r"\n", r"\r", r"\t", r"\v"), strict=True)
)


def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if unicodedata.category(character) not in ("Cc", "Cs", "Zl", "Zp"):
        return character
    return f"\\{ord(character):03o}" if character.isascii() else f"\\u{ord(character):04x}"


def escape_as_r(text: str) -> str:
    """Return `text` with backslashes and control characters escaped as R prints them."""
    return text if text.isprintable() and "\\" not in text else "".join(map(_escape_character, text))


def get_display_width(text: str) -> int:
    """Return the terminal columns of `text`. R sums over the characters, even those of a joined emoji."""
    if text.isascii():
        return len(text)
    return sum(max(wcwidth(character), 0) for character in text)


def pad_text(text: str, width: int, right: bool = False) -> str:
    padding = " " * (width - get_display_width(text))
    return padding + text if right else text + padding


class TextColumn(NamedTuple):
    """A column's label and its cells, which have one width. Rows that `cells` lacks show `default`."""

    label: str
    cells: Mapping[int, str]
    default: str

    @classmethod
    def from_cells(cls, label: str, cells: Sequence[str]) -> TextColumn:
        """Return a column that lists every cell."""
        return cls(label, dict(enumerate(cells)), cells[0])


def iter_matrix(
    row_labels: Sequence[str],
    columns: Sequence[TextColumn],
    page_width: int,
    *,
    right: bool = True,
    titles: tuple[str, str] | None = None,
) -> Iterator[str]:
    """Yield the text of a matrix, in one block of lines for each group of columns that fits `page_width`."""
    row_labels = [escape_as_r(label) for label in row_labels]
    margin = max(map(get_display_width, row_labels))
    indent, heading = 0, " " * margin
    if titles is not None:
        indent = max(2, get_display_width(titles[0]) - margin)
        margin += indent
        # R pads the row title by its length in bytes, so a Chinese title leaves the header short.
        corner = titles[0] + " " * (margin - len(titles[0].encode(errors="replace")))
        heading = f"{' ' * margin}{titles[1]}\n{corner}"
    row_starts = [pad_text(" " * indent + label, margin) for label in row_labels]

    blocks: list[list[TextColumn]] = []
    line_width = page_width
    for label, cells, default in columns:
        width = max(get_display_width(escape_as_r(label)), get_display_width(default))
        if line_width + width + 1 >= page_width:
            blocks.append([])
            line_width = margin
        line_width += width + 1
        padded = {row: pad_text(cell, width, right) for row, cell in cells.items()}
        blocks[-1].append(
            TextColumn(pad_text(escape_as_r(label), width, right), padded, pad_text(default, width, right))
        )
    for block in blocks:
        default_row = " " + " ".join(column.default for column in block)
        lines = [start + default_row for start in row_starts]
        for row in set().union(*(column.cells for column in block)):
            lines[row] = " ".join(
                [row_starts[row], *(column.cells.get(row, column.default) for column in block)]
            )
        yield "\n".join([" ".join([heading, *(column.label for column in block)]), *lines])
