"""Mergeable moments: counts, means and sums of squares and products, for each group."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import (
    column_squares,
    contiguous,
    slices,
    stable_order,
    stacked,
    take_rows,
    triangular,
    upper_inverse,
)

# Products lose ε·κ² of their accuracy. The sum of the variance inflation factors bounds κ²/p from above.
WORST_INFLATION = 1e6
_HARDLY_VARIES = 1e-4
_SORTED_NUMBERS = 1_000_000


@immutable
class Scatter:
    """The sums of squares and products `products + rows′rows`.

    Rows are kept as they are while they are fewer than the columns, so wide data never makes a p × p matrix. They stay
    in their `pieces` until a root is wanted, so that no merge copies them.
    """

    pieces: tuple[Floats, ...]
    products: Floats | None = None

    @staticmethod
    def of_rows(rows: Floats) -> Scatter:
        return Scatter((rows,))

    @property
    def height(self) -> int:
        return sum(map(len, self.pieces))

    @property
    def rows(self) -> Floats:
        return stacked(self.pieces)

    @staticmethod
    def total(parts: Sequence[Scatter], precise: bool) -> Scatter:
        """The sum. `precise` reduces the rows by QR, which takes longer than products but loses only ε·κ."""
        kept = Scatter(tuple(piece for part in parts for piece in part.pieces if len(piece)) or parts[0].pieces)
        products = [part.products for part in parts if part.products is not None]
        if not products and kept.height <= kept.pieces[0].shape[1]:
            return kept
        rows = kept.rows
        if precise:
            return Scatter.of_rows(triangular(rows))
        with np.errstate(over="ignore", invalid="ignore"):
            total = rows.T @ rows
            for part in products:
                total += part
        return Scatter((np.empty((0, rows.shape[1])),), total)

    def in_one_piece(self) -> Scatter:
        return Scatter((self.rows,), self.products)

    def root(self) -> Floats | None:
        """None when the products are too ill-conditioned to trust."""
        if self.products is None:
            return self.rows
        varying = np.flatnonzero(self.products.diagonal())
        if len(varying) < len(self.products):
            inner = Scatter((self.rows[:, varying],), self.products[np.ix_(varying, varying)]).root()
            if inner is None:
                return None
            root = np.zeros((len(varying), len(self.products)))
            root[:, varying] = inner
            return root
        norms = np.sqrt(self.products.diagonal())
        if not np.isfinite(norms).all():
            return None
        try:
            lower = np.linalg.cholesky(self.products / norms / norms[:, None])
        except np.linalg.LinAlgError:
            return None
        trusted = column_squares(upper_inverse(lower.T)).sum() <= WORST_INFLATION
        return lower.T * norms if trusted else None


@immutable(kw_only=True)
class Accumulation:
    """How moments are gathered: each group's own scatter or only the pooled one, and by QR or by products."""

    by_group: bool = True
    precise: bool = False


@immutable
class Moments:
    """The counts, means and scatter of some rows, by group.

    A constant column keeps its exact value as its mean and exactly 0 as its scatter, through any merges.
    """

    counts: Floats
    means: Floats
    scatters: tuple[Scatter, ...]
    accumulation: Accumulation

    def merge(self, *others: Moments) -> Moments:
        parts = (self, *others)
        counts = np.array([part.counts for part in parts])
        means = np.array([part.means for part in parts])
        present = counts > 0
        total = counts.sum(axis=0)
        first, shares = (present.argmax(axis=0), np.arange(len(total))), counts / np.where(total > 0, total, 1)
        anchor = means[first]
        means -= anchor
        offset = np.einsum("ik,ikp->kp", shares, means)
        # The scatter of the parts' means about the merged mean (Chan, Golub and LeVeque).
        means -= _contrast_origin(offset, shares[first][:, None])
        means *= np.sqrt(counts)[:, :, None]
        later = present.copy()
        later[first] = False
        between = [means[later[:, k], k] for k in range(len(total))] if self.accumulation.by_group else [means[later]]
        scatters = tuple(
            Scatter.total([*(part.scatters[k] for part in parts), Scatter.of_rows(rows)], self.accumulation.precise)
            for k, rows in enumerate(between)
        )
        return Moments(total, anchor + offset, scatters, self.accumulation)


def _contrast_origin(mean: Floats, first_share: Floats) -> Floats:
    """The origin about which all the points but the first have the scatter that all of them have about their `mean`.

    Both are measured from the first point. Residuals sum to 0, and this follows from reflecting that away.
    """
    return mean / (1 + np.sqrt(first_share))


