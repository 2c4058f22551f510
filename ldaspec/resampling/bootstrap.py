"""The draws of a bootstrap: cases with replacement within their groups, or else whole subjects."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.immutable import immutable
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.folds import Units
from ldaspec.stats.shuffle import key_for, uniform


@immutable
class Bootstrap:
    """Each draw has every row, with its weight multiplied by how often it was drawn, which may be 0."""

    count: int
    units: Units
    folds = 0
    crossable = False

    def times_drawn(self, draws: range) -> Ints:
        """Draws × units, which are numbered stratum by stratum."""
        sizes = self.units.sizes
        units, first = int(sizes.sum()), np.repeat(np.cumsum(sizes) - sizes, sizes)
        picks = np.arange(draws.start * units, draws.stop * units).reshape(len(draws), units)
        drawn = (uniform(picks, key_for(self.units.seed, "bootstrap")) * np.repeat(sizes, sizes)).astype(np.intp)
        drawn += first + np.arange(len(draws))[:, None] * units
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)

    def dealer(self, draws: range) -> Drawn:
        times, cases, strata = self.times_drawn(draws), self.units.cases, self.units.strata
        if strata is None:
            return Drawn(draws, times, np.cumsum(cases) - cases)
        # Subjects with no rows sort first, and have no number.
        return Drawn(draws, times, np.argsort(np.argsort(strata, kind="stable")) - (strata < 0).sum())


@immutable
class Drawn:
    """The `Dealer` of some draws. `numbers` places each subject among the units, or each group's first case."""

    draws: range
    times: Ints
    numbers: Ints

    def weights(self, block: Block) -> Floats:
        """Draws × rows."""
        if block.subject is not None:
            return self.times[:, self.numbers[block.subject]] * block.weights
        first = self.numbers[block.group] + np.asarray(block.position)
        if block.frequency is None:
            return self.times[:, first] * block.weights
        # Each copy of a weighted row is drawn on its own.
        copies = self.numbers[(cases := block.without_numbers().repeated()).group] + np.asarray(cases.position)
        starts = (np.cumsum(block.frequency) - block.frequency).astype(np.intp)
        return np.add.reduceat(self.times[:, copies], starts, axis=1).astype(float)

    def __call__(self, block: Block, run: range) -> Deal:
        weight = self.weights(block)[run.start - self.draws.start : run.stop - self.draws.start]
        tiled = Deal.whole(block, 0).take(np.tile(np.arange(len(block)), len(run)))
        return replace(tiled, draw=np.repeat(run, len(block))).weighted(weight.ravel())
