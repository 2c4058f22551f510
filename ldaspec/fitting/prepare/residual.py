"""What components leave out of a row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import column_squares


@dataclass(frozen=True)
class Residual:
    """The squared distance of `(x[:, inputs] − centre)/scale` from the span of the orthonormal columns of `basis`.

    Under `floor` it is only rounding.
    """

    inputs: Ints
    centre: Floats
    scale: Floats
    basis: Floats
    floor: float

    def of(self, x: Floats) -> Floats:
        z = (x[:, self.inputs] - self.centre) / self.scale
        z -= z @ self.basis @ self.basis.T
        return np.maximum(column_squares(z.T), self.floor)
