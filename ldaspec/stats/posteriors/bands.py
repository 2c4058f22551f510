"""Posteriors of the positive one of two groups, summed in bands, from which thresholds and calibration follow."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Flags, Floats
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import ratio

BANDS = 20


@immutable
class PosteriorBands:
    """The `cases` and the sum of their `posteriors` in each band, as bands × (negative, positive)."""

    cases: Floats
    posteriors: Floats
    squared_error: float

    @staticmethod
    def of(posterior: Floats, positive: Flags, weight: Floats | None, tie: float) -> PosteriorBands:
        """A posterior within `tie` of a band's start is in it."""
        cell = (posterior * BANDS + tie * BANDS).astype(np.intp)
        np.minimum(cell, BANDS - 1, out=cell)
        cell += cell + positive
        error = posterior - positive
        weighted, weighted_error = (posterior, error) if weight is None else (posterior * weight, error * weight)
        cases, sums = (
            np.bincount(cell, amount, 2 * BANDS).reshape(BANDS, 2).astype(float) for amount in (weight, weighted)
        )
        return PosteriorBands(cases, sums, float(error @ weighted_error))

    def merge(self, other: PosteriorBands) -> PosteriorBands:
        return PosteriorBands(
            self.cases + other.cases, self.posteriors + other.posteriors, self.squared_error + other.squared_error
        )

    @property
    def brier(self) -> float:
        return self.squared_error / float(self.cases.sum())

    def thresholds(self) -> Floats:
        """From the start of each band but the first: sensitivity, specificity, precision and the share flagged."""
        at_least = np.cumsum(self.cases[::-1], axis=0)[::-1]
        (negatives, positives), (false, true) = at_least[0], at_least[1:].T
        flagged = true + false
        return np.column_stack(
            [true / positives, 1 - false / negatives, ratio(true, flagged), flagged / (negatives + positives)]
        )

    def calibration(self) -> Floats:
        """For each tenth of the scale: its cases, their mean posterior, and the share of them that are positive."""
        cases, sums = (part.reshape(10, -1, 2).sum(axis=1) for part in (self.cases, self.posteriors))
        sizes = cases.sum(axis=1)
        return np.column_stack([sizes, ratio(sums.sum(axis=1), sizes), ratio(cases[:, 1], sizes)])
