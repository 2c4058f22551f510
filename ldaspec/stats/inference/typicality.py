"""The distribution of a member's distance from its group: in theory, or as held-out cases show it."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.inference.f_tail import f_tail
from ldaspec.stats.matrices import ratio

_LEAST_SPREAD = 1e-4


@lru_cache(maxsize=4096)
def _odds_at(tail: float, variables: int, df: float) -> float:
    """The value that a ratio χ²(variables)/χ²(df) exceeds with this probability."""
    if df <= 0 or tail <= 0:
        return np.inf
    share = float(special.betaincinv(df / 2, variables / 2, tail))
    return float(special.betainccinv(variables / 2, df / 2, tail)) / share if share else np.inf


@immutable
class Reference:
    """The distribution of D²: for each group, the cases behind its mean and the df behind its covariance."""

    counts: Floats
    df: Floats
    variables: int

    def new_tail(self, d2: Floats) -> Floats:
        """Groups × cases, for cases outside the fit: D²·n/(n + 1)·(ν − p + 1)/(νp) is F(p, ν − p + 1)."""
        df2 = self.df - self.variables + 1
        scale = self.counts / (self.counts + 1) * ratio(df2, self.df * self.variables)
        rows = np.broadcast_to(d2, (len(df2), d2.shape[1]))
        return np.array([f_tail(self.variables, df2[k], row * scale[k]) for k, row in enumerate(rows)])

    def new_cutoffs(self, tail: float) -> Floats:
        distinct, place = np.unique(self.df, return_inverse=True)
        odds = np.array([_odds_at(tail, self.variables, df - self.variables + 1) for df in distinct.tolist()])[place]
        return odds * np.maximum(self.df, 1) * (1 + 1 / np.maximum(self.counts, 1))

    @property
    def largest(self) -> Floats:
        """The D² that no fitted row can exceed."""
        return self.df * (1 - 1 / np.maximum(self.counts, 1))

    def fitted_tail(self, d2: Floats, group: Ints) -> Floats:
        """For rows of the fit, each from its own group: D²/largest is Beta(p/2, (ν − p)/2)."""
        share = np.minimum(ratio(d2, self.largest[group]), 1)
        spare = self.df[group] - self.variables
        return special.betaincc(self.variables / 2, np.where(spare > 0, spare / 2, np.nan), share)

    def fitted_cutoffs(self, tail: float) -> Floats:
        odds = np.array([_odds_at(tail, self.variables, df - self.variables) for df in self.df.tolist()])
        usable = np.isfinite(odds) & (self.counts > 1) & (odds > 0)
        return np.where(usable, self.largest / (1 + 1 / np.where(usable, odds, 1)), np.inf if tail < 1 else 0)

    def beyond(self, d2: Floats, tail: float, fitted_group: Ints | None) -> Flags:
        """Groups × cases: whether each tail is under this one, which cutoffs tell far sooner than the tails do."""
        far = d2 >= self.new_cutoffs(tail)[:, None]
        if fitted_group is None:
            return far
        return np.where(fitted_group == np.arange(len(d2))[:, None], d2 > self.fitted_cutoffs(tail)[:, None], far)


@immutable
class UsualDistances:
    """Squared distances whose theory is not known, but whose cube roots are near normal (Wilson and Hilferty, 1931).

    Those have a mean in each group, from so many cases, and one relative SD.
    """

    counts: Floats
    means: Floats
    spread: float

    @staticmethod
    def sums(distances: Floats, group: Ints, weight: Floats, groups: int) -> Floats:
        """Of held-out cases' distances from their own groups. A fold that lacked the group gave none."""
        known = np.isfinite(distances)
        roots = np.cbrt(distances[known])
        return np.array([np.bincount(group[known], weight[known] * roots**power, groups) for power in range(3)])

    @staticmethod
    def of(sums: Floats) -> UsualDistances | None:
        counts, totals, squares = sums
        seen = totals > 0
        if (df := counts.sum() - np.count_nonzero(seen)) < 2 or not seen.any():
            return None
        means = np.where(seen, ratio(totals, counts), totals.sum() / counts.sum())
        spread = np.sqrt(max((squares / means**2 - counts)[seen].sum() / df, _LEAST_SPREAD**2))
        return UsualDistances(np.maximum(counts, 1), means, float(spread))

    @property
    def df(self) -> float:
        return max(float((self.counts - 1).sum()), 1)

    @property
    def _errors(self) -> Floats:
        return self.means * self.spread * np.sqrt(1 + 1 / self.counts)

    def tail(self, distances: Floats) -> Floats:
        """Groups × cases, by Student's t."""
        return special.stdtr(self.df, (self.means[:, None] - np.cbrt(distances)) / self._errors[:, None])

    def cutoffs(self, tail: float) -> Floats:
        return (self.means - self._errors * special.stdtrit(self.df, tail)) ** 3
