"""The input columns that `keep` copies beside the results: numbers where no cell loses by it, and otherwise text."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
import pyarrow as pa

from ldaspec.arrays import Floats
from ldaspec.data.cells import arrow
from ldaspec.data.cells.chunks import Cells
from ldaspec.data.cells.notation import MissingCodes
from ldaspec.data.survey.scope import ChunkScope
from ldaspec.immutable import immutable

# Codes that only look like numbers: a postcode's leading zero, a telephone number's plus, an account's many digits.
_CODE = r"^\s*(\+|-?0[0-9]|-?[0-9]{16,}\s*$)"
_LARGEST_WHOLE = 1e15


class CopyType(IntEnum):
    """What a copied column is written as. The whole column takes the largest that any of its chunks needs."""

    WHOLE = 0
    NUMBER = 1
    TEXT = 2


@immutable
class Copy:
    """A chunk's cells of one copied column, with their `numbers` unless they have to stay text."""

    cells: Cells
    numbers: Floats | None

    @staticmethod
    def of(scope: ChunkScope, name: str) -> Copy:
        """A file of a glob that lacks the column has nothing in it."""
        if not scope.columns.find(name):
            return Copy(Cells(None, nothing := np.full(scope.rows, np.nan)), nothing)
        cells, field = scope.cells(name), scope.columns.fields.get(scope.columns[name])
        if cells.stored is not None and (not field or field.kind != "number" or _has_codes(cells.stored)):
            return Copy(cells, None)
        numbers, unreadable = cells.numbers(lambda: scope.notation, MissingCodes())
        if unreadable is not None:
            return Copy(cells, None)
        return Copy(cells, arrow.as_typed(numbers) if cells.single_precision else numbers)

    @property
    def type(self) -> CopyType:
        if self.numbers is None:
            return CopyType.TEXT
        fits = (np.abs(self.numbers) < _LARGEST_WHOLE) & (self.numbers == np.floor(self.numbers))
        return CopyType.WHOLE if (fits | np.isnan(self.numbers)).all() else CopyType.NUMBER

    @property
    def size(self) -> int:
        """Roughly its bytes."""
        return sum(part.nbytes for part in (self.cells.stored, self.numbers) if part is not None)

    def array(self, rows: slice, type: CopyType) -> pa.Array:
        """Null where a cell is empty."""
        import pyarrow.compute as pc

        if type != CopyType.TEXT and self.numbers is not None:
            known = ~np.isnan(numbers := self.numbers[rows])
            whole = type == CopyType.WHOLE
            return arrow.from_numpy(np.where(known, numbers, 0).astype(np.int64) if whole else numbers, known)
        cells = self.cells[rows].decoded()
        if cells.stored is not None and arrow.is_text(cells.stored.type):
            texts = cells.stored
        else:
            texts = arrow.strings(cells.coded().texts().tolist())
        return pc.if_else(pc.binary_length(texts).cast(pa.bool_()), texts, pa.nulls(len(texts), pa.string()))


def _has_codes(stored: pa.Array | pa.ChunkedArray) -> bool:
    import pyarrow.compute as pc

    spelt = not pa.types.is_floating(stored.type)
    return spelt and bool(pc.any(pc.match_substring_regex(stored.cast(pa.string()), _CODE)).as_py())
