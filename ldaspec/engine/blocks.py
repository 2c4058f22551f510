"""A block: rows that take part in a computation, as arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.engine.sources import Batch, Executor
from ldaspec.immutable import immutable, unlocked_property
from ldaspec.stats.matrices import stable_order, take_rows


@immutable
class Block:
    """Some rows, as arrays. `batches` have their ids.

    `row` counts from 0 in the source, but a permutation test numbers the rows anew.
    """

    x: Floats
    group: Ints
    row: Ints
    batches: tuple[Batch, ...]
    weight: Floats | None = None
    subject: Ints | None = None
    position: Ints | None = None  # among the cases of its group; of a weighted row, that of its first copy
    fold_keys: Mapping[str, Ints] = field(default_factory=dict)
    whole_rows: bool = False  # under sampling weights, where a row is one case and has no copies

    @staticmethod
    def of(batch: Batch, x: Floats) -> Block:
        return Block(
            x, batch.group, batch.row, (batch,), batch.weight, batch.subject, None, batch.fold_keys, batch.whole_rows
        )

    @staticmethod
    def joined(blocks: Sequence[Block], executor: Executor) -> Block:
        """One block, in row-major order, from which rows are quickest to pick."""
        first = blocks[0]
        ends = np.cumsum([len(block) for block in blocks])
        x = np.empty((ends[-1], first.x.shape[1]))
        list(executor.map(lambda pair: np.copyto(pair[0], pair[1].x), zip(np.split(x, ends[:-1]), blocks, strict=True)))
        arrays = {name: np.concatenate([getattr(block, name) for block in blocks]) for name in first._arrays()}
        keys = {name: np.concatenate([block.fold_keys[name] for block in blocks]) for name in first.fold_keys}
        batches = tuple(batch for block in blocks for batch in block.batches)
        return Block(x, batches=batches, fold_keys=keys, whole_rows=first.whole_rows, **arrays)

    def __len__(self) -> int:
        return len(self.group)

    @unlocked_property
    def remembered(self) -> dict[Any, Any]:
        """What one pass leaves for the next, which finds it only if the block is held in memory."""
        return {}

    def _arrays(self) -> dict[str, Any]:
        names = ("group", "row", "weight", "subject", "position")
        return {name: array for name in names if (array := getattr(self, name)) is not None}

    @property
    def weights(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    @property
    def frequency(self) -> Floats | None:
        """The weights, if they count copies."""
        return None if self.whole_rows else self.weight

    @property
    def copies(self) -> Floats:
        return np.ones(len(self)) if self.whole_rows else self.weights

    def cases_among(self, rows: Flags) -> float:
        return float(np.count_nonzero(rows) if self.weight is None else self.weight @ rows)

    def take(self, rows: Ints) -> Block:
        arrays = {name: array[rows] for name, array in self._arrays().items()}
        keys = {name: array[rows] for name, array in self.fold_keys.items()}
        return Block(
            take_rows(self.x, rows), batches=self.batches, fold_keys=keys, whole_rows=self.whole_rows, **arrays
        )

    def without_numbers(self) -> Block:
        return replace(self, x=self.x[:, :0])

    def where(self, keep: Flags) -> Block:
        return self if keep.all() else self.take(np.flatnonzero(keep))

    def with_positions(self) -> Block:
        """For all the used rows of one batch."""
        before = self.batches[0].cases_before
        order = stable_order(self.group)
        totals = np.bincount(self.group, self.frequency, len(before)).astype(np.int64)
        position = np.empty(len(self), dtype=np.int64)
        if self.frequency is None:
            position[order] = np.arange(len(self))
        else:
            copies = self.frequency[order].astype(np.int64)
            position[order] = np.cumsum(copies) - copies
        return replace(self, position=position + (before - (np.cumsum(totals) - totals))[self.group])

    def repeated(self) -> Block:
        """Each row as many times as its weight."""
        assert not self.whole_rows
        if self.weight is None:
            return self
        copies = self.weight.astype(np.int64)
        block = replace(self.take(np.repeat(np.arange(len(self)), copies)), weight=None)
        if block.position is None:
            return block
        copy_number = np.arange(len(block)) - np.repeat(np.cumsum(copies) - copies, copies)
        return replace(block, position=block.position + copy_number)

    def ids(self, rows: Ints) -> NDArray[Any]:
        """Text, or else row numbers: most of those are never listed, so they are not made into text yet."""
        if not self.batches[0].has_ids:
            return self.row[rows] + 1
        return self.lookup(rows, lambda batch, at: batch.ids(at).to_pylist(), object)

    def lookup(self, rows: Ints, read: Callable[[Batch, Ints], Any], dtype: type) -> NDArray[Any]:
        """Something that only the batches have, for these rows of the block."""
        source_rows = self.row[rows]
        owner = np.searchsorted([batch.row[0] for batch in self.batches], source_rows, side="right") - 1
        values: NDArray[Any] = np.empty(len(source_rows), dtype=dtype)
        for index in set(owner.tolist()):
            batch, mine = self.batches[index], owner == index
            values[mine] = read(batch, np.searchsorted(batch.row, source_rows[mine]))
        return values
