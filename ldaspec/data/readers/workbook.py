"""Excel and OpenDocument workbooks."""

import struct
import zipfile
import zlib
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ldaspec import limits
from ldaspec.data.cells.chunks import Chunk
from ldaspec.data.cells.fields import Names, filled, numeric
from ldaspec.data.cells.labels import clean
from ldaspec.data.readers import delimited
from ldaspec.data.readers.header import SEARCHED_ROWS, find_header, names_matched, table_end
from ldaspec.data.readers.held import ValueTable
from ldaspec.data.readers.layout import Top
from ldaspec.data.readers.sheet_markup import Markup, exceeds, read_markup
from ldaspec.data.readers.table import DataTable, Origin, Remedy, Request
from ldaspec.language.statements.sources import Source
from ldaspec.results.notices import notice
from ldaspec.syntax.spelling import format_text
from ldaspec.wording import closest, counted, listed, quoted

_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, struct.error, SyntaxError, EOFError, RuntimeError)
_BAD_PARTS = (LookupError, StopIteration, ValueError, OverflowError)


@notice("sheet_chosen", "info")
def sheet_chosen(table: str, sheet: str, rivals: Sequence[str]) -> str:
    return (
        f"The data comes from {table} alone, although {quoted(rivals, most=5)} could hold it too. "
        f"To settle it, add `sheet = {format_text(sheet)}` after the file's name."
    )


@notice("hidden_rows", "info")
def hidden_rows(table: str, count: int, unit: str) -> str:
    return f"{counted(count, f'hidden {unit}')} of {table} {'was' if count == 1 else 'were'} not read."


class _Sheet:
    """A worksheet that may hold the table."""

    def __init__(self, book: CalamineWorkbook, name: str, source: Source, names: Collection[str]) -> None:
        self.name, self.skip, self.names = name, source.skip or 0, names
        is_binary = source.file.path.suffix.lower() in (".xls", ".xlsb")
        self.cells = book.get_sheet_by_name(name, load_merged_cells=is_binary)
        self.merges = self.cells.merged_cell_ranges if is_binary else []

    def rows(self, count: int | None = None) -> list[list]:
        return self.cells.to_python(False, count, empty_as_none=True)

    @cached_property
    def fit(self) -> tuple[int, bool]:
        """How many of the spec's columns its header or first column has, and whether there are numbers below it."""
        rows = self.rows(self.skip + SEARCHED_ROWS)[self.skip :]
        index = find_header(rows, self.names)
        if index is None:
            return -1, False
        numbers = sum(any(map(numeric, row)) for row in rows[index + 1 :])
        return max(names_matched(cells, self.names) for cells in (rows[index], [row[0] for row in rows])), numbers > 1


class SheetTable(ValueTable):
    """The table on one sheet, whose `rows` start at its first cell."""

    def __init__(
        self, rows: list[list], markup: Markup, source: Source, origin: Origin, names: Collection[str]
    ) -> None:
        def top() -> Top:
            first = source.skip or 0
            head = rows[first : max(first, source.first_row or 0) + 2 * SEARCHED_ROWS]
            merged: dict[int, set[int]] = {}
            for (row, left), (_, right) in markup.merges:
                if right > left and row < first + len(head):
                    merged.setdefault(row + 1, set()).update(range(left + 1, min(right + 1, len(rows[0]))))
            return Top(head, range(first + 1, first + 1 + len(head)), source, origin, names, merged)

        span = slice(0, None)
        if source.transpose == "yes":
            start = (source.skip or 0) + top().heading().body - 1
            span = slice(start, start + table_end(rows[start:], len(rows[start])))
            rows, markup = [list(column) for column in zip(*rows, strict=True)], markup.transposed()
            source, origin = replace(source, transpose="no", skip=0), replace(origin, unit="column")
        # A label that is merged down over several rows belongs to each of them.
        for (first, left), (last, _) in markup.merges:
            for above, row in pairwise(rows[first : last + 1]):
                row[left : left + 1] = above[left : left + 1]
        rows = rows if span == slice(0, None) else [row[span] for row in rows]

        heading = top().heading()
        start, width = (source.skip or 0) + heading.body, len(heading.names)
        body = range(start, start + table_end(rows[start:], width))
        full = {at for at in body if any(map(filled, rows[at]))}
        hidden = {at for its in markup.rows for at in range(its.start, min(its.stop, len(rows)))}
        if unseen := sorted(hidden & full):
            self._settle_hidden(unseen, source, origin)
        kept = [at for at in range(start, max(full, default=0) + 1) if source.hidden == "read" or at not in hidden]
        self._empty = [index for index, at in enumerate(kept) if at not in full]
        columns = list(zip(*(rows[at] for at in kept if full), strict=True)) or [()] * width
        values = [_truths_spelt(column) if bool in set(map(type, column)) else column for column in columns]
        super().__init__(replace(origin, remedy=heading.remedy), heading.names, values)
        self.lines = np.array(kept[: self.rows], np.int64) + 1
        for field in self.fields:
            if any(field.position + span.start in its for its in markup.columns):
                self.fields[field.position] = replace(field, aside="hidden")

    def _settle_hidden(self, rows: list[int], source: Source, origin: Origin) -> None:
        """A filter may be meant, or may have been left on by accident."""
        if source.hidden is None:
            which = listed((str(at + 1) for at in rows), most=5)
            raise origin.misread(
                f"{origin.name} has {counted(len(rows), f'hidden {origin.unit}')} with data: {which}",
                Remedy({"hidden": "skip"}, "only what shows is meant"),
                "; to read it all, add `hidden = read`",
            )
        if source.hidden == "skip":
            self.notices += (hidden_rows(origin.name, len(rows), origin.unit),)

    def read(self, request: Request) -> Chunk:
        return super().read(request).without([] if request.keep_empty_rows or not self.rows else self._empty)


