"""Excel: every result at full precision, one table a sheet, behind an index. Text is never taken for a formula."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ldaspec.analyses.result_set import ResultSet
from ldaspec.errors import mistake
from ldaspec.report.formats.json_results import results_document
from ldaspec.report.formats.office import (
    EXCEL_COLUMNS,
    EXCEL_NAME_LENGTH,
    EXCEL_ROWS,
    FIXED_DATE,
    workbook_of,
    write_cell,
)
from ldaspec.report.topics.overview.verdict import verdict
from ldaspec.results.catalogue import declaration_of
from ldaspec.results.tables import numbered

# A sheet's title, its heads and its rows.
_Sheet = tuple[str, list[str], list[list[Any]]]
_HEAD_ROW = 3
# A table no wider than this is shrunk to one page's width when printed.
_PRINTED_COLUMNS = 12
# XlsxWriter holds some 300 bytes for each cell, or else keeps a file open for each sheet.
_HELD_CELLS = 500_000


def to_xlsx(results: ResultSet, target: Path) -> bytes:
    tables = chain(results.tables.values(), *(part.tables.values() for part in results.parts.values()))
    cells = sum(len(table.rows) * len(table.columns) for table in tables)
    return workbook_of(partial(_fill, results), target, row_by_row=cells > _HELD_CELLS)


def _fill(results: ResultSet, book: Any) -> None:
    """Each sheet is filled from the top down, as writing row by row requires."""
    document, writer = results_document(results), _Sheets(book)
    book.set_properties({"title": document["title"], "author": results.spec.author or "", "created": FIXED_DATE})
    index = writer.index(document["title"], verdict(results))
    entries, general = [], _general_sheets(document)
    stacked = _stacked(document, _general_sheets)
    general |= {f"{name} by part": stacked[name] for name in ("Values", "Notices") if stacked}
    for name, (title, heads, rows) in general.items():
        if rows:
            entries.append((writer.sheet(name, title, heads, rows).name, name, title))
    for name, (title, heads, rows) in (_table_sheets(document) | _stacked(document, _table_sheets)).items():
        if len(heads) > EXCEL_COLUMNS:
            heads, *rows = map(list, zip(heads, *rows, strict=True))
        entries.append((writer.sheet(name, title, heads, rows, name).name, name, title))
    for row, (sheet, name, title) in enumerate(entries, _HEAD_ROW + 1):
        index.write_url(row, 0, f"internal:'{sheet}'!A1", string=name)
        index.write_string(row, 1, title)


def _table_sheets(document: dict[str, Any]) -> dict[str, _Sheet]:
    return {
        name: (
            table["title"],
            ["", *table["columns"]],
            [[label, *row] for label, row in zip(table["rows"], table["values"], strict=True)],
        )
        for name, table in document["tables"].items()
    }


def _stacked(document: dict[str, Any], sheets_of: Callable[[dict[str, Any]], dict[str, _Sheet]]) -> dict[str, _Sheet]:
    """The sheets of a `split`'s parts, one part under another. A part is empty in the columns that only others have."""
    by_name: dict[str, dict[str, _Sheet]] = defaultdict(dict)
    for value, part in document.get("parts", {}).items():
        for name, sheet in sheets_of(part).items():
            by_name[name][value] = sheet
    stacked = {}
    for name, sheets in by_name.items():
        keys = {value: numbered(heads) for value, (_, heads, _) in sheets.items()}
        joint = list(dict.fromkeys(chain(*keys.values())))
        records = ((value, dict(zip(keys[value], row, strict=True))) for value in sheets for row in sheets[value][2])
        rows = [[value, *map(record.get, joint)] for value, record in records]
        if len(rows) + _HEAD_ROW >= EXCEL_ROWS:
            message = f"the parts of `{name}` have more rows than the {EXCEL_ROWS:,} of an Excel sheet"
            raise mistake(message, help="put `{split}` in the report's name, for a workbook of each part")
        stacked[name] = (next(iter(sheets.values()))[0], ["Part", *(head for head, _ in joint)], rows)
    return stacked


