"""Tables whose columns are all in memory."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from ldaspec.arrays import Ints
from ldaspec.data.cells.chunks import Cells, Chunk
from ldaspec.data.readers.table import SAMPLE_ROWS, DataTable, Origin, Piece, Request
from ldaspec.stats.matrices import slices


class HeldTable(DataTable):
    """A table that is read whole. Each of its `columns` is cells, or Python's values."""

    columns: Sequence[Cells | Sequence[object]]
    lines: range | Ints

    def read(self, request: Request) -> Chunk:
        wanted = {at: self.columns[at] for at in request.positions}
        return Chunk({at: one if isinstance(one, Cells) else Cells.of(one) for at, one in wanted.items()}, self.lines)

    def pieces(self, request: Request) -> Iterator[Piece]:
        whole = self.read(request)
        rows = len(whole.lines)
        if rows <= request.chunk_rows:
            yield from [partial(iter, [whole])] if rows else ()
            return
        # An even number of equal pieces, so that no core waits long for the last.
        count = 2 * math.ceil(rows / request.chunk_rows / 2)
        yield from (partial(iter, [whole[some]]) for some in slices(rows, math.ceil(rows / count)))


class ValueTable(HeldTable):
    """A table of Python's values."""

    def __init__(self, origin: Origin, header: Sequence[object], columns: Sequence[Sequence[object]]) -> None:
        self.origin, self.columns = origin, columns
        self.rows = len(columns[0]) if columns else 0
        self.lines, self.more = range(1, self.rows + 1), self.rows > SAMPLE_ROWS
        self.describe(header, [column[:SAMPLE_ROWS] for column in columns])
