"""Mergeable counts of how classifications turned out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from itertools import permutations

import numpy as np

from ldaspec import limits
from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.picked import Picked, smallest
from ldaspec.engine.rows import merge
from ldaspec.immutable import immutable, unlocked_property
from ldaspec.rules.decision import TIE, Outcome
from ldaspec.stats.inference.roc import Area, Scores
from ldaspec.stats.inference.typicality import UsualDistances
from ldaspec.stats.posteriors.bands import PosteriorBands
from ldaspec.stats.posteriors.calibration import STEP_STARTS, step_of

# Past this many cases the AUC comes from log-odds rounded to half precision, so that memory stays bounded.
_EXACT_SCORES = 4_000_000
# More than a rough certainty can be out by.
_ROUGHNESS = 1e-3
_NONE_LISTED = Picked(limits.LISTED_MISTAKES, ())


@immutable
class LogOdds:
    """The log-odds of some cases, in pieces, each with its weights."""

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
        weights = [np.ones(len(piece)) if weight is None else weight for piece, weight in self.pieces]
        return values, np.concatenate(weights)

    def scores(self) -> Scores:
        values, weight = self.joined()
        return Scores(values.astype(float, copy=False), weight)


@immutable
class Tally:
    """One method's counts, summed over repeats. A pair is of the wrong cases, then the right ones.

    Which cases are undetermined is left open, since cross-validation has yet to say what confidence they have.
    """

    confusion: Floats
    atypical: float
    # Of the other cases: their pair; under `assign`, a pair for each step of certainty; the same at the
    # priors' shares of the groups; and under `assign posterior`, the pair of their certainties.
    typical: Floats
    by_certainty: Floats | None
    at_priors: Floats | None
    certainties: tuple[LogOdds, LogOdds] | None
    by_subject: Floats | None
    by_fold: Floats | None  # under `cv by`
    squared_weights: Floats | None  # under sampling weights, a pair for each label
    right_where_other_wrong: dict[str, Floats]  # by group
    log_odds: tuple[LogOdds, LogOdds] | None  # of the first of two groups, then of the second
    bands: PosteriorBands | None
    remoteness: Floats | None
    mistakes: Picked

    def merge(self, other: Tally) -> Tally:
        return Tally(*(merge(getattr(self, part.name), getattr(other, part.name)) for part in fields(self)))

    @unlocked_property
    def scores(self) -> list[Scores]:
        """The log-odds of each of two groups, in order."""
        return [group.scores() for group in self.log_odds or ()]

    @property
    def has_area(self) -> bool:
        return bool(self.log_odds and self.confusion[:2].sum(axis=1).all())

    @unlocked_property
    def area(self) -> Area:
        return self.scores[1].area_above(self.scores[0])

    @property
    def design_effects(self) -> Floats:
        """For each label, how many times the cases that it counts for are more than its rows are worth."""
        cases = self.confusion.sum(axis=1)
        squares = cases if self.squared_weights is None else self.squared_weights.sum(axis=1)
        return np.divide(squares, cases, np.ones(len(cases)), where=cases > 0)

    @property
    def clusters(self) -> list[Floats]:
        """The units whose cases are alike, each with a pair for every unit."""
        return [counts for counts in (self.by_subject, self.by_fold) if counts is not None]


@immutable
class Tallier:
    """Tallies a block. `labels` counts the groups and any unseen labels; `cases` is how many there will be in all.

    `folds` names a `cv by` and counts its values. `prior_weights` give each group its prior.
    """

    labels: int
    subjects: int
    cases: float
    counts_steps: bool
    keeps_certainties: bool
    positive: int
    folds: tuple[str, int] | None = None
    prior_weights: Floats | None = None

    def __call__(self, block: Block, outcomes: Mapping[str, Outcome], listed: Flags | bool = True) -> dict[str, Tally]:
        """Only the `listed` rows can be among the mistakes that are named."""
        right = {name: outcome.predicted == block.group for name, outcome in outcomes.items()}
        tallies = {name: self._tally(block, outcome, right[name], listed) for name, outcome in outcomes.items()}
        for name, other in permutations(outcomes, 2):
            only = block.weights * (right[name] & ~right[other])
            tallies[name].right_where_other_wrong[other] = np.bincount(block.group, only, self.labels).astype(float)
        return tallies

    def _tally(self, block: Block, outcome: Outcome, right: Flags, listed: Flags | bool) -> Tally:
        def count(cell: Ints, rows: int, columns: int = 2, weight: Floats | None = block.weight) -> Floats:
            return np.bincount(cell, weight, rows * columns).reshape(rows, columns).astype(float)

        groups, typical, wrong = outcome.groups, ~outcome.atypical, np.flatnonzero(~right & listed)
        by_certainty = at_priors = certainties = None
        if self.counts_steps or self.prior_weights is not None:
            rough, steps = outcome.rough_certainty(), len(STEP_STARTS) + 1
            step = (step_of(rough) + 1) * typical * 2 + right  # step 0 collects the atypical cases
            by_certainty = count(step, steps)[1:] if self.counts_steps else None
            rough_where_wrong = rough[wrong]
        else:
            rough_where_wrong = outcome.take(wrong).rough_certainty()
        if self.prior_weights is not None:
            weight = self.prior_weights.take(block.group)
            at_priors = count(step, steps, weight=weight if block.weight is None else weight * block.weight)[1:]
        if self.keeps_certainties:
            certainties = self._split(block, outcome.certainty, typical & ~right, typical & right)
        log_odds, remoteness = outcome.log_odds, outcome.remoteness
        return Tally(
            confusion=count(block.group * groups + outcome.predicted, self.labels, groups),
            atypical=block.cases_among(outcome.atypical),
            typical=np.array([block.cases_among(typical & ~right), block.cases_among(typical & right)]),
            by_certainty=by_certainty,
            at_priors=at_priors,
            certainties=certainties,
            by_subject=None if block.subject is None else count(block.subject * 2 + right, self.subjects),
            by_fold=self.folds and count(block.fold_keys[self.folds[0]].astype(np.intp) * 2 + right, self.folds[1]),
            squared_weights=count(block.group * 2 + right, self.labels, 2, block.weights**2)
            if block.whole_rows
            else None,
            right_where_other_wrong={},
            # Nine decimals, so that cases that tie but for rounding error do tie.
            log_odds=None
            if log_odds is None
            else self._split(block, log_odds.round(9), block.group == 0, block.group == 1),
            bands=None if log_odds is None else self._bands(block, outcome.posterior[self.positive]),
            remoteness=None
            if remoteness is None
            else np.array([UsualDistances.sums(measure, block.group, block.weights, groups) for measure in remoteness]),
            mistakes=_mistakes(block, outcome, wrong, rough_where_wrong) if np.any(listed) else _NONE_LISTED,
        )

    def _bands(self, block: Block, posterior: Floats) -> PosteriorBands:
        """Cases with a label that the rule has never seen are in neither group."""
        weight = block.weight if self.labels == 2 else block.weights * (block.group < 2)
        return PosteriorBands.of(posterior, block.group == self.positive, weight, TIE)

    def _split(self, block: Block, log_odds: Floats, first: Flags, second: Flags) -> tuple[LogOdds, LogOdds]:
        rounded = self.cases > _EXACT_SCORES
        values = np.clip(log_odds, -6e4, 6e4).astype(np.float16) if rounded else log_odds

        def part(rows: Ints) -> LogOdds:
            return LogOdds([(values[rows], None if block.weight is None else block.weight[rows])], rounded)

        return part(np.flatnonzero(first)), part(np.flatnonzero(second))


def _mistakes(block: Block, outcome: Outcome, wrong: Ints, rough: Floats) -> Picked:
    """The most certain first, or else the earlier in the data. `rough` has the `wrong` cases' rough certainties."""
    if len(wrong) > limits.LISTED_MISTAKES:
        wrong = wrong[rough >= np.partition(rough, -limits.LISTED_MISTAKES)[-limits.LISTED_MISTAKES] - _ROUGHNESS]
    certainty = outcome.take(wrong).certainty
    key = -certainty.round(6) + 1j * block.row[wrong]  # NumPy orders complex numbers by their real parts first
    chosen = smallest(key, limits.LISTED_MISTAKES)
    rows = wrong[chosen]
    columns = {"row": block.row[rows], "group": block.group[rows], "predicted": outcome.predicted[rows]}
    picked = {"key": key[chosen], "id": block.ids(rows), "certainty": certainty[chosen]} | columns
    return Picked.of(limits.LISTED_MISTAKES, picked)