def _general_sheets(document: dict[str, Any]) -> dict[str, _Sheet]:
    values = [
        [name, item, _meaning(name)]
        for name, value in document["values"].items()
        for item in ((value or [None]) if isinstance(value, list) else [value])
    ]
    notices = [[notice["code"], notice["level"], notice["message"]] for notice in document["notices"]]
    by_part = ["Part"] * ("parts" in document)
    checks = [
        [check["expression"], "passed" if check["passed"] else "failed", *(check.get("part") for _ in by_part)]
        for check in document["checks"]
    ]
    return {
        "Values": ("Results that are values or lists", ["Name", "Value", "Meaning"], values),
        "Notices": ("Warnings and notes", ["Code", "Level", "Message"], notices),
        "Checks": ("The spec’s checks", ["Check", "Outcome", *by_part], checks),
        "Provenance": ("Version, seed, data and spec", ["Item", "Value"], _flattened("", document["provenance"])),
    }


def _meaning(name: str) -> str:
    return declared.title if (declared := declaration_of(name)) else ""


def _flattened(name: str, value: Any) -> list[list[Any]]:
    if isinstance(value, dict):
        return [row for key, item in value.items() for row in _flattened(f"{name} {key}".strip(), item)]
    if isinstance(value, list):
        return [row for item in value for row in _flattened(name, item)]
    return [[name, line] for line in value.splitlines()] if isinstance(value, str) else [[name, value]]


class _Sheets:
    """The sheets of a workbook, which share their formats and keep their names apart."""

    def __init__(self, book: Any) -> None:
        self._book = book
        self._taken = {"history"}  # Excel keeps this name for itself
        self._title = book.add_format({"bold": True, "font_size": 13})
        self._heads = [book.add_format({"bold": True, "bottom": 1, "align": side}) for side in ("left", "right")]

    def index(self, title: str, summary: str) -> Any:
        """The first sheet, as far as its heads."""
        sheet, wrapped = self._titled("Index", title), self._book.add_format({"text_wrap": True, "valign": "top"})
        sheet.set_row(1, 15 * (len(summary) // 90 + 1))
        sheet.merge_range(1, 0, 1, 1, "", wrapped)
        sheet.write_string(1, 0, summary, wrapped)
        self._table(sheet, ["Sheet", "Contents"], [])
        sheet.set_column(0, 0, 34)
        sheet.set_column(1, 1, 70)
        return sheet

    def sheet(self, name: str, title: str, heads: Sequence[str], rows: list[list[Any]], subtitle: str = "") -> Any:
        sheet = self._titled(name, title)
        sheet.write_string(1, 0, subtitle)
        self._table(sheet, heads, rows)
        return sheet

    def _titled(self, name: str, title: str) -> Any:
        sheet = self._book.add_worksheet(self._free_name(name))
        write_cell(sheet, 0, 0, title, self._title)
        return sheet

    def _table(self, sheet: Any, heads: Sequence[str], rows: list[list[Any]]) -> None:
        for column, head in enumerate(heads):
            texts = [row[column] for row in rows[:200] if isinstance(row[column], str)]
            write_cell(sheet, _HEAD_ROW, column, head, self._heads[bool(rows) and not texts])
            sheet.set_column(column, column, min(max([12, *map(len, [head, *texts])]) + 2, 60))
        for row, values in enumerate(rows, _HEAD_ROW + 1):
            for column, value in enumerate(values):
                write_cell(sheet, row, column, value)
        if len(heads) <= _PRINTED_COLUMNS:
            sheet.fit_to_pages(1, 0)
        sheet.freeze_panes(_HEAD_ROW + 1, 1)

    def _free_name(self, name: str) -> str:
        candidate = stem = re.sub(r"[^\w.]", "_", name)[:EXCEL_NAME_LENGTH]
        copy = 1
        while candidate.casefold() in self._taken:
            copy += 1
            candidate = f"{stem[: EXCEL_NAME_LENGTH - 4]}_{copy}"
        self._taken.add(candidate.casefold())
        return candidate
