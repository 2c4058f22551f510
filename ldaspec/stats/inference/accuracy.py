"""Measures of a classification, from counts. A confusion table may have extra rows, for labels with no column."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.stats.matrices import ratio

_Z = 1.959963984540054  # the 97.5% point of the normal distribution
# Each held-out case helps to fit the rule that judges the others. Where the predictors tell nothing, the covariance
# of two such results adds this much to the variance of their mean: it is the squared correlation of z with its sign.
SHARED_TRAINING = 2 / np.pi


def by_group(confusion: Floats) -> Floats:
    """For each actual group: n, correct, sensitivity, specificity and precision."""
    extra = (0, len(confusion) - confusion.shape[1])
    actual, predicted = confusion.sum(axis=1), np.pad(confusion.sum(axis=0), extra)
    correct, others = np.pad(confusion.diagonal(), extra), confusion.sum() - actual
    specificity = ratio(others - (predicted - correct), others)
    return np.column_stack([actual, correct, ratio(correct, actual), specificity, ratio(correct, predicted)])


def chance_agreement(confusion: Floats, shares: Floats | None = None) -> float:
    """As in Cohen's κ; given `shares`, were the actual groups in those."""
    if shares is not None:
        confusion = confusion * np.nan_to_num(ratio(shares, confusion.sum(axis=1)))[:, None]
    return float(confusion.sum(axis=1)[: confusion.shape[1]] @ confusion.sum(axis=0) / confusion.sum() ** 2)


def shares_under(confusion: Floats, priors: Floats) -> Floats:
    """Each label's share under the priors of the groups that occur. One with no prior keeps its share of the cases."""
    shares = confusion.sum(axis=1) / confusion.sum()
    if (known := shares[: len(priors)]).any():
        priors = np.maximum(priors, np.finfo(float).tiny) * (known > 0)
        known[:] = priors / priors.sum() * known.sum()
    return shares


def expected_loss(confusion: Floats, priors: Floats, costs: Floats) -> float:
    """The mean cost with the labels in those shares. A label with no prior costs 1."""
    costs = np.pad(costs, ((0, len(confusion) - len(costs)), (0, 0)), constant_values=1)
    return float(
        np.nansum(shares_under(confusion, priors) * ratio((confusion * costs).sum(axis=1), confusion.sum(axis=1)))
    )


def bisected(inside: Callable[[float], bool], start: float, end: float) -> float:
    """The point between the two where a condition that holds at `start` stops holding."""
    for _ in range(44):
        middle = (start + end) / 2
        start, end = (middle, end) if inside(middle) else (start, middle)
    return end


def score_interval(least: float, most: float, variance: Callable[[float], float]) -> tuple[float, float]:
    """The true shares within 1.96 SDs of a share that lies between these. The binomial variance makes it Wilson's."""

    def limit(share: float, end: float) -> float:
        return bisected(lambda true: (share - true) ** 2 <= _Z**2 * variance(true), min(max(share, 0), 1), end)

    return limit(least, 0.0), limit(most, 1.0)


def wilson(shares: Floats, cases: Floats) -> Floats:
    """The lower and the upper 95% limits of these shares."""
    reach = _Z * np.sqrt(cases * shares * (1 - shares) + _Z**2 / 4)
    return np.clip((cases * shares + _Z**2 / 2 + np.outer([-1, 1], reach)) / (cases + _Z**2), 0, 1)


def price_bonett(correct: Floats, sizes: Floats, priors: Floats) -> tuple[float, float]:
    """The centre and variance of Price and Bonett's (2004) interval for Σ prior × sensitivity."""
    padded = sizes + 4 / len(sizes)
    shares = (correct + 2 / len(sizes)) / padded
    return float(priors @ shares), float(priors**2 @ (shares * (1 - shares) / padded))


def after_search(candidates: int, folds: int) -> float:
    """How many times `SHARED_TRAINING` a rule has that keeps the best few of so many predictors.

    Noise that looks best in the whole sample is chosen again in most folds, the more surely the less each leaves out.
    The constants were fitted to simulations of 2 to 600 predictors, from three folds to leave-one-out.
    """
    return 1 + 0.8 * max(1 - 4 / max(folds, 1), 0) * float(np.log(max(candidates, 1)))


def inflation(true: float, held_out: float, apparent: float, chance: float, most: float = SHARED_TRAINING) -> float:
    """Of the variance of a cross-validated accuracy, were this the true one.

    A rule that is all noise has the whole of `most`. Any other has the share of its gain over chance on
    its own training rows that is only optimism.
    """
    optimism = max(apparent - min(true, held_out), 0)
    return 1 + most * (1 if true <= chance else optimism / (optimism + true - chance))


