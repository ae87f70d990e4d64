"""Any registered measure as a scikit-learn scorer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
lazy from sklearn.utils.metadata_routing import MetadataRequest

from pyeval.core.encoded_column import EncodedColumn
from pyeval.core.errors import InputError, Parameter, check_choice
from pyeval.core.labels import Label, resolve_levels
from pyeval.formatting.r_numbers import format_label
from pyeval.inputs.columns import ColumnLike, check_index_order
from pyeval.inputs.design import DesignArguments
from pyeval.inputs.label_columns import align_labels, build_class_tally, read_label_sample
from pyeval.inputs.labels import check_comparable, find_class, resolve_positive, to_levels
from pyeval.measures.averaging import average_classes, check_average, check_zero_division, get_class_weights
from pyeval.measures.lookup import find_measure
from pyeval.measures.registry import COUNT_KINDS, MEASURES, check_options
from pyeval.model_selection.estimator_outputs import Classifier, EstimatorOutputs, decode_labels
from pyeval.model_selection.measure_traits import MeasureTraits, find_traits
from pyeval.results.confusion import ConfusionMatrix
from pyeval.results.confusion_builder import build_confusion_matrix
from pyeval.results.performance_builder import performance
from pyeval.results.prediction_builder import prediction


class Classes(NamedTuple):
    """The classes under which every fold is measured, and whether the user chose their order."""

    levels: tuple[Label, ...]
    is_ordered: bool


def _read_reference(y: ColumnLike, model_classes: tuple[Label, ...]) -> EncodedColumn[Label]:
    sample = read_label_sample({"y": y}, DesignArguments(), "omit")
    if sample.omitted_count:
        raise InputError(
            f"{sample.omitted_count:,} of {sample.omitted_count + len(sample.columns['y']):,} rows have no "
            "label in y. Drop them from X and y."
        )
    check_comparable(model_classes, sample.columns["y"].list_observed(), "the estimator's classes_ and y")
    return sample.columns["y"]


def resolve_classes(y: ColumnLike, model_classes: tuple[Label, ...] = ()) -> Classes:
    """Return the classes of `y` and of a model. An unused category does not turn two classes into three."""
    column = _read_reference(y, model_classes)
    present = dict.fromkeys([*model_classes, *column.list_observed()])
    declared = tuple(label for label in column.declared if label in present or len(present) != 2)
    levels = resolve_levels(present, declared)
    return Classes(levels, column.is_ordered and levels == declared)


def build_fold_matrix(
    predicted: ColumnLike, y: ColumnLike, weights: ColumnLike | None, classes: Classes
) -> ConfusionMatrix:
    """Return the confusion matrix under all `classes`, including those that the fold lacks."""
    sample = read_label_sample({"predictions": predicted, "y": y}, DesignArguments(weights), "raise")
    aligned = align_labels(sample, classes.levels)
    tally = build_class_tally(*aligned.columns, design=aligned.design)
    return build_confusion_matrix(replace(tally, is_ordered=classes.is_ordered), None)


@dataclass(eq=False)
class Scorer:
    """A measure for scikit-learn's `scoring=`. `scorer` returns one."""

    name: str
    positive: Label | None
    average: str | None
    classes: Classes | None = field(repr=False)
    zero_division: float = field(repr=False)
    options: Mapping[str, object]
    traits: MeasureTraits = field(repr=False)
    weight_request: bool | str | None = field(default=True, repr=False)

    def __call__(
        self, estimator: Classifier, X: object, y: ColumnLike, sample_weight: ColumnLike | None = None
    ) -> float:
        """Return the measure of a fitted `estimator` on `X` and `y`, negated where lower is better."""
        check_index_order([("X", X), ("y", y), ("sample_weight", sample_weight)])
        estimator, y = decode_labels(estimator, y)
        return self._sign * self._compute_value(EstimatorOutputs(estimator, X), y, sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Set which weights scikit-learn's metadata routing passes to this scorer, and return the scorer.

        Parameters
        ----------
        sample_weight : bool, str or None
            True, the default, requests `sample_weight`. False ignores it. A string requests it by that alias.
        """
        self.weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the request for sample weights, for scikit-learn's metadata routing."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    def _get_scope(self, levels: tuple[Label, ...]) -> str | None:
        """Return the class or average that the value refers to, unless it is the default class of two."""
        if self.positive is not None:
            return f"class {format_label(find_class(self.positive, levels))}"
        if self.average is not None:
            return f"{self.average} average"
        is_averaged = (
            MEASURES[self.name].kind not in ("table", "ordinal") and not self.traits.has_multiclass_form
        )
        return "macro average" if is_averaged and len(levels) > 2 else None

    def _compute_value(
        self, outputs: EstimatorOutputs, y: ColumnLike, weights: ColumnLike | None = None
    ) -> float:
        """Return the measure with its own sign."""
        if MEASURES[self.name].kind not in COUNT_KINDS:
            return self._compute_from_scores(outputs, y, weights)
        classes = self.classes or resolve_classes(y, outputs.classes)
        return self._compute_from_matrix(build_fold_matrix(outputs.labels, y, weights, classes))

    def _compute_from_matrix(self, matrix: ConfusionMatrix) -> float:
        """Return a measure of counts with its own sign."""
        positive, average = self._resolve_positive(matrix.levels), self.average
        if positive is None and MEASURES[self.name].kind == "class":
            average = average or "macro"
        matrix = build_confusion_matrix(matrix.tally, positive)
        value = matrix.measure(self.name, average, zero_division=self.zero_division, **self.options)  # type: ignore[arg-type]
        return float(value)

    def _compute_from_scores(
        self, outputs: EstimatorOutputs, y: ColumnLike, weights: ColumnLike | None
    ) -> float:
        observed = _read_reference(y, outputs.classes).list_observed()
        unseen = [label for label in observed if label not in outputs.classes]
        scores = outputs.ranking_scores if self.traits.is_rank_based else outputs.probabilities
        # The model gives probability 0 to a class that its training rows lacked.
        scores = np.pad(scores, [(0, 0), (0, len(unseen))], constant_values=0)
        by_class = prediction(scores, y, levels=(*outputs.classes, *unseen), weights=weights)
        positive = self._resolve_positive(by_class.levels)
        uses_all_columns = self.traits.extends_binary_form if len(by_class) == 2 else positive is None
        if self.traits.has_multiclass_form and self.average is None and uses_all_columns:
            return by_class.measure(self.name, None, zero_division=math.nan, **self.options)
        members = list(by_class) if positive is None else [by_class[positive]]
        values = np.array(
            [performance(member, self.name, "cutoff", **self.options).value for member in members]
        )
        sizes = np.array([member.n_positive for member in members], dtype=np.float64)
        class_weights = get_class_weights(sizes, self.average or "macro") if positive is None else np.ones(1)
        return float(average_classes(values, class_weights, self.zero_division))

    def _resolve_positive(self, levels: tuple[Label, ...]) -> Label | None:
        if self.average is not None:
            return None
        return resolve_positive(
            self.positive, levels, repr(self.name) if self.traits.depends_on_positive else None
        )

    # scikit-learn reads the following private members of any scorer: the first in searches with several
    # scorers, and the others in `TunedThresholdClassifierCV`.

    def _accept_sample_weight(self) -> bool:
        return True

    @property
    def _sign(self) -> int:
        return -1 if MEASURES[self.name].better == "lower" else 1

    @property
    def _kwargs(self) -> dict[str, object]:
        return {} if self.positive is None else {"pos_label": self.positive}

    def _score_func(
        self, y_true: ColumnLike, y_pred: ColumnLike, sample_weight: ColumnLike | None = None, **_: object
    ) -> float:
        if MEASURES[self.name].kind not in COUNT_KINDS:
            raise InputError(
                f"{self.name!r} is a measure of scores, which a decision threshold does not change. "
                "Tune the threshold with a measure of predicted labels, such as 'f1'."
            )
        classes = self.classes or resolve_classes(y_true, to_levels(np.unique(np.asarray(y_pred))))
        return self._compute_from_matrix(build_fold_matrix(y_pred, y_true, sample_weight, classes))


def scorer(
    name: str,
    positive: Label | None = None,
    *,
    average: str | None = None,
    levels: ColumnLike | None = None,
    zero_division: float = math.nan,
    **options: object,
) -> Scorer:
    """Build a scikit-learn scorer from a registered measure. It is negated where lower is better.

    Parameters
    ----------
    name : str
        The measure's name, or any of its aliases.
    positive : label, optional
        The class to measure. It is required if the measure depends on it and two text labels do not imply it.
    average : {"macro", "weighted", "micro"}, optional
        The average over the classes; "micro" is for measures of labels. With more than two classes the
        default is "macro", but "log_loss", "brier" and "ece" take their multiclass forms.
    levels : sequence, optional
        The classes in order, which an ordinal measure of text labels requires.
    zero_division : float
        The value of a class for which the measure is undefined.
    **options
        The measure's own options.

    Returns
    -------
    Scorer
        A callable `(estimator, X, y, sample_weight=None) -> float`.

    Raises
    ------
    InputError
        If the measure is unknown or is not one number, or if an argument does not apply to it.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0]] * 4, [0, 0, 0, 1]
    >>> scorer("error_rate")(DummyClassifier().fit(X, y), X, y)
    -0.25
    """
    measure = find_measure(name)
    if not measure.is_number:
        find_measure(name, (*COUNT_KINDS, "summary", "matrix"), "as a scorer, since it is not one number")
    check_options(options, measure)
    if average is not None and measure.kind in COUNT_KINDS:
        check_average(measure, average)
    elif measure.kind == "matrix" and (average, positive) != (None, None):
        raise InputError(
            t"{measure.name!r} is one number for all classes. "
            t"Leave out {Parameter('average')} and {Parameter('positive')}."
        )
    elif average is not None:
        check_choice("average", average, ("macro", "weighted"))
    if average is not None and positive is not None:
        raise InputError(
            t"{Parameter('average', average)} covers every class, and {Parameter('positive', positive)} "
            t"selects one. Give one of them."
        )
    classes = None if levels is None else Classes(to_levels(levels), is_ordered=True)
    traits = find_traits(measure, options)
    return Scorer(
        measure.name, positive, average, classes, check_zero_division(zero_division), options, traits
    )
