"""The table of `ConfusionMatrix.intervals`."""

import numpy as np
lazy import pandas as pd

from pyeval.core.class_tally import ClassTally
from pyeval.core.labels import Label
from pyeval.measures.lookup import list_measures
from pyeval.measures.registry import COUNT_KINDS, Options
from pyeval.stats.intervals import estimate_interval


def build_interval_table(
    tally: ClassTally, positive: Label | None, options: Options, confidence_level: float, method: str
) -> pd.DataFrame:
    """Return every count measure's estimate and limits. `attrs["reasons"]` explains any NaN limits."""
    # With two classes, the ordinal measures equal Kappa.
    has_order = len(tally.levels) > 2 and tally.positions is not None
    labels: list[Label] = []
    names, values, reasons = [], [], []
    for measure in list_measures(*COUNT_KINDS):
        if measure.needs_order and not has_order:
            continue
        interval = estimate_interval(
            measure,
            tally,
            options=measure.select_options(options),
            confidence_level=confidence_level,
            method=method,
        )
        if measure.is_per_class and positive is not None:
            interval = interval.take(tally.levels.index(positive))
        names += [measure.name] * interval.estimate.size
        labels += tally.levels if interval.estimate.ndim else [""]
        values.append(np.column_stack(interval[:3]))
        reasons += interval.reason.ravel().tolist()
    if positive is None:
        index = pd.MultiIndex.from_arrays([names, labels], names=["measure", "class"])
    else:
        index = pd.Index(names, name="measure")
    frame = pd.DataFrame(np.concatenate(values), index, ["estimate", "low", "high"])
    frame.attrs["reasons"] = {key: reason for key, reason in zip(index, reasons, strict=True) if reason}
    return frame
