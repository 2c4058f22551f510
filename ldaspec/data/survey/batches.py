"""Partitions and batches: the parts of a surveyed source, with their labels in their final numbers."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells import arrow
from ldaspec.data.dataset import Layout
from ldaspec.data.schema.needs import Key, Needs
from ldaspec.data.survey.parts import Part
from ldaspec.data.survey.reading import Survey, default_batch_rows
from ldaspec.data.survey.storage import Loader

# A source with no more numbers than this keeps its batches, ready to use.
_READY_CELLS = 4_000_000


@dataclass(frozen=True)
class Assembly:
    """The places in `x` of a part's `numeric` columns, and of each categorical column's `indicators`."""

    needs: Needs
    width: int
    numeric: tuple[int, ...]
    indicators: Mapping[Key, tuple[tuple[int, int], ...]]  # (level, place)
    batch_rows: int
    small: bool

    @cached_property
    def plain(self) -> bool:
        return self.numeric == tuple(range(self.width))

    @cached_property
    def unread(self) -> list[int]:
        filled = {*self.numeric, *(place for pairs in self.indicators.values() for _, place in pairs)}
        return [place for place in range(self.width) if place not in filled]


@dataclass(frozen=True)
class Placement:
    """Each of `lookups` ends in −1, which a code of −1 picks."""

    first_row: int
    lookups: Mapping[Key, Ints]
    cases_before: Ints


class PartBatch:
    """A `Batch` of some rows of one part."""

    def __init__(self, assembly: Assembly, part: Part, placement: Placement, rows: slice, cases_before: Ints) -> None:
        self._assembly, self._part, self._lookups, self._rows = assembly, part, placement.lookups, rows
        self._x: Floats | None = None
        self.first_row: int = placement.first_row + rows.start
        self.cases_before = cases_before
        self.has_ids = part.id is not None
        self.kept: Flags = part.kept[rows]
        self.complete: Flags = part.complete[rows]
        self.used: Flags = part.used[rows]
        self.unseen_level: Flags | None = None if part.unseen_level is None else part.unseen_level[rows]
        self.weight: Floats | None = None if part.weight is None else part.weight[rows]
        self.plotted: Mapping[str, Floats] = {name: column[rows] for name, column in part.plotted.items()}
        needs = assembly.needs
        ungrouped = -1 if needs.to_classify else 0
        self.group = self._codes(Key("group", needs.group)) if needs.group else np.full(len(self.kept), ungrouped)
        self.subject = self._codes(Key("subject", needs.subject)) if needs.subject else None
        self.fold_keys: Mapping[str, Ints] = {
            **{scheme: self._codes(Key("fold", column)) for scheme, column in needs.folds.items()},
            **{scheme: held[rows] for scheme, held in part.holdouts.items()},
        }

    def _codes(self, key: Key) -> Ints:
        return self._lookups[key].take(self._part.labels[key].codes[self._rows])

    @property
    def x(self) -> Floats:
        if self._x is not None:
            return self._x
        x = self._matrix()
        if self._assembly.small:
            self._x = x
        return x

    def _matrix(self) -> Floats:
        assembly, numbers = self._assembly, self._part.numbers
        if isinstance(numbers, np.ndarray) and assembly.plain:
            return numbers[self._rows]
        x = np.empty((len(self.kept), assembly.width), order="F")
        columns = numbers.T if isinstance(numbers, np.ndarray) else numbers
        for place, column in zip(assembly.numeric, columns, strict=True):
            x[:, place] = column[self._rows]
        for key, pairs in assembly.indicators.items():
            codes = self._codes(key)
            for level, place in pairs:
                x[:, place] = np.where(codes < 0, np.nan, codes == level)
        x[:, assembly.unread] = np.nan
        return x

    def ids(self, rows: Ints) -> pa.Array:
        rows = np.asarray(rows, np.int64)
        if self._part.id is None:
            return _row_numbers(rows + self.first_row + 1)
        ids = self.own_ids(rows)
        if ids.null_count or not arrow.lengths(ids).all():
            numbers = (rows + self.first_row + 1).tolist()
            return arrow.strings([id or str(number) for id, number in zip(ids.to_pylist(), numbers, strict=True)])
        return ids

    def own_ids(self, rows: Ints) -> pa.Array:
        """Empty or null where a row has none."""
        assert self._part.id
        return self._part.id.ids(rows + self._rows.start)

    def labels(self) -> pa.Array:
        coded = self._part.group_as_read
        if coded is None:
            return pa.nulls(len(self.kept), pa.string())
        codes = coded.codes[self._rows]
        return arrow.strings(coded.labels).take(arrow.from_numpy(codes, codes >= 0))

    def locate(self, row: int) -> str:
        return self._part.origin.locate(int(self._part.lines[self._rows.start + row]))


def _row_numbers(numbers: Ints) -> pa.Array:
    return arrow.from_numpy(numbers).cast(pa.string())


@dataclass(frozen=True)
class Share:
    """The `Partition` of a surveyed source."""

    assembly: Assembly
    load: Loader
    placements: Sequence[Placement]

    def batches(self) -> Iterator[PartBatch]:
        return iter(self._cached) if self.assembly.small else self._batches()

    @cached_property
    def _cached(self) -> list[PartBatch]:
        return list(self._batches())

    def _batches(self) -> Iterator[PartBatch]:
        for part, placement in zip(self.load(), self.placements, strict=True):
            # Batches of equal size, which may be up to a quarter too large to avoid one more.
            count = max(1, round(len(part) / self.assembly.batch_rows + 0.25))
            size = math.ceil(len(part) / count)
            before = placement.cases_before
            for start in range(0, len(part), size):
                batch = PartBatch(self.assembly, part, placement, slice(start, start + size), before)
                yield batch
                if start + size < len(part):
                    used = slice(None) if batch.used.all() else batch.used
                    weight = None if batch.weight is None else batch.weight[used]
                    before = before + np.bincount(batch.group[used], weight, len(before)).astype(np.int64)

    def __reduce__(self) -> tuple[object, ...]:
        """Leaves the cached batches behind."""
        return Share, (self.assembly, self.load, self.placements)


def partitions_of(
    found: Survey, layout: Layout, codes: Mapping[Key, Mapping[str, int]], groups: int, batch_rows: int | None
) -> list[Share]:
    """`codes` gives each label its final number, and there are `groups` of those for the group column."""
    needs = found.needs
    places = {(column.source, column.level): place for place, column in enumerate(layout.columns)}
    indicators = {
        Key("level", name): tuple(
            (number, places[name, level]) for number, level in enumerate(layout.levels[name]) if (name, level) in places
        )
        for name in needs.categorical
    }
    width = len(layout.columns)
    assembly = Assembly(
        needs,
        width,
        tuple(places[name, None] for name in needs.numeric),
        indicators,
        batch_rows or default_batch_rows(max(width, groups)),
        small=found.rows.read * (width + 4) <= _READY_CELLS,
    )
    final = {key: vocabulary.final_numbers(codes[key]) for key, vocabulary in found.vocabularies.items()}
    before = np.zeros(max(groups, 1), np.int64)
    partitions = []
    for load, its_places in found.shares:
        placements = []
        for place in its_places:
            lookups = {key: np.append(final[key][numbers], -1) for key, numbers in place.numbers.items()}
            placements.append(Placement(place.first_row, lookups, before))
            before = before.copy()
            np.add.at(before, lookups[Key("group", needs.group)][:-1] if needs.group else [0], place.cases)
        partitions.append(Share(assembly, load, placements))
    return partitions
