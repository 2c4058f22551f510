"""The ROC curve, and the area under it."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Floats

_ROC_POINTS = 300
_LEAST_PAIRED = 0.8


class Scores:
    """The scores of one group's cases, in order."""

    def __init__(self, values: Floats, weight: Floats | None) -> None:
        if weight is None:
            self.values, self._below = np.sort(values), np.arange(len(values) + 1.0)
        else:
            order = np.argsort(values)
            self.values, self._below = values[order], np.concatenate([[0], np.cumsum(weight[order])])
        self._below /= self._below[-1]

    def share_below(self, points: Floats) -> Floats:
        return self._below[np.searchsorted(self.values, points)]

    def area_above(self, other: Scores) -> float:
        """The chance that a case of this group outscores one of the other, with a tie counting half: the AUC."""
        places = np.searchsorted(other.values, self.values)
        beaten, tied = other._below[places], np.flatnonzero(other.values.take(places, mode="clip") == self.values)
        beaten[tied] = (beaten[tied] + other._below[np.searchsorted(other.values, self.values[tied], "right")]) / 2
        return float(np.diff(self._below) @ beaten)


def roc(negative: Scores, positive: Scores) -> tuple[Floats, Floats]:
    """False and true positive rates, at up to about `_ROC_POINTS` thresholds from each group."""
    thresholds = np.unique(
        np.concatenate([own.values[:: -(-len(own.values) // _ROC_POINTS)] for own in (negative, positive)])
    )[::-1]
    return np.append(0, 1 - negative.share_below(thresholds)), np.append(0, 1 - positive.share_below(thresholds))


def share_of_pairs(lead: Floats, weight: Floats) -> float:
    """The AUC from pairs of cases, in each of which the second group's case has this lead. A tie counts half."""
    return float(np.average((np.sign(np.round(lead, 9)) + 1) / 2, weights=weight))


def within_folds(fold: Floats, group: Floats, score: Floats, weight: Floats) -> float | None:
    """The AUC from the pairs that share a fold, and so a rule. None if those leave out much of the smaller group."""
    first, second = group == 0, group == 1
    folds, rank = (np.unique(values, return_inverse=True)[1] for values in (fold, score.round(9)))
    totals = np.array([np.bincount(folds[own], weight[own], folds.max() + 1) for own in (first, second)])
    if (smaller := totals[totals.sum(axis=1).argmin()]) @ totals.all(axis=0) <= _LEAST_PAIRED * smaller.sum():
        return None
    # Folds are laid end to end, and the pairs in which the second case's fold is the later one are taken off again.
    place = (folds * len(rank) + rank).astype(float)
    area = Scores(place[second], weight[second]).area_above(Scores(place[first], weight[first]))
    across = totals[1] @ (np.cumsum(totals[0]) - totals[0])
    return float(np.clip((area * totals.sum(axis=1).prod() - across) / (totals[0] @ totals[1]), 0, 1))
