"""The one way to resample. Draws go in waves: one pass takes the moments of all of a wave's samples, they are fitted,
and one more pass scores whatever they hold out.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial
from threading import Lock
from typing import Any, Protocol, TypeVar

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.engine.blocks import Block
from ldaspec.engine.rows import Advance, RowMap, Rows, map_numbers, merge_all
from ldaspec.engine.sources import Executor
from ldaspec.immutable import immutable
from ldaspec.resampling.crossing import Crossing, HeldOut
from ldaspec.resampling.draws import Deal, Dealer, Draws
from ldaspec.stats.matrices import slices, stable_order, take_rows
from ldaspec.stats.moments import Accumulation, Moments, complements, moments_by_fold, no_moments
from ldaspec.stats.stacks import Stack, Sums

T = TypeVar("T", covariant=True)
Made = TypeVar("Made")

# A wave's moments, rules and deals hold about this many numbers.
_WAVE_NUMBERS = 25_000_000
_NUMBERS_FOR_AN_ENTRY = 8
# A deal of this many entries makes NumPy's calls worth their cost, and still stays in the processor's cache.
_ENTRIES_AT_ONCE = 60_000
# Two draws are crossed where that leaves about this many rows in a cell.
_CROSSED_ROWS = 100


@immutable
class Resample:
    """The rows that one fold of one draw leaves, with their moments. `whole_counts` are of the draw's rows."""

    index: int  # among the wave's samples
    wave: Wave
    all_rows: Rows
    draw: int
    fold: int | None
    moments: Moments
    whole_counts: Floats

    @property
    def rows(self) -> Rows:
        return self.all_rows.then(partial(_picked, self.wave, self.draw, self.fold, False))

    @property
    def held_out(self) -> Rows:
        """With the weights that leave the fit."""
        return self.all_rows.then(partial(_picked, self.wave, self.draw, self.fold, True))

    def as_weights(self, *maps: RowMap) -> Rows:
        """As `rows.mapped`, but held-out rows stay, with a weight of 0. So the wave's samples can share the mapping."""
        return self.all_rows.then(partial(_weighted, self.wave, self.draw, self.fold, maps))


def _picked(wave: Wave, draw: int, fold: int | None, held: bool, block: Block) -> Block:
    deal = wave.deal(block, range(draw, draw + 1))
    deal = deal.take(np.flatnonzero(deal.held_by(fold) == held))
    return replace(deal.cases, x=take_rows(block.x, deal.source))


def _weighted(wave: Wave, draw: int, fold: int | None, maps: tuple[RowMap, ...], block: Block) -> Block:
    shared = wave.once(maps, block, partial(map_numbers, maps, block))
    deal, group = wave.deal(block, range(draw, draw + 1)), block.group.copy()
    group[deal.source] = deal.cases.group
    weight = np.bincount(deal.source, deal.cases.weights * ~deal.held_by(fold), len(block))
    return replace(shared, group=group, weight=weight.astype(float, copy=False))


