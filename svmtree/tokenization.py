"""Split a batch of texts into terms and hash them, with no Python loop over characters or tokens.

A batch becomes one array of code points in which a single space surrounds each token. Every term is a
contiguous span of that array, so its hash follows from two prefix sums and its name is a slice.
"""

import unicodedata
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmtree import constants

type CodePoints = NDArray[np.uint32]
type Hashes = NDArray[np.uint64]


class TermKind(IntEnum):
    """The kind of a term, which the two low bits of its hash store."""

    WORD = 0
    WORD_PAIR = 1
    CHARACTER_NGRAM = 2
    # Most Chinese words have two characters.
    IDEOGRAPH_PAIR = 3


class _Category(IntEnum):
    """A token is a run of one category; a character of category IDEOGRAPH or above is a word by itself."""

    UNCLASSIFIED = 0
    IGNORED = 1
    SEPARATOR = 2
    LETTER = 3
    HIRAGANA = 4
    KATAKANA = 5
    UNSPACED_LETTER = 6
    IDEOGRAPH = 7
    SYMBOL = 8


# Prefixes of Unicode character names. These scripts put no space between words.
_CATEGORY_BY_NAME_PREFIX = (
    (("CJK", "IDEOGRAPHIC", "YI ", "TANGUT"), _Category.IDEOGRAPH),
    (("HIRAGANA",), _Category.HIRAGANA),
    (("KATAKANA",), _Category.KATAKANA),
    (
        ("THAI", "LAO", "KHMER", "MYANMAR", "TAI ", "NEW TAI", "JAVANESE", "BALINESE"),
        _Category.UNSPACED_LETTER,
    ),
)
_ZERO_WIDTH_SPACE = "\u200b"
_SPACE = ord(" ")
# A longer run is a phrase or encoded data, which only its character n-grams represent.
_MAX_WORD_LENGTH = 32
_KIND_MASK = np.uint64(3)
# Stored models hold hashes, so a change to these constants needs a new version of the model format.
_HASH_BASE = 0x9E3779B97F4A7C15
_MIX_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)

# Filled on demand: classifying all code points takes longer than vectorizing a small corpus.
_CATEGORIES = np.zeros(0x110000, dtype=np.uint8)


class Occurrences(NamedTuple):
    """All occurrences of terms in a batch. Those of one term are in ascending order of ``rows``."""

    code_points: CodePoints
    hashes: Hashes
    rows: NDArray[np.int32]
    starts: NDArray[np.int32]
    lengths: NDArray[np.uint8]


def find_occurrences(texts: Sequence[str]) -> Occurrences:
    """Find the words, the pairs of adjacent words and the character n-grams of ``texts``."""
    code_points, categories, rows = _encode_tokens(texts)
    prefix_sums, inverse_powers = _compute_prefix_hashes(code_points)
    hashes, starts, lengths = [], [], []

    def add_spans(kind: TermKind, start: NDArray[np.intp], end: NDArray[np.intp]) -> None:
        span_hashes = prefix_sums.take(end)
        span_hashes -= prefix_sums.take(start)
        span_hashes *= inverse_powers.take(start)
        hashes.append(_finalize_hashes(span_hashes, kind))
        starts.append(start.astype(np.int32))
        lengths.append((end - start).astype(np.uint8))

    is_token = categories > _Category.SEPARATOR
    is_single = categories >= _Category.IDEOGRAPH
    is_letter = is_token & ~is_single
    word_starts = np.flatnonzero(is_single[1:] | (is_letter[1:] & ~is_letter[:-1])) + 1
    word_ends = np.flatnonzero(is_single[:-1] | (is_letter[:-1] & ~is_letter[1:])) + 1
    is_word = word_ends - word_starts <= _MAX_WORD_LENGTH
    add_spans(TermKind.WORD, word_starts[is_word], word_ends[is_word])

    word_rows = rows.take(word_starts)
    is_pair = is_word[:-1] & is_word[1:] & (word_rows[:-1] == word_rows[1:])
    # Only ideographs are adjacent without a space.
    is_adjacent = word_ends[:-1] == word_starts[1:]
    for kind, is_kind in [
        (TermKind.WORD_PAIR, is_pair & ~is_adjacent),
        (TermKind.IDEOGRAPH_PAIR, is_adjacent),
    ]:
        pairs = np.flatnonzero(is_kind)
        add_spans(kind, word_starts.take(pairs), word_ends[1:].take(pairs))

    # An n-gram lies within one run of letters and the two spaces around it.
    is_syllable = is_letter & (code_points >= constants.MIN_BIGRAM_CODE_POINT)
    ngram_masks = {
        2: is_syllable[:-1] | is_syllable[1:],
        3: is_letter[1:-1],
        4: is_letter[1:-2] & is_letter[2:-1],
    }
    for length, starts_ngram in ngram_masks.items():
        ngram_starts = np.flatnonzero(starts_ngram)
        add_spans(TermKind.CHARACTER_NGRAM, ngram_starts, ngram_starts + length)

    all_starts = np.concatenate(starts)
    return Occurrences(
        code_points, np.concatenate(hashes), rows.take(all_starts), all_starts, np.concatenate(lengths)
    )


