"""Columns as a reader found them, and their two readings: as numbers and as labels."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property

import numpy as np
import pyarrow as pa

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells import arrow
from ldaspec.data.cells.labels import spell
from ldaspec.data.cells.notation import INFINITY, TRUTHS, MissingCodes, Notation, tidy

# What Arrow raises for a value that Python can't hold: broken UTF-8, a date past 9999, an exotic type.
UNREADABLE_VALUES = (UnicodeError, OverflowError, pa.ArrowNotImplementedError)
# The cells from which a stretch of a file gets its notation.
_EVIDENCE = 2_000


def is_empty(text: str) -> bool:
    return not text


@dataclass(frozen=True)
class Coded:
    """Each row's position in `labels`, or −1."""

    codes: Ints
    labels: list[str]

    @classmethod
    def of(cls, codes: Ints, spellings: Sequence[str], no_label: Callable[[str], bool] = is_empty) -> Coded:
        """Joins repeated spellings."""
        positions: dict[str, int] = {}
        lookup = [-1 if no_label(text) else positions.setdefault(text, len(positions)) for text in spellings]
        if len(positions) < len(spellings):
            codes = np.array([*lookup, -1], np.int32)[codes]
        return cls(codes, list(positions))

    def texts(self) -> np.ndarray:
        return np.array([*self.labels, ""], object)[self.codes]


def _spell(value: object) -> str:
    return spell(value.date() if isinstance(value, datetime) and value.time() == time() else value)


@dataclass(frozen=True)
class Cells:
    """`stored` is what the file holds. Any `values` are its numbers, with NaN where `stored` needs parsing."""

    stored: pa.Array | pa.ChunkedArray | None
    values: Floats | None = None

    @classmethod
    def of(cls, cells: Sequence[object]) -> Cells:
        """From Python's values, which may be of any mix of types."""
        if set(map(type, cells)) <= {float, type(None)}:
            return cls(None, np.array(cells, float))
        values = np.array([cell if isinstance(cell, int | float) else np.nan for cell in cells], float)
        return cls(arrow.strings([_spell(cell) for cell in cells]), values)

    def __getitem__(self, rows: slice | Ints) -> Cells:
        stored = self.stored
        if stored is not None:
            stored = stored[rows] if isinstance(rows, slice) else stored.take(arrow.from_numpy(rows))
        return Cells(stored, None if self.values is None else self.values[rows])

    @cached_property
    def _distinct(self) -> tuple[Ints, pa.Array]:
        """Each row's position among the distinct values, or −1."""
        if self.stored is None:
            assert self.values is not None
            stored = arrow.from_numpy(self.values)
        else:
            stored = arrow.single(self.stored)
        if not pa.types.is_dictionary(stored.type):
            if pa.types.is_null(stored.type) or pa.types.is_nested(stored.type):
                stored = arrow.strings([spell(value) for value in stored.to_pylist()])
            stored = stored.dictionary_encode()
        indices = stored.indices if stored.type.index_type == pa.int32() else stored.indices.cast(pa.int32())
        return arrow.to_numpy(indices, -1), stored.dictionary

    @property
    def _value_type(self) -> pa.DataType:
        kind = pa.float64() if self.stored is None else self.stored.type
        return kind.value_type if pa.types.is_dictionary(kind) else kind

    def spellings(self, most: int | None = None) -> list[str]:
        distinct = self._distinct[1][:most]
        if pa.types.is_float32(distinct.type):
            return [spell(float(str(value))) for value in arrow.to_numpy(distinct, np.nan)]
        return [_spell(value) for value in distinct.to_pylist()]

    def coded(self, no_label: Callable[[str], bool] = is_empty) -> Coded:
        return Coded.of(self._distinct[0], self.spellings(), no_label)

    def blank(self) -> Flags:
        if self._value_type == pa.float64():
            return np.isnan(self.stored_numbers())
        return self.coded().codes < 0

    def text(self, row: int) -> str:
        return str(self.ids(np.array([row]))[0].as_py())

    def ids(self, rows: Ints) -> pa.Array:
        """These cells as clean strings, empty or null where there is none."""
        if self.stored is not None and pa.types.is_dictionary(self.stored.type):
            codes, distinct = self._distinct[0][rows], self._distinct[1]
        else:
            codes, distinct = self[rows]._distinct
        if len(codes) > arrow.FEW and (arrow.is_text(distinct.type) or pa.types.is_integer(distinct.type)):
            import pyarrow.compute as pc

            texts = distinct.take(arrow.from_numpy(codes, codes >= 0)).cast(pa.string())
            # Printable ASCII with single inner spaces is clean as it is.
            if pc.all(pc.match_substring_regex(texts, "^([!-~]+( [!-~]+)*)?$")).as_py():
                return texts
        return arrow.strings([_spell(distinct[code].as_py()) if code >= 0 else "" for code in codes.tolist()])

    def __reduce__(self) -> tuple[object, ...]:
        """Arrow would pickle the whole of an array that `stored` is a slice of."""
        return Cells, (None if self.stored is None else pa.concat_arrays([arrow.single(self.stored)]), self.values)

    def marked_cells(self) -> list[str]:
        """Text cells that may show the file's notation."""
        if not arrow.is_text(self._value_type):
            return []
        codes, distinct = self._distinct
        if self.values is not None:
            unparsed = np.unique(codes[np.isnan(self.values) & (codes >= 0)])
            distinct = distinct.take(arrow.from_numpy(unparsed))
        cells = [cell or "" for cell in distinct.to_pylist()]
        marked = [cell for cell in cells if "," in cell or "." in cell]
        return [tidy(cell) for cell in marked[:_EVIDENCE] + [cell for cell in cells if cell.isdigit()][:_EVIDENCE]]

    def stored_numbers(self) -> Floats:
        if self.stored is None:
            assert self.values is not None
            return self.values
        stored = self.stored
        if pa.types.is_decimal(self._value_type):
            # The direct cast is off by a bit for some values.
            stored = stored.cast(pa.string())
        return arrow.to_numpy(stored if stored.type == pa.float64() else stored.cast(pa.float64(), safe=False), np.nan)

    def numbers(
        self, notation: Callable[[], Notation], missing: MissingCodes, truths: bool = False
    ) -> tuple[Floats, Flags | None]:
        """The numbers, with NaN where there is none, and the cells that hold something else, if any do."""
        kind, unreadable = self._value_type, None
        if arrow.is_number(kind) or pa.types.is_boolean(kind):
            values = self.stored_numbers()
        else:
            codes, distinct = self._distinct
            if self.values is not None:
                codes = np.where(np.isnan(self.values), codes, -1)
            texts = distinct if arrow.is_text(kind) else arrow.strings(self.spellings())
            parsed, failed = _parse(texts, notation(), missing, truths)
            values, unreadable = parsed[codes], failed[codes]
            if self.values is not None:
                values = np.where(np.isnan(self.values), values, self.values)
        if missing.numbers and (coded := np.isin(values, missing.numbers)).any():
            values = np.where(coded, np.nan, values)
        return values, unreadable if unreadable is not None and unreadable.any() else None


