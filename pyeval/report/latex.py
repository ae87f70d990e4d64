"""A report as a LaTeX document, whose tables need the packages booktabs, float and longtable."""

import re
from collections.abc import Iterator

from pyeval.formatting.labels import escape_control_characters
from pyeval.formatting.r_layout import get_display_width
from pyeval.report.cells import format_columns, split_columns
from pyeval.report.document import Paragraph, Preformatted, Properties, Report, Table, TextColumn

_PREAMBLE = r"""\documentclass{article}
\usepackage{iftex}
\ifPDFTeX\usepackage[T1]{fontenc}\else\usepackage{fontspec}\fi
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs,float,longtable}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\LTcapwidth}{\textwidth}
\raggedright
\begin{document}"""
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # After the `\\` that ends a row, these would be read as its options.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\textquotedbl{}",
        "–": "--",
        "−": "$-$",
        "“": "``",
        "”": "''",
        "…": r"\dots{}",
        "∞": r"$\infty$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
    }
)
_LIGATURE = re.compile(r"([-,])(?=\1)")
# Widths in characters, at about half an em each.
_LINE_WIDTH = 108
_MAX_TEXT_WIDTH = 36
_COLUMN_GAP = 3
# A longer table may break across pages, and then aligns only on LaTeX's second run.
_MAX_FLOAT_ROWS = 40


def render_latex(report: Report) -> str:
    """Return the sentences and tables of `report` as a complete LaTeX document."""
    parts = [_PREAMBLE, rf"{{\Large\bfseries {_escape_latex(report.title)}\par}}"]
    for title, blocks in report.iter_text_sections():
        parts.append(rf"\section*{{{_escape_latex(title)}}}")
        parts += [part for block in blocks for part in _render_block(block)]
    return "\n\n".join([*parts, "\\end{document}\n"])


def _escape_latex(text: str) -> str:
    # The control character marks a ligature to break. It cannot occur in the escaped text.
    text = _LIGATURE.sub("\\1\0", escape_control_characters(text))
    return text.translate(_ESCAPES).replace("\0", "{}")


def _render_block(block: Paragraph | Preformatted | Properties | Table) -> Iterator[str]:
    match block:
        case Paragraph():
            yield _escape_latex(block.text)
        case Preformatted():
            yield rf"\subsection*{{{_escape_latex(block.title)}}}"
            # A label could end a verbatim environment.
            lines = (_escape_latex(line).replace(" ", "\\ ") for line in block.text.rstrip().split("\n"))
            yield "{\\ttfamily\\small\n" + "\\\\\n".join(rf"\mbox{{}}{line}" for line in lines) + "\\par}"
        case Properties():
            yield from (
                rf"\textbf{{{_escape_latex(name)}:}} {_escape_latex(text)}" for name, text in block.items
            )
        case Table():
            yield from _render_table(block)
            if block.note:
                yield rf"{{\small {_escape_latex(block.note)}\par}}"


def _render_table(table: Table) -> Iterator[str]:
    specifications, widths, columns = [], [], []
    for column, texts in zip(table.columns, format_columns(table), strict=True):
        width, is_text = max(map(get_display_width, texts)), isinstance(column, TextColumn)
        title, *cells = map(_escape_latex, texts)
        is_wrapped = width > _MAX_TEXT_WIDTH
        specifications.append(f"p{{{_MAX_TEXT_WIDTH // 2}em}}" if is_wrapped else "l" if is_text else "r")
        widths.append(min(width, _MAX_TEXT_WIDTH) + _COLUMN_GAP)
        columns.append(
            [title, *(cells if is_text else (re.sub("(?<!e)(?<![-$])-(?![-$])", "$-$", c) for c in cells))]
        )
    for part, indexes in enumerate(split_columns(widths, table.key_count, _LINE_WIDTH)):
        header, *rows = (" & ".join(row) + r" \\" for row in zip(*(columns[i] for i in indexes), strict=True))
        caption = _escape_latex(f"{table.title} (continued)" if part else table.title)
        specification = "".join(specifications[i] for i in indexes)
        head = rf"\toprule {header} \midrule"
        if len(rows) <= _MAX_FLOAT_ROWS:
            opening = [r"\begin{table}[H]\centering\small", rf"\caption{{{caption}}}\smallskip"]
            opening += [rf"\begin{{tabular}}{{{specification}}}", head]
            closing = [r"\end{tabular}", r"\end{table}"]
        else:
            opening = [rf"{{\small\begin{{longtable}}{{{specification}}}", rf"\caption{{{caption}}} \\"]
            opening += [rf"{head} \endfirsthead", rf"{head} \endhead"]
            closing = [r"\end{longtable}}"]
        yield "\n".join([*opening, *rows, r"\bottomrule", *closing])
