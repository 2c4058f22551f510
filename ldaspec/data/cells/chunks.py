"""Columns as a reader found them, and their two readings: as numbers and as labels."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field, replace
from functools import cache
from typing import cast

import numpy as np
import pyarrow as pa

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.data.cells import arrow
from ldaspec.data.cells.labels import spell
from ldaspec.data.cells.notation import TRUTHS, MissingCodes, Notation, tidy
from ldaspec.data.cells.side_by_side import SideBySide
from ldaspec.immutable import immutable, unlocked_property

# What Arrow raises for a value that Python can't hold: broken UTF-8, a date past 9999, an exotic type.
UNREADABLE_VALUES = (UnicodeError, OverflowError, pa.ArrowNotImplementedError, pa.ArrowInvalid)
# The cells from which a stretch of a file gets its notation.
_EVIDENCE = 2_000
# Between the labels of crossed columns, until they are told apart again. No cleaned label has it.
JOINT = "\x1f"


@immutable
class Coded:
    """A column as labels: `codes` has each row's position in `labels`, or −1."""

    codes: Ints
    labels: list[str]

    @classmethod
    def of(cls, codes: Ints, spellings: Sequence[str], no_label: Callable[[str], bool] = operator.not_) -> Coded:
        """Joins repeated spellings."""
        positions: dict[str, int] = {}
        lookup = [-1 if no_label(text) else positions.setdefault(text, len(positions)) for text in spellings]
        if len(positions) < len(spellings):
            codes = np.array([*lookup, -1], np.int32)[codes]
        return cls(codes, list(positions))

    def crossed(self, other: Coded, joint: str = JOINT) -> Coded:
        """The combinations that occur. A row that lacks either label has none."""
        both = (self.codes >= 0) & (other.codes >= 0)
        pairs = np.where(both, self.codes.astype(np.int64) * len(other.labels) + other.codes, -1)
        present, codes = np.unique(pairs, return_inverse=True)
        places = (divmod(pair, len(other.labels)) if pair >= 0 else None for pair in present.tolist())
        return Coded.of(codes, [f"{self.labels[at[0]]}{joint}{other.labels[at[1]]}" if at else "" for at in places])

    def texts(self) -> np.ndarray:
        return np.array([*self.labels, ""], object)[self.codes]