def _mean_and_root(x: Floats, weight: Floats | None) -> tuple[Floats, Floats]:
    """The root of the rows' scatter takes the place of `x`, and may have a row fewer."""
    copies = np.ones(len(x)) if weight is None else weight
    with np.errstate(over="ignore", invalid="ignore"):
        mean = copies @ x / copies.sum() if len(x) > x.shape[1] else None
    if mean is not None and (np.abs(x[0] - mean) > _HARDLY_VARIES * np.abs(mean)).all():
        x -= mean
    else:
        # From the first row: a wide root is then as short as its rank, and no rounding of the sum passes for spread.
        first, x = x[0], x[1:]
        x -= first
        offset = copies[1:] @ x / copies.sum()
        x -= _contrast_origin(offset, copies[0] / copies.sum())
        mean, copies = first + offset, copies[1:]
    if weight is not None:
        x *= np.sqrt(copies)[:, None]
    return mean, x


def moments_by_fold(
    x: Floats,
    group: Ints,
    weight: Floats | None,
    fold: Ints,
    groups: int,
    accumulation: Accumulation,
    source: Ints | None = None,
) -> dict[int, Moments]:
    """The moments of the rows of each fold that occurs. Folds are numbered from 0.

    With `source`, the other arrays describe those rows of `x`, which may repeat.
    """
    cell = fold * groups + group
    sizes = np.bincount(cell, minlength=(int(fold.max(initial=0)) + 1) * groups)
    order = stable_order(cell)
    counts = sizes if weight is None else np.bincount(cell, weight, len(sizes))
    edges = [0, *np.cumsum(sizes).tolist()]
    x, by_fold = x if len(sizes) == groups else contiguous(x), {}
    for index in np.flatnonzero(sizes.reshape(-1, groups).any(axis=1)).tolist():
        cells, means, scatters = range(index * groups, (index + 1) * groups), np.zeros((groups, x.shape[1])), []
        first, entries = edges[cells.start], order[edges[cells.start] : edges[cells.stop]]
        by_group = take_rows(x, entries if source is None else source[entries])
        for k, cell_index in enumerate(cells):
            members = slice(edges[cell_index] - first, edges[cell_index + 1] - first)
            rows, root = entries[members], by_group[members]
            if len(rows):
                means[k], root = _mean_and_root(root, None if weight is None else weight[rows])
            # A few rows are kept, and as a view they would keep all the fold's.
            root = np.array(root) if len(root) <= x.shape[1] < len(entries) else root
            scatters.append(Scatter.total([Scatter.of_rows(root)], accumulation.precise))
        kept = scatters if accumulation.by_group else [Scatter.total(scatters, accumulation.precise).in_one_piece()]
        by_fold[index] = Moments(counts[cells.start : cells.stop].astype(float), means, tuple(kept), accumulation)
    return by_fold


def no_moments(groups: int, columns: int, accumulation: Accumulation) -> Moments:
    scatters = (Scatter.of_rows(np.empty((0, columns))),) * (groups if accumulation.by_group else 1)
    return Moments(np.zeros(groups), np.zeros((groups, columns)), scatters, accumulation)


def moments_of(x: Floats, group: Ints, weight: Floats | None, groups: int, accumulation: Accumulation) -> Moments:
    def of_part(rows: slice) -> Moments:
        own, fold = None if weight is None else weight[rows], np.zeros_like(group[rows])
        return moments_by_fold(x[rows], group[rows], own, fold, groups, accumulation)[0]

    if not len(x):
        return no_moments(groups, x.shape[1], accumulation)
    # Many rows are sorted into their groups in parts, whose copies stay in the processor's cache.
    parts = max(min(x.size // _SORTED_NUMBERS, len(x) // (8 * groups * max(x.shape[1], 1))), 1)
    first, *others = map(of_part, slices(len(x), -(-len(x) // parts)))
    return first.merge(*others) if others else first


def complements(folds: Sequence[Moments], outside: Moments) -> Iterator[Moments]:
    """For each fold, `outside` merged with all the other folds. Subtracting it from the total would cancel."""
    if len(folds) == 1:
        yield outside
    elif len(folds) <= 12:
        for index in range(len(folds)):
            yield outside.merge(*folds[:index], *folds[index + 1 :])
    else:
        half = len(folds) // 2
        yield from complements(folds[:half], outside.merge(*folds[half:]))
        yield from complements(folds[half:], outside.merge(*folds[:half]))
