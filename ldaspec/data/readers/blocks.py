"""The body of a delimited text file, cut into blocks that workers parse at the same time.

Arrow parses a block straight into floats. Only if that fails does it read the block as text, and only if the rows are
uneven does Python's `csv` module go through it line by line.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ldaspec import limits
from ldaspec.data.cells.arrow import strings
from ldaspec.data.cells.chunks import Cells, Chunk
from ldaspec.data.cells.fields import filled
from ldaspec.data.cells.notation import NO_NUMBER, Notation, all_plain
from ldaspec.data.readers.header import is_comment
from ldaspec.data.readers.table import Origin, Piece, Request
from ldaspec.data.readers.text import QuotingError, TextFile, count_lines, last_line_end, records
from ldaspec.errors import LdaspecError
from ldaspec.syntax.hints import shortened
from ldaspec.wording import counted

if TYPE_CHECKING:
    from ldaspec.data.readers.delimited import DelimitedTable

_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_TEXT = pa.dictionary(pa.int32(), pa.string())
_MOST_BLOCK_BYTES = 16 << 20
_ARROW_BLOCK_BYTES = 1 << 20
_QUOTE_SEARCH_BYTES = 1 << 14


@dataclass(frozen=True)
class TextBlock:
    data: bytes
    first_line: int
    lines: int


def _lines_in(data: bytes) -> int:
    """NumPy counts several times faster than `bytes.count`, and lets the workers run meanwhile."""
    lines, whole, has_returns = 0, np.frombuffer(data, np.uint8), b"\r" in data
    for start in range(0, len(whole), _ARROW_BLOCK_BYTES):
        part = whole[start : start + _ARROW_BLOCK_BYTES]
        lines += int(np.count_nonzero(part == ord("\n")))
        if has_returns:
            after_returns = whole.take(np.flatnonzero(part == ord("\r")) + start + 1, mode="clip")
            lines += int(np.count_nonzero(after_returns != ord("\n")))
    return lines + (not data.endswith((b"\n", b"\r")))


@dataclass(frozen=True)
class Body:
    """`floats` are the positions that Arrow may parse as numbers."""

    file: TextFile
    origin: Origin
    header_lines: int
    width: int
    block_bytes: int
    request: Request
    floats: frozenset[int]

    def blocks(self) -> Iterator[TextBlock]:
        line, pending = 1, b""
        for run, following in pairwise(chain(filter(None, self.file.read(self.block_bytes)), [b""])):
            end = last_line_end(run) if following else len(run)
            data, pending = (pending + run[:end], run[end:]) if end else (b"", pending + run)
            start = 0
            while line <= self.header_lines and (match := _LINE.match(data, start)):
                start, line = match.end(), line + 1
            if data := data[start:]:
                if following and self._ends_in_quotes(data):
                    pending = data + pending
                else:
                    lines = _lines_in(data)
                    yield TextBlock(data, line, lines)
                    line += lines
            if len(pending) > self.block_bytes + limits.LINE_BYTES:
                raise self.file.too_long(line + (self._lines_before_open_quote(pending) or 0))

    @property
    def _edges(self) -> bytes:
        separator = self.origin.separator
        return separator.encode() + (b"\t\r\n" if separator == " " else b"\r\n")

    def _lines_before_open_quote(self, data: bytes) -> int | None:
        """None if there is none. A quote opens a cell only at its start: the one in `5" nail` is a plain character."""
        data, edge = re.sub(rb'(?<! ) ++"', b' "', b"\n" + data), re.escape(self._edges)
        closed = rb'(?:[^"]++|(?<=[^%b])(?<![%b] )"|"(?:[^"]++|"")*+")*+' % (edge, edge)
        end = match.end() if (match := re.match(closed, data)) else 0
        return count_lines(data[1:end]) if end < len(data) else None

    def _ends_in_quotes(self, data: bytes) -> bool:
        """An open cell has only doubled quotes in it, so the last single quote shows that most blocks have none."""
        end = data.rfind(b'"') + 1
        before = data[max(0, end - _QUOTE_SEARCH_BYTES) : end].replace(b'""', b"").rpartition(b'"')[0]
        opens = before[-1:] in self._edges or before.rstrip(b" ")[-1:] in self._edges
        return bool(end) and opens and self._lines_before_open_quote(data) is not None

    def read_all(self) -> Iterator[Chunk]:
        for block in self.blocks():
            yield from self.read(block)

    def read(self, block: TextBlock) -> Iterator[Chunk]:
        table = self._parse(block, self.floats)
        if table is None and self.floats:
            table = self._parse(block, frozenset())
        chunk = self._read_uneven(block) if table is None else self._without_empty_rows(table, block)
        if len(chunk.lines):
            yield chunk

    def _parse(self, block: TextBlock, floats: frozenset[int]) -> pa.Table | None:
        """None unless each line is one row of the header's width."""
        separator = self.origin.separator
        # Arrow knows neither runs of spaces nor a quote that follows padding.
        if not separator.isascii() or (separator == " " and (b"  " in block.data or b"\t" in block.data)):
            return None
        if all(mark in block.data for mark in (b" ", separator.encode() + b" ", b' "')):
            return None
        notation = self.origin.notation
        # While the notation is open, a number with any mark must fail here; beside commas, a point is sure.
        decimal = notation.decimal if notation else "." if separator == "," else "\x01"
        wanted = self.request.positions or [0]
        codes = {form for code in NO_NUMBER for form in (code, code.upper())} | {"NaN"}
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block.data),
                pyarrow.csv.ReadOptions(
                    use_threads=False,
                    block_size=max(_ARROW_BLOCK_BYTES, 64 * len(block.data) // block.lines),
                    column_names=[str(position) for position in range(self.width)],
                ),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    column_types={str(at): pa.float64() if at in floats else _TEXT for at in wanted},
                    include_columns=[str(position) for position in wanted],
                    null_values=[*codes, *(code for code in self.origin.missing.codes if isinstance(code, str))],
                    decimal_point=decimal,
                ),
            )
        except pa.ArrowInvalid:
            return None
        last_line = block.data[last_line_end(block.data, len(block.data) - 2) :]
        return table if table.num_rows == block.lines and not self._ends_in_quotes(last_line) else None

    def _without_empty_rows(self, table: pa.Table, block: TextBlock) -> Chunk:
        columns = _cells_of(table)
        chunk = Chunk(columns, range(block.first_line, block.first_line + block.lines))
        # An empty row is blank in every column, so one column without a blank settles it.
        if any(column.type != _TEXT and not column.null_count for column in table.columns):
            return chunk
        suspects = np.flatnonzero(next(iter(columns.values())).blank())
        if not len(suspects):
            return chunk
        lines = block.data.splitlines()
        nothing = b" " if self.request.keep_empty_rows else b' \t"' + self.origin.separator.encode()
        return chunk.without([row for row in suspects.tolist() if not lines[row].strip(nothing)])

    def _read_uneven(self, block: TextBlock) -> Chunk:
        rows, lines = [], []
        try:
            for before, row in records(block.data.decode(), self.origin.separator, strict=True):
                # Old programs end a file with Ctrl-Z.
                if row == ["\x1a"] or not (any(map(filled, row)) or (self.request.keep_empty_rows and len(row) > 1)):
                    continue
                if len(row) >= self.origin.least_cells and not is_comment(row):
                    row += [""] * (self.width - len(row))
                if len(row) < self.width or any(map(filled, row[self.width :])):
                    if is_comment(row) and (row[0].startswith("# ") or len(row) == 1):
                        continue
                    if any(map(filled, row)):
                        raise self._uneven(row, block.first_line + before)
                    row = [""] * self.width
                rows.append(row)
                lines.append(block.first_line + before)
        except QuotingError as error:
            raise self.origin.fault(
                f"a quote in {self.origin.locate(block.first_line + error.args[0])} runs on over the end of the line",
                'close the quote, or remove it; inside a quoted cell, write a quote as ""',
            ) from error
        columns = {at: Cells(strings([row[at] for row in rows])) for at in self.request.positions}
        return Chunk(columns, np.array(lines, np.int64))

    def _uneven(self, row: list[str], line: int) -> LdaspecError:
        separator = self.origin.separator
        if len(row) > self.width:
            advice = f"remove the extra cells, or put quotes around a cell that has {separator!r} in it"
        else:
            advice = "complete the row, with an empty cell for each missing value, or delete it if it isn't data"
        return self.origin.fault(
            f"{self.origin.locate(line)} has {counted(len(row), 'cell')}, but the header has {self.width:,}: "
            f"`{shortened(separator.join(row))}`",
            advice,
        )


