"""How a view's own rows are dealt into folds, to tune on."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.arrays import Ints
from ldaspec.engine.rows import Rows
from ldaspec.fitting.view import View
from ldaspec.language.statements.crossvalidation import Scheme
from ldaspec.resampling.draws import Deal
from ldaspec.resampling.folds import Folds, Repeats, Units, random_repeats
from ldaspec.stats.rank import constancy
from ldaspec.stats.shuffle import hashed, key_for, uniform

FOLDS = 5
# Up to this many cases are held in memory, and dealt out evenly within groups.
_FEW_CASES = 5000
# Held-out cases enough to tell settings apart: few are dealt several times to get some, and of many only these count.
_WANTED_CASES, SCORED_CASES = 300, 10_000
_MOST_REPEATS = 3


def inner_folds(view: View) -> tuple[Rows, Repeats]:
    """The view's rows, and their draws. A subject's rows stay together."""
    setup, counts = view.setup, view.summary.counts
    seed = key_for(setup.seed, "tuning")
    if counts.sum() > _FEW_CASES and not setup.subjects:
        count = min(FOLDS, int(np.ceil(FOLDS * SCORED_CASES / counts.sum())))
        return view.rows, Repeats.once(Folds(count, partial(_scattered, count, seed)))
    rows, cases = (view.rows, counts.astype(int)) if setup.subjects else _in_own_order(view)
    units = Units.of(rows, cases, setup.subjects, seed)
    repeats = int(np.clip(_WANTED_CASES // counts.sum(), 1, _MOST_REPEATS))
    return rows, random_repeats(Scheme("kfold", FOLDS), units, repeats)


def _in_own_order(view: View) -> tuple[Rows, Ints]:
    """The rows in memory, and each group's cases. Positions follow from the values, and not from the file's order."""
    block, summary = view.rows.gathered(), view.summary
    varying = ~constancy(summary)[0]
    direction = np.divide(1 + uniform(np.arange(len(varying)), 1), summary.total_sd, 0.0 * varying, where=varying)
    order = np.lexsort([(block.x - summary.mean) @ direction, block.group])
    copies, position = block.copies[order].astype(np.int64), np.empty(len(block), dtype=np.int64)
    cases = np.bincount(block.group, block.copies, len(summary.counts)).astype(np.int64)
    position[order] = np.cumsum(copies) - copies
    block = replace(block, position=position - (np.cumsum(cases) - cases)[block.group])
    return Rows([partial(list, [block])], view.rows.local, block.x.size, in_memory=True), cases


def _scattered(count: int, seed: int, deal: Deal) -> Deal:
    """Only the first `count` folds hold anything out. A weighted row's copies go round the folds."""
    first = (hashed(deal.cases.row, seed) % FOLDS).astype(np.intp)
    if (weight := deal.cases.frequency) is None:
        return replace(deal, fold=np.where(first < count, first, -1))
    copies = (weight[:, None] + (first[:, None] + np.arange(FOLDS)) % FOLDS) // FOLDS
    row, fold = np.nonzero(copies)
    return replace(deal.take(row), fold=np.where(fold < count, fold, -1)).weighted(copies[row, fold])
