"""Parquet files, whose row groups are read again whenever they are needed."""

import ast
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import UNREADABLE_VALUES, Cells, Chunk
from ldaspec.data.cells.notation import POINT
from ldaspec.data.readers.memory import as_categories, describe_typed
from ldaspec.data.readers.table import SAMPLE_ROWS, DataTable, Origin, Piece, Request
from ldaspec.immutable import immutable
from ldaspec.language.statements.sources import Source

# With a buffer, a row group is decoded page by page, and never whole.
_open = partial(pyarrow.parquet.ParquetFile, buffer_size=1 << 16, pre_buffer=False)
_DAMAGE = (pa.ArrowException, *UNREADABLE_VALUES)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@immutable
class _File:
    """A file and its columns: those it stores, then the `implied` ones, each a folder's value or a range of numbers."""

    path: Path
    origin: Origin
    implied: tuple[str | range, ...]

    def implied_cells(self, index: int, start: int, rows: int) -> Cells:
        value = self.implied[index]
        if isinstance(value, range):
            return Cells(arrow.from_numpy(value.start + value.step * np.arange(start, start + rows)))
        number = POINT.read(value)
        stored = arrow.coded(np.zeros(rows, np.int32), [value])
        return Cells(stored, None if number is None else np.full(rows, number))

    def read(self, request: Request, groups: list[int], start: int) -> Iterator[Chunk]:
        with self.origin.reading(pa.ArrowException, expected="a Parquet file"), _open(self.path) as file:
            names = file.schema_arrow.names
            stored = {at: names[at] for at in request.positions if at < len(names)}
            for batch in file.iter_batches(request.chunk_rows, groups, list(stored.values()), use_threads=False):
                columns = {at: Cells(batch.column(name)) for at, name in stored.items()}
                for at in set(request.positions).difference(stored):
                    columns[at] = self.implied_cells(at - len(names), start, batch.num_rows)
                yield Chunk(columns, range(start + 1, start + 1 + batch.num_rows))
                start += batch.num_rows


class ParquetTable(DataTable):
    """A Parquet file, of which only the first rows have been read. One that pandas wrote reads as its DataFrame."""

    storage = "reread"

    def __init__(self, source: Source, origin: Origin, names: Collection[str]) -> None:
        self.origin, path = origin, source.file.path.absolute()
        with origin.reading(*_DAMAGE, ValueError, expected="a Parquet file"), _open(path) as file:
            schema, metadata, pandas = file.schema_arrow, file.metadata, file.schema_arrow.pandas_metadata or {}
            self.group_rows = [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)]
            self.rows = sum(self.group_rows)
            first = next(file.iter_batches(SAMPLE_ROWS, use_threads=False), None) if self.rows else None
        arrays = first.columns if first else [pa.nulls(0, field.type) for field in schema]
        sampled, index = len(first or ()), pandas.get("index_columns", [])
        folders = (part.partition("=") for part in PurePosixPath(source.file.written.replace("\\", "/")).parent.parts)
        implied: dict[str, str | range] = {
            unquote(name): "" if value == _HIVE_NULL else unquote(value)
            for name, sign, value in folders
            if name and sign
        }
        for level in index:
            # pandas only describes an index of evenly spaced numbers.
            if isinstance(level, dict) and level.get("name") is not None:
                numbers = range(level["start"], level["stop"], level["step"])
                implied |= {str(level["name"]): numbers} if len(numbers) == self.rows else {}
        implied = {name: value for name, value in implied.items() if name not in schema.names}
        self._file = _File(path, origin, tuple(implied.values()))
        columns = [Cells(array) for array in arrays]
        columns += [self._file.implied_cells(at, 0, sampled) for at in range(len(implied))]
        layered = len(pandas.get("column_indexes", [])) > 1
        describe_typed(self, [*map(_joined if layered else str, schema.names), *implied], columns, schema)
        coded = [one["field_name"] for one in pandas.get("columns", []) if one.get("pandas_type") == "categorical"]
        as_categories(self, [at for at, name in enumerate(schema.names) if name in coded or name in index])
        for field, value in zip(self.fields[len(schema) :], implied.values(), strict=True):
            is_number = isinstance(value, range) or not value or POINT.fits(value)
            self.fields[field.position] = replace(field, kind="category" if is_number else "text", order=())
        self.more = self.rows > sampled

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Small row groups are read together."""
        groups, start, rows = [], 0, 0
        for index, count in enumerate(self.group_rows):
            groups.append(index)
            rows += count
            if rows >= request.chunk_rows or (rows and index == len(self.group_rows) - 1):
                yield partial(self._file.read, request, groups, start)
                groups, start, rows = [], start + rows, 0


def _joined(name: str) -> str:
    """pandas stores a name of several levels as the text of a tuple."""
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        if isinstance(levels := ast.literal_eval(name), tuple):
            return " ".join(map(str, levels))
    return name


open_file = ParquetTable
