"""The ROC curve, the area under it with its interval, and cumulative gains."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.inference.accuracy import score_interval

_ROC_POINTS = 300
_LEAST_PAIRED = 0.8
# The discordant pairs for each case of the larger group, below which DeLong's own interval is too short.
_FEW_OUT_OF_ORDER = 5
# What rounding leaves where all the scores tie.
_NO_SPREAD = 1e-20


class Scores:
    """The scores of one group's cases, in order. Without weights, a share of them is just a count over their number."""

    def __init__(self, values: Floats, weight: Floats | None) -> None:
        self.values, self._shares, self._below = np.sort(values), None, None
        if weight is not None:
            self._shares = weight[np.argsort(values)] / weight.sum()
            self._below = np.minimum(np.concatenate([[0], np.cumsum(self._shares)[:-1], [1]]), 1)

    def _share_before(self, places: Ints) -> Floats:
        return places / len(self.values) if self._below is None else self._below[places]

    def _mean_square(self, deviations: Floats) -> float:
        if self._shares is None:
            return float(deviations @ deviations) / len(deviations)
        return float(self._shares @ deviations**2)

    def share_below(self, points: Floats, side: Literal["left", "right"] = "left") -> Floats:
        """On the `right`, with the scores that equal a point."""
        return self._share_before(np.searchsorted(self.values, points, side))

    def area_above(self, other: Scores) -> Area:
        """The chance that a case of this group outscores one of the other, with a tie counting half: the AUC."""
        places = np.searchsorted(other.values, self.values)
        tied = np.flatnonzero(other.values.take(places, mode="clip") == self.values)
        past_ties, beaten = np.searchsorted(other.values, self.values[tied], "right"), other._share_before(places)
        beaten[tied] = (beaten[tied] + other._share_before(past_ties)) / 2
        area = float(np.average(beaten, weights=self._shares))
        beaten -= area
        # The same places give the share of this group under each of the other's cases, with no second search.
        unit = 1 / len(places) if self._shares is None else 1.0
        steps = np.bincount(places, self._shares, len(other.values) + 1) * unit
        halves = unit / 2 if self._shares is None else self._shares[tied] / 2
        np.subtract.at(steps, places[tied], halves)
        np.add.at(steps, past_ties, halves)
        steps[0] -= 1 - area
        return Area(area, np.array([other._mean_square(np.cumsum(steps, out=steps)[:-1]), self._mean_square(beaten)]))


@immutable
class Area:
    """An AUC. `spreads` has each group's variance of its cases' placements among the other's (DeLong et al., 1988)."""

    value: float
    spreads: Floats

    def interval(self, auc: float, sizes: Floats, inflation: Callable[[float], float]) -> tuple[float, float]:
        """DeLong's, about `auc`, with its variance multiplied by the `inflation` for each true value.

        Near 0 or 1 that variance rests on a few cases, and the interval would be too short. It then grows towards
        0.5, as in Wilson's interval; and with next to no case out of order, Newcombe's (2006) variance is its floor.
        """
        fewer, more = sorted(sizes.tolist())
        delong, out_of_order = float((self.spreads / (sizes - 1)).sum()), min(auc, 1 - auc) * fewer

        def variance(true: float) -> float:
            if out_of_order >= 1 and self.spreads.sum() > _NO_SPREAD:
                return delong * (1 if out_of_order >= _FEW_OUT_OF_ORDER else true * (1 - true) / (auc * (1 - auc)))
            shape = (1 - true) / (2 - true) + true / (1 + true)
            return max(delong, true * (1 - true) * (1 + ((fewer + more) / 2 - 1) * shape) / (fewer * more))

        return score_interval(auc, auc, lambda true: variance(true) * inflation(true))


def captured(first: Scores, second: Scores, sizes: Floats, shares: Floats) -> Floats:
    """Groups × shares: how much of each group is in that share of all the cases with the highest scores.

    Cases that tie at the edge are taken in proportion.
    """
    groups, mix = (first, second), sizes / sizes.sum()

    def above(points: Floats, side: Literal["left", "right"]) -> Floats:
        return 1 - np.array([group.share_below(points, side) for group in groups])

    def highest_cut(values: Floats) -> Floats:
        """Of these scores, the highest from which there are enough cases; by bisection, for all the shares at once."""
        low, high = np.full(len(shares), -1), np.full(len(shares), len(values))
        for _ in range(len(values).bit_length()):
            middle = (low + high) // 2
            enough = mix @ above(values[middle], "left") >= shares - 1e-12
            low, high = np.where(enough, middle, low), np.where(enough, high, middle)
        return np.where(low < 0, -np.inf, values[low])

    cuts = np.maximum(highest_cut(first.values), highest_cut(second.values))
    beyond, with_ties = above(cuts, "right"), above(cuts, "left")
    taken = np.clip((shares - mix @ beyond) / (mix @ (with_ties - beyond)), 0, 1)
    return beyond + taken * (with_ties - beyond)


def roc(negative: Scores, positive: Scores) -> tuple[Floats, Floats]:
    """False and true positive rates, at up to about `_ROC_POINTS` thresholds from each group."""
    thresholds = np.unique(
        np.concatenate([group.values[:: -(-len(group.values) // _ROC_POINTS)] for group in (negative, positive)])
    )[::-1]
    return np.append(0, 1 - negative.share_below(thresholds)), np.append(0, 1 - positive.share_below(thresholds))


def share_of_pairs(lead: Floats, weight: Floats) -> float:
    """The AUC from pairs of cases, in each of which the second group's case has this lead. A tie counts half."""
    return float(np.average((np.sign(np.round(lead, 9)) + 1) / 2, weights=weight))


def within_folds(fold: Floats, group: Floats, score: Floats, weight: Floats) -> float | None:
    """The AUC from the pairs that share a fold, and so a rule. None if those leave out much of the smaller group."""
    first, second = group == 0, group == 1
    folds, rank = (np.unique(values, return_inverse=True)[1] for values in (fold, score.round(9)))
    totals = np.array([np.bincount(folds[members], weight[members], folds.max() + 1) for members in (first, second)])
    if (smaller := totals[totals.sum(axis=1).argmin()]) @ totals.all(axis=0) <= _LEAST_PAIRED * smaller.sum():
        return None
    # Folds are laid end to end, and the pairs in which the second case's fold is the later one are taken off again.
    place = (folds * len(rank) + rank).astype(float)
    area = Scores(place[second], weight[second]).area_above(Scores(place[first], weight[first])).value
    across = totals[1] @ (np.cumsum(totals[0]) - totals[0])
    return float(np.clip((area * totals.sum(axis=1).prod() - across) / (totals[0] @ totals[1]), 0, 1))
