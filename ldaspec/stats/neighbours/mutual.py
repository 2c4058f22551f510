"""The nearest points to every one of the points themselves. One product then serves both points of a pair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from math import sqrt
from typing import Any

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import column_squares, slices
from ldaspec.stats.neighbours.nearest import TASK_NEIGHBOURS, Nearby, NeighbourSearch, ProductSearch, Rounding

# Does a task on each of some parts, perhaps side by side, and gives the results in order.
Each = Callable[[Callable[[slice], Any], Sequence[slice]], Iterable[Any]]

_SAMPLE_STRIDE = 20
# Pairs are listed only where those that are expected are so small a share of all, and no more than these.
_CLOSE_SHARE, _MOST_PAIRS = 0.01, 20_000_000
# Chance doesn't give this many times the expected pairs. Ties do, and so do distances that are lost in rounding.
_EXCESS_OF_PAIRS = 3
# Smaller tiles would leave threads waiting for each other between NumPy's calls.
_TILE_ROWS, _TILE_POINTS = 512, 1024


class _TooManyPairs(Exception):
    """Far more are close than the sample foretold."""


def own_neighbours(search: NeighbourSearch, count: int, each: Each, advance: Callable[[int, int], None]) -> Nearby:
    """So many points near to each of the search's own, as a rough search gives. `advance` follows the main work."""

    def followed(task: Callable[[slice], Any], parts: Sequence[slice]) -> Iterator[Any]:
        for done, result in enumerate(each(task, parts), 1):
            advance(done, len(parts))
            yield result

    points, total = search.points, len(search.points)
    # A point's `count` nearest seldom have more than this many of the sample among them: three SDs above the mean.
    in_sample = int(count / _SAMPLE_STRIDE + 3 * sqrt(count / _SAMPLE_STRIDE))
    expected_pairs = (in_sample + 1) * _SAMPLE_STRIDE * total
    if isinstance(search, ProductSearch) and expected_pairs <= min(_CLOSE_SHARE * total**2, _MOST_PAIRS):
        sample = ProductSearch(points[::_SAMPLE_STRIDE])
        radii = _completed(_unknown(total, in_sample), sample, points, np.arange(total), each).horizon
        with suppress(_TooManyPairs):
            found = _ClosePairs(points, radii, _EXCESS_OF_PAIRS * expected_pairs).nearest(count, followed)
            return _completed(found, search, points, np.flatnonzero(np.isnan(found.horizon)), each)
    return _completed(_unknown(total, count), search, points, search.order, followed)


def _unknown(rows: int, count: int) -> Nearby:
    return Nearby(np.empty((rows, count), np.int32), np.empty(rows))


def _completed(found: Nearby, search: NeighbourSearch, x: Floats, rows: Ints, each: Each) -> Nearby:
    """`found`, after these of its rows have been filled in by a rough search."""
    count = found.points.shape[1]
    tasks = list(slices(len(rows), TASK_NEIGHBOURS // max(count, 4) + 1))
    for some, nearby in zip(tasks, each(lambda some: search.nearby(x[rows[some]], count, True), tasks), strict=True):
        found.points[rows[some]], found.horizon[rows[some]] = nearby
    return found


class _PairKeys:
    """Integers that sort pairs by their first point, and then by a lower bound on their squared distance.

    The bound keeps the leading bits of its single precision, which order as the number does, and so is rounded down.
    """

    def __init__(self, points: int) -> None:
        self._point_bits = points.bit_length()
        self._bound_bits = min(63 - 2 * self._point_bits, 31)

    def packed(self, first: Ints, bound: Floats, second: Ints) -> Ints:
        leading = bound.astype(np.float32).view(np.int32) >> 31 - self._bound_bits
        return (first << self._bound_bits | leading) << self._point_bits | second

    def least(self, first: Ints) -> Ints:
        return first << self._bound_bits + self._point_bits

    def bound(self, keys: Ints) -> Floats:
        leading = (keys >> self._point_bits) % (1 << self._bound_bits)
        return (leading << 31 - self._bound_bits).astype(np.int32).view(np.float32)

    def second(self, keys: Ints) -> Ints:
        return keys & (1 << self._point_bits) - 1


class _ClosePairs:
    """Lists, for each point, the others within its radius. Past the `most` pairs, it gives up.

    The points go in the order of their radii, so a pair matters only if it is within the later one's. The product of
    (x, |x|² − r², 1) and (−2z, 1, |z|²) is then negative. Squares are cut by what rounding could add.
    """

    def __init__(self, points: Floats, radii: Floats, most: int) -> None:
        (total, columns), self._order, self._pairs_allowed = points.shape, np.argsort(radii), most
        self._rounding, self._keys = Rounding.of(np.float32, columns), _PairKeys(total)
        points, radius_squares = points.take(self._order, axis=0), radii[self._order] ** 2
        squares = column_squares(points.T) * self._rounding.trusted
        self._later, self._earlier = np.ones((2, total, columns + 2), np.float32)
        self._later[:, :-2], self._later[:, -2] = points, squares - radius_squares
        self._earlier[:, :-2], self._earlier[:, -1] = self._later[:, :-2] * -2, squares
        self._limits = radius_squares * self._rounding.trusted

    def nearest(self, count: int, each: Each) -> Nearby:
        """The horizon is NaN where a point's radius takes in too few."""
        total = len(self._order)
        strips = list(slices(total, _TILE_ROWS))
        # Long and short strips alternate, so that the work goes at an even pace.
        tasks = [strip for pair in zip(strips[::-1], strips, strict=True) for strip in pair][: len(strips)]
        least = self._keys.least(np.arange(total + 1))
        keys = np.concatenate([*each(self._listed, tasks), least[-1:]])  # which is there even if no pair is
        keys.sort()
        starts = np.searchsorted(keys, least)
        listed, best = np.diff(starts), keys.take(starts[:-1, None] + np.arange(count + 1), mode="clip")
        beyond = np.minimum(np.where(listed > count, self._keys.bound(best[:, -1]), np.inf), self._limits)
        horizon = np.where(listed < count, np.nan, self._rounding.distances(beyond))
        points, back = self._order.astype(np.int32).take(self._keys.second(best[:, :-1])), np.argsort(self._order)
        return Nearby(points[back], horizon[back])

    def _listed(self, strip: slice) -> Ints:
        """Keys of the close pairs whose later point is in this strip, from each end whose radius takes the other in."""
        height, cells, excesses = strip.stop - strip.start, [], []
        tile = np.empty((_TILE_POINTS, height), np.float32)
        for some in slices(strip.stop, _TILE_POINTS):
            excess = np.matmul(self._earlier[some], self._later[strip].T, out=tile[: some.stop - some.start]).ravel()
            close = np.flatnonzero(excess < 0)
            self._pairs_allowed -= len(close)  # threads may lose a count, which only makes it give up later
            if self._pairs_allowed < 0:
                raise _TooManyPairs
            cells.append(close + some.start * height)
            excesses.append(excess[close])
        earlier, later = np.divmod(np.concatenate(cells), height)
        later += strip.start
        bounds = np.maximum(np.concatenate(excesses) + self._limits[later], 0)
        from_later = self._keys.packed(later, bounds, earlier)[earlier <= later]
        mutual = (earlier < later) & (bounds < self._limits[earlier])
        return np.concatenate([from_later, self._keys.packed(earlier, bounds, later)[mutual]])
