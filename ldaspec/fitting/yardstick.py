"""Spares repeated folds most of their arithmetic, without changing any result.

To classify a row by LDA takes K products; to learn whether it is atypical takes p. But a row that is near its own
group under the full fit is provably near it under a fold's fit too, so only the few others need measuring again.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.fitting.model import Classifier, Model, Scorer
from ldaspec.methods.gaussian import LinearRule
from ldaspec.stats.matrices import column_squares, own_entries, take_rows


@dataclass(frozen=True)
class Yardstick:
    """Plain LDA on all the rows."""

    model: Model[LinearRule]

    def measured(self, block: Block) -> Block:
        return replace(block, radius=np.sqrt(own_entries(Scorer(block.x).d2(self.model), block.group)))

    def atypical(self, classifier: Classifier, scorer: Scorer, group: Ints, radius: Floats) -> Flags:
        fold, features = classifier.typical, self.model.features
        if not (
            fold
            and isinstance(fold.rule, LinearRule)
            and features.matrix is None
            and fold.features.names == features.names
        ):
            return classifier.atypical(scorer)
        doubtful = np.flatnonzero(radius >= self._safe_radii(fold.rule, classifier.decision.least_typicality)[group])
        atypical = np.zeros(len(group), dtype=bool)
        atypical[doubtful] = classifier.atypical(Scorer(take_rows(scorer.x, doubtful)))
        return atypical

    def _safe_radii(self, fold: LinearRule, typicality: float) -> Floats:
        """By the triangle inequality, D under the fold ≤ stretch × radius + the distance between the two means."""
        full = self.model.rule
        change = fold.covariance.whiten(full.covariance.root.T)
        # ‖M‖² = ‖MM′‖ ≤ 1 + ‖MM′ − I‖, and the Frobenius norm bounds the last. The rest is room for rounding.
        stretch = np.sqrt(1 + np.linalg.norm(change @ change.T - np.eye(len(change)))) + 1e-6
        moved = np.sqrt(column_squares(fold.covariance.whiten((full.means - fold.means).T)))
        return np.where(fold.counts > 0, (np.sqrt(fold.reference.new_cutoffs(typicality)) - moved) / stretch, 0)
