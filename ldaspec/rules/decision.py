"""The one decision layer: any method's evidence becomes posteriors, a group and a status."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable, unlocked_property
from ldaspec.rules.rule import log_of
from ldaspec.stats.matrices import own_cells
from ldaspec.stats.posteriors.calibration import MOST_CERTAIN, Calibration

# Posteriors this close are equal but for rounding.
TIE = 1e-12
# Not 0, for which `exp` has a branch that the processor would mispredict.
_BEST_MERIT = -1.0
# Single precision ends at about exp(−87). Merits are held above that, which shows only in a certainty past this.
_LEAST_ROUGH_MERIT, _MOST_ROUGH_CERTAINTY = -85.0, 60.0


@immutable
class Outcome:
    """The decisions on some cases. Their `merit` is groups × cases: the log posterior, less a constant for each case.

    A fold also gives each case's `remoteness` from its own group, where typicality has to learn what is usual.
    """

    merit: Floats
    predicted: Ints
    atypical: Flags
    remoteness: Floats | None = None

    @staticmethod
    def joined(outcomes: Sequence[Outcome]) -> Outcome:
        """Without their remoteness."""
        parts = zip(*((one.merit, one.predicted, one.atypical) for one in outcomes), strict=True)
        merit, predicted, atypical = (np.concatenate(part, axis=-1) for part in parts)
        return Outcome(merit, predicted, atypical)

    def take(self, cases: Ints) -> Outcome:
        parts = (getattr(self, part.name) for part in fields(self))
        return Outcome(*(None if part is None else part.take(cases, axis=-1) for part in parts))  # type: ignore[arg-type]

    @property
    def groups(self) -> int:
        return len(self.merit)

    @property
    def posterior(self) -> Floats:
        return _posterior(self.merit)

    @property
    def log_odds(self) -> Floats | None:
        """Of the second of two groups."""
        return self.merit[1] - self.merit[0] if self.groups == 2 else None

    @unlocked_property
    def certainty(self) -> Floats:
        """The predicted group's log-odds."""
        log_odds = self.log_odds
        certainty = (
            _log_odds_of(self.merit.copy(), self.predicted) if log_odds is None else log_odds * (2 * self.predicted - 1)
        )
        return np.clip(certainty, -MOST_CERTAIN, MOST_CERTAIN, out=certainty)

    def rough_certainty(self) -> Floats:
        """To single precision, in which `exp` is several times as quick."""
        if self.groups == 2:
            return self.certainty.astype(np.float32)
        with np.errstate(over="ignore"):
            merit = self.merit.astype(np.float32, order="C")
        rough = _log_odds_of(merit.clip(_LEAST_ROUGH_MERIT, np.inf, out=merit), self.predicted)
        if len(extreme := np.flatnonzero(np.abs(rough) > _MOST_ROUGH_CERTAINTY)):
            rough[extreme] = self.take(extreme).certainty
        return rough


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
        log_priors = log_of(self.priors)[:, None]
        merit = log_likelihood + log_priors
        if not self.priors.all():
            # Where every vote went to a group that can't occur, only the priors are left to go by.
            merit = np.where(np.isneginf(merit).all(axis=0), log_priors, merit)
        best = merit.max(axis=0)
        shift = best - _BEST_MERIT
        merit -= shift
        best -= shift  # which rounding can leave short of `_BEST_MERIT`
        if self.cutoff is not None:
            reached = _posterior(merit)[self.positive] >= self.cutoff - TIE
            predicted = np.where(reached, self.positive, 1 - self.positive)
        elif self.costs is None:
            predicted = _first(merit >= best - 2 * TIE)  # tied posteriors are a half at most
        else:
            predicted = first_best(-(self.costs.T / self.costs.max()) @ _posterior(merit))
        return Outcome(merit, predicted, atypical, remoteness)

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


def _posterior(merit: Floats) -> Floats:
    posterior = np.exp(merit)
    posterior /= posterior.sum(axis=0)
    return posterior


def _log_odds_of(merit: Floats, group: Ints) -> Floats:
    """The log-odds of one group for each case. `merit` has to be in C order, and is used up."""
    # The others' posteriors are summed, since 1 − p would lose them.
    own = merit.take(cells := own_cells(group))
    np.exp(merit, out=merit).reshape(-1)[cells] = 0
    return own - log_of(merit.sum(axis=0))


def first_best(merit: Floats) -> Ints:
    return _first(merit >= merit.max(axis=0) - TIE)


def _first(marked: Flags) -> Ints:
    """The first marked row in each column, by a maximum of ranks: argmax is slow along the first axis."""
    rank = np.arange(len(marked), 0, -1, dtype=np.min_scalar_type(len(marked)))[:, None]
    return (len(marked) - (marked.view(np.uint8) * rank).max(axis=0)).astype(np.intp)
