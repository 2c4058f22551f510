"""A survey as a dataset: partitions and batches of its segments, with their labels in their final numbers."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells import arrow
from ldaspec.data.dataset import Dataset, Layout
from ldaspec.data.sampling_weights import Rescaling
from ldaspec.data.schema.needs import LabelColumn
from ldaspec.data.survey.groups import Coding
from ldaspec.data.survey.reading import Placement, Survey
from ldaspec.data.survey.segments import Segment
from ldaspec.data.survey.storage import Loader
from ldaspec.immutable import immutable


class Assembly:
    """How a segment's columns make up `Batch.x`. They are `plain` if they are its columns as they stand."""

    def __init__(self, survey: Survey, layout: Layout, batch_rows: int, weight_scale: float) -> None:
        self.weight_scale = weight_scale
        self.needs, self.levels, self.batch_rows = survey.needs, layout.levels, batch_rows
        self.copy_types = survey.copy_types
        self.plain = not layout.levels and tuple(column.source for column in layout.columns) == self.needs.numeric
        self._columns = layout.columns

    @cached_property
    def places(self) -> dict[tuple[str, str | None], int]:
        return {(column.source, column.level): place for place, column in enumerate(self._columns)}


class SegmentBatch:
    """A `Batch` of some rows of one segment. Each of the placement's `numbers` ends in −1, which a code of −1 picks."""

    def __init__(self, assembly: Assembly, segment: Segment, placement: Placement, rows: slice, before: Ints) -> None:
        self._assembly, self._segment, self._numbers, self._rows = assembly, segment, placement.numbers, rows
        self.row: Ints = segment.offsets[rows] + placement.first_row
        self.cases_before = before
        self.has_ids = segment.id is not None
        self.kept: Flags = segment.kept[rows]
        self.complete: Flags = segment.complete[rows]
        self.used: Flags = segment.used[rows]
        self.unseen_level: Flags = segment.unseen_level[rows]
        self.weight: Floats | None = None if segment.weight is None else segment.weight[rows]
        self.whole_rows = segment.sampling_weight is not None
        if segment.sampling_weight is not None:
            self.weight = segment.sampling_weight[rows] * assembly.weight_scale
        self.plotted: Mapping[str, Floats] = {name: column[rows] for name, column in segment.plotted.items()}
        needs = assembly.needs
        ungrouped = -1 if needs.to_classify else 0
        self.group = self._codes(needs.group_column) if needs.group else np.full(len(self.kept), ungrouped)
        self.subject = self._codes(LabelColumn("subject", needs.subject)) if needs.subject else None
        self.fold_keys: Mapping[str, Ints] = {
            **{scheme: self._codes(LabelColumn("fold", column)) for scheme, column in needs.folds.items()},
            **{scheme: held[rows] for scheme, held in segment.holdouts.items()},
        }

    def _codes(self, column: LabelColumn) -> Ints:
        return self._numbers[column].take(self._segment.labels[column].codes[self._rows])

    @property
    def x(self) -> Floats:
        assembly, numbers = self._assembly, self._segment.numbers
        if isinstance(numbers, np.ndarray) and assembly.plain:
            return numbers[self._rows]
        x, unread = np.empty((len(self.kept), len(assembly.places)), order="F"), dict(assembly.places)
        columns = numbers.T if isinstance(numbers, np.ndarray) else numbers
        for name, column in zip(assembly.needs.numeric, columns, strict=True):
            x[:, unread.pop((name, None))] = column[self._rows]
        for name in assembly.needs.categorical:
            codes = self._codes(LabelColumn("level", name))
            for code, level in enumerate(assembly.levels[name][1:], 1):
                x[:, unread.pop((name, level))] = np.where(codes < 0, np.nan, codes == code)
        x[:, list(unread.values())] = np.nan
        return x

    def ids(self, rows: Ints) -> pa.Array:
        import pyarrow.compute as pc

        numbers = arrow.from_numpy(self.row[rows] + 1).cast(pa.string())
        if not self.has_ids:
            return numbers
        ids = pc.coalesce(self.ids_as_read(rows), numbers)
        return pc.if_else(pc.binary_length(ids).cast(pa.bool_()), ids, numbers)

    def ids_as_read(self, rows: Ints) -> pa.Array:
        assert self._segment.id
        return self._segment.id.ids(np.asarray(rows, np.int64) + self._rows.start)

    def labels(self) -> pa.Array:
        coded = self._segment.group_as_read
        if coded is None:
            return pa.nulls(len(self.kept), pa.string())
        codes = coded.codes[self._rows]
        return arrow.strings(coded.labels).take(arrow.from_numpy(codes, codes >= 0))

    def copies(self) -> dict[str, pa.Array]:
        types = self._assembly.copy_types
        return {name: copy.array(self._rows, types[name]) for name, copy in self._segment.copies.items()}

    def locate(self, row: int) -> str:
        return self._segment.origin.locate(int(self._segment.lines[self._rows.start + row]))


