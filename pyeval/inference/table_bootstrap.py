"""The bootstrap of a measure of counts, on one class tally or on the paired labels of two classifiers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pyeval.core.arrays import Array, BoolArray, FloatArray
from pyeval.core.class_tally import ClassTally
from pyeval.core.study_design import Sampling
from pyeval.inference.bootstrap_limits import (
    BootstrapEstimate,
    combine_statistics,
    estimate_bootstrap_interval,
)
from pyeval.inputs.paired_labels import PairedTally
from pyeval.measures.registry import Measure, Options
from pyeval.results.confusion import ConfusionMatrix
from pyeval.stats.percentiles import BootstrapConfig, ResamplingDesign


def bootstrap_table(
    matrix: ConfusionMatrix,
    paired: PairedTally | None,
    measure: Measure,
    average: str | None,
    options: Options,
    config: BootstrapConfig,
) -> BootstrapEstimate:
    """Bootstrap the measure of `matrix`, or its difference in `paired`, whose first table is `matrix`."""
    # The cells that are resampled, with each model's predictions for them.
    tallies: Sequence[ClassTally] = [matrix.tally]
    cell_tallies = tallies
    if paired is not None:
        tallies, weights = [matrix.tally, paired.build_tally(paired.second)], paired.design.weights.values
        sampling = Sampling.from_design(paired.design, np.arange(len(weights)))
        cells = replace(matrix.tally, reference=paired.reference.raw, weights=weights, sampling=sampling)
        cell_tallies = [replace(cells, predicted=column.raw) for column in (paired.first, paired.second)]
    own_intervals = [
        matrix._estimate_interval(measure, tally, average, options, config.confidence_level)
        for tally in tallies
    ]
    options = matrix._resolve_options(measure, average, options)
    if options.get("prevalence") is not None:
        options = {**options, "prevalence": np.asarray(options["prevalence"])[:, None]}

    def compute_statistic(tally: ClassTally, batch: Array) -> FloatArray:
        return matrix._apply_measure(
            measure, tally.with_weights(batch.T.astype(np.float64)), average, options
        ).T

    cells = cell_tallies[0]
    is_singleton = depends_on_singleton_class(measure, average, cells.counts.positives)
    design = ResamplingDesign(
        np.split(cells.weights, np.flatnonzero(np.diff(cells.reference)) + 1),
        cells.sampling,
        combine_statistics([partial(compute_statistic, tally) for tally in cell_tallies]),
        len(cells.levels),
        matrix._select_positive(is_singleton) if is_singleton.ndim else is_singleton,
    )
    return estimate_bootstrap_interval(design, config, own_intervals)


def depends_on_singleton_class(measure: Measure, average: str | None, class_sizes: FloatArray) -> BoolArray:
    """Return whether a reference class with one row has as much weight in the measure as a large one."""
    is_singleton = class_sizes == 1
    if not measure.is_per_class:
        return np.array(
            is_singleton.any() and np.count_nonzero(class_sizes > 1) < 2 and measure.fraction is None
        )
    if average is not None:
        return np.array(average == "macro" and is_singleton.any())
    if measure.uses_one_class:
        # It is undefined without such a class, which `compute_percentiles` detects.
        return np.array(False)
    return np.array(is_singleton.any()) if len(class_sizes) == 2 else is_singleton
