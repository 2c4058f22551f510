"""Many Gaussian rules for the price of one, to tune among. Each gives log-likelihoods as rules × groups × cases."""

from collections.abc import Iterator

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import column_squares, triangular, upper_inverse
from ldaspec.stats.summary import Summary

# A column that keeps less than this share of its overall SD within groups, given the earlier ones, is of no use. The
# margin is wide, since the full fit has to be able to use as many.
_LEAST_SPREAD = 1e-4


def _roots(summary: Summary, pooling: float) -> Iterator[tuple[Ints, Floats]]:
    """Of each covariance matrix, with the groups that have it."""
    groups = np.flatnonzero(summary.counts)
    shared = groups if pooling == 1 else groups[summary.counts[groups] < 2]
    if len(shared):
        yield shared, summary.within / np.sqrt(summary.df)
    for group in np.setdiff1d(groups, shared):
        yield np.array([group]), summary.blended(group, pooling)


def by_leading_columns(summary: Summary, pooling: float, sizes: Ints, x: Floats) -> Floats:
    """For the rules on the first so many columns. A triangular root's corner is the root of the matrix's corner."""
    log_likelihood = np.full((len(sizes), len(summary.counts), len(x)), -np.inf)
    for groups, root in _roots(summary, pooling):
        root = triangular(root)
        spreads = np.abs(root.diagonal())
        usable = int(np.cumprod(spreads > _LEAST_SPREAD * summary.total_sd[: len(spreads)]).sum())
        inverse, fitted = upper_inverse(root[:usable, :usable]), sizes <= usable
        log_likelihood[~fitted] = np.nan
        rows, means = (((points - summary.mean)[:, :usable] @ inverse).T for points in (x, summary.means[groups]))
        for group, mean in zip(groups, means.T, strict=True):
            terms = (rows - mean[:, None]) ** 2 / 2 + np.log(spreads[:usable, None])
            log_likelihood[fitted, group] = -np.cumsum(terms, axis=0)[sizes[fitted] - 1]
    return log_likelihood


def by_shrinkage(summary: Summary, pooling: float, shrinkages: Floats, x: Floats) -> Floats:
    """Shrinking a correlation matrix leaves its eigenvectors as they are, and moves each eigenvalue towards 1."""
    log_likelihood = np.full((len(shrinkages), len(summary.counts), len(x)), -np.inf)
    shrinkage, least = shrinkages[:, None], _LEAST_SPREAD**2 * summary.pooled_sd
    for groups, root in _roots(summary, pooling):
        sd, wide = np.sqrt(column_squares(root)), len(root) < summary.columns
        if (sd <= least).any():
            return np.full_like(log_likelihood, np.nan)
        root /= sd
        spread, vectors = np.linalg.eigh(root @ root.T if wide else root.T @ root)
        along = (1 - shrinkage) * np.maximum(spread, 0) + shrinkage
        singular = (along.min(axis=1) < _LEAST_SPREAD**3) | (wide & (shrinkages == 0))
        along[singular], rest = np.nan, np.where(singular, np.nan, shrinkages)[:, None]
        log_root = np.log(sd).sum() + np.log(along).sum(axis=1, keepdims=True) / 2
        for group in groups:
            z = ((x - summary.means[group]) / sd).T
            if wide:  # by Woodbury's formula
                d2 = (column_squares(z) - (1 - rest) / along @ (vectors.T @ (root @ z)) ** 2) / rest
                d2 += (summary.columns - len(root)) * np.log(rest)
            else:
                d2 = 1 / along @ (vectors.T @ z) ** 2
            log_likelihood[:, group] = -d2 / 2 - log_root
    return log_likelihood
