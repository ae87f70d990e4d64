"""The long table, which every output reads: a row for each model, measure, class and group."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from pyeval.core.labels import Label
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.model import MeasureValues, Model
from pyeval.formatting.r_numbers import format_label

_VALUE_COLUMNS = ("estimate", "low", "high")
_COLUMNS = ("model", "measure", "class", *_VALUE_COLUMNS)
# MLflow accepts keys of letters, digits and "_-. /", up to 250 characters, that are valid relative paths.
_INVALID_IN_KEY = re.compile(r"[^\w\-. ]|^\.+$")
_MAX_KEY_LENGTH = 240


class MeasureBlock(NamedTuple):
    """The rows of the long table for one model and measure. Values are computed on first use, and cached."""

    model: Model
    request: MeasureRequest

    @property
    def classes(self) -> tuple[Label | None, ...]:
        """The class of each row of `values`."""
        return self.model.get_classes(self.request)

    @property
    def values(self) -> MeasureValues:
        """The estimates and limits, of shape (classes, 1 + groups)."""
        return self.model.get_values(self.request)


def build_long_frame(blocks: Sequence[MeasureBlock], groups: Groups) -> pd.DataFrame:
    """Return the table as a data frame: the rows of all the data first, and then each group's."""
    keys = [(block.model.name, block.request.name, label) for block in blocks for label in block.classes]
    columns = {}
    for position in range(len(groups.columns)):
        name = groups.get_frame_name(position, _COLUMNS)
        columns[name] = np.array([None, *groups.get_display_values(position)], dtype=object).repeat(len(keys))
    for name, values in zip(_COLUMNS, np.array(keys, dtype=object).T, strict=False):
        columns[name] = np.tile(values, 1 + len(groups))
    frame = pd.DataFrame(columns, dtype=object).astype({"model": str, "measure": str})
    for name in _VALUE_COLUMNS:
        frame[name] = np.concatenate([getattr(block.values, name) for block in blocks]).T.ravel()
    return frame


def build_metrics(blocks: Sequence[MeasureBlock], groups: Groups) -> dict[str, float]:
    """Return the finite estimates by a unique key: `[column.group/...][model/]measure[/class]`."""
    metrics: dict[str, float] = {}
    for parts, value in _iter_metrics(blocks, groups):
        key = base = "/".join(_INVALID_IN_KEY.sub("_", part) or "_" for part in parts)[
            -_MAX_KEY_LENGTH:
        ].lstrip("/.")
        suffix = 1
        while key in metrics:
            suffix += 1
            key = f"{base}_{suffix}"
        metrics[key] = value
    return {key: value for key, value in metrics.items() if np.isfinite(value)}


def _iter_metrics(blocks: Sequence[MeasureBlock], groups: Groups) -> Iterator[tuple[list[str], float]]:
    by_column = [
        [
            f"{column.name}.{format_label(value)}"
            for value in groups.get_display_values(position)
            if value is not None
        ]
        for position, column in enumerate(groups.columns)
    ]
    prefixes = [(), *zip(*by_column, strict=True)]
    for block in blocks:
        has_peers = any(other.request == block.request and other.model is not block.model for other in blocks)
        model = [block.model.name] if has_peers else []
        for label, estimates in zip(
            block.classes, block.model.get_estimates(block.request).tolist(), strict=True
        ):
            suffix = [format_label(label)] if label is not None and len(block.classes) > 1 else []
            for prefix, estimate in zip(prefixes, estimates, strict=True):
                yield [*prefix, *model, block.request.name, *suffix], estimate
