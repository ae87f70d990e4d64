"""The class tally of a score tally at one cutoff."""

from dataclasses import replace

import numpy as np

from pyeval.core.class_tally import ClassTally
from pyeval.core.labels import Label
from pyeval.core.score_tally import ScoreTally


def build_cutoff_tally(
    tally: ScoreTally, point: int, levels: tuple[Label, ...], positive: Label
) -> ClassTally:
    """Return the two-class table at a point of the curve, with the same sampling design."""
    matrix = tally.get_counts(point).to_matrix()
    is_flipped = levels[0] != positive
    table = ClassTally.from_matrix(levels, matrix[::-1, ::-1] if is_flipped else matrix)
    if not tally.sampling.is_simple:
        # Only the side of the cutoff matters.
        tally, point = tally.merge_scores(np.array([point])), min(point, 1)
    sampling = tally.sampling
    if sampling.cell_indexes is not None:
        is_negative, score_indexes = np.divmod(sampling.cell_indexes, len(tally.scores))
        cells = 2 * (is_negative ^ is_flipped) + ((score_indexes >= point) ^ is_flipped)
        # A weight too small to change a cumulative sum leaves its cell empty, so it joins a neighbour.
        indexes = (2 * table.reference + table.predicted).searchsorted(cells).clip(max=len(table.weights) - 1)
        sampling = replace(sampling, cell_indexes=indexes)
    return replace(table, sampling=sampling, declared=levels)
