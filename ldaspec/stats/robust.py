"""Robust estimates: the minimum covariance determinant, and the adaptive cutoff that goes with it."""

import warnings

import numpy as np
from scipy import special

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.matrices import column_squares
from ldaspec.stats.moments import Detail, moments_of
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary

_REWEIGHTING = 0.975


class ExactFit(Exception):
    """The best half of the rows has no spread in these columns, so the MCD is singular."""

    def __init__(self, columns: list[int]) -> None:
        super().__init__(columns)
        self.columns = columns


def mcd(x: Floats, group: Ints, groups: int, origin: Floats, seed: int) -> Summary:
    """The reweighted MCD of the residuals from the group medians, and each group's mean over the rows that it keeps."""
    from sklearn.covariance import fast_mcd

    cases, columns = x.shape
    counts = np.bincount(group, minlength=groups).astype(float)
    medians = np.array([np.median(x[group == k], axis=0) if counts[k] else np.zeros(columns) for k in range(groups)])
    residuals = x - medians[group]
    scale = np.median(np.abs(residuals), axis=0)
    if not scale.all():
        raise ExactFit(np.flatnonzero(scale == 0).tolist())
    with warnings.catch_warnings(action="ignore"):
        try:
            best_half = fast_mcd(residuals / scale, random_state=np.random.RandomState(seed % 2**32))[2]
        except ValueError as error:
            raise ExactFit(list(range(columns))) from error
    raw, raw_covariance = _trimmed(residuals, np.zeros_like(group), best_half, 1, origin, best_half.mean())
    d2 = column_squares(raw_covariance.whiten((residuals - raw.means).T))
    # Scaled so that the median row is at the median of χ², which corrects the raw estimate in small samples.
    kept = d2 * special.chdtri(columns, 0.5) <= np.median(d2) * special.chdtri(columns, 1 - _REWEIGHTING)
    final, covariance = _trimmed(x, group, kept, groups, origin, _REWEIGHTING)
    means = np.where(final.counts[:, None] > 0, final.means, medians)
    return Summary(counts, means, covariance.root * np.sqrt(cases - np.count_nonzero(counts)), (), origin)


def _trimmed(
    x: Floats, group: Ints, kept: Flags, groups: int, origin: Floats, share: float
) -> tuple[Summary, Covariance]:
    """Classical estimates from the central `share` of the rows, scaled to be consistent for normal data."""
    summary = Summary.of(moments_of(x[kept], group[kept], None, groups, Detail(False, True)), origin)
    assert summary is not None
    found = rank(summary)
    if len(found.kept) < summary.columns:
        raise ExactFit(sorted([*found.collinear, *found.separating]))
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