def _truths_spelt(column: Sequence[object]) -> list[object]:
    return [str(cell).upper() if type(cell) is bool else cell for cell in column]


def _stated_sheet(sheet: str | int, titles: Sequence[str], origin: Origin) -> str:
    # `sheet = 2024` is a name when there aren't so many sheets.
    if isinstance(sheet, int) and 1 <= sheet <= len(titles):
        return titles[sheet - 1]
    by_name = {clean(title): title for title in titles} | {title: title for title in titles if title == sheet}
    if name := Names(by_name).find(str(sheet)):
        return by_name[name]
    likely = closest(str(sheet), titles)
    help = f"did you mean {format_text(likely)}?" if likely else f"its sheets are {quoted(titles, most=12)}"
    raise origin.fault(f"{origin.name} has no sheet `{sheet}`", help)


def open_file(source: Source, origin: Origin, names: Collection[str]) -> DataTable:
    path = source.file.path
    with path.open("rb") as stream:
        start = stream.read(1024)
    # Many instruments export tab-separated text under the name of a workbook, so that Excel opens it.
    if b"\t" in start and not start.lstrip().startswith((b"PK", b"\xd0\xcf", b"<")):
        return delimited.open_file(source, origin, names)
    with origin.reading(*_DAMAGE, *_BAD_PARTS, expected="a workbook"):
        if path.suffix.lower() == ".ods" and exceeds(path, "", limits.LOADED_CELLS):
            raise origin.too_large()  # The library loads all its sheets as it opens it.
        with CalamineWorkbook.from_path(path) as book, ThreadPoolExecutor(1) as pool:
            every = book.sheet_names
            sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            if source.sheet is not None:
                titles = [_stated_sheet(source.sheet, [sheet.name for sheet in sheets], origin)]
            if not titles:
                raise origin.fault(f"{origin.name} has no visible sheet")
            if any(exceeds(path, title, limits.LOADED_CELLS) for title in titles):
                raise origin.too_large()
            # The table is most often on the first, whose markup can be read while the library loads it.
            first_markup = pool.submit(read_markup, path, titles[0], every.index(titles[0]))
            candidates = [_Sheet(book, title, source, names) for title in titles]
        chosen = max(candidates, key=lambda sheet: sheet.fit)
        rows, is_first = chosen.rows(), chosen is candidates[0]
        markup = first_markup.result() if is_first else read_markup(path, chosen.name, every.index(chosen.name))
    markup.merges += chosen.merges
    if len(sheets) > 1:
        origin = replace(origin, name=f"sheet {format_text(chosen.name)} of {origin.name}")
    table = SheetTable(rows, markup, source, origin, names)
    if rivals := [sheet.name for sheet in candidates if sheet is not chosen and sheet.fit == chosen.fit]:
        table.notices += (sheet_chosen(origin.name, chosen.name, rivals),)
    return table
