"""The coverage of one interval in one setting."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np


class Outcome(NamedTuple):
    name: str
    setting: str
    # Among the samples whose limits are not NaN.
    coverage: float
    below_rate: float
    nan_rate: float


def count_outcome(name: str, setting: str, low: np.ndarray, high: np.ndarray, truth: float) -> Outcome:
    is_defined = ~np.isnan(low)
    # The tolerance allows for rounding in a true value that lies on a bound.
    is_below, is_above = truth < low[is_defined] - 1e-12, truth > high[is_defined] + 1e-12
    return Outcome(name, setting, 1 - (is_below | is_above).mean(), is_below.mean(), 1 - is_defined.mean())


def repeat_samples(
    setting: str, sample_count: int, draw_intervals: Callable[[], Mapping[str, tuple[Iterable[float], float]]]
) -> Iterator[Outcome]:
    """Yield the outcome of each interval that `draw_intervals` returns by name, with its true value."""
    samples = [draw_intervals() for _ in range(sample_count)]
    for name, (_, truth) in samples[0].items():
        low, high = np.array([tuple(sample[name][0]) for sample in samples]).T
        yield count_outcome(name, setting, low, high, truth)
