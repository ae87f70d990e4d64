"""The state of one group of an evaluation."""

from dataclasses import replace

from pyeval.core.labels import Label
from pyeval.evaluation.entries import Entries
from pyeval.evaluation.groups import Groups
from pyeval.evaluation.state import EvaluationState
from pyeval.inputs.score_columns import BinaryClasses


def select_group(
    state: EvaluationState,
    groups: Groups,
    index: int,
    levels: tuple[Label, ...],
    classes: BinaryClasses | None,
) -> EvaluationState:
    """Return the group at `index`, with the `levels`, score `classes` and stratum sizes of all rows."""
    spec = state.spec
    declared = levels or (classes.levels if classes else ())

    def select(entries: Entries) -> Entries:
        categorical = {
            column: values for column, values in entries.categorical.items() if column not in spec.by
        }
        categorical[spec.reference] = categorical[spec.reference].with_levels(declared)
        design = entries.design and entries.design.with_stratum_sizes()
        return replace(entries, categorical=categorical, design=design).take(
            groups.get_indexes(entries) == index
        )

    positive = spec.positive if classes is None else classes.positive
    group = [[column.name, value] for column, value in zip(spec.by, groups.keys[index], strict=True)]
    return replace(
        state.map_entries(select),
        spec=replace(spec, by=(), positive=positive),
        read_arguments={**state.read_arguments, "group": group},
    )
