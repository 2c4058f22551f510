"""Robust estimates: the minimum covariance determinant, and the adaptive cutoff that goes with it."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.inference.typicality import Reference
from ldaspec.stats.matrices import column_squares
from ldaspec.stats.moments import Accumulation, moments_of
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary

# The shares of normal rows that the first reweighting keeps, and then each later one.
_FIRST_KEPT, _KEPT = 0.975, 0.99
_MOST_REWEIGHTINGS = 10


class ExactFit(Exception):
    """The best half of the rows has no spread in these columns, so the MCD is singular."""

    def __init__(self, columns: list[int]) -> None:
        super().__init__(columns)
        self.columns = columns


@immutable
class Mcd:
    """Robust estimates, scaled as for all the rows, and how many rows of each group they rest on."""

    summary: Summary
    kept: Floats


def mcd(x: Floats, group: Ints, groups: int, origin: Floats) -> Mcd:
    """The MCD of the residuals from the group medians, reweighted, with the means of the rows that it keeps."""
    cases, columns = x.shape
    counts = np.bincount(group, minlength=groups).astype(float)
    medians = np.array([np.median(x[group == k], axis=0) if counts[k] else np.zeros(columns) for k in range(groups)])

    def centres(trimmed: Summary) -> Floats:
        return np.where(trimmed.counts[:, None] > 0, trimmed.means, medians)

    residuals = x - medians[group]
    scale = np.median(np.abs(residuals), axis=0)
    if not scale.all():
        raise ExactFit(np.flatnonzero(scale == 0).tolist())
    best_half = tightest_half(residuals / scale)
    raw, raw_covariance = _trimmed(residuals, np.zeros_like(group), best_half, 1, origin, best_half.mean())
    d2 = column_squares(raw_covariance.whiten((residuals - raw.means).T))
    # Scaled so that the median row is at the median of χ², which corrects the raw estimate in small samples.
    kept = d2 * special.chdtri(columns, 0.5) <= np.median(d2) * special.chdtri(columns, 1 - _FIRST_KEPT)
    # The best half fits itself too well, so a small sample loses good rows. Judged as new cases, they return.
    for _ in range(_MOST_REWEIGHTINGS):
        final, covariance = _trimmed(x, group, kept, groups, origin, _KEPT)
        cutoffs = Reference(final.counts, np.full(groups, final.df), columns).new_cutoffs(1 - _KEPT)
        before, kept = kept, column_squares(covariance.whiten((x - centres(final)[group]).T)) <= cutoffs[group]
        if np.count_nonzero(kept != before) <= cases // 1000:
            break
    within = covariance.root * np.sqrt(cases - np.count_nonzero(counts))
    return Mcd(Summary(counts, centres(final), (within,), (), origin), final.counts)


def tightest_half(z: Floats) -> Flags:
    """The (n + p + 1)/2 rows with the least covariance determinant, for columns with median 0 and MAD 1.

    The search is Hubert, Rousseeuw and Verdonck's (2012), less its one start that is quadratic in p. It needs no
    seed, and is about fifty times quicker than scikit-learn's random one.
    """
    size = (len(z) + z.shape[1] + 1) // 2
    best = min((_concentrated(z, start, size) for start in _starting_distances(z)), key=lambda half: half[0])[1]
    return np.bincount(best, minlength=len(z)) > 0


def _starting_distances(z: Floats) -> Iterator[Floats]:
    """Each start takes its axes from a different bounded version of the data, and its scales from their MADs."""
    lengths = np.sqrt(column_squares(z.T))
    ranks = (np.argsort(np.argsort(z, axis=0, kind="stable"), axis=0) + 0.5) / len(z)
    signs = z / np.maximum(lengths, 1e-12)[:, None]
    for bounded in (np.tanh(z / 1.4826), ranks, special.ndtri(ranks), signs, z[lengths <= np.median(lengths)]):
        centred = bounded - bounded.mean(axis=0)
        scores = np.linalg.eigh(centred.T @ centred)[1].T @ z.T
        deviations = np.abs(scores - np.median(scores, axis=1, keepdims=True))
        yield column_squares(deviations / np.maximum(np.median(deviations, axis=1, keepdims=True), 1e-12))


def _concentrated(z: Floats, d2: Floats, size: int) -> tuple[float, Ints]:
    """Refits to the nearest rows until the log determinant stops falling; such a step can never raise it."""
    least = np.inf
    while True:
        rows = np.argpartition(d2, size - 1)[:size]
        centred = z - z[rows].mean(axis=0)
        part = centred[rows]
        try:
            lower = np.linalg.cholesky(part.T @ part)
        except np.linalg.LinAlgError:
            return -np.inf, rows
        log_determinant = 2 * float(np.log(lower.diagonal()).sum())
        if log_determinant > least - 1e-6:
            return log_determinant, rows
        least, d2 = log_determinant, column_squares(np.linalg.inv(lower) @ centred.T)


def _trimmed(
    x: Floats, group: Ints, kept: Flags, groups: int, origin: Floats, share: float
) -> tuple[Summary, Covariance]:
    """Classical estimates from the central `share` of the rows, scaled to be consistent for normal data."""
    summary = Summary.of(
        moments_of(x[kept], group[kept], None, groups, Accumulation(by_group=False, precise=True)), origin
    )
    assert summary is not None
    ranked = rank(summary)
    if len(ranked.kept) < summary.columns:
        raise ExactFit(sorted([*ranked.collinear, *ranked.separating]))
    consistency = share / special.chdtr(summary.columns + 2, special.chdtri(summary.columns, 1 - share))
    return summary, Covariance(summary.within * np.sqrt(consistency / summary.df))


def adaptive_start(variables: int) -> float:
    """δ, below which the adaptive rule flags nothing."""
    return float(special.chdtri(variables, 0.025))


def adaptive_cutoff(tail: Floats, weight: Floats, cases: float, variables: int) -> float:
    """Filzmoser, Garrett and Reimann's (2005) cutoff, from the D² of at least δ. Infinite when it flags nothing."""
    order = np.argsort(tail)
    tail, weight = tail[order], weight[order]
    last_rank = cases - weight.sum() + np.cumsum(weight)
    excess = (special.chdtr(variables, tail) - (last_rank - weight + 0.5) / cases).max(initial=0)
    by_chance = 0.24 - 0.003 * variables if variables <= 10 else 0.252 - 0.0018 * variables
    if excess <= 0 or excess < by_chance / np.sqrt(cases):
        return np.inf
    place = cases - np.ceil(cases * excess)
    if place <= cases - weight.sum():
        return adaptive_start(variables)
    return float(tail[np.searchsorted(last_rank, place)])
