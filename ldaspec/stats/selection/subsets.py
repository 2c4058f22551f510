"""For each size, the subset of the predictors with the least Wilks' lambda, by trying them all.

Λ is |W|/|T|, and a column multiplies each determinant by its residual sum of squares on the columns before it. So the
search takes the terms in order, and keeps the residual matrices of the later ones for stacks of subsets at once.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from math import comb

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import triangular
from ldaspec.stats.rank import rank
from ldaspec.stats.summary import Summary

# A column with 1 − R² below this adds nothing but the rounding error of the products.
_LEAST_TOLERANCE = 1e-10
_TIE = 1e-9
# A stack of so many numbers stays in the processor's cache.
_NUMBERS_AT_ONCE = 300_000


@immutable
class Subset:
    """Some terms, with their columns. Its BIC is n ln Λ + columns·(K − 1) ln n."""

    terms: tuple[int, ...]
    columns: Ints
    wilks: float
    bic: float


def subsets_tried(terms: int, most: int) -> int:
    return sum(comb(terms, size) for size in range(1, min(most, terms) + 1))


@immutable
class _Stack:
    """Subsets of one size, along the last axis. `residuals` are of W and of T, for the columns still to come."""

    members: Ints
    wilks: Floats
    residuals: Floats

    def after(self, width: int) -> _Stack:
        return _Stack(self.members, self.wilks, self.residuals[:, width:, width:])

    def joined(self, other: _Stack) -> _Stack:
        return _Stack(
            *(np.concatenate(parts, axis=-1) for parts in zip(vars(self).values(), vars(other).values(), strict=True))
        )

    def extended(self, term: int, width: int) -> _Stack:
        """With the next term. Λ is infinite for a subset in which all that term's columns are redundant."""
        wilks, residuals, adds = self.wilks, self.residuals, np.zeros(len(self.wilks), dtype=bool)
        for _ in range(width):
            free, pivots = _pivots(residuals[:, 0, 0])
            column = residuals[:, 1:, 0] * (free / np.sqrt(pivots))[:, None]
            products = column[:, :, None] * column[:, None]
            residuals = np.subtract(residuals[:, 1:, 1:], products, out=products)
            wilks, adds = wilks * pivots[0] / pivots[1], adds | free
        return _Stack(np.vstack([self.members, np.full(len(wilks), term)]), np.where(adds, wilks, np.inf), residuals)


def _pivots(squares: Floats) -> tuple[Floats, Floats]:
    """Of residual sums of squares under W and T: which are more than rounding, and both, with 1 for the others."""
    free = squares[0] > _LEAST_TOLERANCE
    return free, np.where(free, np.maximum(squares, squares[0]), 1)


