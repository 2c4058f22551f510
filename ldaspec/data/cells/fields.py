"""A table's columns: their names, and what their first cells say that they hold."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import date, time, timedelta
from functools import cached_property
from typing import Literal

from ldaspec.data.cells.labels import clean, folded
from ldaspec.data.cells.notation import POINT, TRUTHS, MissingCodes, is_number, symbol_of, tidy
from ldaspec.immutable import immutable

# A `category` is stored as numbers that stand for labels.
Kind = Literal["number", "text", "truth", "date", "category", "empty"]
# What a file says of a column that makes it no measurement, whatever it holds.
Aside = Literal["hidden", "date", "weights"]

_DATE = re.compile(
    r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}(?:[T ].*)?|[0-9]{1,2}:[0-9]{2}(?::[0-9.]+)?|[0-9]{4}[ -]?Q[1-4]"
)
_UNITS = "%|‰|°[CF]?|[€$£]|[kcmnµμ]?[mgsLl]|k?Hz|min|h|pp[mb]|lbs?|oz|ft|in"
_FRACTION_UNIT = r"-?[0-9]+[.,][0-9]+[^\s0-9]{1,8}[23]?"
# A measurement with something typed beside it: `<0.5`, `$12`, `(3.1)`, `12 mm`, `7-`.
_ADORNED = re.compile(
    rf"-?(?:[<>≤≥~$€£¥(]=? ?)?-?[0-9][0-9., ']*(?:[-)*]|{_UNITS}|(?<= )[^\s0-9]{{1,8}}[23]?)?|{_FRACTION_UNIT}"
)
_UNNAMED = re.compile(r"|Unnamed: [0-9]+|__index_level_[0-9]+__")
# Fewer distinct cells such as `10 mg` are the levels of a factor.
_MEASURED = 6


@immutable
class Field:
    """A column's description: its variable `label`, the stored `order` of its categories, and their `codes`."""

    name: str
    position: int
    kind: Kind
    named: bool = True
    repeated: bool = False
    label: str = ""
    order: tuple[str, ...] = ()
    codes: tuple[str, ...] = ()
    aside: Aside | None = None
    stored_as_text: bool = False  # by a format that has types

    def numbered_labels(self) -> dict[float, str]:
        """The value labels of a column of numbers."""
        pairs = zip(self.codes, self.order, strict=False)
        return {number: label for code, label in pairs if (number := POINT.read(code)) is not None}

    @property
    def blank(self) -> bool:
        """With neither a name nor a value, as a trailing separator makes."""
        return not self.named and self.kind == "empty"


def filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None and cell == cell


def numeric(cell: object) -> bool:
    return is_number(tidy(cell)) if isinstance(cell, str) else isinstance(cell, int | float) and type(cell) is not bool


def _cell_kind(cell: object, missing: MissingCodes) -> str:
    if isinstance(cell, str):
        text = tidy(cell)
        if missing.no_number(text):
            return "empty"
        if is_number(text):
            return "number"
        if text.casefold() in TRUTHS:
            return "truth"
        return "date" if _DATE.fullmatch(text) else "adorned" if _ADORNED.fullmatch(text) else "text"
    if not filled(cell):
        return "empty"
    if isinstance(cell, date | time | timedelta):
        return "date"
    return "truth" if isinstance(cell, bool) else "number" if numeric(cell) else "text"


def kind_of(cells: Collection[object], missing: MissingCodes) -> Kind:
    """A column is numeric when most of its cells are, or most of its distinct values: `n.d.` may fill half of one."""
    if cells and not missing.codes and all(map(POINT.fits, map(str, cells))):
        return "number"
    kinds = {cell: kind for cell in set(cells) if (kind := _cell_kind(cell, missing)) != "empty"}
    count, distinct = Counter(kinds[cell] for cell in cells if cell in kinds), Counter(kinds.values())
    if not count:
        return "empty"
    if len(kinds) >= _MEASURED and symbol_of(tidy(str(cell)) for cell in kinds):
        return "number"
    numbers = ["number", "adorned"] if count["number"] or distinct["adorned"] >= _MEASURED else []
    if any(2 * sum(tally[kind] for kind in numbers) > tally.total() for tally in (count, distinct)):
        return "number"
    if count["truth"] == count.total():
        return "truth"
    return "date" if 2 * count["date"] > count.total() else "text"


def name_fields(header: Sequence[str], kinds: Sequence[Kind]) -> list[Field]:
    """A column with no name is `column 3`, and a second `mass` in that place is `mass (3)`."""
    names = [clean(name) for name in header]
    uses = Counter(names)
    taken = set(names)
    seen = set()
    fields = []
    for position, (written, kind) in enumerate(zip(names, kinds, strict=True)):
        named = not _UNNAMED.fullmatch(written)
        name = written or f"column {position + 1}"
        if (name in seen) if written else (name in taken):
            name = f"{name} ({position + 1})"
        seen.add(written)
        fields.append(Field(name, position, kind, named, repeated=named and uses[written] > 1))
    return fields


class Names:
    """Names to look up as a spec means them: the exact one, else the only one that differs in letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = dict.fromkeys(names)

    @cached_property
    def _alike(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for name in self.exact:
            alike.setdefault(folded(name), []).append(name)
        return alike

    def matches(self, text: str) -> list[str]:
        if text in self.exact:
            return [text]
        text = clean(text)
        return [text] if text in self.exact else self._alike.get(folded(text), [])

    def find(self, text: str) -> str | None:
        if text in self.exact:  # the usual case, and one of thousands in wide data
            return text
        matches = self.matches(text)
        return matches[0] if len(matches) == 1 else None
