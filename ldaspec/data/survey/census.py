"""The counts of the rows that `where` keeps: what became of them, and which labels they have."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import field
from operator import add

import numpy as np

from ldaspec.arrays import Flags, Ints
from ldaspec.data.cells.chunks import Coded
from ldaspec.data.sampling_weights import weight_sums
from ldaspec.data.survey.segments import ParsedChunk, Segment
from ldaspec.immutable import immutable
from ldaspec.wording import listed

LEFT_OUT = 100


@immutable
class Census:
    """What became of some kept rows. Every field adds up over chunks."""

    incomplete: int = 0
    unlabelled: int = 0
    used: int = 0
    cases: int = 0
    with_gaps: int = 0
    with_unseen_level: int = 0
    gaps: Counter[str] = field(default_factory=Counter)  # rows by column
    sole_gaps: Counter[str] = field(default_factory=Counter)  # labelled rows that lack nothing else
    unseen_levels: Counter[tuple[str, str]] = field(default_factory=Counter)  # rows by column and level
    non_labels: Counter[tuple[str, str]] = field(default_factory=Counter)  # by column, and what stands for a label
    nondetects: Counter[tuple[str, str]] = field(default_factory=Counter)  # cases by column and group label
    sampling_weights: Counter[tuple[str, int]] = field(default_factory=Counter)  # sums by group label and power

    @staticmethod
    def of(parsed: ParsedChunk) -> Census:
        segment, incomplete, unseen = parsed.segment, parsed.incomplete, parsed.unseen
        unlabelled = segment.kept & ~incomplete & ~segment.used
        gaps = {name: missing & incomplete for name, missing in parsed.gaps.items()}
        levels = {name: coded.texts()[segment.kept & (coded.codes >= 0)] for name, coded in unseen.items()}
        lacking = np.sum(list(gaps.values()), axis=0)
        sole = (lacking == 1) & parsed.labelled & ~segment.unseen_level
        return Census(
            int(np.count_nonzero(incomplete)),
            int(np.count_nonzero(unlabelled)),
            int(np.count_nonzero(segment.used)),
            int(np.count_nonzero(segment.used) if segment.weight is None else segment.weight[segment.used].sum()),
            int(np.count_nonzero(lacking)),
            int(np.count_nonzero(segment.unseen_level & segment.kept)),
            Counter({name: int(np.count_nonzero(missing)) for name, missing in gaps.items()}),
            Counter({name: int(np.count_nonzero(missing & sole)) for name, missing in gaps.items()}),
            Counter((name, level) for name in levels for level in levels[name]),
            _non_labels(parsed, unlabelled) if unlabelled.any() else Counter(),
            _nondetects(parsed),
            _sampling_weights(parsed),
        )

    def __add__(self, other: Census) -> Census:
        return Census(*map(add, vars(self).values(), vars(other).values()))

    def ranked_gaps(self) -> dict[str, int]:
        return dict(sorted(self.gaps.items(), key=lambda gap: (-gap[1], gap[0])))


def _non_labels(parsed: ParsedChunk, unlabelled: Flags) -> Counter[tuple[str, str]]:
    lacking = {name: unlabelled & (coded.codes < 0) for name, coded in parsed.factors.items()}
    return Counter(
        (name, cell) for name, rows in lacking.items() for cell in parsed.scope.cells(name).coded().texts()[rows]
    )


def _groups(parsed: ParsedChunk) -> Coded:
    return parsed.segment.labels.get(parsed.needs.group_column) or Coded(np.zeros(len(parsed.segment), int), [""])


def _sampling_weights(parsed: ParsedChunk) -> Counter[tuple[str, int]]:
    if (weight := parsed.segment.sampling_weight) is None:
        return Counter()
    group, used = _groups(parsed), parsed.segment.used
    return weight_sums(weight[used], Coded(group.codes[used], group.labels))


def _nondetects(parsed: ParsedChunk) -> Counter[tuple[str, str]]:
    segment, cases = parsed.segment, Counter[tuple[str, str]]()
    for name, below in parsed.scope.nondetects.items():
        group, rows = _groups(parsed), below & segment.used
        counts = np.bincount(group.codes[rows], None if segment.weight is None else segment.weight[rows])
        cases.update({(name, label): int(count) for label, count in zip(group.labels, counts, strict=False)})
    return cases


def first_left_out(parsed: ParsedChunk) -> list[tuple[int, str, str]]:
    """The offset, the id or "", and the reason of the first rows that are kept but not used."""
    segment = parsed.segment
    rows = np.flatnonzero(segment.kept & ~segment.used)[: 0 if parsed.needs.to_classify else LEFT_OUT]
    ids = segment.id.ids(rows).to_pylist() if segment.id and len(rows) else [""] * len(rows)

    def reason(row: int) -> str:
        unseen = [name for name, coded in parsed.unseen.items() if coded.codes[row] >= 0]
        missing = [name for name, gaps in parsed.gaps.items() if gaps[row]]
        if missing:
            return f"missing {listed(missing, most=3)}"
        return f"unseen level of {listed(unseen, most=3)}" if unseen else "no group label"

    return list(zip(segment.offsets[rows].tolist(), ids, map(reason, rows.tolist()), strict=True))


def count_labels(coded: Coded, segment: Segment) -> Ints:
    """Kept rows, used rows and cases × labels."""
    # Place 0 collects the rows with no label, and those that don't count.
    size, places = len(coded.labels) + 1, coded.codes + 1
    kept = np.bincount(places, minlength=size)
    used = kept if segment.used.all() else np.bincount(places * segment.used, minlength=size)
    cases = used if segment.weight is None else np.bincount(places * segment.used, segment.weight, size)
    return np.array([kept, used, cases], np.int64)[:, 1:]


class Vocabulary:
    """The labels of one column in a source's kept rows, under provisional `numbers` in order of first appearance."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self._counts = np.empty((3, 0), np.int64)

    def add(self, labels: Sequence[str], counts: Ints) -> Ints:
        """Returns the provisional number of each of a segment's labels."""
        numbers = np.array([self.numbers.setdefault(label, len(self.numbers)) for label in labels], np.intp)
        if len(self.numbers) > self._counts.shape[1]:
            self._counts = np.pad(self._counts, ((0, 0), (0, len(self.numbers))))
        self._counts[:, numbers] += counts
        return numbers

    def rows(self, *, used: bool = False) -> dict[str, int]:
        """Each label's kept rows, or its used ones."""
        return dict(zip(self.numbers, self._counts[int(used)].tolist(), strict=False))

    def final_numbers(self, codes: Mapping[str, int]) -> Ints:
        """By provisional number; −1 for a label that has no code."""
        return np.array([codes.get(label, -1) for label in self.numbers], np.intp)

    def totals(self, codes: Mapping[str, int], size: int) -> Ints:
        """Kept rows, used rows and cases × final numbers."""
        totals = np.zeros((size + 1, 3), np.int64)
        np.add.at(totals, self.final_numbers(codes), self._counts.T[: len(self.numbers)])
        return totals[:-1].T
