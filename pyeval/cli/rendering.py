"""Choose an output format, and write a result in it."""

import json
import re
from collections.abc import Collection
from pathlib import Path

import click

from pyeval.cli.output import format_spreadsheet_csv
from pyeval.results.base import Result

_FORMAT_BY_SUFFIX = {
    ".txt": "text",
    ".json": "json",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".tex": "latex",
    ".xlsx": "xlsx",
}
# Another format under one of these names would fail later, in the program that opens it.
_OTHER_SUFFIXES = re.compile(
    r"\.(docx?|gz|jpe?g|jsonl|od[st]|parquet|pdf|png|pptx|pyeval|rst|rtf|svg|tsv|xls[bm]?|xml|ya?ml|zip)"
)


def infer_format(output: str, formats: Collection[str], default: str) -> str:
    """Return the format that the suffix of `output` names, or `default` if it names none."""
    suffix = Path(output).suffix.lower()
    if suffix not in _FORMAT_BY_SUFFIX and not _OTHER_SUFFIXES.fullmatch(suffix):
        return default
    if _FORMAT_BY_SUFFIX.get(suffix) not in formats:
        hint = " `pyeval report --charts DIR` writes charts." if suffix in (".pdf", ".png", ".svg") else ""
        raise click.UsageError(
            f"This command does not write {suffix} files. Choose a format with --format.{hint}"
        )
    return _FORMAT_BY_SUFFIX[suffix]


def format_json(result: Result) -> str:
    """Return `result.to_dict()` as strict JSON."""
    return json.dumps(result.to_dict(), ensure_ascii=False, allow_nan=False) + "\n"


def format_csv(result: Result) -> str:
    """Return `result.to_frame()` as CSV, with its named index and its positive class as columns."""
    frame = result.to_frame()
    index_names = [name for name in frame.index.names if name is not None]
    keys = frame.index.to_frame().itertuples(index=False) if index_names else [()] * len(frame)
    positive = [] if frame.attrs.get("positive") is None else [frame.attrs["positive"]]
    header = [*index_names, *frame.columns, *("positive" for _ in positive)]
    rows = ((*key, *row, *positive) for key, row in zip(keys, frame.itertuples(index=False), strict=True))
    return format_spreadsheet_csv(header, rows)