def _parse(texts: pa.Array, notation: Notation, missing: MissingCodes, truths: bool) -> tuple[Floats, Flags]:
    """Each text's number, and whether it failed. A last entry serves the rows that have no text."""
    values = np.full(len(texts) + 1, np.nan)
    failed = np.zeros(len(texts) + 1, bool)
    rest = np.arange(len(texts))
    if len(texts) > arrow.FEW:
        import pyarrow.compute as pc

        texts = pc.utf8_trim_whitespace(texts.cast(pa.string()))
        fits = arrow.to_numpy(pc.match_substring_regex(texts, f"^(?:{notation.pattern})$"))
        if missing.texts:
            fits = fits & ~arrow.to_numpy(pc.is_in(texts, arrow.strings(sorted(missing.texts))))
        plain = texts.filter(arrow.from_numpy(fits))
        for mark in notation.thousands:
            plain = pc.replace_substring(plain, mark, "")
        plain = pc.replace_substring(plain, notation.decimal or ".", ".")
        values[:-1][fits] = arrow.to_numpy(plain.cast(pa.float64()))
        rest = rest[~fits]
        texts = texts.take(arrow.from_numpy(rest))
    for position, cell in zip(rest.tolist(), texts.to_pylist(), strict=True):
        text = tidy(cell or "")
        if missing.no_number(text):
            continue
        if truths and text.casefold() in TRUTHS:
            value: float | None = TRUTHS[text.casefold()]
        else:
            value = np.inf if INFINITY.fullmatch(text) else notation.read(text)
        failed[position] = value is None
        values[position] = np.nan if value is None else value
    return values, failed


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of a table: the columns that were asked for, by position, and each row's line."""

    columns: Mapping[int, Cells]
    lines: range | Ints

    def without(self, rows: Sequence[int]) -> Chunk:
        if not rows:
            return self
        others = np.delete(np.arange(len(self.lines)), rows)
        return Chunk({at: cells[others] for at, cells in self.columns.items()}, np.asarray(self.lines)[others])
