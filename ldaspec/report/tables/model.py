"""A formatted table, and the pieces from which the report's tables are put together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ldaspec.report.findings import Findings
from ldaspec.report.text.markup import DF, P, code, subscript
from ldaspec.report.text.numbers import UNDEFINED, aligned
from ldaspec.results.catalogue import CONSTANT

Item = TypeVar("Item")
_MOST_ROWS = 50
# What is shown of a table that has more.
_TOP_ROWS = 25
WILKS = "Wilks’\u00a0Λ"
DF1, DF2 = DF + subscript("1"), DF + subscript("2")


@dataclass(frozen=True)
class Column:
    """`over` is a heading that it shares with its neighbours. The rows in `strong` are set in bold."""

    head: str
    cells: list[str]
    text: bool = False
    over: str = ""
    strong: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Grid:
    """The first column labels the rows, and is repeated where the table is split."""

    caption: str
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    result: str = ""  # where the whole table is, should it be cut
    total: bool = False  # the last row sums up the others


def words(head: str, cells: Iterable[Any], over: str = "") -> Column:
    return Column(head, [UNDEFINED if cell is None else str(cell) for cell in cells], text=True, over=over)


def numeric(head: str, cells: Iterable[str], over: str = "", strong: Iterable[int] = ()) -> Column:
    return Column(head, aligned(list(cells)), over=over, strong=frozenset(strong))


def field_of(head: str, records: Sequence[Any], name: str, show: Callable[[Any], str], over: str = "") -> Column:
    return numeric(head, (show(getattr(record, name, None)) for record in records), over)


def p_heading(f: Findings, result: str) -> str:
    """With a dagger where `validity_note` has something to say."""
    return P if f.valid(result) else P + "†"


def p_values(f: Findings, records: Sequence[Any], result: str, name: str = "p", over: str = "") -> Column:
    return field_of(p_heading(f, result), records, name, f.style.probability, over)


def validity_note(f: Findings, result: str) -> str:
    return "" if f.valid(result) else f"†\u00a0Not valid as a test, because {f.why_not_valid(result)}."


def whole_in(result: str) -> str:
    return f"The Excel and JSON reports have the whole table, as {code(result)}." if result else ""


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
