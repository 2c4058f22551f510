"""A sample of distinct rows that is drawn by their content, so that a row's copies are drawn with it."""

from __future__ import annotations

import zlib
from collections.abc import Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.data.cells.chunks import Coded
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import stacked, take_rows
from ldaspec.stats.shuffle import hashed

EVERY_KEY = 2**64 - 1
_SAMPLED_CELLS = 200_000
_LOW_BITS = np.uint64(2**32 - 1)


def sample_size(columns: int) -> int:
    return min(max(_SAMPLED_CELLS // max(columns, 1), 500), 10_000)


def label_hashes(coded: Coded, rows: Ints | slice) -> Ints:
    """A number that stands for each row's label in every chunk alike."""
    present, places = np.unique(coded.codes[rows], return_inverse=True)
    return np.array([label_hash(coded.labels[code]) if code >= 0 else 0 for code in present.tolist()], int)[places]


def label_hash(label: str) -> int:
    return zlib.crc32(label.encode(errors="replace"))


def lowest(keys: Ints, rows: Ints, size: int) -> Ints:
    """Those of the `rows` that can be among the `size` lowest distinct keys."""
    if len(rows) <= size:
        return rows
    ascending = np.sort(keys[rows] | _LOW_BITS)
    return rows[keys[rows] <= ascending[np.append(ascending[:-1] != ascending[1:], True)][:size][-1]]


@immutable
class RowSample:
    """Distinct rows, lowest `key` first. Each stands for `count` rows with its predictors and its group.

    `content` is a hash of the predictors. `subject` is −1 where the copies belong to several, and `first` and `last`
    say where they lie.
    """

    key: Ints
    content: Ints
    group: Ints
    count: Ints
    subject: Ints
    first: Ints
    last: Ints
    x: Floats

    @staticmethod
    def keys(rough: Ints, content: Ints, group: Ints) -> Ints:
        """A `rough` key is equal for equal rows, but need not tell all others apart: its low bits are made to."""
        return (rough & ~_LOW_BITS) | (hashed(group, content) & _LOW_BITS)

    @staticmethod
    def of(key: Ints, content: Ints, group: Ints, subject: Ints, place: Ints, x: Floats, size: int) -> RowSample:
        key = RowSample.keys(key, content, group)
        return RowSample.merged([RowSample(key, content, group, np.ones(len(x), int), subject, place, place, x)], size)

    @staticmethod
    def merged(samples: Sequence[RowSample], size: int) -> RowSample:
        key, content, group, count, subject, first, last, x = (
            stacked(parts) for parts in zip(*(vars(sample).values() for sample in samples), strict=True)
        )
        order = np.argsort(key)
        starts = np.flatnonzero(np.diff(key[order], prepend=~key[order[:1]]))
        order, starts = order[: starts[size] if len(starts) > size else None], starts[:size]
        first_copy = order[starts]
        lowest_subject, highest_subject = (ends.reduceat(subject[order], starts) for ends in (np.minimum, np.maximum))
        return RowSample(
            key[first_copy],
            content[first_copy],
            group[first_copy],
            np.add.reduceat(count[order], starts),
            np.where(lowest_subject == highest_subject, lowest_subject, -1),
            np.minimum.reduceat(first[order], starts),
            np.maximum.reduceat(last[order], starts),
            take_rows(x, first_copy),
        )


class Sampling:
    """A sample as it grows. Only rows with a key up to `bound` can still enter it, so workers can skip the others."""

    def __init__(self, size: int) -> None:
        self.size, self.bound = size, EVERY_KEY
        self._pieces: list[RowSample] = []

    def add(self, piece: RowSample) -> None:
        self._pieces.append(piece)
        # Merging copies the rows, so it waits until there is much to drop.
        if sum(len(piece.key) for piece in self._pieces) > 1.5 * self.size or len(self._pieces) > 256:
            self._pieces = [merged := self.sample()]
            self.bound = int(merged.key[-1] | _LOW_BITS) if len(merged.key) == self.size else EVERY_KEY

    def sample(self) -> RowSample:
        return self._pieces[0] if len(self._pieces) == 1 else RowSample.merged(self._pieces, self.size)
