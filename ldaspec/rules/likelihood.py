"""The logistic likelihood of a block whose `x` is the design matrix. β has a row for each group after the first."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.blocks import Block
from ldaspec.stats.matrices import own_entries, strips

# Up to here, the odds against the first group add up without overflow.
_SAFE_LOGIT = 600


def _logits(beta: Floats, z: Floats) -> Floats:
    logits = np.zeros((len(beta) + 1, z.shape[1]))
    np.matmul(beta, z, out=logits[1:])
    logits -= logits.max(axis=0)
    return logits


def _probabilities(logits: Floats) -> tuple[Floats, Floats]:
    """Those of the groups after the first, and the sum of all the odds."""
    odds = np.exp(logits)
    total = odds.sum(axis=0)
    return np.divide(odds[1:], total, out=odds[1:]), total


def _gradient(block: Block, rows: slice, probability: Floats) -> Floats:
    residual = (block.group[rows] == np.arange(1, len(probability) + 1)[:, None]) - probability
    return ((residual if block.weight is None else residual * block.weight[rows]) @ block.x[rows]).ravel()


def gradient_alone(beta: Floats, block: Block) -> Floats:
    """Of the log-likelihood, which is a small part of the work of `derivatives`."""

    def in_strip(rows: slice) -> Floats:
        logits = beta @ (z := block.x[rows].T)
        if logits.max() > _SAFE_LOGIT:
            return _gradient(block, rows, _probabilities(_logits(beta, z))[0])
        odds = np.exp(logits, out=logits)
        return _gradient(block, rows, odds / (1 + odds.sum(axis=0)))

    return np.sum([in_strip(rows) for rows in strips(len(block), beta.shape[1] + len(beta))], axis=0)


def derivatives(beta: Floats, block: Block) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient and the information matrix."""
    (equations, size), weights = beta.shape, block.weights
    log_likelihood, gradient, information = 0.0, np.zeros(beta.size), np.zeros((beta.size, beta.size))
    diagonal_blocks = np.zeros((equations, size, size))
    for rows in strips(len(block), beta.size):
        z, root_weight = block.x[rows].T, np.sqrt(weights[rows])
        share, total = _probabilities(logits := _logits(beta, z))
        log_likelihood += float(weights[rows] @ (own_entries(logits, block.group[rows]) - np.log(total)))
        gradient += _gradient(block, rows, share)
        if equations > 1:
            stacked = ((share * root_weight)[:, None] * z).reshape(beta.size, -1)
            information -= stacked @ stacked.T
        # The diagonal blocks directly: as Σp·zz′ − Σp²·zz′ they would cancel where p is near 1.
        scaled = (np.sqrt(share * (1 - share)) * root_weight)[:, None] * z
        diagonal_blocks += scaled @ scaled.mT
    np.einsum("aiaj->aij", information.reshape(equations, size, equations, size))[:] = diagonal_blocks
    return log_likelihood, gradient, information


def penalty_gradient(beta: Floats, covariance: Floats, block: Block) -> Floats:
    """Of Firth's ½·ln|I|, given I⁻¹.

    A row adds V ⊗ zz′ to I, with V = diag(π) − ππ′. With H_ab = z′(I⁻¹)_ab·z, it adds ∂tr(HV)/2 to the gradient.
    """
    (equations, size), gradient = beta.shape, np.zeros(beta.shape)
    blocks = covariance.reshape(equations, size, equations, size)
    diagonal_blocks = np.einsum("aiaj->aij", blocks)
    for part in strips(len(block), beta.size):
        z = block.x[part].T
        share = _probabilities(_logits(beta, z))[0]
        diagonal = np.einsum("aic,ic->ac", diagonal_blocks @ z, z)
        if equations == 1:
            gain = diagonal * (1 - 2 * share)
        else:
            stacked = (share[:, None] * z).reshape(len(covariance), -1)
            gain = diagonal - 2 * np.einsum("aic,ic->ac", (covariance @ stacked).reshape(equations, size, -1), z)
        gradient += (share * (gain - (share * gain).sum(axis=0)) * block.weights[part]) @ z.T / 2
    return gradient.ravel()
