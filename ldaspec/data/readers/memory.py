"""pandas, Polars and Arrow tables, read without copying their floats."""

import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from ldaspec.arrays import Floats
from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import UNREADABLE_VALUES, Cells, Chunk
from ldaspec.data.cells.fields import Kind
from ldaspec.data.cells.labels import spell
from ldaspec.data.cells.side_by_side import SideBySide
from ldaspec.data.readers.header import Row
from ldaspec.data.readers.held import HeldTable
from ldaspec.data.readers.table import SAMPLE_ROWS, DataTable, Origin, Request
from ldaspec.errors import mistake
from ldaspec.immutable import immutable

if TYPE_CHECKING:
    import pandas as pd


def _stored_kind(cells: Cells) -> Kind | None:
    """None for text, which may yet spell numbers."""
    if cells.stored is None or arrow.is_number(cells.stored.type):
        return "number"
    kind = cells.stored.type
    if arrow.is_opaque(kind) and not pa.types.is_null(kind):
        return "text"
    if pa.types.is_dictionary(kind):
        return "category" if arrow.is_number(kind.value_type) else "text"
    return "truth" if pa.types.is_boolean(kind) else "date" if pa.types.is_temporal(kind) else None


def describe_typed(table: DataTable, names: Row, columns: Sequence[Cells], schema: Iterable[pa.Field] = ()) -> None:
    """Sets a table's fields from columns that know their type."""
    kinds = [_stored_kind(cells) for cells in columns]
    for at, stored in enumerate(schema):
        # Without pandas, its periods and intervals look like the numbers that they are stored as.
        if extension := (stored.metadata or {}).get(b"ARROW:extension:name"):
            kinds[at] = "date" if extension == b"pandas.period" else "text"
    samples = [_sample(cells, kind) for cells, kind in zip(columns, kinds, strict=True)]
    table.describe(names, samples, kinds)
    # Polars numbers the categories of a `Categorical` as it meets them, which is no order.
    unordered = [at for at, one in enumerate(schema) if b"_PL_CATEGORICAL" in b"".join(one.metadata or ())]
    for at, cells in enumerate(columns):
        if cells.holds_text:
            table.fields[at] = replace(table.fields[at], stored_as_text=True)
        if cells.stored is not None and pa.types.is_dictionary(cells.stored.type) and at not in unordered:
            with suppress(*UNREADABLE_VALUES):
                table.fields[at] = replace(table.fields[at], order=tuple(cells[:SAMPLE_ROWS].spellings()))


@immutable
class _Doubles:
    """A column's first numbers. Few are ever looked at, and in wide data lists would make millions of objects."""

    numbers: Floats

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[float]:
        return map(float, self.numbers)

    def __contains__(self, value: object) -> bool:
        return value in list(self)


def _sample(cells: Cells, kind: Kind | None) -> Collection[object]:
    """A value that Python can't hold stops only a run that uses its column."""
    if cells.stored is None:
        return _Doubles(cells.stored_numbers()[:SAMPLE_ROWS])
    cells = cells[:SAMPLE_ROWS]
    with suppress(*UNREADABLE_VALUES):
        return _Doubles(cells.stored_numbers()) if kind == "number" else cells.coded().texts().tolist()
    return [f"unreadable {row}" for row in range(len(cells.stored or ()))]


def as_categories(table: DataTable, positions: Iterable[int]) -> None:
    """An index or a category can be an id or a group, but `all` doesn't take it for a measurement."""
    for at in positions:
        if table.fields[at].kind == "number":
            table.fields[at] = replace(table.fields[at], kind="category")


