"""Evaluate a classifier: R's caret and ROCR in Python.

Model output comes first and the truth second, as in R. scikit-learn's order is the reverse.
"""

# Each name loads its module on first use, so a printed report does not wait for the data frame engines.
from pyeval.core.errors import InputError
from pyeval.results.confusion import ConfusionMatrix
lazy import pyeval.datasets as datasets
lazy from pyeval.evaluation.checks import CheckResult
lazy from pyeval.evaluation.evaluate import evaluate
lazy from pyeval.evaluation.result import Evaluation, load_evaluation
lazy from pyeval.inference.band_bootstrap import Band
lazy from pyeval.inference.bootstrap import bootstrap
lazy from pyeval.inference.bootstrap_results import BootstrapInterval
lazy from pyeval.inference.classifier_comparison import ClassifierComparison, compare_classifiers
lazy from pyeval.inference.comparison import Comparison
lazy from pyeval.inference.cutoff_bootstrap import CutoffInterval
lazy from pyeval.inference.mcnemar import mcnemar_test
lazy from pyeval.inference.roc_comparison import roc_test
lazy from pyeval.inference.sample_size import SampleSize, compute_sample_size
lazy from pyeval.model_selection.cross_validation import resamples
lazy from pyeval.model_selection.resamples import Resamples
lazy from pyeval.model_selection.scoring import Scorer, scorer
lazy from pyeval.results.best_cutoff import BestCutoff
lazy from pyeval.results.class_predictions import ClassPredictions
lazy from pyeval.results.confusion_builder import confusion_matrix
lazy from pyeval.results.interval import ClassIntervals, Interval
lazy from pyeval.results.multilabel import MultilabelEvaluation
lazy from pyeval.results.multilabel_builder import evaluate_multilabel
lazy from pyeval.results.performance import Performance
lazy from pyeval.results.performance_builder import performance
lazy from pyeval.results.performance_runs import AveragedPerformance, PerformanceRuns
lazy from pyeval.results.prediction import Prediction
lazy from pyeval.results.prediction_builder import auc, prediction
lazy from pyeval.results.prediction_sets import PredictionRuns
lazy from pyeval.results.stability import PopulationStability, compute_psi

__version__ = "0.1.0"

__all__ = [
    "AveragedPerformance",
    "Band",
    "BestCutoff",
    "BootstrapInterval",
    "CheckResult",
    "ClassIntervals",
    "ClassPredictions",
    "ClassifierComparison",
    "Comparison",
    "ConfusionMatrix",
    "CutoffInterval",
    "Evaluation",
    "InputError",
    "Interval",
    "MultilabelEvaluation",
    "Performance",
    "PerformanceRuns",
    "PopulationStability",
    "Prediction",
    "PredictionRuns",
    "Resamples",
    "SampleSize",
    "Scorer",
    "auc",
    "bootstrap",
    "compare_classifiers",
    "compute_psi",
    "compute_sample_size",
    "confusion_matrix",
    "datasets",
    "evaluate",
    "evaluate_multilabel",
    "load_evaluation",
    "mcnemar_test",
    "performance",
    "prediction",
    "resamples",
    "roc_test",
    "scorer",
]
