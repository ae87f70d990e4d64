"""Factorize a column with few distinct values, by comparing all its rows with each value in turn.

A row is a few machine words: a number's bits, an object's address, or short text. The comparisons use SIMD
instructions, so up to about 20 values they take less time than a hash table.
"""

from collections.abc import Callable, Sequence

import numpy as np

from pyeval.core.arrays import Array, BoolArray, iter_blocks

_MAX_DISTINCT_COUNT = 20
_MAX_TEXT_BYTES = 24
_WORD_BYTES = 8
# A short first block reveals too many values early.
_FIRST_BLOCK = slice(0, 256)
_BLOCK_SIZE = 1 << 16
_MASK_BY_BYTE_COUNT = np.array([(1 << 8 * count) - 1 for count in range(_WORD_BYTES + 1)], dtype=np.uint64)


def scan_words(
    get_words: Callable[[slice], Sequence[Array] | None], length: int
) -> tuple[Array, Array] | None:
    """Return the codes in order of appearance, and the first row of each code.

    `get_words` gives a block of rows as columns of integers, where absent trailing columns mean 0. Return
    None if it does, or if there are too many distinct rows.
    """
    codes, first_rows = np.empty(length, dtype=np.uint8), []
    distinct: list[list[np.generic]] = []
    for block in (_FIRST_BLOCK, *iter_blocks(length, _BLOCK_SIZE)):
        if (words := get_words(block)) is None:
            return None
        # A row's code is the number of values that it fails to match before it matches one.
        block_codes, is_unmatched = codes[block], np.ones(len(words[0]), dtype=bool)
        block_codes.fill(0)
        for code in range(_MAX_DISTINCT_COUNT):
            if code == len(distinct):
                row = int(is_unmatched.argmax())
                distinct.append([column[row] for column in words])
                first_rows.append(block.start + row)
            is_unmatched &= _find_other_rows(words, distinct[code])
            if code == len(distinct) - 1 and not is_unmatched.any():
                break
            block_codes += is_unmatched.view(np.uint8)
        else:
            return None
    return codes, np.array(first_rows)


def _find_other_rows(words: Sequence[Array], value: Sequence[np.generic]) -> BoolArray:
    if any(value[len(words) :]):
        return np.ones(len(words[0]), dtype=bool)
    is_other = words[0] != value[0]
    for index in range(1, len(words)):
        is_other |= words[index] != (value[index] if index < len(value) else 0)
    return is_other


def _read_text_words(data: bytes, starts: Array, lengths: Array) -> list[Array] | None:
    """Return the texts at `starts` as zero-padded words, or None if one is too long. None may end in NUL."""
    min_length, max_length = int(lengths.min()), int(lengths.max())
    if max_length > _MAX_TEXT_BYTES:
        return None
    # Element i is the word that starts at byte i.
    windows: Array = np.ndarray(
        len(data) + _MAX_TEXT_BYTES, "<u8", data + bytes(2 * _MAX_TEXT_BYTES), strides=1
    )
    words = []
    for offset in range(0, max_length or 1, _WORD_BYTES):
        column = windows[offset:][starts]
        if min_length < offset + _WORD_BYTES:
            column &= _MASK_BY_BYTE_COUNT.take(lengths - offset, mode="clip")
        words.append(column)
    return words


def convert_texts_to_words(texts: list[str]) -> list[Array] | None:
    """Return `texts` as words, or None unless all are short text without NUL.

    `str.join` visits each object several times faster than a dict lookup does.
    """
    try:
        data = "\0".join(texts).encode()
    except TypeError, UnicodeEncodeError:
        return None
    separators = (np.frombuffer(data, dtype=np.uint8) == 0).nonzero()[0]
    if len(separators) != len(texts) - 1:
        return None
    starts = np.concatenate([[0], separators + 1, [len(data) + 1]])
    return _read_text_words(data, starts[:-1], starts[1:] - starts[:-1] - 1)
