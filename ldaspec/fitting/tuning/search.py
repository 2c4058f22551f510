"""The one search for a setting: every candidate is scored on the same inner folds, and the simplest good one wins."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from functools import partial

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Advance, Rows
from ldaspec.engine.sources import Executor
from ldaspec.errors import Undefined
from ldaspec.fitting.tuning.inner_folds import FOLDS, SCORED_CASES, inner_folds
from ldaspec.fitting.view import View
from ldaspec.immutable import immutable
from ldaspec.methods.method import Candidate
from ldaspec.resampling.resample import Resample, Wave, resample
from ldaspec.rules.decision import Decision
from ldaspec.stats.matrices import take_rows
from ldaspec.stats.moments import Accumulation
from ldaspec.stats.shuffle import key_for, uniform

# Fits every candidate to an inner fold's view, and gives the log-likelihoods of some rows as candidates × groups ×
# rows. They are NaN for a candidate that can't be fitted.
Trial = Callable[[View, Floats], Floats]
_CELLS_WORTH_THREADS = 200_000
_TIE = 1e-9


@immutable
class Search:
    """The candidates that every inner fold could fit, simplest first, with their scores at the priors.

    `loss` is the error rate, or with costs the expected cost. Where the rows are too few to score any candidate, it
    has only the simplest, whose scores are NaN.
    """

    candidates: Sequence[Candidate]
    accuracy: Floats
    loss: Floats
    place: int
    folds: int
    repeats: int

    @property
    def chosen(self) -> Candidate:
        return self.candidates[self.place]


def search(
    view: View,
    candidates: Sequence[Candidate],
    trial: Trial,
    decision: Decision,
    by_group: bool,
    advance: Advance | None,
    margin: float = 0,
) -> Search:
    """`by_group` says that the trial needs each group's own covariance matrix.

    A simpler candidate does as well as the best if its loss is within `margin` standard errors.
    """
    rows, draws = inner_folds(view)
    statistic = _Scoring(view, trial, decision, replace(view.accumulation, by_group=by_group))
    # The fit that follows the search takes about as long as one more fold.
    counted = advance and (lambda done, total: advance(done, total + 1))
    pieces: list[_Scored] = resample(rows, draws, statistic, int(view.summary.cases), counted) or []
    if pieces:
        held = _Scored.joined(pieces)
        weight = held.weight * decision.priors[held.group] / np.bincount(held.group, held.weight)[held.group]
        if weight.any() and len(fitted := np.flatnonzero((held.predicted >= 0).all(axis=1))):
            costs = 1 - np.eye(len(decision.priors)) if decision.costs is None else decision.costs
            weight, predicted = weight / weight.sum(), held.predicted[fitted]
            losses, accuracy = costs[held.group, predicted], (predicted == held.group) @ weight
            loss = losses @ weight
            best = int(np.argmax(loss <= loss.min() * (1 + _TIE)))
            # The repeats are of the same cases, so the error is that of one of them.
            errors = held.standard_errors(losses - losses[best], weight) * np.sqrt(draws.count)
            place = int(np.argmax(loss - loss[best] <= margin * errors))
            return Search([candidates[at] for at in fitted.tolist()], accuracy, loss, place, draws.folds, draws.count)
    return Search(candidates[:1], np.full(1, np.nan), np.full(1, np.nan), 0, 0, 0)


@immutable
class _Scored:
    """Held-out rows. `predicted` is candidates × rows, and −1 where a candidate could not be fitted.

    Each stands for so many independent `copies`, and those of a subject share their `unit`.
    """

    group: Ints
    weight: Floats
    copies: Floats
    unit: Ints
    predicted: Ints

    @staticmethod
    def joined(folds: Sequence[_Scored]) -> _Scored:
        starts = np.cumsum([0, *(len(fold.unit) for fold in folds)])
        apart = (replace(fold, unit=fold.unit + start) for fold, start in zip(folds, starts, strict=False))
        return _Scored(*(np.concatenate(part, axis=-1) for part in zip(*map(astuple, apart), strict=True)))

    def standard_errors(self, values: Floats, weight: Floats) -> Floats:
        """Of the weighted mean of each row of values."""
        terms = (values - (values @ weight)[:, None]) * weight / np.sqrt(self.copies)
        return np.array([np.linalg.norm(np.bincount(self.unit, by_row)) for by_row in terms])


@immutable
class _Scoring:
    """The `Statistic` of a search. The held-out rows are gathered first, so that no fitted rule has to be kept."""

    view: View
    trial: Trial
    decision: Decision
    accumulation: Accumulation

    @property
    def numbers_for_a_sample(self) -> int:
        summary = self.view.summary
        return 3 * (len(summary.counts) * summary.columns + summary.within.size // 4) + 1000

    @property
    def executor(self) -> Executor:
        return self.view.rows.local if self.view.rows.cells > _CELLS_WORTH_THREADS else Threads(1)

    def __call__(self, wave: Wave, rows: Rows, done: Callable[[int], None]) -> list[_Scored]:
        counts, key = self.view.summary.counts, key_for(self.view.setup.seed, "scored")
        shares = FOLDS * SCORED_CASES / len(wave.folds) / np.count_nonzero(counts) / np.maximum(counts, 1)
        held = rows.scan(partial(_held_out, wave, shares, key))

        def scored(sample: Resample) -> list[_Scored]:
            if sample.index not in held:
                return []
            block = Block.joined(held[sample.index], Threads(1))
            try:
                inner = View.of(self.view.setup, sample.rows, sample.moments)
                if inner.summary.df - len(inner.setup.covariates) < 1:
                    return []
                return [self._scores(block, self.trial(replace(inner, whole_counts=counts), block.x))]
            except Undefined:  # a fold that no candidate can be fitted to says nothing about them
                return []

        pieces = []
        for piece in self.executor.map(scored, wave.samples(rows, len(counts), self.accumulation)):
            pieces += piece
            done(1)
        return pieces

    def _scores(self, held: Block, log_likelihood: Floats) -> _Scored:
        (candidates, groups, cases), failed = log_likelihood.shape, np.isnan(log_likelihood).any(axis=(1, 2))
        log_likelihood[failed] = 0
        side_by_side = log_likelihood.transpose(1, 0, 2).reshape(groups, -1)
        predicted = self.decision.decide(side_by_side, np.zeros(candidates * cases, dtype=bool)).predicted
        predicted = predicted.reshape(candidates, cases)
        predicted[failed] = -1
        if held.subject is None:
            return _Scored(held.group, held.weights, held.copies, np.arange(cases), predicted)
        unit = np.unique(held.subject, return_inverse=True)[1]
        return _Scored(held.group, held.weights, np.ones(cases), unit, predicted)


def _held_out(wave: Wave, shares: Floats, key: int, block: Block) -> dict[int, list[Block]]:
    """By sample, the rows that it holds out: of each group, only about its share."""
    pieces: dict[int, list[Block]] = {}
    for deal, sizes in wave.held_out(block):
        cases, sample = deal.cases, np.repeat(np.arange(len(sizes)), sizes)
        chance = np.minimum(shares[cases.group] * cases.weights, 1)
        wanted, cases = uniform(cases.row, key) < chance, replace(cases, weight=cases.weights / chance)
        for index in np.unique(sample[wanted]).tolist():
            entries = np.flatnonzero(wanted & (sample == index))
            piece = replace(cases.take(entries), x=take_rows(block.x, deal.source[entries]), batches=())
            pieces.setdefault(index, []).append(piece)
    return pieces
