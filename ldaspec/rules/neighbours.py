"""The vote of the nearest neighbours, as an estimator in scikit-learn's manner."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ldaspec.arrays import Flags, Floats

# Memory holds so many neighbours at a time, whatever k is.
_STRIP_NEIGHBOURS = 1_000_000


class Neighbours:
    """Votes of the k nearest rows and of every row as near as the kth, so that row order never settles a tie."""

    def __init__(self, neighbours: int) -> None:
        self.neighbours = neighbours

    def fit(self, x: Floats, group: Any) -> Neighbours:
        from sklearn.neighbors import NearestNeighbors

        self.points, place = np.unique(x, axis=0, return_inverse=True)
        codes = np.unique(group, return_inverse=True)[1]
        self.votes = np.zeros((len(self.points), codes.max() + 1))
        np.add.at(self.votes, (place.ravel(), codes), 1)
        self.index = NearestNeighbors().fit(self.points)
        return self

    def predict_proba(self, x: Floats) -> Floats:
        return self.shares_of_votes([self.neighbours], x)[0]

    def shares_of_votes(self, sizes: Sequence[int], x: Floats) -> Floats:
        """Sizes × rows × groups, from one search, for these numbers of neighbours."""
        votes, waiting, reach = np.zeros((len(sizes), len(x), self.votes.shape[1])), np.arange(len(x)), max(sizes) + 2
        while len(waiting):
            reach = min(reach, len(self.points))
            strips = np.array_split(waiting, min(len(waiting), len(waiting) * reach // _STRIP_NEIGHBOURS + 1))
            counted, tied = zip(*(self._votes(sizes, x[strip], reach) for strip in strips), strict=True)
            votes[:, waiting] = np.concatenate(counted, axis=1)
            waiting = waiting[np.concatenate(tied) & (reach < len(self.points))]
            reach *= 2
        return votes / votes.sum(axis=2, keepdims=True)

    def _votes(self, sizes: Sequence[int], x: Floats, reach: int) -> tuple[Floats, Flags]:
        """Among the `reach` nearest points; and whether a tie may go on beyond them."""
        distances, nearest = self.index.kneighbors(x, reach)
        voters, votes = np.cumsum(self.votes.sum(axis=1)[nearest], axis=1), []
        furthest = [distances[np.arange(len(x)), (voters >= size).argmax(axis=1)] * (1 + 1e-9) for size in sizes]
        for within in (distances <= limit[:, None] for limit in furthest):
            votes.append(np.column_stack([(own[nearest] * within).sum(axis=1) for own in self.votes.T]))
        return np.array(votes), distances[:, -1] <= np.max(furthest, axis=0)
