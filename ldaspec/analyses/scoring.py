"""The pass that scores every used row once, for the tallies, leave-one-out, the outliers and the sample."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

import numpy as np

from ldaspec import limits
from ldaspec.analyses.sampling import Sampler
from ldaspec.engine.blocks import Block
from ldaspec.engine.picked import Picked, smallest
from ldaspec.engine.rows import merge
from ldaspec.evaluation.fold_summary import FoldSummarizer
from ldaspec.evaluation.leave_one_out import ClosedForm
from ldaspec.evaluation.tally import Tallier, Tally
from ldaspec.fitting.classifier import FittedMethod
from ldaspec.fitting.model import Scorer
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import to_nine_digits


@immutable
class Scored:
    """What the scoring pass found. `flagged` counts cases, and `largest` has the rows with the largest D²."""

    sample: dict[int, Picked]
    training: dict[str, Tally]
    left_out: ClosedForm | None
    flagged: float = 0
    flagged_rows: int = 0
    largest: Picked | None = None

    def merge(self, later: Scored) -> Scored:
        return Scored(*(merge(getattr(self, part.name), getattr(later, part.name)) for part in fields(self)))

    @property
    def subjects(self) -> int:
        """Those with a used row, if the spec has `subject`."""
        tally = next(iter(self.training.values()), None)
        return int(np.count_nonzero(tally.by_subject.any(axis=1))) if tally and tally.by_subject is not None else 0


@immutable
class Scoring:
    """The reducer of that pass. With `excludes`, the rows that the screen flags took no part in the fit."""

    classifiers: tuple[FittedMethod, ...]
    leave_one_out: FoldSummarizer | None
    screen: Screen | None
    excludes: bool
    tallier: Tallier
    sampler: Sampler

    def __call__(self, block: Block) -> Scored:
        scorer, fitted_group = Scorer.of(block), block.group
        # This goes first, since its distances bring the likelihoods with them.
        left_out = ClosedForm.of(self.classifiers, block, scorer, self.leave_one_out) if self.leave_one_out else None
        outliers: tuple[Any, ...] = ()
        if self.screen:
            d2 = self.screen.d2(scorer, block.group)
            flagged = self.screen.flagged(d2, block.group)
            fitted_group = np.where(flagged, -1, block.group) if self.excludes else block.group
            # Flagged rows come first, since a small group's cutoff can be below another group's ordinary D².
            key = to_nine_digits(np.where(flagged, -d2, 1 / (1 + np.fmax(d2, -0.5))))
            top = smallest(key, limits.LISTED_OUTLIERS)
            columns = {
                "id": block.ids(top),
                "key": key[top],
                "d2": d2[top],
                "group": block.group[top],
                "row": block.row[top],
                "weight": block.weights[top],
                "x": block.x[top],
            }
            outliers = (float(block.copies @ flagged), int(flagged.sum()), Picked.of(limits.LISTED_OUTLIERS, columns))
        if block.whole_rows:  # a light row has next to no part in the fit
            fitted_group = np.full(len(block), -1)
        training = self.tallier(
            block, {one.method.name: one.classify(scorer, block.group, fitted_group) for one in self.classifiers}
        )
        return Scored(self.sampler(block), training, left_out, *outliers)
