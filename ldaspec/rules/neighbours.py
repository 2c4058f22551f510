"""The vote of the nearest neighbours. Folds share the full data's search, and only their own rows vote."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from threading import Lock

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.sources import Executor
from ldaspec.immutable import immutable
from ldaspec.rules.rule import Evidence, Rule, likelihood_from_shares, log_of
from ldaspec.rules.training import Training, scaled
from ldaspec.stats.matrices import strips
from ldaspec.stats.neighbours.distinct import DistinctRows
from ldaspec.stats.neighbours.nearest import Nearby, search_among

# A task takes about so many neighbours, whatever k is.
_TASK_NEIGHBOURS = 10_000
_REMEMBERED_NEIGHBOURS = 20_000_000
# The more that a fold's scales differ from the full data's, the less the one's neighbours say of the other's.
_MOST_DISTORTION = 1.2
# A search of its own costs a fold about as much as ranking so many neighbours for each point.
_NEIGHBOURS_WORTH_A_SEARCH = 4
_remembering = Lock()


class _Neighbourhoods:
    """The distinct rows of one fit, in its scale. Each one's `reach` nearest are searched for only once."""

    def __init__(self, x: Floats, centre: Floats, scale: Floats, reach: int) -> None:
        self.distinct, self.centre, self.scale = DistinctRows(x), centre, scale
        self.points = self.scaled(self.distinct.rows)
        self._search, count = search_among(self.points), len(self.points)
        self.reach = min(reach, count) if count * reach <= _REMEMBERED_NEIGHBOURS else 0
        self._known = Nearby(np.empty((count, self.reach), dtype=np.int32), np.full(count, np.nan))

    def scaled(self, x: Floats) -> Floats:
        return scaled(x, self.centre, self.scale)

    def places_of(self, x: Floats, scale: Floats) -> Ints | None:
        """Of a fold's rows among the points; None unless all are there, and the fold's scale is near enough to this."""
        return self.distinct.find(x) if np.ptp(np.log(self.scale / scale)) < np.log(_MOST_DISTORTION) else None

    def nearby(self, x: Floats, count: int, rough: bool) -> Nearby:
        places = self.distinct.find(x) if rough and count <= self.reach else None
        if places is None:
            return self._search.nearby(self.scaled(x), count, rough)
        new = places[np.isnan(self._known.horizon[places])]
        searched = self._search.nearby(self.points[new], self.reach, rough) if len(new) else None
        with _remembering:
            if searched:
                self._known.points[new], self._known.horizon[new] = searched
            return Nearby(self._known.points[places], self._known.horizon[places])


@immutable
class NeighbourRule(Rule):
    """The vote of the k nearest cases and of every case as near as the kth, so that row order never settles a tie.

    `votes` is groups × points, for the groups that have any. `stretch` turns the neighbourhoods' scale into its own.
    """

    k: int
    neighbourhoods: _Neighbourhoods
    stretch: Floats
    votes: Floats
    shares: Floats
    executor: Executor

    @staticmethod
    def fit(training: Training, k: int) -> NeighbourRule:
        block, (centre, scale) = training.rows.gathered(), training.scaling(training.standardize)
        whole = training.whole_rule.neighbourhoods if isinstance(training.whole_rule, NeighbourRule) else None
        if whole and (places := whole.places_of(block.x, scale)) is not None:
            neighbourhoods = whole
        else:
            # There is room for the row itself, and for those of its neighbours that a fold holds out with it.
            neighbourhoods = _Neighbourhoods(block.x, centre, scale, k + k // 3 + 4)
            places = neighbourhoods.distinct.places
        present, points = training.summary.counts > 0, len(neighbourhoods.points)
        cell = (np.cumsum(present) - 1)[block.group] * points + places
        votes = np.bincount(cell, block.weights, present.sum() * points).reshape(-1, points).astype(float)
        stretch = neighbourhoods.scale / scale
        return NeighbourRule(k, neighbourhoods, stretch, votes, training.vote_shares, training.rows.local)

    @cached_property
    def _among_voters(self) -> NeighbourRule:
        """The same rule, with a search that leaves out the points that have no vote."""
        whole, voting = self.neighbourhoods, np.flatnonzero(self.votes.any(axis=0))
        neighbourhoods = _Neighbourhoods(whole.distinct.rows[voting], whole.centre, whole.scale, reach=0)
        votes = np.zeros((len(self.votes), len(neighbourhoods.points)))
        np.add.at(votes.T, neighbourhoods.distinct.places, self.votes.T[voting])
        return replace(self, neighbourhoods=neighbourhoods, votes=votes)

    def evidence(self, x: Floats) -> Evidence:
        return Evidence(self.log_likelihoods([self.k], x)[0])

    def log_likelihoods(self, sizes: Sequence[int], x: Floats) -> Floats:
        """Sizes × groups × rows, from one search, for these numbers of neighbours."""
        votes, waiting = np.zeros((len(sizes), len(self.votes), len(x))), np.arange(len(x))
        rule, reach, rough = self, max(sizes) + 1, True
        while len(waiting):
            costly = len(waiting) * reach > _NEIGHBOURS_WORTH_A_SEARCH * len(self.neighbourhoods.points)
            if costly and not rough and not rule.votes.any(axis=0).all():
                # A fold that holds out a whole region would otherwise rank all of it for each of its rows.
                rule = self._among_voters
            reach = min(reach, len(rule.neighbourhoods.points))
            tasks = np.array_split(waiting, min(len(waiting), len(waiting) * reach // _TASK_NEIGHBOURS + 1))
            count = partial(rule._votes, sizes, reach, rough)
            counted, in_doubt = zip(*self.executor.map(count, (x[rows] for rows in tasks)), strict=True)
            votes[..., waiting] = np.concatenate(counted, axis=2)
            waiting, reach, rough = waiting[np.concatenate(in_doubt)], 3 * reach, False
        log_shares = log_of(votes / votes.sum(axis=1, keepdims=True))
        return np.array([likelihood_from_shares(for_a_size, self.shares) for for_a_size in log_shares])

    def _votes(self, sizes: Sequence[int], reach: int, rough: bool, x: Floats) -> tuple[Floats, Flags]:
        """Among at least `reach` points for each row; and whether a point beyond them may have a vote too."""
        points, horizon = self.neighbourhoods.nearby(x, reach, rough)
        distances = self._distances(x, points)
        order = np.argsort(distances, axis=1)
        distances, points = np.take_along_axis(distances, order, 1), np.take_along_axis(points, order, 1)
        ballots = self.votes[:, points]
        voters, rows = np.cumsum(ballots.sum(axis=0), axis=1), np.arange(len(x))
        furthest = [distances[rows, (voters >= size).argmax(axis=1)] * (1 + 1e-9) for size in sizes]
        votes = [np.einsum("grn,rn->gr", ballots, distances <= limit[:, None]) for limit in furthest]
        in_doubt = (voters[:, -1] < max(sizes)) | (horizon * self.stretch.min() <= np.max(furthest, axis=0))
        return np.array(votes), in_doubt & (points.shape[1] < len(self.neighbourhoods.points))

    def _distances(self, x: Floats, points: Ints) -> Floats:
        """From differences: expanding the square would lose ties to rounding."""
        z, squares = self.neighbourhoods.scaled(x), np.empty(points.shape)
        for rows in strips(len(x), points.shape[1] * x.shape[1], fewest=1):
            differences = self.neighbourhoods.points.take(points[rows], axis=0) - z[rows, None]
            squares[rows] = np.square(differences, out=differences) @ self.stretch**2
        return np.sqrt(squares)
