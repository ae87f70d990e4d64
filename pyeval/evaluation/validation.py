"""Detect an evaluation's errors when it is created, although its results are computed on first use."""

from dataclasses import replace

from pyeval.core.errors import InputError, Parameter
from pyeval.evaluation.class_score_model import ClassScoreModel
from pyeval.evaluation.label_model import LabelModel
from pyeval.evaluation.model import Model
from pyeval.evaluation.score_model import ScoreModel
lazy from pyeval.evaluation.result import Evaluation


def validate_evaluation(evaluation: Evaluation) -> Evaluation:
    """Raise `InputError` for invalid classes or measures, and return `evaluation` with them resolved."""
    spec = evaluation.state.spec
    positive = evaluation.positive
    has_labels = spec.predicted or spec.class_scores or spec.cutoff is not None
    outputs: list[tuple[type[Model], object]] = [
        (LabelModel, has_labels),
        (ScoreModel, spec.scores),
        (ClassScoreModel, spec.class_scores),
    ]
    for request in spec.measures or ():
        if not any(is_given and model_type.supports(request) for model_type, is_given in outputs):
            if ScoreModel.supports(request) or ClassScoreModel.supports(request):
                remedy = t"{Parameter('scores' if ScoreModel.supports(request) else 'class_scores')}"
            else:
                remedy = t"{Parameter('predicted')} or {Parameter('cutoff')}"
            raise InputError(t"{Parameter('measures')} has {request.name!r}, which needs {remedy}.")
    if spec.predicted or spec.class_scores:
        _ = evaluation._predicted_models
    if spec.positive is None or type(spec.positive) is type(positive):
        return evaluation
    return replace(evaluation, state=replace(evaluation.state, spec=replace(spec, positive=positive)))
