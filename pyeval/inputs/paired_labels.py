"""Two classifiers' labels and the reference, on the same rows, as a tally of the triples that occur."""

from typing import NamedTuple

from pyeval.core.class_tally import ClassTally
from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.labels import Label
from pyeval.core.study_design import StudyDesign
from pyeval.inputs.design import DesignArguments
from pyeval.inputs.label_columns import align_labels, build_class_tally, read_label_sample


class PairedTally(NamedTuple):
    """Entries sorted by reference class. The columns have the same levels, and `raw` holds their codes."""

    first: EncodedColumn[Label]
    second: EncodedColumn[Label]
    reference: EncodedColumn[Label]
    design: StudyDesign
    omitted_count: int

    def build_tally(self, predicted: EncodedColumn[Label]) -> ClassTally:
        """Return the class tally of `first` or of `second`."""
        return build_class_tally(predicted, self.reference, design=self.design)


def tally_paired_labels(
    data_a: object,
    data_b: object,
    reference: object,
    design_arguments: DesignArguments,
    levels: object,
    na: str,
) -> PairedTally:
    """Validate three label columns, and return their distinct entries."""
    sample = read_label_sample(
        {"data_a": data_a, "data_b": data_b, "reference": reference}, design_arguments, na
    )
    (first, second, aligned_reference), design = align_labels(sample, levels)
    return PairedTally(first, second, aligned_reference, design, sample.omitted_count)
