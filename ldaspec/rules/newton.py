"""Fits a logistic regression by Newton's method: a pass over the rows for each step, or two with Firth's penalty."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from ldaspec import limits
from ldaspec.arrays import Flags, Floats
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.errors import Undefined
from ldaspec.immutable import immutable
from ldaspec.rules.likelihood import derivatives, gradient_alone, penalty_gradient
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.logistic import Coordinates, Inference, LogisticRule
from ldaspec.rules.training import Training
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.matrices import column_squares, own_entries
from ldaspec.stats.moments import Accumulation, moments_of
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary

_MOST_STEPS = 200
# On the Newton decrement, which is about twice the log-likelihood that is still to gain.
_CONVERGED = 1e-10
# Near a maximum the decrement falls by far more than this; along a ridge that rises for ever, by about 1/e.
_CLOSING_IN = 0.02
# With one matrix for several steps, along such a ridge it falls by 1/e² and then ever less.
_STILL_SERVES = 0.1
_FOLD_MATRICES = 3
_WELL_DETERMINED = 1e-3
# Less than this is a standard error of over 300,000 for each SD of a predictor.
_LEAST_INFORMATION = 1e-11
# In interquartile ranges from the median, and in log-odds.
_GROSS = 1e4
_CERTAIN = 100
_FIRTH_ROUNDS = 12
_FIRTH_ROUND = {"maxiter": 8, "gtol": 1e-7, "ftol": 0}


@immutable
class _Design:
    """The training rows in whitened coordinates."""

    training: Training
    coordinates: Coordinates
    rows: Rows

    @staticmethod
    def of(training: Training) -> _Design:
        summary = training.summary
        coordinates = Coordinates(summary.mean, Covariance(summary.total / np.sqrt(summary.cases)))
        codes, rows = np.cumsum(summary.counts > 0) - 1, training.rows.mapped(coordinates.design)
        rows = rows.then(lambda block: replace(block, group=codes[block.group]))
        return _Design(training, coordinates, rows.held(joined=False))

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


def fit_logistic(training: Training, as_fitted: bool) -> LogisticRule:
    """With `as_fitted` the probabilities stay as they are, and the rows' shares are not taken out of them."""
    summary = training.summary
    if (summary.groups - 1) * (summary.columns + 1) > limits.LOGISTIC_PARAMETERS:
        reason = f"`logistic` is limited to {limits.LOGISTIC_PARAMETERS:,} coefficients"
        raise Undefined(reason, _fewer_coefficients(summary, limits.LOGISTIC_PARAMETERS), "method")
    if not (rule := _from_whole(training)):
        design = _Design.of(training)
        rule = _maximum_likelihood(design) or _without_gross_rows(training) or _firth(design)
    return replace(rule, shares=np.sign(summary.counts) if as_fitted else summary.counts / summary.cases)


