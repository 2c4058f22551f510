"""The linear rule: normal groups that share one covariance matrix."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.recorder import Recorder
from ldaspec.rules.gaussian import LEAST_REMAINDER, Deletion, GaussianRule, covariance_document, restored_covariance
from ldaspec.rules.rule import Evidence, Json, Rule, Terms, floats
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.matrices import column_squares, own_entries, squared_distances, strips
from ldaspec.stats.summary import Summary

# |z − m|² is quickest as |z|² − 2z·m + |m|², which errs by ε·|m|². Past this |m|², differences are taken instead.
FAR_APART = 1e4


class LinearRule(GaussianRule):
    """LDA's rule, which works in the space where the pooled covariance matrix is the identity."""

    saved_as = "linear"
    pooled = True
    has_shortcut = True

    def __init__(self, counts: Floats, means: Floats, covariance: Covariance, df: float | None = None) -> None:
        self.df = float(counts.sum() - np.count_nonzero(counts)) if df is None else df
        self.counts, self.means, self.covariance = counts, np.ascontiguousarray(means), covariance
        self.covariances = [covariance]
        self.centre = counts @ self.means / counts.sum()
        # Each group's mean in whitened space, as a column.
        self.points = covariance.whiten((self.means - self.centre).T) * (counts > 0)
        lengths = column_squares(self.points)
        self._far_apart = lengths.max() > FAR_APART
        self._offsets = np.where(counts > 0, lengths / 2, np.inf)[:, None]

    @staticmethod
    def of(summary: Summary, shrinkage: float = 0.0) -> LinearRule:
        covariance = Covariance(summary.within / np.sqrt(summary.df), shrinkage)
        return LinearRule(summary.counts, summary.means, covariance, summary.df)

    @property
    def reference(self) -> Reference:
        return Reference(self.counts, np.full(len(self.counts), self.df), self.means.shape[1])

    def evidence(self, x: Floats) -> Evidence:
        if self._far_apart:
            z = self.covariance.whiten((x - self.centre).T)
            d2 = np.array([column_squares(z - point[:, None]) for point in self.points.T])
            d2[self.counts == 0] = np.inf
            return Evidence(d2 / -2, d2)
        log_likelihood, lengths = np.empty((len(self.counts), len(x))), np.empty(len(x))
        for strip in strips(len(x), x.shape[1], fewest=1024):
            z = self.covariance.whiten((x[strip] - self.centre).T)
            np.matmul(self.points.T, z, out=log_likelihood[:, strip])
            lengths[strip] = column_squares(z)
        log_likelihood -= self._offsets
        d2 = log_likelihood * -2
        d2 += lengths
        return Evidence(log_likelihood, np.maximum(d2, 0, out=d2))

    def own_d2(self, x: Floats, group: Ints) -> Floats:
        return own_entries(np.asarray(self.evidence(x).d2), group)

    def log_likelihood(self, x: Floats) -> Floats:
        """Without the distances, which are most of the work."""
        if self._far_apart:
            return self.evidence(x).log_likelihood
        return self.slopes @ (x - self.centre).T - self._offsets

    @property
    def slopes(self) -> Floats:
        """Of the log-likelihoods, as groups × predictors."""
        return self.covariance.coefficients(self.points).T

    def log_odds_line(self, group: int = 1) -> tuple[Floats, float]:
        slopes = self.covariance.coefficients(self.points[:, [group]] - self.points[:, :1])[:, 0]
        return slopes, float(-self.means[[0, group]].mean(axis=0) @ slopes)

    def directions(self) -> tuple[Floats, Floats]:
        """The eigenvalues of W⁻¹B that are not 0, and their unit directions in whitened space."""
        vectors, singular, _ = np.linalg.svd(self.points * np.sqrt(self.counts), full_matrices=False)
        eigenvalues = singular[: np.count_nonzero(self.counts) - 1] ** 2 / self.df
        count = np.count_nonzero(eigenvalues > 1e-10 * max(1.0, eigenvalues.max(initial=0)))
        return eigenvalues, vectors[:, :count]

    def reduced(self, dimensions: int) -> LinearRule:
        """The rule that looks at the first functions alone: its means are projected onto their span."""
        coefficients = self.covariance.coefficients(self.directions()[1][:, :dimensions])
        centroids = (self.means - self.centre) @ coefficients
        means = self.centre + centroids @ self.covariance.times(coefficients).T
        return LinearRule(self.counts, means, self.covariance, self.df)

    def marginal(self, columns: Ints) -> LinearRule:
        return LinearRule(self.counts, self.means[:, columns], self.covariance.marginal(columns), self.df)

    def projected(self, loadings: Floats, constants: Floats) -> LinearRule:
        return LinearRule(self.counts, self.means @ loadings + constants, Covariance(self.covariance.root @ loadings))

    @property
    def shrinkage(self) -> float:
        return self.covariance.shrinkage

    def shares_covariance_with(self, other: Rule) -> bool:
        """Whether the other rule is linear with the same matrix, so that it decides along the same functions."""
        if not isinstance(other, LinearRule) or other.shrinkage != self.shrinkage:
            return False
        return np.array_equal(other.covariance.root, self.covariance.root)

    @cached_property
    def _between(self) -> Floats:
        return squared_distances(self.points.T)

    def left_out(self, d2: Floats, deletion: Deletion) -> Evidence:
        # With v = x − mean_j, the cosine rule gives 2u′S⁻¹v.
        left: Floats = d2 + deletion.d2
        left -= self._between.take(deletion.group, axis=1)
        left *= left
        left *= deletion.inflation / (4 * deletion.df * deletion.remainder)
        left += d2
        left *= deletion.shrink
        left.put(deletion.cell, deletion.left_d2)
        return Evidence(left / -2, left)

    def pair_leads(self, first: Floats, second: Floats) -> Floats:
        # Whitened, W/ν loses uu′/a and vv′/b, the means' difference d becomes d + fu − gv, and the rows' is d − u + v.
        u, v = (self.covariance.whiten((x - mean).T) for x, mean in zip((first, second), self.means, strict=True))
        (f, g), (a, b) = 1 / (self.counts - 1), self.df * (1 - 1 / self.counts)
        d = self.points[:, 1] - self.points[:, 0]
        uu, ud, vv, vd, uv = column_squares(u)[:, None], (d @ u)[:, None], column_squares(v), d @ v, u.T @ v
        means_u, means_v = ud + f * uu - g * uv, vd + f * uv - g * vv
        rows_u, rows_v = ud - uu + uv, vd - uv + vv
        determinant = (a - uu) * (b - vv) - uv * uv
        # Woodbury's formula gives the inverse of what is left.
        woodbury = means_u * ((b - vv) * rows_u + uv * rows_v) + means_v * (uv * rows_u + (a - uu) * rows_v)
        plain = d @ d - ud + vd + f * rows_u - g * rows_v
        return plain + woodbury / np.where(determinant > LEAST_REMAINDER * a * b, determinant, np.nan)

    def record(self, terms: Terms, record: Recorder) -> None:
        whitened = self.covariance.whiten((self.means + terms.summary.origin).T)
        priors = np.where(terms.priors > 0, terms.priors, np.nan)
        constants = column_squares(whitened) / -2 + (np.log(priors) if np.ptp(terms.priors) else 0)
        functions = np.vstack([self.covariance.coefficients(whitened), constants])
        record.table("M.functions", [*terms.predictors, CONSTANT], functions, terms.groups)

    def document(self) -> Json:
        covariance = covariance_document(self.covariance)
        return {"counts": self.counts, "means": self.means, "covariance": covariance, "df": self.df}

    @classmethod
    def restore(cls, document: Json) -> LinearRule:
        covariance = restored_covariance(document["covariance"])
        return cls(floats(document["counts"]), floats(document["means"]), covariance, document.get("df"))
