"""The search for the points that lie nearest to some rows."""

from functools import cached_property
from math import isqrt
from typing import NamedTuple, Protocol

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import column_squares

# A k-d tree is the quicker from about this many points for each of the 2ᵖ corners of their space.
_POINTS_FOR_A_CORNER = 200
_FEWEST_FOR_A_TREE = 5000
# So many numbers stay in the processor's cache.
_TILE_NUMBERS = 100_000


class Nearby(NamedTuple):
    """Some points for each row. No other point is nearer to a row than its `horizon`."""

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
        distances, points = (one.reshape(len(x), count) for one in self.tree.query(x, count))
        return Nearby(points, distances[:, -1] if count < self.tree.n else np.full(len(x), np.inf))


class _ProductSearch:
    """Bounds every distance from below by a matrix product, and measures only the points that may be among the nearest.

    The points are dealt into buckets, so that a row has to rank only each bucket's least bound.
    """

    def __init__(self, points: Floats) -> None:
        self.points = np.ascontiguousarray(points)

    def _share_trusted(self, precision: type[np.floating]) -> float:
        """Rounding moves |z|² − 2x·z by less than the rest of |x|² + |z|²."""
        return 1 - 2 * (self.points.shape[1] + 4) * float(np.finfo(precision).eps)

    def _terms(self, precision: type[np.floating]) -> Floats:
        """A column for each point z, whose product with (x, 1) is |z|² − 2x·z, less what rounding could add."""
        squares = column_squares(self.points.T) * self._share_trusted(precision)
        return np.ascontiguousarray(np.vstack([self.points.T * -2, squares]), precision)

    @cached_property
    def _rough_terms(self) -> Floats:
        return self._terms(np.float32)

    @cached_property
    def _fine_terms(self) -> Floats:
        return self._terms(np.float64)

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby:
        (total, columns), terms = self.points.shape, self._rough_terms if rough else self._fine_terms
        # This depth of a bucket balances the work of ranking the buckets against that of measuring the chosen ones.
        depth = max(isqrt(3 * total // (count * (columns + 8))), 1)
        buckets = -(-total // depth)
        step = max(min(_TILE_NUMBERS // min(buckets, 2000), 2 * _TILE_NUMBERS // (count * depth * columns)), 16)
        strips = [self._strip(x[start : start + step], count, terms, buckets) for start in range(0, len(x), step)]
        return Nearby(*map(np.concatenate, zip(*strips, strict=True)))

    def _strip(self, x: Floats, count: int, terms: Floats, buckets: int) -> Nearby:
        total = len(self.points)
        least = _least_products(np.hstack([x, np.ones((len(x), 1))]).astype(terms.dtype), terms, buckets)
        chosen, bound = _smallest(least, count)
        # Products that are too small for their precision lose all their digits.
        bound = bound + column_squares(x.T) * self._share_trusted(terms.dtype.type) - 1e8 * np.finfo(terms.dtype).tiny
        points = (chosen[:, :, None] + np.arange(0, total, buckets)).reshape(len(x), -1)
        differences = self.points.take(points, axis=0, mode="clip")
        differences -= x[:, None]
        squares = np.einsum("rnp,rnp->rn", differences, differences)
        squares[points >= total] = np.inf
        nearest, beyond = _smallest(squares, count)
        return Nearby(np.take_along_axis(points, nearest, 1), np.sqrt(np.maximum(np.minimum(bound, beyond), 0)))


def _least_products(x: Floats, terms: Floats, buckets: int) -> Floats:
    """Rows × buckets. The jth column of `terms` is in the bucket j mod `buckets`."""
    least = x @ terms[:, :buckets]
    products = np.empty_like(least)
    for start in range(buckets, terms.shape[1], buckets):
        layer = slice(min(buckets, terms.shape[1] - start))
        np.matmul(x, terms[:, start : start + buckets], out=products[:, layer])
        np.minimum(least[:, layer], products[:, layer], out=least[:, layer])
    return least


def _smallest(values: Floats, count: int) -> tuple[Ints, Floats]:
    """The places of each row's smallest values, and the smallest of the rest."""
    if count >= values.shape[1]:
        return np.broadcast_to(np.arange(values.shape[1]), values.shape), np.full(len(values), np.inf)
    ranked = np.argpartition(values, count, axis=1)
    return ranked[:, :count], values[np.arange(len(values)), ranked[:, count]]
