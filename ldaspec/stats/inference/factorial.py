"""Type III tests of a complete factorial design, from its cells' means."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import triangular
from ldaspec.stats.summary import Summary


def hypothesis_roots(summary: Summary, levels: Ints) -> Iterator[tuple[tuple[int, ...], Floats]]:
    """Each main effect and interaction, as its factors, with a root of its H that has a row for each df.

    `levels` is factors × groups. The hypothesis is LM = 0, where L contrasts the levels of the effect's factors and
    averages over the others, each cell counting the same: H = (LM)′(LVL′)⁻¹LM, where V is diag(1/n) without covariates.
    """
    sizes, cells = levels.max(axis=1) + 1, np.ravel_multi_index(tuple(levels), levels.max(axis=1) + 1)
    centred = summary.means - summary.mean
    for order in range(1, len(sizes) + 1):
        for factors in combinations(range(len(sizes)), order):
            margins = (
                np.diff(np.eye(size), axis=0) if factor in factors else np.ones((1, size))
                for factor, size in enumerate(sizes)
            )
            contrasts = reduce(np.kron, margins)[:, cells]
            errors = triangular((contrasts @ np.linalg.cholesky(summary.mean_covariances())).T)
            yield factors, np.linalg.solve(errors.T, contrasts @ centred)
