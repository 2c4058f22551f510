"""Plain LDA or QDA for many samples at once. A test holds it to the rules that are fitted one by one."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.rules.gaussian import GaussianRule
from ldaspec.rules.linear import FAR_APART
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.stacks import Stack, equal_runs


@immutable
class StackedRules:
    """A Gaussian rule for each sample, with one whitening for all its groups or one for each.

    With one, `points` are the groups' means in whitened space. Those, and all rows, are measured from the `centre`.
    """

    reference: Reference
    means: Floats
    centre: Floats
    whitening: Floats
    points: Floats | None
    offsets: Floats

    @staticmethod
    def of(stack: Stack) -> StackedRules | None:
        """None if any of the samples needs the care of a fit of its own."""
        if (factored := stack.whitening()) is None:
            return None
        whitening, log_determinants = factored
        reference = Reference(stack.counts, np.broadcast_to(stack.df, stack.counts.shape), stack.means.shape[-1])
        centre = stack.means.mean(axis=(0, 1))
        if whitening.shape[1] > 1:
            return StackedRules(reference, stack.means, centre, whitening, None, log_determinants / 2)
        points = (stack.means - centre) @ whitening[:, 0]
        lengths = np.einsum("skp,skp->sk", points, points)
        return (
            StackedRules(reference, stack.means, centre, whitening, points, lengths / 2)
            if lengths.max() < FAR_APART
            else None
        )

    def centred(self, x: Floats) -> Floats:
        """The rows as the other methods take them."""
        return np.subtract(x, self.centre, order="C")

    def log_likelihood(self, x: Floats, source: Ints, sizes: Ints) -> Floats:
        """Groups × cases, of the rows `x[source]`: the first `sizes[0]` under the first sample's rule, and so on."""
        log_likelihood = np.empty((self.offsets.shape[1], len(source)))
        slopes = None if self.points is None else self.points @ self.whitening[:, 0].mT
        for samples, places in equal_runs(sizes, x.shape[1]):
            rows = x.take(source[places], axis=0)
            evidence = self._d2(samples, rows) / -2 if slopes is None else slopes[samples] @ rows.mT
            evidence -= self.offsets[samples, :, None]
            # One run is a slice, which is several times as quick to fill.
            into = slice(places[0, 0], places[0, -1] + 1) if len(samples) == 1 else places.ravel()
            log_likelihood[:, into] = evidence.swapaxes(0, 1).reshape(len(log_likelihood), -1)
        return log_likelihood

    def atypical(self, x: Floats, sample: Ints, tail: float) -> Flags:
        """Of rows that are in the order of their samples."""
        atypical, cutoffs = np.zeros(len(x), dtype=bool), self.reference.new_cutoffs(tail)[..., None]
        for samples, places in equal_runs(np.bincount(sample), x.shape[1]):
            atypical[places] = (self._d2(samples, x.take(places, axis=0)) >= cutoffs[samples]).all(axis=1)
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

    def _d2(self, samples: Ints, x: Floats) -> Floats:
        """Samples × groups × cases, of samples × cases × columns."""
        if self.points is not None:
            z = self.whitening[samples, 0].mT @ x.mT
            lengths = np.einsum("spc,spc->sc", z, z)
            return lengths[:, None] - 2 * (self.points[samples] @ z - self.offsets[samples, :, None])
        columns, means = np.ascontiguousarray(x.mT), self.means[samples] - self.centre
        d2 = np.empty((*means.shape[:2], x.shape[1]))
        for group in range(d2.shape[1]):
            z = self.whitening[samples, group].mT @ (columns - means[:, group, :, None])
            np.einsum("spc,spc->sc", z, z, out=d2[:, group])
        return d2
