"""A fitted rule: what every method gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.rows import Advance
from ldaspec.immutable import immutable
from ldaspec.results.recorder import Recorder
from ldaspec.stats.summary import Summary

Json = dict[str, Any]


@immutable
class Evidence:
    """What a rule makes of some cases, as groups × cases. Stacked rules have further axes.

    `log_likelihood` has no priors in it, and is known only up to a constant for each case.
    """

    log_likelihood: Floats
    d2: Floats | None = None


@immutable
class Terms:
    """What a rule's own results are labelled with and measured from. `summary` is of its predictors."""

    predictors: tuple[str, ...]
    groups: tuple[str, ...]
    priors: Floats
    summary: Summary


class Rule(ABC):
    """Gives each group's likelihood for a case. One that can be saved has `saved_as`, `document` and `restore`."""

    saved_as: ClassVar[str] = ""
    # Its results that assume independent rows, and predictors that these data didn't choose.
    tests: ClassVar[tuple[str, ...]] = ()
    # Whether its `log_likelihood` alone is much less work than all its `evidence`.
    has_shortcut: ClassVar[bool] = False

    @abstractmethod
    def evidence(self, x: Floats) -> Evidence: ...

    def log_likelihood(self, x: Floats) -> Floats:
        return self.evidence(x).log_likelihood

    def expect_own_rows(self, advance: Advance) -> None:  # noqa: B027
        """Does what makes it quicker to score all the rows that it was fitted to. No result may depend on this."""

    @property
    def shrinkage(self) -> float:
        """The intensity that was used, which `auto` learns from the data."""
        return 0.0

    def log_odds_line(self, group: int = 1) -> tuple[Floats, float] | None:
        """If this group's log-likelihood less the first's is linear: its slopes and its constant."""
        return None

    def record(self, terms: Terms, record: Recorder) -> None:  # noqa: B027
        """Adds its own results, such as its coefficients."""

    def document(self) -> Json:
        raise NotImplementedError

    @classmethod
    def restore(cls, document: Json) -> Rule:
        raise NotImplementedError


def floats(values: Any) -> Floats:
    return np.array(values, dtype=float)


def log_of(values: Floats) -> Floats:
    """The logarithm, with −∞ at 0."""
    with np.errstate(divide="ignore"):
        return np.log(values)


def likelihood_from_shares(log_probability: Floats, shares: Floats) -> Floats:
    """Takes a classifier's own priors out of its probabilities, which have a row for each group with a share."""
    present = shares > 0
    log_likelihood = np.full((len(shares), log_probability.shape[1]), -np.inf)
    log_likelihood[present] = log_probability - np.log(shares[present])[:, None]
    return log_likelihood


@immutable
class PriorRule(Rule):
    """The rule with no predictors, whose evidence for a group is the same for every case."""

    saved_as = "priors"
    likelihoods: Floats

    def evidence(self, x: Floats) -> Evidence:
        return Evidence(np.repeat(log_of(self.likelihoods)[:, None], len(x), axis=1))

    def document(self) -> Json:
        return {"likelihoods": self.likelihoods}

    @classmethod
    def restore(cls, document: Json) -> PriorRule:
        return cls(floats(document["likelihoods"]))
