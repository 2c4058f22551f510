"""The design matrix of a logistic regression, from which any search for its coefficients starts."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.rows import Rows
from ldaspec.immutable import immutable
from ldaspec.rules.likelihood import derivatives
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.logistic import Coordinates, Inference, LogisticRule
from ldaspec.rules.training import Training
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.matrices import column_squares
from ldaspec.stats.summary import Summary

# On the Newton decrement: the squared gradient, in coordinates in which the information is the identity. It is about
# twice the log-likelihood that is still to gain.
CONVERGED = 1e-10


@immutable
class Design:
    """The training rows in whitened coordinates."""

    training: Training
    coordinates: Coordinates
    rows: Rows

    @staticmethod
    def of(training: Training) -> Design:
        summary = training.summary
        coordinates = Coordinates(summary.mean, Covariance(summary.total / np.sqrt(summary.cases)))
        codes, rows = np.cumsum(summary.counts > 0) - 1, training.rows.mapped(coordinates.design)
        rows = rows.then(lambda block: replace(block, group=codes[block.group]))
        return Design(training, coordinates, rows.held(joined=False))

    def start(self) -> Floats:
        """LDA's log-odds where the groups overlap, which saves half the steps; else those of no predictors."""
        summary, linear = self.training.summary, LinearRule.of(self.training.summary)
        present = summary.counts > 0
        points, beta = linear.points[:, present], np.zeros((summary.groups, summary.columns + 1))
        beta[:, 0] = np.log(summary.counts[present])
        if column_squares(points).max() < 4:
            beta[:, 0] -= column_squares(points) / 2
            beta[:, 1:] = self.coordinates.whitened(linear.covariance.coefficients(points))
        return beta[1:] - beta[0]

    def at(self, beta: Floats) -> tuple[float, Floats, Floats]:
        return self.rows.scan(partial(derivatives, beta))

    def rule(self, beta: Floats, log_likelihood: float, information: Floats, gain: float, firth: bool) -> LogisticRule:
        summary, (spread, vectors) = self.training.summary, np.linalg.eigh(information)
        to_original = np.eye(summary.columns + 1)
        to_original[1:, 1:] = self.coordinates.whitening.coefficients(np.eye(summary.columns))
        roots = (vectors / np.sqrt(np.maximum(spread, 1e-16 * spread[-1]))).reshape(*beta.shape, -1)
        chi2, roots = max(2 * gain, 0.0), (to_original @ roots).mT
        inference = Inference(log_likelihood, chi2, roots, firth, self.coordinates, information)
        return LogisticRule(
            summary.mean, np.ascontiguousarray(to_original @ beta.T), np.sign(summary.counts), inference
        )


def fewer_coefficients(summary: Summary, most: int) -> str:
    components = min(20, most // (summary.groups - 1) - 1)
    return (
        f"use fewer predictors, `transform pca({components})` or `method lda`" if components > 0 else "use `method lda`"
    )
