"""Validate class labels, levels and the positive class."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal
from itertools import chain
from numbers import Real

import numpy as np

from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import (
    MAX_CLASSES,
    Label,
    get_default_positive,
    parse_number,
    resolve_levels,
    sort_labels,
)
from pyeval.inputs.columns import unwrap_scalar
from pyeval.inputs.missing import is_missing

# R may print a float of this magnitude as 1e+05, so such a label stays a float. Smaller ones become integers.
_MIN_SCIENTIFIC_LABEL = 100_000


def to_label(value: object, parameter: str) -> Label | None:
    """Return `value` as a plain label, or None if it is missing. Raise `InputError` for a non-label."""
    if not isinstance(value, (str, int)):
        value = unwrap_scalar(value)
    if isinstance(value, bytes):
        value = value.decode(errors="backslashreplace")
    if isinstance(value, str):
        if not value:
            raise InputError(f"{parameter} holds an empty label. Name that class, or use None for missing.")
        return str.__str__(value)
    if isinstance(value, int):
        return value if isinstance(value, bool) else int(value)
    if isinstance(value, (Collection, complex)):
        raise InputError(f"{parameter} holds {value!r}, which is not a label. Give one label a row.")
    if is_missing(value):
        return None
    if isinstance(value, (date, timedelta, np.datetime64, np.timedelta64)):
        # Each library and time unit formats them differently, so equal values would not match.
        raise InputError(f"{parameter} holds {value}, a date or a duration. Convert such labels to text.")
    if not isinstance(value, (Real, Decimal)):
        return str(value)
    if not float(value).is_integer():
        raise InputError(
            f"{parameter} holds {value}, which looks like a score: labels are text or whole numbers. "
            "Apply a cutoff first, as in scores >= 0.5. In auc() and prediction(), scores come before labels."
        )
    is_large_float = isinstance(value, float) and abs(value) >= _MIN_SCIENTIFIC_LABEL
    return float(value) if is_large_float else int(value)  # type: ignore[arg-type]


def check_class_count(class_count: int, parameter: str) -> None:
    """Raise `InputError` if `class_count` exceeds the limit."""
    if class_count > MAX_CLASSES:
        raise InputError(
            f"{parameter}: at least {class_count:,} different labels, and the limit is {MAX_CLASSES:,} "
            "classes. Check that these are class labels, not identifiers or scores."
        )


def to_levels(values: object, parameter: str = "levels") -> tuple[Label, ...]:
    """Return distinct labels in the given order. Raise `InputError` for a repeated or missing one."""
    if isinstance(values, (str, set, frozenset)) or not isinstance(values, Iterable):
        raise InputError(
            t"{Parameter(parameter, values)} is not valid. Give the classes in order, as a list."
        )
    items = list(values)
    check_class_count(len(items), parameter)
    labels = [to_label(value, parameter) for value in items]
    levels = tuple(label for label in dict.fromkeys(labels) if label is not None)
    if len(levels) != len(labels):
        raise InputError(
            f"{parameter} ({format_values(labels)}) repeats a class or has a missing one. List each once."
        )
    return levels


def is_explicit_order(categories: Sequence[object]) -> bool:
    """Return False for text in alphabetical order, which a library produces without being told an order."""
    texts = [category for category in categories if isinstance(category, str)]
    return len(texts) < len(categories) or texts not in (sorted(texts), sort_labels(texts))


def _parse_text(text: str) -> Decimal | bool | None:
    """Return the number or boolean that `text` spells, or None."""
    word = text.casefold()
    return word == "true" if word in ("true", "false") else parse_number(text)


def check_comparable(first: Collection[Label], second: Collection[Label], parameters: str) -> None:
    """Raise `InputError` if labels can never match because some are text and the others numbers."""
    texts = dict.fromkeys(label for label in (*first, *second) if isinstance(label, str))
    if not texts:
        return
    numbers = dict.fromkeys(label for label in (*first, *second) if not isinstance(label, str))
    has_one_type_each = any(
        texts.keys() == set(text_side) and numbers.keys() == set(number_side)
        for text_side, number_side in ((first, second), (second, first))
    )
    if numbers and (has_one_type_each or not set(map(_parse_text, texts)).isdisjoint(numbers)):
        raise InputError(
            f"The types of the labels differ in {parameters}: {format_values(texts)} are text, and never "
            f"equal the numbers {format_values(numbers)}. Convert all labels to one type."
        )


def check_within_levels(observed: Iterable[Label], levels: Sequence[Label]) -> None:
    """Raise `InputError` if an observed label is not in `levels`."""
    known = set(levels)
    if unknown := [label for label in dict.fromkeys(observed) if label not in known]:
        raise InputError(
            t"{Parameter('levels')} ({format_values(levels)}) leaves out {format_values(unknown)}, whose "
            t"rows would be lost. List every class that occurs, in the labels' own type."
        )


def match_label(value: object, levels: Sequence[Label]) -> Label | None:
    """Return the level that equals `value`, or else the one that has the same text or number, or None."""
    label = to_label(value, "positive")
    if label is None:
        return None
    if label in levels:
        return levels[levels.index(label)]
    if isinstance(label, str):
        number: object = _parse_text(label)
        return next((level for level in levels if level == number), None)
    matches = [level for level in levels if isinstance(level, str) and _parse_text(level) == label]
    # Of "1" and "01", the number 1 means the first.
    matches = [level for level in matches if level == str(label)] or matches
    return matches[0] if len(matches) == 1 else None


def find_class(value: object, levels: Sequence[Label], parameter: str = "positive") -> Label:
    """Return the level that `value` names. Raise `InputError` if there is none."""
    label = match_label(value, levels)
    if label is None:
        raise InputError(
            t"{Parameter(parameter, value)} is not one of the classes. Use one of {format_values(levels)}."
        )
    return label


def resolve_shared_levels(
    observed: Mapping[str, list[Label]], declared: tuple[Label, ...], positive: object = None
) -> tuple[Label, ...]:
    """Return the levels of label columns, given by parameter name with the reference last."""
    *predictions, (reference_name, reference) = observed.items()
    for name, labels in predictions:
        check_comparable(labels, reference, f"{name} and {reference_name}")
    labels = list(dict.fromkeys(chain(reference, *(labels for _, labels in predictions))))
    levels = resolve_levels(labels, declared)
    if positive is not None and len({*labels, *declared}) == 1 and match_label(positive, levels) is None:
        # A sample of negatives does not contain the positive class, so `positive` supplies the second level.
        (extra,), label = to_levels([positive], "positive"), labels[0]
        is_misspelled = str(extra).casefold() == str(label).casefold() or (
            isinstance(label, str) and get_default_positive(levels) == label
        )
        if isinstance(extra, str) == isinstance(label, str) and not is_misspelled:
            levels = resolve_levels([label, extra], declared)
    check_class_count(len(levels), " and ".join(observed))
    return levels


def resolve_positive(
    positive: object, levels: Sequence[Label], required_for: str | None = None
) -> Label | None:
    """Return the class that `positive` names, else the default of two classes, else None.

    Text without a polarity defaults to the first level, as in caret. `required_for` names a result that is
    unsafe with that default, and makes it an `InputError`.
    """
    if positive is not None:
        return find_class(positive, levels)
    if len(levels) > 2:
        return None
    default = get_default_positive(levels) if len(levels) == 2 or isinstance(levels[0], str) else levels[0]
    if default is None and required_for is not None:
        raise InputError(
            t"The labels ({format_values(levels)}) do not imply a positive class, which {required_for} "
            t"depends on. Name it with {Parameter('positive')}."
        )
    return levels[0] if default is None else default