@immutable
class SegmentPartition:
    """A `Partition` of a surveyed source: the segments that one loader gives."""

    assembly: Assembly
    load: Loader[Segment]
    placements: Sequence[Placement]
    cases_before: Ints

    def batches(self) -> Iterator[SegmentBatch]:
        before = self.cases_before
        for segment, placement in zip(self.load(), self.placements, strict=True):
            # Batches of equal size, which may be up to a quarter too large to avoid one more.
            size = math.ceil(len(segment) / max(1, round(len(segment) / self.assembly.batch_rows + 0.25)))
            for start in range(0, len(segment), size):
                batch = SegmentBatch(self.assembly, segment, placement, slice(start, start + size), before)
                yield batch
                used = slice(None) if batch.used.all() else batch.used
                weight = None if batch.weight is None or batch.whole_rows else batch.weight[used]
                before = before + np.bincount(batch.group[used], weight, len(before)).astype(np.int64)


def dataset_of(survey: Survey, layout: Layout, codings: Mapping[LabelColumn, Coding]) -> Dataset:
    """With no notices yet. `codings` gives each label its final number."""
    needs, census, group = survey.needs, survey.census, survey.needs.group_column
    labels = codings[group].labels if needs.group else layout.groups
    group_rows, group_cases = np.array([[census.used], [census.cases]])
    if needs.group:
        _, group_rows, group_cases = survey.vocabularies[group].totals(codings[group].codes, len(labels))
    width = max(len(layout.columns), len(labels))
    codes = codings[group].codes if needs.group else {"": 0}
    rescaling = Rescaling.of(census.sampling_weights, codes, len(group_rows)) if census.sampling_weights else None
    batch_rows = survey.source.rows_in_a_batch(width)
    assembly = Assembly(survey, layout, batch_rows, rescaling.scale if rescaling else 1.0)
    final = {column: met.final_numbers(codings[column].codes) for column, met in survey.vocabularies.items()}
    before, partitions = np.zeros(len(group_rows), np.int64), []
    for load, provisional in survey.shares:
        placements = [
            replace(one, numbers={column: np.append(final[column][one.numbers[column]], -1) for column in final})
            for one in provisional
        ]
        partitions.append(SegmentPartition(assembly, load, placements, before.copy()))
        for placement in placements:
            np.add.at(before, placement.numbers[group][:-1] if needs.group else [0], placement.cases)
    return Dataset(
        layout,
        partitions,
        survey.rows,
        labels,
        group_rows,
        group_cases,
        rescaling,
        files=survey.source.hashes.files(file.rows for file in survey.files),
        left_out=tuple(survey.left_out),
        nondetects=_nondetects(survey, codes, len(group_rows)),
        subjects=len(codings[LabelColumn("subject", needs.subject)].labels) if needs.subject else 0,
        fold_levels={scheme: codings[LabelColumn("fold", name)].labels for scheme, name in needs.folds.items()},
    )


def _nondetects(survey: Survey, codes: Mapping[str, int], groups: int) -> dict[str, Ints]:
    """For every measured column, under `nondetects`."""
    cases = {}
    if (watch := survey.needs.watch) and survey.needs.recoding.fraction:
        cases = {name: np.zeros(groups, int) for name in watch.columns if name in watch.measured}
    for (name, label), count in survey.census.nondetects.items():
        cases.setdefault(name, np.zeros(groups, int))[codes[label]] += count
    return cases
