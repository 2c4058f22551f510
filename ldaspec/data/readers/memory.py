"""pandas, Polars and Arrow tables, read without copying their floats."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import Cells, Chunk
from ldaspec.data.cells.fields import Field, Kind
from ldaspec.data.cells.labels import spell
from ldaspec.data.readers.held import HeldTable
from ldaspec.data.readers.table import SAMPLE_ROWS, DataTable, Origin, Request
from ldaspec.errors import mistake


def _stored_kind(cells: Cells) -> Kind | None:
    """None for text, which may yet spell numbers."""
    if cells.stored is None or arrow.is_number(cells.stored.type):
        return "number"
    kind = cells.stored.type
    if pa.types.is_dictionary(kind):
        return "category" if arrow.is_number(kind.value_type) else "text"
    return "truth" if pa.types.is_boolean(kind) else "date" if pa.types.is_temporal(kind) else None


def _sample(cells: Cells) -> list[object]:
    first = cells[:SAMPLE_ROWS]
    if _stored_kind(first) == "number":
        return first.stored_numbers().tolist()
    return first.coded().texts().tolist()


def describe_typed(
    table: DataTable, names: Sequence[object], columns: Sequence[Cells], unordered: Sequence[bool]
) -> None:
    """Sets a table's fields from columns that know their type. The categories of `unordered` ones have no order."""
    kinds = [_stored_kind(cells) for cells in columns]
    table.describe(names, [_sample(cells) for cells in columns], kinds)

    def ordered(field: Field) -> Field:
        stored = columns[field.position].stored
        if stored is None or not pa.types.is_dictionary(stored.type) or unordered[field.position]:
            return field
        return replace(field, order=tuple(columns[field.position][:SAMPLE_ROWS].spellings()))

    table.fields = [ordered(field) for field in table.fields]


def lacks_order(schema: pa.Schema) -> list[bool]:
    """Polars numbers the categories of a `Categorical` as it meets them."""
    return [any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or {}) for field in schema]


class MemoryTable(HeldTable):
    # While a shallow copy of a DataFrame lives, pandas copies the data before it lets the user change it.
    snapshot: object = None

    def __init__(
        self, origin: Origin, names: Sequence[object], columns: Sequence[Cells], rows: int, unordered: Sequence[bool]
    ) -> None:
        self.origin, self.columns, self.rows = origin, columns, rows
        self.more = rows > SAMPLE_ROWS
        describe_typed(self, names, columns, unordered)

    def read(self, request: Request) -> Chunk:
        return Chunk({at: self.columns[at] for at in request.positions}, range(1, self.rows + 1))


def _series_cells(series: Any) -> Cells:
    if series.dtype == np.float64:
        return Cells(None, series.to_numpy())
    if series.dtype.name == "category" and series.cat.categories.dtype.kind not in "iuf":
        codes = series.cat.codes.to_numpy(np.int32)
        labels = arrow.strings([spell(category) for category in series.cat.categories])
        return Cells(pa.DictionaryArray.from_arrays(arrow.from_numpy(codes, codes >= 0), labels))
    with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
        stored = pa.array(series, from_pandas=True)
        if not isinstance(stored.type, pa.BaseExtensionType):
            return Cells(stored)
    # Mixed types, or one of pandas' own.
    return Cells.of(series.astype(object).where(series.notna(), None).tolist())


def _open_frame(frame: Any, origin: Origin) -> DataTable:
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns]
    columns = [_series_cells(series) for _, series in frame.items()]
    levels = [name for name in frame.index.names if name is not None and name not in names]
    columns += [_series_cells(frame.index.get_level_values(name).to_series()) for name in levels]
    table = MemoryTable(origin, [*names, *levels], columns, len(frame), [False] * len(columns))
    table.snapshot = frame.copy(deep=False)
    # A named index can be an id or a group, but `all` doesn't take it for a measurement.
    for field in table.fields[len(names) :]:
        if field.kind == "number":
            table.fields[field.position] = replace(field, kind="category")
    return table


def open_table(table: Any, origin: Origin) -> DataTable:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(table, pandas.DataFrame):
        return _open_frame(table, origin)
    if hasattr(table, "__arrow_c_stream__"):
        with origin.reading(pa.ArrowException):
            whole = pa.RecordBatchReader.from_stream(table).read_all()
        columns = [Cells(column) for column in whole.columns]
        return MemoryTable(origin, whole.column_names, columns, whole.num_rows, lacks_order(whole.schema))
    raise mistake(
        f"can't read a {type(table).__name__} as data",
        help="pass a pandas or Polars DataFrame, or an Arrow table; name a file in the spec's `data` statement",
    )
