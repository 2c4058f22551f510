"""The top of a delimited text file: its separator, its header and its first rows."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ldaspec.data.cells.fields import filled, numeric
from ldaspec.data.readers.header import SEARCHED_ROWS, find_header, is_comment, names_matched, table_end
from ldaspec.data.readers.table import SAMPLE_ROWS, DataTable, Origin, Piece, Request
from ldaspec.data.readers.text import TextBlock, TextFile, records
from ldaspec.language.statements.sources import Source

_HEAD_BYTES = 1 << 16
_HEAD_LINES = 20
_SAMPLE_CELLS = 20_000
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*(?=[\r\n])')


class DelimitedTable(DataTable):
    """A table of delimited text, of which only the top has been read."""

    storage = "stream"

    def __init__(self, source: Source, origin: Origin, names: Collection[str]) -> None:
        origin = replace(origin, unit="line")
        self.file = TextFile(source.file.path, origin, source.encoding)
        head, blocks = TextBlock(), self.file.blocks(_HEAD_BYTES)
        while head.lines <= _HEAD_LINES + (source.skip or 0) and (block := next(blocks, None)):
            head += block
        text, cut = head.data.decode().removeprefix("\ufeff"), any(blocks)
        hint = _EXCEL_HINT.match(text)
        skip = source.skip or int(bool(hint))
        text = "".join(re.split(r"(?<=\n)|(?<=\r)(?!\n)", text, maxsplit=skip)[skip:]) if skip else text
        separator = source.separator or (hint[1] if hint else _find_separator(text, names))
        if len(separator) != 1 or separator in '"\r\n':
            raise origin.fault(f"can't split cells at {separator!r}", 'give one character, such as ";", or `tab`')
        self.origin = replace(origin, separator=separator)

        top = list(islice(records(text, separator), SEARCHED_ROWS + SAMPLE_ROWS + 1))
        lines = [skip + span.start + 1 for span, _ in top]
        rows = [row for _, row in top]
        index = self.find_header(rows, lines, names, stated=source.skip is not None)
        header = list(rows[index])
        if any("\0" in name.strip("\0") for name in header):
            raise origin.fault(
                f"{origin.name} is not text, or is UTF-16 without a byte-order mark",
                'if it is, add `encoding = "utf-16-le"`',
            )
        header[0] = header[0].removeprefix("# ")
        self.header_lines = skip + top[index][0].stop
        below = rows[index + 1 :]
        body = [row for row in below[: table_end(below, len(header))] if any(map(filled, row))]
        header = _fit_header(header, body, separator)
        body = [row for row in body if len(row) == len(header) or not is_comment(row)]
        self.least_cells = _least_cells(header, body, separator, names)
        body = [row + [""] * (len(header) - len(row)) for row in body]
        size = min(SAMPLE_ROWS, max(_HEAD_LINES, _SAMPLE_CELLS // len(header)))
        self.more = cut or len(body) > size or len(top) > SEARCHED_ROWS + SAMPLE_ROWS
        self.describe(header, [[row[position] for row in body[:size]] for position in range(len(header))])
        self.line_bytes = 1 + sum(len(cell) + 1 for row in body for cell in row) // max(len(body), 1)

    def pieces(self, request: Request) -> Iterator[Piece]:
        from ldaspec.data.readers.blocks import Body

        return Body(self, request).pieces()


def _merit(text: str, separator: str, names: Collection[str]) -> tuple[int, bool, bool]:
    """How many of the spec's columns a separator finds, whether rows are as wide as the header, and a tie-break."""
    rows = [row for _, row in islice(records(text, separator), SEARCHED_ROWS + _HEAD_LINES)]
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


def _fit_header(header: list[str], body: list[list[str]], separator: str) -> list[str]:
    """Gives the header as many cells as the rows have, where the difference loses nothing."""
    widths = {len(row) for row in body if not is_comment(row)}
    if len(widths) != 1:
        return header
    width = widths.pop()
    if width <= len(header):
        return header if any(map(filled, header[width:])) else header[:width]
    if not any(filled(cell) for row in body for cell in row[len(header) :]):
        return header + [""] * (width - len(header))
    # R's write.table leaves out the cell above the row names. With commas, a decimal comma is as likely a cause.
    row_names = {row[0] for row in body if row[0].isdigit() or not numeric(row[0])}
    if width == len(header) + 1 and separator != "," and len(row_names) == len(body):
        return ["", *header]
    return header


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


open_file = DelimitedTable
