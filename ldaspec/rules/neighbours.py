"""The vote of the nearest neighbours. Folds share the full data's search, and only their own rows vote."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Advance
from ldaspec.engine.sources import Executor
from ldaspec.immutable import immutable, unlocked_property
from ldaspec.rules.rule import Evidence, Rule, likelihood_from_shares, log_of
from ldaspec.rules.training import Training, Whole, scaled
from ldaspec.stats.matrices import strips
from ldaspec.stats.neighbours.distinct import DistinctRows
from ldaspec.stats.neighbours.mutual import own_neighbours
from ldaspec.stats.neighbours.nearest import TASK_NEIGHBOURS, Nearby, search_among

_REMEMBERED_NEIGHBOURS = 20_000_000
# The more that a fold's scales differ from the full data's, the less the one's neighbours say of the other's.
_MOST_DISTORTION = 1.2
# In SDs. Copies of a row can lie this far apart, since a matrix product rounds a row by its place in the matrix.
_ROUNDING = 1e-13
# As a `NeighbourSearch`, but from rows in their own units, and with horizons in the scale of the rule that asks.
_Search = Callable[[Floats, int, bool], Nearby]


def _with_room(k: int) -> int:
    """For the row itself, and for those of its neighbours that a fold holds out with it."""
    return k + k // 3 + 4


class _Neighbourhoods:
    """The distinct rows of one fit, in its scale. They may remember each one's nearest, for all who ask."""

    def __init__(self, x: Floats, centre: Floats, scale: Floats) -> None:
        self.distinct, self.centre, self.scale = DistinctRows(x), centre, scale
        self.points = self.scaled(self.distinct.rows)
        self._search = search_among(self.points)
        self._known: Nearby | None = None

    def scaled(self, x: Floats) -> Floats:
        return scaled(x, self.centre, self.scale)

    def places_of(self, x: Floats) -> Floats:
        """A `RowMap` to one column: each row's place among the points, or −1."""
        return self.distinct.find(x).astype(float)[:, None]

    def remember(self, count: int, executor: Executor, advance: Advance) -> None:
        if len(self.points) * count <= _REMEMBERED_NEIGHBOURS:
            self._known = own_neighbours(self._search, min(count, len(self.points)), executor.map, advance)

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby:
        known = self._known if rough else None
        if not known or count > known.points.shape[1] or ((places := self.distinct.find(x)) < 0).all():
            return self._search.nearby(self.scaled(x), count, rough)
        points, horizon = known.points.take(places, axis=0), known.horizon[places]
        if len(new := np.flatnonzero(places < 0)):
            points[new], horizon[new] = self._search.nearby(self.scaled(x[new]), points.shape[1], rough)
        return Nearby(points, horizon)


