"""The bootstrap of the best cutoff, and of the optimism of its measure."""

import math
from dataclasses import dataclass

import numpy as np

from pyeval.core.arrays import Array, FloatArray
from pyeval.core.counts import Counts
from pyeval.core.score_tally import ScoreTally
from pyeval.inference.bootstrap_results import BootstrapInterval, build_bootstrap_interval
from pyeval.inference.score_replicates import ScoreStatistic, build_score_design
from pyeval.measures.lookup import compute_binary_measure
from pyeval.measures.registry import Options
from pyeval.results.best_cutoff import CutoffSearch
from pyeval.results.prediction import Prediction
from pyeval.stats.adjusted_interval import compute_unseen_count
from pyeval.stats.auc_interval import summarize_auc
from pyeval.stats.percentiles import BootstrapConfig, compute_percentiles


@dataclass(frozen=True, repr=False)
class CutoffInterval(BootstrapInterval):
    """The best cutoff with its limits.

    Attributes
    ----------
    objective, value
        The measure that the cutoff optimizes, and its value there.
    optimism
        The mean over the resamples of their best value, minus the value of their cutoff in the data (Harrell,
        Lee and Mark, 1996). `value - optimism` estimates the measure on new data.
    """

    objective: str
    value: float
    optimism: float

    def __str__(self) -> str:
        values = f"{self.value:.4f}, optimism {self.optimism:.4f}, corrected {self.value - self.optimism:.4f}"
        return f"{super().__str__()}\n{self.objective} {values}"


def bootstrap_best_cutoff(pred: Prediction, options: Options, config: BootstrapConfig) -> CutoffInterval:
    """Repeat the search in each resample. `options` has `objective`, and the options of `best_cutoff`."""
    options = dict(options)
    search = CutoffSearch.parse(
        options.pop("objective", "youden"),
        options.pop("at_least", None),
        options.pop("at_most", None),
        options,
    )
    best = search.find_best_cutoff(pred.tally, pred.positive)
    original_values = search.compute_values(search.objective, pred.tally)

    def compute_statistic(tally: ScoreTally) -> FloatArray:
        points, value = search.find_best_points(tally)
        if not len(points):
            return np.full(4, math.nan)
        cutoff = tally.get_cutoff(points[1] if points[0] == 0 and len(points) > 1 else points[0])
        # Every cutoff up to the next score selects the same rows, so it is as good in this resample.
        ends = tally.get_cutoff(points[0]), tally.get_cutoff(min(points[-1] + 1, len(tally.scores)))
        return np.array(
            [cutoff, min(ends), max(ends), value - original_values[pred.tally.find_point(cutoff)]],
            dtype=float,
        )

    percentiles = compute_percentiles(
        build_score_design(pred.tally, ScoreStatistic(compute_statistic)), config
    )
    cutoffs = percentiles.take(0)
    if config.method == "auto":
        method = f"{cutoffs.method}, widened to the plausible cutoffs"
        low, high = percentiles.low[1, ...], percentiles.high[2, ...]
        if not search.constraints and not search.objective.needs_scores and not np.isnan(low):
            plausible = _find_plausible_cutoffs(pred, search, best.cutoff, config.confidence_level)
            low, high = np.minimum(low, min(plausible)), np.maximum(high, max(plausible))
        cutoffs = cutoffs._replace(low=low, high=high, method=method)
    interval = build_bootstrap_interval(
        "best_cutoff", cutoffs.to_interval(), cutoffs.undefined_count, config, pred
    )
    optimism = math.nan if np.isnan(cutoffs.low) else float(percentiles.mean[3])
    return CutoffInterval(**vars(interval), objective=best.measure, value=best.value, optimism=optimism)


def _find_plausible_cutoffs(
    pred: Prediction, search: CutoffSearch, best_cutoff: float, confidence_level: float
) -> list[float]:
    """Return the furthest cutoffs that would be as good as the best, given the rows that a sample may lack.

    No resample has a positive below the lowest one, so percentiles alone stay too close to a small class.
    """
    tally, objective = pred.tally, search.objective
    summary, unseen_count = summarize_auc(tally, pred.auc), compute_unseen_count(confidence_level)
    positive = unseen_count * tally.positives / summary.positive_count
    negative = unseen_count * tally.negatives / summary.negative_count
    best_point, options = tally.find_point(best_cutoff), objective.select_options(search.options)
    best = tally.get_counts(best_point)
    direction = 1 if objective.better == "higher" else -1

    def find_better_points(counts: Counts, best_counts: Counts) -> Array:
        values, best_value = (
            compute_binary_measure(objective, table, **options) for table in (counts, best_counts)
        )
        return (direction * values >= direction * best_value).nonzero()[0]

    # The unseen rows lie between the two cutoffs: positives beyond the best one, or negatives before it.
    counts = tally.get_counts()
    looser = find_better_points(
        counts._replace(tp=counts.tp + positive), best._replace(fn=best.fn + positive)
    )
    stricter = find_better_points(
        counts._replace(tn=counts.tn + negative), best._replace(fp=best.fp + negative)
    )
    points = max(stricter.min(initial=best_point), 1), max(looser.max(initial=best_point), 1)
    return [tally.get_cutoff(int(point)) for point in points]
