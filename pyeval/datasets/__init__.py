"""Example data."""

from importlib.resources import files

import numpy as np

from pyeval.core.arrays import Array, FloatArray

__all__ = ["rocr_simple"]


def rocr_simple() -> tuple[FloatArray, Array]:
    """ROCR.simple: 200 simulated scores and their true labels, 0 or 1.

    From the R package ROCR, by Tobias Sing, Oliver Sander, Niko Beerenwinkel and Thomas Lengauer, under
    the GNU General Public License, version 2 or later.

    >>> scores, labels = rocr_simple()
    >>> len(scores), int(labels.sum())
    (200, 93)
    """
    lines = (files(__name__) / "rocr_simple.csv").read_text(encoding="utf-8").splitlines()
    scores, labels = np.loadtxt(lines, delimiter=",", skiprows=1, unpack=True)
    return scores.copy(), labels.astype(np.int64)
