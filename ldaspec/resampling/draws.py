"""A draw is the data dealt out once: into folds, perhaps under other labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.immutable import immutable


@immutable
class Deal:
    """Where the rows of one block go in some draws. A row has an entry in each, or several if its weight is split.

    `cases` has each entry's label and weight but no numbers: those are the block's rows `source`. `fold` is the one
    that holds an entry out, or −1. Where it is scored with another weight than leaves the fit, that is `tested`.
    """

    cases: Block
    source: Ints
    draw: Ints
    fold: Ints
    tested: Floats | None = None

    @staticmethod
    def whole(block: Block, draw: int) -> Deal:
        """Every row once, and none held out."""
        return Deal(block.without_numbers(), np.arange(len(block)), np.full(len(block), draw), np.full(len(block), -1))

    @staticmethod
    def joined(deals: Sequence[Deal]) -> Deal:
        if len(deals) == 1:
            return deals[0]
        cases = replace(Block.joined([deal.cases for deal in deals], Threads(1)), batches=deals[0].cases.batches)
        source, draw, fold = map(np.concatenate, zip(*((one.source, one.draw, one.fold) for one in deals), strict=True))
        tested = None if deals[0].tested is None else np.concatenate([np.asarray(deal.tested) for deal in deals])
        return Deal(cases, source, draw, fold, tested)

    def take(self, entries: Ints) -> Deal:
        tested = None if self.tested is None else self.tested[entries]
        return Deal(self.cases.take(entries), self.source[entries], self.draw[entries], self.fold[entries], tested)

    def held_by(self, fold: int | None) -> Flags:
        """A draw with no folds holds nothing out."""
        return np.zeros(len(self.fold), dtype=bool) if fold is None else self.fold == fold

    def weighted(self, weight: Floats) -> Deal:
        return replace(self, cases=replace(self.cases, weight=weight))


# Deals a block in a run of draws. It is pure, and may be sent to another machine.
Dealer = Callable[[Block, range], Deal]


class Draws(Protocol):
    """A way of dealing the rows many times. Each draw gives a sample for each fold: the rows that the fold leaves.

    A draw with no folds is one sample.
    """

    @property
    def count(self) -> int: ...

    @property
    def folds(self) -> int: ...

    @property
    def crossable(self) -> bool:
        """Whether there are several draws, and each holds each case out once, under its own label."""

    def dealer(self, draws: range) -> Dealer:
        """For any run within these draws."""
