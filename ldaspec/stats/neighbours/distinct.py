"""The distinct rows of a matrix."""

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import strips
from ldaspec.stats.shuffle import row_hashes


class DistinctRows:
    """The rows of a matrix with their copies merged, and a way to find them again."""

    def __init__(self, x: Floats) -> None:
        order = np.argsort(keys := row_hashes(x))
        repeats, first = np.flatnonzero(np.diff(keys[order]) == 0), np.ones(len(x), dtype=bool)
        first[repeats + 1] = (x[order[repeats + 1]] != x[order[repeats]]).any(axis=1)
        self.rows, self._keys = np.ascontiguousarray(x[order[first]]), keys[order[first]]
        self.places = np.empty(len(x), dtype=np.intp)  # of the matrix's own rows
        self.places[order] = np.cumsum(first) - 1

    def find(self, x: Floats) -> Ints:
        """The place of each row, or −1. One whose key another row has too may be missed."""
        order, places = np.argsort(keys := row_hashes(x)), np.empty(len(x), dtype=np.intp)
        places[order] = np.minimum(np.searchsorted(self._keys, keys[order]), len(self._keys) - 1)
        for some in strips(len(x), x.shape[1]):
            differing = np.flatnonzero(self.rows.take(places[some], axis=0) != x[some])
            places[some][differing // x.shape[1]] = -1
        return places
