"""Effect sizes, and their 95% limits from the noncentral F. NaN marks what is undefined."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.stats.inference.hypotheses import rao_power
from ldaspec.stats.matrices import ratio
from ldaspec.stats.rank import tolerances
from ldaspec.stats.summary import Summary

_TAIL = 0.025
# SciPy searches for a noncentrality up to 10,000.
_LARGEST_SEARCHED = 5_000


def noncentrality_limits(f: ArrayLike, df1: float, df2: float) -> Floats:
    """The lower limits and the upper ones: those that put each F at the edge of either tail, or else 0."""
    statistics, below = np.broadcast_arrays(np.atleast_1d(np.asarray(f, float)), [[1 - _TAIL], [_TAIL]])
    defined = np.isfinite(statistics) & (df2 > 0)
    limits = np.where(defined, 0.0, np.nan)
    above_0 = defined & (special.fdtr(df1, df2, statistics) > below)
    statistics, below = statistics[above_0], below[above_0]
    sought = special.ncfdtrinc(df1, df2, below, statistics)
    if (large := ~(sought < _LARGEST_SEARCHED)).any():
        sought[large] = _by_patnaik(statistics[large], df1, df2, below[large])
    limits[above_0] = sought
    return limits


def _by_patnaik(f: Floats, df1: float, df2: float, below: Floats) -> Floats:
    """A noncentral F is nearly (df₁ + λ)/df₁ times a central one on (df₁ + λ)²/(df₁ + 2λ) df (Patnaik, 1949)."""
    noncentrality = f * df1
    for _ in range(4):  # each round gains over a digit
        degrees = (df1 + noncentrality) * ((df1 + noncentrality) / (df1 + 2 * noncentrality))
        noncentrality = f * df1 / special.fdtri(degrees, df2, below) - df1
    return noncentrality


def variance_explained(f: Floats, df1: float, df2: float) -> tuple[Floats, Floats]:
    """η² and Hays's ω², which is negative where F is below 1. With other terms in the model, they are partial."""
    return ratio(df1 * f, df1 * f + df2), ratio(df1 * (f - 1), df1 * f + df2 + 1)


def eta2_limits(f: ArrayLike, df1: float, df2: float) -> Floats:
    """Of one variable's η² = λ/(λ + df₁ + df₂ + 1), as in Steiger (2004)."""
    limits = noncentrality_limits(f, df1, df2)
    return limits / (limits + df1 + df2 + 1)


def multivariate_eta2(eigenvalues: Floats, variables: int, hypothesis_df: int) -> list[float]:
    """Of Wilks' lambda, Pillai's trace, the Hotelling–Lawley trace and Roy's root."""
    s, roy = min(variables, hypothesis_df), eigenvalues.max(initial=0)
    wilks, pillai = -np.expm1(-np.log1p(eigenvalues).sum() / s), (eigenvalues / (1 + eigenvalues)).sum() / s
    return [wilks, pillai, eigenvalues.sum() / (eigenvalues.sum() + s), roy / (1 + roy)]


def wilks_eta2_limits(f: float, df2: float, variables: int, hypothesis_df: int, error_df: float) -> Floats:
    """Of 1 − Λ^(1/s), from Rao's F. With s = 1 they are exact.

    Otherwise that F is taken to have the noncentrality n·t·(Λ^(−1/t) − 1) of O'Brien and Shieh, where t is Rao's power.
    """
    power = rao_power(variables, hypothesis_df)
    limits = noncentrality_limits(f, variables * hypothesis_df, df2)[:, 0]
    minus_log_wilks = power * np.log1p(limits / ((error_df + hypothesis_df + 1) * power))
    return -np.expm1(-minus_log_wilks / min(variables, hypothesis_df))


def d2_limits(f: Floats, summary: Summary, d2: Floats) -> Floats:
    """Of the pairs of groups that have these values of Hotelling's F and of D² (Reiser, 2001)."""
    df1, df2 = summary.columns, summary.df - summary.columns + 1
    limits = noncentrality_limits(f, df1, df2)
    # T² is D² times the pair's n₁n₂/(n₁ + n₂), and λ is the true distance times the same.
    return np.where(limits == 0, 0, limits * ratio(d2, f * df1 * summary.df / df2))


def f_to_remove(summary: Summary) -> Floats:
    """Each column's test of equal means, given all the others. The columns have full rank."""
    # The squares that the other columns leave unexplained.
    within, total = (tolerances(part) * part.within_squares for part in (summary, summary.tested.as_one_group()))
    return np.maximum(total / within - 1, 0) * (summary.df - summary.columns + 1) / (summary.groups - 1)
