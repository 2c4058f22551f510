"""The `export` table: every row of the data, with its case columns, its held-out results and its outlier flag."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ldaspec.analyses.cases.tables import STATUSES, Cases, classify_into, with_copies
from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.evaluation.held_out import HeldOutRows
from ldaspec.fitting.frozen import FrozenRule
from ldaspec.fitting.model import Scorer
from ldaspec.fitting.prepare.screen import Screen
from ldaspec.fitting.prepare.transforms import RowTransform
from ldaspec.immutable import immutable


@immutable
class Export:
    """Makes the `export` table, a batch at a time."""

    rule: FrozenRule | None
    transform: RowTransform
    screen: Screen | None
    excludes: bool
    held_out: HeldOutRows | None

    def __call__(self, block: Block) -> pa.Table:
        batch, rule = block.batches[0], self.rule
        cases, used = Cases(batch.ids(np.arange(len(block)))), np.flatnonzero(batch.used)
        able = rule.can_classify_training(batch) if rule else batch.used
        x = rule.numbers(batch, able) if rule else self.transform.apply(batch, able)
        fitted = Block.of(batch, x).take(used)
        scorer, group = Scorer(fitted.x), fitted.group
        d2 = self.screen.d2(scorer, group) if self.screen else np.full(len(used), np.nan)
        flagged = self.screen.flagged(d2, group) if self.screen else np.zeros(len(used), dtype=bool)
        if rule:
            fitted_group = np.full(len(block), -1)
            fitted_group[used] = np.where((flagged & self.excludes) | block.whole_rows, -1, group)
            classify_into(cases, rule, rule.classifiers[0], x, able, fitted_group)
            self._add_held_out(cases, rule.layout.groups, block.row, fitted, scorer)
        else:
            cases.put("status", batch.kept & ~batch.used, STATUSES.index("incomplete"), STATUSES)
        cases.put("status", ~batch.kept, STATUSES.index("filtered"), STATUSES)
        cases.put("outlier_d2", used, d2)
        cases.put("outlier", used, np.where(np.isnan(d2), -1, flagged), ("no", "yes"))
        if not rule:
            return with_copies(cases.arrow(), batch)
        for name in ("confidence", "measured", "rule_accuracy", "odd_predictor"):
            cases.columns[name] = cases.columns.pop(name)  # scripts may count on the places of the others
        return with_copies(cases.arrow().add_column(1, "group", batch.labels()), batch)

    def _add_held_out(self, cases: Cases, groups: Sequence[str], batch_rows: Ints, used: Block, scorer: Scorer) -> None:
        def put(places: Ints, predicted: Ints, posterior: Floats) -> None:
            cases.put("cv_predicted", places, predicted, groups)
            cases.put_by_group("cv_posterior", places, posterior, groups)

        put(used.row[:0], used.group[:0], np.empty((len(groups), 0)))  # every batch has to have the columns
        if self.held_out and len(used) and (piece := self.held_out.of(used, scorer)):
            put(np.searchsorted(batch_rows, piece.row), piece.outcome.predicted, piece.outcome.posterior)
