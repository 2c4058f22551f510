"""A deal's entries, sorted by their folds. Two deals that are crossed share each row's picking and its products."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.immutable import immutable
from ldaspec.resampling.draws import Deal
from ldaspec.stats.piles import Piles
from ldaspec.stats.stacks import Sums


@immutable
class Crossing:
    """Entries in piles, by their cell of a `grid`: an axis of slots for each deal, and then one of groups, or of 1.

    Pile by pile, the `cases` are the block's rows `source`. As in a `Deal`, they may be `tested` with another weight.
    """

    cases: Block
    source: Ints
    tested: Floats | None
    piles: Piles
    grid: tuple[int, ...]

    @staticmethod
    def of(deal: Deal, slots: Sequence[Ints], grid: tuple[int, ...]) -> Crossing:
        """The entries of this deal, with their slots in each of the deals that have them."""
        cell = slots[0]
        for index, size in zip([*slots[1:], deal.cases.group], grid[1:], strict=True):
            cell = cell * size + index if size > 1 else cell
        order, piles = Piles.of(cell)
        cases = replace(deal.cases, position=None).take(order)
        return Crossing(cases, deal.source[order], None if deal.tested is None else deal.tested[order], piles, grid)

    @property
    def slots(self) -> Ints:
        """Deals × piles."""
        return np.array(np.unravel_index(self.piles.numbers, self.grid)[:-1])

    def sums(self, residuals: Floats, groups: int) -> Iterator[Sums]:
        """For each deal, by slot."""
        cases, axes = self.cases, self.grid[:-1]
        shape = math.prod(axes), groups, self.grid[-1]
        by_cell = Sums.of(residuals, self.source, cases.group, cases.weight, self.piles, shape)
        for own in range(len(axes)):
            others = tuple(axis for axis in range(len(axes)) if axis != own)
            parts = vars(by_cell).values()
            yield Sums(*(part.reshape(*axes, *part.shape[1:]).sum(others) for part in parts)) if others else by_cell

    def among(self, wanted: Flags) -> tuple[Block, Ints, Piles]:
        """The entries of the `wanted` piles, in order, with the weights that they are tested with."""
        cases, piles = self.cases if self.tested is None else replace(self.cases, weight=self.tested), self.piles
        if wanted.all():
            return cases, self.source, piles
        entries = np.flatnonzero(np.repeat(wanted, piles.sizes))
        return cases.take(entries), self.source[entries], Piles(piles.numbers[wanted], piles.sizes[wanted])


@immutable
class HeldOut:
    """Entries that folds hold out, pile by pile: the `deals` of them, and in each of those the piles' `samples`."""

    deals: Sequence[Deal]
    piles: Piles
    samples: Ints

    @property
    def source(self) -> Ints:
        return self.deals[0].source

    def samples_of(self, entries: Ints) -> Ints:
        """Deals × these entries."""
        return self.samples[:, np.searchsorted(np.cumsum(self.piles.sizes), entries, side="right")]
