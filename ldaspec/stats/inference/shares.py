"""The groups' shares of a batch, with limits that allow for the batch and for the sample behind the rule."""

from __future__ import annotations

from functools import partial

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.inference.accuracy import score_interval

# Posteriors are taken at the estimated shares, moved this far towards equal ones so that no group drops out.
_TOWARDS_EQUAL = 0.1
_WORST_CONDITION = 1e10
_CHI2_95 = 3.841458820694124


@immutable
class KnownCases:
    """Likelihoods, as groups × cases, of cases that the rule wasn't fitted to. Each group's are worth `sizes` cases."""

    likelihood: Floats
    group: Ints
    weight: Floats
    sizes: Floats

    def group_means(self, values: Floats) -> Floats:
        """Groups × the rows of `values`."""
        sums = np.array([np.bincount(self.group, row * self.weight, len(self.sizes)) for row in values])
        return (sums / np.bincount(self.group, self.weight, len(self.sizes))).T


def likeliest_shares(likelihood: Floats) -> Floats:
    """The point that EM converges to, which near a share of 0 takes it thousands of steps.

    Without its constraint, mean(ln w·L) − Σw has the same maximum, at which Σw = 1.
    """
    from scipy.optimize import minimize

    def loss(shares: Floats) -> tuple[float, Floats]:
        mixed = np.maximum(shares @ likelihood, 1e-100)
        return shares.sum() - np.log(mixed).mean(), 1 - likelihood @ (1 / mixed) / len(mixed)

    groups = len(likelihood)
    shares = (likelihood / likelihood.sum(axis=0)).mean(axis=1)
    # At the maximum, a group that alone explains a case has a share of at least 1/n; the bound keeps the loss finite.
    least = 1e-6 / likelihood.shape[1]
    options = {"ftol": 1e-15, "gtol": 1e-9, "maxls": 50}
    shares = minimize(loss, shares, jac=True, method="L-BFGS-B", bounds=[(least, None)] * groups, options=options).x
    shares[shares <= 2 * least] = 0
    return shares / shares.sum()


def share_limits(likelihood: Floats, estimate: Floats, known: KnownCases) -> Floats:
    """Groups × the lower and the upper 95% limit.

    The known cases show how each group's posteriors average. Inverting that gives a score for each group whose mean is
    1 in it and 0 in the others, however the rule errs, so its mean over the batch is the share. Fieller's method gives
    the limits.
    """
    groups, cases = likelihood.shape
    priors = (1 - _TOWARDS_EQUAL) * estimate + _TOWARDS_EQUAL / groups
    batch, held_out = (part * priors[:, None] / (priors @ part) for part in (likelihood, known.likelihood))
    averages = known.group_means(held_out)
    if np.linalg.cond(averages) > _WORST_CONDITION:
        return np.tile([0.0, 1.0], (groups, 1))
    centres, scores = np.linalg.solve(averages.T, batch.mean(axis=1)), np.linalg.solve(averages.T, held_out)
    # A group with no mistake among its n cases may still make one in n.
    spreads = known.group_means(scores**2) - np.eye(groups) + 1 / known.sizes[:, None]

    def variance(group: int, true: float) -> float:
        shares = priors * (1 - true) / (1 - priors[group])
        shares[group] = true
        within = shares * spreads[:, group]
        return float((within.sum() + true * (1 - true)) / cases + within @ (shares / known.sizes))

    def limits(group: int, centre: float) -> tuple[float, float]:
        # Where the groups are barely told apart, the shares that fit need not be an interval.
        ends = [end for end in (0.0, 1.0) if (end - centre) ** 2 <= _CHI2_95 * variance(group, end)]
        inner = score_interval(inside := min(max(centre, 0), 1), inside, partial(variance, group))
        return min(*inner, *ends), max(*inner, *ends)

    return np.array([limits(group, centre) for group, centre in enumerate(centres.tolist())])
