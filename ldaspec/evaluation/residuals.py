"""The rows as residuals from their groups' means, from which a fold's moments or scores take one product."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows
from ldaspec.evaluation.crossing import Crossing
from ldaspec.fitting.classifier import Model, Scorer
from ldaspec.rules.gaussian import LinearRule
from ldaspec.rules.rule import Rule
from ldaspec.stats.matrices import take_rows
from ldaspec.stats.moments import Detail, Moments, Scatter

_FILLING_JOBS = 3


@dataclass(frozen=True)
class Residuals:
    """A row of `z` has a case's residuals, and then an indicator for each group. `cases` has no numbers of its own."""

    z: Floats
    means: Floats
    cases: Block

    @staticmethod
    def planned(rows: Rows, means: Floats) -> tuple[Residuals, list[Callable[[], None]]]:
        """With the jobs that fill `z`. They hardly need the interpreter, so they can go on beside other work."""
        blocks = rows.blocks()
        groups, columns = means.shape
        ends = np.cumsum([len(block) for block in blocks])
        # BLAS is quickest on a multiple of four columns, so there may be indicators to spare.
        centres = np.hstack([means, -np.eye(groups, groups + -(columns + groups) % 4)])
        z = np.empty((ends[-1], centres.shape[1]))
        pairs = list(zip(np.split(z, ends[:-1]), blocks, strict=True))

        def fill(job: int) -> None:
            for part, block in pairs[job::_FILLING_JOBS]:
                part[:, :columns], part[:, columns:] = block.x, 0
                part -= centres.take(block.group, axis=0)

        cases = Block.joined([block.without_numbers() for block in blocks], Threads(1))
        return Residuals(z, means, cases), [partial(fill, job) for job in range(_FILLING_JOBS)]

    def x(self, rows: Ints) -> Floats:
        return take_rows(self.z, rows)[:, : self.means.shape[1]] + self.means[self.cases.group[rows]]

    def training_products(self, crossing: Crossing, folds: int) -> Floats:
        """For each repeat and fold, z′z of the crossing's other rows. Subtracting the fold's own would cancel."""
        width = self.z.shape[1]
        products = np.empty((crossing.folds.shape[1], width, width))
        for cell, own in zip(crossing.cells(), products, strict=True):
            z = take_rows(self.z, crossing.order[cell])
            np.matmul(z.T, z, out=own)
        return np.tensordot(1.0 * (crossing.folds[:, None] != np.arange(folds)[:, None]), products, 1)

    def moments(self, products: Floats) -> Moments | None:
        """None if these rows lack a group, or have means so far from those of all the rows that digits were lost."""
        groups, columns = self.means.shape
        counts, sums = products.diagonal()[columns:][:groups], products[columns:][:groups, :columns]
        if not counts.all():
            return None
        shifts = sums / counts[:, None]
        squares = products[:columns, :columns]
        within = squares - shifts.T @ sums
        if (within.diagonal() < squares.diagonal() / 2).any():
            return None
        return Moments(counts, self.means + shifts, (Scatter(within[:0], within),), Detail(by_group=False))

    def log_likelihoods(self, crossing: Crossing, weights: Floats) -> Floats:
        """Models × groups × the crossing's rows, from each cell's `weights` for those models."""
        _, models, groups, width = weights.shape
        found = np.empty((models * groups, len(crossing.order)))
        for cell, own in zip(crossing.cells(), weights.reshape(-1, len(found), width), strict=True):
            np.matmul(own, take_rows(self.z, crossing.order[cell]).T, out=found[:, cell])
        return found.reshape(models, groups, -1)

    def weights(self, model: Model[Rule]) -> Floats:
        """A linear score is its slopes times the residuals, plus its value at the case's own mean."""
        (groups, columns), features = self.means.shape, model.features
        weights = np.zeros((groups, self.z.shape[1]))
        weights[:, columns : columns + groups] = Scorer(self.means).log_likelihood(model)
        if isinstance(model.rule, LinearRule):  # or else it has no predictors
            own = model.rule.slopes
            weights[:, features.inputs] = own if features.matrix is None else own @ features.matrix.T
        return weights
