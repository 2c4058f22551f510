"""The body of a delimited text file, cut into blocks that workers parse at the same time.

Arrow parses a block straight into floats. Only if that fails does it read the block as text, and only if the rows are
uneven does Python's `csv` module go through it line by line.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import filterfalse
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ldaspec import limits
from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import Cells, Chunk
from ldaspec.data.cells.fields import filled
from ldaspec.data.cells.notation import NO_NUMBER, WHOLE, Notation, is_number, symbol_of, tidy, without_symbol
from ldaspec.data.readers.header import SEARCHED_ROWS, is_comment, table_end
from ldaspec.data.readers.table import Piece, Request
from ldaspec.data.readers.text import UNDECODED, TextBlock, count_lines, has_stray_quote, last_line_end, records
from ldaspec.errors import LdaspecError
from ldaspec.syntax.hints import shortened
from ldaspec.wording import counted

if TYPE_CHECKING:
    from ldaspec.data.readers.delimited import DelimitedTable

_TEXT = pa.dictionary(pa.int32(), pa.string())
_MOST_BLOCK_BYTES = 16 << 20
_ARROW_BLOCK_BYTES = 1 << 20
_QUOTE_SEARCH_BYTES = 1 << 14
_NOTES_BYTES = 1 << 13


class Body:
    """The rows of a text file, and how to parse the columns of a request."""

    def __init__(self, table: DelimitedTable, request: Request) -> None:
        self.file, self.origin, self.request, self.separator = table.file, table.origin, request, table.origin.separator
        self.header_lines, self.width, self.least_cells = table.header_lines, len(table.samples), table.least_cells
        self.block_bytes = min(max(request.chunk_rows * table.line_bytes, 16), _MOST_BLOCK_BYTES)
        self._edges = self.separator.encode() + (b"\t\r\n" if self.separator == " " else b"\r\n")
        # Arrow may read as floats the columns whose first cells are plain numbers.
        plain, absent = Notation((table.origin.notation or WHOLE).decimal, ""), table.origin.missing.no_number
        numbers = request.numbers - request.texts
        samples = {at: list(filterfalse(absent, (str(cell).strip() for cell in table.samples[at]))) for at in numbers}
        self.floats = {at for at, texts in samples.items() if all(map(plain.fits, texts))}
        self.symbols = {at: symbol for at in numbers - self.floats if (symbol := symbol_of(map(tidy, samples[at])))}

    def pieces(self) -> Iterator[Piece]:
        return iter([self.read]) if self.request.remote else (partial(self.read, [block]) for block in self._blocks())

    def read(self, blocks: Iterable[TextBlock] = ()) -> Iterator[Chunk]:
        """Without `blocks`, the whole file."""
        for block in blocks or self._blocks():
            table = self._parse(block, self.floats)
            if table is None and self.floats:
                table = self._parse(block, set())
            chunk = self._read_uneven(block) if table is None else self._without_empty_rows(table, block)
            if not block.data.isascii() and UNDECODED.encode() in block.data:
                self._refuse_undecoded(chunk)
            if len(chunk.lines):
                yield replace(chunk, columns={**chunk.columns, **{at: self._bare(chunk, at) for at in self.symbols}})

    def rows(self) -> Iterator[list[str]]:
        """Every row's cells."""
        return (row for block in self._blocks() for _, row in self._rows_of(block))

    def _bare(self, chunk: Chunk, position: int) -> Cells:
        """A column of percentages or of money, as plain numbers."""
        symbol, coded = self.symbols[position], chunk.columns[position].coded(self.origin.missing.no_number)
        texts = list(map(tidy, coded.labels))
        unmarked = [code for code, text in enumerate(texts) if symbol == "%" and is_number(text) and text.strip("0.,")]
        for row in np.flatnonzero(np.isin(coded.codes, unmarked)):
            if not self.origin.missing.no_label(text := texts[coded.codes[row]]):
                message = f"{self.origin.locate(int(chunk.lines[row]))} has `{text}` in a column of percentages"
                raise self.origin.fault(message, "write it with its % sign, like the rest")
        bare = [without_symbol(text, symbol) if symbol in text else text for text in texts]
        return Cells(arrow.coded(coded.codes, bare))

    def _refuse_undecoded(self, chunk: Chunk) -> None:
        for cells in (chunk.columns[at] for at in self.request.used):
            if cells.stored is not None and cells.stored.type != pa.float64():
                for line, text in zip(chunk.lines, cells.coded().texts(), strict=True):
                    if UNDECODED in text:
                        raise self.origin.needs_encoding(line)

    def _blocks(self) -> Iterator[TextBlock]:
        """No cut falls inside a quoted cell, or among the notes below the table, which are left out."""
        held = TextBlock()
        for block in self.file.blocks(self.block_bytes, self.header_lines):
            among_notes = len(block.data) < _NOTES_BYTES and self._notes(held.data + b"Notes")
            if held.lines and not among_notes and not self._ends_in_quotes(held.data):
                yield held
                held = TextBlock()
            elif len(held.data) > self.block_bytes + limits.LINE_BYTES:
                raise self.file.too_long(held.first_line + (self._lines_before_open_quote(held.data) or 0))
            held += block
        notes = self._notes(held.data)
        if data := held.data.removesuffix(b"".join(notes)):
            yield TextBlock(data, held.first_line, held.lines - len(notes))

    def _notes(self, data: bytes) -> list[bytes]:
        """The lines at the end that are no part of the table."""
        lines = data[-_NOTES_BYTES:].splitlines(keepends=True)[len(data) > _NOTES_BYTES :][-SEARCHED_ROWS:]
        rows = [next((row for _, row in records(line.decode(), self.separator)), []) for line in lines]
        notes = lines[table_end(rows, self.width) :]
        # An odd quote ends a cell that began above the empty line.
        return [] if b"".join(notes).count(b'"') % 2 else notes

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

    def _parse(self, block: TextBlock, floats: set[int]) -> pa.Table | None:
        """None unless each line is one row of the header's width."""
        separator = self.separator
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
        columns = {int(name): Cells(table[index]) for index, name in enumerate(table.column_names)}
        chunk = Chunk(columns, range(block.first_line, block.first_line + block.lines))
        # An empty row is blank in every column, so one column without a blank settles it.
        if any(column.type != _TEXT and not column.null_count for column in table.columns):
            return chunk
        nothing = b" " if self.request.keep_empty_rows else b' \t"' + self.separator.encode()
        return chunk.without([row for row, line in enumerate(block.data.splitlines()) if not line.strip(nothing)])

    def _read_uneven(self, block: TextBlock) -> Chunk:
        rows = dict(self._rows_of(block))
        columns = {at: Cells(arrow.strings([row[at] for row in rows.values()])) for at in self.request.positions}
        return Chunk(columns, np.array(list(rows), np.int64))

    def _rows_of(self, block: TextBlock) -> Iterator[tuple[int, list[str]]]:
        """Each row of data, with its line."""
        texts, separator = block.data.splitlines(keepends=True), self.separator
        for span, row in records(block.data.decode(), separator):
            line, its_text = block.first_line + span.start, texts[span.start : span.stop]
            if (len(span) > 1 or span.stop == len(texts)) and has_stray_quote(its_text, row, separator):
                raise self.origin.fault(
                    f"a quote in {self.origin.locate(line)} runs on over the end of the line",
                    'close the quote, or remove it; inside a quoted cell, write a quote as ""',
                )
            # Old programs end a file with Ctrl-Z.
            if row == ["\x1a"] or not (any(map(filled, row)) or (self.request.keep_empty_rows and len(row) > 1)):
                continue
            if (len(row) >= self.least_cells and not is_comment(row)) or not any(map(filled, row)):
                row += [""] * (self.width - len(row))
            if len(row) < self.width or any(map(filled, row[self.width :])):
                if is_comment(row) and (row[0].startswith("# ") or len(row) == 1):
                    continue
                raise self._uneven(row, line)
            yield line, row[: self.width]

    def _uneven(self, row: list[str], line: int) -> LdaspecError:
        if len(row) > self.width:
            advice = f"remove the extra cells, or put quotes around a cell that has {self.separator!r} in it"
        else:
            advice = "complete the row, with an empty cell for each missing value, or delete it if it isn't data"
        return self.origin.fault(
            f"{self.origin.locate(line)} has {counted(len(row), 'cell')}, but the header has {self.width:,}: "
            f"`{shortened(self.separator.join(row))}`",
            "; ".join([*self.origin.remedy_at(line), advice]),
        )
