"""The paired test of any registered measure between two models on the same entries.

A proportion of the same rows, such as accuracy, takes McNemar's test, and the AUC takes DeLong's.
Any other measure takes a t test on the differences between the two models' influence values.
"""

import math
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, BoolArray, FloatArray, suppress_float_warnings
from pyeval.core.class_scores import ClassScores
from pyeval.core.counts import Counts
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.labels import Label
from pyeval.core.score_rows import ScoreRows
from pyeval.core.study_design import StudyDesign
from pyeval.inference.comparison import Comparison
from pyeval.inference.hypothesis import Hypothesis
from pyeval.inference.mcnemar import compare_outcomes
from pyeval.inference.pairing import get_rows_design
from pyeval.inference.roc_comparison import roc_test
from pyeval.inputs.label_columns import build_class_tally
from pyeval.measures.class_score_measures import compute_row_values, resolve_average
from pyeval.measures.lookup import compute_value
from pyeval.measures.registry import Measure, Options
from pyeval.results.prediction import Prediction
from pyeval.stats.class_score_intervals import compute_class_score_influence, compute_rows_influence
from pyeval.stats.effective_size import compute_effective_weight
from pyeval.stats.interval_estimate import UNDEFINED_ESTIMATE, build_interval_estimate
from pyeval.stats.quantiles import compute_t_quantile
from pyeval.stats.table_intervals import compute_table_influence
from pyeval.stats.variance import build_entry_sample

_T_TEST = "Paired t test of influence values"


class PairedTest(NamedTuple):
    """Two models' values, the limits of the first minus the second, and the p-value. Undefined is NaN."""

    estimate: float = math.nan
    baseline_estimate: float = math.nan
    low: float = math.nan
    high: float = math.nan
    pvalue: float = math.nan
    method: str = ""
    # Why the limits are NaN.
    reason: str | None = UNDEFINED_ESTIMATE


class PairedTestConfig(NamedTuple):
    """What to test. The hypothesis may have a negative margin, which tests for a loss beyond it."""

    measure: Measure
    average: str | None
    options: Options
    hypothesis: Hypothesis
    confidence_level: float


def compare_labels(
    config: PairedTestConfig,
    predicted: tuple[EncodedColumn[Label], EncodedColumn[Label]],
    reference: EncodedColumn[Label],
    design: StudyDesign,
    class_index: int,
) -> PairedTest:
    """Test a measure of counts. The columns have the same levels, and every weight is positive."""
    measure, average, options = config[:3]
    if measure.interval == "proportion" and average is None and not options:
        (first, is_trial), (second, is_other_trial) = (
            _find_outcomes(measure, column.raw, reference.raw, class_index) for column in predicted
        )
        # A predictive value counts different rows for each model, even where a sample's happen to coincide.
        if not measure.is_per_class or measure.uses_one_class or (is_trial & is_other_trial).all():
            return _compare_proportions(
                config, first[is_trial], second[is_trial], design.with_stratum_sizes().take(is_trial)
            )
    estimates, influences = [], []
    for column in predicted:
        tally = build_class_tally(column, reference, design=design)
        values = compute_value(measure, tally, average=average, options=options)
        estimates.append(float(values[class_index] if np.ndim(values) else values))
        influence = compute_table_influence(
            measure, tally, average=average, class_index=class_index, options=options
        )
        cells = tally.reference * len(tally.levels) + tally.predicted
        influences.append(
            influence[cells.searchsorted(reference.get_codes() * len(tally.levels) + column.raw)]
        )
    is_discordant = predicted[0].raw != predicted[1].raw
    return _compare_influences(config, estimates, influences[0] - influences[1], is_discordant, design)


def _find_outcomes(measure: Measure, predicted: Array, reference: Array, class_index: int) -> list[BoolArray]:
    """Return whether each entry is a success of a proportion, and whether it is a trial."""
    assert measure.fraction is not None
    if measure.is_per_class:
        is_predicted, is_positive = predicted == class_index, reference == class_index
    else:
        is_predicted, is_positive = (predicted == reference)[None], np.ones((1, len(reference)), dtype=bool)
    cells = [
        is_predicted & is_positive,
        is_predicted & ~is_positive,
        ~is_predicted & is_positive,
        ~is_predicted & ~is_positive,
    ]
    return [part > 0 for part in measure.fraction(Counts(*np.array(cells, dtype=np.float64)))]