@immutable
class NeighbourRule(Rule):
    """The vote of the k nearest cases and of every case as near as the kth, so that row order never settles a tie.

    `votes` is groups × points, for the groups that have any. `stretch` turns the neighbourhoods' scale into its own.
    Distances that differ by no more than `rounding` tie.
    """

    k: int
    neighbourhoods: _Neighbourhoods
    stretch: Floats
    rounding: float
    votes: Floats
    shares: Floats
    executor: Executor

    @staticmethod
    def fit(training: Training, k: int) -> NeighbourRule:
        centre, scale = training.scaling(training.standardize)
        if shared := _among_the_whole(training.whole, scale):
            neighbourhoods, block = shared
            places = block.x[:, 0].astype(np.intp)
        else:
            block = training.rows.gathered()
            neighbourhoods = _Neighbourhoods(block.x, centre, scale)
            places = neighbourhoods.distinct.places
        present, points = training.summary.counts > 0, len(neighbourhoods.points)
        cell = block.group * np.intp(points) + places
        by_group = np.bincount(cell, block.weights, len(present) * points).reshape(-1, points)
        votes = by_group[present].astype(float, copy=False)
        stretch = neighbourhoods.scale / scale
        # A value was rounded to ε/2 of its size, and a comparison of two distances takes four of them.
        size = float(np.linalg.norm((centre + training.summary.origin) / scale))
        rounding = _ROUNDING + 2 * sys.float_info.epsilon * size
        return NeighbourRule(k, neighbourhoods, stretch, rounding, votes, training.vote_shares, training.rows.local)

    def expect_own_rows(self, advance: Advance) -> None:
        self.neighbourhoods.remember(_with_room(self.k), self.executor, advance)

    def _by_shared_search(self, x: Floats, count: int, rough: bool) -> Nearby:
        points, horizon = self.neighbourhoods.nearby(x, min(count, len(self.neighbourhoods.points)), rough)
        return Nearby(points, horizon * self.stretch.min())

    @property
    def _own_search_would_differ(self) -> bool:
        return not self.votes.any(axis=0).all() or bool((self.stretch != 1).any())

    @unlocked_property
    def _by_own_search(self) -> _Search:
        """In its own scale, and among only the points that have a vote."""
        whole, stretch, voting = self.neighbourhoods, self.stretch, np.flatnonzero(self.votes.any(axis=0))
        search = search_among(whole.points[voting] * stretch)

        def nearby(x: Floats, count: int, rough: bool) -> Nearby:
            points, horizon = search.nearby(whole.scaled(x) * stretch, min(count, len(voting)), rough)
            return Nearby(voting[points], horizon)

        return nearby

    def evidence(self, x: Floats) -> Evidence:
        return Evidence(self.log_likelihoods([self.k], x)[0])

    def log_likelihoods(self, sizes: Sequence[int], x: Floats) -> Floats:
        """Sizes × groups × rows, from one search, for these numbers of neighbours."""
        votes, waiting = np.zeros((len(sizes), len(self.votes), len(x))), np.arange(len(x))
        search: _Search = self._by_shared_search
        first_reach, points = max(sizes) + 1, len(self.neighbourhoods.points)
        reach, rough = first_reach, True
        while len(waiting):
            costly = reach > first_reach and len(waiting) * reach > points
            if costly and search == self._by_shared_search and self._own_search_would_differ:
                # Ranking so many would cost more than a search of its own. The shared one says little where a fold
                # holds out a whole region, or where predictors are so many that all distances are much alike.
                search, reach, rough = self._by_own_search, _with_room(max(sizes)), True
            neighbours = len(waiting) * min(reach, points)
            tasks = np.array_split(waiting, min(len(waiting), neighbours // TASK_NEIGHBOURS + 1))
            count = partial(self._votes, sizes, search, reach, rough)
            counted, in_doubt = zip(*self.executor.map(count, (x[rows] for rows in tasks)), strict=True)
            votes[..., waiting] = np.concatenate(counted, axis=2)
            doubtful = np.concatenate(in_doubt)
            # Where most rows are still in doubt, it may be the rough search's precision that falls short.
            waiting, reach, rough = waiting[doubtful], 3 * reach, rough and bool(doubtful.mean() < 0.5)
        log_shares = log_of(votes / votes.sum(axis=1, keepdims=True))
        return np.array([likelihood_from_shares(for_a_size, self.shares) for for_a_size in log_shares])

    def _votes(self, sizes: Sequence[int], search: _Search, reach: int, rough: bool, x: Floats) -> tuple[Floats, Flags]:
        """Among at least `reach` points for each row; and whether a point beyond them may have a vote too."""
        points, horizon = search(x, reach, rough)
        distances = self._distances(x, points)
        cells = np.argsort(distances, axis=1) + np.arange(0, distances.size, distances.shape[1])[:, None]
        distances, points = distances.take(cells), points.take(cells)
        ballots = self.votes.take(points, axis=1)
        voters, rows = np.cumsum(ballots.sum(axis=0), axis=1), np.arange(len(x))
        furthest = [distances[rows, (voters >= size).argmax(axis=1)] * (1 + 1e-9) + self.rounding for size in sizes]
        votes = [np.einsum("grn,rn->gr", ballots, distances <= limit[:, None]) for limit in furthest]
        in_doubt = (voters[:, -1] < max(sizes)) | (horizon <= np.max(furthest, axis=0))
        return np.array(votes), in_doubt & np.isfinite(horizon)

    def _distances(self, x: Floats, points: Ints) -> Floats:
        """From differences: expanding the square would lose ties to rounding."""
        z, squares = np.ascontiguousarray(self.neighbourhoods.scaled(x)), np.empty(points.shape)
        for rows in strips(len(x), points.shape[1] * x.shape[1], fewest=1):
            differences = self.neighbourhoods.points.take(points[rows].T, axis=0)
            differences -= z[rows]
            squares[rows] = (np.square(differences, out=differences) @ self.stretch**2).T
        return np.sqrt(squares)


def _among_the_whole(whole: Whole | None, scale: Floats) -> tuple[_Neighbourhoods, Block] | None:
    """The full data's points, and a fold's rows as places among them. None unless all are there, in a like scale."""
    if not (whole and isinstance(whole.rule, NeighbourRule)):
        return None
    neighbourhoods = whole.rule.neighbourhoods
    if not np.ptp(np.log(neighbourhoods.scale / scale)) < np.log(_MOST_DISTORTION):
        return None
    block = whole.fold_rows(neighbourhoods.places_of).gathered()
    return None if (block.x < 0).any() else (neighbourhoods, block)
