"""The JSON summary of a score column: its measures, suggested cutoffs and deciles."""

import math

from pyeval.evaluation.measure_request import MeasureRequest
from pyeval.evaluation.score_model import ScoreModel
from pyeval.evaluation.spec import EvaluationSpec
from pyeval.measures.lookup import compute_value, find_measure
from pyeval.results.prediction import Prediction

_MIN_RATE = 0.9
# Each rule's measure to optimize, and the measure that must reach `_MIN_RATE`.
_CUTOFF_RULES = {
    "Youden's J": ("youden", None),
    "Closest to the corner": ("corner", None),
    "Best F1": ("f1", None),
    f"Sensitivity of {_MIN_RATE:.0%} or more": ("specificity", "sensitivity"),
    f"Specificity of {_MIN_RATE:.0%} or more": ("sensitivity", "specificity"),
}
CUTOFF_MEASURES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")


def suggest_cutoffs(prediction: Prediction) -> list[dict[str, object]]:
    """Return a row for each rule that a cutoff meets. `n_tied` counts the other cutoffs that meet it too."""
    rows: list[dict[str, object]] = []
    for rule, (name, constraint) in _CUTOFF_RULES.items() if prediction.tally.has_both_classes else ():
        best = prediction.best_cutoff(name, at_least={constraint: _MIN_RATE} if constraint else None)
        if not best.ties:
            continue
        # Under a constraint, one of the ties is also the best on the constrained measure.
        cutoff = best.ties[-1] if constraint == "sensitivity" else best.cutoff
        values = {
            name: float(compute_value(find_measure(name), prediction.tally, cutoff=cutoff))
            for name in CUTOFF_MEASURES
        }
        rows.append(
            {"rule": rule, "cutoff": cutoff, **values, "n_tied": 0 if constraint else len(best.ties) - 1}
        )
    return rows


def build_score_summary(model: ScoreModel, spec: EvaluationSpec) -> dict[str, object]:
    """Return the measures of all rows and, unless `spec.measures` restricts them, the cutoffs and deciles."""
    prediction = model.prediction
    summary = {
        name: getattr(prediction, name) for name in ("positive", "n", "row_count", "n_positive", "n_omitted")
    }
    summary |= {
        request.name: model.get_estimates(request)[0, 0] for request in model.select_measures(spec.measures)
    }
    for request in [MeasureRequest("auc")] if spec.measures is None else model.select_measures(spec.measures):
        values = model.get_values(request)
        summary |= {f"{request.name}_low": values.low[0, 0], f"{request.name}_high": values.high[0, 0]}
    if spec.measures is not None:
        return summary
    return summary | {
        "ks_cutoff": prediction.ks_cutoff,
        "ks_depth": prediction.ks_depth,
        "brier": prediction.brier if prediction.tally.has_probabilities else math.nan,
        "cutoffs": suggest_cutoffs(prediction),
        "deciles": prediction.gains(10).reset_index().to_dict("records"),
    }
