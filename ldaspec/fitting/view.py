"""A training view: some rows, with their summary. The full data and every fold are each one view."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Flags, Floats
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Advance, Rows
from ldaspec.errors import Undefined
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.setup import Setup
from ldaspec.immutable import immutable
from ldaspec.rules.training import Training
from ldaspec.stats.moments import Accumulation, Moments, moments_of, no_moments
from ldaspec.stats.summary import Summary


@immutable
class View:
    """Some rows with their summary. In a fold that is drawn from the full data, `whole_counts` are that data's."""

    setup: Setup
    rows: Rows
    summary: Summary
    accumulation: Accumulation
    whole_counts: Floats | None = None

    @staticmethod
    def read(setup: Setup, rows: Rows, accumulation: Accumulation, advance: Advance | None = None) -> View:
        groups, columns = len(setup.groups), len(setup.columns)
        moments = rows.scan(lambda block: moments_of(block.x, block.group, block.weight, groups, accumulation), advance)
        return View.of(setup, rows, moments or no_moments(groups, columns, accumulation))

    @staticmethod
    def of(setup: Setup, rows: Rows, moments: Moments) -> View:
        """Reads the rows only if their moments are too ill-conditioned to use."""
        if np.count_nonzero(moments.counts) < min(2, len(setup.groups)):
            too_few = "fewer than two groups have rows" if len(setup.groups) > 1 else "no row is left"
            raise Undefined(f"{too_few} to fit")
        summary = Summary.of(moments, setup.transform.origin)
        if summary is None:
            return View.read(setup, rows, replace(moments.accumulation, precise=True))
        return View(setup, rows, summary, moments.accumulation)

    def where(self, keep: Callable[[Block], Flags]) -> View:
        view = View.read(self.setup, self.rows.then(lambda block: block.where(keep(block))), self.accumulation)
        return replace(view, whole_counts=self.whole_counts)

    def at_effective_sizes(self) -> View:
        """For tests. Under sampling weights, each group then counts for what its own rows are worth."""
        effects = self.setup.design_effects
        return self if effects is None else replace(self, summary=self.summary.deflated(effects))

    def training(self, features: Features) -> Training:
        setup, counts = self.setup, self.summary.counts
        votes = counts if self.whole_counts is None else self.whole_counts * (counts > 0)
        return Training(
            self.rows.mapped(features.apply),
            features.summarize(self.summary),
            features.names,
            setup.groups,
            np.maximum(setup.decision.priors, 1e-12),  # a learner loses a group that has no weight at all
            votes / votes.sum(),
            # Components are already on the scale that `standardize` chose.
            setup.standardize and features.matrix is None,
            setup.seed,
        )
