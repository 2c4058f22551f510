"""Tells row numbers, ids and day counts, which can give the group away, from measurements."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

from ldaspec.data.cells.fields import Field, numeric
from ldaspec.data.cells.labels import spell
from ldaspec.data.cells.notation import POINT, tidy
from ldaspec.data.readers.table import DataTable

# Whole numbers: an `identifier` by its name, `consecutive` in any order, `rising` with gaps, or only `distinct`.
Pattern = Literal["identifier", "consecutive", "rising", "distinct"]

_MANY_DISTINCT = 10

# Sales "to date" are an amount.
_DATE_NAME = re.compile(
    r"(?i:(?<![a-z])(?<!to[ _.-])(?:date|datum|fecha|timestamp|datetime)(?![a-z]))|[a-z](?<!To)Date"
)
# Dates as numbers: a spreadsheet's days from 1950 to 2064, 20240131, and Unix time in seconds or milliseconds.
_DATE_RANGES = ((18_000, 60_000), (19e6, 21e6), (1e8, 4e9), (1e11, 4e12))
# The words of a name such as `PatientID`, `case_no` or `Subject #`.
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|#")
_INDIVIDUAL = "subject|subj|patient|participant|respondent|specimen|individual|person|animal"
_THING = f"{_INDIVIDUAL}|case|sample|record|row|obs|observation|serial|tag|lab|id|student|customer|user|accession"
_ID_NAME = re.compile(
    rf"(?:.* )?(?:id|ids|identifier|uid|uuid)(?: .*)?|(?:{_THING}) ?(?:no|nr|num|number|code|#)|rownames|row names"
    rf"|(?:{_THING}|pat|resp|hh|household|family|school|class|child|firm|site|study|item|product|order)id"
)
# Such a column may also hold a count or a flag, unless its values all differ.
_POSSIBLE_ID_NAME = re.compile(
    rf"{_THING}|(?:.* |seq|doc|ref)?(?:no|nr)|num|number|#|index|idx|key|code|seqn?|[cfhinps]id"
)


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


def number_pattern(table: DataTable, field: Field) -> Pattern | None:
    """None unless the first cells of a column are whole numbers that are distinct, or have the name of an id."""
    if not (values := _numbers(table, field, whole=True)):
        return None
    if _are_ids(field.name, values):
        return "identifier"
    if not mostly_filled(len(values), len(table.samples[field.position])) or len(set(values)) < len(values):
        return None
    if max(values) - min(values) + 1 == len(values):
        return "consecutive"
    return "rising" if all(a < b for a, b in pairwise(values)) else "distinct"


def _are_ids(column: str, values: Sequence[float]) -> bool:
    name = " ".join(_WORDS.findall(column)).lower()
    if _ID_NAME.fullmatch(name) or (re.fullmatch(_INDIVIDUAL, name) and not {0, 1}.issuperset(values)):
        return True
    return bool(_POSSIBLE_ID_NAME.fullmatch(name)) and len(set(values)) == len(values) >= _MANY_DISTINCT


def counts_time(name: str) -> bool:
    """Whether whole numbers that only rise under this name are the calendar."""
    return name.casefold() in ("year", "yr", "date", "period", "quarter", "month", "week")


def could_be_levels(table: DataTable, field: Field) -> bool:
    """Whether a column's first cells have several values, and repeat them."""
    cells = [cell for cell in map(spell, table.samples[field.position]) if not table.origin.missing.no_label(cell)]
    return 2 <= len(set(cells)) <= len(cells) / 2


def holds_dates(table: DataTable, field: Field) -> bool:
    """Whether both a column's name and its numbers say that it holds dates."""
    values = _numbers(table, field, whole=False) if _DATE_NAME.search(field.name) else []
    return bool(values) and any(low <= min(values) and max(values) <= high for low, high in _DATE_RANGES)
