"""The nearest points to every one of the points themselves. One product then serves both points of a pair."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import sqrt
from typing import Any

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import column_squares, slices
from ldaspec.stats.neighbours.nearest import Nearby, NeighbourSearch, ProductSearch, Rounding

# Does a task on each of some parts, perhaps side by side, and gives the results in order.
Each = Callable[[Callable[[slice], Any], Sequence[slice]], Iterable[Any]]

_SAMPLE_STRIDE = 20
# Pairs are listed only where they are so small a share of all of them, and no more than these.
_CLOSE_SHARE, _MOST_PAIRS = 0.01, 20_000_000
# Smaller tasks and tiles would leave threads waiting for each other between NumPy's calls.
_TASK_NEIGHBOURS = 10_000
_TILE_ROWS, _TILE_POINTS = 512, 1024


class _TooManyTies(Exception):
    """Far more pairs are close than the sample foretold."""


def own_neighbours(search: NeighbourSearch, count: int, each: Each) -> Nearby:
    """As a rough search for all of the search's own points."""
    points = search.points
    found = Nearby(np.empty((len(points), count), np.int32), np.full(len(points), np.nan))
    # A point's `count` nearest seldom have more than this many of the sample among them: three SDs above the mean.
    sampled = int(count / _SAMPLE_STRIDE + 3 * sqrt(count / _SAMPLE_STRIDE))
    close = (sampled + 1) * _SAMPLE_STRIDE
    if isinstance(search, ProductSearch) and close <= min(_CLOSE_SHARE * len(points), _MOST_PAIRS / len(points)):
        radii = _in_tasks(ProductSearch(points[::_SAMPLE_STRIDE]), points, sampled, each).horizon
        with suppress(_TooManyTies):
            found = _ClosePairs(points, radii, 3 * close * len(points)).nearest(count, each)
    if len(waiting := search.order[np.isnan(found.horizon[search.order])]):
        found.points[waiting], found.horizon[waiting] = _in_tasks(search, points.take(waiting, axis=0), count, each)
    return found


def _in_tasks(search: NeighbourSearch, x: Floats, count: int, each: Each) -> Nearby:
    tasks = list(slices(len(x), _TASK_NEIGHBOURS // max(count, 4) + 1))
    return Nearby.joined(each(lambda rows: search.nearby(x[rows], count, rough=True), tasks))


class _ClosePairs:
    """Lists, for each point, the others within its radius. Past the `most` pairs, it gives up.

    The points go in the order of their radii, so a pair matters only if it is within the later one's. The product of
    (x, |x|² − r², 1) and (−2z, 1, |z|²) is then negative. Squares are cut by what rounding could add.
    """

    def __init__(self, points: Floats, radii: Floats, most: int) -> None:
        (total, columns), self._order, self._room = points.shape, np.argsort(radii), most
        self._rounding, points = Rounding.of(np.float32, columns), points.take(self._order, axis=0)
        squares, radius_squares = column_squares(points.T) * self._rounding.trusted, radii[self._order] ** 2
        self._later, self._earlier = np.ones((2, total, columns + 2), np.float32)
        self._later[:, :-2], self._later[:, -2] = points, squares - radius_squares
        self._earlier[:, :-2], self._earlier[:, -1] = self._later[:, :-2] * -2, squares
        self._limits = radius_squares * self._rounding.trusted
        # A pair's key has its first point, the leading bits of its bound and its second point, and sorts by them.
        self._point_bits = total.bit_length()
        self._lost_bits = max(2 * self._point_bits - 32, 0)
        self._first_bit = self._point_bits + 31 - self._lost_bits

    def nearest(self, count: int, each: Each) -> Nearby:
        """The horizon is NaN where a point's radius takes in too few."""
        total = len(self._order)
        strips = list(slices(total, _TILE_ROWS))
        # Long and short strips alternate, so that the work goes at an even pace.
        tasks = [strip for pair in zip(strips[::-1], strips, strict=True) for strip in pair][: len(strips)]
        keys = np.concatenate([*each(self._keys, tasks), [total << self._first_bit]])
        keys.sort()
        starts = np.searchsorted(keys, np.arange(total + 1) << self._first_bit)
        listed, best = np.diff(starts), keys.take(starts[:-1, None] + np.arange(count + 1), mode="clip")
        bound_bits = (best[:, -1] & ((1 << self._first_bit) - 1)) >> self._point_bits << self._lost_bits
        beyond = np.where(listed > count, bound_bits.astype(np.int32).view(np.float32), self._limits)
        horizon = np.where(listed < count, np.nan, self._rounding.distances(np.minimum(beyond, self._limits)))
        points = self._order.astype(np.int32).take(best[:, :-1] & ((1 << self._point_bits) - 1))
        back = np.argsort(self._order)
        return Nearby(points[back], horizon[back])

    def _keys(self, strip: slice) -> Ints:
        """Of the close pairs whose later point is in this strip, from each end whose radius takes the other in."""
        height, cells, excesses = strip.stop - strip.start, [], []
        tile = np.empty((_TILE_POINTS, height), np.float32)
        for some in slices(strip.stop, _TILE_POINTS):
            excess = np.matmul(self._earlier[some], self._later[strip].T, out=tile[: some.stop - some.start]).ravel()
            close = np.flatnonzero(excess < 0)
            self._room -= len(close)
            if self._room < 0:
                raise _TooManyTies
            cells.append(close + some.start * height)
            excesses.append(excess[close])
        earlier, later = np.divmod(np.concatenate(cells), height)
        later += strip.start
        bounds = np.maximum(np.concatenate(excesses) + self._limits[later], 0)
        middle = (bounds.astype(np.float32).view(np.int32) >> self._lost_bits).astype(np.int64) << self._point_bits
        from_later = (later << self._first_bit | middle | earlier)[earlier <= later]
        mutual = (earlier < later) & (bounds < self._limits[earlier])
        return np.concatenate([from_later, (earlier << self._first_bit | middle | later)[mutual]])
