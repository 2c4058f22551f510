"""Each row's cross-validated result, for `export`: the main method's, in the first repeat of the first scheme."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.engine.blocks import Block
from ldaspec.evaluation.fold_rules import FoldRules
from ldaspec.evaluation.leave_one_out import left_out_outcomes
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.model import Scorer
from ldaspec.immutable import immutable
from ldaspec.rules.decision import Outcome


@immutable
class HeldOutPiece:
    """Rows of the source, with the fold that held each out and its outcome there."""

    row: Ints
    fold: Ints
    outcome: Outcome

    def take(self, entries: Ints) -> HeldOutPiece:
        return HeldOutPiece(self.row[entries], self.fold[entries], self.outcome.take(entries))


def in_row_order(pieces: Sequence[HeldOutPiece]) -> HeldOutPiece:
    """A weighted row can be in several folds; the first one speaks for it."""
    if len(pieces) == 1 and (np.diff(pieces[0].row) > 0).all():
        return pieces[0]
    row, fold = np.concatenate([one.row for one in pieces]), np.concatenate([one.fold for one in pieces])
    order = np.lexsort((fold, row))
    joined = HeldOutPiece(row, fold, Outcome.joined([one.outcome for one in pieces]))
    return joined.take(order[np.diff(row[order], prepend=-1) > 0])


@immutable
class HeldOutRows:
    """Where those results come from: the closed form, rows `stored` from the folds, or for large data their rules."""

    closed_form: FittedMethod | None = None
    stored: HeldOutPiece | None = None
    rules: Sequence[FoldRules] = ()

    def of(self, used: Block, scorer: Scorer) -> HeldOutPiece | None:
        """For all the used rows of a batch, in their order; None if no fold holds any of them out."""
        scored = (fold for rules in self.rules for fold in rules.outcomes(used.with_positions()))
        pieces = [HeldOutPiece(held.cases.row, held.fold, *outcomes.values()) for held, outcomes in scored]
        if self.stored:
            first, last = np.searchsorted(self.stored.row, [used.row[0], used.row[-1] + 1])
            pieces += [self.stored.take(np.arange(first, last))] if last > first else []
        if self.closed_form:
            [outcome] = left_out_outcomes([self.closed_form], scorer, used.group)[0].values()
            # It comes after any fold that had to be fitted.
            pieces.append(HeldOutPiece(used.row, np.full(len(used), np.iinfo(np.intp).max), outcome))
        return in_row_order(pieces) if pieces else None
