"""Measures of a classification, from counts. A confusion table may have extra rows, for labels with no column."""

from __future__ import annotations

import numpy as np
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.stats.matrices import ratio

_ROC_POINTS = 300
_Z = 1.959963984540054  # the 97.5% point of the normal distribution


def wilson(share: float, cases: float) -> tuple[float, float]:
    """The 95% score interval."""
    pull = _Z**2 / cases
    half_width = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (share + pull / 2 - half_width) / (1 + pull), (share + pull / 2 + half_width) / (1 + pull)
    return float(low) if share > 0 else 0.0, float(high) if share < 1 else 1.0


def _clustered_variance(totals: Floats, sizes: Floats) -> float:
    """Of the ratio Σ totals / Σ sizes, with the subjects as the independent units."""
    deviations = totals - sizes * totals.sum() / sizes.sum()
    return float(len(sizes) / (len(sizes) - 1) * (deviations @ deviations) / sizes.sum() ** 2)


def effective_cases(correct: Floats, sizes: Floats) -> float:
    """The number of independent cases that the subjects are worth (Korn and Graubard, 1998)."""
    correct, sizes = correct[sizes > 0], sizes[sizes > 0]
    share = correct.sum() / sizes.sum()
    if len(sizes) < 2 or not 0 < share < 1:
        return float(len(sizes))
    variance = max(_clustered_variance(correct, sizes), share * (1 - share) / sizes.sum())
    return float(share * (1 - share) / variance * (_Z / special.stdtrit(len(sizes) - 1, 0.975)) ** 2)


def by_group(confusion: Floats) -> Floats:
    """For each actual group: n, correct, sensitivity, specificity and precision."""
    extra = (0, len(confusion) - confusion.shape[1])
    actual, predicted = confusion.sum(axis=1), np.pad(confusion.sum(axis=0), extra)
    correct, others = np.pad(confusion.diagonal(), extra), confusion.sum() - actual
    specificity = ratio(others - (predicted - correct), others)
    return np.column_stack([actual, correct, ratio(correct, actual), specificity, ratio(correct, predicted)])


def chance_agreement(confusion: Floats) -> float:
    return float(confusion.sum(axis=1)[: confusion.shape[1]] @ confusion.sum(axis=0) / confusion.sum() ** 2)


def expected_loss(confusion: Floats, priors: Floats, costs: Floats) -> float:
    """The mean cost under the priors of the groups that occur. A label with no prior costs 1, at its own share."""
    known = confusion[: len(priors)]
    present = known.sum(axis=1) > 0
    if not present.any():
        return 1.0
    losses = (known * costs)[present].sum(axis=1) / known[present].sum(axis=1)
    known_share = known.sum() / confusion.sum()
    return float(known_share * np.average(losses, weights=priors[present]) + (1 - known_share))


def mcnemar(only_first: float, only_second: float) -> float:
    """The exact two-sided p-value, from the cases that just one of two methods gets right."""
    fewer, more = sorted([only_first, only_second])
    return min(1.0, 2 * float(special.betainc(more, fewer + 1, 0.5))) if more else 1.0


def paired_by_subject(differences: Floats, sizes: Floats) -> float:
    """The two-sided p-value of a t-test on the subjects' differences in correct cases."""
    differences, sizes = differences[sizes > 0], sizes[sizes > 0]
    if len(sizes) < 2 or not differences.any():
        return 1.0
    variance = _clustered_variance(differences, sizes)
    # No test on so many subjects can beat the sign test's smallest p-value.
    least = 2.0 ** (1 - int(np.count_nonzero(differences)))
    if not variance:
        return least
    t = abs(differences.sum() / sizes.sum()) / np.sqrt(variance)
    return max(2 * float(special.stdtr(len(sizes) - 1, -t)), least)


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
