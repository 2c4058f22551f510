"""Group statistics in square-root form, from which every Gaussian result follows without the rows."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable, unlocked_property
from ldaspec.stats.matrices import column_squares, ratio, stacked
from ldaspec.stats.moments import Moments, Scatter


@immutable
class Summary:
    """The groups' counts, means and scatter. A fold may have groups with no rows.

    `within_pieces`, one under the other, are a root of W, and `within_groups` are roots of each W_k. The folds of wide
    data share their pieces.
    The means are measured from `origin`, a fixed point that keeps a huge offset out of the arithmetic.
    Columns that were adjusted have the groups' `covariate_means`, about their overall mean and whitened by their W.
    """

    counts: Floats
    means: Floats
    within_pieces: tuple[Floats, ...]
    within_groups: tuple[Floats, ...]
    origin: Floats
    covariate_means: Floats | None = None

    @staticmethod
    def of(moments: Moments, origin: Floats) -> Summary | None:
        """None when the moments have to be taken again, precisely."""
        groups = moments.scatters if moments.accumulation.by_group else ()
        pooled = Scatter.total(groups, moments.accumulation.precise) if groups else moments.scatters[0]
        roots = tuple(root for scatter in groups if (root := scatter.root()) is not None)
        if pooled.products is None and (not groups or pooled.height == sum(map(len, roots))):
            # In wide data the pooled root is the groups' own rows, which needn't be kept twice.
            return Summary(moments.counts, moments.means, roots or pooled.pieces, roots, origin)
        if len(roots) < len(groups) or (within := pooled.root()) is None:
            return None
        return Summary(moments.counts, moments.means, (within,), roots, origin)

    @unlocked_property
    def within(self) -> Floats:
        """A root of W."""
        return stacked(self.within_pieces)

    @property
    def columns(self) -> int:
        return self.means.shape[1]

    @property
    def cases(self) -> float:
        return float(self.counts.sum())

    @property
    def groups(self) -> int:
        return int(np.count_nonzero(self.counts))

    @property
    def df(self) -> float:
        """ν = n − K, less the number of any covariates."""
        return self.cases - self.groups - (0 if self.covariate_means is None else self.covariate_means.shape[1])

    @property
    def mean(self) -> Floats:
        anchor = self.means[self.counts.argmax()]
        return anchor + self.counts @ (self.means - anchor) / self.cases

    @property
    def between(self) -> Floats:
        """A root of B."""
        return np.sqrt(self.counts)[:, None] * (self.means - self.mean)

    @property
    def total(self) -> Floats:
        """A root of W + B."""
        return np.concatenate([*self.within_pieces, self.between])

    @unlocked_property
    def within_squares(self) -> Floats:
        """The diagonal of W."""
        return reduce(np.add, map(column_squares, self.within_pieces))

    @property
    def pooled_sd(self) -> Floats:
        return np.sqrt(ratio(self.within_squares, self.df))

    @property
    def total_sd(self) -> Floats:
        return np.sqrt(ratio(self.within_squares + column_squares(self.between), self.cases - 1))

    @property
    def _groups_are_no_taller(self) -> bool:
        """Whether their roots, which together are one of W too, have no more rows than `within`, as in wide data."""
        return 0 < sum(map(len, self.within_groups)) <= sum(map(len, self.within_pieces))

    def blended(self, group: int, pooling: float) -> Floats:
        """A root of pooling·S + (1 − pooling)·S_k, for a group of two cases or more."""
        shared, own = pooling / self.df, (1 - pooling) / (self.counts[group] - 1)
        if not pooling:
            return self.within_groups[group] * np.sqrt(own)
        if not self._groups_are_no_taller:
            return np.concatenate([self.within * np.sqrt(shared), self.within_groups[group] * np.sqrt(own)])
        # This group's rows needn't be there twice.
        weights = np.sqrt(shared + own * (np.arange(len(self.counts)) == group))
        root = np.concatenate(self.within_groups)
        root *= np.repeat(weights, list(map(len, self.within_groups)))[:, None]
        return root

    def take(self, columns: Ints) -> Summary:
        if np.array_equal(columns, np.arange(self.columns)):
            return self
        roots = tuple(root[:, columns] for root in self.within_groups)
        means, within = self.means[:, columns], tuple(piece[:, columns] for piece in self.within_pieces)
        return Summary(self.counts, means, within, roots, self.origin[columns], self.covariate_means)

    def project(self, centre: Floats, matrix: Floats, within: Floats | None = None) -> Summary:
        """The summary of `(x − centre) @ matrix`, whose root of W the caller may know."""
        roots, means = tuple(root @ matrix for root in self.within_groups), (self.means - centre) @ matrix
        if within is None:
            within = stacked(roots if self._groups_are_no_taller else [piece @ matrix for piece in self.within_pieces])
        return Summary(self.counts, means, (within,), roots, np.zeros(matrix.shape[1]), self.covariate_means)

    @unlocked_property
    def remembered(self) -> dict[object, Summary]:
        """The summaries that features have made of this one. Many results ask for the same components."""
        return {}

    @property
    def tested(self) -> Summary:
        """With means whose B is the H of the test of equal means. They differ only where there are covariates.

        The slopes' error moves each adjusted mean by its group's covariates, so H = B½′(I + GG′)⁻¹B½ for their root G.
        """
        if self.covariate_means is None or not self.covariate_means.any():
            return self
        root_counts = np.sqrt(self.counts)[:, None]
        left, singular, _ = np.linalg.svd(root_counts * self.covariate_means, full_matrices=False)
        change = left * (1 / np.hypot(1, singular) - 1) @ left.T @ self.between
        means = self.means + np.divide(change, root_counts, np.zeros_like(change), where=root_counts > 0)
        return replace(self, means=means, covariate_means=np.zeros_like(self.covariate_means))

    def mean_covariances(self) -> Floats:
        """Of the groups' means, for a column with a variance of 1."""
        own = np.diag(1 / self.counts)
        return own if self.covariate_means is None else own + self.covariate_means @ self.covariate_means.T

    def deflated(self, design_effects: Floats) -> Summary:
        """With each group's weights divided by its design effect, so that its count is its effective size."""
        roots = tuple(root / np.sqrt(effect) for root, effect in zip(self.within_groups, design_effects, strict=True))
        return Summary(self.counts / design_effects, self.means, roots, roots, self.origin)

    def as_one_group(self) -> Summary:
        if len(self.counts) == 1:
            return self
        roots = (self.total,)
        return Summary(np.array([self.cases]), self.mean[None], roots, roots, self.origin)

    def only_group(self, group: int) -> Summary:
        root = self.within_groups[group]
        return Summary(self.counts[[group]], self.means[[group]], (root,), (root,), self.origin)
