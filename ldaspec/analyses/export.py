"""The `export` table: every row of the data, with its case columns, its held-out results and its outlier flag."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ldaspec.analyses.cases import STATUSES, Cases, classify_into
from ldaspec.analyses.crossvalidation import HeldOutRows
from ldaspec.analyses.study import Study
from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.fitting.crossval import LeaveOneOut
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.model import Scorer
from ldaspec.fitting.screen import Screen
from ldaspec.fitting.transforms import RowTransform
from ldaspec.stats.matrices import take_rows


@dataclass(frozen=True)
class Export:
    """Makes the `export` table, a batch at a time."""

    rule: FrozenRule | None
    transform: RowTransform
    screen: Screen | None
    excludes: bool
    held_out: HeldOutRows | None
    leave_one_out: LeaveOneOut | None

    @staticmethod
    def of(study: Study, held_out: HeldOutRows | None) -> Export:
        screen = study.screen if isinstance(study.screen, Screen) else None
        leave_one_out = LeaveOneOut(study.classifiers[:1]) if held_out and held_out.closed_form else None
        return Export(
            study.rule, study.setup.transform, screen, study.fit.exclusion is not None, held_out, leave_one_out
        )

    def __call__(self, block: Block) -> pa.Table:
        batch, rule = block.batches[0], self.rule
        cases, used = Cases(batch.ids(np.arange(len(block)))), np.flatnonzero(batch.used)
        able = rule.can_classify_training(batch) if rule else batch.used
        x = rule.numbers(batch, able) if rule else self.transform.apply(batch, able)
        scorer, group = Scorer(take_rows(x, used)), batch.group[used]
        d2 = self.screen.d2(scorer, group) if self.screen else np.full(len(used), np.nan)
        flagged = self.screen.flagged(d2, group) if self.screen else np.zeros(len(used), dtype=bool)
        if rule:
            fitted_group = np.full(len(block), -1)
            fitted_group[used] = np.where(flagged & self.excludes, -1, group)
            classify_into(cases, rule, rule.classifiers[0], x, able, fitted_group)
            self._add_held_out(cases, rule, block, scorer)
        else:
            cases.put("status", batch.kept & ~batch.used, STATUSES.index("incomplete"), STATUSES)
        cases.put("status", ~batch.kept, STATUSES.index("filtered"), STATUSES)
        cases.put("outlier_d2", used, d2)
        cases.put("outlier", used, np.where(np.isnan(d2), -1, flagged), ("no", "yes"))
        return cases.arrow().add_column(1, "group", batch.labels()) if rule else cases.arrow()

    def _add_held_out(self, cases: Cases, rule: FrozenRule, block: Block, scorer: Scorer) -> None:
        def put(rows: Ints, predicted: Ints, posterior: Floats) -> None:
            cases.put("cv_predicted", rows, predicted, groups)
            cases.put_by_group("cv_posterior", rows, posterior, groups)

        groups, used, nothing = rule.layout.groups, np.flatnonzero(block.batches[0].used), np.empty(0, dtype=int)
        put(nothing, nothing, np.empty((len(groups), 0)))
        if self.leave_one_out:
            [outcome] = self.leave_one_out.outcomes(scorer, block.group[used])[0].values()
            put(used, outcome.predicted, outcome.posterior)
        if (held_out := self.held_out) and len(held_out.row):
            own = slice(*np.searchsorted(held_out.row, [block.row[0], block.row[-1] + 1]))
            put(held_out.row[own] - block.row[0], held_out.predicted[own], held_out.posterior[:, own])
