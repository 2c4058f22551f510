"""Each row's cross-validated result, for `export`: the main method's, in the first repeat of the first scheme."""

from collections.abc import Iterator, Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.evaluation.fold_rules import FoldRules
from ldaspec.evaluation.leave_one_out import left_out_outcomes
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.model import Scorer
from ldaspec.immutable import immutable
from ldaspec.rules.decision import Outcome

# Rows of the source, their predicted groups, and their posteriors as groups × rows.
HeldOutPiece = tuple[Ints, Ints, Floats]


def piece_of(cases: Block, outcome: Outcome, rows: Ints | slice = slice(None)) -> HeldOutPiece:
    return cases.row[rows], outcome.predicted[rows], outcome.posterior[:, rows]


def in_row_order(pieces: Sequence[HeldOutPiece]) -> HeldOutPiece:
    """A weighted row can be in several folds; the first one speaks for it."""
    row, predicted, posterior = (np.concatenate(parts, axis=-1) for parts in zip(*pieces, strict=True))
    row, first = np.unique(row, return_index=True)
    return row, predicted[first], posterior[:, first]


@immutable
class HeldOutRows:
    """Where those results come from: the closed form, rows `stored` from the folds, or for large data their rules."""

    closed_form: FittedMethod | None = None
    stored: HeldOutPiece | None = None
    rules: Sequence[FoldRules] = ()

    def of(self, used: Block, scorer: Scorer) -> Iterator[HeldOutPiece]:
        """For all the used rows of a batch. A later piece replaces an earlier one."""
        if self.closed_form:
            [outcome] = left_out_outcomes([self.closed_form], scorer, used.group)[0].values()
            yield piece_of(used, outcome)
        if self.stored:
            row, predicted, posterior = self.stored
            mine = slice(*np.searchsorted(row, [used.row[0], used.row[-1] + 1]))
            yield row[mine], predicted[mine], posterior[:, mine]
        scored = (fold for rules in self.rules for fold in rules.outcomes(used.with_positions()))
        if pieces := [piece_of(held.cases, next(iter(outcomes.values()))) for held, outcomes in scored]:
            yield in_row_order(pieces)
