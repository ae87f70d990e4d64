"""The tables of a clinical validation, as data frames."""

lazy import pandas as pd

from pyeval.core.score_tally import ScoreTally
from pyeval.stats.calibration_intervals import compute_spiegelhalter_pvalue
from pyeval.stats.validation_tables import estimate_calibration_statistics


def build_calibration_frame(tally: ScoreTally, confidence_level: float) -> pd.DataFrame:
    """Return the calibration statistics by measure name, with the reasons for NaN limits in `attrs`."""
    intervals = estimate_calibration_statistics(tally, confidence_level)
    rows = [[float(value) for value in interval[:3]] for interval in intervals.values()]
    frame = pd.DataFrame(rows, pd.Index(intervals, name="measure"), ["estimate", "low", "high"])
    frame.attrs["reasons"] = {
        name: reason for name, interval in intervals.items() if (reason := interval.reason.item())
    }
    frame.attrs["spiegelhalter_pvalue"] = compute_spiegelhalter_pvalue(tally)
    return frame
