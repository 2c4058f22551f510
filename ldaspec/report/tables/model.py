"""A formatted table, and the pieces from which the report's tables are put together."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple, TypeVar

from ldaspec.report.findings import Findings, Row
from ldaspec.report.text.markup import DF, F, P, abridged, subscript
from ldaspec.report.text.numbers import UNDEFINED, aligned, count, percent
from ldaspec.results.catalogue import CONSTANT
from ldaspec.results.tables import Entry

Item = TypeVar("Item")
_MOST_ROWS = 50
# What is shown of a table that has more.
_TOP_ROWS = 25
WILKS = "Wilks’\u00a0Λ"


class GridColumn(NamedTuple):
    """A column of printed cells. It shares the heading `over` with its neighbours, and its `strong` rows are bold."""

    head: str
    cells: list[str]
    text: bool = False
    over: str = ""
    strong: Collection[int] = ()
    centred: bool = False


class Grid(NamedTuple):
    """A table before it is fitted to the page. Its first column labels the rows, and is repeated where it is split."""

    caption: str
    columns: list[GridColumn]
    notes: Sequence[str] = ()
    cut: str = ""  # a last note, if some rows or columns are left out
    result: str = ""  # where the whole table is, should it be too wide
    total: bool = False  # the last row sums up the others


def words(head: str, cells: Iterable[Entry], over: str = "", strong: Collection[int] = ()) -> GridColumn:
    texts = [UNDEFINED if cell in (None, "") else abridged(str(cell)) for cell in cells]
    return GridColumn(head, texts, True, over, strong)


def numeric(head: str, cells: Iterable[str], over: str = "", strong: Collection[int] = ()) -> GridColumn:
    return GridColumn(head, aligned(list(cells)), False, over, strong)


def stub(head: str, rows: Sequence[Row], name: Callable[[str], str] = str) -> GridColumn:
    """The rows' labels."""
    return words(head, (name(row.label) for row in rows))


def field_of(head: str, rows: Sequence[Row], name: str, show: Callable[[float], str], over: str = "") -> GridColumn:
    return numeric(head, (show(getattr(row, name)) for row in rows), over)


def shares(rows: Sequence[Row]) -> list[GridColumn]:
    return [field_of("Share", rows, "proportion", percent), field_of("Cumulative", rows, "cumulative", percent)]


def p_heading(f: Findings, result: str) -> str:
    """With a dagger where `validity_note` has something to say."""
    return P + "†" if f.why_not_valid(result) else P


def p_values(f: Findings, rows: Sequence[Row], result: str, name: str = "p", over: str = "") -> GridColumn:
    return field_of(p_heading(f, result), rows, name, f.style.probability, over)


def f_tests(f: Findings, rows: Sequence[Row], result: str) -> list[GridColumn]:
    degrees = (field_of(DF + subscript(which), rows, f"df{which}", count) for which in "12")
    return [field_of(F, rows, "f", f.style.score), *degrees, p_values(f, rows, result)]


def validity_note(f: Findings, result: str) -> str:
    return (why := f.why_not_valid(result)) and f"†\u00a0Not valid as a test, because {why}."


def whole_in(result: str) -> str:
    return result and "The Excel and JSON reports have the whole table."


def first_rows(items: Sequence[Item], noun: str, result: str, most: int = _MOST_ROWS) -> tuple[Sequence[Item], str]:
    """The rows to show, and a note if they are not all."""
    if len(items) <= most:
        return items, ""
    shown = min(most, _TOP_ROWS)
    return items[:shown], f"The first {shown} of {len(items):,} {noun} are shown. {whole_in(result)}"


def leading_predictors(f: Findings, names: Sequence[str], result: str, most: int = _MOST_ROWS) -> tuple[list[int], str]:
    """Positions of the predictors to show, in their own order, and a note if they are not all."""
    positions = [position for position, name in enumerate(names) if name != CONSTANT]
    constant = [position for position, name in enumerate(names) if name == CONSTANT]
    if len(positions) <= most:
        return positions + constant, ""
    shown = min(most, _TOP_ROWS)
    strength = {row.label: row.f or 0 for row in f.rows("anova")}
    chosen = sorted(sorted(positions, key=lambda position: -strength.get(names[position], 0))[:shown])
    which = f"The {shown} of {len(positions):,} predictors that differ most between groups"
    if not any(name in strength for name in names):
        which = f"The first {shown} of {len(positions):,} predictors"
    return chosen + constant, f"{which} are shown. {whole_in(result)}"
