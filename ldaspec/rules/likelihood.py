"""The logistic likelihood of a block whose `x` is the design matrix. β has a row for each group after the first."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.blocks import Block

# So many numbers stay in the processor's cache.
_STRIP_NUMBERS = 500_000


def _logits(beta: Floats, z: Floats) -> Floats:
    logits = np.zeros((len(beta) + 1, z.shape[1]))
    logits[1:] = beta @ z
    logits -= logits.max(axis=0)
    return logits


def derivatives(beta: Floats, block: Block) -> tuple[float, Floats, Floats]:
    """The log-likelihood, its gradient and the information matrix."""
    z, weight, cases = block.x.T, block.weights, np.arange(len(block))
    equations, size = beta.shape
    logits = _logits(beta, z)
    odds = np.exp(logits)
    total = odds.sum(axis=0)
    probability = odds / total
    log_likelihood = float(weight @ (logits[block.group, cases] - np.log(total)))
    residual = -probability
    residual[block.group, cases] += 1
    information = np.zeros((equations * size, equations * size))
    step = max(64, _STRIP_NUMBERS // len(information))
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


def penalty_gradient(beta: Floats, covariance: Floats, block: Block) -> Floats:
    """Of Firth's ½·ln|I|, given I⁻¹.

    A row adds V ⊗ zz′ to I, with V = diag(π) − ππ′. With H_ab = z′(I⁻¹)_ab·z, it adds ∂tr(HV)/2 to the gradient.
    """
    (equations, size), gradient = beta.shape, np.zeros(beta.shape)
    blocks = covariance.reshape(equations, size, equations, size)
    own_blocks, step = np.einsum("aiaj->aij", blocks), max(64, _STRIP_NUMBERS // len(covariance))
    for part in (slice(start, start + step) for start in range(0, len(block), step)):
        z = block.x[part].T
        odds = np.exp(_logits(beta, z))
        share = odds[1:] / odds.sum(axis=0)
        diagonal = np.einsum("aic,ic->ac", own_blocks @ z, z)
        if equations == 1:
            gain = diagonal * (1 - 2 * share)
        else:
            stacked = (share[:, None] * z).reshape(len(covariance), -1)
            gain = diagonal - 2 * np.einsum("aic,ic->ac", (covariance @ stacked).reshape(equations, size, -1), z)
        gradient += (share * (gain - (share * gain).sum(axis=0)) * block.weights[part]) @ z.T / 2
    return gradient.ravel()
