"""Tables whose columns are all in memory."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial

from ldaspec.arrays import Ints
from ldaspec.data.cells.chunks import Cells, Chunk
from ldaspec.data.readers.table import SAMPLE_ROWS, DataTable, Origin, Piece, Request


def _only(chunk: Chunk) -> Iterator[Chunk]:
    yield chunk


class HeldTable(DataTable):
    @abstractmethod
    def read(self, request: Request) -> Chunk:
        """Every row."""

    def pieces(self, request: Request) -> Iterator[Piece]:
        whole = self.read(request)
        # Pieces of one size, in an even number, keep the threads busy to the end.
        count = math.ceil(len(whole.lines) / request.chunk_rows)
        size = math.ceil(len(whole.lines) / (count + count % 2)) if count > 1 else request.chunk_rows
        for start in range(0, len(whole.lines), size):
            rows = slice(start, start + size)
            yield partial(_only, Chunk({at: cells[rows] for at, cells in whole.columns.items()}, whole.lines[rows]))


class ValueTable(HeldTable):
    """Columns of Python's values."""

    def __init__(self, origin: Origin, header: Sequence[object], columns: Sequence[Sequence[object]]) -> None:
        self.origin, self.columns = origin, columns
        self.rows = len(columns[0]) if columns else 0
        self.lines: range | Ints = range(1, self.rows + 1)
        self.more = self.rows > SAMPLE_ROWS
        self.describe(header, [column[:SAMPLE_ROWS] for column in columns])

    def read(self, request: Request) -> Chunk:
        return Chunk({at: Cells.of(self.columns[at]) for at in request.positions}, self.lines)
