"""The vote of the nearest neighbours, as an estimator in scikit-learn's manner."""

from __future__ import annotations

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
        votes, waiting, reach = np.zeros((len(x), self.votes.shape[1])), np.arange(len(x)), self.neighbours + 2
        while len(waiting):
            reach = min(reach, len(self.points))
            strips = np.array_split(waiting, min(len(waiting), len(waiting) * reach // _STRIP_NEIGHBOURS + 1))
            counted, tied = zip(*(self._votes(x[strip], reach) for strip in strips), strict=True)
            votes[waiting] = np.concatenate(counted)
            waiting = waiting[np.concatenate(tied) & (reach < len(self.points))]
            reach *= 2
        return votes / votes.sum(axis=1, keepdims=True)

    def _votes(self, x: Floats, reach: int) -> tuple[Floats, Flags]:
        """Among the `reach` nearest points; and whether a tie may go on beyond them."""
        distances, nearest = self.index.kneighbors(x, reach)
        last = (np.cumsum(self.votes.sum(axis=1)[nearest], axis=1) >= self.neighbours).argmax(axis=1)
        within = distances <= distances[np.arange(len(x)), last][:, None] * (1 + 1e-9)
        return np.column_stack([(own[nearest] * within).sum(axis=1) for own in self.votes.T]), within[:, -1]
