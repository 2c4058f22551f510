"""Fits a logistic regression by Newton's method with one pass over the rows for each step."""

from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Flags, Floats
from ldaspec.engine.blocks import Block
from ldaspec.errors import Undefined
from ldaspec.rules.linear import LinearRule
from ldaspec.rules.logistic import Inference, LogisticRule
from ldaspec.rules.training import Training
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.matrices import column_squares, own_entries
from ldaspec.stats.moments import Accumulation, moments_of
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary

_MOST_STEPS = 200
# On the Newton decrement, which is about twice the log-likelihood that is still to gain.
_CONVERGED = 1e-10
# Less than this is a standard error of over 300,000 for each SD of a predictor.
_LEAST_INFORMATION = 1e-11
# In interquartile ranges from the median, and in log-odds.
_GROSS = 1e4
_CERTAIN = 100


def _derivatives(beta: Floats, block: Block) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient and the information matrix. `block.x` is the design matrix."""
    z, weight, cases = block.x.T, block.weights, np.arange(len(block))
    equations, size = beta.shape
    logits = np.zeros((equations + 1, len(block)))
    logits[1:] = beta @ z
    logits -= logits.max(axis=0)
    odds = np.exp(logits)
    total = odds.sum(axis=0)
    probability = odds / total
    log_likelihood = float(weight @ (logits[block.group, cases] - np.log(total)))
    residual = -probability
    residual[block.group, cases] += 1
    information = np.zeros((equations * size, equations * size))
    step = max(64, 500_000 // len(information))
    for start in range(0, len(block), step):
        part = slice(start, start + step)
        share, root_weight = probability[1:, part], np.sqrt(weight[part])
        if equations > 1:
            stacked = ((share * root_weight)[:, None] * z[:, part]).reshape(len(information), -1)
            crossed = stacked @ stacked.T
        for index, scale in enumerate(np.sqrt(share * (1 - share)) * root_weight):
            # The diagonal blocks directly: as Σp·zz′ − Σp²·zz′ they would cancel where p is near 1.
            own, scaled = slice(index * size, (index + 1) * size), z[:, part] * scale
            information[own, own] += scaled @ scaled.T
            if equations > 1:
                crossed[own, own] = 0
        if equations > 1:
            information -= crossed
    return log_likelihood, ((residual[1:] * weight) @ z.T).ravel(), information


def _start(training: Training, whitening: Covariance) -> Floats:
    """LDA's log-odds where the groups overlap, which saves half the steps; else those of no predictors."""
    summary, linear = training.summary, LinearRule.of(training.summary)
    present = summary.counts > 0
    points, beta = linear.points[:, present], np.zeros((summary.groups, summary.columns + 1))
    beta[:, 0] = np.log(summary.counts[present])
    if column_squares(points).max() < 4:
        beta[:, 0] -= column_squares(points) / 2
        beta[:, 1:] = whitening.whiten(whitening.times(linear.covariance.coefficients(points))).T
    return beta[1:] - beta[0]


def fit_logistic(training: Training, as_fitted: bool) -> LogisticRule:
    """With `as_fitted` the probabilities stay as they are, and the rows' shares are not taken out of them."""
    summary = training.summary
    if (summary.groups - 1) * (summary.columns + 1) > limits.LOGISTIC_PARAMETERS:
        reason = f"`logistic` is limited to {limits.LOGISTIC_PARAMETERS:,} coefficients"
        raise Undefined(reason, "use fewer predictors, `transform pca(20)` or `method lda`", "method")
    rule = _maximized(training)
    if rule.inference is None:
        rule = _maximized_without_gross_rows(training) or rule
    return replace(rule, shares=np.sign(summary.counts) if as_fitted else summary.counts / summary.cases)


def _maximized_without_gross_rows(training: Training) -> LogisticRule | None:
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
    rows, groups, accumulation = (
        training.rows.then(lambda block: block.where(~gross(block))),
        len(summary.counts),
        Accumulation(by_group=False, precise=True),
    )
    moments = rows.scan(lambda block: moments_of(block.x, block.group, block.weight, groups, accumulation))
    rest = Summary.of(moments, summary.origin) if moments else None
    if not rest or rest.groups < summary.groups or len(rank(rest).kept) < rest.columns:
        return None
    rule = _maximized(replace(training, rows=rows, summary=rest))

    def doubtful(block: Block) -> int:
        far = block.where(gross(block))
        log_odds = rule.evidence(far.x).log_likelihood
        return int(((own_entries(log_odds, far.group) - log_odds < _CERTAIN).sum(axis=0) > 1).sum())

    return rule if rule.inference and not training.rows.scan(doubtful) else None


def _maximized(training: Training) -> LogisticRule:
    summary = training.summary
    # In whitened coordinates the steps depend on neither units nor collinearity.
    centre, whitening = summary.mean, Covariance(summary.total / np.sqrt(summary.cases))
    codes = np.cumsum(summary.counts > 0) - 1

    def design(block: Block) -> Block:
        z = np.concatenate([np.ones((1, len(block))), whitening.whiten((block.x - centre).T)])
        return replace(block, x=z.T, group=codes[block.group])

    rows = training.rows.then(design).held()
    beta = _start(training, whitening)
    log_likelihood, gradient, information = rows.scan(partial(_derivatives, beta))
    previous = decrement = np.inf
    for _ in range(_MOST_STEPS):
        ridge = 1e-14 * (information.trace() + 1e-100) * np.eye(len(gradient))
        step = np.linalg.solve(information + ridge, gradient).reshape(beta.shape)
        previous, decrement = decrement, float(gradient @ step.ravel())
        floor = log_likelihood - 1e-12 * (1 + abs(log_likelihood))
        while (trial := rows.scan(partial(_derivatives, beta + step)))[0] < floor:
            step /= 2
        beta += step
        log_likelihood, gradient, information = trial
        if decrement < _CONVERGED:
            break
    to_original = np.eye(summary.columns + 1)
    to_original[1:, 1:] = whitening.coefficients(np.eye(summary.columns))
    rule = LogisticRule(centre, np.ascontiguousarray(to_original @ beta.T), np.sign(summary.counts))
    spread, vectors = np.linalg.eigh(information)
    # Near a maximum the decrement falls quadratically; along a ridge that rises for ever, by a constant factor.
    if decrement > 0.02 * previous or spread[0] <= max(_LEAST_INFORMATION, 1e-13 * spread[-1]):
        return rule
    roots = (vectors / np.sqrt(spread)).reshape(len(beta), summary.columns + 1, -1)
    return replace(rule, inference=Inference(log_likelihood, (to_original @ roots).transpose(0, 2, 1)))
