"""Plain LDA or QDA for many samples at once. A test holds it to the rules that are fitted one by one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.rules.linear import FAR_APART
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.stacks import Stack, equal_runs


@dataclass(frozen=True)
class StackedRules:
    """A Gaussian rule for each sample, with one whitening for all its groups or one for each.

    With one, `points` are the groups' means in whitened space, about the sample's `centre`.
    """

    reference: Reference
    centre: Floats
    whitening: Floats
    points: Floats | None
    offsets: Floats

    @staticmethod
    def of(stack: Stack) -> StackedRules | None:
        """None if any of the samples needs the care of a fit of its own."""
        if (found := stack.whitening()) is None:
            return None
        whitening, log_determinants = found
        reference = Reference(stack.counts, np.broadcast_to(stack.df, stack.counts.shape), stack.means.shape[-1])
        if whitening.shape[1] > 1:
            return StackedRules(reference, stack.means, whitening, None, log_determinants / 2)
        centre = stack.means.mean(axis=1, keepdims=True)
        points = (stack.means - centre) @ whitening[:, 0]
        lengths = np.einsum("skp,skp->sk", points, points)
        return StackedRules(reference, centre, whitening, points, lengths / 2) if lengths.max() < FAR_APART else None

    def score(self, x: Floats, source: Ints, sizes: Ints, tail: float) -> tuple[Floats, Flags]:
        """The log-likelihoods, as groups × cases, of the rows `x[source]`, and which are atypical at this tail.

        The first `sizes[0]` of them are scored by the first sample's rule, and so on.
        """
        log_likelihood, atypical = np.empty((len(source), self.offsets.shape[1])), np.zeros(len(source), dtype=bool)
        cutoffs = self.reference.new_cutoffs(tail)[:, None]
        for samples, places in equal_runs(sizes, x.shape[1]):
            log_likelihood[places], d2 = self._evidence(samples, x.take(source[places], axis=0))
            atypical[places] = (d2 >= cutoffs[samples]).all(axis=2)
        return np.ascontiguousarray(log_likelihood.T), atypical

    def _evidence(self, samples: Ints, x: Floats) -> tuple[Floats, Floats]:
        """Samples × cases × groups: the log-likelihoods, and D²."""

        def whitened(matrix: int) -> tuple[Floats, Floats]:
            z = (x - self.centre[samples, matrix, None]) @ self.whitening[samples, matrix]
            return z, np.einsum("scp,scp->sc", z, z)

        offsets = self.offsets[samples, None]
        if self.points is None:
            d2 = np.stack([whitened(group)[1] for group in range(offsets.shape[2])], axis=2)
            return d2 / -2 - offsets, d2
        z, lengths = whitened(0)
        log_likelihood = z @ self.points[samples].mT - offsets
        return log_likelihood, lengths[..., None] - 2 * log_likelihood
