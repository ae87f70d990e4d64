"""Convert between a cell's text and its value."""

import re
import unicodedata
from datetime import timedelta
from decimal import Decimal

import numpy as np

from pyeval.inputs.missing import is_missing

# No leading zeros, and an exponent needs its sign: 01 and 1E5 are codes, while R writes 1e+05.
_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,37})(\.[0-9]+|,0{1,2})?([eE][+-][0-9]{1,2})?")
_BOOLEANS = {"true": True, "false": False}


def format_cell(value: object) -> str:
    """Return a typed value as a cell's text, so that every source follows one set of parsing rules.

    >>> [format_cell(value) for value in (1, 0.5, None, float("nan"), b"a", [0.1, 0.9])]
    ['1', '0.5', '', '', 'a', '[0.1, 0.9]']
    """
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, np.ndarray):
        return str(value.tolist())
    if is_missing(value):
        return ""
    if isinstance(value, np.timedelta64):
        value = value.astype("timedelta64[us]").item()
    if isinstance(value, timedelta):
        return timedelta.__str__(value)
    return format(value, "f") if isinstance(value, Decimal) else str(value)


def normalize_cell(text: str) -> str:
    """Return `text` without outer spaces, and with composed accents."""
    return unicodedata.normalize("NFC", text).strip()


def parse_plain_value(text: str) -> bool | int | float | None:
    """Return the number or boolean that `text` spells in canonical form, or None.

    >>> [parse_plain_value(text) for text in ("1", "1.0", "TRUE", "0.5", "01", "yes")]
    [1, 1, True, 0.5, None, None]
    """
    if not _NUMBER.fullmatch(text):
        return _BOOLEANS.get(text.lower())
    number = Decimal(text.replace(",", "."))
    return int(number) if number == int(number) else float(number)
