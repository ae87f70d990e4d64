"""Users' labels as the text of tables, legends and axes."""

import re
from collections.abc import Sequence

# Controls, line separators, bidirectional overrides, surrogates, and the noncharacters that XML forbids.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def truncate_label(text: str, max_length: int = 28) -> str:
    """Return `text` on one line, with its middle replaced by an ellipsis if it exceeds `max_length`."""
    text = escape_control_characters(" ".join(text.split()))
    return text if len(text) <= max_length else f"{text[: max_length // 2]}…{text[1 - max_length // 2 :]}"


def format_legend_entry(name: str | None, summary: str) -> str:
    """Return a model's name followed by its summary. Either may be empty."""
    return ": ".join(part for part in (truncate_label(name or ""), summary) if part)


def format_positive_classes(positives: Sequence[str]) -> str:
    """Return the legend title that names the positive classes of a chart.

    >>> format_positive_classes(["1", "0"])
    'Positive classes: 1 and 0'
    """
    if not positives:
        return ""
    noun = "class" if len(positives) == 1 else "classes"
    return f"Positive {noun}: {' and '.join(map(truncate_label, positives))}"


def escape_control_characters(text: str) -> str:
    r"""Return `text` with a visible escape for each character that would break or reorder a line.

    >>> print(escape_control_characters("a\nb\x1b 好"))
    a\nb\x1b 好
    """
    return _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)