@immutable
class Wave:
    """The samples that share their passes: these folds of each of these draws, numbered in that order."""

    dealer: Dealer
    draws: range
    folds: range
    # Whether its draws may be crossed in pairs, where no row's copies are split.
    crosses: bool = False
    # What has been made of each block, by its first row. Making it again for each pass would cost more than the room.
    kept: dict[tuple[Hashable, int], Any] | None = field(default=None, compare=False)

    def __len__(self) -> int:
        return len(self.draws) * max(len(self.folds), 1)

    def samples(self, rows: Rows, groups: int, accumulation: Accumulation) -> Iterator[Resample]:
        """Each one whose fold has rows, with moments that keep their digits whatever the data. It takes one pass."""

        def moments(block: Block, deal: Deal) -> dict[int, Moments]:
            cases = deal.cases
            slots = self._slots(deal, self.draws.start)
            return moments_by_fold(block.x, cases.group, cases.weight, slots, groups, accumulation, deal.source)

        by_slot = rows.scan(lambda block: merge_all(moments(block, deal) for deal in self._deals(block)))
        nothing = no_moments(groups, next(iter(by_slot.values())).means.shape[1], accumulation)
        for place, draw in enumerate(self.draws):
            first = place * (len(self.folds) + 1)
            outside = by_slot.pop(first, nothing)
            held = {fold: by_slot.pop(slot) for slot, fold in enumerate(self.folds, first + 1) if slot in by_slot}
            counts = outside.counts + sum(part.counts for part in held.values())
            if not self.folds:
                yield Resample(place, self, rows, draw, None, outside, counts)
            for fold, rest in zip(held, complements(list(held.values()), outside), strict=True):
                index = place * len(self.folds) + fold - self.folds.start
                yield Resample(index, self, rows, draw, fold, rest, counts)

    def stack(self, rows: Rows, centres: Floats, matrices: int) -> Stack:
        """All the samples' moments, with one matrix or each group's, from sums about its centre. It takes one pass.

        Where the draws change the labels, the groups must have the same centre.
        """
        slots = len(self.folds) + 1

        def sums(block: Block) -> Sums:
            residuals, crossings = centres.take(block.group, axis=0), self._crossings(block, matrices)
            np.subtract(block.x, residuals, out=residuals)
            parts = [part for _, crossing in crossings for part in crossing.sums(residuals, len(centres))]
            return Sums(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

        def training(by_slot: Floats, less_fold: bool = True) -> Floats:
            by_slot = by_slot.reshape(len(self.draws), slots, *by_slot.shape[1:])
            left = by_slot.sum(axis=1, keepdims=True) - (by_slot[:, 1:] * less_fold if self.folds else 0)
            return left.reshape(len(self), *left.shape[2:])

        total: Sums = rows.scan(sums)
        gross = training(np.diagonal(total.products, 0, -2, -1), less_fold=False)
        return Stack.of(Sums(*map(training, vars(total).values())), gross, centres)

    def held_out(self, block: Block) -> Iterator[tuple[Deal, Ints]]:
        """The entries that the wave's folds hold out, in the order of their samples, and how many each sample has."""
        for deal in self._deals(block):
            draw, place = np.divmod(self._slots(deal, self.draws.start), len(self.folds) + 1)
            sample = np.where(place > 0, draw * len(self.folds) + place, 0)
            sizes = np.bincount(sample, minlength=len(self) + 1)
            if sizes[0] < len(sample):
                held = deal.take(stable_order(sample)[sizes[0] :])
                yield held if held.tested is None else held.weighted(held.tested), sizes[1:]

    def held_out_in_piles(self, block: Block, matrices: int) -> Iterator[HeldOut]:
        """The same entries, in the piles from which `stack` took so many matrices for a sample."""
        for firsts, crossing in self._crossings(block, matrices):
            draw, place = np.divmod(crossing.slots, len(self.folds) + 1)
            if (held := place[0] > 0).any():
                cases, source, piles = crossing.among(held)
                draws, places = draw[:, held] + np.array(firsts)[:, None], place[:, held] - 1
                by_entry = (np.repeat(part, piles.sizes, axis=1) for part in (draws, places + self.folds.start))
                deals = [Deal(cases, source, *dealt) for dealt in zip(*by_entry, strict=True)]
                yield HeldOut(deals, piles, (draws - self.draws.start) * len(self.folds) + places)

    def _crossings(self, block: Block, matrices: int) -> Iterable[tuple[list[int], Crossing]]:
        """The block's entries in piles, for a pair of draws or a run of them, after the first draw of each deal."""
        slots = len(self.folds) + 1
        worth_crossing = self.crosses and len(block) >= _CROSSED_ROWS * len(self.folds) ** 2 * matrices

        def crossed(runs: Sequence[range]) -> tuple[list[int], Crossing]:
            deals = [self.dealer(block, run) for run in runs]
            dealt = [self._slots(deal, run.start) for deal, run in zip(deals, runs, strict=True)]
            grid = (*(len(run) * slots for run in runs), matrices)
            return [run.start for run in runs], Crossing.of(deals[0], dealt, grid)

        if worth_crossing and block.frequency is None:
            single = [self.draws[at : at + 1] for at in range(len(self.draws))]
            together = [single[pair] for pair in slices(len(single), 2)]
        else:
            together = [[run] for run in self._runs(block)]
        return (self.once(tuple(runs), block, partial(crossed, runs)) for runs in together)

    def _runs(self, block: Block) -> list[range]:
        step = max(_ENTRIES_AT_ONCE // len(block), 1)
        return [self.draws[start : start + step] for start in range(0, len(self.draws), step)]

    def _deals(self, block: Block) -> Iterable[Deal]:
        return (self.deal(block, run) for run in self._runs(block))

    def deal(self, block: Block, run: range) -> Deal:
        if not len(block):  # an outer fold has held out all of it
            return Deal.whole(block, run.start)
        return self.once(run, block, partial(self.dealer, block, run))

    def once(self, what: Hashable, block: Block, make: Callable[[], Made]) -> Made:
        """What `make` gives, which is kept for the next time if the rows are in memory. Then no block is empty."""
        if self.kept is None:
            return make()
        if (key := (what, int(block.row[0]))) not in self.kept:
            self.kept[key] = make()
        made: Made = self.kept[key]
        return made

    def _slots(self, deal: Deal, first_draw: int) -> Ints:
        """Each draw has a slot for the entries that none of the wave's folds holds out, and then one for each fold."""
        inside = (deal.fold >= self.folds.start) & (deal.fold < self.folds.stop)
        return (deal.draw - first_draw) * (len(self.folds) + 1) + (deal.fold - self.folds.start + 1) * inside


class Statistic(Protocol[T]):
    """What is computed from each wave. Its results have to merge, as those of a pass do."""

    @property
    def numbers_for_a_sample(self) -> int:
        """About how many it holds for each."""

    @property
    def executor(self) -> Executor:
        """Where waves may run side by side."""

    def __call__(self, wave: Wave, rows: Rows, done: Callable[[int], None]) -> T:
        """`done` is told how many more samples are finished."""


def waves(rows: Rows, draws: Draws, cases: int, numbers_for_a_sample: int) -> Iterator[Wave]:
    """As many samples in each as memory allows. A single block has smaller waves, which threads can share out."""
    most = max(2, _WAVE_NUMBERS // numbers_for_a_sample)
    for_a_draw = max(draws.folds, 1) * numbers_for_a_sample + cases * _NUMBERS_FOR_AN_ENTRY
    shared_out = _ENTRIES_AT_ONCE // cases if len(rows.shares) == 1 else draws.count
    together = max(1, min(_WAVE_NUMBERS // for_a_draw, shared_out))
    for start in range(0, draws.count, together):
        run = range(start, min(start + together, draws.count))
        dealer = draws.dealer(run)
        for first in range(0, max(draws.folds, 1), most):
            folds = range(first, min(first + most, draws.folds))
            yield Wave(
                dealer, run, folds, draws.crossable and len(folds) == draws.folds, {} if rows.in_memory else None
            )


def resample(rows: Rows, draws: Draws, statistic: Statistic[T], cases: int, advance: Advance | None = None) -> T:
    """The statistic's merged results over all the draws, of which each deals out about so many cases."""
    total, done, lock = draws.count * max(draws.folds, 1), 0, Lock()

    def report(samples: int) -> None:
        nonlocal done
        with lock:
            done += samples
            if advance:
                advance(done, total)

    each = statistic.executor.map if len(rows.shares) == 1 else map
    in_waves = waves(rows, draws, cases, statistic.numbers_for_a_sample)
    return merge_all(each(lambda wave: statistic(wave, rows, report), in_waves))
