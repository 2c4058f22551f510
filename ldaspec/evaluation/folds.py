"""Which rows each fold holds out. Folds depend on the seed and the order of the rows, and on nothing else."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Rows
from ldaspec.errors import mistake
from ldaspec.language.spec import Scheme
from ldaspec.stats.shuffle import key_for, permuted

_COPIES_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Folds:
    """`deal` sets `Block.fold`. With `one_copy`, a fold is one row, and only one copy of it leaves the fit."""

    count: int
    deal: Callable[[Block], Block]
    one_copy: bool = False


@dataclass(frozen=True)
class Design:
    """The units that folds are made of: the cases of each group, or else subjects.

    A subject's stratum is its group, or one past the last group if it has rows in several, or −1 if it has none.
    """

    cases: Ints
    strata: Ints | None
    seed: int

    @staticmethod
    def of(rows: Rows, cases: Ints, subjects: int, seed: int) -> Design:
        return Design(
            cases, _by_subject(rows, subjects, len(cases), lambda block: block.group) if subjects else None, seed
        )

    @property
    def sizes(self) -> Ints:
        """The units in each stratum."""
        return self.cases if self.strata is None else np.bincount(self.strata[self.strata >= 0])


def _by_subject(rows: Rows, subjects: int, codes: int, code: Callable[[Block], Ints]) -> Ints:
    """Each subject's one code; `codes` if it has several, and −1 if it has no rows."""
    pieces = rows.scan(lambda block: [np.unique(np.asarray(block.subject, dtype=np.int64) * codes + code(block))])
    subject, own = np.divmod(np.unique(np.concatenate(pieces)), codes)
    table = np.full(subjects, -1)
    table[subject] = own
    table[np.bincount(subject, minlength=subjects) > 1] = codes
    return table


def plan_folds(scheme: Scheme, design: Design, rows: Rows, levels: int, repeat: int) -> Folds:
    """`levels` counts the values of a `by` column."""
    if scheme.kind == "by" or scheme.condition is not None:
        return _given_folds(scheme, design, rows, levels)
    if scheme.kind != "loo":
        return _random_folds(scheme, design, repeat)
    if design.strata is not None:
        return Folds(len(design.strata), lambda block: replace(block, fold=block.subject))
    return single_rows(np.concatenate(rows.scan(lambda block: [block.row])))


def single_rows(rows: Ints) -> Folds:
    """A fold for each of these rows of the source."""
    rows = np.sort(rows)

    def deal(block: Block) -> Block:
        place = np.minimum(np.searchsorted(rows, block.row), len(rows) - 1)
        return replace(block, fold=np.where(rows[place] == block.row, place, -1))

    return Folds(len(rows), deal, one_copy=True)


def _given_folds(scheme: Scheme, design: Design, rows: Rows, levels: int) -> Folds:
    name, by = scheme.name, scheme.kind == "by"
    if design.strata is not None:
        codes = levels if by else 2
        split = np.count_nonzero(
            _by_subject(rows, len(design.strata), codes, lambda block: block.fold_keys[name]) == codes
        )
        if split:
            raise mistake(
                f"these folds would split {split:,} of the subjects, and test the rule on ones it has seen",
                scheme.span,
                help="fold by something that each subject has one value of, or write `cv kfold(10)`",
            )
    return Folds(levels if by else 1, lambda block: replace(block, fold=block.fold_keys[name] - (0 if by else 1)))


def _random_folds(scheme: Scheme, design: Design, repeat: int) -> Folds:
    sizes, share = design.sizes.tolist(), scheme.share
    count = min(scheme.folds, sum(sizes)) if share is None else 1
    # Each stratum starts dealing where the last one stopped, so that the folds' sizes differ by at most 1.
    starts = np.cumsum([0, *sizes])

    def folds_in(stratum: int, positions: Ints) -> Ints:
        size = sizes[stratum]
        order = permuted(positions, size, key_for(design.seed, "folds", repeat, stratum))
        if share is None:
            order += starts[stratum]
            return order - order // count * count  # which NumPy does several times faster than `%`
        return np.where(order < min(max(int(share * size + 0.5), 1), size - 1), 0, -1)

    if design.strata is None:
        return Folds(count, lambda block: _deal_cases(block, count, folds_in))
    table = np.full(len(design.strata), -1)
    for stratum in np.flatnonzero(sizes).tolist():
        table[design.strata == stratum] = folds_in(stratum, np.arange(sizes[stratum]))
    return Folds(count, lambda block: replace(block, fold=table[block.subject]))


def _deal_cases(block: Block, count: int, folds_in: Callable[[int, Ints], Ints]) -> Block:
    """A weighted row is split among the folds as its copies would be."""

    def folds_of(group: Ints, position: Ints) -> Ints:
        fold = np.empty(len(group), dtype=np.intp)
        for stratum in np.flatnonzero(np.bincount(group)).tolist():
            own = np.flatnonzero(group == stratum)
            fold[own] = folds_in(stratum, position[own])
        return fold

    assert block.position is not None
    if block.weight is None or not len(block):
        return replace(block, fold=folds_of(block.group, block.position))
    ends, cells, copies = np.cumsum(block.weight).astype(np.int64), [], []
    for start in range(0, ends[-1], _COPIES_AT_ONCE):
        copy = np.arange(start, min(start + _COPIES_AT_ONCE, ends[-1]))
        row = np.searchsorted(ends, copy, side="right")
        position = block.position[row] + copy - (ends - block.weight.astype(np.int64))[row]
        cell, size = np.unique(row * (count + 1) + folds_of(block.group[row], position) + 1, return_counts=True)
        cells.append(cell)
        copies.append(size)
    row, fold = np.divmod(np.concatenate(cells), count + 1)
    return replace(block.take(row), weight=np.concatenate(copies).astype(float), fold=fold - 1)
