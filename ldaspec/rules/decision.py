"""The one decision layer: any method's evidence becomes posteriors, a group and a status."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.stats.matrices import own_entries

# Posteriors this close are equal but for rounding.
TIE = 1e-12


@dataclass(frozen=True)
class Outcome:
    """The decisions on some cases. `posterior` is groups × cases, and `confidence` is the predicted group's."""

    posterior: Floats
    predicted: Ints
    confidence: Floats
    atypical: Flags
    undetermined: Flags
    log_odds: Floats | None  # of the second of two groups

    def take(self, cases: Ints) -> Outcome:
        parts = (getattr(self, part.name) for part in fields(self))
        return Outcome(*(None if part is None else part[..., cases] for part in parts))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Decision:
    """How evidence becomes a group and a status. `costs` is actual × predicted.

    A case is undetermined below `least_posterior`, and atypical below `least_typicality` in every group.
    """

    priors: Floats
    costs: Floats | None = None
    least_posterior: float = 0.0
    least_typicality: float = 0.001
    # Predicts `positive` when its posterior reaches the cutoff, in place of the least expected cost.
    cutoff: float | None = None
    positive: int = 1

    def decide(self, log_likelihood: Floats, atypical: Flags) -> Outcome:
        posterior = log_likelihood + np.log(self.priors)[:, None]
        log_odds = posterior[1] - posterior[0] if len(posterior) == 2 else None
        posterior -= posterior.max(axis=0)
        np.exp(posterior, out=posterior)
        posterior /= posterior.sum(axis=0)
        if self.cutoff is not None:
            predicted = np.where(posterior[self.positive] >= self.cutoff - TIE, self.positive, 1 - self.positive)
        elif self.costs is None:
            predicted = _first_best(posterior)
        else:
            predicted = _first_best(-(self.costs.T / self.costs.max()) @ posterior)
        confidence = own_entries(posterior, predicted)
        undetermined = confidence < self.least_posterior - TIE
        return Outcome(posterior, predicted, confidence, atypical, undetermined, log_odds)


def _first_best(merit: Floats) -> Ints:
    # A maximum of ranks, since argmax is slow along the first axis.
    rank = np.arange(len(merit), 0, -1, dtype=np.int16)[:, None]
    return len(merit) - ((merit >= merit.max(axis=0) - TIE) * rank).max(axis=0).astype(np.intp)
