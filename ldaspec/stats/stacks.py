"""Many small samples' moments in stacked arrays, so that one call of NumPy does the same arithmetic for them all."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import lower_inverse, slices
from ldaspec.stats.moments import WORST_INFLATION
from ldaspec.stats.piles import Piles

# So many numbers stay in the processor's cache.
_NUMBERS_AT_ONCE = 100_000


@immutable
class Sums:
    """For each sample, by group: counts, and the sums and products of the rows about fixed centres.

    `products` has a matrix for each group, or one for all of them.
    """

    counts: Floats
    sums: Floats
    products: Floats

    @staticmethod
    def of(
        residuals: Floats, source: Ints, group: Ints, weight: Floats | None, piles: Piles, shape: tuple[int, int, int]
    ) -> Sums:
        """Of the rows `residuals[source]`, in the order of their piles. `shape` counts samples, groups and matrices.

        Each pile gives one matrix: it is a sample, or else a group of one.
        """
        (samples, groups, matrices), columns = shape, residuals.shape[1]
        members = np.eye(groups) if matrices == 1 else np.ones((groups, 1))
        sums = np.zeros((samples * matrices, groups // matrices, columns))
        products = np.zeros((samples * matrices, columns, columns))
        for tray in piles.trays(columns):
            rows = residuals.take(tray.spread(source), axis=0, mode="wrap")
            member = members.take(tray.spread(group), axis=0, mode="wrap")
            if weight is None:
                rows[~tray.filled] = 0
            else:
                root_weight = np.sqrt(tray.spread(weight))[..., None]
                rows, member = rows * root_weight, member * root_weight
            sums[piles.numbers[tray.piles]] += member.mT @ rows
            products[piles.numbers[tray.piles]] += rows.mT @ rows
        cell = np.repeat(piles.numbers // matrices * groups, piles.sizes) + group
        return Sums(
            np.bincount(cell, weight, samples * groups).astype(float).reshape(samples, groups),
            sums.reshape(samples, groups, columns),
            products.reshape(samples, matrices, columns, columns),
        )

    @staticmethod
    def under_weights(x: Floats, group: Ints, weights: Floats, centres: Floats) -> Sums:
        """Of samples that each have all the rows, with a row of `weights`. They have one matrix each."""
        (samples, _), (groups, columns) = weights.shape, centres.shape
        residuals = x - centres[group]
        members, products = np.eye(groups)[group], np.zeros((samples, columns, columns + groups))
        with_members, step = np.hstack([residuals, members]), max(_NUMBERS_AT_ONCE // columns, 256)
        for rows in slices(len(x), step):
            across = np.ascontiguousarray(residuals[rows].T)
            for some in slices(samples, max(_NUMBERS_AT_ONCE // across.size, 1)):
                weighted = (weights[some, None, rows] * across).reshape(-1, across.shape[1])
                products[some] += (weighted @ with_members[rows]).reshape(-1, columns, columns + groups)
        return Sums(weights @ members, products[..., columns:].mT, products[:, None, :, :columns])

    def merge(self, other: Sums) -> Sums:
        return Sums(self.counts + other.counts, self.sums + other.sums, self.products + other.products)


@immutable
class Stack:
    """For each sample: its groups' counts and means, and their scatter about those means, pooled or for each group.

    The scatter comes of subtraction. `gross` is the diagonal that it was subtracted from, which bounds its rounding.
    """

    counts: Floats
    means: Floats
    scatter: Floats
    gross: Floats
    df: Floats

    @staticmethod
    def of(sums: Sums, gross: Floats, centres: Floats) -> Stack:
        shifts = sums.sums / np.maximum(sums.counts, np.finfo(float).tiny)[..., None]
        pooled = sums.products.shape[1] == 1
        between = (shifts.mT @ sums.sums)[:, None] if pooled else shifts[..., None] * sums.sums[..., None, :]
        df = (sums.counts - 1).sum(axis=1, keepdims=True) if pooled else sums.counts - 1
        return Stack(sums.counts, centres + shifts, sums.products - between, gross, df)

    def take(self, columns: Ints) -> Stack:
        if len(columns) == self.means.shape[-1]:
            return self
        scatter = self.scatter[..., columns[:, None], columns]
        return Stack(self.counts, self.means[..., columns], scatter, self.gross[..., columns], self.df)

    def with_own(self, own: Flags) -> Stack:
        """Only these groups keep their own scatter, and the others have the pooled one."""

        def mixed(by_group: Floats) -> Floats:
            pooled = by_group.sum(axis=1, keepdims=True)
            return np.where(own.reshape(-1, *[1] * (by_group.ndim - 2)), by_group, pooled) if own.any() else pooled

        if own.all() or self.scatter.shape[1] == 1:
            return self
        return Stack(self.counts, self.means, mixed(self.scatter), mixed(self.gross), mixed(self.df))

    def whitening(self) -> tuple[Floats, Floats] | None:
        """For each covariance matrix Σ, a matrix A with A′ΣA = I, and ln|Σ|. None unless all have their digits."""
        if not ((self.counts > 0).all() and (self.df > 0).all() and (self.gross > 0).all()):
            return None
        norms = np.sqrt(self.gross)
        try:
            lower = np.linalg.cholesky(self.scatter / norms[..., None] / norms[..., None, :])
        except np.linalg.LinAlgError:
            return None
        inverse = lower_inverse(lower)
        if not np.einsum("...ij,...ij->...", inverse, inverse).max() <= WORST_INFLATION:
            return None
        sd = norms / np.sqrt(self.df)[..., None]
        return inverse.mT / sd[..., None], 2 * np.log(np.diagonal(lower, 0, -2, -1) * sd).sum(axis=-1)
