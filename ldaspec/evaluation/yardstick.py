"""Spares repeated folds most of their distances, without changing any result.

To classify a row by LDA takes K products; to learn whether it is atypical takes p. But a row that is near its own
group under the full fit is provably near it under a fold's fit too, so only the few others need measuring again.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.evaluation.residuals import Residuals
from ldaspec.fitting.classifier import Classifier, Model, Scorer
from ldaspec.rules.gaussian import LinearRule
from ldaspec.stats.matrices import column_squares


@dataclass(frozen=True)
class Yardstick:
    """Plain LDA on all the rows, and each row's Mahalanobis distance from its group under it."""

    model: Model[LinearRule]
    radius: Floats

    def atypical(self, classifiers: Mapping[int, Classifier], dealt: Ints, residuals: Residuals) -> Flags:
        """For each row, under the classifier of the fold that it is `dealt` to."""
        safe = {fold: self._safe_radii(classifier) for fold, classifier in classifiers.items()}
        far = np.flatnonzero(self.radius >= min(radii.min() for radii in safe.values()))
        fold_of, group, radius = dealt[far], residuals.cases.group[far], self.radius[far]
        atypical = np.zeros(len(dealt), dtype=bool)
        for fold, classifier in classifiers.items():
            own = np.flatnonzero(fold_of == fold)
            doubtful = far[own[radius[own] >= safe[fold][group[own]]]]
            atypical[doubtful] = classifier.atypical(Scorer(residuals.x(doubtful)))
        return atypical

    def _safe_radii(self, classifier: Classifier) -> Floats:
        """For each group, the radius inside which no row is atypical for this fold's classifier.

        By the triangle inequality, D under the fold ≤ stretch × radius + the distance between the two means.
        """
        typical, full, features = classifier.typical, self.model.rule, self.model.features
        if not (
            typical
            and isinstance(fold := typical.rule, LinearRule)
            and features.matrix is None
            and typical.features.names == features.names
        ):
            return np.zeros(len(full.counts))
        change = fold.covariance.whiten(full.covariance.root.T)
        # ‖M‖² = ‖MM′‖ ≤ 1 + ‖MM′ − I‖, and the Frobenius norm bounds the last. The rest is room for rounding.
        stretch = np.sqrt(1 + np.linalg.norm(change @ change.T - np.eye(len(change)))) + 1e-6
        moved = np.sqrt(column_squares(fold.covariance.whiten((full.means - fold.means).T)))
        cutoffs = fold.reference.new_cutoffs(classifier.decision.least_typicality)
        return (np.sqrt(cutoffs) - moved) / stretch
