"""The search for the points that lie nearest to some rows."""

from math import isqrt
from typing import NamedTuple, Protocol

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import column_squares, slices, strips

# A k-d tree is the quicker from about this many points for each of the 2ᵖ corners of their space.
_POINTS_FOR_A_CORNER = 200
_FEWEST_FOR_A_TREE = 5000


class Nearby(NamedTuple):
    """Some points for each row. No other is nearer to a row than its `horizon`, which is infinite if none is left."""

    points: Ints
    horizon: Floats


class NeighbourSearch(Protocol):
    """Finds so many points for each row. A `rough` search is quicker, but its horizon may fall short of them."""

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby: ...


def search_among(points: Floats) -> NeighbourSearch:
    rows, columns = points.shape
    in_a_tree = rows >= max(_FEWEST_FOR_A_TREE, _POINTS_FOR_A_CORNER << columns)
    return _TreeSearch(points) if in_a_tree else _ProductSearch(points)


class _TreeSearch:
    """For many points in few dimensions."""

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree

        self.tree = KDTree(points, leafsize=32, compact_nodes=False)

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby:
        distances, points = (part.reshape(len(x), count) for part in self.tree.query(x, count))
        return Nearby(points, distances[:, -1] if count < self.tree.n else np.full(len(x), np.inf))


class _ProductSearch:
    """Bounds every distance from below by a matrix product.

    The points are dealt into buckets, so that a row ranks only each bucket's least bound, and then the best buckets.
    """

    def __init__(self, points: Floats) -> None:
        self.points = points
        self._dealt: dict[tuple[type, int], _Buckets] = {}

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby:
        (total, columns), precision = self.points.shape, np.float32 if rough else np.float64
        # This depth of a bucket balances the work of ranking the buckets against that of ranking the chosen points.
        depth = 1 << (max(isqrt(24 * total // (count * (columns + 16))), 1).bit_length() - 1)
        if (precision, depth) not in self._dealt:
            self._dealt[precision, depth] = _Buckets(self.points, precision, depth)
        buckets = self._dealt[precision, depth]
        # Few rows keep their bounds in the processor's cache, but long products gain more from many.
        step = min(max(8 * columns, 64), 512)
        found = [buckets.nearby(x[rows], count) for rows in slices(len(x), step)]
        return Nearby(*map(np.concatenate, zip(*found, strict=True)))


class _Buckets:
    """For each point z, terms whose product with (x, 1) is |z|² − 2x·z, less what rounding could add."""

    def __init__(self, points: Floats, precision: type[np.floating], depth: int) -> None:
        (total, columns), limits = points.shape, np.finfo(precision)
        # Rounding moves |z|² − 2x·z by less than the rest of |x|² + |z|².
        self._trusted = 1 - 2 * (columns + 4) * float(limits.eps)
        # Products that are too small for their precision lose all their digits.
        self._underflow = 1e8 * float(limits.tiny)
        terms = np.zeros((total + -total % depth, columns + 1), precision)
        terms[:total, :-1], terms[:total, -1] = points * -2, column_squares(points.T) * self._trusted
        terms[total:, -1] = limits.max / 2  # what fills the last bucket is near to nothing
        self._by_bucket = terms.reshape(-1, depth, columns + 1)
        self._by_layer = np.ascontiguousarray(self._by_bucket.transpose(1, 2, 0))

    def nearby(self, x: Floats, count: int) -> Nearby:
        rows, depth = np.hstack([x, np.ones((len(x), 1))]).astype(self._by_layer.dtype), len(self._by_layer)
        least = rows @ self._by_layer[0]
        products = np.empty_like(least)
        for layer in self._by_layer[1:]:
            np.minimum(least, np.matmul(rows, layer, out=products), out=least)
        points, beyond = _smallest(least, count)
        if depth > 1:
            places, in_these = _smallest(self._within(points, rows), count)
            points = np.take_along_axis(points, places // depth, 1) * depth + places % depth
            beyond = np.minimum(beyond, in_these)
        bound = beyond + column_squares(x.T) * self._trusted - self._underflow
        return Nearby(points, np.sqrt(np.maximum(bound, 0)))

    def _within(self, buckets: Ints, rows: Floats) -> Floats:
        """Each row's bounds on all the points in its buckets."""
        bounds = np.empty((len(rows), buckets.shape[1] * len(self._by_layer), 1), rows.dtype)
        for some in strips(len(rows), bounds.shape[1] * rows.shape[1] // 2, fewest=4):
            terms = self._by_bucket.take(buckets[some], axis=0).reshape(-1, bounds.shape[1], rows.shape[1])
            np.matmul(terms, rows[some, :, None], out=bounds[some])
        return bounds[:, :, 0]


def _smallest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """The places of each row's smallest values, and the smallest of the rest."""
    if count >= values.shape[1]:
        return np.broadcast_to(np.arange(values.shape[1]), values.shape), np.full(len(values), np.inf)
    # Ranking the values alone is several times as quick, and gives the places too unless some tie at the cut.
    beyond = np.partition(values, count, axis=1)[:, count]
    if len(cells := np.flatnonzero(values < beyond[:, None])) == len(values) * count:
        return cells.reshape(-1, count) % values.shape[1], beyond
    return np.argpartition(values, count, axis=1)[:, :count], beyond
