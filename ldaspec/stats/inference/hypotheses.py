"""Hypothesis tests on group statistics. NaN marks what is undefined."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.stats.matrices import column_squares, ratio
from ldaspec.stats.summary import Summary

_STRIP = 128


class FTest(NamedTuple):
    f: float
    df1: float
    df2: float
    p: float


def f_test(f: float, df1: float, df2: float) -> FTest:
    if df2 <= 0:
        return FTest(np.nan, df1, np.nan, np.nan)
    return FTest(f, df1, df2, float(special.fdtrc(df1, df2, max(f, 0))))


def univariate(summary: Summary) -> tuple[Floats, Floats, Floats]:
    """Wilks' lambda, F and p of each column's one-way analysis of variance."""
    within, between = column_squares(summary.within), column_squares(summary.between)
    f = ratio(between * summary.df, within * (summary.groups - 1))
    return ratio(within, within + between), f, special.fdtrc(summary.groups - 1, summary.df, f)


def rao_f(log_wilks: float, variables: float, hypothesis_df: float, error_df: float) -> FTest:
    """Rao's F for Wilks' lambda, which is exact with at most two variables or two hypothesis df."""
    df1 = variables * hypothesis_df
    spread = variables**2 + hypothesis_df**2 - 5
    power = np.sqrt((df1**2 - 4) / spread) if spread > 0 else 1.0
    df2 = (error_df - (variables - hypothesis_df + 1) / 2) * power - df1 / 2 + 1
    return f_test(float(np.expm1(min(-log_wilks / power, 700)) * df2 / df1), df1, df2)


def dimension_tests(eigenvalues: Floats, summary: Summary) -> list[list[float]]:
    """For each function and those after it: Wilks' lambda, Bartlett's χ², its df and p, and Rao's F test."""
    p, q = summary.columns, summary.groups - 1
    tests = []
    for index in range(len(eigenvalues)):
        log_wilks = -float(np.log1p(eigenvalues[index:]).sum())
        chi2 = -(summary.df - (p - q + 1) / 2) * log_wilks
        df = (p - index) * (q - index)
        rao = rao_f(log_wilks, p - index, q - index, summary.df)
        tests.append([np.exp(log_wilks), chi2, df, special.chdtrc(df, chi2), *rao])
    return tests


def manova(eigenvalues: Floats, summary: Summary) -> dict[str, list[float]]:
    """Each statistic with its F test. Roy's F is an upper bound."""
    p, q, df = summary.columns, summary.groups - 1, summary.df
    s, larger, n = min(p, q), max(p, q), (df - p - 1) / 2
    log_wilks = -float(np.log1p(eigenvalues).sum())
    pillai = float((eigenvalues / (1 + eigenvalues)).sum())
    # s − V, summed term by term so that it keeps its digits when the groups are far apart.
    remainder = s - len(eigenvalues) + float((1 / (1 + eigenvalues)).sum())
    hotelling, roy = float(eigenvalues.sum()), float(eigenvalues.max(initial=0))
    pillai_df, hotelling_df, roy_df = s * (2 * n + s + 1), 2 * (s * n + 1), df - larger + q
    return {
        "wilks": [np.exp(log_wilks), *rao_f(log_wilks, p, q, df)],
        "pillai": [pillai, *f_test(pillai / remainder * pillai_df / (p * q), p * q, pillai_df)],
        "hotelling": [hotelling, *f_test(hotelling / s * hotelling_df / (p * q), p * q, hotelling_df)],
        "roy": [roy, *f_test(roy * roy_df / larger, larger, roy_df)],
    }


def hotelling(d2: Floats, summary: Summary) -> tuple[Floats, Floats]:
    """F and p for each pair of groups."""
    p, df, counts = summary.columns, summary.df, summary.counts
    f = d2 * np.outer(counts, counts) / np.add.outer(counts, counts) * (df - p + 1) / (df * p)
    return f, special.fdtrc(p, df - p + 1, f)


def box_m(pooled_log_determinant: float, log_determinants: Floats, summary: Summary) -> dict[str, float]:
    p, q, group_df = summary.columns, summary.groups - 1, summary.counts - 1
    statistic = max(float(group_df @ (pooled_log_determinant - log_determinants)), 0.0)
    correction = ((1 / group_df).sum() - 1 / summary.df) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * q)
    chi2, df = statistic * (1 - correction), q * p * (p + 1) // 2
    return {"statistic": statistic, "chi2": chi2, "df": df, "p": special.chdtrc(df, chi2)}


def mardia(whitened: Floats, weight: Floats, finite_sample: bool) -> list[float]:
    """Skewness, its p, kurtosis and its p, of rows with mean 0 and covariance I under the divisor n.

    `finite_sample` uses Mardia's (1974) exact moments; the usual limiting ones reject too often when p² nears n.
    """
    n, p = float(weight.sum()), whitened.shape[1]
    if p**2 < len(whitened):
        third = sum(float(column_squares(whitened.T * (weight * column) @ whitened).sum()) for column in whitened.T)
    else:
        third = 0.0
        # A strip at a time stays in the cache. By symmetry, what lies right of the diagonal counts twice.
        for start in range(0, len(whitened), _STRIP):
            inner, twice = whitened[start : start + _STRIP] @ whitened[start:].T, weight[start:] * 2
            twice[:_STRIP] /= 2
            third += float(weight[start : start + _STRIP] @ (inner * inner * inner) @ twice)
    skewness, kurtosis = max(third, 0) / n**2, float(weight @ column_squares(whitened.T) ** 2) / n
    chi2, mean, variance = n * skewness / 6, p * (p + 2.0), 8 * p * (p + 2) / n
    if finite_sample or n < 20:
        chi2 *= (p + 1) * (n + 1) * (n + 3) / (n * ((n + 1) * (p + 1) - 6))
    if finite_sample:
        mean *= (n - 1) / (n + 1)
        variance *= n * (n - 3) * (n - p - 1) * (n - p + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    skewness_p = special.chdtrc(p * (p + 1) * (p + 2) / 6, chi2)
    return [skewness, skewness_p, kurtosis, 2 * special.ndtr(-abs(kurtosis - mean) / np.sqrt(variance))]