def _fewer_coefficients(summary: Summary, most: int) -> str:
    components = min(20, most // (summary.groups - 1) - 1)
    return (
        f"use fewer predictors, `transform pca({components})` or `method lda`" if components > 0 else "use `method lda`"
    )


def _without_gross_rows(training: Training) -> LogisticRule | None:
    """A value such as 99999999 squeezes the other rows together until Newton's method takes them for separated.

    If the fit to the others gives such rows their own group with certainty, they add nothing to the likelihood or
    its derivatives, and so that fit is the maximum for all the rows.
    """
    summary = training.summary
    low, middle, high = np.quantile(training.rows.head(256), [0.25, 0.5, 0.75], axis=0)
    reach = np.where(high > low, _GROSS * (high - low), np.inf)

    def gross(block: Block) -> Flags:
        return np.any(np.abs(block.x - middle) > reach, axis=1)

    if not training.rows.scan(lambda block: int(gross(block).sum())):
        return None
    rows, groups = training.rows.then(lambda block: block.where(~gross(block))), len(summary.counts)
    accumulation = Accumulation(by_group=False, precise=True)
    moments = rows.scan(lambda block: moments_of(block.x, block.group, block.weight, groups, accumulation))
    rest = Summary.of(moments, summary.origin) if moments else None
    if not rest or rest.groups < summary.groups or len(rank(rest).kept) < rest.columns:
        return None
    design = _Design.of(replace(training, rows=rows, summary=rest))
    rule = _maximum_likelihood(design) or _firth(design)

    def doubtful(block: Block) -> int:
        far = block.where(gross(block))
        log_odds = rule.evidence(far.x).log_likelihood
        return int(((own_entries(log_odds, far.group) - log_odds < _CERTAIN).sum(axis=0) > 1).sum())

    return None if training.rows.scan(doubtful) else rule


def _solved(information: Floats, gradient: Floats) -> Floats:
    return np.linalg.solve(information + 1e-14 * (information.trace() + 1e-100) * np.eye(len(gradient)), gradient)


def _just_under(value: float) -> float:
    return value - 1e-12 * (1 + abs(value))


def _from_whole(training: Training) -> LogisticRule | None:
    """A fold's maximum, by steps from the full data's, which use one information matrix for as long as it serves.

    None unless they close in as they do only on a maximum that is well determined. A fold needs no `inference`.
    """
    if not (whole := training.whole) or not isinstance(full := whole.rule, LogisticRule):
        return None
    shares, inference = np.sign(training.summary.counts), full.inference
    # Only the groups that have cases have equations.
    if not inference or inference.firth or not (shares.all() and full.shares.all()):
        return None
    information: Floats | None = None
    coordinates = inference.coordinates
    rows = whole.fold_rows(coordinates.design).held()
    beta = np.column_stack([full.coefficients[0], coordinates.whitened(full.coefficients[1:])])
    if whole.held_out:
        # Derivatives add up over the rows, so the few that are held out give the first step. Under shuffled labels it
        # is a poor one, but the information doesn't depend on the labels.
        _, pull, lost = whole.held_out.mapped(coordinates.design).scan(partial(derivatives, beta))
        information = inference.information - lost
        beta -= _solved(information, pull).reshape(beta.shape)
    for _ in range(_FOLD_MATRICES):
        if information is None:
            _, gradient, information = rows.scan(partial(derivatives, beta))
        else:
            gradient = rows.scan(partial(gradient_alone, beta))
        if not np.linalg.eigvalsh(information)[0] >= _WELL_DETERMINED:
            return None
        inverse, previous, information = np.linalg.inv(information), np.inf, None
        while (decrement := float(gradient @ (step := inverse @ gradient))) < _STILL_SERVES * previous:
            beta += step.reshape(beta.shape)
            if decrement < _CONVERGED:
                coefficients = np.vstack([beta[:, 0], coordinates.whitening.coefficients(beta[:, 1:].T)])
                return LogisticRule(full.centre, coefficients, shares)
            gradient, previous = rows.scan(partial(gradient_alone, beta)), decrement
    return None


def _maximum_likelihood(design: _Design) -> LogisticRule | None:
    """None where the groups are separated, so that the likelihood has no maximum."""
    beta, counts = design.start(), design.training.summary.counts
    log_likelihood, gradient, information = design.at(beta)
    previous = decrement = np.inf
    for _ in range(_MOST_STEPS):
        step = _solved(information, gradient).reshape(beta.shape)
        previous, decrement = decrement, float(gradient @ step.ravel())
        while (trial := design.at(beta + step))[0] < _just_under(log_likelihood):
            step /= 2
        beta += step
        log_likelihood, gradient, information = trial
        if log_likelihood > -np.log(2):  # every row is then on its own group's side
            return None
        if decrement < _CONVERGED:
            break
    spread = np.linalg.eigvalsh(information)
    if decrement > _CLOSING_IN * previous or spread[0] <= max(_LEAST_INFORMATION, 1e-13 * spread[-1]):
        return None
    gain = log_likelihood - float(special.xlogy(counts, counts / counts.sum()).sum())
    return design.rule(beta, log_likelihood, information, gain, firth=False)


def _firth(design: _Design) -> LogisticRule:
    """Maximizes the log-likelihood plus ½·ln|I| (Firth, 1993), which always has a maximum.

    Fisher's scoring crawls where the groups are separated, since it ignores the penalty's curvature. So L-BFGS takes
    the steps, in rounds, each in the coordinates in which the information at its start is the identity.
    """
    from scipy.optimize import minimize

    beta = design.start()
    if beta.size > limits.FIRTH_PARAMETERS:
        reason = f"the groups are separated, and `logistic` is then limited to {limits.FIRTH_PARAMETERS} coefficients"
        raise Undefined(reason, _fewer_coefficients(design.training.summary, limits.FIRTH_PARAMETERS), "method")

    def loss(step: Floats, origin: Floats, basis: Covariance, at_origin: float) -> tuple[float, Floats]:
        trial = origin + basis.coefficients(step).reshape(origin.shape)
        log_likelihood, gradient, information = design.at(trial)
        try:
            factored = Covariance(np.linalg.cholesky(information).T)
        except np.linalg.LinAlgError:
            # So far out that the loss is infinite. From a huge one, the line search would shrink its step to nothing.
            return at_origin + 1 + float(step @ step), 2 * step
        inverse = factored.coefficients(factored.whiten(np.eye(len(step))))
        gradient += design.rows.scan(partial(penalty_gradient, trial, inverse))
        return -log_likelihood - factored.log_determinant / 2, -basis.whiten(gradient)

    here = design.at(beta)
    for _ in range(_FIRTH_ROUNDS):
        basis = Covariance(np.linalg.cholesky(here[2]).T)
        start = (beta, basis, -here[0] - basis.log_determinant / 2)
        best = minimize(loss, np.zeros(beta.size), start, "L-BFGS-B", jac=True, options=_FIRTH_ROUND)
        beta = beta + basis.coefficients(best.x).reshape(beta.shape)
        here = design.at(beta)
        if best.jac @ best.jac < _CONVERGED:
            break
    # With no slopes, |I| is (nᴷ⁻¹·Ππ)ᵖ⁺¹ in these coordinates, which adds (p + 1)/2 cases to each group.
    counts, size = design.training.summary.counts, beta.shape[1]
    padded = counts[counts > 0] + size / 2
    null = padded @ np.log(padded / padded.sum()) + beta.size / 2 * np.log(counts.sum())
    return design.rule(beta, here[0], here[2], -best.fun - null, firth=True)
