"""`Evaluation`: the results of `evaluate`, as a view of its state."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

lazy import pandas as pd

from pyeval.core.labels import Label
from pyeval.core.spill_file import Workspace, check_temp_directory
from pyeval.evaluation.checks import CheckResult, run_check
from pyeval.evaluation.class_score_model import (
    ClassScoreModel,
    build_class_score_model,
    build_top_class_model,
)
from pyeval.evaluation.classes import resolve_score_classes
from pyeval.evaluation.groups import GroupKey, Groups
from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.long_table import MeasureBlock, build_long_frame, build_metrics
from pyeval.evaluation.measure_request import MeasureNames
from pyeval.evaluation.model import CONFIDENCE_LEVEL, Model
from pyeval.evaluation.model_builder import (
    build_cutoff_model,
    build_label_models,
    build_predictions,
    build_score_model,
)
from pyeval.evaluation.model_tests import ModelTest, run_default_tests
from pyeval.evaluation.periods import PeriodStability, compute_stability, find_period_position
from pyeval.evaluation.rounding import compute_auc_error_bound
from pyeval.evaluation.score_model import ScoreModel
from pyeval.evaluation.score_summary import build_score_summary
from pyeval.evaluation.segment_gaps import SegmentGap, compute_gaps
from pyeval.evaluation.segment_tables import (
    build_gap_frame,
    build_segment_contents,
    build_stability_frame,
    build_test_frame,
)
from pyeval.evaluation.source import FileSummary
from pyeval.evaluation.state import EvaluationState
from pyeval.evaluation.subset import select_group
from pyeval.evaluation.validation import validate_evaluation
from pyeval.evaluation.wide_table import build_group_index, build_wide_columns
from pyeval.inference.comparison import Comparison
from pyeval.inference.roc_comparison import roc_test
from pyeval.inputs.label_columns import check_two_levels
from pyeval.inputs.score_columns import BinaryClasses
from pyeval.report.reportable import Reportable
from pyeval.results.base import Summable
from pyeval.results.class_predictions import ClassPredictions
from pyeval.results.confusion import ConfusionMatrix
from pyeval.results.frames import annotate_positive
from pyeval.results.prediction import Prediction
lazy from pyeval.evaluation.reporting.builder import build_report
lazy from pyeval.evaluation.storage import load_state, save_state
lazy from pyeval.report.document import Report


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Reportable, Summable):
    """The results for a whole table. Create one with `evaluate` or `load_evaluation`.

    Each result is computed on first use. Evaluations of batches add up to the evaluation of all their rows.
    """

    state: EvaluationState

    @property
    def confusions(self) -> dict[str, ConfusionMatrix]:
        """The confusion matrix of each predicted column, score column at `cutoff`, and top class."""
        return {model.name: model.matrix for model in self._label_models}

    @property
    def confusion(self) -> ConfusionMatrix | None:
        """The first of `confusions`, or None if there are none."""
        return next(iter(self.confusions.values()), None)

    @property
    def predictions(self) -> dict[str, Prediction | ClassPredictions]:
        """The prediction of each score column and of each model of class scores, by name."""
        return {
            model.name: model.prediction
            for models in (self._score_models, self._class_score_models)
            for model in models
        }

    @property
    def prediction(self) -> Prediction | ClassPredictions | None:
        """The first of `predictions`, or None if there are none."""
        return next(iter(self.predictions.values()), None)

    @property
    def positive(self) -> Label | None:
        """The positive class of every result. It is None for more than two classes, unless one was named."""
        return (
            self._score_classes.positive if self._score_classes else self._predicted_models[0].matrix.positive
        )

    @property
    def groups(self) -> tuple[Label | GroupKey | None, ...]:
        """The groups in order: the values of one `by` column, or tuples for several. None is missing."""
        return self._groups.get_public_keys()

    @property
    def files(self) -> tuple[FileSummary, ...]:
        """The `name` and `row_count` of each file that was read."""
        return self.state.files

    @property
    def auc_error_bounds(self) -> dict[str, float]:
        """For each score column, the most by which `round_scores` can have changed its AUC."""
        is_rounded = self.state.spec.round_scores is not None
        return {
            model.name: compute_auc_error_bound(model.prediction.tally) if is_rounded else 0.0
            for model in self._score_models
        }

    @property
    def comparisons(self) -> dict[tuple[str, str], Comparison]:
        """The paired AUC test for each pair of score columns, on the rows that have both."""
        return dict(self._comparisons)

    def compare_models(
        self, measures: MeasureNames | None = None, *, baseline: str | None = None
    ) -> pd.DataFrame:
        """Test each model against a baseline on the same rows, for all rows and in each group.

        Parameters
        ----------
        measures
            As in `evaluate`. By default the AUC for scores, and the accuracy for labels and class scores.
        baseline
            The name of a model. By default the first of each kind.

        Returns
        -------
        pandas.DataFrame
            The `by` columns, both models' estimates, their `difference` with its 95% limits, the two-sided
            `pvalue`, and `adjusted_pvalue`, which is Holm's over all rows of the table.

        Raises
        ------
        InputError
            If there are no two models of one kind, or no pair has the output that a measure needs.
        """
        return build_test_frame(self, measures, baseline)

    def check(
        self,
        require: str | Sequence[str] = (),
        *,
        baseline: str | None = None,
        margin: float = 0,
        measures: MeasureNames | None = None,
    ) -> CheckResult:
        """Check the models against rules and a baseline, as `pyeval check` does.

        Parameters
        ----------
        require
            Rules on all rows, such as "auc>=0.8" or "auc.low>=0.8". One that cannot be computed fails.
        baseline, margin
            The name of a model. Another fails where it is significantly worse by more than `margin`, in all
            rows or in any group, after Holm's adjustment.
        measures
            What to test against `baseline`, as in `compare_models`.

        Returns
        -------
        CheckResult

        Raises
        ------
        InputError
            If a rule is malformed or names an unknown measure, or if `baseline` is not one of the models.
        """
        return run_check(self, require, baseline, margin, measures)

    def get_gaps(self) -> pd.DataFrame:
        """Compute the gaps between the groups in selection rate, sensitivity and false positive rate.

        Returns
        -------
        pandas.DataFrame
            For each model and measure: the `highest` group's value minus the `lowest` group's, as `estimate`,
            with 95% limits that allow for the choice of those two.

        Raises
        ------
        InputError
            If there are under 2 groups, or no predicted labels with a positive class.
        """
        return build_gap_frame(self)

    def get_stability(self, period: str | None = None) -> pd.DataFrame:
        """Compute each period's population stability index against the first period of the same segment.

        Parameters
        ----------
        period
            One of the `by` columns. By default the first that holds dates, or else the first of numbers.

        Returns
        -------
        pandas.DataFrame
            The `by` columns, `model`, and `psi`, which is `compute_psi` with its default bins.

        Raises
        ------
        InputError
            If there is no column of periods or of scores.
        """
        return build_stability_frame(self, period)

    def get_group(self, key: object) -> Evaluation:
        """Return the evaluation of one group, under the classes of the whole.

        Parameters
        ----------
        key
            One of `groups`.

        Returns
        -------
        Evaluation

        Raises
        ------
        InputError
            If there is no such group.
        """
        matrices = [model.matrix for model in self._predicted_models]
        levels = matrices[0].levels if matrices else ()
        return Evaluation(
            select_group(self.state, self._groups, self._groups.find_index(key), levels, self._score_classes)
        )

    def to_frame(self) -> pd.DataFrame:
        """Return the main measures with 95% limits: a first row "(all)", then a row for each group."""
        columns = build_wide_columns(self._blocks, self._models, self.state.spec)
        frame = pd.DataFrame(columns, build_group_index(self._groups), copy=True)
        if self._score_classes:
            return annotate_positive(frame, self._score_classes.levels, self.positive)
        matrix = self._label_models[0].matrix
        return annotate_positive(frame, matrix.levels, matrix.chosen_positive)

    def to_long_frame(self) -> pd.DataFrame:
        """Return every measure with its 95% limits, one a row.

        Returns
        -------
        pandas.DataFrame
            The `by` columns, which are null for all rows, then `model`, `measure`, `class`, `estimate`, `low`
            and `high`. `class` is null for a measure of the whole table, or an average such as "macro_f1".
        """
        return build_long_frame(self._blocks, self._groups)

    def to_metrics(self) -> dict[str, float]:
        """Return the finite estimates as a flat dict with keys that MLflow accepts, as in "month.3/auc"."""
        return build_metrics(self._blocks, self._groups)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the evaluation to a versioned file without pickles, completely or not at all.

        Parameters
        ----------
        path
            The file to write, such as "monday.pyeval". `load_evaluation` reads it.

        Raises
        ------
        InputError
            If `path` cannot be written.
        """
        save_state(self.state, path)

    def __add__(self, other: Evaluation) -> Evaluation:
        """Return the evaluation of both batches' rows. Raise `InputError` if their options differ."""
        if not isinstance(other, Evaluation):
            return NotImplemented
        states = [self.state, other.state]
        given = {state.spec.positive for state in states} - {None}
        if len(given) == 1 and self.positive == other.positive:
            # A default positive class merges with the same class given explicitly.
            states = [replace(state, spec=replace(state.spec, positive=self.positive)) for state in states]
        return validate_evaluation(Evaluation(states[0] + states[1]))

    def __getstate__(self) -> dict[str, object]:
        return {"state": self.state}

    def _build_report(self, *, has_charts: bool) -> Report:
        return build_report(self, has_charts=has_charts)

    def _get_contents(self) -> dict[str, object]:
        spec = self.state.spec
        columns = build_wide_columns(self._blocks, self._models, spec)
        values = zip(*(column.tolist() for column in columns.values()), strict=True)
        overall, *rows = (dict(zip(columns, row, strict=True)) for row in values)
        by = [column.name for column in spec.by]
        confusions = {name: matrix.to_dict() for name, matrix in self.confusions.items()}
        comparisons = [
            {"first": first, "second": second, **test.to_dict()}
            for (first, second), test in self.comparisons.items()
        ]
        return {
            "positive": self.positive,
            "all": overall,
            "by": by[0] if len(by) == 1 else by or None,
            "groups": [{"group": group, **row} for group, row in zip(self.groups, rows, strict=True)],
            "confusion": next(iter(confusions.values()), None),
            **({"confusions": confusions} if len(confusions) > 1 else {}),
            "predictions": {model.name: build_score_summary(model, spec) for model in self._score_models},
            "round_scores": spec.round_scores,
            "auc_error_bounds": self.auc_error_bounds,
            "comparisons": comparisons,
            **build_segment_contents(self),
            "files": [file._asdict() for file in self.files],
        }

    @cached_property
    def _groups(self) -> Groups:
        return Groups.from_entries(self.state.class_entries, self.state.spec.by)

    @cached_property
    def _score_classes(self) -> BinaryClasses | None:
        return resolve_score_classes(self.state) if self.state.spec.scores else None

    @cached_property
    def _predicted_models(self) -> list[LabelModel]:
        # Scores have the stricter rule for the positive class, so theirs applies to the whole evaluation.
        positive = self._score_classes.positive if self._score_classes else self.state.spec.positive
        top_classes = [
            build_top_class_model(self.state.spec, model, positive) for model in self._class_score_models
        ]
        return [*build_label_models(self.state, self._groups, positive), *top_classes]

    @cached_property
    def _label_models(self) -> list[LabelModel]:
        spec, models = self.state.spec, {model.name: model for model in self._predicted_models}
        # A batch with one class can be saved and merged, but has no confusion matrix of its own.
        for model in models.values():
            check_two_levels(model.matrix.levels)
        if spec.cutoff is not None:
            for column, score_model in zip(spec.scores, self._score_models, strict=True):
                models.setdefault(column.name, build_cutoff_model(spec, column, score_model))
        return list(models.values())

    @cached_property
    def _score_models(self) -> list[ScoreModel]:
        classes = self._score_classes
        return [
            build_score_model(self.state, column, self._groups, classes)
            for column in self.state.spec.scores
            if classes
        ]

    @cached_property
    def _class_score_models(self) -> list[ClassScoreModel]:
        return [
            build_class_score_model(self.state, model, self._groups) for model in self.state.spec.class_scores
        ]

    @property
    def _models(self) -> list[Model]:
        return [*self._label_models, *self._score_models, *self._class_score_models]

    @cached_property
    def _model_tests(self) -> list[ModelTest]:
        return run_default_tests(self)

    @cached_property
    def _gaps(self) -> list[SegmentGap]:
        return compute_gaps(self._label_models)

    @cached_property
    def _stability(self) -> list[PeriodStability]:
        return compute_stability(self._score_models, self._groups, find_period_position(self._groups))

    @property
    def _blocks(self) -> list[MeasureBlock]:
        requests = self.state.spec.measures
        return [
            MeasureBlock(model, request)
            for model in self._models
            for request in model.select_measures(requests)
        ]

    @cached_property
    def _comparisons(self) -> dict[tuple[str, str], Comparison]:
        spec, tests = self.state.spec, {}
        for pair in combinations(spec.scores, 2):
            assert self.state.score_entries is not None
            assert self._score_classes is not None
            _, predictions = build_predictions(self.state.score_entries, spec, pair, self._score_classes)
            if predictions:
                first, second = predictions
                tests[pair[0].name, pair[1].name] = roc_test(first, second, confidence_level=CONFIDENCE_LEVEL)
        return tests


def load_evaluation(
    path: str | os.PathLike[str], *, temp_directory: str | os.PathLike[str] | None = None
) -> Evaluation:
    """Read an evaluation that `Evaluation.save` wrote, in this or any earlier release. It runs no code.

    Parameters
    ----------
    path
        The saved file.
    temp_directory
        Where to keep scores that do not fit in memory, as in `evaluate`.

    Returns
    -------
    Evaluation

    Raises
    ------
    InputError
        If the file is missing, damaged, of another format, or from a newer release.
    """
    return Evaluation(load_state(path, Workspace(directory=check_temp_directory(temp_directory))))