def get_term_kinds(hashes: Hashes) -> NDArray[np.uint8]:
    """Return the ``TermKind`` of each hash."""
    return (hashes & _KIND_MASK).astype(np.uint8)


def _encode_tokens(texts: Sequence[str]) -> tuple[CodePoints, NDArray[np.uint8], NDArray[np.int32]]:
    """Return the code points of the space-delimited tokens, and the category and text index of each."""
    normalized = [unicodedata.normalize("NFKC", text).casefold() for text in texts]
    joined = " ".join(["", *normalized]).encode("utf-32-le", "surrogatepass")
    code_points = np.frombuffer(joined, dtype="<u4")
    rows = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) + 1 for text in normalized])
    categories = _get_categories(code_points)
    if (is_ignored := categories == _Category.IGNORED).any():
        code_points, rows, categories = code_points[~is_ignored], rows[~is_ignored], categories[~is_ignored]

    starts_token = categories == _Category.SYMBOL
    starts_token[1:] |= categories[1:] != categories[:-1]
    kept = np.flatnonzero(categories != _Category.SEPARATOR)
    # Each token's first character is taken twice, and the first copy becomes the space before the token.
    copy_counts = starts_token.take(kept) + 1
    source = np.append(np.repeat(kept, copy_counts), 0)
    is_space = np.append(source[:-1] == source[1:], True)
    return (
        np.where(is_space, _SPACE, code_points.take(source)),
        np.where(is_space, np.uint8(_Category.SEPARATOR), categories.take(source)),
        rows.take(source),
    )


def _get_categories(code_points: CodePoints) -> NDArray[np.uint8]:
    categories = _CATEGORIES.take(code_points)
    if categories.all():
        return categories
    for code_point in np.unique(code_points[categories == _Category.UNCLASSIFIED]).tolist():
        _CATEGORIES[code_point] = _classify_character(chr(code_point))
    return _CATEGORIES.take(code_points)


def _classify_character(character: str) -> _Category:
    general_category, name = unicodedata.category(character), unicodedata.name(character, "")
    if character == _ZERO_WIDTH_SPACE or general_category[0] == "Z" or general_category in {"Cc", "Cs"}:
        return _Category.SEPARATOR
    if general_category == "Cf" or "VARIATION SELECTOR" in name or name == "ARABIC TATWEEL":
        return _Category.IGNORED
    if general_category[0] in "LMN":
        scripts = (category for prefixes, category in _CATEGORY_BY_NAME_PREFIX if name.startswith(prefixes))
        return next(scripts, _Category.LETTER)
    return _Category.SYMBOL


def _compute_prefix_hashes(code_points: CodePoints) -> tuple[Hashes, Hashes]:
    """Return the prefix sums of ``code_points[i] * base ** i``, and ``base ** -i``, both modulo 2 ** 64."""
    size = len(code_points) + 1
    terms = np.full(size, _HASH_BASE, dtype=np.uint64).cumprod(dtype=np.uint64)
    terms[0] = 0
    terms[1:] *= code_points
    return terms.cumsum(dtype=np.uint64), np.full(size, pow(_HASH_BASE, -1, 2**64), dtype=np.uint64).cumprod(
        dtype=np.uint64
    )


def _finalize_hashes(hashes: Hashes, kind: TermKind) -> Hashes:
    """Mix all bits of each polynomial hash into its high bits, and store ``kind`` in its low bits."""
    hashes += np.uint64(kind)
    hashes ^= hashes >> np.uint64(31)
    hashes *= _MIX_MULTIPLIER
    hashes &= ~_KIND_MASK
    hashes |= np.uint64(kind)
    return hashes
