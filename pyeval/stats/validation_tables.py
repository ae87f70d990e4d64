"""The calibration statistics and the decision curve of a score tally, as plain data."""

import numpy as np
from numpy.typing import ArrayLike

from pyeval.core.arrays import FloatArray
from pyeval.core.errors import InputError, Parameter, check_confidence_level
from pyeval.core.score_tally import ScoreTally
from pyeval.measures.decision_measures import check_risk_cutoff, compute_treat_all
from pyeval.measures.lookup import check_probabilities, find_measure
from pyeval.stats.decision_intervals import estimate_net_benefits
from pyeval.stats.interval_estimate import IntervalEstimate
from pyeval.stats.intervals import estimate_interval

CALIBRATION_MEASURES = (
    "calibration_intercept",
    "calibration_slope",
    "observed_expected_ratio",
    "ici",
    "e90",
    "emax",
    "ece",
    "spiegelhalter_z",
    "brier",
    "scaled_brier",
)
_MAX_CUTOFF_COUNT = 10_000


def estimate_calibration_statistics(
    tally: ScoreTally, confidence_level: float = 0.95
) -> dict[str, IntervalEstimate]:
    """Return each of `CALIBRATION_MEASURES` with its interval."""
    check_probabilities(tally, "Calibration")
    return {
        name: estimate_interval(find_measure(name), tally, confidence_level=confidence_level)
        for name in CALIBRATION_MEASURES
    }


def compute_decision_columns(
    tally: ScoreTally, cutoffs: ArrayLike | None = None, confidence_level: float = 0.95
) -> dict[str, FloatArray]:
    """Return the net benefit at each of `cutoffs`, with its limits and that of treating every row."""
    check_probabilities(tally, "A decision curve")
    values = np.arange(1, 100) / 100 if cutoffs is None else np.atleast_1d(cutoffs)
    if not 0 < len(values) <= _MAX_CUTOFF_COUNT:
        raise InputError(
            t"{Parameter('cutoffs')} has {len(values):,} values. Give from 1 to {_MAX_CUTOFF_COUNT:,}."
        )
    risks = np.array([check_risk_cutoff("cutoffs", value) for value in values.tolist()])
    interval = estimate_net_benefits(tally, risks, check_confidence_level(confidence_level))
    return {
        "cutoff": risks,
        "net_benefit": interval.estimate,
        "low": interval.low,
        "high": interval.high,
        "treat_all": compute_treat_all(tally, risks),
    }
