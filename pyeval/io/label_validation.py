"""Refuse labels that would become classes by mistake. `exact_labels=True` skips these checks."""

import re
import unicodedata
from collections.abc import Sequence
from string.templatelib import Template

from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.io.cells import parse_plain_value
from pyeval.io.options import ReadOptions

# A score in any spelling: 0.7, 0,7, .7 or 7E-100.
_FRACTION = re.compile(r"[+-]?((0|[1-9][0-9]*)?[.,][0-9]+([eE][+-]?[0-9]+)?|[1-9][eE]-[0-9]+)")
# Words for a missing value, and the error values of spreadsheets, such as #DIV/0! and #SPILL!.
_PLACEHOLDER = re.compile(
    r"n/a|null|<na>|\\n|#n/a|#getting_data|(?-i:#[A-Z/0_]+[!?]|Err:5\d\d)", re.IGNORECASE
)
_PLACEHOLDER_AMONG_NUMBERS = re.compile(r"none|nan?|missing|[-–—?.]+", re.IGNORECASE)
_NESTED_VALUE = re.compile(r"""\[(["'].*|\d*)\]|\{["'].*\}""")
# What Transformers and PyTorch print for a class that has no name.
_MODEL_CLASS_NAME = re.compile(r"LABEL_\d+|tensor\(.*\)")

type NamedTexts = Sequence[tuple[str, set[str]]]


def _build_error(cause_and_remedy: str | Template) -> InputError:
    return InputError(
        t"{cause_and_remedy}, or pass {Parameter('exact_labels', True)} if the labels are correct."
    )


def validate_labels(columns: NamedTexts, options: ReadOptions) -> None:
    """Raise `InputError` for a placeholder, a repeated header, a score, or a misspelled or unmapped label."""
    all_texts = set().union(*(texts for _, texts in columns))
    values = {parse_plain_value(text) for text in all_texts} - {None}
    words = {text for text in all_texts if parse_plain_value(text) is None}
    if words and options.header is not False and _has_header_row(columns):
        raise _build_error(f"Column {columns[0][0]!r} holds a column's name. Delete the repeated header row")
    for name, texts in columns:
        for word in sorted(texts & words - ({"NA"} if options.keep_na else set())):
            if _PLACEHOLDER.fullmatch(word) or (values and _PLACEHOLDER_AMONG_NUMBERS.fullmatch(word)):
                raise _build_error(f"Column {name!r} holds {word!r}. If it means missing, empty those cells")
            if _NESTED_VALUE.fullmatch(word):
                raise _build_error(
                    f"Column {name!r} holds {word[:60]!r}, a list or an object. Give one label a row"
                )
            if values == {0, 1} and len(words) == 1:
                raise _build_error(
                    f"Column {name!r} holds {word!r} among labels that are otherwise binary. Correct it"
                )
    for name, texts in columns:
        others = sorted(text for text in texts if not isinstance(parse_plain_value(text), int))
        if others and all(map(_FRACTION.fullmatch, others)):
            raise _build_error(
                f"Column {name!r} holds {others[0]} and so looks like a score. Give a column of labels"
            )
    validate_spelling(columns)
    for name, texts in columns[1:]:
        _validate_overlap(columns[0], (name, texts), bool(options.label_map))


def _has_header_row(columns: NamedTexts) -> bool:
    """Return whether the labels include the names of their columns, in any order, as in joined exports."""
    names = {normalize_label(name) for name, _ in columns}
    matches = [names.intersection(map(normalize_label, texts)) for _, texts in columns]
    if not all(matches) or set().union(*matches) != names:
        return False
    # A column "spam" may hold spam and ham, and the columns "a" and "b" may both hold a and b.
    if len(columns) == 1:
        return len(columns[0][1]) > 2
    return any(match != names for match in matches) or any(len(name) > 1 for name, _ in columns)


def _validate_overlap(first: tuple[str, set[str]], second: tuple[str, set[str]], is_mapped: bool) -> None:
    words = [{text for text in texts if parse_plain_value(text) is None} for _, texts in (first, second)]
    keys = [set(map(normalize_label, texts)) for _, texts in (first, second)]
    has_one_text_column = bool(words[0]) != bool(words[1])
    has_model_names = any(texts and all(map(_MODEL_CLASS_NAME.fullmatch, texts)) for texts in words)
    if keys[0] and keys[1] and not keys[0] & keys[1] and (has_one_text_column or has_model_names):
        cause = "The types of the labels differ" if has_one_text_column else "No label is in both columns"
        raise _build_error(
            t"{cause}: {first[0]!r} holds {format_values(sorted(first[1]), 4)} and {second[0]!r} holds "
            t"{format_values(sorted(second[1]), 4)}. Match them with {Parameter('label_map')}"
        )
    if is_mapped and has_one_text_column and keys[0] and keys[1]:
        raise _build_error(
            t"{Parameter('label_map')} leaves {format_values(sorted(words[0] | words[1]))} as text among "
            t"numbers. Map every label"
        )


def validate_spelling(columns: NamedTexts) -> None:
    """Raise `InputError` for two texts that differ only in letter case, spaces or form."""
    if all(parse_plain_value(text) is not None for _, texts in columns for text in texts):
        return
    first_occurrences: dict[int | str, tuple[str, str]] = {}
    for name, texts in columns:
        for text in sorted(texts):
            other_name, other = first_occurrences.setdefault(normalize_label(text), (name, text))
            if other != text:
                raise _build_error(
                    f"{other!r} in column {other_name!r} and {text!r} in column {name!r} differ only in "
                    "letter case, spaces or form. Give them one spelling"
                )


def normalize_label(text: str) -> int | str:
    """Return a key that is equal for the spellings of one label."""
    folded = unicodedata.normalize("NFKC", re.sub(r"\x1b\[[0-9;]*m", "", text)).casefold()
    visible = "".join(
        character for character in folded if character.isprintable() and not character.isspace()
    )
    unquoted = visible.strip("\"'").removesuffix(".")
    value = parse_plain_value(unquoted)
    return value if isinstance(value, int) else unquoted
