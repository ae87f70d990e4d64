"""Round scores inside any engine, and bound the effect on the AUC."""

import numpy as np
lazy import narwhals.stable.v2 as nw

from pyeval.core.arrays import Array, FloatArray, suppress_float_warnings
from pyeval.core.score_tally import ScoreTally

# Floats near this are 1 apart, so adding it rounds half to even as NumPy does. The engines' own functions
# disagree on halves, and Spark's floor turns NaN into 0.
_ROUNDING_OFFSET = 1.5 * 2**52


def compute_rounding_keys[Scores: (nw.Expr, FloatArray)](scores: Scores, decimals: int) -> Scores:
    """Return keys that are equal where the float64 `scores`, rounded to `decimals`, are equal."""
    return scores * 10.0**decimals + _ROUNDING_OFFSET


def decode_rounding_keys(keys: Array, decimals: int) -> FloatArray:
    """Return the rounded scores that `keys` stand for."""
    return (keys - _ROUNDING_OFFSET) / 10.0**decimals


@suppress_float_warnings
def compute_auc_error_bound(tally: ScoreTally) -> float:
    """Bound the AUC's error. Rounding can only tie a pair of rows, which then counts 1/2 and not 0 or 1."""
    tied_pairs = sum(tally.map_blocks(lambda block: np.einsum("i,i", block.events, block.non_events)))
    return float(tied_pairs / (2 * tally.positives * tally.negatives))
