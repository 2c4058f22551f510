"""The groups' shares of a batch whose labels are not known, and a shift that is common to all of it."""

from __future__ import annotations

import numpy as np
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import column_squares

_MOST_STEPS = 1000
# In log-likelihood, for one step.
_CONVERGED = 1e-4
# In SDs beyond the outermost group. One gross value could otherwise pass for a shift of every case.
_REACH = 5
_SHIFT_LEVEL = 0.01


@immutable
class Mixture:
    """Normal groups with covariance I, in these shares, whose means have all moved by `shift`."""

    shares: Floats
    shift: Floats
    log_likelihood: float = -np.inf

    def fitted(self, points: Floats, weight: Floats, means: Floats, shifts: bool) -> Mixture:
        """By the EM algorithm, from here. The shift stays as it is unless it `shifts`."""
        products, halves = means @ points.T, column_squares(means.T) / 2
        cases, mean = weight.sum(), np.average(points, axis=0, weights=weight)
        shares, shift, reached = np.maximum(self.shares, 1e-3), self.shift, -np.inf
        shares /= shares.sum()
        for _ in range(_MOST_STEPS):
            # −|x − μ − δ|²/2 = x·μ − |μ|²/2 − μ·δ + (x·δ − |δ|²/2), less what depends on x alone.
            joint = products + (np.log(np.maximum(shares, 1e-300)) - halves - means @ shift)[:, None]
            top = joint.max(axis=0)
            odds = np.exp(joint - top)
            total = odds.sum(axis=0)
            before, reached = reached, float(weight @ (top + np.log(total)) + cases * (mean - shift / 2) @ shift)
            shares = odds @ (weight / total) / cases
            shift = mean - shares @ means if shifts else shift
            if reached - before < _CONVERGED:
                break
        return Mixture(shares, shift, reached)


def likeliest_mixture(points: Floats, weight: Floats, means: Floats, counts: Floats, shift: Floats) -> Mixture:
    """The mixture with this shift, unless a likelihood-ratio test asks for another. `counts` are behind the means.

    Where groups overlap, other shares and a shift look much alike, so a shift that is always fitted is mostly noise.
    """
    points = np.clip(points, means.min(axis=0) - _REACH, means.max(axis=0) + _REACH)
    weight = weight * weight.sum() / (weight @ weight)  # Kish's effective size
    still = Mixture(counts / counts.sum(), shift).fitted(points, weight, means, shifts=False)
    moved = still.fitted(points, weight, means, shifts=True)
    # The means' own errors are a shift of sorts, which a large batch would otherwise detect.
    chi2 = 2 * (moved.log_likelihood - still.log_likelihood) / (1 + weight.sum() * still.shares**2 @ (1 / counts))
    return moved if chi2 > special.chdtri(len(shift), _SHIFT_LEVEL) else still
