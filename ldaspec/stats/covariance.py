"""A covariance matrix as a change of coordinates, and its shrinkage."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.components.principal import leading_signs
from ldaspec.stats.matrices import column_squares, lower_product, triangular, upper_inverse


class Covariance:
    """Σ = (1 − s)·F′F + s·diag(F′F) for a root F and a shrinkage s, with a matrix A such that A′ΣA = I.

    With fewer rows in F than columns, A is a diagonal plus a low-rank term and is never formed.
    """

    def __init__(self, root: Floats, shrinkage: float = 0.0) -> None:
        rows, columns = root.shape
        self.shrinkage = shrinkage
        self._wide = rows < columns
        # One memory order, so that a saved rule repeats the arithmetic of the fitted one exactly.
        self.root = root = np.ascontiguousarray(root if self._wide else triangular(root))
        self.sd = np.sqrt(column_squares(root))
        if self._wide:
            scaled = root / self.sd
            spread, vectors = np.linalg.eigh(scaled @ scaled.T)
            rest, along = np.sqrt(shrinkage), np.sqrt(shrinkage + (1 - shrinkage) * np.maximum(spread, 0))
            self._directions = vectors.T @ scaled
            # (1/along − 1/rest)/spread, in a form that holds as the spread goes to 0.
            self._gains = (-(1 - shrinkage) / (rest * along * (rest + along)))[:, None]
            log_root = np.log(self.sd).sum() + np.log(along).sum() + (columns - rows) * np.log(rest)
        else:
            if shrinkage:
                root = triangular(np.vstack([np.sqrt(1 - shrinkage) * root, np.diag(np.sqrt(shrinkage) * self.sd)]))
            self._inverse = upper_inverse(root)
            log_root = np.log(np.abs(root.diagonal())).sum()
        self.log_determinant = 2 * float(log_root)

    def whiten(self, vectors: Floats) -> Floats:
        """A′v for each column v: its squared length is v′Σ⁻¹v."""
        if self._wide:
            return self._decorrelate(vectors / self.sd[:, None])
        return lower_product(self._inverse.T, vectors)

    @property
    def lower(self) -> Floats | None:
        """A′, where it is formed."""
        return None if self._wide else self._inverse.T

    def coefficients(self, directions: Floats) -> Floats:
        """A·d for each column d: the coefficients, in original units, of a direction in whitened space."""
        return self._decorrelate(directions) / self.sd[:, None] if self._wide else self._inverse @ directions

    def times(self, vectors: Floats) -> Floats:
        """Σv for each column v."""
        unshrunk = self.root.T @ (self.root @ vectors)
        return (1 - self.shrinkage) * unshrunk + self.shrinkage * self.sd[:, None] ** 2 * vectors

    @cached_property
    def precisions(self) -> Floats:
        """The diagonal of Σ⁻¹."""
        if not self._wide:
            return column_squares(self._inverse.T)
        gains, rest = self._gains[:, 0], np.sqrt(self.shrinkage)
        along = gains * (2 / rest + gains * column_squares(self._directions.T))
        return (1 / self.shrinkage + along @ self._directions**2) / self.sd**2

    def _decorrelate(self, vectors: Floats) -> Floats:
        return vectors / np.sqrt(self.shrinkage) + self._directions.T @ (self._gains * (self._directions @ vectors))

    def canonical_root(self) -> Floats:
        """A root that depends on the matrix alone. The one in hand may be the training rows' own residuals."""
        if not self.shrinkage:  # the matrix has full rank, so its triangular root is unique but for signs
            return self.root * np.sign(self.root.diagonal())[:, None]
        _, singular, axes = np.linalg.svd(self.root / self.sd, full_matrices=False)
        principal = (singular[:, None] * axes)[singular > 1e-12 * singular[0]]
        return principal * leading_signs(principal.T)[:, None] * self.sd

    def marginal(self, columns: Ints) -> Covariance:
        return Covariance(self.root[:, columns], self.shrinkage)


def cross_squares(unit_residuals: Floats, weight: Floats | None) -> float:
    """Σ z_i²·z_j² over rows and over pairs of different columns, for `shrinkage_intensity`."""
    squares = unit_residuals**2
    by_row = squares.sum(axis=1) ** 2 - column_squares(squares.T)
    return float(by_row.sum() if weight is None else by_row @ weight)


def shrinkage_intensity(unit_root: Floats, cases: float, cross: float) -> float:
    """Schäfer and Strimmer's (2005) Σ Var(r_ij) / Σ r_ij² over i ≠ j, from residuals whose columns have length 1."""
    rows, columns = unit_root.shape
    gram = unit_root @ unit_root.T if rows < columns else unit_root.T @ unit_root
    correlation = float(column_squares(gram).sum()) - columns
    if correlation < 1e-12 * columns:
        return 1.0
    variance = cases / (cases - 1) * (cross - correlation / cases)
    # Above 0, so that the shrunk matrix can always be inverted.
    return float(np.clip(variance / correlation, 1e-8, 1))
