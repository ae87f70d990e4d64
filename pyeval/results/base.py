"""The interface of every result: text, a data frame, strict JSON and a notebook view."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from html import escape
from typing import Any, Self

import numpy as np
lazy import pandas as pd

from pyeval.core.arrays import ReadOnlyArrays
from pyeval.core.errors import InputError

# Nested dicts and lists of JSON values, which callers index without narrowing their types.
type JsonDict = dict[str, Any]


def to_strict_json(value: object) -> Any:
    """Return plain Python that `json.dumps(..., allow_nan=False)` accepts: NaN is None, infinity is text."""
    if isinstance(value, (np.ndarray, np.generic)) and value.dtype.char == "g":
        value = value.astype(np.float64)
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        is_finite = np.isfinite(value)
        if is_finite.all():
            return value.tolist()
        items = value.astype(object)
        items[~is_finite] = [to_strict_json(item) for item in value[~is_finite].tolist()]
        return items.tolist()
    if isinstance(value, (np.ndarray, np.generic)):
        return to_strict_json(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): to_strict_json(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [to_strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value


class Result(ReadOnlyArrays, ABC):
    """An immutable, picklable result. Pickles open only in the same version of pyeval."""

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def _get_contents(self) -> Mapping[str, object]:
        """Return the contents of `to_dict`, before the conversion to strict JSON."""

    def to_frame(self) -> pd.DataFrame:
        """Return the result as a new data frame."""
        return pd.DataFrame([self._get_contents()])

    def to_dict(self) -> JsonDict:
        """Return the result as strict JSON: NaN is None and infinity is "Infinity"."""
        return to_strict_json(self._get_contents())

    def __repr__(self) -> str:
        # Debuggers and notebooks call this implicitly, so undeclared weights must not make it raise.
        try:
            return str(self)
        except InputError as error:
            return f"<{type(self).__name__}> {error}"

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


class Summable(Result):
    """A result whose batches add up."""

    def __radd__(self, other: object) -> Self:
        # `sum` starts from 0.
        return self if isinstance(other, int) and other == 0 else NotImplemented
