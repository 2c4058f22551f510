"""The draws of a bootstrap: cases with replacement within their groups, or else whole subjects."""

from dataclasses import dataclass, replace

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.engine.blocks import Block
from ldaspec.resampling.draws import Deal, Dealer
from ldaspec.resampling.folds import Units
from ldaspec.stats.shuffle import key_for, uniform


@dataclass(frozen=True)
class Bootstrap:
    """Each draw has every row, with its weight multiplied by how often it was drawn, which may be 0."""

    count: int
    units: Units
    folds = 0

    def times_drawn(self, draws: range) -> Ints:
        """Draws × units, which are numbered stratum by stratum."""
        sizes = self.units.sizes
        units, first = int(sizes.sum()), np.repeat(np.cumsum(sizes) - sizes, sizes)
        picks = np.arange(draws.start * units, draws.stop * units).reshape(len(draws), units)
        drawn = (uniform(picks, key_for(self.units.seed, "bootstrap")) * np.repeat(sizes, sizes)).astype(np.intp)
        drawn += first + np.arange(len(draws))[:, None] * units
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)

    def dealer(self, draws: range) -> Dealer:
        times, strata, starts = (
            self.times_drawn(draws),
            self.units.strata,
            np.cumsum(self.units.cases) - self.units.cases,
        )
        # Subjects with no rows sort first, and have no number.
        numbers = None if strata is None else np.argsort(np.argsort(strata, kind="stable")) - (strata < 0).sum()
        before = np.pad(times.cumsum(axis=1), ((0, 0), (1, 0))) if numbers is None else times

        def deal(block: Block, run: range) -> Deal:
            mine = before[run.start - draws.start : run.stop - draws.start]
            if numbers is not None:
                weight = mine[:, numbers[block.subject]] * block.weights
            else:  # each copy of a weighted row is drawn on its own
                first = starts[block.group] + np.asarray(block.position)
                weight = (mine[:, first + block.weights.astype(np.intp)] - mine[:, first]).astype(float)
            tiled = Deal.whole(block, 0).take(np.tile(np.arange(len(block)), len(run)))
            return replace(tiled, draw=np.repeat(run, len(block))).weighted(weight.ravel())

        return deal
