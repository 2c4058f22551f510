"""A quick look at a file's columns, for `ldaspec init` and for completion in an editor."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse

from ldaspec.data.cells.fields import Field, kind_of
from ldaspec.data.cells.labels import spell
from ldaspec.data.cells.notation import COMMA, POINT, symbol_of, tidy
from ldaspec.data.readers import open_source
from ldaspec.data.readers.table import DataTable, Misread, Remedy, Request
from ldaspec.data.schema.non_measurements import holds_dates, number_pattern
from ldaspec.data.schema.roles import leading
from ldaspec.immutable import immutable
from ldaspec.language.statements.sources import Source

_DISTINCT = 50
# A file that is sorted by group shows only one group in its first rows.
_CELLS = 250_000


@immutable
class PreviewColumn:
    """A column at first sight: its first 50 `distinct` labels, and whether it is `running` like a row number.

    `strays` are the cells of a numeric one that are no finite numbers.
    """

    field: Field
    numeric: bool
    distinct: tuple[str, ...]
    running: bool
    strays: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.field.name


def with_remedies(source: Source, names: Collection[str]) -> tuple[Source, list[Remedy]]:
    """The source with the reading options that its layout calls for, and the reasons for them."""
    remedies: list[Remedy] = []
    while True:
        try:
            remedy = leading(open_source(source, names)).origin.remedy
        except Misread as error:
            if (remedy := error.remedy) in remedies:
                raise
        if remedy is None or remedy in remedies:
            return source, remedies
        source = replace(source, **remedy.options)  # type: ignore[arg-type]
        remedies.append(remedy)


def preview(source: Source, names: Collection[str] = (), thorough: bool = False) -> list[PreviewColumn]:
    """A `thorough` one reads on for as long as a column has had no value."""
    tables = open_source(source, names)
    table = leading(tables)
    fields = [field for field in table.fields if not field.blank]
    labels = {field.name: dict.fromkeys(map(spell, table.samples[field.position])) for field in fields}
    # Only columns with few values can be groups, or may turn out to hold numbers, and only they are read further.
    few = [field for field in fields if field.order or len(labels[field.name]) <= _DISTINCT]
    labels |= {field.name: {} for field in few if field.order}
    if few and (thorough or table.more or any(field.order for field in few)):
        _read_on(tables if thorough else [table], {field.name: labels[field.name] for field in few}, thorough)
    return [_column(table, field, list(labels[field.name])) for field in fields]


def _read_on(tables: Sequence[DataTable], labels: dict[str, dict[str, None]], thorough: bool) -> None:
    from ldaspec.data.cells.chunks import UNREADABLE_VALUES

    cells = 0
    for table in tables:
        names = {field.position: field.name for field in table.fields if field.name in labels}
        wanted, rows = frozenset(names), max(_CELLS // len(table.fields), 1000)
        for chunk in table.chunks(Request(frozenset(), wanted, rows, probed=frozenset() if thorough else wanted)):
            for at, name in names.items():
                with suppress(*UNREADABLE_VALUES):
                    if len(labels[name]) <= _DISTINCT:
                        labels[name].update(dict.fromkeys(chunk.columns[at].spellings(2 * _DISTINCT)))
            cells += len(chunk.lines) * len(table.fields)
            empty = any(all(map(table.origin.missing.no_number, its)) for its in labels.values())
            if not thorough or (cells >= _CELLS and not empty):
                return


def _column(table: DataTable, field: Field, labels: list[str]) -> PreviewColumn:
    kind = kind_of(labels, table.origin.missing) if field.kind == "empty" else field.kind
    numeric = kind == "number" and not field.aside and not holds_dates(table, field)
    distinct = tuple(filterfalse(table.origin.missing.no_label, labels))
    numbers_rows = number_pattern(table, field) in ("identifier", "consecutive", "rising")
    running = not field.named or (numbers_rows and not field.aside)
    cells = list(filterfalse(table.origin.missing.no_number, map(tidy, labels))) if numeric and not field.order else []
    strays = () if symbol_of(cells) else tuple(cell for cell in cells if not (POINT.fits(cell) or COMMA.fits(cell)))
    return PreviewColumn(field, numeric, distinct[:_DISTINCT], running, strays)
