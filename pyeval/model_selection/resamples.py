"""`Resamples`: the values of several models on the same folds, with their summary, differences and chart."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
lazy import pandas as pd
lazy from matplotlib.axes import Axes

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.core.errors import (
    InputError,
    Parameter,
    check_choice,
    check_confidence_level,
    check_integer,
    format_values,
)
from pyeval.core.labels import Label
from pyeval.formatting.r_numbers import format_positive_suffix
from pyeval.measures.registry import MEASURES
from pyeval.model_selection.fold_variance import (
    FoldDesign,
    FoldTest,
    compute_corrected_test,
    compute_plain_test,
)
from pyeval.results.base import Result
from pyeval.results.confusion import ConfusionMatrix
from pyeval.results.confusion_builder import confusion_matrix
from pyeval.results.frames import annotate_positive
lazy from pyeval.plotting.drawing import draw_chart
lazy from pyeval.plotting.interval_charts import Estimates, build_fold_chart


@dataclass(frozen=True, eq=False)
class OutOfFoldLabels:
    """The test rows of all folds, concatenated."""

    # One array per model.
    predicted: tuple[Array, ...]
    reference: Array
    # The number of earlier folds that tested the same row.
    repeat_indexes: Array
    # The arguments of `confusion_matrix`, where the user gave them.
    positive: Label | None
    levels: tuple[Label, ...] | None


@dataclass(frozen=True, eq=False, repr=False)
class Resamples(Result):
    """Each model's measures on each fold. `resamples` returns one.

    Attributes
    ----------
    models : tuple of str
        The models' names.
    levels : tuple
        The classes.
    positive : label or None
        The positive class; None if there is none.
    """

    models: tuple[str, ...]
    levels: tuple[Label, ...]
    positive: Label | None
    # The registered name of each measure, by the user's name for it.
    _registered_names: dict[str, str]
    # The class or average that a measure refers to, where that is not the default positive class.
    _scopes: dict[str, str]
    _design: FoldDesign
    # Both have the shape (models, folds, measures). Training values are NaN where they were not required.
    _test_values: FloatArray
    _training_values: FloatArray
    _labels: OutOfFoldLabels

    @property
    def measures(self) -> tuple[str, ...]:
        """The measures' names, as passed to `resamples`."""
        return tuple(self._registered_names)

    @suppress_float_warnings
    def summary(self) -> pd.DataFrame:
        """Summarize the folds, as caret's `summary` does.

        Returns
        -------
        DataFrame
            The quartiles, mean and number of undefined folds, by measure and model.
        """
        folds = self.to_frame().set_index(["model", "fold"])
        by_model = pd.concat(dict(folds.items()), names=["measure"]).groupby(["measure", "model"], sort=False)
        frame = pd.DataFrame(
            {
                "min": by_model.min(),
                "q1": by_model.quantile(0.25),
                "median": by_model.median(),
                "mean": by_model.mean(),
                "q3": by_model.quantile(0.75),
                "max": by_model.max(),
                "n_undefined": by_model.size() - by_model.count(),
            }
        )
        return self._annotate_positive(frame)

    @suppress_float_warnings
    def diff(
        self, test: str = "corrected", adjust: str = "bonferroni", confidence_level: float = 0.95
    ) -> pd.DataFrame:
        """Test the difference of each pair of models, first minus second.

        Parameters
        ----------
        test : {"corrected", "plain"}
            The default accounts for the folds' shared training rows. "plain" is caret's t-test, which
            treats the folds as independent and under-covers.
        adjust : {"bonferroni", "none"}
            The adjustment of p-values and limits for the number of pairs, within each measure.
        confidence_level : float

        Returns
        -------
        DataFrame
            `estimate`, `low`, `high`, `statistic`, `df` and `pvalue`, by measure and pair.

        Raises
        ------
        InputError
            If there is only one model, or an argument is invalid.
        """
        check_choice("test", test, ("corrected", "plain"))
        check_choice("adjust", adjust, ("bonferroni", "none"))
        if len(self.models) < 2:
            raise InputError(f"diff() requires two or more estimators; got only {self.models[0]!r}.")
        pairs = list(combinations(range(len(self.models)), 2))
        test_count = len(pairs) if adjust == "bonferroni" else 1
        level = 1 - (1 - check_confidence_level(confidence_level)) / test_count
        rows = []
        for column, label in enumerate(self.measures):
            value_range = self._get_range(label)
            for first, second in pairs:
                test_differences, training_differences = (
                    values[first, :, column] - values[second, :, column]
                    for values in (self._test_values, self._training_values)
                )
                result = (
                    compute_corrected_test(
                        test_differences, training_differences, self._design, value_range, level
                    )
                    if test == "corrected"
                    else compute_plain_test(test_differences, level)
                )
                low, high = np.clip([result.low, result.high], -value_range, value_range)
                result = result._replace(low=low, high=high, pvalue=np.minimum(result.pvalue * test_count, 1))
                rows.append((label, self.models[first], self.models[second], *result))
        keys = ["measure", "first", "second"]
        return self._annotate_positive(pd.DataFrame(rows, columns=[*keys, *FoldTest._fields]).set_index(keys))

    def confusion_matrix(self, model: str, repeat: int = 1, **options: object) -> ConfusionMatrix:
        """Build the confusion matrix of a model's out-of-fold predictions, with each row counted once.

        Parameters
        ----------
        model : str
            One of `models`.
        repeat : int
            Which of each row's predictions to use, where several folds test it. The first is 1.
        **options
            Passed to `pyeval.confusion_matrix`.

        Returns
        -------
        ConfusionMatrix

        Raises
        ------
        InputError
            If `model` or `repeat` is out of range.
        """
        if model not in self.models:
            raise InputError(
                t"{Parameter('model', model)} is not valid. Use one of {format_values(self.models)}."
            )
        labels = self._labels
        repeat_index = check_integer("repeat", repeat, 1, int(labels.repeat_indexes.max()) + 1) - 1
        rows = labels.repeat_indexes == repeat_index
        predicted = labels.predicted[self.models.index(model)]
        options = {"positive": labels.positive, "levels": labels.levels, **options}
        return confusion_matrix(predicted[rows], labels.reference[rows], **options)  # type: ignore[arg-type]

    def to_frame(self) -> pd.DataFrame:
        """Return one row per model and fold, with one column per measure."""
        fold_count = self._test_values.shape[1]
        keys = {
            "model": [model for model in self.models for _ in range(fold_count)],
            "fold": list(range(1, fold_count + 1)) * len(self.models),
        }
        columns = self._test_values.reshape(-1, len(self.measures)).T
        return self._annotate_positive(pd.DataFrame(keys | dict(zip(self.measures, columns, strict=True))))

    def plot(self, measure: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw each model's folds, and their mean with its corrected 95% interval.

        Parameters
        ----------
        measure : str, optional
            One of `measures`; by default the first.
        ax : matplotlib.axes.Axes, optional
            By default a new figure's.

        Returns
        -------
        matplotlib.axes.Axes

        Raises
        ------
        InputError
            If `measure` is not one of `measures`.
        """
        label = self.measures[0] if measure is None else measure
        check_choice("measure", label, self.measures)
        registered, column = MEASURES[self._registered_names[label]], self.measures.index(label)
        values = self._test_values[..., column]
        tests = [
            compute_corrected_test(test_values, training_values, self._design, self._get_range(label), 0.95)
            for test_values, training_values in zip(values, self._training_values[..., column], strict=True)
        ]
        means = np.array([(test.estimate, test.low, test.high) for test in tests]).T
        means[1:] = means[1:].clip(*registered.bounds)
        title = registered.label if label == registered.name else label
        title += f", {self._scopes[label]}" if label in self._scopes else ""
        return draw_chart(build_fold_chart(list(map(str, self.models)), values, Estimates(*means), title), ax)

    def __str__(self) -> str:
        heading = f"{len(self.models)} models on the same {self._test_values.shape[1]} folds"
        table = self.summary().rename_axis(columns=None).to_string(float_format="{:.4f}".format)
        scopes = "".join(f"\n{label}: {scope}" for label, scope in self._scopes.items())
        return f"{heading}{format_positive_suffix(self.positive)}{scopes}\n\n{table}"

    def _annotate_positive(self, frame: pd.DataFrame) -> pd.DataFrame:
        return annotate_positive(frame, self.levels, self._labels.positive)

    def _get_range(self, label: str) -> float:
        low, high = MEASURES[self._registered_names[label]].bounds
        return high - low

    def _get_contents(self) -> dict[str, object]:
        by_model = {
            model: dict(zip(self.measures, values.T, strict=True))
            for model, values in zip(self.models, self._test_values, strict=True)
        }
        return {"levels": self.levels, "positive": self.positive, "scopes": self._scopes, "folds": by_model}
