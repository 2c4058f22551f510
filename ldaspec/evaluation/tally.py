"""Mergeable counts of how classifications turned out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import permutations

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.picked import Picked, smallest
from ldaspec.engine.rows import merge
from ldaspec.rules.decision import TIE, Outcome
from ldaspec.stats.inference.accuracy import Scores

CONFIDENCE_STEPS = 200
# Past this many cases the AUC comes from log-odds rounded to half precision, so that memory stays bounded.
_EXACT_SCORES = 4_000_000


@dataclass(frozen=True)
class LogOdds:
    """The log-odds of one group's cases, in pieces, each with its weights."""

    pieces: list[tuple[Floats, Floats | None]]
    rounded: bool

    def merge(self, other: LogOdds) -> LogOdds:
        merged = LogOdds(self.pieces + other.pieces, self.rounded)
        if not self.rounded or sum(len(values) for values, _ in merged.pieces) < 500_000:
            return merged
        values, weight = merged.joined()
        totals = np.bincount(values.view(np.uint16), weight).astype(float)
        distinct = np.flatnonzero(totals)
        return LogOdds([(distinct.astype(np.uint16).view(np.float16), totals[distinct])], True)

    def joined(self) -> tuple[Floats, Floats | None]:
        values = np.concatenate([values for values, _ in self.pieces])
        if all(weight is None for _, weight in self.pieces):
            return values, None
        return values, np.concatenate([np.ones(len(own)) if weight is None else weight for own, weight in self.pieces])

    def scores(self) -> Scores:
        values, weight = self.joined()
        return Scores(values.astype(float, copy=False), weight)


@dataclass(frozen=True)
class Tally:
    """One method's counts, summed over repeats. A pair of counts is of wrong cases, then right ones."""

    confusion: Floats
    assigned: Floats
    by_confidence: Floats  # a pair for each step of the posterior, among the cases that are not atypical
    by_subject: Floats | None
    right_where_other_wrong: dict[str, float]
    log_odds: tuple[LogOdds, LogOdds] | None
    mistakes: Picked

    def merge(self, other: Tally) -> Tally:
        return Tally(*(merge(getattr(self, part.name), getattr(other, part.name)) for part in fields(self)))


@dataclass(frozen=True)
class Tallier:
    """Tallies a block. `labels` counts the groups and any unseen labels; `cases` is how many there will be in all."""

    labels: int
    subjects: int
    cases: float

    def __call__(self, block: Block, outcomes: Mapping[str, Outcome], listed: Flags | bool = True) -> dict[str, Tally]:
        """Only the `listed` rows can be among the mistakes that are named."""
        right = {name: outcome.predicted == block.group for name, outcome in outcomes.items()}
        tallies = {name: self._tally(block, outcome, right[name], listed) for name, outcome in outcomes.items()}
        for name, other in permutations(outcomes, 2):
            tallies[name].right_where_other_wrong[other] = float(block.weights @ (right[name] & ~right[other]))
        return tallies

    def _tally(self, block: Block, outcome: Outcome, right: Flags, listed: Flags | bool) -> Tally:
        def count(cell: Ints, rows: int, columns: int = 2) -> Floats:
            return np.bincount(cell, block.weight, rows * columns).reshape(rows, columns).astype(float)

        groups = len(outcome.posterior)
        # Step 0 collects the atypical cases.
        step = (((outcome.confidence + TIE) * CONFIDENCE_STEPS).astype(np.intp) + 1) * ~outcome.atypical
        # Of each step's two pairs, the second is of the undetermined cases.
        by_step = count(step * 4 + outcome.undetermined * np.int8(2) + right, CONFIDENCE_STEPS + 2, 4)[1:]
        return Tally(
            confusion=count(block.group * groups + outcome.predicted, self.labels, groups),
            assigned=by_step[:, :2].sum(axis=0),
            by_confidence=by_step[:, :2] + by_step[:, 2:],
            by_subject=None if block.subject is None else count(block.subject * 2 + right, self.subjects),
            right_where_other_wrong={},
            log_odds=None if outcome.log_odds is None else self._log_odds(block, outcome.log_odds),
            mistakes=_mistakes(block, outcome, np.flatnonzero(~right & listed)),
        )

    def _log_odds(self, block: Block, log_odds: Floats) -> tuple[LogOdds, LogOdds]:
        rounded = self.cases > _EXACT_SCORES
        # Nine decimals, so that cases that tie but for rounding error do tie.
        values = np.clip(log_odds, -6e4, 6e4).astype(np.float16) if rounded else np.round(log_odds, 9)
        first, second = (
            LogOdds([(values[own], None if block.weight is None else block.weight[own])], rounded)
            for own in (np.flatnonzero(block.group == 0), np.flatnonzero(block.group == 1))
        )
        return first, second


def _mistakes(block: Block, outcome: Outcome, wrong: Ints) -> Picked:
    rows = wrong[smallest(block.row[wrong], limits.LISTED_MISTAKES)]
    columns = {"key": block.row, "group": block.group, "predicted": outcome.predicted, "posterior": outcome.confidence}
    return Picked.of(
        limits.LISTED_MISTAKES, {"id": block.ids(rows)} | {name: column[rows] for name, column in columns.items()}
    )
