"""Which rows each fold holds out. Folds depend on the seed and the order of the rows, and on nothing else."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.rows import Rows
from ldaspec.engine.sources import Executor
from ldaspec.errors import mistake
from ldaspec.immutable import immutable
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.resampling.draws import Deal, Dealer
from ldaspec.stats.shuffle import key_for, permuted, uniform

_COPIES_AT_ONCE = 250_000
# Up to this many cases, a division is worked out once for all the blocks.
_MOST_TABULATED = 2_000_000
_CASES_WORTH_THREADS = 200_000


@immutable
class Folds:
    """One division of the rows. `deal` gives the entries of a deal their folds."""

    count: int
    deal: Callable[[Deal], Deal]


NO_FOLDS = Folds(0, lambda deal: deal)


@immutable
class Repeats:
    """The draws of a cross-validation: the rows as they are, in each of several divisions."""

    count: int
    folds: int
    division: Callable[[int], Folds]

    @staticmethod
    def once(folds: Folds) -> Repeats:
        return Repeats(1, folds.count, lambda _: folds)

    @property
    def crossable(self) -> bool:
        """Of the schemes that can be repeated, only a holdout leaves cases in."""
        return self.count > 1 and self.folds > 1

    def dealer(self, draws: range) -> Dealer:
        divisions = {draw: self.division(draw) for draw in draws}
        return lambda block, run: Deal.joined([divisions[draw].deal(Deal.whole(block, draw)) for draw in run])


@immutable
class Units:
    """The units that folds are made of: the cases of each group, or else subjects.

    A subject's stratum is its group, or one past the last group if it has rows in several, or −1 if it has none.
    The `executor` deals them, if they are many.
    """

    cases: Ints
    strata: Ints | None
    seed: int
    executor: Executor = Threads(1)

    @staticmethod
    def of(rows: Rows, cases: Ints, subjects: int, seed: int) -> Units:
        strata = _by_subject(rows, subjects, len(cases), lambda block: block.group) if subjects else None
        return Units(cases, strata, seed, rows.local if cases.sum() > _CASES_WORTH_THREADS else Threads(1))

    @property
    def sizes(self) -> Ints:
        """The units in each stratum."""
        return self.cases if self.strata is None else np.bincount(self.strata[self.strata >= 0])


def _by_subject(rows: Rows, subjects: int, codes: int, code: Callable[[Block], Ints]) -> Ints:
    """Each subject's one code; `codes` if it has several, and −1 if it has no rows."""
    pieces = rows.scan(lambda block: [np.unique(np.asarray(block.subject, dtype=np.int64) * codes + code(block))])
    subject, its_code = np.divmod(np.unique(np.concatenate(pieces)), codes)
    table = np.full(subjects, -1)
    table[subject] = its_code
    table[np.bincount(subject, minlength=subjects) > 1] = codes
    return table


def repeats_of(scheme: Scheme, units: Units, rows: Rows, levels: int) -> Repeats:
    """`levels` counts the values of a `by` column."""
    if scheme.deals_at_random:
        return random_repeats(scheme, units, scheme.repeats)
    if scheme.kind != "loo":
        return Repeats.once(_given_folds(scheme, units, rows, levels))
    if units.strata is not None:
        return Repeats.once(Folds(len(units.strata), lambda deal: replace(deal, fold=np.asarray(deal.cases.subject))))
    return Repeats.once(single_rows(np.concatenate(rows.scan(lambda block: [block.row]))))


def single_rows(rows: Ints) -> Folds:
    """A fold for each of these rows of the source. Of a weighted row, one copy leaves the fit and all are scored."""
    rows = np.sort(rows)

    def deal(deal: Deal) -> Deal:
        place = np.minimum(np.searchsorted(rows, deal.cases.row), len(rows) - 1)
        deal = replace(deal, fold=np.where(rows[place] == deal.cases.row, place, -1), tested=deal.cases.weight)
        if (weight := deal.cases.frequency) is None:
            return deal
        split = np.flatnonzero((deal.fold >= 0) & (weight > 1))
        staying = replace(deal.take(split), fold=np.full(len(split), -1)).weighted(weight[split] - 1)
        return Deal.joined([deal.weighted(np.where(deal.fold >= 0, 1.0, weight)), staying])

    return Folds(len(rows), deal)


def scattered_folds(count: int, seed: int) -> Folds:
    """Each row, or each subject, falls whole into any one of them. It takes no pass to deal these."""

    def deal(deal: Deal) -> Deal:
        unit = deal.cases.row if deal.cases.subject is None else deal.cases.subject
        return replace(deal, fold=(uniform(unit, key_for(seed, "scattered")) * count).astype(np.intp))

    return Folds(count, deal)