def _cells_of(table: pa.Table) -> dict[int, Cells]:
    """The floats go side by side in one matrix, which as a rule is the one that the analysis wants."""
    floats = [field.name for field in table.schema if field.type != _TEXT]
    cells = {field.name: Cells(table[index]) for index, field in enumerate(table.schema) if field.type == _TEXT}
    if floats:
        # It outlives the pass. In NumPy's heap it would crowd out the passes' arrays, which then fault in afresh.
        matrix = np.frombuffer(pa.allocate_buffer(8 * table.num_rows * len(floats))).reshape(len(floats), -1).T
        start = 0
        for batch in filter(len, table.select(floats).to_batches()):
            matrix[start : start + len(batch)] = batch.to_tensor(null_to_nan=True, row_major=False)
            start += len(batch)
        cells |= {name: Cells(None, column) for name, column in zip(floats, matrix.T, strict=True)}
    return {int(name): column for name, column in cells.items()}


def pieces_of(table: DelimitedTable, request: Request) -> Iterator[Piece]:
    origin = table.origin
    plain = Notation(origin.notation.decimal if origin.notation else "", "")

    def arrow_reads(cells: Sequence[object]) -> bool:
        texts = (str(cell).strip() for cell in cells)
        return all_plain(cells, plain.decimal) or all(plain.fits(t) or origin.missing.no_number(t) for t in texts)

    floats = frozenset(at for at in request.numbers - request.texts if arrow_reads(table.samples[at]))
    size = min(max(request.chunk_rows * table.line_bytes, 16), _MOST_BLOCK_BYTES)
    body = Body(table.file, origin, table.header_lines, len(table.samples), size, request, floats)
    if request.remote:
        yield body.read_all
    else:
        yield from (partial(body.read, block) for block in body.blocks())
