"""Several repeats' folds, crossed into cells, so that a row is picked and multiplied once for all of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.stats.matrices import stable_order


@dataclass(frozen=True)
class Crossing:
    """Cell c has the rows `order[edges[c] : edges[c + 1]]`, which repeat r holds out in fold `folds[r, c]`."""

    folds: Ints
    order: Ints
    edges: Ints

    @staticmethod
    def of(dealt: Sequence[Ints], folds: int) -> Crossing:
        shape = (folds,) * len(dealt)
        cell = reduce(lambda outer, inner: outer * folds + inner, dealt)
        sizes = np.bincount(cell)
        present = np.flatnonzero(sizes)
        edges = np.append(0, np.cumsum(sizes[present]))
        return Crossing(np.array(np.unravel_index(present, shape)), stable_order(cell), edges)

    def cells(self) -> Iterator[slice]:
        return (slice(*ends) for ends in pairwise(self.edges.tolist()))

    def split(self, parts: int) -> Iterator[Crossing]:
        cuts = np.unique(np.linspace(0, len(self.edges) - 1, parts + 1).astype(int))
        for first, end in pairwise(cuts.tolist()):
            edges = self.edges[first : end + 1]
            yield Crossing(self.folds[:, first:end], self.order[edges[0] : edges[-1]], edges - edges[0])
