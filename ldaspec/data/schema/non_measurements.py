"""Tells row numbers, ids and day counts, which can give the group away, from measurements."""

import re
from itertools import pairwise
from typing import Literal

from ldaspec.data.cells.fields import Field, numeric
from ldaspec.data.cells.notation import POINT, tidy
from ldaspec.data.readers.table import DataTable

# `consecutive` in any order, `rising` with gaps, or only `distinct`.
Pattern = Literal["consecutive", "rising", "distinct"]

# Sales "to date" are an amount.
_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(?<!to[ _.-])(?:date|datum|fecha|timestamp|datetime)(?![a-z]))|[a-z](?<!To)Date"
)
# Dates as numbers: a spreadsheet's days from 1950 to 2064, 20240131, and Unix time in seconds or milliseconds.
_DATE_RANGES = ((18_000, 60_000), (19e6, 21e6), (1e8, 4e9), (1e11, 4e12))


def mostly_filled(values: int, rows: int) -> bool:
    """A few values in a column that is mostly empty may rise by chance."""
    return values >= max(3, 0.9 * rows)


def _numbers(table: DataTable, field: Field, whole: bool) -> list[float]:
    """A column's first numbers; none if they have to be `whole` and one isn't."""
    notation = table.origin.notation or POINT
    values = []
    for cell in table.samples[field.position]:
        if numeric(cell) and cell == cell:
            value = notation.read(tidy(cell)) if isinstance(cell, str) else cell
            if not isinstance(value, int | float) or (whole and value % 1 != 0):
                return []
            values.append(value)
    return values


def sample_pattern(table: DataTable, field: Field) -> Pattern | None:
    """None unless the first cells of a column are distinct whole numbers."""
    values = _numbers(table, field, whole=True)
    if not mostly_filled(len(values), len(table.samples[field.position])) or len(set(values)) < len(values):
        return None
    if max(values) - min(values) + 1 == len(values):
        return "consecutive"
    return "rising" if all(a < b for a, b in pairwise(values)) else "distinct"


def holds_dates(table: DataTable, field: Field) -> bool:
    """Whether both a column's name and its numbers say that it holds dates."""
    values = _numbers(table, field, whole=False) if _DATE_NAME.search(field.name) else []
    return bool(values) and any(low <= min(values) and max(values) <= high for low, high in _DATE_RANGES)
