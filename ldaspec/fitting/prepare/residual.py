"""What components leave out of a row."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.fitting.prepare.adjustment import Adjustment
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import column_squares, take_rows


@immutable
class Residual:
    """The squared distance of `(x[:, inputs] − centre)/scale` from the span of the orthonormal columns of `basis`.

    Under `floor` it is only rounding.
    """

    inputs: Ints
    centre: Floats
    scale: Floats
    basis: Floats
    floor: float
    adjustment: Adjustment | None = None  # which comes first

    def of(self, x: Floats) -> Floats:
        return np.maximum(column_squares(self.by_column(x).T), self.floor)

    def by_column(self, x: Floats) -> Floats:
        x = take_rows(x.T, self.inputs).T
        z = self.adjustment.apply(x) if self.adjustment else x
        z -= self.centre
        z /= self.scale
        z -= z @ self.basis @ self.basis.T
        return z
