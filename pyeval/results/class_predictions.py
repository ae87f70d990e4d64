"""A matrix of class scores as a result: each class against the rest, and measures of the whole matrix."""

import math
from dataclasses import dataclass
from functools import cached_property

from pyeval.core.class_scores import ClassScores, concatenate_class_scores
from pyeval.core.errors import InputError, Parameter, format_values
from pyeval.core.labels import Label
from pyeval.formatting.r_numbers import format_label
from pyeval.inputs.labels import find_class
from pyeval.inputs.score_columns import get_rest_label
from pyeval.inputs.score_layout import tally_top_classes
from pyeval.measures.averaging import check_zero_division
from pyeval.measures.class_score_measures import compute_class_score_value, resolve_average
from pyeval.measures.lookup import find_measure
from pyeval.measures.registry import Measure, check_options
from pyeval.results.base import Summable
from pyeval.results.confusion import ConfusionMatrix
from pyeval.results.confusion_builder import Prevalence, build_confusion_matrix
from pyeval.results.interval import Interval, build_interval
from pyeval.results.prediction import Prediction
from pyeval.results.prediction_sets import PredictionSet
from pyeval.results.properties import TypedProperty
from pyeval.stats.class_score_intervals import estimate_class_score_interval


def _define_measure_property(name: str, average: str | None, description: str) -> TypedProperty[float]:
    def get_measure(self: ClassPredictions) -> float:
        return self.measure(name, average)

    return TypedProperty(get_measure, description)


