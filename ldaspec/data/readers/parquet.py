"""Parquet files, whose row groups are read again whenever they are needed."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from ldaspec.data.cells.chunks import UNREADABLE_VALUES, Cells, Chunk
from ldaspec.data.readers.memory import describe_typed
from ldaspec.data.readers.table import SAMPLE_ROWS, DataTable, Origin, Piece, Request
from ldaspec.language.statements.sources import Source

# With a buffer, a row group is decoded page by page, and never whole.
_open = partial(pyarrow.parquet.ParquetFile, buffer_size=1 << 16, pre_buffer=False)


def _read(path: Path, origin: Origin, request: Request, groups: list[int], line: int) -> Iterator[Chunk]:
    with origin.reading(pa.ArrowException, expected="a Parquet file"), _open(path) as file:
        names = file.schema_arrow.names
        wanted = [names[position] for position in request.positions]
        for batch in file.iter_batches(request.chunk_rows, groups, wanted, use_threads=False):
            columns = {position: Cells(batch.column(names[position])) for position in request.positions}
            yield Chunk(columns, range(line, line + batch.num_rows))
            line += batch.num_rows


class ParquetTable(DataTable):
    """A Parquet file, of which only the first rows have been read."""

    storage = "reread"

    def __init__(self, source: Source, origin: Origin, names: Collection[str]) -> None:
        self.origin, self.location = origin, (path := source.file.path.absolute())
        with origin.reading(pa.ArrowException, *UNREADABLE_VALUES, expected="a Parquet file"), _open(path) as file:
            schema, metadata = file.schema_arrow, file.metadata
            self.group_rows = [metadata.row_group(index).num_rows for index in range(metadata.num_row_groups)]
            self.rows = sum(self.group_rows)
            first = next(file.iter_batches(SAMPLE_ROWS, use_threads=False), None) if self.rows else None
            arrays = first.columns if first else [pa.nulls(0, field.type) for field in schema]
            describe_typed(self, schema.names, [Cells(array) for array in arrays], schema)
        self.more = self.rows > len(first or ())

    def pieces(self, request: Request) -> Iterator[Piece]:
        """Small row groups are read together."""
        groups, line, rows = [], 1, 0
        for index, count in enumerate(self.group_rows):
            groups.append(index)
            rows += count
            if rows >= request.chunk_rows or (rows and index == len(self.group_rows) - 1):
                yield partial(_read, self.location, self.origin, request, groups, line)
                groups, line, rows = [], line + rows, 0


open_file = ParquetTable
