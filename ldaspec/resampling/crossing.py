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

    As in a `Deal`, the `cases` are the block's rows `source`, and may be `tested` with another weight.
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
        return Crossing(deal.cases, deal.source, deal.tested, Piles.of(cell), grid)

    @property
    def slots(self) -> Ints:
        """Deals × piles."""
        return np.array(np.unravel_index(self.piles.numbers, self.grid)[:-1])

    def sums(self, residuals: Floats, groups: int) -> Iterator[Sums]:
        """For each deal, by slot."""
        order, cases, axes = self.piles.order, self.cases, self.grid[:-1]
        weight, shape = None if cases.weight is None else cases.weight[order], (math.prod(axes), groups, self.grid[-1])
        by_cell = Sums.of(residuals, self.source[order], cases.group[order], weight, self.piles, shape)
        for own in range(len(axes)):
            others = tuple(axis for axis in range(len(axes)) if axis != own)
            parts = vars(by_cell).values()
            yield Sums(*(part.reshape(*axes, *part.shape[1:]).sum(others) for part in parts)) if others else by_cell

    def among(self, wanted: Flags) -> tuple[Block, Ints, Piles]:
        """The entries of the `wanted` piles, in order, with the weights that they are tested with."""
        piles = self.piles
        if not wanted.all():
            piles = Piles(piles.order[np.repeat(wanted, piles.sizes)], piles.numbers[wanted], piles.sizes[wanted])
        cases = self.cases if self.tested is None else replace(self.cases, weight=self.tested)
        return cases.take(piles.order), self.source[piles.order], piles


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
