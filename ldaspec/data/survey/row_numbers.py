"""Follows a column that may be a row number through every row of a source."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.data.schema.non_measurements import Pattern, mostly_filled


@dataclass(frozen=True)
class Run:
    """Enough about a stretch of a column to judge the whole. The checksum stands in for the set of values."""

    rows: int
    whole: bool = True
    count: int = 0
    first: int = 0
    last: int = 0
    low: int = 0
    high: int = 0
    rising: bool = True
    checksum: int = 0

    @staticmethod
    def of(column: Floats) -> Run:
        values = column[column == column]
        if not len(values):
            return Run(len(column))
        if abs(values).max() >= 2**63 or (values != values.round()).any():
            return Run(len(column), whole=False)
        first, last, low, high = (int(value) for value in (values[0], values[-1], values.min(), values.max()))
        rising = bool((values[1:] > values[:-1]).all())
        return Run(len(column), True, len(values), first, last, low, high, rising, _checksum(values))

    def then(self, other: Run) -> Run:
        earlier, later = (self if self.count else other), (other if other.count else self)
        return Run(
            self.rows + other.rows,
            self.whole and other.whole,
            self.count + other.count,
            earlier.first,
            later.last,
            min(earlier.low, later.low),
            max(earlier.high, later.high),
            self.rising and other.rising and (earlier is later or self.last < other.first),
            (self.checksum + other.checksum) % 2**64,
        )

    @property
    def pattern(self) -> Pattern | None:
        if not self.whole or not mostly_filled(self.count, self.rows):
            return None
        if self.high - self.low + 1 == self.count:
            step = 1 << 20
            stretches = (np.arange(at, min(at + step, self.high + 1)) for at in range(self.low, self.high + 1, step))
            if self.rising or sum(map(_checksum, stretches)) % 2**64 == self.checksum:
                return "consecutive"
        return "rising" if self.rising else None


def _checksum(values: Floats | Ints) -> int:
    """A sum of scrambled values, which two different sets all but never share."""
    bits = values.astype("int64").view("uint64") * 0x9E3779B97F4A7C15
    bits = (bits ^ (bits >> 31)) * 0xBF58476D1CE4E5B9
    return int((bits ^ (bits >> 29)).sum())
