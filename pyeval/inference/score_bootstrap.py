"""The bootstrap of a measure of scores: of one column, the difference of two, or a matrix of classes."""

from dataclasses import replace

import numpy as np

from pyeval.core.arrays import Array, FloatArray, sum_by_index
from pyeval.core.class_scores import ClassScores
from pyeval.core.score_rows import compute_score_indexes
from pyeval.core.score_tally import ScoreTally
from pyeval.core.study_design import StudyDesign
from pyeval.core.weights import Weights
from pyeval.inference.bootstrap_limits import (
    BootstrapEstimate,
    combine_statistics,
    estimate_bootstrap_interval,
)
from pyeval.inference.pairing import pair_rows
from pyeval.inference.score_replicates import Ranking, ScoreStatistic, build_score_design, merge_entries
from pyeval.inference.table_bootstrap import depends_on_singleton_class
from pyeval.measures.averaging import average_classes, get_class_weights
from pyeval.measures.class_score_measures import compute_class_score_value
from pyeval.measures.lookup import compute_value
from pyeval.measures.registry import Measure, Options
from pyeval.results.prediction import Prediction
from pyeval.stats.class_score_intervals import estimate_class_score_interval
from pyeval.stats.intervals import estimate_interval
from pyeval.stats.percentiles import BootstrapConfig


def _build_statistic(measure: Measure, cutoff: float | None, options: Options) -> ScoreStatistic:
    transformation = measure.find_transformation(options) if measure.needs_scores else None

    def compute_statistic(tally: ScoreTally) -> FloatArray:
        if transformation is None:
            return compute_value(measure, tally, cutoff=cutoff, options=options)
        # The base measure is defined where the measure may not be, as for a partial AUC below chance.
        return transformation.function(
            compute_value(transformation.base, tally, options=transformation.options)
        )

    return ScoreStatistic(compute_statistic, measure.corners_suffice)


def bootstrap_scores(
    first: Prediction,
    second: Prediction | None,
    measure: Measure,
    cutoff: float | None,
    options: Options,
    config: BootstrapConfig,
) -> BootstrapEstimate:
    """Bootstrap the measure of `first`, minus that of `second` if it is given."""
    rows = None if second is None else pair_rows(first, second)
    tallies = [first.tally] if second is None else [first.tally, second.tally]
    own_intervals = [
        estimate_interval(
            measure, tally, cutoff=cutoff, options=options, confidence_level=config.confidence_level
        )
        for tally in tallies
    ]
    statistic = _build_statistic(measure, cutoff, options)
    if rows is None:
        design = build_score_design(first.tally, statistic)
    else:
        cells, _ = merge_entries(~rows.is_positive, rows.score_indexes, rows.design)
        rankings = [
            Ranking(tally, indexes, cells.classes == 0, statistic)
            for tally, indexes in zip(tallies, cells.score_indexes, strict=True)
        ]
        design = cells.build_design(combine_statistics([ranking.compute_values for ranking in rankings]))
    if not measure.needs_scores:
        class_sizes = np.array([first.tally.positives, first.tally.negatives])
        design = design._replace(
            depends_on_singleton_class=depends_on_singleton_class(measure, None, class_sizes)
        )
    return estimate_bootstrap_interval(design, config, own_intervals)


def bootstrap_class_scores(
    scores: ClassScores, measure: Measure, average: str | None, options: Options, config: BootstrapConfig
) -> BootstrapEstimate:
    """Bootstrap a measure of a matrix of class scores. `average` is None for its whole-matrix form."""
    scores = scores.drop_zero_weights()
    own_interval = estimate_class_score_interval(measure, scores, average, options, config.confidence_level)
    class_rows = [scores.get_rows(index) for index in range(len(scores.levels))]
    cells, entries = merge_entries(
        scores.reference,
        [compute_score_indexes(rows.get_ranking_scores()) for rows in class_rows],
        scores.get_design(),
    )
    if average is None or average == "micro":
        cell_scores = scores.take(entries)

        def compute_statistic(batch: Array) -> FloatArray:
            resamples = (
                replace(cell_scores, design=StudyDesign(Weights(1.0 * weights, "sampling")))
                for weights in batch
            )
            return np.array(
                [compute_class_score_value(measure, resample, average, options) for resample in resamples]
            )

    else:
        statistic = _build_statistic(measure, None, options)
        rankings = [
            Ranking(rows.build_tally(), cells.score_indexes[index], cells.classes == index, statistic)
            for index, rows in enumerate(class_rows)
        ]

        def compute_statistic(batch: Array) -> FloatArray:
            class_sizes = sum_by_index(cells.classes, batch.T, len(rankings))
            if average == "hand_till":
                batch = np.nan_to_num(batch / class_sizes[cells.classes].T)
            values = np.array([ranking.compute_values(batch) for ranking in rankings])
            return average_classes(values, get_class_weights(class_sizes, average))

    is_singleton = average in ("macro", "hand_till") and bool((scores.class_sizes == 1).any())
    design = cells.build_design(compute_statistic)._replace(depends_on_singleton_class=is_singleton)
    return estimate_bootstrap_interval(design, config, [own_interval])
