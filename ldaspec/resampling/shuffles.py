"""The draws of a permutation test: the rows under shuffled labels, and then in folds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.immutable import immutable
from ldaspec.resampling.draws import Deal, Dealer
from ldaspec.resampling.folds import Folds, Units
from ldaspec.stats.shuffle import key_for, permutation, permutations


def numbered_cases(rows: Rows, units: Units) -> Rows:
    """Each copy of a weighted row on its own, since it gets its own label. `row` numbers them group by group."""
    starts = np.cumsum(units.cases) - units.cases

    def numbered(block: Block) -> Block:
        block = block.repeated()
        return replace(block, row=starts[block.group] + np.asarray(block.position))

    return rows.then(numbered)


def subjects_of_cases(cases: Rows, units: Units) -> Ints | None:
    if units.strata is None:
        return None
    subject = np.zeros(units.cases.sum(), dtype=np.intp)
    for numbers, subjects in cases.stream(lambda block: (block.row, block.subject)):
        subject[numbers] = subjects
    return subject


@immutable
class Shuffles:
    """Draws from `numbered_cases`. `division` gives the folds, which are stratified by the shuffled labels."""

    count: int
    folds: int
    units: Units
    subject: Ints | None
    division: Callable[[Units], Folds]
    crossable = False

    def dealer(self, draws: range) -> Dealer:
        keys = [key_for(self.units.seed, "permutation", draw) for draw in draws]
        labels = np.repeat(np.arange(len(self.units.cases), dtype=np.int16), self.units.cases)
        if self.subject is not None:
            return self._by_subject(labels, self.subject, dict(zip(draws, keys, strict=True)))
        group, folds = labels[permutations(len(labels), keys)], self.division(self.units)
        # Every shuffle has groups of the same sizes, so a case's position in its new group settles its fold.
        position = np.empty(group.shape, dtype=np.intp)
        within_group = np.concatenate(list(map(np.arange, self.units.cases)))
        np.put_along_axis(position, np.argsort(group, kind="stable"), within_group[None], axis=1)

        def deal(block: Block, run: range) -> Deal:
            tiled = Deal.whole(block, 0).take(np.tile(np.arange(len(block)), len(run)))
            mine = slice(run.start - draws.start, run.stop - draws.start), block.row
            cases = replace(tiled.cases, group=group[mine].ravel().astype(np.intp), position=position[mine].ravel())
            return folds.deal(replace(tiled, cases=cases, draw=np.repeat(run, len(block))))

        return deal

    def _by_subject(self, labels: Ints, subject: Ints, keys: dict[int, int]) -> Dealer:
        """When each subject is in one group, subjects trade labels whole; otherwise labels move within subjects."""

        def shuffled(key: int) -> tuple[Ints, Folds]:
            strata = np.array(self.units.strata)
            if (strata == len(self.units.cases)).any():
                order, group = permutation(len(labels), key), np.empty_like(labels)
                group[np.argsort(subject, kind="stable")] = labels[order[np.argsort(subject[order], kind="stable")]]
            else:
                present = np.flatnonzero(strata >= 0)
                strata[present] = strata[present[permutation(len(present), key)]]
                group = strata[subject].astype(np.int16)
            return group, self.division(replace(self.units, strata=strata))

        shuffles = {draw: shuffled(key) for draw, key in keys.items()}

        def deal(block: Block, draw: int) -> Deal:
            group, folds = shuffles[draw]
            return folds.deal(Deal.whole(replace(block, group=group[block.row].astype(np.intp)), draw))

        return lambda block, run: Deal.joined([deal(block, draw) for draw in run])
