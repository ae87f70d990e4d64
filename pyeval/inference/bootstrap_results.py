"""The intervals that `bootstrap` returns."""

from dataclasses import dataclass

from pyeval.core.arrays import Array
from pyeval.results.class_predictions import ClassPredictions
from pyeval.results.confusion import ConfusionMatrix
from pyeval.results.interval import ClassIntervals, Interval, build_interval
from pyeval.results.prediction import Prediction
from pyeval.stats.interval_estimate import IntervalEstimate
from pyeval.stats.percentiles import BootstrapConfig

type Resampled = ConfusionMatrix | Prediction | ClassPredictions


@dataclass(frozen=True, repr=False)
class BootstrapInterval(Interval):
    """An `Interval` with `n_undefined`, the resamples that were left out because the measure was NaN."""

    n_undefined: int

    def __str__(self) -> str:
        return super().__str__() + (
            f"\nUndefined in {self.n_undefined:,} resamples" if self.n_undefined else ""
        )


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapClassIntervals(ClassIntervals):
    """`ClassIntervals` whose table has a column `n_undefined`."""

    _undefined_counts: Array

    def _get_columns(self) -> dict[str, object]:
        return super()._get_columns() | {"n_undefined": self._undefined_counts}


def build_bootstrap_interval(
    name: str, values: IntervalEstimate, undefined_count: Array, config: BootstrapConfig, source: Resampled
) -> BootstrapInterval:
    """Return the result for a single estimate of `source`."""
    positive = None if isinstance(source, ClassPredictions) else source.positive
    interval = build_interval(name, values, config.confidence_level, positive, source.n_omitted)
    return BootstrapInterval(**vars(interval), n_undefined=int(undefined_count))
