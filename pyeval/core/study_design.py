"""How the rows were sampled: weights, clusters and strata. Variances depend on it, and estimates do not."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pyeval.core.arrays import SELECT_ALL, Array, FloatArray, ReadOnlyArrays, Selection, sum_by_index
from pyeval.core.encoded_column import EncodedColumn, concatenate_columns
from pyeval.core.errors import InputError, Parameter
from pyeval.core.ordering import index_distinct
from pyeval.core.weights import Weights, WeightType, concatenate_weights


@dataclass(frozen=True, eq=False)
class StudyDesign:
    """The weight, cluster and stratum of each entry. Clusters are nested in strata."""

    weights: Weights
    clusters: EncodedColumn[Hashable] | None = None
    strata: EncodedColumn[Hashable] | None = None
    # For a subset, such as a segment: the whole sample's number of sampling units by stratum code.
    stratum_sizes: FloatArray | None = None

    @classmethod
    def from_counts(cls, counts: Array) -> StudyDesign:
        """Return the design of entries that each hold `counts` independent, unweighted rows."""
        return cls(Weights(counts.astype(np.float64), "frequency", counts))

    @classmethod
    def from_row_count(cls, row_count: int) -> StudyDesign:
        """Return the design of independent, unweighted rows."""
        return cls(Weights(np.broadcast_to(1.0, row_count)))

    @property
    def is_simple(self) -> bool:
        """Whether the entries are counts of independent rows."""
        return self.weights.weight_type == "frequency" and self.clusters is None and self.strata is None

    def take(self, selection: Selection) -> StudyDesign:
        """Return the selected entries."""
        if selection is SELECT_ALL:
            return self
        clusters, strata = (
            None if key is None else key.take(selection) for key in (self.clusters, self.strata)
        )
        return StudyDesign(self.weights.take(selection), clusters, strata, self.stratum_sizes)

    def get_stratum_codes(self) -> Array:
        """Return each entry's stratum code, which is 0 without strata."""
        return np.zeros(len(self.weights.values), np.intp) if self.strata is None else self.strata.get_codes()

    def index_clusters(self) -> tuple[Array, Array]:
        """Return each entry's cluster index, and each cluster's stratum code. `clusters` must be set."""
        assert self.clusters is not None
        cluster_count = len(self.clusters.values)
        keys = self.get_stratum_codes() * cluster_count + self.clusters.get_codes()
        distinct_keys, indexes = index_distinct(keys)
        return indexes, distinct_keys // cluster_count

    def get_stratum_sizes(self) -> FloatArray:
        """Return the whole sample's number of sampling units, clusters or else rows, by stratum code."""
        if self.stratum_sizes is not None:
            return self.stratum_sizes
        design = self.take(self.weights.values > 0)
        stratum_count = 1 if self.strata is None else len(self.strata.values)
        if self.clusters is None:
            return sum_by_index(design.get_stratum_codes(), design.weights.get_unit_counts(), stratum_count)
        return sum_by_index(design.index_clusters()[1], None, stratum_count)

    def with_stratum_sizes(self) -> StudyDesign:
        """Return a design whose subsets keep this sample's stratum sizes, as domain estimation requires."""
        if self.clusters is None and self.strata is None:
            return self
        return replace(self, stratum_sizes=self.get_stratum_sizes())


def concatenate_designs(designs: Sequence[StudyDesign]) -> StudyDesign:
    """Return the entries of `designs` in sequence. Equal identifiers are the same cluster or stratum."""
    keys = {}
    for name in ("clusters", "strata"):
        columns = [column for design in designs if (column := getattr(design, name)) is not None]
        if 0 < len(columns) < len(designs):
            raise InputError(t"Only some of the operands have {Parameter(name)}. Give it to all or none.")
        keys[name] = concatenate_columns(columns) if columns else None
    weights = concatenate_weights([design.weights for design in designs])
    return StudyDesign(weights, keys["clusters"], keys["strata"])


@dataclass(frozen=True, eq=False)
class Sampling(ReadOnlyArrays):
    """What a tally keeps of its rows for inference. The default is independent, unweighted rows."""

    weight_type: WeightType | None = "frequency"
    # The rows with a positive weight. None if that is the tally's total, or unknown.
    row_count: int | None = None
    # None for independent counts, and for a table of fractions, which has no rows.
    design: StudyDesign | None = None
    # For each entry of `design`, the index of its cell in the tally.
    cell_indexes: Array | None = None

    @classmethod
    def from_design(cls, design: StudyDesign, cell_indexes: Array | None) -> Sampling:
        """Return the sampling of entries with positive weights. A simple design needs no `cell_indexes`."""
        row_count = design.weights.count_rows()
        if design.is_simple:
            return cls("frequency", row_count)
        return cls(design.weights.weight_type, row_count, design, cell_indexes)

    @property
    def is_simple(self) -> bool:
        """Whether the cells are counts of independent rows, so that the classical methods apply."""
        return self.weight_type == "frequency" and self.design is None

    @property
    def has_rows(self) -> bool:
        """Whether the rows are known, which is false only for a table of fractions."""
        return self.is_simple or self.design is not None

    @property
    def has_integer_weights(self) -> bool:
        """Whether every cell is known to be an integer, so that sums of cells are exact."""
        return self.weight_type != "sampling"

    def check_weight_type(self) -> None:
        """Raise `InputError` if the weights could be of either type. Every interval and test calls this."""
        if self.weight_type is None:
            raise InputError(
                t"The weights are whole numbers, and intervals and p-values depend on their type. Pass "
                t"{Parameter('weight_type', 'frequency')} if a weight counts identical rows, or "
                t"{Parameter('weight_type', 'sampling')} for survey weights, amounts or other importances."
            )

    def remap_cells(self, new_indexes: Array) -> Sampling:
        """Return the sampling of a tally whose cell `new_indexes[i]` holds the rows of this one's cell i."""
        return (
            self if self.cell_indexes is None else replace(self, cell_indexes=new_indexes[self.cell_indexes])
        )

    def get_entries(self, cell_weights: FloatArray) -> tuple[Array, StudyDesign]:
        """Return the entries that rebuild a tally with these cell weights: their cell indexes and design."""
        if self.design is not None and self.cell_indexes is not None:
            return self.cell_indexes, self.design
        cell_indexes = cell_weights.nonzero()[0]
        values = cell_weights[cell_indexes]
        row_counts = values.astype(np.int64)
        if self.row_count is not None and self.row_count != row_counts.sum():
            # Frequency weights keep only the total row count, so it is assigned to the first entry.
            row_counts = np.zeros_like(row_counts)
            row_counts[:1] = self.row_count
        return cell_indexes, StudyDesign(Weights(values, self.weight_type, row_counts))
