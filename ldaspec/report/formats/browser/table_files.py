"""A table of the report as CSV, whose printed numbers become plain ones that a spreadsheet can add up."""

import csv
import io
import re
from collections.abc import Iterator

from ldaspec.report.formats.office import FORMULA, HARMLESS
from ldaspec.report.tables.model import Grid, GridColumn
from ldaspec.report.text.markup import plain
from ldaspec.report.text.numbers import THIN_SPACE, UNDEFINED, Bounded, significant

_NUMBER = r"−?(?:\d[\d,]*\.?\d*|\.\d+)(?: × 10[⁻⁰¹²³⁴-⁹]+)?%?"
# `12`, `12 (40%)`, `22–36%`, `[.10, .32]`, `0.21 [0.10, 0.32]`.
_CELL = re.compile(
    rf"(?:(?P<value>{_NUMBER})(?: \((?P<share>{_NUMBER})\))?(?: |$))?"
    rf"(?:[\[(]?(?P<lower>{_NUMBER})(?:–|, | to )(?P<upper>{_NUMBER})[\])]?)?"
)
_PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",%")
_DIGITS = 6
_EMPTY, _ZERO = ("", "–", UNDEFINED), "·"


def table_csv(grid: Grid) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(zip(*(part for column in grid.columns for part in _columns(column)), strict=True))
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _columns(column: GridColumn) -> Iterator[list[str]]:
    """Each with its head. A count with its share, or an interval, takes a column for each number."""
    head = ": ".join(filter(None, map(_words, (column.over, column.head))))
    cells = [{"value": _as_text(_words(cell))} if column.text else _parts(cell) for cell in column.cells]
    for part in [part for part in _CELL.groupindex if any(part in cell for cell in cells)] or ["value"]:
        texts = [cell.get(part, "") for cell in cells]
        numbers = [not column.text and re.fullmatch(_NUMBER, text) for text in texts]
        percent = " (%)" * any(number[0].endswith("%") for number in numbers if number)
        name = _as_text(head + ("" if part == "value" else f", {part}") + percent)
        yield [name, *(_plain_number(text) if number else text for text, number in zip(texts, numbers, strict=True))]


def _parts(cell: str) -> dict[str, str]:
    if isinstance(cell, Bounded):
        return {"value": significant(cell.value, _DIGITS).replace(THIN_SPACE, " ") + "%" * ("%" in cell)}
    text = _words(cell)
    if text in (*_EMPTY, _ZERO):
        return {"value": "0"} if text == _ZERO else {}
    if not (match := _CELL.fullmatch(text.replace("(<1%)", "(0%)").replace("(>99%)", "(100%)"))):
        return {"value": _as_text(text)}
    parts = {part: number for part, number in match.groupdict().items() if number}
    # Only the second limit of `22–36%` has the sign.
    return parts | ({"lower": parts["lower"].rstrip("%") + "%"} if parts.get("upper", "").endswith("%") else {})


def _plain_number(text: str) -> str:
    return re.sub(r"^(-?)\.", r"\g<1>0.", text.replace(" × 10", "e").translate(_PLAIN))


def _words(text: str) -> str:
    return " ".join(plain(text).split())


def _as_text(text: str) -> str:
    """With an apostrophe before what a spreadsheet would take for a formula."""
    return "" if text == UNDEFINED else f"'{text}" if re.match(FORMULA, text) and not re.match(HARMLESS, text) else text
