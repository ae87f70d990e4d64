"""What to evaluate: the column that has each role, and the options."""

from dataclasses import dataclass, fields, replace

from pyeval.core.errors import InputError, Parameter
from pyeval.core.labels import Label
from pyeval.core.score_tally import ScoreDirection
from pyeval.core.weights import WeightType
from pyeval.evaluation.class_score_columns import ClassScoreColumns
from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.io.columns import Column, ColumnType

# These select what is shown or how rows are read, so evaluations that differ in them still merge.
_MERGEABLE_FIELDS = ("measures", "mode", "na", "exact_labels")


@dataclass(frozen=True)
class EvaluationSpec:
    """The arguments of `evaluate` that define its results. Each field has the name of its parameter."""

    reference: Column
    predicted: tuple[Column, ...] = ()
    scores: tuple[Column, ...] = ()
    class_scores: tuple[ClassScoreColumns, ...] = ()
    by: tuple[Column, ...] = ()
    weights: Column | None = None
    clusters: Column | None = None
    strata: Column | None = None
    weight_type: WeightType | None = None
    positive: Label | None = None
    levels: tuple[Label, ...] | None = None
    direction: ScoreDirection = "higher"
    cutoff: float | None = None
    # None selects the registry's default measures.
    measures: tuple[MeasureRequest, ...] | None = None
    mode: str = "sens_spec"
    na: str = "raise"
    round_scores: int | None = None
    exact_labels: bool = False

    @property
    def columns(self) -> list[Column]:
        """The distinct columns to read. One name occurs twice if it has roles of two types."""
        design = [column for column in (self.weights, self.clusters, self.strata) if column is not None]
        class_scores = [column for model in self.class_scores for column in model.columns]
        return list(
            dict.fromkeys([*self.by, self.reference, *self.predicted, *self.scores, *class_scores, *design])
        )

    def merge(self, other: EvaluationSpec) -> EvaluationSpec:
        """Return the specification of both evaluations' rows. Raise `InputError` if they are incompatible."""
        for field in fields(self):
            values = getattr(self, field.name), getattr(other, field.name)
            if field.name not in _MERGEABLE_FIELDS and values[0] != values[1]:
                first, second = map(_describe_value, values)
                raise InputError(
                    t"The evaluations cannot be merged, since they differ in {Parameter(field.name)}: "
                    t"{first!r} and {second!r}. Evaluate each batch with the same columns and options."
                )
        measures = tuple(dict.fromkeys([*(self.measures or ()), *(other.measures or ())])) or None
        na = "omit" if "omit" in (self.na, other.na) else "raise"
        return replace(self, measures=measures, na=na, exact_labels=self.exact_labels or other.exact_labels)


# The type of the columns that have each role.
ROLE_TYPES = frozendict(
    reference=ColumnType.LABEL,
    predicted=ColumnType.LABEL,
    scores=ColumnType.NUMBER,
    by=ColumnType.GROUP,
    weights=ColumnType.WEIGHT,
    clusters=ColumnType.IDENTIFIER,
    strata=ColumnType.IDENTIFIER,
)


def _describe_value(value: object) -> object:
    if isinstance(value, Column):
        return value.name
    if isinstance(value, ClassScoreColumns):
        return dict(zip(value.class_names, value.column_names, strict=True))
    return list(map(_describe_value, value)) if isinstance(value, tuple) else value
