"""Fits a logistic regression by Newton's method: a pass over the rows for each step."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from ldaspec import limits
from ldaspec.arrays import Flags, Floats
from ldaspec.engine.blocks import Block
from ldaspec.errors import Undefined
from ldaspec.rules.design import CONVERGED, Design, fewer_coefficients
from ldaspec.rules.firth import penalized_fit
from ldaspec.rules.likelihood import derivatives, gradient_alone
from ldaspec.rules.logistic import LogisticRule
from ldaspec.rules.training import Training
from ldaspec.stats.matrices import own_entries
from ldaspec.stats.moments import Accumulation, moments_of
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary

_MOST_STEPS = 200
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


def fit_logistic(training: Training, as_fitted: bool) -> LogisticRule:
    """With `as_fitted` the probabilities stay as they are, and the rows' shares are not taken out of them."""
    summary = training.summary
    if (summary.groups - 1) * (summary.columns + 1) > limits.LOGISTIC_PARAMETERS:
        reason = f"`logistic` is limited to {limits.LOGISTIC_PARAMETERS:,} coefficients"
        raise Undefined(reason, fewer_coefficients(summary, limits.LOGISTIC_PARAMETERS), "method")
    if not (rule := _from_whole(training)):
        design = Design.of(training)
        rule = _maximum_likelihood(design) or _without_gross_rows(training) or penalized_fit(design)
    return replace(rule, shares=np.sign(summary.counts) if as_fitted else summary.counts / summary.cases)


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
    design = Design.of(replace(training, rows=rows, summary=rest))
    rule = _maximum_likelihood(design) or penalized_fit(design)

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
            if decrement < CONVERGED:
                coefficients = np.vstack([beta[:, 0], coordinates.whitening.coefficients(beta[:, 1:].T)])
                return LogisticRule(full.centre, coefficients, shares)
            gradient, previous = rows.scan(partial(gradient_alone, beta)), decrement
    return None


def _maximum_likelihood(design: Design) -> LogisticRule | None:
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
        if decrement < CONVERGED:
            break
    spread = np.linalg.eigvalsh(information)
    if decrement > _CLOSING_IN * previous or spread[0] <= max(_LEAST_INFORMATION, 1e-13 * spread[-1]):
        return None
    gain = log_likelihood - float(special.xlogy(counts, counts / counts.sum()).sum())
    return design.rule(beta, log_likelihood, information, gain, firth=False)