def _given_folds(scheme: Scheme, units: Units, rows: Rows, levels: int) -> Folds:
    name, by = scheme.name, scheme.kind == "by"
    if units.strata is not None:
        codes = levels if by else 2
        split = (_by_subject(rows, len(units.strata), codes, lambda block: block.fold_keys[name]) == codes).sum()
        if split:
            raise mistake(
                f"these folds would split {split:,} of the subjects, and test the rule on ones it has seen",
                scheme.span,
                help="fold by something that each subject has one value of, or write `cv kfold(10)`",
            )
    return Folds(levels if by else 1, lambda deal: replace(deal, fold=deal.cases.fold_keys[name] - (0 if by else 1)))


def random_repeats(scheme: Scheme, units: Units, repeats: int) -> Repeats:
    return Repeats(repeats, _fold_count(scheme, units), partial(random_folds, scheme, units))


def _fold_count(scheme: Scheme, units: Units) -> int:
    return min(scheme.folds, int(units.sizes.sum())) if scheme.share is None else 1


def random_folds(scheme: Scheme, units: Units, repeat: int) -> Folds:
    sizes, share, count = units.sizes.tolist(), scheme.share, _fold_count(scheme, units)
    # Each stratum starts dealing where the last one stopped, so that the folds' sizes differ by at most 1.
    starts = np.cumsum([0, *sizes])

    def folds_in(stratum: int, positions: Ints) -> Ints:
        size = sizes[stratum]
        order = permuted(positions, size, key_for(units.seed, "folds", repeat, stratum))
        if share is None:
            order += starts[stratum]
            return order - order // count * count  # which NumPy does several times faster than `%`
        return np.where(order < min(max(int(share * size + 0.5), 1), size - 1), 0, -1)

    def folds_of(group: Ints, position: Ints) -> Ints:
        fold = np.empty(len(group), dtype=np.intp)
        for stratum in np.flatnonzero(np.bincount(group)).tolist():
            members = np.flatnonzero(group == stratum)
            fold[members] = folds_in(stratum, position[members])
        return fold

    if units.strata is None and starts[-1] > _MOST_TABULATED:
        return Folds(count, lambda deal: _deal_cases(deal, count, folds_of, units.executor))
    strata = units.executor.map(lambda at: folds_in(at, np.arange(sizes[at])), np.flatnonzero(sizes).tolist())
    table = np.concatenate(list(strata), dtype=np.min_scalar_type(-count), casting="unsafe")

    def looked_up(group: Ints, position: Ints) -> Ints:
        return table.take(starts.take(group) + position).astype(np.intp)

    if units.strata is None:
        return Folds(count, lambda deal: _deal_cases(deal, count, looked_up, units.executor))
    by_subject = np.full(len(units.strata), -1)
    by_subject[np.argsort(units.strata, kind="stable")[np.count_nonzero(units.strata < 0) :]] = table
    return Folds(count, lambda deal: replace(deal, fold=by_subject[deal.cases.subject]))


def _deal_cases(deal: Deal, count: int, folds_of: Callable[[Ints, Ints], Ints], executor: Executor) -> Deal:
    """The deal with folds that follow from group and position. A weighted row is split as its copies would be."""
    block = deal.cases
    assert block.position is not None
    if block.weight is None or block.whole_rows or not len(block):
        return replace(deal, fold=folds_of(block.group, block.position))
    ends = np.cumsum(copies := block.weight.astype(np.int64))
    offsets = block.position - (ends - copies)

    def dealt(start: int) -> tuple[Ints, Ints]:
        """Of a run of the copies: the cells that they fall in, of rows × folds, and how many in each."""
        stop = min(start + _COPIES_AT_ONCE, ends[-1])
        first, last = np.searchsorted(ends, [start, stop - 1], side="right")
        row = np.repeat(np.arange(first, last + 1), np.diff(np.minimum(ends[first : last + 1], stop), prepend=start))
        cell = row * (count + 1) + folds_of(block.group[row], offsets[row] + np.arange(start, stop)) + 1
        return np.unique(cell.astype(np.min_scalar_type(cell.max())), return_counts=True)

    cells, sizes = map(np.concatenate, zip(*executor.map(dealt, range(0, ends[-1], _COPIES_AT_ONCE)), strict=True))
    cells, places = np.unique(cells.astype(np.intp), return_inverse=True)
    row, fold = np.divmod(cells, count + 1)
    return replace(deal.take(row), fold=fold - 1).weighted(np.bincount(places, sizes).astype(float))
