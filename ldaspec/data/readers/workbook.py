"""Excel and OpenDocument workbooks."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ldaspec import limits
from ldaspec.data.cells.chunks import Chunk
from ldaspec.data.cells.fields import Names, filled, numeric
from ldaspec.data.cells.labels import clean
from ldaspec.data.readers import delimited
from ldaspec.data.readers.header import SEARCHED_ROWS, find_header, names_matched, table_end
from ldaspec.data.readers.held import ValueTable
from ldaspec.data.readers.table import DataTable, Origin, Request
from ldaspec.language.statements.sources import Source
from ldaspec.syntax.spelling import format_text
from ldaspec.wording import closest, quoted

_DIMENSION = re.compile(rb'<dimension ref="(?:[A-Z]+[0-9]+:)?([A-Z]{1,3})([0-9]{1,7})"')
# What a cell takes up in a sheet's XML, roughly.
_CELL_BYTES = 40


class _Sheet:
    def __init__(self, book: CalamineWorkbook, name: str, source: Source, names: Collection[str]) -> None:
        self.name, self.skip, self.names = name, source.skip or 0, names
        knows_merges = source.file.path.suffix.lower() in (".xlsx", ".xlsm", ".xls")
        self.sheet = book.get_sheet_by_name(name, load_merged_cells=knows_merges)
        self.merges = (self.sheet.merged_cell_ranges or []) if knows_merges else []

    def rows(self, count: int | None = None) -> list[list]:
        return self.sheet.to_python(False, count and self.skip + count, empty_as_none=True)[self.skip :]

    @cached_property
    def fit(self) -> tuple[int, bool]:
        """How many of the spec's columns its header has, and whether there are numbers below it."""
        rows = self.rows(SEARCHED_ROWS)
        index = find_header(rows, self.names)
        if index is None:
            return -1, False
        numbers = sum(any(map(numeric, row)) for row in rows[index + 1 :])
        return names_matched(rows[index], self.names), numbers > 1


class SheetTable(ValueTable):
    """The table on one sheet."""

    def __init__(self, origin: Origin, sheet: _Sheet, stated: bool) -> None:
        self.origin = origin
        rows = sheet.rows()
        # A label that is merged down over several rows belongs to each of them.
        for (top, left), (bottom, _) in sheet.merges:
            for above, row in pairwise(rows[max(top - sheet.skip, 0) : max(bottom + 1 - sheet.skip, 0)]):
                row[left : left + 1] = above[left : left + 1]
        lines = np.arange(len(rows)) + sheet.skip + 1
        index = self.find_header(rows[: 2 * SEARCHED_ROWS], lines.tolist(), sheet.names, stated)
        end = index + table_end(rows[index:], len(rows[index]))
        body = rows[index + 1 : end]
        while body and not any(map(filled, body[-1])):
            body.pop()
        self._empty = [at for at, row in enumerate(body) if not any(map(filled, row))]
        columns = [
            [str(row[at]).upper() if type(row[at]) is bool else row[at] for row in body]
            for at in range(len(rows[index]))
        ]
        super().__init__(origin, rows[index], columns)
        self.lines = lines[index + 1 : index + 1 + len(body)]

    def read(self, request: Request) -> Chunk:
        return super().read(request).without([] if request.keep_empty_rows else self._empty)


def _sheet_sizes(path: Path) -> Iterator[int]:
    """Upper bounds on cells, from a zipped workbook's directory: the library would take the memory first."""
    with suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError), zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            yield entry.file_size // _CELL_BYTES
            if entry.filename.startswith("xl/worksheets/"):
                with archive.open(entry) as sheet:
                    if match := _DIMENSION.search(sheet.read(4096)):
                        width = sum((letter - 64) * 26**place for place, letter in enumerate(match[1][::-1]))
                        # Formatting alone may stretch a sheet to its last row or column, but seldom to both.
                        yield int(match[2]) * width // 20


def _stated_sheet(sheet: str | int, titles: Sequence[str], origin: Origin) -> str:
    # `sheet = 2024` is a name when there aren't so many sheets.
    if isinstance(sheet, int) and 1 <= sheet <= len(titles):
        return titles[sheet - 1]
    by_name = {clean(title): title for title in titles}
    if name := Names(by_name).find(str(sheet)):
        return by_name[name]
    likely = closest(str(sheet), titles)
    help = f"did you mean {format_text(likely)}?" if likely else f"its sheets are {quoted(titles, most=12)}"
    raise origin.fault(f"{origin.name} has no sheet `{sheet}`", help)


def open_file(source: Source, origin: Origin, names: Collection[str]) -> DataTable:
    with source.file.path.open("rb") as stream:
        start = stream.read(1024)
    # Many instruments export tab-separated text under the name of a workbook, so that Excel opens it.
    if b"\t" in start and not start.lstrip().startswith((b"PK", b"\xd0\xcf", b"<")):
        return delimited.open_file(source, origin, names)
    if max(_sheet_sizes(source.file.path), default=0) > limits.LOADED_CELLS:
        raise origin.too_large()
    with origin.reading(CalamineError, expected="a workbook"), CalamineWorkbook.from_path(source.file.path) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if source.sheet is not None:
            titles = [_stated_sheet(source.sheet, [sheet.name for sheet in sheets], origin)]
        if not titles:
            raise origin.fault(f"{origin.name} has no visible sheet")
        candidates = [_Sheet(book, title, source, names) for title in titles]
        chosen = max(candidates, key=lambda sheet: sheet.fit)
        if len(sheets) > 1:
            origin = replace(origin, name=f"sheet {format_text(chosen.name)} of {origin.name}")
        table = SheetTable(origin, chosen, stated=source.skip is not None)
    if rivals := [sheet.name for sheet in candidates if sheet is not chosen and sheet.fit == chosen.fit]:
        table.remark = (
            f"The data comes from {origin.name} alone, although {quoted(rivals, most=5)} could hold it too. "
            f"To settle it, add `sheet = {format_text(chosen.name)}` after the file's name."
        )
    return table
