"""Principal components."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from operator import iadd

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import strips


@immutable
class Components:
    """Components with their variances. Each column of `loadings` has length 1, and its largest entry is positive.

    `scores` are the root that they were found from, times the loadings.
    """

    loadings: Floats
    scores: Floats
    variances: Floats
    total_variance: float
    saturated = False  # only components that are fitted to the groups can be

    @property
    def basis(self) -> Floats:
        """Orthonormal columns that span what the first one, two… components account for."""
        return self.loadings


def principal_components(
    pieces: Sequence[Floats],
    divisors: Floats,
    most: int,
    noise: float,
    rough: bool = False,
    each: Callable[..., Iterable[Floats]] = map,
) -> Components:
    """The first components of a covariance matrix: fewer if the rest have an SD under `noise`.

    Its root is the `pieces`, one under the other, with each column divided. `rough` components have either sign, and
    the small ones among them fewer digits. `each` maps over strips of a wide root.
    """
    rows, columns = sum(map(len, pieces)), len(divisors)
    if wide := rows < columns:
        # Strips spare a copy of all the rows. Narrower ones' products would take longer to add up than to make.
        products = reduce(iadd, each(partial(_row_products, pieces, divisors), strips(columns, rows, fewest=3 * rows)))
    else:
        root = divided_root(pieces, divisors)
        products = root.T @ root
    variances, vectors = np.linalg.eigh(products)
    variances, vectors = variances[::-1][:most], vectors[:, ::-1][:, :most]
    if variances[-1] <= max((1e-12 if rough else 1e-6) * variances[0], noise**2):
        # The products lose small components, which the slower SVD keeps.
        left, singular, directions = np.linalg.svd(divided_root(pieces, divisors), full_matrices=False)
        count = min(most, np.count_nonzero(singular > max(1e-12 * singular[0], noise)))
        variances, loadings, scores = singular[:count] ** 2, directions[:count].T, left[:, :count] * singular[:count]
    elif wide:
        loadings, scores = (_combined(pieces, vectors / np.sqrt(variances)) / divisors).T, vectors * np.sqrt(variances)
    else:
        loadings, scores = vectors, root @ vectors
    signs = 1.0 if rough else leading_signs(loadings)
    return Components(loadings * signs, scores * signs, variances, float(products.trace()))


def divided_root(pieces: Sequence[Floats], divisors: Floats, columns: slice = slice(None)) -> Floats:
    """These columns of the `pieces`, one under the other, each over its divisor."""
    root = np.concatenate([piece[:, columns] for piece in pieces])
    root /= divisors[columns]
    return root


def _row_products(pieces: Sequence[Floats], divisors: Floats, columns: slice) -> Floats:
    root = divided_root(pieces, divisors, columns)
    return root @ root.T


def _combined(pieces: Sequence[Floats], weights: Floats) -> Floats:
    """For each column of weights, that combination of the pieces' rows."""
    by_piece = np.split(weights, np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int))
    return reduce(iadd, (own.T @ piece for own, piece in zip(by_piece, pieces, strict=True)))


def leading_signs(matrix: Floats) -> Floats:
    """The sign of each column's largest entry; of entries that tie up to rounding, the first."""
    size = np.abs(matrix)
    leader = (size >= size.max(axis=0) * (1 - 1e-9)).argmax(axis=0)
    return np.where(matrix[leader, np.arange(matrix.shape[1])] < 0, -1.0, 1.0)