@immutable
class Cells:
    """A column of a chunk, as the file `stored` it. Any `values` are its numbers, with NaN where it needs parsing."""

    stored: pa.Array | pa.ChunkedArray | None
    values: Floats | None = None

    @classmethod
    def of(cls, cells: Sequence[object]) -> Cells:
        """From Python's values, which may be of any mix of types."""
        if (types := set(map(type, cells))) <= {float, type(None)}:
            return cls(None, np.fromiter(cells, float, len(cells)))
        if types <= {str, type(None)}:
            return cls(arrow.strings(list(map(cache(spell), cells))), np.full(len(cells), np.nan))
        values = np.array(
            [cell if isinstance(cell, int | float) and abs(cell) < 1e308 else np.nan for cell in cells], float
        )
        return cls(arrow.strings([spell(cell) for cell in cells]), values)

    def __getitem__(self, rows: slice | Ints) -> Cells:
        stored = self.stored
        if stored is not None and pa.types.is_string_view(stored.type) and not isinstance(rows, slice):
            stored = stored.cast(pa.string())  # Polars gives text as views, from which Arrow can't take rows.
        if stored is not None:
            stored = stored[rows] if isinstance(rows, slice) else stored.take(arrow.from_numpy(rows))
        return Cells(stored, None if self.values is None else self.values[rows])

    def decoded(self) -> Cells:
        """In one plain array, from which rows are quick to take, and which brings no whole dictionary along."""
        if self.stored is None or self._value_type == pa.float64():
            return Cells(None, self.stored_numbers())
        kind = pa.string() if arrow.is_text(self._value_type) else self._value_type
        return replace(self, stored=arrow.single(self.stored).cast(kind))

    @unlocked_property
    def _distinct(self) -> tuple[Ints, pa.Array]:
        """Each row's position among the distinct values, or −1."""
        stored = arrow.from_numpy(self.stored_numbers()) if self.stored is None else arrow.single(self.stored)
        if not pa.types.is_dictionary(stored.type):
            if arrow.is_opaque(stored.type):
                stored = arrow.strings([spell(value) for value in stored.to_pylist()])
            stored = stored.dictionary_encode()
        return np.nan_to_num(arrow.to_numpy(stored.indices), nan=-1).astype(np.int32, copy=False), stored.dictionary

    @property
    def _value_type(self) -> pa.DataType:
        kind = pa.float64() if self.stored is None else self.stored.type
        return kind.value_type if pa.types.is_dictionary(kind) else kind

    @property
    def single_precision(self) -> bool:
        return bool(pa.types.is_float32(self._value_type))

    @property
    def holds_text(self) -> bool:
        return self.stored is not None and arrow.is_text(self._value_type)

    def spellings(self, most: int | None = None) -> list[str]:
        distinct = self._distinct[1][:most]
        values = arrow.as_typed(arrow.to_numpy(distinct)).tolist() if self.single_precision else distinct.to_pylist()
        return [spell(value) for value in values]

    def coded(self, no_label: Callable[[str], bool] = operator.not_) -> Coded:
        return Coded.of(self._distinct[0], self.spellings(), no_label)

    def text(self, row: int) -> str:
        return str(self.ids(np.array([row]))[0].as_py())

    def ids(self, rows: Ints) -> pa.Array:
        """These cells as clean strings, empty or null where there is none."""
        import pyarrow.compute as pc

        cells = self[rows]
        if cells.stored is not None and (arrow.is_text(self._value_type) or pa.types.is_integer(self._value_type)):
            texts = arrow.single(cells.stored).cast(pa.string())
            # Printable ASCII with single inner spaces is clean as it is.
            if pc.all(pc.match_substring_regex(texts, "^([!-~]+( [!-~]+)*)?$")).as_py():
                return texts
        codes, distinct = cells._distinct
        used = Cells(distinct.take(arrow.from_numpy(codes, codes >= 0)))
        return arrow.strings(used.coded().texts().tolist())

    def __reduce__(self) -> tuple[object, ...]:
        """Arrow would pickle the whole of an array that `stored` is a slice of."""
        return Cells, (None if self.stored is None else pa.concat_arrays([arrow.single(self.stored)]), self.values)

    def marked_cells(self) -> list[str]:
        """Text cells that may show the file's notation."""
        if not arrow.is_text(self._value_type):
            return []
        unparsed = self if self.values is None else self[np.flatnonzero(np.isnan(self.values))]
        cells = [cell or "" for cell in unparsed._distinct[1].to_pylist()]
        marked = [cell for cell in cells if "," in cell or "." in cell]
        return [tidy(cell) for cell in marked[:_EVIDENCE] + [cell for cell in cells if cell.isdigit()][:_EVIDENCE]]

    def stored_numbers(self) -> Floats:
        if self.stored is None:
            return cast(Floats, self.values)
        # The direct cast of a decimal is off by a bit for some values.
        stored = self.stored.cast(pa.string()) if pa.types.is_decimal(self._value_type) else self.stored
        return arrow.to_numpy(stored if stored.type == pa.float64() else stored.cast(pa.float64(), safe=False))

    def numbers(
        self, notation: Callable[[], Notation], missing: MissingCodes, truths: bool = False
    ) -> tuple[Floats, Flags | None]:
        """The numbers, with NaN where there is none, and the cells that hold something else, if any do."""
        unreadable = None
        if self.stored is None or arrow.is_number(kind := self._value_type) or pa.types.is_boolean(kind):
            values = self.stored_numbers()
        else:
            codes, distinct = self._distinct
            texts = distinct if arrow.is_text(kind) else arrow.strings(self.spellings())
            parsed, failed = _parse(texts, notation(), missing, truths)
            values, unreadable = parsed[codes], failed[codes]
            if self.values is not None:
                unparsed = np.isnan(self.values)
                values, unreadable = np.where(unparsed, values, self.values), unreadable & unparsed
        if missing.numbers and (coded := np.isin(values, missing.numbers)).any():
            values = np.where(coded, np.nan, values)
        return values, unreadable if unreadable is not None and unreadable.any() else None


def _parse(texts: pa.Array, notation: Notation, missing: MissingCodes, truths: bool) -> tuple[Floats, Flags]:
    """Each text's number, and whether it failed. A last entry serves the rows that have no text."""
    import pyarrow.compute as pc

    values, failed = np.full(len(texts) + 1, np.nan), np.zeros(len(texts) + 1, bool)
    texts = pc.utf8_trim_whitespace(texts.cast(pa.string()))
    coded = pc.is_in(texts, arrow.strings(sorted(missing.texts)))
    fits = pc.and_not(pc.match_substring_regex(texts, f"^(?:{notation.pattern})$"), coded)
    plain, parsed = texts.filter(fits), arrow.to_numpy(pc.indices_nonzero(fits))
    for mark in notation.thousands:
        plain = pc.replace_substring(plain, mark, "")
    values[parsed] = arrow.to_numpy(pc.replace_substring(plain, notation.decimal or ".", ".").cast(pa.float64()))
    # What is left is a code, a word, or a number that needs tidying.
    for position in np.flatnonzero(np.isnan(values[:-1])).tolist():
        text = tidy(texts[position].as_py() or "")
        if not missing.no_number(text):
            value = TRUTHS.get(text.casefold()) if truths and text.casefold() in TRUTHS else notation.read(text)
            values[position], failed[position] = (np.nan, True) if value is None else (value, False)
    return values, failed


@immutable
class Chunk:
    """Consecutive rows of a table: the columns that were asked for, by position, and each row's line.

    A wide table may also have its `doubles` as one matrix, which spares a look at each of them.
    """

    columns: Mapping[int, Cells]
    lines: range | Ints
    doubles: SideBySide | None = field(default=None, kw_only=True)

    def __getitem__(self, rows: slice | Ints) -> Chunk:
        lines = self.lines[rows] if isinstance(rows, slice) else np.asarray(self.lines)[rows]
        doubles = self.doubles and replace(self.doubles, matrix=self.doubles.matrix[rows])
        return Chunk({at: cells[rows] for at, cells in self.columns.items()}, lines, doubles=doubles)

    def without(self, rows: Sequence[int]) -> Chunk:
        return self[np.delete(np.arange(len(self.lines)), rows)] if rows else self
