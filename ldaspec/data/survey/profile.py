"""What all the rows of a file show, whichever of them `where` keeps."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from itertools import filterfalse

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.data.cells.chunks import UNREADABLE_VALUES
from ldaspec.data.cells.fields import numeric
from ldaspec.data.cells.labels import likeness
from ldaspec.data.schema.needs import compared_texts
from ldaspec.data.schema.non_measurements import Pattern, mostly_filled
from ldaspec.data.survey.scope import ChunkScope
from ldaspec.data.survey.segments import ParsedChunk
from ldaspec.engine.rows import merge
from ldaspec.immutable import immutable
from ldaspec.stats.shuffle import hashed

_PROBED_CELLS = 200


@immutable
class Profile:
    """The profile of a chunk, a file or a source. `matches` has the labels that look like a text in the spec."""

    rows: int = 0
    serials: Mapping[str, Serial] = field(default_factory=dict)  # of `Needs.maybe_running`
    probes: Counter[tuple[str, bool]] = field(default_factory=Counter)  # of `maybe_numeric`: cells that are numbers
    matches: frozenset[tuple[str, str]] = frozenset()  # column and label
    smallest: Mapping[str, float] = field(default_factory=dict)  # detected value, of the columns that need a limit
    sums: Floats | float = 0.0
    last_row: tuple[Floats, str] | None = None  # its numbers and its place, if it is kept and has no label

    @staticmethod
    def of(parsed: ParsedChunk) -> Profile:
        scope, needs = parsed.scope, parsed.needs
        probes: Counter[tuple[str, bool]] = Counter()
        for name in needs.maybe_numeric:
            with suppress(*UNREADABLE_VALUES):
                cells = filterfalse(scope.missing(name).no_number, scope.cells(name).spellings(_PROBED_CELLS))
                probes.update((name, numeric(cell) or needs.recoding.is_nondetect(cell)) for cell in cells)
        sought = {(name, likeness(text)) for name, text in compared_texts(needs.conditions)}
        sought |= {(name, likeness(text)) for name in needs.factors for text in needs.stated}
        labels = ((name, label) for name in dict(sought) for label in scope.labels(name).labels)
        coded = (
            (name, text, scope.columns.labels_by_code(name).get(text))
            for name, text in compared_texts(needs.conditions)
        )
        codes = {(name, text) for name, text, label in coded if label and label in scope.labels(name).labels}
        group, last_row = parsed.segment.labels.get(needs.group_column), None
        in_a_part = not needs.split or scope.labels(needs.split).codes[-1] >= 0
        if parsed.kept[-1] and in_a_part and (group is None or group.codes[-1] < 0):
            last_row = np.array([scope.numbers(name).data[-1] for name in needs.numeric]), scope.locate(scope.rows - 1)
        return Profile(
            scope.rows,
            {name: Serial.of(scope.numbers(name).data) for name in needs.maybe_running},
            probes,
            frozenset((name, label) for name, label in labels if (name, likeness(label)) in sought) | codes,
            {name: _smallest_detected(scope, name) for name, limit in needs.recoding.limits.items() if not limit},
            parsed.sums,
            last_row,
        )

    def __add__(self, later: Profile) -> Profile:
        with np.errstate(all="ignore"):
            sums = self.sums + later.sums
        return Profile(
            self.rows + later.rows,
            merge(self.serials, later.serials),
            self.probes + later.probes,
            self.matches | later.matches,
            {**self.smallest, **{name: min(at, self.smallest.get(name, at)) for name, at in later.smallest.items()}},
            sums,
            later.last_row,
        )

    def row_of_totals(self) -> str | None:
        """The place of a file's last row, if it adds up the others."""
        if self.last_row is None:
            return None
        last, place = self.last_row
        with np.errstate(all="ignore"):
            matches = np.count_nonzero((last != 0) & np.isclose(last, self.sums - last, rtol=1e-4, atol=0))
        # In a handful of rows of one column, it could be chance.
        sure = 2 * matches > np.count_nonzero(~np.isnan(last)) and self.rows > 3 and matches * self.rows >= 10
        return place if sure else None


def _smallest_detected(scope: ChunkScope, name: str) -> float:
    values = scope.unchecked(name).data
    return float(values.min(initial=np.inf, where=(values > 0) & ~scope.nondetects[scope.columns[name]]))


@immutable
class Serial:
    """Enough about a stretch of a column to tell whether all of it is a row number."""

    rows: int
    whole: bool = True
    count: int = 0
    low: float = np.inf
    high: float = -np.inf
    rising: bool = True
    checksum: int = 0  # stands in for the set of values

    @staticmethod
    def of(column: Floats) -> Serial:
        values = column[column == column]
        if (abs(values) >= 2**63).any() or (values != values.round()).any():
            return Serial(len(column), whole=False)
        low, high, rising = values.min(initial=np.inf), values.max(initial=-np.inf), (values[1:] > values[:-1]).all()
        return Serial(len(column), True, len(values), low, high, bool(rising), _checksum(values))

    def merge(self, later: Serial) -> Serial:
        return Serial(
            self.rows + later.rows,
            self.whole and later.whole,
            self.count + later.count,
            min(self.low, later.low),
            max(self.high, later.high),
            self.rising and later.rising and self.high < later.low,
            (self.checksum + later.checksum) % 2**64,
        )

    @property
    def pattern(self) -> Pattern | None:
        if not self.whole or not mostly_filled(self.count, self.rows):
            return None
        if self.high - self.low + 1 == self.count:
            step, end = 1 << 20, int(self.high) + 1
            stretches = (np.arange(at, min(at + step, end)) for at in range(int(self.low), end, step))
            if self.rising or sum(map(_checksum, stretches)) % 2**64 == self.checksum:
                return "consecutive"
        return "rising" if self.rising else None


def _checksum(values: Floats | Ints) -> int:
    """A sum of scrambled values, which two different sets all but never share."""
    return int(hashed(values.astype(np.int64), 0).sum())
