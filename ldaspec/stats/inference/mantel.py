"""Mantel's test of the correlation between two distance matrices."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice, permutations
from math import factorial

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats import shuffle
from ldaspec.stats.matrices import slices

# So many numbers stay in the processor's cache.
_NUMBERS_AT_ONCE = 64_000
_NUMBERS_FOR_A_TASK = 5_000_000


@immutable
class MantelTest:
    """The correlation with its p-value, which is `exact` if every ordering was tried."""

    r: float
    p: float
    permutations: int
    exact: bool


def _unit(matrix: Floats) -> Floats:
    """The entries off the diagonal: symmetric to the last digit, centred, and scaled to length 1."""
    off_diagonal = ~np.eye(len(matrix), dtype=bool)
    centred = ((matrix + matrix.T) / 2 - matrix[off_diagonal].mean()) * off_diagonal
    return centred / np.linalg.norm(centred)


class MantelPermutations:
    """The one-sided test for a positive correlation, in tasks that may run side by side.

    It tries every ordering when there are no more than `most`.
    """

    def __init__(self, first: Floats, second: Floats, most: int, seed: int) -> None:
        self.size, self.seed, self.second = len(first), seed, _unit(second)
        self.exact = self.size < 20 and factorial(self.size) <= most
        self.count = factorial(self.size) if self.exact else most
        # The lower triangle stands for both, in strips of rows that end at the diagonal.
        lower, height = 2 * np.tril(_unit(first)), max(_NUMBERS_AT_ONCE // self.size, 1)
        self.strips = {top: lower[top : top + height, : top + height].copy() for top in range(0, self.size, height)}
        self.r = float(np.vdot(lower, self.second))

    def tasks(self) -> Iterator[Ints]:
        """Each has a row for each of its orderings."""
        step = min(max(_NUMBERS_FOR_A_TASK // self.size**2, 1), 10_000)
        every = permutations(range(self.size)) if self.exact else iter(())
        for start in range(0, self.count, step):
            if self.exact:
                yield np.array(list(islice(every, step)))
            else:
                draws = range(start, min(start + step, self.count))
                yield shuffle.permutations(self.size, [shuffle.key_for(self.seed, "mantel", draw) for draw in draws])

    def correlations(self, orders: Ints) -> Floats:
        if len(self.strips) == 1 and (together := _NUMBERS_AT_ONCE // self.size**2) > 4:
            cells = (orders[run, :, None] * self.size + orders[run, None] for run in slices(len(orders), together))
            return np.concatenate([np.tensordot(self.second.take(places), self.strips[0]) for places in cells])
        correlations = np.zeros(len(orders))
        for top, strip in self.strips.items():
            rows, entries = np.empty((len(strip), self.size)), np.empty_like(strip)
            for index, order in enumerate(orders):
                # Nothing is out of range, and of NumPy's modes this one checks the least.
                self.second.take(order[top : top + len(strip)], 0, rows, "wrap")
                rows.take(order[: strip.shape[1]], 1, entries, "wrap")
                correlations[index] += np.vdot(entries, strip)
        return correlations

    def test(self, correlations: Iterable[Floats], advance: Callable[[int, int], None]) -> MantelTest:
        """From the correlations of all its tasks."""
        reached = done = 0
        for some in correlations:
            reached, done = reached + int((some >= self.r - 1e-12).sum()), done + len(some)
            advance(done, self.count)
        p = reached / self.count if self.exact else (reached + 1) / (self.count + 1)
        return MantelTest(self.r, p, self.count, self.exact)
