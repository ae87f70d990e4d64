"""A matrix of class scores with the reference. Its entries are the cells of influence values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pyeval.core.arrays import Array, FloatArray, ReadOnlyArrays, Selection, iter_blocks, sum_by_index
from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label, sort_labels
from pyeval.core.score_rows import ScoreRows, concatenate_rows, concatenate_scores
from pyeval.core.score_tally import ScoreDirection
from pyeval.core.study_design import StudyDesign

# How far a row's sum may be from 1. It admits probabilities that were rounded for a file, or are bfloat16.
PROBABILITY_SUM_TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class ClassScores(ReadOnlyArrays):
    """Entries with a score for each class, without those that had a missing value."""

    levels: tuple[Label, ...]
    # The scores of each of `levels`.
    columns: tuple[Array, ...]
    # Each entry's index in `levels`. It is arbitrary where the weight is 0.
    reference: Array
    # These four are as in `ScoreRows`.
    design: StudyDesign | None = None
    direction: ScoreDirection = "higher"
    omitted: Array | None = None
    order_id: int | None = None

    @property
    def weights(self) -> FloatArray | None:
        """The weight of each entry, or None if each is 1."""
        return None if self.design is None else self.design.weights.values

    @cached_property
    def class_sizes(self) -> FloatArray:
        """The total weight of each reference class."""
        return sum_by_index(self.reference, self.weights, len(self.levels))

    @cached_property
    def tie_order(self) -> list[int]:
        """The indexes of the sorted levels. The first wins a tie, so the column order has no effect."""
        index_by_level = {level: index for index, level in enumerate(self.levels)}
        return [index_by_level[level] for level in sort_labels(self.levels)]

    @cached_property
    def reference_scores(self) -> Array:
        """Each entry's score for its reference class."""
        return self._select_scores(self.reference)

    @cached_property
    def predicted(self) -> Array:
        """The index of each entry's most probable class."""
        order, predicted = np.array(self.tie_order), np.empty(len(self.reference), dtype=np.intp)
        for block in iter_blocks(len(predicted), self._get_block_size()):
            scores = np.array([self.columns[index][block] for index in self.tie_order])
            predicted[block] = order[
                scores.argmax(axis=0) if self.direction == "higher" else scores.argmin(axis=0)
            ]
        return predicted

    @cached_property
    def reference_ranks(self) -> Array:
        """The number of classes that each entry ranks ahead of its reference class."""
        positions = np.argsort(self.tie_order).astype(np.int16)[self.reference]
        ranks = np.zeros(len(positions), dtype=np.int16)
        is_ahead = np.greater if self.direction == "higher" else np.less
        for block in iter_blocks(len(ranks)):
            own_scores, own_positions = self.reference_scores[block], positions[block]
            for position, index in enumerate(self.tie_order):
                scores = self.columns[index][block]
                ranks[block] += is_ahead(scores, own_scores) | (
                    (scores == own_scores) & (position < own_positions)
                )
        return ranks

    @cached_property
    def probability_violation(self) -> str | None:
        """Why the scores are not probabilities, or None if they are."""
        if self.direction == "lower":
            return "lower scores are more positive"
        for block in iter_blocks(len(self.reference), self._get_block_size()):
            columns: list[Array] = [column[block] for column in self.columns]
            scores = np.array(columns, dtype=np.float64)
            if self.weights is not None:
                scores = scores[:, self.weights[block] > 0]
            for extreme in (scores.min(initial=0), scores.max(initial=1)):
                if not 0 <= extreme <= 1:
                    return f"a score is {extreme:.6g}"
            sums = scores.sum(axis=0)
            if (is_invalid := np.abs(sums - 1) > PROBABILITY_SUM_TOLERANCE).any():
                return f"a row sums to {sums[is_invalid][0]:.6g}"
        return None

    def check_probabilities(self, subject: str) -> None:
        """Raise `InputError`, which names `subject`, unless each row is a probability distribution."""
        if self.direction == "lower":
            raise InputError(t"{subject} needs class probabilities, but {Parameter('direction', 'lower')}.")
        if self.probability_violation is not None:
            raise InputError(
                f"{subject} needs class probabilities, but {self.probability_violation}. Give scores from 0 "
                "to 1 that sum to 1 in each row, such as a softmax, with a column for every class."
            )

    def get_rows(self, index: int) -> ScoreRows:
        """Return the class at `index` against the rest."""
        return self._build_rows(self.columns[index], self.reference == index)

    def get_top_label_rows(self) -> ScoreRows:
        """Return each entry's best score, with correct predictions as the positive class."""
        return self._build_rows(self._select_scores(self.predicted), self.predicted == self.reference)

    def get_pooled_rows(self) -> ScoreRows:
        """Return every class against the rest in one column, class by class, with weights but no design."""
        design = None if self.design is None else StudyDesign(self.design.weights)
        unpaired = replace(self, design=design, omitted=None)
        return concatenate_rows([unpaired.get_rows(index) for index in range(len(self.levels))])

    def take(self, selection: Selection) -> ClassScores:
        """Return the selected entries."""
        columns, design = tuple(column[selection] for column in self.columns), self.design
        return replace(
            self,
            columns=columns,
            reference=self.reference[selection],
            design=design and design.take(selection),
        )

    def get_design(self) -> StudyDesign:
        """Return the design, which without one is that of independent, unweighted rows."""
        return self.design or StudyDesign.from_row_count(len(self.reference))

    def drop_zero_weights(self) -> ClassScores:
        """Return the entries whose weight is positive."""
        return self if self.weights is None or self.weights.all() else self.take(self.weights > 0)

    def _build_rows(self, scores: Array, is_positive: Array) -> ScoreRows:
        return ScoreRows(scores, is_positive, self.design, self.direction, self.omitted, self.order_id)

    def _get_block_size(self) -> int:
        """Return the number of entries whose scores fit in the processor cache."""
        return max(1024, (1 << 17) // len(self.levels))

    def _select_scores(self, class_indexes: Array) -> Array:
        selected = np.empty(len(class_indexes), np.result_type(*{column.dtype for column in self.columns}))
        for block in iter_blocks(len(selected), self._get_block_size()):
            scores = np.array([column[block] for column in self.columns])
            selected[block] = scores[class_indexes[block], np.arange(scores.shape[1])]
        return selected


def concatenate_class_scores(parts: Sequence[ClassScores]) -> ClassScores:
    """Return the entries of `parts` in sequence. They must have the same classes, in any order."""
    levels = parts[0].levels
    rows = concatenate_rows([part.get_rows(0) for part in parts])
    columns = tuple(
        concatenate_scores([part.columns[part.levels.index(level)] for part in parts]) for level in levels
    )
    reference = np.concatenate(
        [np.take(list(map(levels.index, part.levels)), part.reference) for part in parts]
    )
    return ClassScores(levels, columns, reference, rows.design, rows.direction, rows.omitted, rows.order_id)
