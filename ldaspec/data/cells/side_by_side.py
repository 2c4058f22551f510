"""Columns of doubles that lie side by side in memory, and so can be read as one matrix without a copy."""

from collections.abc import Sequence

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable


@immutable
class SideBySide:
    """The columns of a table that its reader has as one `matrix`."""

    names: tuple[str, ...]
    matrix: Floats

    def run_of(self, names: tuple[str, ...]) -> Floats | None:
        """None unless these columns follow each other."""
        first = self.names.index(names[0]) if names and names[0] in self.names else -1
        run = slice(first, first + len(names))
        return self.matrix[:, run] if first >= 0 and self.names[run] == names else None


def as_one_matrix(columns: Sequence[Floats]) -> Floats | None:
    """A view of columns that lie evenly spaced in one array, as those of a DataFrame's block do."""
    if not columns:
        return None
    first = columns[0]
    steps = np.diff([column.__array_interface__["data"][0] for column in columns])
    together = all(column.base is first.base and column.strides == first.strides for column in columns)
    if first.base is None or not together or len(set(steps)) > 1:
        return None
    strides = (first.strides[0], int(steps[0]) if len(steps) else first.nbytes)
    if min(strides) != first.itemsize:
        return None
    return np.lib.stride_tricks.as_strided(first, (len(first), len(columns)), strides, writeable=False)
