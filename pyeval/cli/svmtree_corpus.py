"""Load and validate the labelled texts of the `pyeval svmtree` commands."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import click
lazy from sklearn import datasets

from pyeval.core.errors import InputError, format_values
from pyeval.io.corpus import LabelledTexts, read_labelled_texts
from pyeval.io.file_set import FileSource
from pyeval.io.options import ReadOptions

_NEWSGROUPS_SOURCE = "sklearn:20newsgroups"
# With more classes than this, labels that are nearly all distinct come from the wrong column.
_MAX_DISTINCT_LABEL_COUNT = 20


def load_corpus(source: FileSource, text: str, label: str, options: ReadOptions, na: str) -> LabelledTexts:
    """Read the columns `text` and `label`, and report the number of omitted rows on standard error."""
    if text.strip().casefold() == label.strip().casefold():
        raise InputError(f"--text and --label both name {text!r}. Name the column of each.")
    is_newsgroups = source == _NEWSGROUPS_SOURCE
    corpus = _fetch_newsgroups() if is_newsgroups else read_labelled_texts(source, text, label, options, na)
    sizes = Counter(corpus.labels)
    if invalid := [name for name in sizes if not isinstance(name, str) and (name % 1 or abs(name) >= 2**63)]:
        raise InputError(
            f"{label!r} holds {invalid[0]}. A class is text or a whole number of up to 18 digits: check"
            " that this is the column of labels, or put a letter before each."
        )
    if len(sizes) == 1:
        raise InputError(f"{label!r} has one class, {format_values(sizes)}. Give at least 2 classes.")
    if len(sizes) > _MAX_DISTINCT_LABEL_COUNT:
        _validate_class_sizes(corpus, label)
    if corpus.omitted_count:
        click.echo(f"Rows omitted for a missing value: {corpus.omitted_count:,}.", err=True)
    return corpus


def validate_for_splitting(corpus: LabelledTexts, label: str) -> None:
    """Raise if `corpus` cannot be split, and warn on standard error of what would bias a test result."""
    _validate_class_sizes(corpus, label)
    if singletons := [name for name, size in Counter(corpus.labels).items() if size == 1]:
        click.echo(
            f"A class with one text cannot be both trained on and tested: {format_values(singletons)}.",
            err=True,
        )
    if duplicate_count := len(corpus.texts) - len(set(corpus.texts)):
        click.echo(
            f"Duplicate texts: {duplicate_count:,}. Copies on both sides of a split inflate the result.",
            err=True,
        )


@contextmanager
def convert_value_errors() -> Iterator[None]:
    """Convert the `ValueError` that `svmtree` and scikit-learn raise for bad input to `InputError`."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


def _validate_class_sizes(corpus: LabelledTexts, label: str) -> None:
    sizes = list(Counter(corpus.labels).values())
    if len(sizes) - sizes.count(1) < 2:
        raise InputError(
            f"{sizes.count(1):,} of the {len(sizes):,} classes in {label!r} have one text each. Check that"
            " this is the column of labels: at least 2 classes need several texts."
        )


def _fetch_newsgroups() -> LabelledTexts:
    try:
        posts = datasets.fetch_20newsgroups(subset="all")
    except OSError as error:
        raise InputError(
            f"scikit-learn could not download 20 Newsgroups ({error}). Give a file instead."
        ) from error
    return LabelledTexts(tuple(posts.data), tuple(posts.target_names[code] for code in posts.target), 0)
