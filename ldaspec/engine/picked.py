"""A mergeable choice of rows: those with the smallest keys."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspec.arrays import Ints
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import stacked

Columns = Mapping[str, NDArray[Any]]


def smallest(keys: NDArray[Any], count: int) -> Ints:
    """The positions of the `count` smallest keys, smallest first; of equal keys, the earlier."""
    if len(keys) <= count:
        return np.argsort(keys, kind="stable")
    within = np.flatnonzero(keys <= np.partition(keys, count - 1)[count - 1])
    return within[np.argsort(keys[within], kind="stable")[:count]]


@immutable
class Picked:
    """Of the rows in `pieces`, the first `limit` in the order of the column `key`."""

    limit: int
    pieces: tuple[Columns, ...]

    @staticmethod
    def of(limit: int, columns: Columns) -> Picked:
        return Picked(limit, (columns,))

    @cached_property
    def columns(self) -> Columns:
        """A single piece that is in order is not copied."""
        chosen = smallest(np.concatenate([piece["key"] for piece in self.pieces]), self.limit)
        in_order = np.array_equal(chosen, np.arange(len(chosen)))
        rows = slice(len(chosen)) if in_order and len(self.pieces) == 1 else chosen
        return {name: stacked([piece[name] for piece in self.pieces])[rows] for name in self.pieces[0]}

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def merge(self, later: Picked) -> Picked:
        merged = Picked(self.limit, self.pieces + later.pieces)
        # Choosing copies the rows, so it waits until there is much to drop.
        crowded = sum(len(piece["key"]) for piece in merged.pieces) > 4 * self.limit or len(merged.pieces) > 256
        return Picked(self.limit, (merged.columns,)) if crowded else merged
