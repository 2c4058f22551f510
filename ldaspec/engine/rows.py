"""A pass over the data: a reducer summarizes each block, and the summaries are merged in file order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.engine.blocks import Block
from ldaspec.engine.executors import Threads
from ldaspec.engine.sources import Batch, Executor, Partition
from ldaspec.engine.streams import Stream
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import stacked

T = TypeVar("T")
# Told how much of a task is done, and out of how much.
Advance = Callable[[int, int], None]
Share = Callable[[], Iterable[Block]]
# From the numbers of some rows to as many rows of others, each of which follows from its own alone.
RowMap = Callable[[Floats], Floats]

# Rows that are read many times over are held in memory up to this many numbers, in blocks of about that many.
_HELD_CELLS = 16_000_000
_JOINED_CELLS = 2_500_000


def merge(first: Any, second: Any) -> Any:
    """None is nothing; numbers and arrays add; lists join; tuples and dicts merge by part; the rest have `merge`."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, dict):
        return first | {key: merge(first.get(key), value) for key, value in second.items()}
    if isinstance(first, tuple):
        return tuple(map(merge, first, second))
    if isinstance(first, int | float | list | np.ndarray):
        return first + second
    return first.merge(second)


def merge_all(summaries: Iterable[Any]) -> Any:
    return reduce(merge, summaries, None)


def map_numbers(maps: Sequence[RowMap], block: Block) -> Block:
    return replace(block, x=reduce(lambda x, row_map: row_map(x), maps, block.x))


def _read(partition: Partition, make_block: Callable[[Batch], Block]) -> Iterator[Block]:
    return map(make_block, partition.batches())


def _changed(share: Share, step: Callable[[Block], Block]) -> Iterator[Block]:
    return map(step, share())


def _reduce_share(reducer: Callable[[Block], Any], share: Share) -> Any:
    return merge_all(reducer(block) for block in share() if len(block))


@immutable
class Rows:
    """Blocks of rows, in shares that one worker reads. `cells` is an upper bound on rows × columns."""

    shares: Sequence[Share]
    executor: Executor
    cells: int
    in_memory: bool = False

    @staticmethod
    def of(
        partitions: Sequence[Partition], make_block: Callable[[Batch], Block], executor: Executor, cells: int
    ) -> Rows:
        return Rows([partial(_read, partition, make_block) for partition in partitions], executor, cells)

    def then(self, step: Callable[[Block], Block]) -> Rows:
        """The same rows, with `step` applied to each block whenever it is read."""
        return replace(self, shares=[partial(_changed, share, step) for share in self.shares])

    def mapped(self, *maps: RowMap) -> Rows:
        """The same rows, with their numbers put through each map in turn."""
        return self.then(partial(map_numbers, maps))

    def scan(self, reducer: Callable[[Block], T], advance: Advance | None = None) -> T:
        """The merged summaries of all the blocks that have rows; None if there are none."""
        total: Any = None
        for done, summary in enumerate(self.executor.map(partial(_reduce_share, reducer), self.shares), 1):
            total = merge(total, summary)
            if advance:
                advance(done, len(self.shares))
        return total

    def stream(self, function: Callable[[Block], T]) -> Stream[T]:
        """The function's result for each block, in order, with only a few shares' results in memory."""

        def mapped(step: Callable[[T], Any]) -> Iterator[Any]:
            task = partial(_reduce_share, lambda block: [step(function(block))])
            for results in self.executor.map(task, self.shares):
                yield from results or ()

        return Stream(mapped)

    def gathered(self) -> Block:
        """All the rows as one block. The caller has checked its limit."""
        return Block.joined(list(self.stream(lambda block: block)), self.local)

    def held(self, joined: bool = True) -> Rows:
        """The same rows, kept in memory if they are few enough, so that later passes need not prepare them again.

        Blocks that are `joined` are copied into a few large ones, from which a fold is quicker to pick.
        """
        if self.executor.remote or self.cells > _HELD_CELLS:
            return self
        shares = self.executor.map(lambda share: [block for block in share() if len(block)], self.shares)
        blocks = [block for share in shares for block in share]
        if joined and not self.in_memory:
            step = max(1, _JOINED_CELLS // max([1, *(block.x.size for block in blocks)]))
            blocks = [Block.joined(blocks[at : at + step], self.executor) for at in range(0, len(blocks), step)]
        return replace(self, shares=[partial(list, (block,)) for block in blocks], in_memory=True)

    def head(self, count: int) -> Floats:
        """The numbers of the first rows."""
        parts: list[Floats] = []
        for block in (block for share in self.shares for block in share()):
            parts.append(block.x[: count - sum(map(len, parts))])
            if sum(map(len, parts)) == count:
                break
        return stacked(parts)

    @property
    def local(self) -> Executor:
        """For work on this machine that is not a pass over the rows."""
        return Threads(1) if self.executor.remote else self.executor
