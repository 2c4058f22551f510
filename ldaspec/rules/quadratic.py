"""The quadratic rule: normal groups that each have their own covariance matrix."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import product

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.errors import Undefined
from ldaspec.rules.gaussian import LEAST_REMAINDER, Deletion, GaussianRule, covariance_document, restored_covariance
from ldaspec.rules.rule import Evidence, Json, floats
from ldaspec.rules.training import Training
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.matrices import column_squares, stable_order, strips
from ldaspec.stats.metrics import GroupMetrics
from ldaspec.wording import listed

# Past this many predictors, one product for all the groups is no quicker than one for each.
_MOST_JOINED = 100


class QuadraticRule(GaussianRule):
    """The rule of QDA and RDA, with a covariance matrix for each group."""

    saved_as = "quadratic"
    pooled = False

    def __init__(
        self, counts: Floats, means: Floats, covariances: Sequence[Covariance | None], df: Floats | None = None
    ) -> None:
        """A group with no cases has no covariance matrix. `df` is for groups that have borrowed theirs."""
        self.counts, self.means, self.covariances = counts, means, covariances
        self.df = counts - 1 if df is None else df
        self.log_determinants = np.array([matrix.log_determinant if matrix else 0.0 for matrix in covariances])

    @staticmethod
    def fit(training: Training, keyword: str, pooling: float = 0.0, shrinkage: float = 0.0) -> QuadraticRule:
        """Σ_k = pooling·S + (1 − pooling)·S_k, then shrunk. QDA has neither."""
        summary = training.summary
        if not pooling and (faults := training.singular_groups(only_constants=bool(shrinkage))):
            raise Undefined(
                f"`{keyword}` needs each group's own covariance matrix, but {listed(faults.values())}",
                "borrow from the other groups with `method rda(pooling = 0.5, shrinkage = 0.1)`, or use `method lda`",
                "method",
            )
        covariances: list[Covariance | None] = []
        for group, count in enumerate(summary.counts):
            if count > 1:
                covariances.append(Covariance(summary.blended(group, pooling), shrinkage))
            else:  # one case says nothing about its group's spread
                covariances.append(Covariance(summary.within / np.sqrt(summary.df), shrinkage) if count else None)
        return QuadraticRule(summary.counts, summary.means, covariances)

    @property
    def reference(self) -> Reference:
        return Reference(self.counts, self.df, self.means.shape[1])

    @property
    def shrinkage(self) -> float:
        return next(matrix.shrinkage for matrix in self.covariances if matrix)

    @cached_property
    def _metrics(self) -> GroupMetrics | None:
        lower = [matrix.lower for matrix in self.covariances if matrix and matrix.lower is not None]
        if len(lower) < len(self.counts) or self.means.shape[1] > _MOST_JOINED:
            return None
        return GroupMetrics.of(np.array(lower), self.means, self.means.mean(axis=0))

    def evidence(self, x: Floats) -> Evidence:
        d2 = np.full((len(self.counts), len(x)), np.inf)
        if self._metrics:
            for strip in strips(len(x), self.means.size // 2):
                d2[:, strip] = self._metrics.d2(self._metrics.rows(x[strip], "F"))
        else:
            for strip, (group, covariance) in product(strips(*x.shape), enumerate(self.covariances)):
                if covariance:
                    d2[group, strip] = column_squares(covariance.whiten((x[strip] - self.means[group]).T))
        return Evidence((d2 + self.log_determinants[:, None]) / -2, d2)

    def own_d2(self, x: Floats, group: Ints) -> Floats:
        d2 = np.full(len(x), np.inf)
        for strip in strips(len(x), x.shape[1], fewest=64 * len(self.counts)):
            order, ends = stable_order(group[strip]), np.cumsum(np.bincount(group[strip]))
            rows = np.ascontiguousarray(x[strip]).take(order, axis=0)
            for mean, covariance, first, last in zip(self.means, self.covariances, [0, *ends], ends, strict=False):
                if covariance and last > first:
                    rows[first:last] -= mean
                    d2[strip.start + order[first:last]] = column_squares(covariance.whiten(rows[first:last].T))
        return d2

    def pair_leads(self, first: Floats, second: Floats) -> Floats:
        def margin(group: int, own: Floats, other: Floats) -> Floats:
            """The other row's D² less its own, from the group without its own row."""
            covariance, count = self.covariances[group], self.counts[group]
            assert covariance
            u, y = (covariance.whiten((x - self.means[group]).T) for x in (own, other))
            f, a, uu, uy = 1 / (count - 1), (count - 1) ** 2 / count, column_squares(u)[:, None], u.T @ y
            left = np.where(a - uu > LEAST_REMAINDER * a, a - uu, np.nan)
            d2 = column_squares(y) + f * (2 * uy + f * uu) + ((uy + f * uu) ** 2 - (1 + f) ** 2 * uu * a) / left
            return d2 * (count - 2) / (count - 1)

        return margin(0, first, second) + margin(1, second, first).T

    def marginal(self, columns: Ints) -> QuadraticRule:
        covariances = [matrix and matrix.marginal(columns) for matrix in self.covariances]
        return QuadraticRule(self.counts, self.means[:, columns], covariances, self.df)

    def projected(self, loadings: Floats, constants: Floats) -> QuadraticRule:
        covariances = [matrix and Covariance(matrix.root @ loadings) for matrix in self.covariances]
        return QuadraticRule(self.counts, self.means @ loadings + constants, covariances, self.df)

    def left_out(self, d2: Floats, deletion: Deletion) -> Evidence:
        left = d2.copy()
        left.put(deletion.cell, deletion.left_d2)
        log_likelihood = (left + self.log_determinants[:, None]) / -2
        change = np.log(deletion.remainder) - self.means.shape[1] * np.log(deletion.shrink)
        log_likelihood.reshape(-1)[deletion.cell] -= change / 2
        return Evidence(log_likelihood, left)

    def document(self) -> Json:
        covariances = [matrix and covariance_document(matrix) for matrix in self.covariances]
        return {"counts": self.counts, "means": self.means, "covariances": covariances, "df": self.df}

    @classmethod
    def restore(cls, document: Json) -> QuadraticRule:
        covariances = [matrix and restored_covariance(matrix) for matrix in document["covariances"]]
        df = floats(document["df"]) if "df" in document else None
        return cls(floats(document["counts"]), floats(document["means"]), covariances, df)
