"""A quick look at a file's columns, for `ldaspec init` and for completion in an editor."""

from dataclasses import dataclass

from ldaspec.data.cells.fields import Field
from ldaspec.data.cells.labels import spell
from ldaspec.data.readers import open_source
from ldaspec.data.readers.table import DataTable, Request
from ldaspec.data.schema.non_measurements import holds_dates, sample_pattern
from ldaspec.data.schema.roles import leading
from ldaspec.language.statements.sources import Source

_DISTINCT = 50
# A file that is sorted by group shows only one group in its first rows.
_CELLS = 250_000


@dataclass(frozen=True)
class PreviewColumn:
    """A column at first sight: its first 50 `distinct` labels, and whether it is `running` like a row number."""

    name: str
    numeric: bool
    distinct: tuple[str, ...]
    running: bool


def preview(source: Source) -> list[PreviewColumn]:
    table = leading(open_source(source))
    fields = [field for field in table.fields if not field.blank]
    labels = {field.position: list(map(spell, table.samples[field.position])) for field in fields}
    # Only columns with few values can be groups, and only they are read further.
    few = [f.position for f in fields if f.order or (table.more and len(set(labels[f.position])) <= _DISTINCT)]
    request = Request(frozenset(), frozenset(few), max(_CELLS // max(len(fields), 1), 1000))
    if few and (chunk := next(table.chunks(request), None)):
        labels |= {at: chunk.columns[at].spellings(2 * _DISTINCT) for at in few}
    return [_column(table, field, labels[field.position]) for field in fields]


def _column(table: DataTable, field: Field, labels: list[str]) -> PreviewColumn:
    pattern = sample_pattern(table, field)
    distinct = tuple(label for label in dict.fromkeys(labels) if not table.origin.missing.no_label(label))
    running = not field.named or pattern in ("consecutive", "rising")
    numeric = field.kind == "number" and not holds_dates(table, field)
    return PreviewColumn(field.name, numeric, distinct[:_DISTINCT], running)
