"""A training view: some rows, with their summary. The full data and every fold are each one view."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ldaspec.arrays import Flags
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.errors import Undefined
from ldaspec.fitting.prepare.features import Features
from ldaspec.fitting.setup import Setup
from ldaspec.rules.rule import Training
from ldaspec.stats.moments import Detail, Moments, moments_of, no_moments
from ldaspec.stats.summary import Summary


@dataclass(frozen=True)
class View:
    setup: Setup
    rows: Rows
    summary: Summary
    detail: Detail

    @staticmethod
    def read(setup: Setup, rows: Rows, detail: Detail, label: str = "") -> View:
        groups, columns = len(setup.groups), len(setup.columns)
        moments = rows.scan(lambda block: moments_of(block.x, block.group, block.weight, groups, detail), label)
        return View.of(setup, rows, moments or no_moments(groups, columns, detail), label)

    @staticmethod
    def of(setup: Setup, rows: Rows, moments: Moments, label: str = "") -> View:
        """Reads the rows only if their moments are too ill-conditioned to use."""
        if np.count_nonzero(moments.counts) < min(2, len(setup.groups)):
            raise Undefined("fewer than two groups have rows to fit" if setup.spec.group else "no row is left to fit")
        summary = Summary.of(moments, setup.transform.origin)
        if summary is None:
            return View.read(setup, rows, replace(moments.detail, precise=True), label)
        return View(setup, rows, summary, moments.detail)

    def where(self, keep: Callable[[Block], Flags]) -> View:
        return View.read(self.setup, self.rows.then(lambda block: block.where(keep(block))), self.detail)

    def training(self, features: Features) -> Training:
        setup = self.setup
        return Training(
            self.rows.then(lambda block: replace(block, x=features.apply(block.x))),
            features.summarize(self.summary),
            features.names,
            setup.groups,
            setup.decision.priors,
            # Components are already on the scale that `standardize` chose.
            setup.spec.standardize and features.matrix is None,
            setup.spec.seed,
            setup.full_counts,
        )
