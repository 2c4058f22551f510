"""The search for the points that lie nearest to some rows."""

from __future__ import annotations

from math import isqrt
from typing import NamedTuple, Protocol

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import column_squares, strips

# A task takes about so many neighbours, whatever k is.
TASK_NEIGHBOURS = 10_000
# A k-d tree is the quicker from about this many points for each of the 2ᵖ corners of the space that they fill.
_POINTS_FOR_A_CORNER = 500
_FEWEST_FOR_A_TREE, _WIDEST_FOR_A_TREE = 5000, 16
# So many points show how the others lie, by their distances to the neighbours of these ranks.
_PROBES, _PROBED_RANKS = 12, [10, 160]


class Nearby(NamedTuple):
    """Some points for each row. No other is nearer to a row than its `horizon`, which is infinite if none is left."""

    points: Ints
    horizon: Floats


class Rounding(NamedTuple):
    """What makes |x|² + |z|² − 2x·z a lower bound on a squared distance, though it is worked out in some precision.

    Rounding moves it by less than the part of the squares that isn't `trusted`. Products that are too small for their
    precision lose all their digits, which moves it by less than `underflow`.
    """

    trusted: float
    underflow: float

    @staticmethod
    def of(precision: type[np.floating], columns: int) -> Rounding:
        limits = np.finfo(precision)
        return Rounding(1 - 2 * (columns + 4) * float(limits.eps), 1e8 * float(limits.tiny))

    def distances(self, bounds: Floats) -> Floats:
        return np.sqrt(np.maximum(bounds - self.underflow, 0))


class NeighbourSearch(Protocol):
    """Finds so many `points` for each row. A `rough` search is quicker, but its horizon may fall short of them.

    No order of its own points is quicker to ask about than their `order`.
    """

    points: Floats
    order: Ints

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby: ...


def search_among(points: Floats) -> NeighbourSearch:
    return TreeSearch(points) if _suit_a_tree(points) else ProductSearch(points)


def _suit_a_tree(points: Floats) -> bool:
    """Whether they fill few dimensions, or crowd together too closely for the precision of a rough product."""
    rows, columns = points.shape
    if rows < _FEWEST_FOR_A_TREE or columns > _WIDEST_FOR_A_TREE:
        return False
    if columns <= (most_dimensions := np.log2(rows / _POINTS_FOR_A_CORNER)):
        return True
    probes = points[:: rows // _PROBES]
    squares = (column_squares((points - probe).T) for probe in probes)
    near, far = np.array([np.partition(from_one, _PROBED_RANKS)[_PROBED_RANKS] for from_one in squares]).T
    # Rounding should take no more than a tenth off a neighbour's squared distance.
    if np.mean(near / 10 <= 2 * column_squares(probes.T) * (1 - Rounding.of(np.float32, columns).trusted)) > 0.2:
        return True
    # In d dimensions, the points within a distance grow as its dth power.
    growth = np.log(far[near > 0] / near[near > 0]).mean() / 2
    return bool(np.log(_PROBED_RANKS[1] / _PROBED_RANKS[0]) <= growth * most_dimensions)


class TreeSearch:
    """For many points in few dimensions."""

    def __init__(self, points: Floats) -> None:
        from scipy.spatial import KDTree

        self.tree = KDTree(points, leafsize=32, compact_nodes=False)
        self.points = points
        self.order: Ints = self.tree.indices

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby:
        distances, points = (part.reshape(len(x), count) for part in self.tree.query(x, count))
        return Nearby(points, distances[:, -1] if count < self.tree.n else np.full(len(x), np.inf))


class ProductSearch:
    """Bounds every distance from below by a matrix product.

    The points are dealt into buckets, so that a row ranks only each bucket's least bound, and then the best buckets.
    """

    def __init__(self, points: Floats) -> None:
        self.points = points
        self.order: Ints = np.arange(len(points))
        self._dealt: dict[tuple[type, int], _Buckets] = {}

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby:
        (total, columns), precision = self.points.shape, np.float32 if rough else np.float64
        # This depth of a bucket balances the work of ranking the buckets against that of ranking the chosen points.
        depth = 1 << (max(isqrt(24 * total // (count * (columns + 16))), 1).bit_length() - 1)
        if (precision, depth) not in self._dealt:
            self._dealt[precision, depth] = _Buckets(self.points, precision, depth)
        buckets = self._dealt[precision, depth]
        # Few rows keep their bounds in the processor's cache, but long products gain more from many.
        parts = strips(len(x), total // depth, fewest=min(max(8 * columns, 64), 512))
        found = [buckets.nearby(x[rows], count) for rows in parts]
        return Nearby(*map(np.concatenate, zip(*found, strict=True)))


class _Buckets:
    """For each point z, terms whose product with (x, 1) is |z|² − 2x·z, less what rounding could add."""

    def __init__(self, points: Floats, precision: type[np.floating], depth: int) -> None:
        total, columns = points.shape
        self._rounding = Rounding.of(precision, columns)
        terms = np.zeros((total + -total % depth, columns + 1), precision)
        terms[:total, :-1], terms[:total, -1] = points * -2, column_squares(points.T) * self._rounding.trusted
        terms[total:, -1] = np.finfo(precision).max / 2  # what fills the last bucket is near to nothing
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
        return Nearby(points, self._rounding.distances(beyond + column_squares(x.T) * self._rounding.trusted))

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