def compare_scores(config: PairedTestConfig, first: ScoreRows, second: ScoreRows) -> PairedTest:
    """Test a summary measure of two score columns, whose weights are positive."""
    measure, _, options, hypothesis, level = config
    if measure.name in ("auc", "gini") and not options:
        # Gini is 2 AUC - 1.
        scale = 2 if measure.name == "gini" else 1
        null = float(np.clip(hypothesis.null_difference / scale, -1, 1))
        pred_a, pred_b = (
            Prediction(rows.build_tally(), (False, True), True, rows) for rows in (first, second)
        )
        test = roc_test(
            pred_a,
            pred_b,
            confidence_level=level,
            alternative="less" if null > 0 else "greater",
            margin=abs(null),
        )
        return PairedTest(
            scale * test.estimates[0] - scale + 1,
            scale * test.estimates[1] - scale + 1,
            scale * test.interval.low,
            scale * test.interval.high,
            hypothesis.compute_pvalue(test.statistic, test.df or math.inf),
            test.method,
            test.interval.reason,
        )
    a, b = (compute_rows_influence(measure, rows, options) for rows in (first, second))
    return _compare_influences(
        config, [a.estimate, b.estimate], a.values - b.values, None, get_rows_design(first)
    )


def compare_class_scores(config: PairedTestConfig, first: ClassScores, second: ClassScores) -> PairedTest:
    """Test a measure of two matrices of class scores, whose weights are positive."""
    measure, average, options = config[:3]
    design = first.get_design()
    if measure.interval == "proportion" and resolve_average(measure, average) is None:
        outcomes = [compute_row_values(measure, scores, options) > 0 for scores in (first, second)]
        return _compare_proportions(config, outcomes[0], outcomes[1], design)
    a, b = (compute_class_score_influence(measure, scores, average, options) for scores in (first, second))
    return _compare_influences(config, [a.estimate, b.estimate], a.values - b.values, None, design)


def _compare_proportions(
    config: PairedTestConfig, first: BoolArray, second: BoolArray, design: StudyDesign
) -> PairedTest:
    if not len(first):
        return PairedTest()
    test: Comparison = compare_outcomes(first, second, design, config.hypothesis, config.confidence_level)
    method = test.method.removesuffix(" of the accuracy")
    return PairedTest(
        *test.estimates, test.interval.low, test.interval.high, test.pvalue, method, test.interval.reason
    )


@suppress_float_warnings
def _compare_influences(
    config: PairedTestConfig,
    estimates: list[float],
    influence: FloatArray,
    is_discordant: BoolArray | None,
    design: StudyDesign,
) -> PairedTest:
    """Return the t test of the difference between `estimates`, whose influence values are `influence`."""
    sample, difference = build_entry_sample(design), estimates[0] - estimates[1]
    if not math.isfinite(difference):
        return PairedTest(estimates[0], estimates[1], method=_T_TEST)
    # As Bonett and Price's interval does, add one of the most influential observations in each direction.
    step = np.abs(influence).max() * compute_effective_weight(sample, influence)
    # Exchanging the models within each of d discordant units has a variance of at least difference² / d.
    discordant_count = np.fmax(sample.describe_domain(is_discordant).degrees_of_freedom + 1, 1)
    error = np.sqrt(
        np.maximum(sample.compute_variance(influence) + 2 * step**2, difference**2 / discordant_count)
    )
    degrees = float(sample.describe_domain().degrees_of_freedom)
    half_width = compute_t_quantile(config.confidence_level, degrees) * error
    interval = build_interval_estimate(
        difference, difference - half_width, difference + half_width, error, _T_TEST
    )
    excess = difference - config.hypothesis.null_difference
    pvalue = config.hypothesis.compute_pvalue(float(excess / error) if excess else 0.0, degrees)
    return PairedTest(
        estimates[0],
        estimates[1],
        float(interval.low),
        float(interval.high),
        pvalue,
        _T_TEST,
        interval.reason.item(),
    )
