"""Confidence: a posterior, cooled until held-out cases bear it out.

A case's *certainty* is the log-odds of its predicted group. It keeps its digits where the posterior has rounded to 1.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.inference.accuracy import bisected

MOST_CERTAIN = 700.0
_HOTTEST = 1e4
# Certainties are counted in steps of the logarithm, from that of a posterior of about 0.001.
_LEAST_COUNTED, _STEPS_TO_E = -7.0, 128
STEP_STARTS = np.expm1(np.arange(np.log1p(MOST_CERTAIN - _LEAST_COUNTED) * _STEPS_TO_E) / _STEPS_TO_E) + _LEAST_COUNTED


def step_of(certainty: Floats) -> Ints:
    above = np.maximum(certainty.astype(np.float32, copy=False) - np.float32(_LEAST_COUNTED - 1), 1)
    return (np.log(above) * _STEPS_TO_E).astype(np.intp)


@immutable
class Calibration:
    """Temperature scaling (Guo et al., 2017): certainty beyond that of a blind guess is divided by `temperature`.

    It is first held to `ceiling`, past which the held-out cases can vouch for nothing.
    """

    groups: int
    temperature: float = 1.0
    ceiling: float = MOST_CERTAIN

    @staticmethod
    def fit(by_step: Floats, groups: int, ceiling: float) -> Calibration:
        """By maximum likelihood, from the held-out cases that were wrong and right at each step.

        Posteriors that need cooling are not trusted beyond the best odds that the most certain of those cases show.
        """
        guess, middles = -np.log(groups - 1), STEP_STARTS + np.gradient(STEP_STARTS) / 2
        steps = np.flatnonzero(by_step.any(axis=1) & (middles > guess))
        lead, right, cases = np.minimum(middles[steps], ceiling) - guess, by_step[steps, 1], by_step[steps].sum(axis=1)

        def too_sure(scale: float) -> bool:
            return bool(lead @ (right - cases * special.expit(guess + scale * lead)) < 0)

        if not too_sure(1.0):
            return Calibration(groups, 1.0, ceiling)
        temperature = 1 / bisected(too_sure, 1.0, 1 / _HOTTEST)
        wrong, right = np.cumsum(by_step[steps[::-1]], axis=0).T + 0.5  # Jeffreys's prior
        shown = max(float(np.log(right / wrong).max() - guess), 0)
        return Calibration(groups, temperature, min(ceiling, float(guess + shown * temperature)))

    def confidence(self, certainty: Floats) -> Floats:
        guess, held = -np.log(self.groups - 1), np.minimum(certainty, self.ceiling)
        return special.expit(np.minimum(held, guess + (held - guess) / self.temperature))

    def certainty_for(self, confidence: float) -> float:
        """The least that gives so much confidence; infinite if none does."""
        guess, log_odds = -np.log(self.groups - 1), float(special.logit(confidence))
        needed = max(log_odds, guess + (log_odds - guess) * self.temperature)
        return needed if needed <= self.ceiling else np.inf
