"""Each row's cross-validated result, for `export`: the main method's, in the first repeat of the first scheme."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.evaluation.crossvalidation import LeaveOneOut
from ldaspec.evaluation.folds import Folds
from ldaspec.evaluation.refit import score_held_out
from ldaspec.fitting.classifier import Classifier, Scorer
from ldaspec.rules.decision import Outcome

# Rows of the source, their predicted groups, and their posteriors as groups × rows.
Piece = tuple[Ints, Ints, Floats]


def piece_of(block: Block, outcome: Outcome) -> Piece:
    return block.row, outcome.predicted, outcome.posterior


def in_row_order(pieces: Sequence[Piece]) -> Piece:
    """A weighted row can be in several folds; the first one speaks for it."""
    row, predicted, posterior = (np.concatenate(parts, axis=-1) for parts in zip(*pieces, strict=True))
    row, first = np.unique(row, return_index=True)
    return row, predicted[first], posterior[:, first]


@dataclass(frozen=True)
class HeldOutRows:
    """Results come from the closed form, from those `stored` by the refits, or for large data from the folds' rules."""

    leave_one_out: LeaveOneOut | None
    stored: Piece | None
    folds: Folds | None
    rules: Mapping[int, Sequence[Classifier]]

    def of(self, used: Block, scorer: Scorer) -> Iterator[Piece]:
        """For all the used rows of a batch. A later piece replaces an earlier one."""
        if self.leave_one_out:
            [outcome] = self.leave_one_out.outcomes(scorer, used.group)[0].values()
            yield piece_of(used, outcome)
        if self.stored:
            row, predicted, posterior = self.stored
            own = slice(*np.searchsorted(row, [used.row[0], used.row[-1] + 1]))
            yield row[own], predicted[own], posterior[:, own]
        if self.folds:
            dealt = self.folds.deal(used.with_positions())
            piece = score_held_out(
                dealt, range(self.folds.count), self.rules, lambda held, found: piece_of(held, *found.values())
            )
            yield from [in_row_order([piece])] if piece else ()
