"""Principal components."""

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable


@immutable
class Components:
    """Components with their variances. Each column of `loadings` has length 1, and its largest entry is positive."""

    loadings: Floats
    variances: Floats
    total_variance: float

    @property
    def basis(self) -> Floats:
        """Orthonormal columns that span what the first one, two… components account for."""
        return self.loadings


def principal_components(root: Floats, most: int, noise: float, rough: bool = False) -> Components:
    """The first components of the covariance matrix with this root: fewer if the rest have an SD under `noise`.

    `rough` ones have either sign, and the small ones among them fewer digits.
    """
    wide = len(root) < root.shape[1]
    products = root @ root.T if wide else root.T @ root
    variances, vectors = np.linalg.eigh(products)
    variances, vectors = variances[::-1][:most], vectors[:, ::-1][:, :most]
    if variances[-1] > max((1e-12 if rough else 1e-6) * variances[0], noise**2):
        loadings = ((vectors / np.sqrt(variances)).T @ root).T if wide else vectors
    else:  # the products lose small components, which the slower SVD keeps
        _, singular, directions = np.linalg.svd(root, full_matrices=False)
        count = min(most, np.count_nonzero(singular > max(1e-12 * singular[0], noise)))
        variances, loadings = singular[:count] ** 2, directions[:count].T
    return Components(loadings if rough else loadings * leading_signs(loadings), variances, float(products.trace()))


def leading_signs(matrix: Floats) -> Floats:
    """The sign of each column's largest entry; of entries that tie up to rounding, the first."""
    size = np.abs(matrix)
    leader = (size >= size.max(axis=0) * (1 - 1e-9)).argmax(axis=0)
    return np.where(matrix[leader, np.arange(matrix.shape[1])] < 0, -1.0, 1.0)