class MemoryTable(HeldTable):
    """A table that the caller holds."""

    snapshot: "pd.DataFrame | pa.Table"
    doubles: SideBySide | None = None

    def __init__(self, origin: Origin, names: Row, columns: list[Cells], rows: int, schema: pa.Schema = ()) -> None:
        self.origin, self.columns, self.rows = origin, columns, rows
        self.lines, self.more = range(1, rows + 1), rows > SAMPLE_ROWS
        describe_typed(self, names, columns, schema)

    def read(self, request: Request) -> Chunk:
        return replace(super().read(request), doubles=None if request.remote else self.doubles)

    def labelled_values(self, position: int) -> "pd.Series":
        """The distinct values of a column in their own type, indexed by their labels."""
        column, table = self.columns[position], self.snapshot
        assert isinstance(column, Cells)
        coded = column.coded()
        codes, rows = np.unique(coded.codes, return_index=True)
        rows, labels = rows[codes >= 0], [coded.labels[code] for code in codes if code >= 0]
        if isinstance(table, pa.Table):
            return column[rows].stored.to_pandas().set_axis(labels)  # type: ignore[union-attr]
        if position < table.shape[1]:
            return table.iloc[rows, position].set_axis(labels)
        return table.index[rows].get_level_values(_index_levels(table)[position - table.shape[1]]).to_series(labels)


def _series_cells(series: "pd.Series") -> Cells:
    if series.dtype == np.float64:
        return Cells(None, series.to_numpy())
    if series.dtype.name == "category" and series.cat.categories.dtype.kind not in "iuf":
        codes = series.cat.codes.to_numpy(np.int32)
        return Cells(arrow.coded(codes, [spell(category) for category in series.cat.categories]))
    with suppress(pa.ArrowException, OverflowError, TypeError, UnicodeError):
        stored = pa.array(series, from_pandas=True)
        if not isinstance(stored.type, pa.BaseExtensionType):
            return Cells(stored)
    # Mixed types, or one of pandas' own.
    return Cells.of(series.astype(object).where(series.notna(), None).tolist())


def _column_names(frame: "pd.DataFrame") -> list[object]:
    return [" ".join(map(str, name)) if isinstance(name, tuple) else name for name in frame.columns.tolist()]


def _index_levels(frame: "pd.DataFrame") -> list[object]:
    """Those that a spec can name, as it does columns."""
    return [name for name in frame.index.names if name is not None and name not in _column_names(frame)]


def _open_frame(frame: "pd.DataFrame", origin: Origin) -> MemoryTable:
    names, levels = _column_names(frame), _index_levels(frame)
    # A Series for each of thousands of short columns takes longer than one copy of them all.
    together = np.flatnonzero((frame.dtypes == np.float64) & (len(frame) < len(names))).tolist()
    matrix = np.asfortranarray(frame.iloc[:, together].to_numpy(float))
    floats = dict(zip(together, matrix.T, strict=True))
    others = (
        series for _, series in (frame.iloc[:, ~np.isin(range(len(names)), together)] if together else frame).items()
    )
    columns = [Cells(None, floats[at]) if at in floats else _series_cells(next(others)) for at in range(len(names))]
    columns += [_series_cells(frame.index.get_level_values(name).to_series()) for name in levels]
    table = MemoryTable(origin, [*names, *levels], columns, len(frame))
    table.doubles = SideBySide(tuple(table.fields[at].name for at in together), matrix) if together else None
    as_categories(table, range(len(names), len(columns)))
    return table


def open_table(table: object, origin: Origin) -> DataTable:
    whole = snapshot_of(table, origin.name)
    if isinstance(whole, pa.Table):
        columns = [Cells(arrow.with_plain_labels(column)) for column in whole.columns]
        opened = MemoryTable(origin, whole.column_names, columns, whole.num_rows, whole.schema)
    else:
        opened = _open_frame(whole, origin)
    opened.snapshot = whole
    return opened


def snapshot_of(table: object, name: str = "the table") -> "pd.DataFrame | pa.Table":
    """The caller's table in a form that stays as it is, can be read again, and pickles. No data is copied."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(table, pandas.DataFrame):
        # While a shallow copy lives, pandas copies the data before it lets the user change it.
        return table.copy(deep=False)
    if hasattr(table, "__arrow_c_stream__"):
        with Origin(name).reading(pa.ArrowException):
            return pa.RecordBatchReader.from_stream(table).read_all()
    raise mistake(
        f"can't read a {type(table).__name__} as data",
        help="pass a pandas or Polars DataFrame, or an Arrow table; name a file in the spec's `data` statement",
    )