@dataclass(frozen=True, eq=False, repr=False)
class ClassPredictions(PredictionSet, Summable):
    """Scores for each class. Create one with `prediction`; `pred[label]` is that class against the rest."""

    tally: ClassScores
    n_omitted: int = 0

    @cached_property
    def members(self) -> tuple[Prediction, ...]:  # type: ignore[override]
        """Each class against the rest."""
        return tuple(self[level] for level in self.levels)

    @cached_property
    def _member_by_label(self) -> dict[Label, Prediction]:
        # A member costs a sort and 24 bytes a row, so it is built on first use.
        return {}

    def __getitem__(self, label: Label) -> Prediction:
        label = find_class(label, self.levels, "class")
        if label not in self._member_by_label:
            rows = self.tally.get_rows(self.levels.index(label))
            levels = self.levels if len(self.levels) == 2 else (label, get_rest_label(label))
            self._member_by_label[label] = Prediction(rows.build_tally(), levels, label, rows, self.n_omitted)
        return self._member_by_label[label]

    def __len__(self) -> int:
        return len(self.levels)

    @property
    def levels(self) -> tuple[Label, ...]:
        """The classes, in the order of the score columns."""
        return self.tally.levels

    @property
    def names(self) -> list[str]:
        """The classes as text."""
        return [format_label(level) for level in self.levels]

    @property
    def n(self) -> float:
        """The number of rows, or their total weight."""
        return self.top_label.n

    @property
    def row_count(self) -> int:
        """The number of rows with a positive weight."""
        return self.top_label.row_count

    @property
    def has_probabilities(self) -> bool:
        """Whether each row's scores are from 0 to 1 and sum to 1, within 0.02."""
        return self.tally.probability_violation is None

    @cached_property
    def top_label(self) -> Prediction:
        """The score of the most probable class against whether it is "correct", for calibration."""
        rows = self.tally.get_top_label_rows()
        return Prediction(rows.build_tally(), ("incorrect", "correct"), "correct", rows, self.n_omitted)

    auc = _define_measure_property("auc", "macro", "The macro AUC: the mean over the classes that occur.")
    weighted_auc = _define_measure_property("auc", "weighted", "The mean AUC, weighted by class size.")
    hand_till_auc = _define_measure_property(
        "auc", "hand_till", "Hand and Till's mean AUC over all pairs of classes."
    )
    average_precision = _define_measure_property("average_precision", "macro", "The macro average precision.")
    brier = _define_measure_property("brier", None, "Brier's score: the sum over the classes, from 0 to 2.")
    log_loss = _define_measure_property(
        "log_loss", None, "The mean of -ln(probability of the true class), unclipped."
    )
    ece = _define_measure_property(
        "ece", None, "The expected calibration error; past two classes, of `top_label`."
    )

    def top_k_accuracy(self, k: int = 2) -> float:
        """Compute the proportion of rows whose class is among the `k` with the best scores.

        Parameters
        ----------
        k
            A class count. Ties rank in sorted order, so `k=1` is the accuracy of `confusion_matrix()`.

        Returns
        -------
        float

        Raises
        ------
        InputError
            If `k` is not a positive integer.
        """
        return self.measure("top_k_accuracy", k=k)

    def measure(
        self, name: str, average: str | None = None, *, zero_division: float = math.nan, **options: object
    ) -> float:
        """Compute any registered measure that summarizes scores in one number.

        Parameters
        ----------
        name
            The measure's name, or any of its aliases.
        average
            How to combine the classes that occur in the reference, each against the rest: "macro";
            "weighted", by class size; "micro", which pools all columns; or for the AUC "hand_till", over all
            pairs of classes. By default `log_loss`, `brier`, `ece` and `top_k_accuracy` take the whole
            matrix, and other measures are "macro".
        zero_division
            The value of a class for which the measure is undefined.
        options
            The measure's own options.

        Returns
        -------
        float

        Raises
        ------
        InputError
            If the measure is unknown or is not one number, if `average` does not apply to it, or if it needs
            probabilities and a row does not sum to 1.
        """
        measure = _find_measure(name, options)
        return compute_class_score_value(
            measure, self.tally, average, options, check_zero_division(zero_division)
        )

    def get_interval(
        self, name: str, average: str | None = None, *, confidence_level: float = 0.95, **options: object
    ) -> Interval:
        """Compute a measure with its confidence interval, under the study design.

        Parameters
        ----------
        name, average, options
            As in `measure`.
        confidence_level
            The probability that the interval contains the true value.

        Returns
        -------
        Interval

        Raises
        ------
        InputError
            As `measure` does, and if the weights are whole numbers of undeclared type.
        """
        measure = _find_measure(name, options)
        interval = estimate_class_score_interval(measure, self.tally, average, options, confidence_level)
        title = " ".join(filter(None, [resolve_average(measure, average), measure.name]))
        return build_interval(title, interval, confidence_level, None, self.n_omitted)

    def confusion_matrix(self, *, prevalence: Prevalence = None, mode: str = "sens_spec") -> ConfusionMatrix:
        """Compute caret's report for the most probable class. A tie goes to the first class in sorted order.

        Parameters
        ----------
        prevalence, mode
            As in `confusion_matrix`.

        Returns
        -------
        ConfusionMatrix

        Raises
        ------
        InputError
            If `prevalence` or `mode` is invalid.
        """
        return build_confusion_matrix(tally_top_classes(self.tally), None, prevalence, mode, self.n_omitted)

    def __add__(self, other: ClassPredictions) -> ClassPredictions:
        """Return the predictions of both batches' rows, which must score the same classes."""
        if not isinstance(other, ClassPredictions):
            return NotImplemented
        if set(self.levels) != set(other.levels):
            raise InputError(
                f"The predictions score different classes: {format_values(self.levels)} and "
                f"{format_values(other.levels)}. Give both a column of scores for every class."
            )
        if self.tally.direction != other.tally.direction:
            first, second = (Parameter("direction", batch.tally.direction) for batch in (self, other))
            raise InputError(t"The predictions have {first} and {second}. Give both the same.")
        return ClassPredictions(
            concatenate_class_scores([self.tally, other.tally]), self.n_omitted + other.n_omitted
        )

    def _get_averages(self) -> dict[str, float]:
        return {"auc": self.auc, "weighted_auc": self.weighted_auc, "hand_till_auc": self.hand_till_auc}

    def _get_losses(self) -> dict[str, float]:
        return {name: self.measure(name) for name in ("log_loss", "brier", "ece") if self.has_probabilities}

    def __str__(self) -> str:
        macro, weighted, pairwise = self._get_averages().values()
        lines = [
            f"Scores of {len(self)} classes, each positive against the rest\n",
            f"{self._format_table()}\n",
            f"AUC: macro {macro:.4f}, weighted {weighted:.4f}, Hand-Till {pairwise:.4f}",
        ]
        return "\n".join(lines)

    def _get_contents(self) -> dict[str, object]:
        classes = {member.positive: member._get_contents() for member in self}
        return {**self._get_averages(), **self._get_losses(), "classes": classes}


def _find_measure(name: str, options: dict[str, object]) -> Measure:
    measure = find_measure(name, ["summary", "matrix"], "without a cutoff")
    check_options(options, measure)
    return measure
