"""Entries sorted into piles, so that one call of NumPy does the same arithmetic for many piles."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspec.arrays import Flags, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import slices, stable_order

# So many numbers stay in the processor's cache.
_TRAY_NUMBERS = 200_000
# A tray may have empty places for this many numbers, which cost about as much as the calls for one more tray.
_EMPTY_NUMBERS = 15_000


@immutable
class Tray:
    """Some `piles` side by side, the highest last, as piles × height. Their `entries` have the `filled` places."""

    piles: slice
    entries: slice
    filled: Flags

    @staticmethod
    def of(piles: slice, start: int, heights: Ints) -> Tray:
        return Tray(piles, slice(start, start + int(heights.sum())), np.arange(heights[-1]) < heights[:, None])

    def spread(self, by_entry: NDArray[Any]) -> NDArray[Any]:
        """With 0 in the empty places."""
        laid_out = np.zeros(self.filled.shape, by_entry.dtype)
        laid_out[self.filled] = by_entry[self.entries]
        return laid_out

    def gathered(self, laid_out: NDArray[Any]) -> NDArray[Any]:
        """By entry again, from the last two axes."""
        return laid_out.reshape(*laid_out.shape[:-2], -1).take(np.flatnonzero(self.filled), axis=-1, mode="wrap")


@immutable
class Piles:
    """The `numbers` of the piles that have entries, from the smallest pile up."""

    numbers: Ints
    sizes: Ints

    @staticmethod
    def of(pile: Ints) -> tuple[Ints, Piles]:
        """From each entry's pile: the order that puts the entries pile by pile, and the piles."""
        sizes = np.bincount(pile)
        by_size = np.argsort(sizes, kind="stable")
        rank = np.empty_like(by_size)
        rank[by_size] = np.arange(len(sizes))
        numbers = by_size[sizes[by_size] > 0]
        return stable_order(rank.take(pile)), Piles(numbers, sizes[numbers])

    def trays(self, width: int) -> Iterator[Tray]:
        """All the entries in order, of which each has `width` numbers. A large pile comes in several parts."""
        most, sizes, first, start = max(_TRAY_NUMBERS // width, 256), self.sizes.tolist(), 0, 0
        while first < len(sizes):
            next_sizes = self.sizes[first : first + max(most // sizes[first], 1)]
            places = next_sizes * np.arange(1, len(next_sizes) + 1)
            fitting = (places <= most) & ((places - np.cumsum(next_sizes)) * width <= _EMPTY_NUMBERS)
            last = first + max(int(fitting.sum()), 1)
            heights = self.sizes[first:last]
            for part in slices(sizes[last - 1], most):
                yield (tray := Tray.of(slice(first, last), start, np.minimum(heights, part.stop) - part.start))
                start = tray.entries.stop
            first = last
