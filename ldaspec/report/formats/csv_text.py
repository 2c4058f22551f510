"""A table as delimited text, with every text in quotes and every float exact.

Printing floats is most of the work. orjson does it four times as fast as Arrow's writer, a matrix at a time.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TypeAlias

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from ldaspec.arrays import Floats, Ints
from ldaspec.data.cells.arrow import from_numpy, is_text, single, strings, to_numpy
from ldaspec.immutable import immutable
from ldaspec.report.formats.office import FORMULA, FORMULA_SIGNS, HARMLESS
from ldaspec.stats.matrices import slices

# So many cells at a time stay in the processor's cache, and let other threads have the interpreter in between.
_STRIP_CELLS = 50_000
# Labels that stand side by side are joined beforehand, in up to so many combinations.
_MOST_CHOICES = 500
_EXACT_WHOLE = 2.0**53
_NOTHING, _QUOTE = strings(["", '"'])


@immutable
class _Choice:
    """A piece of a line that is one of a few `texts`, or always the same."""

    texts: Sequence[str]
    codes: Ints | int = 0

    def then(self, later: _Choice) -> _Choice:
        texts = [first + second for first in self.texts for second in later.texts]
        return _Choice(texts, self.codes * len(later.texts) + later.codes)

    def arrow(self) -> pa.Scalar | pa.Array:
        texts = strings(self.texts)
        return texts[self.codes] if isinstance(self.codes, int) else texts.take(from_numpy(self.codes))


_Piece: TypeAlias = _Choice | pa.Array | Floats


def header_line(names: Sequence[str], separator: str) -> bytes:
    return (separator.join(_quoted(strings(names))) + "\n").encode()


def lines_of(table: pa.Table, separator: str) -> Iterator[pa.Buffer]:
    """The rows, some at a time."""
    parts = [piece.arrow() if isinstance(piece, _Choice) else piece for piece in _pieces(table, separator)]
    for strip in slices(table.num_rows, max(_STRIP_CELLS // table.num_columns, 64)):
        cut = (part if isinstance(part, pa.Scalar) else part[strip] for part in parts)
        texts = [_rows(part, separator) if isinstance(part, np.ndarray) else part for part in cut]
        yield _content(pc.binary_join_element_wise(*texts, _NOTHING, null_handling="replace"))


def without_nan(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """With null in its place."""
    if pa.types.is_floating(column.type) and pc.any(undefined := pc.is_nan(column)).as_py():
        return pc.if_else(undefined, pa.nulls(len(column), column.type), column)
    return column


def _pieces(table: pa.Table, separator: str) -> list[_Piece]:
    """What each line is joined from: marks and labels, other texts, and matrices of floats. The fewer, the quicker."""
    pieces: list[_Piece] = []
    for are_floats, run in groupby(map(_printable, table.columns), lambda cell: isinstance(cell[0], np.ndarray)):
        cells = list(run)
        for cell in [[np.array([floats for (floats,) in cells]).T]] if are_floats else cells:
            pieces += [*cell, _Choice([separator])]
    joined: list[_Piece] = []
    for piece in [*pieces[:-1], _Choice(["\n"])]:
        last = joined[-1] if joined else None
        if (
            isinstance(piece, _Choice)
            and isinstance(last, _Choice)
            and len(last.texts) * len(piece.texts) <= _MOST_CHOICES
        ):
            joined[-1] = last.then(piece)
        else:
            joined.append(piece)
    return joined


def _printable(column: pa.ChunkedArray) -> Sequence[_Piece]:
    """The pieces of its cells. Floats are left to `_rows`. A gap gets no quotes, which tells it from an empty text."""
    cells = single(column)
    if pa.types.is_dictionary(cells.type):
        labels = cells.dictionary
        if labels.type == pa.string() and not labels.null_count and (gap := len(labels)) < _MOST_CHOICES:
            codes = np.nan_to_num(to_numpy(cells.indices), nan=gap).astype(np.intp)
            return [_Choice([*_quoted(labels), ""], codes)]
        cells = cells.dictionary_decode()
    if is_text(cells.type):
        texts, quote = _escaped(cells.cast(pa.string())), _Choice(['"'])
        return (
            [pc.binary_join_element_wise(_QUOTE, texts, _QUOTE, _NOTHING)]
            if texts.null_count
            else [quote, texts, quote]
        )
    if cells.type != pa.float64() or np.isinf(values := to_numpy(cells)).any():  # JSON has no infinity
        return [without_nan(cells).cast(pa.string())]
    if len(values) and values[0] == values[-1] and (values == values[0]).all():
        return [_Choice(_rows(values[:1, None], ",").to_pylist())]
    if all(((part == np.rint(part)) & (abs(part) < _EXACT_WHOLE)).all() for part in (values[:8], values)):
        return [from_numpy(values.astype(np.int64)).cast(pa.string())]
    return [values]


def _quoted(texts: pa.Array) -> list[str]:
    return [f'"{text}"' for text in _escaped(texts).to_pylist()]


def _rows(matrix: Floats, separator: str) -> pa.Array:
    """Each row's cells as one text, cut from `[[1.5,2.0],[null,4.5]]`."""
    matrix = np.add(matrix, 0.0, order="C")  # which also turns −0 into 0
    text = orjson.dumps(matrix, option=orjson.OPT_SERIALIZE_NUMPY)
    if b"n" in text:
        text = text.translate(None, b"nul")
    if (matrix == np.rint(matrix)).any():
        text = text.replace(b".0,", b",").replace(b".0]", b"]")
    if separator != ",":
        text = text.replace(b",", separator.encode())
    starts = np.append(np.flatnonzero(np.frombuffer(text, np.uint8) == ord("["))[1:], len(text)).astype(np.int32)
    rows = pa.Array.from_buffers(pa.binary(), len(matrix), [None, pa.py_buffer(starts), pa.py_buffer(text)])
    return pc.binary_slice(rows, 1, -2).view(pa.string())


def _content(texts: pa.Array) -> pa.Buffer:
    """All the texts' bytes, end to end."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return (data or pa.py_buffer(b""))[ends[0] : ends[-1]]


def _escaped(texts: pa.Array) -> pa.Array:
    """With quotes doubled, and an apostrophe before what a spreadsheet would take for a formula."""
    content = bytes(_content(texts))
    if any(sign in content for sign in FORMULA_SIGNS.encode()):
        formula = pc.match_substring_regex(texts, FORMULA)
        if pc.any(formula).as_py():
            formula = pc.and_not(formula, pc.match_substring_regex(texts, HARMLESS))
            texts = pc.if_else(formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
    return pc.replace_substring(texts, '"', '""') if b'"' in content else texts
