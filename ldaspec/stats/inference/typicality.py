"""The distribution of a case's D² from a group whose mean and covariance were estimated."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import ratio


@lru_cache(maxsize=4096)
def _odds_at(tail: float, variables: int, df: float) -> float:
    """The value that a ratio χ²(variables)/χ²(df) exceeds with this probability."""
    if df <= 0 or tail <= 0:
        return np.inf
    share = float(special.betaincinv(df / 2, variables / 2, tail))
    return float(special.betainccinv(variables / 2, df / 2, tail)) / share if share else np.inf


@dataclass(frozen=True)
class Reference:
    """The distribution of D²: for each group, the cases behind its mean and the df behind its covariance."""

    counts: Floats
    df: Floats
    variables: int

    def new_tail(self, d2: Floats) -> Floats:
        """Groups × cases, for cases outside the fit: D²·n/(n + 1)·(ν − p + 1)/(νp) is F(p, ν − p + 1)."""
        df2 = self.df - self.variables + 1
        scale = self.counts / (self.counts + 1) * ratio(df2, self.df * self.variables)
        return special.fdtrc(self.variables, df2[:, None], d2 * scale[:, None])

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
