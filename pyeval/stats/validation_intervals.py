"""The dedicated interval methods of the calibration and decision measures, by their registered `interval`."""

from collections.abc import Callable, Mapping

from pyeval.stats import calibration_curve, calibration_intervals, decision_intervals
from pyeval.stats.interval_estimate import IntervalEstimate

# Each takes a score tally, a confidence level and the measure's options.
VALIDATION_INTERVALS: Mapping[str, Callable[..., IntervalEstimate]] = frozendict(
    calibration_intercept=calibration_intervals.estimate_intercept,
    calibration_slope=calibration_intervals.estimate_slope,
    observed_expected_ratio=calibration_intervals.estimate_observed_expected_ratio,
    spiegelhalter_z=calibration_intervals.estimate_spiegelhalter_z,
    ici=calibration_curve.estimate_ici,
    e90=calibration_curve.estimate_e90,
    emax=calibration_curve.estimate_emax,
    ece=calibration_curve.estimate_ece,
    net_benefit=decision_intervals.estimate_net_benefit,
    sensitivity_at_specificity=lambda tally, level, specificity=0.9: (
        decision_intervals.estimate_operating_point(tally, "specificity", specificity, level)
    ),
    specificity_at_sensitivity=lambda tally, level, sensitivity=0.9: (
        decision_intervals.estimate_operating_point(tally, "sensitivity", sensitivity, level)
    ),
)