def _clustered_variance(totals: Floats, sizes: Floats) -> float:
    """Of the ratio Σ totals / Σ sizes, with the clusters as the independent units."""
    deviations = totals - sizes * totals.sum() / sizes.sum()
    return float(len(sizes) / (len(sizes) - 1) * (deviations @ deviations) / sizes.sum() ** 2)


def design_effect(correct: Floats, sizes: Floats) -> tuple[float, float]:
    """How many times the binomial variance an accuracy has over these clusters, and the df of that estimate."""
    correct, sizes = correct[sizes > 0], sizes[sizes > 0]
    share = correct.sum() / sizes.sum()
    if len(sizes) < 2 or not 0 < share < 1:
        return float(sizes.mean()), np.inf
    return max(_clustered_variance(correct, sizes) * sizes.sum() / (share * (1 - share)), 1.0), len(sizes) - 1


def weighting_effect(confusion: Floats, squared_weights: Floats) -> float:
    """The same for sampling weights, from their squares over the wrong and the right cases. It is at least Kish's."""
    cases, (wrong, right) = confusion.sum(), squared_weights.sum(axis=0)
    share = confusion.trace() / cases
    linearized = (wrong * share / (1 - share) + right * (1 - share) / share) if 0 < share < 1 and wrong else 0
    return float(max(linearized, wrong + right) / cases)


def weighting_effect_on_kappa(sizes: Floats, design_effects: Floats) -> float:
    """A group's part in the variance of κ under independence is about its share s times (1 − s)²."""
    shares = sizes / sizes.sum()
    return float(np.average(design_effects, weights=shares * (1 - shares) ** 2))


def for_few_clusters(effect: float, df: float) -> float:
    """A design effect that also allows for its own error, as Korn and Graubard's (1998) does."""
    return effect * (float(special.stdtrit(df, 0.975)) / _Z) ** 2 if df < np.inf else effect


def agreement_z(confusion: Floats, shared_training: float) -> float:
    """Cohen's κ over its standard error under independence (Fleiss, Cohen and Everitt, 1969).

    `shared_training` is how many times the allowance for it applies.
    """
    cases, groups = confusion.sum(), confusion.shape[1]
    actual, predicted = confusion.sum(axis=1)[:groups] / cases, confusion.sum(axis=0) / cases
    chance, inflated = actual @ predicted, SHARED_TRAINING
    if (variance := (chance + chance**2 - actual * predicted @ (actual + predicted)) / cases) < 1e-15 / cases:
        return -np.inf
    z = (confusion.trace() / cases - chance) / np.sqrt(variance)
    if confusion.shape == (2, 2):
        # Where a cell's expectation is tiny, the root of the deviance is the nearer to normal.
        deviance = 2 * special.xlogy(confusion, confusion / np.outer(actual, predicted) / cases).sum()
        z = min(z, np.sqrt(max(deviance, 0)))
        # The squared correlation of z with passing this rule's own threshold.
        inflated = np.exp(-(special.ndtri(predicted[0]) ** 2)) / (2 * np.pi * predicted.prod())
    return float(z / np.sqrt(1 + inflated * shared_training))


def mcnemar(only_first: float, only_second: float) -> float:
    """The exact two-sided p-value, from the cases that just one of two methods gets right."""
    fewer, more = sorted([only_first, only_second])
    return min(1.0, 2 * float(special.betainc(more, fewer + 1, 0.5))) if more else 1.0


def weighted_mcnemar(only_first: Floats, only_second: Floats, weights: Floats, effect: float) -> float:
    """The same for cases with these weights, by group, as the exact test on the number of cases that they are worth."""
    squares = weights**2 @ (only_first + only_second) * effect
    worth = weights @ (only_first + only_second) / squares if squares else 0
    return mcnemar(float(worth * weights @ only_first), float(worth * weights @ only_second))


def paired_by_cluster(differences: Floats, sizes: Floats, effect: float = 1.0) -> float:
    """The two-sided p-value of a t-test on the clusters' differences in correct cases, with `effect` × the variance."""
    differences, sizes = differences[sizes > 0], sizes[sizes > 0]
    if len(sizes) < 2 or not differences.any():
        return 1.0
    variance = _clustered_variance(differences, sizes) * effect
    # No test on so many clusters can beat the sign test's smallest p-value.
    least = 2.0 ** (1 - int(np.count_nonzero(differences)))
    if not variance:
        return least
    t = abs(differences.sum() / sizes.sum()) / np.sqrt(variance)
    return max(2 * float(special.stdtr(len(sizes) - 1, -t)), least)
