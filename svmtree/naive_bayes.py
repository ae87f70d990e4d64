"""Naive Bayes log ratios, which scale each SVM's features and add to each class's score.

The scaling follows NBSVM: Wang and Manning, "Baselines and Bigrams", ACL 2012.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmtree import constants
from svmtree.arrays import Floats, Indexes, replace_values, sum_by_class


class NaiveBayes:
    """Each feature's mass in each class: the weighted sum of its absolute values, in rows of unit norm."""

    def __init__(self, X: sparse.csr_array, codes: Indexes, sample_weight: Floats, row_norm: float) -> None:
        row_weights = (sample_weight / row_norm).astype(np.float32)
        self._mass = sum_by_class(replace_values(X, np.abs(X.data)), codes, row_weights)
        self._total_mass = self._mass.sum(axis=0)
        self._smoothing = np.float32(constants.NAIVE_BAYES_SMOOTHING)
        # `mean_sign * x` is the linear estimate of `abs(x)`. It is 0 for a centred feature.
        mean_signs = row_weights @ X / np.maximum(self._total_mass, 1e-30)
        densities = row_weights @ replace_values(X, np.ones_like(X.data)) / row_weights.sum()
        self._scale_offsets = constants.LOG_RATIO_OFFSET + constants.SIGNED_LOG_RATIO * densities * (
            1 - mean_signs**2
        ).clip(min=0)
        mean_row_mass = row_norm * float(self._total_mass.sum() / sample_weight.sum()) or 1
        self._score_factors = mean_signs * np.float32(constants.NAIVE_BAYES_WEIGHT / mean_row_mass)

    def compute_feature_scales(self, sides: Floats) -> Floats:
        """Return a factor per feature that grows with how well it separates the classes of side -1 and 1."""
        positive = self._sum_mass(sides > 0)
        negative = self._sum_mass(sides < 0) if not sides.all() else (self._total_mass - positive).clip(min=0)
        positive += self._smoothing
        negative += self._smoothing
        normalizer = negative.sum() / positive.sum()
        positive /= negative
        positive *= normalizer
        scales = np.abs(np.log(positive, out=positive), out=positive)
        scales += self._scale_offsets
        return np.sqrt(scales, out=scales)

    def compute_class_coefficients(self, code: int) -> tuple[Indexes, Floats]:
        """Return the columns and values of the sparse part of one class's coefficients.

        The coefficients are the log ratios of the class against the rest. For a feature that the class
        lacks, that is one number for the feature plus one for the class: see ``compute_shared_factors``.
        """
        columns, mass = self._get_class_mass(code)
        total = self._total_mass.take(columns)
        rest_ratio = (total + self._smoothing) / ((total - mass).clip(min=0) + self._smoothing)
        return columns, np.log((1 + mass / self._smoothing) * rest_ratio) * self._score_factors.take(columns)

    def compute_shared_factors(self) -> tuple[Floats, Floats]:
        """Return the factors, (features, 2) and (2, classes), of the rank-2 part of the coefficients."""
        class_mass = self._mass.sum(axis=1)
        prior_mass = self._smoothing * len(self._total_mass)
        class_offsets = np.log((class_mass.sum() - class_mass + prior_mass) / (class_mass + prior_mass))
        feature_offsets = -np.log1p(self._total_mass / self._smoothing)
        return (
            np.column_stack([feature_offsets * self._score_factors, self._score_factors]),
            np.vstack([np.ones_like(class_offsets), class_offsets]),
        )

    def _sum_mass(self, is_selected: NDArray[np.bool_]) -> Floats:
        total = np.zeros_like(self._total_mass)
        for code in np.flatnonzero(is_selected).tolist():
            np.add.at(total, *self._get_class_mass(code))
        return total

    def _get_class_mass(self, code: int) -> tuple[Indexes, Floats]:
        entries = slice(*self._mass.indptr[code : code + 2])
        return self._mass.indices[entries], self._mass.data[entries]
