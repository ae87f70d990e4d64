"""Combine the margins of the nodes into one score per class."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from svmtree.arrays import Floats, Matrix
from svmtree.margins import Margins
from svmtree.scaling import FeatureScaler


@dataclass(frozen=True)
class GreedyRouter:
    """The paper's rule: a class's score is the smallest signed margin on its path.

    Only the leaf that a descent from the root reaches has all its margins positive, so it scores highest.
    """

    signs: sparse.csc_array  # (nodes, classes)
    nodes: Margins

    def compute_scores(self, X: Matrix) -> Floats:
        margins = self.nodes.compute_margins(X)
        # A margin of exactly 0 goes left, as in the node's own `predict`. The lower limit prevents a tie.
        margins = np.where(margins > 0, 1, -1) * np.abs(margins).clip(min=1e-9)
        signed_margins = margins[:, self.signs.indices] * self.signs.data
        return np.minimum.reduceat(signed_margins, self.signs.indptr[:-1], axis=1)


@dataclass(frozen=True)
class SoftRouter:
    """A class's score is its leaf's margin, minus a multiple of the squared hinge loss on its path."""

    signs: sparse.csc_array  # (nodes, classes)
    nodes: Margins
    leaves: Margins
    path_loss_weight: float
    scaler: FeatureScaler | None = None

    def compute_scores(self, X: Matrix) -> Floats:
        if self.scaler is not None:
            X = self.scaler.transform(X)
        margins = self.nodes.compute_margins(X).astype(np.float64)
        path_losses = compute_hinge_loss(margins) @ (self.signs > 0)
        path_losses += compute_hinge_loss(-margins) @ (self.signs < 0)
        return self.leaves.compute_margins(X) - self.path_loss_weight * path_losses


type Router = GreedyRouter | SoftRouter


def compute_hinge_loss(signed_margins: Floats) -> Floats:
    """Return the squared hinge loss of each margin."""
    return np.square(np.maximum(1 - signed_margins, 0))
