"""Leave-one-out for plain LDA and QDA in closed form, from the distances under the full fit.

With u = x − mean_k, c = n_k/(n_k − 1) and h = u′W⁻¹u, leaving a row out multiplies |W| by g = 1 − ch, and the
Sherman–Morrison formula gives the new inverse. A property test holds these results to refitting.
"""

from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.rules.gaussian import LinearRule, QuadraticRule
from ldaspec.rules.rule import Evidence
from ldaspec.stats.matrices import own_cells, squared_distances
from ldaspec.stats.typicality import Reference

# Below this g has lost too many digits, or the fold is singular.
_LEAST_REMAINDER = 1e-6


@dataclass(frozen=True)
class LeftOut:
    """The evidence for the rows in `refit` means nothing: their folds have to be fitted."""

    evidence: Evidence
    atypical: Flags
    refit: Flags


class ClosedForm:
    def __init__(self, rule: LinearRule | QuadraticRule, typicality: float) -> None:
        self.rule, reference = rule, rule.reference
        self.df = np.maximum(reference.df, 1)
        self.inflation = rule.counts / np.maximum(rule.counts - 1, 1)
        self.own_cutoffs = Reference(rule.counts - 1, reference.df - 1, reference.variables).new_cutoffs(typicality)
        if isinstance(rule, LinearRule):
            self.between = squared_distances(rule.points.T)
            reference = Reference(rule.counts, reference.df - 1, reference.variables)
        self.other_cutoffs = reference.new_cutoffs(typicality)[:, None]

    def __call__(self, d2: Floats, group: Ints) -> LeftOut:
        own_cell = own_cells(group)
        own, df, c = d2.take(own_cell), self.df[group], self.inflation[group]
        g = 1 - c * own / df
        refit = (g < _LEAST_REMAINDER) | ((self.rule.counts < 2) | (self.df < 2))[group]
        g[refit] = 1
        shrink = np.maximum(df - 1, 1) / df
        left_own = shrink * c * c * own / g
        if isinstance(self.rule, LinearRule):
            # With v = x − mean_j, the cosine rule gives 2u′S⁻¹v.
            left: Floats = d2 + own
            left -= self.between.take(group, axis=1)
            left *= left
            left *= c / (4 * df * g)
            left += d2
            left *= shrink
            left.put(own_cell, left_own)
            log_likelihood = left / -2
        else:
            left = d2.copy()
            left.put(own_cell, left_own)
            log_likelihood = (left + self.rule.log_determinants[:, None]) / -2
            log_likelihood.reshape(-1)[own_cell] -= (np.log(g) - self.rule.means.shape[1] * np.log(shrink)) / 2
        far = left > self.other_cutoffs
        far.put(own_cell, left_own > self.own_cutoffs[group])
        return LeftOut(Evidence(log_likelihood, left), np.all(far, axis=0), refit)
