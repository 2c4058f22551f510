"""What every method is fitted from, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.errors import Undefined
from ldaspec.stats.matrices import take_rows
from ldaspec.stats.summary import Summary


@dataclass(frozen=True)
class Evidence:
    """Groups × cases. `log_likelihood` has no priors in it, and is known only up to a constant for each case."""

    log_likelihood: Floats
    d2: Floats | None = None


class Rule(Protocol):
    def evidence(self, x: Floats) -> Evidence: ...


@dataclass(frozen=True)
class Training:
    """The columns of `rows` and `summary` are those in `names`. Most methods never read the rows."""

    rows: Rows
    summary: Summary
    names: tuple[str, ...]
    groups: tuple[str, ...]
    priors: Floats
    standardize: bool
    seed: int
    full_counts: Ints | None = None

    @property
    def vote_shares(self) -> Floats:
        """The groups' shares, for a method that counts votes.

        A fold has fewer rows of whichever group it holds out. Weighting votes by its own shares would settle every
        tie in favour of the true label, so folds that are drawn from the full data use the full data's.
        """
        counts = self.summary.counts if self.full_counts is None else self.full_counts * (self.summary.counts > 0)
        return counts / counts.sum()

    def take(self, columns: Ints) -> Training:
        if len(columns) == len(self.names):
            return self
        return replace(
            self,
            rows=self.rows.then(lambda block: replace(block, x=take_rows(block.x.T, columns).T)),
            summary=self.summary.take(columns),
            names=tuple(self.names[column] for column in columns),
        )

    def all_rows(self, purpose: str, keyword: str = "method") -> Block:
        """Every row, with weights written out, sorted so that their order in the file doesn't matter."""
        refuse_too_many_rows(purpose, self.summary.cases, self.summary.columns, self.rows.executor.remote, keyword)
        block = self.rows.gathered().repeated()
        return block.take(np.lexsort([*block.x.T[::-1], block.group]))


def refuse_too_many_rows(purpose: str, cases: float, columns: int, remote: bool, keyword: str) -> None:
    most = min(limits.HELD_ROWS[purpose], limits.HELD_CELLS // max(columns, 1))
    instead = "`estimator = classical`" if purpose == "mcd" else "`lda`, `qda`, `rda` or `logistic`"
    if remote:
        reason = f"`{purpose}` needs all the rows on one machine, so it can't run on a cluster"
        raise Undefined(reason, f"run without a scheduler, or use {instead}", keyword)
    if cases > most:
        reason = f"`{purpose}` holds every row in memory, and {cases:,.0f} cases are past its limit of {most:,}"
        raise Undefined(reason, f"keep fewer rows with `where`, or use {instead}", keyword)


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


@dataclass(frozen=True)
class PriorRule:
    """With no predictors, the evidence for a group is the same for every case."""

    likelihoods: Floats

    def evidence(self, x: Floats) -> Evidence:
        return Evidence(np.repeat(log_of(self.likelihoods)[:, None], len(x), axis=1))
