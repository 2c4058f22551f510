"""What is kept of the rows that folds hold out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.rows import merge
from ldaspec.evaluation.held_out import HeldOutPiece
from ldaspec.evaluation.tally import Tallier, Tally
from ldaspec.immutable import immutable
from ldaspec.resampling.draws import Deal
from ldaspec.rules.decision import Outcome


@immutable
class FoldSummary:
    """Every method's tally over all the repeats. `scores` are pieces with rows for fold, group, log-odds and weight."""

    tallies: dict[str, Tally] = field(default_factory=dict)
    pieces: list[HeldOutPiece] = field(default_factory=list)
    scores: dict[str, list[Floats]] = field(default_factory=dict)

    def merge(self, later: FoldSummary) -> FoldSummary:
        return FoldSummary(
            merge(self.tallies, later.tallies), self.pieces + later.pieces, merge(self.scores, later.scores)
        )


@immutable
class FoldSummarizer:
    """From the first repeat it keeps the rows of the method named `kept`. Given how many `folds`, it keeps scores."""

    tallier: Tallier
    kept: str | None = None
    folds: int = 0

    def __call__(self, held: Deal, outcomes: Mapping[str, Outcome]) -> FoldSummary:
        first, cases = held.draw == 0, held.cases
        pieces = []
        if self.kept and first.any():
            piece = HeldOutPiece(cases.row, held.fold, outcomes[self.kept])
            pieces = [piece if first.all() else piece.take(np.flatnonzero(first))]
        scores = {
            name: [np.array([held.draw * self.folds + held.fold, cases.group, outcome.log_odds, cases.weights])]
            for name, outcome in outcomes.items()
            if self.folds
        }
        return FoldSummary(self.tallier(cases, outcomes, first), pieces, scores)
