"""Plain LDA or QDA for many samples at once. A test holds it to the rules that are fitted one by one."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.linear import FAR_APART
from ldaspec.rules.rule import Evidence
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.metrics import GroupMetrics
from ldaspec.stats.piles import Piles
from ldaspec.stats.stacks import Stack


@immutable
class StackedRules(ABC):
    """A Gaussian rule for each sample, with one whitening for all its groups or one for each."""

    reference: Reference
    means: Floats
    whitening: Floats
    offsets: Floats

    @staticmethod
    def of(stack: Stack) -> StackedRules | None:
        """None if any of the samples needs the care of a fit of its own."""
        if (factored := stack.whitening()) is None:
            return None
        (whitening, log_determinants), centre = factored, stack.means.mean(axis=(0, 1))
        reference = Reference(stack.counts, np.broadcast_to(stack.df, stack.counts.shape), stack.means.shape[-1])
        if whitening.shape[1] > 1:
            if not (metrics := GroupMetrics.of(whitening.mT, stack.means, centre)):
                return None
            return _QuadraticRules(reference, stack.means, whitening, log_determinants / 2, metrics)
        points = (stack.means - centre) @ whitening[:, 0]
        if not (lengths := np.einsum("skp,skp->sk", points, points)).max() < FAR_APART:
            return None
        return _LinearRules(reference, stack.means, whitening, lengths / 2, points @ whitening[:, 0].mT, centre)

    @abstractmethod
    def centred(self, x: Floats) -> Floats:
        """The rows as the other methods take them."""

    @property
    @abstractmethod
    def _width(self) -> int:
        """How many numbers a case counts for, when trays are sized."""

    @abstractmethod
    def _evidence(self, rows: Floats, rules: Ints, with_d2: bool) -> Evidence:
        """Of a tray's rows, under each deal's rules for its piles, as deals × groups × piles × height."""

    def judge(self, x: Floats, source: Ints, piles: Piles, samples: Ints, tail: float = 0.0) -> tuple[Floats, Flags]:
        """The log-likelihoods of the rows `x[source]`, as deals × groups × cases, and which are under this `tail`.

        The cases are in the order of their piles, and `samples` has each pile's rule in each deal.
        """
        deals, groups = len(samples), self.means.shape[1]
        log_likelihood, atypical = np.empty((deals, groups, len(source))), np.zeros((deals, len(source)), dtype=bool)
        cutoffs = self.reference.new_cutoffs(tail) if tail else None
        for tray in piles.trays(self._width):
            rules = samples[:, tray.piles]
            evidence = self._evidence(x.take(tray.spread(source), axis=0, mode="wrap"), rules, bool(tail))
            log_likelihood[..., tray.entries] = tray.gathered(evidence.log_likelihood)
            if cutoffs is not None and evidence.d2 is not None:
                atypical[:, tray.entries] = tray.gathered(np.all(evidence.d2 >= cutoffs[rules].mT[..., None], axis=1))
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


@immutable
class _LinearRules(StackedRules):
    """Each sample has the `slopes` of its groups' log-likelihoods, in rows that are measured from the `centre`."""

    slopes: Floats
    centre: Floats

    def centred(self, x: Floats) -> Floats:
        return np.subtract(x, self.centre, order="C")

    @property
    def _width(self) -> int:
        return len(self.centre) + 2 * self.means.shape[1]  # and its likelihoods, for two repeats at once

    def _evidence(self, rows: Floats, rules: Ints, with_d2: bool) -> Evidence:
        piles, height, columns = rows.shape
        log_likelihood = np.empty((len(rules), self.means.shape[1], piles, height))
        slopes = self.slopes[rules.T].reshape(piles, -1, columns)
        np.matmul(slopes, rows.mT, out=log_likelihood.reshape(-1, piles, height).swapaxes(0, 1))
        log_likelihood -= self.offsets[rules].mT[..., None]
        if not with_d2:
            return Evidence(log_likelihood)
        z = rows @ self.whitening[rules, 0]
        return Evidence(log_likelihood, np.einsum("...p,...p->...", z, z)[:, None] - 2 * log_likelihood)


@immutable
class _QuadraticRules(StackedRules):
    """Each sample has `metrics` of its own."""

    metrics: GroupMetrics

    def centred(self, x: Floats) -> Floats:
        return self.metrics.rows(x, "C")

    @property
    def _width(self) -> int:
        return self.means[0].size // 2  # half its whitened values, or the trays would be too many

    def _evidence(self, rows: Floats, rules: Ints, with_d2: bool) -> Evidence:
        d2 = self.metrics.take(rules).d2(rows).swapaxes(1, 2)
        log_likelihood = np.multiply(d2, -0.5, order="C")
        log_likelihood -= self.offsets[rules].mT[..., None]
        return Evidence(log_likelihood, d2)
