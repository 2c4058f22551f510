"""The top of a delimited text file: its separator, its header and its first rows."""

import csv
import io
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise

from ldaspec import limits
from ldaspec.data.cells.fields import filled, numeric
from ldaspec.data.readers.header import (
    SEARCHED_ROWS,
    find_header,
    is_comment,
    looks_like_data,
    names_matched,
    table_end,
)
from ldaspec.data.readers.layout import Top
from ldaspec.data.readers.table import SAMPLE_ROWS, DataTable, Origin, Piece, Request
from ldaspec.data.readers.text import UNDECODED, TextBlock, TextFile, records
from ldaspec.language.statements.sources import Source

_HEAD_BYTES = 1 << 16
_HEAD_LINES = 20
_SAMPLE_CELLS = 20_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*(?=[\r\n])')


class DelimitedTable(DataTable):
    """A table of delimited text, of which only the top has been read."""

    storage = "stream"

    def __init__(self, file: TextFile, source: Source, names: Collection[str]) -> None:
        self.file, origin, passed = file, file.origin, max(source.skip or 0, source.first_row or 0)
        head, blocks = TextBlock(), file.blocks(_HEAD_BYTES)
        while head.lines <= _HEAD_LINES + passed and (block := next(blocks, None)):
            head += block
        text, cut = head.data.decode().removeprefix("\ufeff"), any(blocks)
        hint = _EXCEL_HINT.match(text)
        skip = source.skip or int(bool(hint))
        text = "".join(re.split(r"(?<=\n)|(?<=\r)(?!\n)", text, maxsplit=skip)[skip:]) if skip else text
        separator = source.separator or (hint[1] if hint else _find_separator(text, names))
        if len(separator) != 1 or separator in '"\r\n':
            raise origin.fault(f"can't split cells at {separator!r}", 'give one character, such as ";", or `tab`')

        most = SEARCHED_ROWS + SAMPLE_ROWS + (source.first_row or 0)
        spans, rows = _top_records(text, separator, most + 1)
        if 4 * text.count("\0", 0, 100) > len(text[:100]):
            raise origin.fault(
                f"{origin.name} is not text, or is UTF-16 without a byte-order mark",
                f'if it is, add `encoding = "utf-16-{"be" if text[0] == chr(0) else "le"}"` after its name',
            )
        lines = [skip + span.start + 1 for span in spans]
        heading = Top(rows, lines, source, origin, names).heading()
        self.origin = replace(origin, separator=separator, remedy=heading.remedy)
        header = [str(name) for name in heading.names]
        if any(UNDECODED in name for name in header):
            raise origin.needs_encoding(lines[max(heading.body - 1, 0)])
        header[0] = header[0].removeprefix("# ")
        self.header_lines = skip + (spans[heading.body - 1].stop if heading.body else 0)
        below = rows[heading.body :]
        body = [row for row in below[: table_end(below, len(header))] if any(map(filled, row))]
        quoted = f'"{header[0]}"' in text
        self.header = header = _fit_header(header, body, separator == "," and not quoted)
        body = [row for row in body if len(row) == len(header) or not is_comment(row)]
        self.least_cells = _least_cells(header, body, separator, names)
        body = [row + [""] * (len(header) - len(row)) for row in body]
        size = min(SAMPLE_ROWS, max(_HEAD_LINES, _SAMPLE_CELLS // len(header)))
        self.more = cut or len(body) > size or len(rows) > most
        self.describe(header, [[row[position] for row in body[:size]] for position in range(len(header))])
        # Its head is taken to be packed as tightly as the rest.
        stored = zlib.compress(head.data) if file.is_packed else head.data
        self._bytes_for_a_line = len(stored) / max(head.lines, 1)
        self.line_bytes = 1 + sum(len(cell) + 1 for row in body for cell in row) // max(len(body), 1)

    @property
    def expected_rows(self) -> int:
        return round(self.version.size / self._bytes_for_a_line) if self.version and self.file.content is None else 0

    def pieces(self, request: Request) -> Iterator[Piece]:
        from ldaspec.data.readers.blocks import Body

        return Body(self, request).pieces()


def _top_records(text: str, separator: str, most: int) -> tuple[list[range], list[list[str]]]:
    """The lines and the cells of the first records. Some programs put spaces between names, and tabs between values."""
    top = list(islice(records(text, separator), most))
    rows = [row for _, row in top]
    for at, (row, first, second) in enumerate(zip(rows, rows[1:], rows[2:], strict=False)) if separator == "\t" else ():
        if looks_like_data(first, second):
            spaced = next((cells for _, cells in records(" ".join(row), " ")), [])
            if len(row) < len(spaced) == len(first) and (len(row) == 1 or len(row) < len(first) - 1):
                rows[at] = spaced
            break
    return [span for span, _ in top], rows


def _merit(text: str, separator: str, names: Collection[str]) -> tuple[int, bool, bool]:
    """How many of the spec's columns a separator finds, whether rows are as wide as the header, and a tie-break."""
    rows = _top_records(text, separator, SEARCHED_ROWS + _HEAD_LINES)[1]
    header, *body = [row for row in rows[find_header(rows, names) or 0 :] if any(map(filled, row))] or [[]]
    even = len(header) > 1 and 2 * sum(len(row) > 1 and abs(len(row) - len(header)) <= 1 for row in body) >= len(body)
    matched = names_matched(header, names) if even or separator != " " else 0
    # In a file of one column, a comma belongs to a number or a label. Spaces also pad cells, and stand in names.
    return matched, even, separator == "\t" if matched and not even else separator != " "


def _find_separator(text: str, names: Collection[str]) -> str:
    """The one that alone makes a table with the spec's columns; otherwise CleverCSV's, which is slow to import."""
    merits = {mark: _merit(text, mark, names) for mark in ",;\t| " if mark in text or mark == "\t"}
    best = [mark for mark, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1:
        from clevercsv import Detector, Error

        with suppress(Error):
            if (dialect := Detector().detect(text[:_HEAD_BYTES], delimiters=best)) and dialect.delimiter in best:
                return str(dialect.delimiter)
    return best[0]


def _fit_header(header: list[str], body: list[list[str]], bare_commas: bool) -> list[str]:
    """Gives the header as many cells as the rows have, where the difference loses nothing."""
    widths = {len(row) for row in body if not is_comment(row)}
    if len(widths) != 1:
        return header
    width = widths.pop()
    if width <= len(header):
        return header if any(map(filled, header[width:])) else header[:width]
    if not any(filled(cell) for row in body for cell in row[len(header) :]):
        return header + [""] * (width - len(header))
    # R's write.table leaves out the cell above the row names. A decimal comma between commas adds a cell too.
    row_names = {row[0] for row in body if row[0].isdigit() or not numeric(row[0])}
    whole = [all(cell.lstrip("-").isdigit() for cell in column) for column in zip(*body, strict=False)]
    split = bare_commas and any(map(all, pairwise(whole))) and not any("." in cell for row in body for cell in row[1:])
    return ["", *header] if width == len(header) + 1 and len(row_names) == len(body) and not split else header


def _least_cells(header: list[str], body: list[list[str]], separator: str, names: Collection[str]) -> int:
    """Some programs end a line at its last value. A lone short line may instead have lost a cell from its middle."""
    width = len(header)
    if separator == " ":
        return width
    if sum(1 < len(row) < width for row in body) > 1:
        return 2
    # A remark that moved left would be caught as text among numbers, so the cells for remarks may always be absent.
    for at in reversed(range(width)):
        if names_matched([header[at]], names) or any(numeric(row[at]) for row in body if at < len(row)):
            return at + 1
    return width


def _transposed(table: DelimitedTable, separator: str) -> bytes:
    """The table's text, with a line for each of its columns."""
    from ldaspec.data.readers.blocks import Body

    most = limits.LOADED_CELLS // len(table.header)
    rows = [table.header, *islice(Body(table, Request(frozenset(), frozenset(), SAMPLE_ROWS)).rows(), most)]
    if len(rows) > most:
        message = f"{table.origin.name} has more than {limits.LOADED_CELLS:,} cells, which is the limit for `transpose`"
        raise table.origin.fault(message, "save it with a row for each case")
    text = io.StringIO()
    flat = ([" ".join(cell.splitlines()) for cell in row] if "\n" in "".join(row) else row for row in rows)
    csv.writer(text, delimiter=separator).writerows(zip(*flat, strict=True))
    return text.getvalue().encode()


def open_file(source: Source, origin: Origin, names: Collection[str]) -> DataTable:
    file = TextFile(source.file.path, replace(origin, unit="line"), source.encoding)
    table = DelimitedTable(file, source, names)
    if source.transpose != "yes":
        return table
    separator = table.origin.separator.replace(" ", "\t")
    file = TextFile(file.path, replace(origin, unit="column"), None, _transposed(table, separator))
    return DelimitedTable(file, replace(source, transpose="no", skip=0, separator=separator), names)
