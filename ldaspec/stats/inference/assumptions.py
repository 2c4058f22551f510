"""Box's test of equal covariance matrices, and Mardia's tests of normality."""

from __future__ import annotations

import numpy as np
from scipy import special

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import column_squares, triangular

_STRIP = 128


@immutable
class BoxM:
    """Box's statistic, for groups whose covariance matrices have these degrees of freedom."""

    statistic: float
    group_df: Floats
    variables: int

    @staticmethod
    def of(scatter_roots: list[Floats], group_df: Floats) -> BoxM:
        def log_determinant(root: Floats, df: float) -> float:
            return 2 * float(np.log(np.abs(triangular(root).diagonal()) / np.sqrt(df)).sum())

        own = np.array(list(map(log_determinant, scatter_roots, group_df)))
        pooled = log_determinant(np.concatenate(scatter_roots), group_df.sum())
        return BoxM(max(float(group_df @ (pooled - own)), 0.0), group_df, scatter_roots[0].shape[1])

    def textbook(self) -> dict[str, float]:
        """Box's χ² approximation, which rejects too often unless the groups are large and normal."""
        p, q = self.variables, len(self.group_df) - 1
        correction = ((1 / self.group_df).sum() - 1 / self.group_df.sum()) * (2 * p**2 + 3 * p - 1) / (6 * (p + 1) * q)
        chi2, df = self.statistic * (1 - correction), q * p * (p + 1) // 2
        return {"statistic": self.statistic, "chi2": chi2, "df": df, "p": special.chdtrc(df, chi2)}

    def p(self, kurtosis: float = 0.0) -> float:
        """From the scaled χ² that has M's exact mean and variance in normal groups.

        With a kurtosis κ, of M's p(p + 1)/2 parts the one for size grows by 1 + κ + pκ/2, and those for shape by
        1 + κ (Muirhead and Waternaux, 1980).
        """
        p, df = self.variables, np.append(self.group_df, self.group_df.sum())
        halves, signs = (df[:, None] - np.arange(p)) / 2, np.append(np.ones(len(self.group_df)), -1)
        mean = -signs @ (df * (special.digamma(halves) - np.log(df / 2)[:, None]).sum(axis=1))
        variance = signs @ (df**2 * special.zeta(2, halves).sum(axis=1))
        growth, parts = 1 + kurtosis * np.array([1 + p / 2, 1]), np.array([1, p * (p + 1) / 2 - 1])
        mean, variance = mean * np.average(growth, weights=parts), variance * np.average(growth**2, weights=parts)
        return float(special.chdtrc(2 * mean**2 / variance, 2 * mean / variance * self.statistic))


def excess_kurtosis(d2: Floats, weight: Floats, variables: int, df: float) -> float:
    """κ, which is 0 for normal data and no less here, from rows' D² under a matrix with so many df."""
    normal = (variables + 2) / variables * df / (df + 2)
    return max(float(np.average(d2**2, weights=weight) / np.average(d2, weights=weight) ** 2 / normal - 1), 0.0)


@immutable
class Mardia:
    """Mardia's skewness and kurtosis of so many cases."""

    skewness: float
    kurtosis: float
    cases: float
    variables: int

    @staticmethod
    def of(whitened: Floats, weight: Floats) -> Mardia:
        """The rows have mean 0, and covariance I under the divisor n."""
        n, p = float(weight.sum()), whitened.shape[1]
        third = 0.0
        if p**2 < len(whitened):
            columns = np.ascontiguousarray(whitened.T)
            # The third moments whose lowest index is `first`. One of its places among the three stands for all.
            for first in range(p):
                squares = (columns[first:] * (weight * columns[first]) @ columns[first:].T) ** 2
                third += float(squares[0, 0] + 3 * squares[:, 1:].sum())
        else:
            # A strip at a time stays in the cache. By symmetry, what lies right of the diagonal counts twice.
            for start in range(0, len(whitened), _STRIP):
                inner, twice = whitened[start : start + _STRIP] @ whitened[start:].T, weight[start:] * 2
                twice[:_STRIP] /= 2
                inner *= inner * inner
                third += float(weight[start : start + _STRIP] @ inner @ twice)
        return Mardia(max(third, 0) / n**2, float(weight @ column_squares(whitened.T) ** 2) / n, n, p)

    def p_values(self, exact_moments: bool) -> tuple[float, float]:
        """By Mardia's (1974) exact moments, or by the usual limiting ones, which reject too often as p² nears n."""
        n, p = self.cases, self.variables
        chi2, mean, variance = n * self.skewness / 6, p * (p + 2.0), 8 * p * (p + 2) / n
        if exact_moments or n < 20:
            chi2 *= (p + 1) * (n + 1) * (n + 3) / (n * ((n + 1) * (p + 1) - 6))
        if exact_moments:
            mean *= (n - 1) / (n + 1)
            variance *= n * (n - 3) * (n - p - 1) * (n - p + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
        z = abs(self.kurtosis - mean) / np.sqrt(variance) if variance > 0 else 0.0
        return float(special.chdtrc(p * (p + 1) * (p + 2) / 6, chi2)), float(2 * special.ndtr(-z))


def holm(p_values: Floats) -> Floats:
    """Holm's (1979) adjustment of every one of them."""
    order, adjusted = np.argsort(p_values, axis=None), np.empty(p_values.shape)
    adjusted.put(order, np.maximum.accumulate(p_values.take(order) * np.arange(len(order), 0, -1)))
    return np.minimum(adjusted, 1)
