"""The quadratic rule: normal groups that each have their own covariance matrix."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.errors import Undefined
from ldaspec.rules.gaussian import Deletion, GaussianRule, covariance_document, restored_covariance
from ldaspec.rules.rule import Evidence, Json, floats
from ldaspec.rules.training import Training
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.matrices import column_squares
from ldaspec.wording import listed


class QuadraticRule(GaussianRule):
    saved_as = "quadratic"
    pooled = False

    def __init__(self, counts: Floats, means: Floats, covariances: Sequence[Covariance | None]) -> None:
        """A group with no cases has no covariance matrix."""
        self.counts, self.means, self.covariances = counts, means, covariances
        self.log_determinants = np.array([one.log_determinant if one else 0.0 for one in covariances])

    @staticmethod
    def fit(training: Training, keyword: str, pooling: float = 0.0, shrinkage: float = 0.0) -> QuadraticRule:
        """Σ_k = pooling·S + (1 − pooling)·S_k, then shrunk. QDA has neither."""
        summary = training.summary
        if not pooling and (faults := training.singular_groups(only_constants=bool(shrinkage))):
            raise Undefined(
                f"`{keyword}` needs each group's own covariance matrix, but {listed(faults)}",
                "borrow from the other groups with `method rda(pooling = 0.5, shrinkage = 0.1)`, or use `method lda`",
                "method",
            )
        pooled = [summary.within * np.sqrt(pooling / summary.df)] if pooling else []
        covariances: list[Covariance | None] = []
        for count, root in zip(summary.counts, summary.within_groups, strict=True):
            if count > 1:
                own = root * np.sqrt((1 - pooling) / (count - 1))
                covariances.append(Covariance(np.concatenate([*pooled, own]), shrinkage))
            else:  # one case says nothing about its group's spread
                covariances.append(Covariance(summary.within / np.sqrt(summary.df), shrinkage) if count else None)
        return QuadraticRule(summary.counts, summary.means, covariances)

    @property
    def reference(self) -> Reference:
        return Reference(self.counts, self.counts - 1, self.means.shape[1])

    @property
    def shrinkage(self) -> float:
        return next(one.shrinkage for one in self.covariances if one)

    def evidence(self, x: Floats) -> Evidence:
        d2 = np.full((len(self.counts), len(x)), np.inf)
        for group, covariance in enumerate(self.covariances):
            if covariance:
                d2[group] = column_squares(covariance.whiten((x - self.means[group]).T))
        return Evidence((d2 + self.log_determinants[:, None]) / -2, d2)

    def marginal(self, columns: Ints) -> QuadraticRule:
        covariances = [one and one.marginal(columns) for one in self.covariances]
        return QuadraticRule(self.counts, self.means[:, columns], covariances)

    def left_out(self, d2: Floats, deletion: Deletion) -> Evidence:
        left = d2.copy()
        left.put(deletion.cell, deletion.left_d2)
        log_likelihood = (left + self.log_determinants[:, None]) / -2
        change = np.log(deletion.remainder) - self.means.shape[1] * np.log(deletion.shrink)
        log_likelihood.reshape(-1)[deletion.cell] -= change / 2
        return Evidence(log_likelihood, left)

    def document(self) -> Json:
        covariances = [one and covariance_document(one) for one in self.covariances]
        return {"counts": self.counts, "means": self.means, "covariances": covariances}

    @classmethod
    def restore(cls, document: Json) -> QuadraticRule:
        covariances = [one and restored_covariance(one) for one in document["covariances"]]
        return cls(floats(document["counts"]), floats(document["means"]), covariances)