class _Search:
    """The best subset of each size so far.

    Terms of several columns come first, so that the last two members of a subset can be tried as one array.
    """

    def __init__(self, terms: Sequence[int], widths: Sequence[int], most: int) -> None:
        self.terms, self.widths, self.most = np.array(terms, dtype=int), widths, most
        self.best: dict[int, tuple[float, tuple[int, ...]]] = {}

    def complete(self, stacks: dict[int, _Stack], start: int) -> None:
        """Tries every way to add the terms from `start` on to these stacks, which are given by size."""
        for place in range(start, len(self.terms)):
            width, later = self.widths[place], dict[int, _Stack]()
            for size in sorted(stacks, reverse=True):
                if width == 1 and size >= self.most - 2:
                    self._finish(stacks[size], place)
                    continue
                larger, later[size] = stacks[size].extended(self.terms[place], width), stacks[size].after(width)
                self.offer(larger)
                if size + 1 < self.most:
                    later[size + 1] = later[size + 1].joined(larger) if size + 1 in later else larger
            stacks = later
            for size in [size for size, stack in stacks.items() if stack.residuals.size > _NUMBERS_AT_ONCE]:
                if len(stacks) > 1:
                    self.complete({size: stacks.pop(size)}, place + 1)

    def _finish(self, stack: _Stack, start: int) -> None:
        """Adds each of the remaining single columns, and each pair of them."""
        terms, squares = self.terms[start:], np.einsum("miis->mis", stack.residuals)
        free, pivots = _pivots(squares)
        with_one = np.where(free, stack.wilks * pivots[0] / pivots[1], np.inf)
        if len(ties := self._leaders(len(stack.members) + 1, with_one)):
            self._keep(with_one.min(), np.vstack([stack.members[:, ties[1]], terms[ties[0]]]))
        if len(stack.members) + 2 > self.most or len(terms) < 2:
            return
        second = np.square(stack.residuals)
        second *= (-1 / pivots)[:, :, None]
        second += squares[:, None]
        within, total = second
        redundant = within <= _LEAST_TOLERANCE
        np.maximum(total, within, out=total)
        np.putmask(within, redundant, np.inf)
        np.putmask(total, redundant, 1)
        within /= total
        within *= with_one[:, None]
        if len(ties := self._leaders(len(stack.members) + 2, within)):
            self._keep(within.min(), np.vstack([stack.members[:, ties[2]], terms[ties[:2]]]))

    def offer(self, stack: _Stack) -> None:
        if len(ties := self._leaders(len(stack.members), stack.wilks)):
            self._keep(stack.wilks.min(), stack.members[:, ties[0]])

    def _leaders(self, size: int, wilks: Floats) -> Ints:
        """The places of the least Λ and its ties, by axis; none if an earlier subset is plainly better."""
        least = wilks.min()
        if np.isinf(least) or (size in self.best and least > self.best[size][0] * (1 + _TIE)):
            return np.empty(0, dtype=int)
        return np.array(np.nonzero(wilks <= least * (1 + _TIE)))

    def _keep(self, wilks: float, members: Ints) -> None:
        """Of subsets that tie, the one whose terms come first."""
        members = np.sort(members, axis=0)
        first = tuple(members[:, np.lexsort(members[::-1])[0]].tolist())
        earlier = self.best.get(len(first))
        if earlier and earlier[0] <= wilks * (1 + _TIE):
            wilks, first = min(wilks, earlier[0]), min(first, earlier[1])
        self.best[len(first)] = wilks, first


def best_subsets(summary: Summary, terms: Sequence[Ints], forced: Collection[int], most: int) -> list[Subset]:
    """The smallest first. Each has the `forced` terms, and a size is left out if no subset of it has full rank."""
    order = sorted(range(len(terms)), key=lambda term: (term not in forced, len(terms[term]) == 1, term))
    part = summary.take(np.concatenate([terms[term] for term in order]))
    norms = np.sqrt(part.within_squares)
    within, between = (root / np.where(norms > 0, norms, np.inf) for root in (part.within, part.between))
    products = within.T @ within
    stack = _Stack(
        np.empty((0, 1), dtype=int), np.ones(1), np.array([products, products + between.T @ between])[..., None]
    )
    for term in order[: len(forced)]:
        larger = stack.extended(term, len(terms[term]))
        stack = _Stack(larger.members, np.ones(1), larger.residuals)
    free = order[len(forced) :]
    search = _Search(free, [len(terms[term]) for term in free], min(most, len(terms), int(summary.df)))
    if forced:
        search.offer(stack)
    if len(forced) < search.most:
        search.complete({len(forced): stack}, 0)
    chosen = (members for _, (_, members) in sorted(search.best.items()))
    return list(filter(None, (_measured(summary, members, terms) for members in chosen)))


def _measured(summary: Summary, members: tuple[int, ...], terms: Sequence[Ints]) -> Subset | None:
    """From the roots, which keep the digits that products lose."""
    columns = np.sort(np.concatenate([terms[term] for term in members]))
    if len(columns) > summary.df:
        return None
    part = summary.take(columns)
    part = part.take(kept := rank(part).kept)
    within, total = (np.abs(triangular(root).diagonal()) for root in (part.within, part.total))
    log_wilks = min(2 * float(np.log(within / total).sum()), 0.0)
    bic = summary.cases * log_wilks + len(kept) * (summary.groups - 1) * float(np.log(summary.cases))
    return Subset(members, columns, float(np.exp(log_wilks)), bic)
