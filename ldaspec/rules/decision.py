"""The one decision layer: any method's evidence becomes posteriors, a group and a status."""

from __future__ import annotations

from dataclasses import fields

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import own_cells
from ldaspec.stats.posteriors.calibration import MOST_CERTAIN, Calibration

# Posteriors this close are equal but for rounding.
TIE = 1e-12


@immutable
class Outcome:
    """The decisions on some cases. `posterior` is groups × cases, and `certainty` is the predicted group's log-odds.

    A fold also gives each case's `remoteness` from its own group, where typicality has to learn what is usual.
    """

    posterior: Floats
    predicted: Ints
    certainty: Floats
    atypical: Flags
    log_odds: Floats | None  # of the second of two groups
    remoteness: Floats | None = None

    def take(self, cases: Ints) -> Outcome:
        parts = (getattr(self, part.name) for part in fields(self))
        return Outcome(*(None if part is None else part[..., cases] for part in parts))  # type: ignore[arg-type]


@immutable
class Decision:
    """How evidence becomes a group and a status. `costs` is actual × predicted.

    A case is undetermined if its confidence is under `least_posterior`, and atypical if its typicality is under
    `least_typicality` in every group. Until cross-validation has given a `calibration`, confidence is the posterior.
    """

    priors: Floats
    costs: Floats | None = None
    least_posterior: float = 0.0
    least_typicality: float = 0.001
    # From `threshold` or `logistic(cutoff)`: predicts `positive` from this posterior on, whatever the costs.
    cutoff: float | None = None
    positive: int = 1
    calibration: Calibration | None = None

    def decide(self, log_likelihood: Floats, atypical: Flags, remoteness: Floats | None = None) -> Outcome:
        with np.errstate(divide="ignore"):
            log_priors = np.log(self.priors)[:, None]
        posterior = log_likelihood + log_priors
        if not self.priors.all():
            # Where every vote went to a group that can't occur, only the priors are left to go by.
            posterior = np.where(np.isneginf(posterior).all(axis=0), log_priors, posterior)
        log_odds = posterior[1] - posterior[0] if len(posterior) == 2 else None
        posterior -= posterior.max(axis=0) + 1  # `exp` has a branch for 0, which the processor would mispredict
        np.exp(posterior, out=posterior)
        posterior /= posterior.sum(axis=0)
        if self.cutoff is not None:
            predicted = np.where(posterior[self.positive] >= self.cutoff - TIE, self.positive, 1 - self.positive)
        elif self.costs is None:
            predicted = first_best(posterior)
        else:
            predicted = first_best(-(self.costs.T / self.costs.max()) @ posterior)
        certainty = _log_odds_of(posterior, predicted) if log_odds is None else log_odds * (2 * predicted - 1)
        np.clip(certainty, -MOST_CERTAIN, MOST_CERTAIN, out=certainty)
        return Outcome(posterior, predicted, certainty, atypical, log_odds, remoteness)

    @property
    def turning_log_odds(self) -> float:
        """For two groups: the second's log-odds above which it is predicted. Infinite if a mistake costs nothing."""
        if self.cutoff is not None:
            return float(special.logit(self.cutoff)) * (2 * self.positive - 1)
        with np.errstate(divide="ignore"):
            return 0.0 if self.costs is None else float(np.log(self.costs[0, 1]) - np.log(self.costs[1, 0]))

    @property
    def scale(self) -> Calibration:
        """Of certainty, checked or not."""
        return self.calibration or Calibration(len(self.priors))

    @property
    def undetermined_log_odds(self) -> tuple[float, float] | None:
        """The ends of any zone around the turning point. They are infinite if no case can be sure enough."""
        turning, sure = self.turning_log_odds, self.scale.certainty_for(self.least_posterior)
        return (min(-sure, turning), max(sure, turning)) if sure > -abs(turning) else None

    def undetermined(self, certainty: Floats) -> Flags:
        return certainty < self.scale.certainty_for(max(self.least_posterior - TIE, 0))


def _log_odds_of(posterior: Floats, group: Ints) -> Floats:
    """The others' posteriors are summed, since 1 − p would lose them."""
    cells = own_cells(group)
    own = posterior.take(cells)
    posterior.put(cells, 0)
    others = posterior.sum(axis=0)
    posterior.put(cells, own)
    with np.errstate(divide="ignore", over="ignore"):
        return np.log(own / others)


def first_best(merit: Floats) -> Ints:
    # A maximum of ranks, since argmax is slow along the first axis.
    rank = np.arange(len(merit), 0, -1, dtype=np.int16)[:, None]
    return len(merit) - ((merit >= merit.max(axis=0) - TIE) * rank).max(axis=0).astype(np.intp)
