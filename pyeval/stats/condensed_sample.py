"""The sample of a score tally's cells with a value for each, in bounded memory for a stored tally.

Every variance, degrees of freedom and effective size depends on the values only through each class's
extremes, and their first two moments in each class and sampling unit. A stored tally is therefore replaced by
a few cells with the same extremes and moments, to which the formulas for a tally in memory apply unchanged.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally
from pyeval.core.stored_tally import StoredTally
from pyeval.core.study_design import Sampling, StudyDesign
from pyeval.core.weights import Weights
from pyeval.stats.variance import Sample, build_sample

# The relative weight of a cell that only carries squared weights. It is too small to change any sum.
_NEGLIGIBLE_WEIGHT = 1e-40


class CellValues(NamedTuple):
    """Cells of shape (2, M), positives first."""

    sampling: Sampling
    weights: tuple[FloatArray, FloatArray]
    values: FloatArray

    def build_sample(self) -> Sample:
        """Return the sample of the flattened cells."""
        return build_sample(self.sampling, np.concatenate(self.weights))


class EntryValues(NamedTuple):
    """A batch of entries, each with a value."""

    is_negative: Array
    values: FloatArray
    design: StudyDesign
    # Each class's smallest and largest value, in shape (2, 2). Those of empty cells may count.
    extremes: FloatArray


def evaluate_cells(tally: ScoreTally, compute_values: Callable[[ScoreTally], FloatArray]) -> CellValues:
    """Return the cells of `tally`, or their equivalent, with `compute_values` of each block.

    Moments are summed about 0, so the values should be centered.
    """
    if not isinstance(tally, StoredTally):
        return CellValues(tally.sampling, (tally.events, tally.non_events), compute_values(tally))
    if tally.sampling.is_simple:
        sums = np.array([*tally.map_blocks(lambda block: _summarize_classes(block, compute_values(block)))])
        extremes = np.stack([np.fmin.reduce(sums[..., 3]), np.fmax.reduce(sums[..., 4])], axis=1)
        weights, values = _match_moments(sums[..., :3].sum(axis=0).T[..., None], extremes)
        return _add_minimum(tally.sampling, weights, values, extremes)

    def list_entries(block: ScoreTally) -> EntryValues:
        values, (cells, design) = compute_values(block), tally.read_entries(block)
        extremes = np.stack([np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)], axis=1)
        return EntryValues(cells >= values.shape[1], values.ravel().take(cells), design, extremes)

    return condense_entries(tally.map_blocks(list_entries), tally.template)


def _summarize_classes(block: ScoreTally, values: FloatArray) -> list[list[float]]:
    rows = []
    for weights, own in zip((block.events, block.non_events), values, strict=True):
        products = weights * own
        rows.append([weights.sum(), products.sum(), np.einsum("i,i", products, own), own.min(), own.max()])
    return rows


def condense_entries(batches: Iterable[EntryValues], template: StudyDesign) -> CellValues:
    """Return few cells that are equivalent to the entries. `template` has the same units, and their sizes."""
    unit_keys, examples = np.unique(_get_unit_keys(template), return_index=True)
    unit_count, is_frequency = len(unit_keys), template.weights.weight_type == "frequency"
    # The variance of unclustered rows has the squared weights as coefficients.
    has_square_moments = not is_frequency and template.clusters is None
    # The moments of order 0 to 2 under the weights, and under their squares; and then the row count.
    sums, extremes = np.zeros((7, 2 * unit_count)), np.full((2, 2), np.nan)
    for is_negative, values, design, own_extremes in batches:
        keys = is_negative * unit_count
        if unit_count > 1:
            keys += unit_keys.searchsorted(_get_unit_keys(design))
        weights = design.weights
        addends = [weights.values, weights.values * values, weights.values * values**2]
        if not is_frequency:
            np.add.at(sums[6], keys, weights.get_row_counts().astype(np.float64))
            squares = weights.get_squares()
            addends += [squares, squares * values, squares * values**2] if has_square_moments else [squares]
        for total, addend in zip(sums, addends, strict=False):
            np.add.at(total, keys, np.ascontiguousarray(addend))
        extremes = np.stack([np.fmin(extremes, own_extremes)[:, 0], np.fmax(extremes, own_extremes)[:, 1]], 1)
    moments = sums.reshape(7, 2, unit_count)
    cell_weights, cell_values = _match_moments(moments[:3], extremes)
    # The second cell of a unit is never empty, so it takes the unit's totals.
    squares, row_counts = (np.hstack([0 * totals, totals]) for totals in moments[[3, 6]])
    if has_square_moments:
        own_squares, square_values = _match_moments(moments[3:6], extremes)
        negligible = _NEGLIGIBLE_WEIGHT * np.tile(moments[0], 2) * (own_squares > 0)
        cell_weights, cell_values = (
            np.hstack([cell_weights, negligible]),
            np.hstack([cell_values, square_values]),
        )
        squares, row_counts = np.hstack([0 * squares, own_squares]), np.hstack([row_counts, 0 * row_counts])
    classes, cells = cell_weights.nonzero()
    units = template.take(examples[cells % unit_count])
    extra = [] if is_frequency else [row_counts[classes, cells], squares[classes, cells]]
    design = StudyDesign(
        Weights(cell_weights[classes, cells], template.weights.weight_type, *extra),
        units.clusters,
        units.strata,
        template.stratum_sizes,
    )
    sampling = Sampling.from_design(design, classes * (cell_weights.shape[1] + 1) + cells)
    return _add_minimum(sampling, cell_weights, cell_values, extremes)


def _get_unit_keys(design: StudyDesign) -> Array:
    keys = design.get_stratum_codes()
    return (
        keys if design.clusters is None else keys * len(design.clusters.values) + design.clusters.get_codes()
    )


@suppress_float_warnings
def _match_moments(moments: FloatArray, extremes: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return two weights and values for each class and unit, with the `moments` of shape (3, 2, units).

    The first value is the class's maximum, which puts the second within its range (Gauss-Radau quadrature).
    """
    total, (minimum, maximum) = moments[0], extremes.T[..., None]
    mean = np.where(total > 0, moments[1] / total, minimum).clip(minimum, maximum)
    gap = maximum - mean
    variance = np.where(total > 0, moments[2] / total - mean**2, 0).clip(0, gap * (mean - minimum))
    has_spread = variance > 0
    upper_weights = np.where(has_spread, total * variance / (variance + gap**2), 0)
    lower_weights = np.where(has_spread, total * gap**2 / (variance + gap**2), total)
    lower_values = np.where(has_spread, mean - variance / gap, mean)
    return np.hstack([upper_weights, lower_weights]), np.hstack([maximum + 0 * total, lower_values])


def _add_minimum(
    sampling: Sampling, weights: FloatArray, values: FloatArray, extremes: FloatArray
) -> CellValues:
    positives, negatives = np.pad(weights, ((0, 0), (0, 1)))
    return CellValues(sampling, (positives, negatives), np.hstack([values, extremes[:, :1]]))
