"""Plain LDA or QDA for many samples at once. A test holds it to the rules that are fitted one by one."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.linear import FAR_APART
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.metrics import GroupMetrics
from ldaspec.stats.piles import Piles
from ldaspec.stats.stacks import Stack


@immutable
class _PooledMetric:
    """For each sample, the slopes of its groups' log-likelihoods, in rows that are measured from the `centre`."""

    slopes: Floats
    centre: Floats


@immutable
class StackedRules:
    """A Gaussian rule for each sample, with one whitening for all its groups or one for each."""

    reference: Reference
    means: Floats
    whitening: Floats
    metric: _PooledMetric | GroupMetrics
    offsets: Floats

    @staticmethod
    def of(stack: Stack) -> StackedRules | None:
        """None if any of the samples needs the care of a fit of its own."""
        if (factored := stack.whitening()) is None:
            return None
        (whitening, log_determinants), centre = factored, stack.means.mean(axis=(0, 1))
        reference = Reference(stack.counts, np.broadcast_to(stack.df, stack.counts.shape), stack.means.shape[-1])
        if whitening.shape[1] > 1:
            metrics = GroupMetrics.of(whitening.mT, stack.means, centre)
            return StackedRules(reference, stack.means, whitening, metrics, log_determinants / 2) if metrics else None
        points = (stack.means - centre) @ whitening[:, 0]
        if not (lengths := np.einsum("skp,skp->sk", points, points)).max() < FAR_APART:
            return None
        pooled = _PooledMetric(points @ whitening[:, 0].mT, centre)
        return StackedRules(reference, stack.means, whitening, pooled, lengths / 2)

    def centred(self, x: Floats) -> Floats:
        """The rows as the other methods take them."""
        if isinstance(self.metric, GroupMetrics):
            return self.metric.rows(x, "C")
        return np.subtract(x, self.metric.centre, order="C")

    def judge(self, x: Floats, source: Ints, piles: Piles, samples: Ints, tail: float = 0.0) -> tuple[Floats, Flags]:
        """The log-likelihoods of the rows `x[source]`, as deals × groups × cases, and which are under this `tail`.

        The cases are in the order of their piles, and `samples` has each pile's rule in each deal.
        """
        deals, (_, groups, columns) = len(samples), self.means.shape
        log_likelihood, atypical = np.empty((deals, groups, len(source))), np.zeros((deals, len(source)), dtype=bool)
        cutoffs = self.reference.new_cutoffs(tail) if tail else None
        for tray in piles.trays(columns if isinstance(self.metric, _PooledMetric) else columns * groups // 2):
            rules, rows = samples[:, tray.piles], x.take(tray.spread(source), axis=0, mode="wrap")
            # Deals × groups × piles × height, as are the distances.
            evidence, offsets = np.empty((deals, groups, *tray.filled.shape)), self.offsets[rules].mT[..., None]
            if isinstance(self.metric, GroupMetrics):
                d2 = self.metric.take(rules).d2(rows).swapaxes(1, 2)
                np.multiply(d2, -0.5, out=evidence)
                evidence -= offsets
            else:
                slopes = self.metric.slopes[rules.T].reshape(len(rows), -1, columns)
                np.matmul(slopes, rows.mT, out=evidence.reshape(-1, *tray.filled.shape).swapaxes(0, 1))
                evidence -= offsets
                if tail:
                    z = rows @ self.whitening[rules, 0]
                    d2 = np.einsum("...p,...p->...", z, z)[:, None] - 2 * evidence
            log_likelihood[..., tray.entries] = tray.gathered(evidence)
            if cutoffs is not None:
                atypical[:, tray.entries] = tray.gathered(np.all(d2 >= cutoffs[rules].mT[..., None], axis=1))
        return log_likelihood, atypical

    def atypical(self, x: Floats, source: Ints, sample: Ints, tail: float) -> Flags:
        """Of the rows `x[source]`, each under the rule of its own sample."""
        (order, piles), atypical = Piles.of(sample), np.empty(len(source), dtype=bool)
        [atypical[order]] = self.judge(x, source[order], piles, piles.numbers[None], tail)[1]
        return atypical

    def safe_distances(self, full: GaussianRule, tail: float) -> Floats:
        """For each group, a D² under the `full` fit within which no sample's rule could call a case atypical.

        With F a root of the full matrix and A a sample's whitening, its D is at most ‖FA‖·D plus the move of its mean.
        """
        turned = np.array([matrix.root for matrix in full.covariances if matrix]) @ self.whitening
        excess = turned.mT @ turned - np.eye(turned.shape[-1])
        stretch = np.sqrt(1 + np.sqrt(np.einsum("skij,skij->sk", excess, excess)))
        moves = np.linalg.norm((self.means - full.means)[:, :, None] @ self.whitening, axis=(2, 3))
        return np.maximum((np.sqrt(self.reference.new_cutoffs(tail)) - moves) / stretch, 0).min(axis=0) ** 2
