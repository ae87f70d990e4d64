"""A model of an evaluation: one column of outputs, whose measures are computed for all rows and by group."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray, sum_by_index
from pyeval.core.labels import Label
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.measures.lookup import list_measures
from pyeval.measures.registry import Kind
from pyeval.stats.interval_estimate import IntervalEstimate

CONFIDENCE_LEVEL = 0.95


class MeasureValues(NamedTuple):
    """A measure's values, in shape (classes, 1 + groups): all rows first, and then each group."""

    estimate: FloatArray
    low: FloatArray
    high: FloatArray
    # Why the limits are NaN, and None where they are not.
    reason: Array
    # The interval method for all rows.
    method: str


class Model(ABC):
    """The entries that have a model's output, with a positive weight."""

    # The kinds of measure that the model's output supports, in the order of a table's columns.
    kinds: ClassVar[tuple[Kind, ...]]

    def __init__(self, name: str, entries: Entries, groups: Groups) -> None:
        self.name, self.entries, self.groups = name, entries, groups
        self._estimates: dict[MeasureRequest, FloatArray] = {}
        self._intervals: dict[MeasureRequest, MeasureValues] = {}

    @classmethod
    def supports(cls, request: MeasureRequest) -> bool:
        """Return whether the model's output is enough for `request`. Only class scores average a summary."""
        kind = "summary" if request.measure.is_number else request.measure.kind
        return kind in cls.kinds and (request.average is None or kind != "summary" or "matrix" in cls.kinds)

    def select_measures(self, requests: Sequence[MeasureRequest] | None) -> list[MeasureRequest]:
        """Return those of `requests` that apply to this model, or else the registry's defaults."""
        if requests is not None:
            return [request for request in requests if self.supports(request)]
        return [
            MeasureRequest(measure.name)
            for kind in self.kinds
            for measure in list_measures(kind)
            if measure.is_default
        ]

    def add_macro_averages(self, requests: Sequence[MeasureRequest]) -> list[MeasureRequest]:
        """Return `requests`, with its macro average before each one that has a value for each class."""
        selected = []
        for request in requests:
            if len(self.get_classes(request)) > 1:
                selected.append(replace(request, average="macro"))
            selected.append(request)
        return list(dict.fromkeys(selected))

    def get_estimates(self, request: MeasureRequest) -> FloatArray:
        """Return the estimates of `get_values`, without computing intervals."""
        if request in self._intervals:
            return self._intervals[request].estimate
        if request not in self._estimates:
            self._estimates[request] = self._compute_estimates(request)
        return self._estimates[request]

    def get_values(self, request: MeasureRequest) -> MeasureValues:
        """Return a measure's estimates with their 95% intervals."""
        if request not in self._intervals:
            parts = self._compute_intervals(request)
            estimate, low, high, reason = (
                np.concatenate([getattr(part, name) for part in parts], axis=-1)
                for name in ("estimate", "low", "high", "reason")
            )
            self._intervals[request] = MeasureValues(estimate, low, high, reason, parts[0].method)
        return self._intervals[request]

    def sum_by_group(self, values: Array | None) -> FloatArray:
        """Return the sum of `values` for all rows and then each group. None counts the entries."""
        if not len(self.groups):
            return np.array([len(self.entries) if values is None else values.sum()], dtype=np.float64)
        sums = sum_by_index(self.groups.get_indexes(self.entries), values, len(self.groups))
        return np.append(sums.sum(), sums)

    def get_total_weights(self) -> FloatArray:
        """Return the total weight of all rows and then of each group."""
        return self.sum_by_group(self.entries.weights)

    def get_row_counts(self) -> FloatArray:
        """Return the number of rows in all and then in each group."""
        return self.sum_by_group(self.entries.row_counts)

    @abstractmethod
    def get_classes(self, request: MeasureRequest) -> tuple[Label | None, ...]:
        """Return the class that each row of a measure's values describes. None is the whole table."""

    @abstractmethod
    def _compute_estimates(self, request: MeasureRequest) -> FloatArray:
        """Return an array of shape (classes, 1 + groups)."""

    @abstractmethod
    def _compute_intervals(self, request: MeasureRequest) -> list[IntervalEstimate]:
        """Return consecutive parts of shape (classes, some groups), starting with all rows."""


def reshape_interval(interval: IntervalEstimate, shape: tuple[int, int]) -> IntervalEstimate:
    """Return `interval` with arrays of `shape`."""
    estimate, low, high, error, reason = (
        np.reshape(array, shape) for array in (*interval[:4], interval.reason)
    )
    return IntervalEstimate(estimate, low, high, error, interval.method, reason)


def build_empty_interval(class_count: int) -> IntervalEstimate:
    """Return the values of a group that has no rows with weight."""
    values = np.full((class_count, 1), np.nan)
    return IntervalEstimate(
        values, values, values, values, "", np.full(values.shape, "the group has no rows", object)
    )
