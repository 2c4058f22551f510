"""Firth's logistic regression, for groups that are separated. Each step takes two passes over the rows."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Floats
from ldaspec.errors import Undefined
from ldaspec.rules.design import CONVERGED, Design, fewer_coefficients
from ldaspec.rules.likelihood import penalty_gradient
from ldaspec.rules.logistic import LogisticRule
from ldaspec.stats.covariance import Covariance

# The information errs by about ε for each case, so past this, cases × tr(I⁻¹) leaves ln|I| hardly any digits.
_LEAST_DETERMINED = 1e14
# After its usual rounds, Firth's search is content with a decrement that is near enough.
_USUAL_ROUNDS, _MOST_ROUNDS, _NEAR_ENOUGH = 12, 60, 1e-2
_ROUND = {"maxiter": 8, "gtol": 1e-7, "ftol": 0}
_LINE_SEARCH_FAILED = 2


def penalized_fit(design: Design) -> LogisticRule:
    """Maximizes the log-likelihood plus ½·ln|I| (Firth, 1993), which always has a maximum.

    Fisher's scoring crawls where the groups are separated, since it ignores the penalty's curvature. So L-BFGS takes
    the steps, in rounds, each in the coordinates in which the information at its start is the identity.
    """
    from scipy.optimize import minimize

    beta, counts = design.start(), design.training.summary.counts
    if beta.size > limits.FIRTH_PARAMETERS:
        reason = f"the groups are separated, and `logistic` is then limited to {limits.FIRTH_PARAMETERS} coefficients"
        raise Undefined(reason, fewer_coefficients(design.training.summary, limits.FIRTH_PARAMETERS), "method")

    def loss(step: Floats, origin: Floats, basis: Covariance, at_origin: float) -> tuple[float, Floats]:
        trial = origin + basis.coefficients(step).reshape(origin.shape)
        log_likelihood, gradient, information = design.at(trial)
        with suppress(np.linalg.LinAlgError):
            factored = Covariance(np.linalg.cholesky(information).T)
            inverse = factored.coefficients(factored.whiten(np.eye(len(step))))
            if inverse.trace() * counts.sum() < _LEAST_DETERMINED or not step.any():
                gradient += design.rows.scan(partial(penalty_gradient, trial, inverse))
                return -log_likelihood - factored.log_determinant / 2, -basis.whiten(gradient)
        # Too far out to tell. From a huge loss, the line search would shrink its step to nothing.
        return at_origin + 1 + float(step @ step), 2 * step

    for rounds in range(1, _MOST_ROUNDS + 1):
        log_likelihood, _, information = design.at(beta)
        basis = Covariance(np.linalg.cholesky(information).T)
        start = (beta, basis, -log_likelihood - basis.log_determinant / 2)
        best = minimize(loss, np.zeros(beta.size), start, "L-BFGS-B", jac=True, options=_ROUND)
        beta, decrement = beta + basis.coefficients(best.x).reshape(beta.shape), best.jac @ best.jac
        if decrement < (CONVERGED if rounds < _USUAL_ROUNDS else _NEAR_ENOUGH):
            break
        if best.status == _LINE_SEARCH_FAILED and decrement > _NEAR_ENOUGH:
            beta /= 2  # heavy weights have carried it far past the peak
    else:
        reason = "the groups are separated, and `logistic` can't find the peak of Firth's penalized likelihood"
        raise Undefined(reason, "check for extreme values or weights, or use `method lda`", "method")
    log_likelihood, _, information = design.at(beta)
    # With no slopes, |I| is (nᴷ⁻¹·Ππ)ᵖ⁺¹ in these coordinates, which adds (p + 1)/2 cases to each group.
    size = beta.shape[1]
    padded = counts[counts > 0] + size / 2
    null = padded @ np.log(padded / padded.sum()) + beta.size / 2 * np.log(counts.sum())
    gain = log_likelihood + np.linalg.slogdet(information)[1] / 2 - null
    return design.rule(beta, log_likelihood, information, gain, firth=True)
