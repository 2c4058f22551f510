"""Mantel's test of the correlation between two distance matrices."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, permutations
from math import factorial

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.stats.shuffle import key_for, permutation


@dataclass(frozen=True)
class MantelTest:
    r: float
    p: float
    permutations: int
    exact: bool


def _unit(matrix: Floats) -> Floats:
    """The entries off the diagonal, centred and scaled to length 1."""
    off_diagonal = ~np.eye(len(matrix), dtype=bool)
    centred = (matrix - matrix[off_diagonal].mean()) * off_diagonal
    return centred / np.linalg.norm(centred)


def mantel_test(first: Floats, second: Floats, most: int, seed: int) -> MantelTest:
    """One-sided, for a positive correlation. It tries every ordering when there are no more than `most`."""
    size, first, second = len(first), _unit(first), _unit(second)
    observed = float(np.vdot(first, second))
    exact = size < 20 and factorial(size) <= most
    orders: Iterable[Iterable[int]] = (
        permutations(range(size)) if exact else (permutation(size, key_for(seed, "mantel", i)) for i in range(most))
    )
    reached = 0
    while len(chunk := np.array(list(islice(orders, max(1, 100_000 // size**2))))):
        shuffled = second.take(chunk[:, :, None] * size + chunk[:, None, :]).reshape(len(chunk), -1)
        reached += int((shuffled @ first.ravel() >= observed - 1e-12).sum())
    if exact:
        return MantelTest(observed, reached / factorial(size), factorial(size), True)
    return MantelTest(observed, (reached + 1) / (most + 1), most, False)
