"""Tests of the groups' means. NaN marks what is undefined."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.stats.covariance import Covariance
from ldaspec.stats.matrices import column_squares, ratio
from ldaspec.stats.summary import Summary

# Rows beyond the number of predictors that a group needs before a test can lean on its own covariance matrix.
_SPARE_ROWS = 3
# As a share of the SD within groups.
_ONLY_ROUNDING = 1e-10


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
    within, between = summary.within_squares, column_squares(summary.tested.between)
    f = ratio(between * summary.df, within * (summary.groups - 1))
    return ratio(within, within + between), f, special.fdtrc(summary.groups - 1, summary.df, f)


def rao_power(variables: float, hypothesis_df: float) -> float:
    """Rao's F is a function of this root of Wilks' lambda."""
    spread = variables**2 + hypothesis_df**2 - 5
    return float(np.sqrt(((variables * hypothesis_df) ** 2 - 4) / spread)) if spread > 0 else 1.0


def rao_f(log_wilks: float, variables: float, hypothesis_df: float, error_df: float) -> FTest:
    """Rao's F for Wilks' lambda, which is exact with at most two variables or two hypothesis df."""
    df1, power = variables * hypothesis_df, rao_power(variables, hypothesis_df)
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
    p, df, errors = summary.columns, summary.df, summary.mean_covariances()
    of_gaps = np.add.outer(errors.diagonal(), errors.diagonal()) - 2 * errors + np.eye(len(errors))
    f = d2 / of_gaps * (df - p + 1) / (df * p)
    return f, special.fdtrc(p, df - p + 1, f)


def parallel_slopes(summary: Summary, covariates: Summary) -> tuple[float, FTest]:
    """Wilks' lambda and Rao's F, for whether the groups share the slopes by which these columns were adjusted."""
    bases = (np.linalg.qr(root)[0] for root in covariates.within_groups)
    separate = np.concatenate(
        [root - basis @ (basis.T @ root) for root, basis in zip(summary.within_groups, bases, strict=True)]
    )
    hypothesis_df = (summary.groups - 1) * covariates.columns
    left = np.linalg.svd(Covariance(summary.within).whiten(separate.T), compute_uv=False)
    if (error_df := summary.df - hypothesis_df) < summary.columns or left.min() < _ONLY_ROUNDING:
        return np.nan, f_test(np.nan, hypothesis_df, 0)
    log_wilks = min(2 * float(np.log(left).sum()), 0.0)
    return float(np.exp(log_wilks)), rao_f(log_wilks, summary.columns, hypothesis_df, error_df)


def wilks_under_unequal_spread(summary: Summary) -> FTest:
    """Zhang and Xiao's (2012) test of equal means, which for two groups is Krishnamoorthy and Yu's (2004).

    B is set against its expectation Ω = Σ(1 − n_k/n)·S_k, and each is taken for the Wishart matrix of its variance.
    Where a group is too small to give its own S_k, each S_k is the pooled matrix times a factor.
    """
    p, counts = summary.columns, summary.counts
    # Any covariates take their df from the groups in proportion.
    df, root_shares = (counts - 1) * (summary.df / (summary.cases - summary.groups)), np.sqrt(counts / summary.cases)
    contrasts = np.eye(len(counts)) - np.outer(root_shares, root_shares)
    weights = contrasts.diagonal()
    if counts.min() >= p + _SPARE_ROWS:
        roots = [root / np.sqrt(own) for root, own in zip(summary.within_groups, df, strict=True)]
        expected = Covariance(np.concatenate([root * np.sqrt(w) for root, w in zip(roots, weights, strict=True)]))
        relative = np.array([(white := expected.whiten(root.T)) @ white.T for root in roots]).reshape(len(counts), -1)
        traces = relative[:, :: p + 1].sum(axis=1)
        variances = (np.outer(traces, traces) + relative @ relative.T) / (p * (p + 1))
        error_df, doubt = 1 / (weights**2 / df @ variances.diagonal()), 0.0
    else:
        squares = np.array([column_squares(root / summary.pooled_sd).mean() for root in summary.within_groups])
        factors = np.where(df > 0, squares / np.maximum(df, 1e-9), 1)
        expected = Covariance(summary.within * np.sqrt(weights @ factors / summary.df))
        traces = factors / (weights @ factors)
        variances, error_df = np.outer(traces, traces), (df @ factors) ** 2 / (df @ factors**2)
        # A factor rests on p·(n_k − 1) squares, which takes its part of the F's denominator df.
        doubt = float(np.nansum(ratio((weights * traces) ** 2, df * p)))
    # Two groups have exactly 1 df. With two predictors, the least rounding of that would change Rao's power.
    hypothesis_df, error_df = round(1 / float((contrasts**2 * variances).sum()), 10), max(float(error_df), p)
    eigenvalues = (
        np.linalg.svd(expected.whiten(summary.tested.between.T), compute_uv=False) ** 2 * hypothesis_df / error_df
    )
    test = rao_f(-float(np.log1p(eigenvalues).sum()), p, hypothesis_df, error_df)
    return f_test(test.f, test.df1, 1 / (1 / test.df2 + doubt))
