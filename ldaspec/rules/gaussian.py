"""What the linear and quadratic rules share: distances, marginals, and leave-one-out in closed form."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.rules.rule import Evidence, Json, Rule, floats
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.matrices import own_cells

# Below this, g has lost too many digits, or the fold is singular.
LEAST_REMAINDER = 1e-6


@immutable
class Deletion:
    """What leaving each fitted row out does to its own group's covariance matrix.

    With u = x − mean_k, c = n_k/(n_k − 1) and h = u′W⁻¹u, it multiplies |W| by g = 1 − ch, and the Sherman–Morrison
    formula gives the new inverse. Nothing holds for the rows in `refit`: their folds have to be fitted.
    """

    group: Ints
    cell: Ints  # of each row's own group, in a groups × rows matrix
    d2: Floats
    df: Floats
    inflation: Floats  # c
    remainder: Floats  # g
    shrink: Floats  # (ν − 1)/ν
    left_d2: Floats
    refit: Flags


class GaussianRule(Rule):
    """A normal distribution for each group. With `pooled`, they share one covariance matrix."""

    pooled: ClassVar[bool]
    counts: Floats
    means: Floats
    covariances: Sequence[Covariance | None]  # one for each group, or the one that they share

    @property
    @abstractmethod
    def reference(self) -> Reference: ...

    @property
    def has_own(self) -> Flags:
        """The groups whose covariance matrix comes from their rows alone."""
        return (self.reference.df == self.counts - 1) & (not self.pooled)

    @abstractmethod
    def marginal(self, columns: Ints) -> GaussianRule: ...

    @abstractmethod
    def projected(self, loadings: Floats, constants: Floats) -> GaussianRule:
        """The rule for `x @ loadings + constants`, where nothing is shrunk."""

    @abstractmethod
    def own_d2(self, x: Floats, group: Ints) -> Floats:
        """Each row's D² from one group."""

    @abstractmethod
    def pair_leads(self, first: Floats, second: Floats) -> Floats:
        """For fitted rows of two groups: by how much the second's log-odds lead, under the rule fitted without both.

        It is rows of the first × rows of the second, up to a positive factor, and NaN where that rule is singular.
        """

    @abstractmethod
    def left_out(self, d2: Floats, deletion: Deletion) -> Evidence:
        """Each fitted row's evidence under the rule fitted without it, from its distances under this one."""

    def deletion(self, d2: Floats, group: Ints) -> Deletion:
        cell, group_df = own_cells(group), np.maximum(self.reference.df, 1)
        own, df, c = d2.take(cell), group_df[group], (self.counts / np.maximum(self.counts - 1, 1))[group]
        g = 1 - c * own / df
        refit = (g < LEAST_REMAINDER) | ((self.counts < 2) | (group_df < 2))[group]
        g[refit] = 1
        shrink = np.maximum(df - 1, 1) / df
        return Deletion(group, cell, own, df, c, g, shrink, shrink * c * c * own / g, refit)

    def atypical_when_left_out(self, left_d2: Floats, deletion: Deletion, tail: float) -> Flags:
        counts, df, variables = self.counts, self.reference.df, self.reference.variables
        far = left_d2 > Reference(counts, df - self.pooled, variables).new_cutoffs(tail)[:, None]
        far.put(
            deletion.cell, deletion.left_d2 > Reference(counts - 1, df - 1, variables).new_cutoffs(tail)[deletion.group]
        )
        return np.all(far, axis=0)


def covariance_document(covariance: Covariance) -> Json:
    return {"shrinkage": covariance.shrinkage, "root": covariance.canonical_root()}


def restored_covariance(document: Json) -> Covariance:
    return Covariance(floats(document["root"]), document["shrinkage"])
