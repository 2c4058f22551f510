"""A table as delimited text, with every text in quotes and every float exact.

Printing floats is most of the work. orjson does it four times as fast as Arrow's writer, a matrix at a time.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from ldaspec.arrays import Floats
from ldaspec.data.cells.arrow import from_numpy, is_text, single, strings, to_numpy
from ldaspec.report.formats.office import FORMULA, FORMULA_SIGNS, HARMLESS
from ldaspec.stats.matrices import slices

# So many cells at a time stay in the processor's cache, and let other threads have the interpreter in between.
_STRIP_CELLS = 50_000
_EXACT_WHOLE = 2.0**53
_NOTHING, _QUOTE = strings(["", '"'])


def header_line(names: Sequence[str], separator: str) -> bytes:
    return (separator.join(f'"{name}"' for name in _escaped(strings(names)).to_pylist()) + "\n").encode()


def lines_of(table: pa.Table, separator: str) -> Iterator[memoryview]:
    """The rows, some at a time."""
    parts, step = _parts(table, separator), max(_STRIP_CELLS // table.num_columns, 64)
    for strip in slices(table.num_rows, step):
        cut = (part if isinstance(part, pa.Scalar) else part[strip] for part in parts)
        texts = [_rows(part, separator) if isinstance(part, np.ndarray) else part for part in cut]
        yield _content(pc.binary_join_element_wise(*texts, _NOTHING, null_handling="replace"))


def _parts(table: pa.Table, separator: str) -> list[pa.Scalar | pa.Array | Floats]:
    """What each line is joined from: marks, columns of text, and matrices of floats. The fewer, the quicker."""
    pieces: list[str | pa.Array | Floats] = []
    for are_floats, run in groupby(map(_printable, table.columns), lambda cell: isinstance(cell[0], np.ndarray)):
        cells = list(run)
        for cell in [[np.array([floats for (floats,) in cells]).T]] if are_floats else cells:
            pieces += [*cell, separator]
    parts: list[pa.Scalar | pa.Array | Floats] = []
    for are_marks, same in groupby([*pieces[:-1], "\n"], lambda piece: isinstance(piece, str)):
        alike = list(same)
        parts += strings(["".join(map(str, alike))]) if are_marks else alike
    return parts


def _printable(column: pa.ChunkedArray) -> Sequence[str | pa.Array | Floats]:
    """The pieces of its cells. Floats are left to `_rows`."""
    cells = single(column)
    if is_text(cells.type):
        texts = _escaped(cells.cast(pa.string()))
        # A gap gets no quotes, which tells it from an empty text.
        return [pc.binary_join_element_wise(_QUOTE, texts, _QUOTE, _NOTHING)] if texts.null_count else ['"', texts, '"']
    if cells.type != pa.float64() or np.isinf(values := to_numpy(cells)).any():  # JSON has no infinity
        return [cells.cast(pa.string())]
    if len(values) and values[0] == values[-1] and (values == values[0]).all():
        return [_rows(values[:1, None], ",")[0].as_py()]
    if all(((part == np.rint(part)) & (abs(part) < _EXACT_WHOLE)).all() for part in (values[:8], values)):
        return [from_numpy(values.astype(np.int64)).cast(pa.string())]
    return [values]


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


def _content(texts: pa.Array) -> memoryview:
    """All the texts' bytes, end to end."""
    _, offsets, data = texts.buffers()
    ends = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return memoryview(data or b"")[ends[0] : ends[-1]]


def _escaped(texts: pa.Array) -> pa.Array:
    """With quotes doubled, and an apostrophe before what a spreadsheet would take for a formula."""
    content = bytes(_content(texts))
    if any(sign in content for sign in FORMULA_SIGNS.encode()):
        formula = pc.match_substring_regex(texts, FORMULA)
        if pc.any(formula).as_py():
            formula = pc.and_not(formula, pc.match_substring_regex(texts, HARMLESS))
            texts = pc.if_else(formula, pc.utf8_replace_slice(texts, 0, 0, "'"), texts)
    return pc.replace_substring(texts, '"', '""') if b'"' in content else texts
