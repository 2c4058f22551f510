"""Forward, backward and stepwise selection by Wilks' lambda."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.inference.hypotheses import FTest, rao_f
from ldaspec.stats.summary import Summary

# No column of the model may have 1 − R² below this: tests would be made of rounding error.
_LEAST_TOLERANCE = 1e-12
_TIE = 1e-9


@immutable
class Step:
    """A term that entered or left the model, with its test and the model's Wilks' lambda afterwards."""

    entered: bool
    term: int
    test: FTest
    wilks: float


class _Sweep:
    """The sweep operator on roots of W and of W + B at once, which takes no p × p matrix for wide data.

    A column outside the model holds its residual on those inside. One inside holds its residual on the others
    inside, divided by that residual's squared length. Either way, moving it multiplies the determinant of the
    model's matrix by its squared length.
    """

    def __init__(self, summary: Summary) -> None:
        total = summary.total / np.sqrt(np.maximum(summary.within_squares, np.finfo(float).tiny))
        within = total.copy()
        within[len(summary.within) :] = 0
        self.original = np.array([within.T, total.T])
        self.vectors = self.original.copy()
        self.inside: Flags = np.zeros(summary.columns, dtype=bool)
        self.log_wilks = 0.0

    def lengths(self) -> Floats:
        return np.einsum("mcr,mcr->mc", self.vectors, self.vectors)

    def move(self, column: int) -> None:
        vector = self.vectors[:, column, :, None].copy()
        length = (vector * vector).sum(axis=1, keepdims=True)
        if self.inside[column]:
            opposite = -(self.original @ vector)
        else:
            opposite = self.vectors @ self.original[:, column, :, None]
        same_side = (self.inside == self.inside[column])[:, None]
        scaled = (vector / length).transpose(0, 2, 1)
        self.vectors -= np.where(same_side, self.vectors @ vector, opposite) * scaled
        self.vectors[:, column] = scaled[:, 0]
        self.inside[column] ^= True
        self.log_wilks += float(np.log(length[0, 0, 0] / length[1, 0, 0]))

    def block(self, columns: Ints, entering: bool) -> tuple[list[int], float]:
        """Those of a term's columns that can move, and the change in log Wilks' lambda if they all do."""
        columns = columns[self.inside[columns] != entering]
        vectors, movable, change = self.vectors[:, columns], [], 0.0
        for index, column in enumerate(columns.tolist()):
            vector = vectors[:, index, :, None].copy()
            length = (vector * vector).sum(axis=1, keepdims=True)
            if not entering or length[0, 0, 0] > _LEAST_TOLERANCE:
                vectors -= (vectors @ vector) * (vector / length).transpose(0, 2, 1)
                movable.append(column)
                change += float(np.log(length[0, 0, 0] / length[1, 0, 0]))
        return movable, change


class _Search:
    """The terms that are in the model so far, and the best one to move next."""

    def __init__(self, summary: Summary, terms: Sequence[Ints], forced: Collection[int]) -> None:
        self.sweep, self.terms = _Sweep(summary), terms
        self.hypothesis_df, self.error_df = summary.groups - 1, summary.df
        self.chosen = np.zeros(len(terms), dtype=bool)
        self.free = ~np.isin(np.arange(len(terms)), list(forced))
        self.single = np.array([len(term) == 1 for term in terms], dtype=bool)
        self.first_column = np.array([term[0] for term in terms], dtype=int)

    def move(self, term: int) -> None:
        entering = not self.chosen[term]
        for column in self.sweep.block(self.terms[term], entering)[0]:
            self.sweep.move(column)
        self.chosen[term] = entering

    def best(self, entering: bool) -> tuple[int, FTest] | None:
        """The term with the smallest p-value to enter or the largest to remove, and its test."""
        open_terms = self.free & (self.chosen != entering)
        within, total = self.sweep.lengths()[:, self.first_column]
        singles = np.flatnonzero(open_terms & self.single & (within > (_LEAST_TOLERANCE if entering else 0)))
        options = []
        if len(singles):
            changes = np.log(within[singles] / total[singles])
            leader = int((changes <= changes.min() + _TIE * abs(changes.min())).argmax())
            options.append((int(singles[leader]), 1, float(changes[leader])))
        for term in np.flatnonzero(open_terms & ~self.single).tolist():
            columns, change = self.sweep.block(self.terms[term], entering)
            options.append((term, len(columns), change))
        size = int(self.sweep.inside.sum())
        tests = [
            (term, rao_f(-abs(change), width, self.hypothesis_df, self.error_df - size + (0 if entering else width)))
            for term, width, change in options
            if width and not (entering and size + width > self.error_df)
        ]
        return (min if entering else max)(tests, key=lambda option: (option[1].p, -option[1].f), default=None)


def select(
    summary: Summary,
    terms: Sequence[Ints],
    forced: Collection[int],
    enters: Callable[[FTest], bool] | None,
    stays: Callable[[FTest], bool] | None,
    most: int,
) -> tuple[Ints, list[Step]]:
    """The chosen columns and the steps. A term is a column, or the indicators of one categorical predictor.

    Without `enters` the search starts from all the terms and only removes; without `stays` it only enters.
    Whatever the tests say, none enters once there are `most`, and while there are more the weakest leaves.
    """
    search = _Search(summary, terms, forced)
    for term in sorted(range(len(terms)) if enters is None else forced, key=lambda term: (term not in forced, term)):
        search.move(term)
    steps: list[Step] = []
    seen: set[bytes] = set()
    while search.chosen.tobytes() not in seen:
        seen.add(search.chosen.tobytes())
        for entering, passes in ((False, stays), (True, enters)):
            size = int(search.chosen.sum())
            if not passes or (entering and size >= most) or not (option := search.best(entering)):
                continue
            if passes(option[1]) == entering or size > most:
                before = np.flatnonzero(search.sweep.inside)
                search.move(option[0])
                # Wide data can go on until its columns fit the groups exactly, which is where the search has to end.
                if entering and search.sweep.lengths()[0, search.sweep.inside].max() > 1 / _LEAST_TOLERANCE:
                    return before, steps
                steps.append(Step(entering, *option, float(np.exp(min(search.sweep.log_wilks, 0)))))
                break
    return np.flatnonzero(search.sweep.inside), steps
