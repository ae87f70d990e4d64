"""McNemar's test between the accuracies of two classifiers on the same rows."""

import math

import numpy as np

from pyeval.core.arrays import BoolArray, FloatArray, sum_by_index, suppress_float_warnings
from pyeval.core.errors import InputError, Parameter, check_confidence_level
from pyeval.core.study_design import Sampling, StudyDesign
from pyeval.core.weights import WeightType
from pyeval.inference.comparison import Comparison
from pyeval.inference.hypothesis import Alternative, Hypothesis, parse_hypothesis
from pyeval.inputs.columns import ColumnLike
from pyeval.inputs.design import DesignArguments
from pyeval.inputs.paired_labels import tally_paired_labels
from pyeval.results.interval import build_interval
from pyeval.stats.binomial import compute_upper_tail
from pyeval.stats.difference import compute_tango_statistic
from pyeval.stats.effective_size import compute_effective_weight
from pyeval.stats.interval_estimate import IntervalEstimate, build_interval_estimate
from pyeval.stats.quantiles import compute_t_quantile
from pyeval.stats.symmetry import compute_symmetry_test
from pyeval.stats.variance import Sample, build_sample

_MIN_CHI_SQUARE_COUNT = 25
# Whether each classifier is correct in the four cells: both, only the first, only the second, neither.
_IS_CORRECT = np.array([[1.0, 1, 0, 0], [1, 0, 1, 0]])

# The test's name, its statistic, its p-value and its degrees of freedom.
type _TestResult = tuple[str, float, float, float | None]


def mcnemar_test(
    data_a: ColumnLike,
    data_b: ColumnLike,
    reference: ColumnLike,
    *,
    exact: bool | None = None,
    confidence_level: float = 0.95,
    alternative: Alternative = "two-sided",
    margin: float = 0,
    weights: ColumnLike | None = None,
    weight_type: WeightType | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    na: str = "raise",
) -> Comparison:
    """Test the accuracy of `data_a` minus that of `data_b`, for any number of classes.

    Parameters
    ----------
    data_a, data_b, reference
        The two classifiers' labels, and then the true labels.
    exact
        True for the p-value of R's `binom.test`, and False for that of `mcnemar.test`, whose statistic both
        report. None is exact for under 25 discordant pairs.
    confidence_level
        The level of Bonett and Price's two-sided interval of the difference.
    alternative
        "two-sided", or whether `data_a` is "greater" or "less" than `data_b`.
    margin
        For non-inferiority, by Tango's score test: "greater" tests a > b - `margin`, "less" a < b + `margin`.
    weights, weight_type, clusters, strata, na
        As in `confusion_matrix`. Under sampling weights, clusters or strata, it is a design-based t test.

    Returns
    -------
    Comparison

    Raises
    ------
    InputError
        If the columns are invalid, if the design supports no variance, or if `exact=True` cannot apply.

    Examples
    --------
    >>> mcnemar_test([1, 1, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0], [1, 1, 1, 0, 0, 0]).pvalue
    0.0625
    """
    if exact not in (None, True, False):
        raise InputError(
            t"{Parameter('exact', exact)} is not valid. Give True, False, or None to choose by the counts."
        )
    level, hypothesis = check_confidence_level(confidence_level), parse_hypothesis(alternative, margin)
    tally = tally_paired_labels(
        data_a, data_b, reference, DesignArguments(weights, weight_type, clusters, strata), None, na
    )
    first, second = (column.raw == tally.reference.raw for column in (tally.first, tally.second))
    return compare_outcomes(first, second, tally.design, hypothesis, level, exact, tally.omitted_count)


@suppress_float_warnings
def compare_outcomes(
    is_correct_a: BoolArray,
    is_correct_b: BoolArray,
    design: StudyDesign,
    hypothesis: Hypothesis,
    level: float,
    exact: bool | None = None,
    omitted_count: int = 0,
) -> Comparison:
    """Return `mcnemar_test` from whether each classifier is correct in each entry of `design`."""
    cell_indexes = 2 * ~is_correct_a + ~is_correct_b
    cells = sum_by_index(cell_indexes, design.weights.values, 4)
    sample = build_sample(Sampling.from_design(design, cell_indexes), cells)
    if exact and (hypothesis.margin or not sample.is_simple):
        raise InputError(
            t"{Parameter('exact', True)} needs counts of independent rows and no {Parameter('margin')}. "
            t"Leave it out."
        )
    accuracies = _IS_CORRECT @ cells / cells.sum()
    first, second = (_IS_CORRECT - accuracies[:, None]) / cells.sum()
    counts = cells / compute_effective_weight(sample, first - second)
    degrees = math.inf if sample.is_simple else float(sample.describe_domain().degrees_of_freedom)
    error = float(np.sqrt(sample.compute_variance(first - second)))
    values = _estimate_bonett_price(counts, error, float(compute_t_quantile(level, degrees)), sample)
    if sample.is_simple and not hypothesis.margin:
        name, statistic, pvalue, test_degrees = compute_mcnemar_test(cells, hypothesis, exact)
    else:
        if hypothesis.margin or not error > 0:
            name, null = "Tango's score", hypothesis.null_difference
            statistic = float(compute_tango_statistic(counts[1], counts[2], counts.sum(), null))
        else:
            name, statistic = "Design-based McNemar", float(values.estimate) / error
        pvalue, test_degrees = (
            hypothesis.compute_pvalue(statistic, degrees),
            None if sample.is_simple else degrees,
        )
    return Comparison(
        f"{name} test of the accuracy",
        (float(accuracies[0]), float(accuracies[1])),
        statistic,
        pvalue,
        build_interval("accuracy difference", values, level, None, omitted_count),
        test_degrees,
        alternative=hypothesis.alternative,
        margin=hypothesis.margin,
        variances=(float(sample.compute_variance(first)), float(sample.compute_variance(second))),
        covariance=float(sample.compute_covariance(first, second)),
    )


def _estimate_bonett_price(
    counts: FloatArray, error: float, quantile: float, sample: Sample
) -> IntervalEstimate:
    """Return Bonett and Price's (2012) interval, which adds 1 to each discordant count."""
    total, (_, only_first, only_second, _) = counts.sum() + 2, counts
    center = (only_first - only_second) / total
    half_width = quantile * np.sqrt(((only_first + only_second + 2) / total - center**2) / total)
    estimate = (sample.weights[1] - sample.weights[2]) / sample.weights.sum()
    low, high = np.clip([center - half_width, center + half_width], -1, 1)
    return build_interval_estimate(estimate, low, high, error, "Bonett-Price")


def compute_mcnemar_test(cells: FloatArray, hypothesis: Hypothesis, exact: bool | None) -> _TestResult:
    """Test the counts of independent rows: both correct, only the first, only the second, neither."""
    _, only_first, only_second, _ = cells.tolist()
    discordant_count = only_first + only_second
    statistic, _ = compute_symmetry_test(cells.reshape(2, 2))
    if discordant_count < _MIN_CHI_SQUARE_COUNT if exact is None else exact:
        greater, less = (
            compute_upper_tail(count, discordant_count, 0.5) for count in (only_first, only_second)
        )
        pvalues = {"greater": greater, "less": less, "two-sided": min(1.0, 2 * min(greater, less))}
        return "McNemar's exact", statistic, pvalues[hypothesis.alternative], None
    z = math.copysign(math.sqrt(statistic), only_first - only_second)
    return "McNemar's chi-square", statistic, hypothesis.compute_pvalue(z), 1
