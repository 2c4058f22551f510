"""The cells that stand for something other than what they say: `blank` codes, and values below a detection limit."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import field, replace
from functools import cached_property

from ldaspec.data.cells.fields import Field, kind_of
from ldaspec.data.cells.labels import spell
from ldaspec.data.cells.notation import COMMA, POINT, MissingCodes, Notation, tidy
from ldaspec.data.readers.table import DataTable
from ldaspec.data.schema.predictors import Resolver
from ldaspec.errors import Diagnostic
from ldaspec.immutable import immutable
from ldaspec.language.spec import Spec
from ldaspec.language.statements.values import Codes
from ldaspec.syntax.values import ColumnList
from ldaspec.wording import quoted

_BELOW = re.compile(r"(?:<=?|≤)\s*(.+)")


def stated_limit(cell: str, notation: Notation = POINT) -> float | None:
    """The limit in a cell such as `<0.5`. One that can be read in only one way needs no notation."""
    if not (match := _BELOW.fullmatch(tidy(cell))):
        return None
    readings = {limit for one in (POINT, COMMA) if (limit := one.read(match[1]))}
    limit = notation.read(match[1]) or (readings.pop() if len(readings) == 1 else 0)
    return limit if 0 < limit < float("inf") else None


@immutable
class Recoding:
    """The `blank` and `nondetects` statements, by column name. Without `nondetects` there is no `fraction`.

    `limits` has each column in which the nondetects' `codes` hold, with its smallest detected value if that is known.
    """

    blanks: Mapping[str, Codes] = field(default_factory=dict)
    fraction: float | None = None
    codes: Codes = ()
    columns: tuple[str, ...] = ()  # where the codes hold, if not in every measured column
    limits: Mapping[str, float | None] = field(default_factory=dict)

    @cached_property
    def nondetect_codes(self) -> MissingCodes:
        return MissingCodes(self.codes)

    def renamed(self, find: Callable[[str], str | None]) -> Recoding:
        """For a file that may spell the names in another case."""
        blanks = {find(name) or name: codes for name, codes in self.blanks.items()}
        return replace(self, blanks=blanks, limits={find(name) or name: at for name, at in self.limits.items()})

    def is_code(self, cell: str) -> bool:
        codes = self.nondetect_codes
        return tidy(cell).casefold() in codes.texts or POINT.read(tidy(cell)) in codes.numbers

    def is_nondetect(self, cell: str) -> bool:
        return bool(self.fraction) and (self.is_code(cell) or stated_limit(cell) is not None)

    def missing_in(self, name: str, column: Field | None, everywhere: MissingCodes) -> MissingCodes:
        """The codes for a missing value in one column. A value label goes with its code, whichever is named."""
        if not (codes := self.blanks.get(name, ())):
            return everywhere
        named = set(map(spell, codes))
        pairs = zip(column.codes, column.order, strict=False) if column else ()
        return MissingCodes((*everywhere.codes, *codes, *(one for pair in pairs if named & {*pair} for one in pair)))

    def judged_again(self, column: Field, table: DataTable) -> Field:
        """A column may have seemed to hold text only because of its codes."""
        if column.kind != "text" or column.order or not (self.fraction or column.name in self.blanks):
            return column
        cells = [
            1.0 if (text := spell(cell)) and self.is_nondetect(text) else cell
            for cell in table.samples[column.position]
        ]
        return replace(column, kind=kind_of(cells, self.missing_in(column.name, column, table.origin.missing)))


def recoding_of(spec: Spec, resolver: Resolver, saved: Recoding | None = None) -> Recoding:
    """The spec's statements, on top of those of a `saved` rule."""

    def resolved(items: ColumnList) -> list[str]:
        places = resolver.several(items, {})
        for name in places.keys() & resolver.columns.derives.keys():
            sources = quoted(one for one in resolver.columns.behind([name]) if one in resolver.columns.fields)
            resolver.mistakes.append(Diagnostic(f"`{name}` is derived", places[name], f"name {sources} instead"))
        return list(places)

    recoding = saved or Recoding()
    blanks = dict(recoding.blanks)
    for blank in spec.blanks:
        blanks |= {name: (*blanks.get(name, ()), *blank.codes) for name in resolved(blank.columns)}
    if (stated := spec.nondetects) and stated.codes:
        recoding = replace(recoding, codes=stated.codes, columns=tuple(resolved(stated.columns)))
    return replace(recoding, blanks=blanks, fraction=stated.fraction if stated else recoding.fraction)
