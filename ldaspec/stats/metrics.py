"""The Mahalanobis distances from all the groups, where each has its own covariance matrix, by one product."""

from __future__ import annotations

from typing import Literal

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import bands

# A′(x − mean) is taken as A′(x − centre) less a constant, which errs by ε times the size of that constant's terms.
_LARGEST_TERMS = 1e5


@immutable
class GroupMetrics:
    """`maps` whiten a row (1, x − centre) for every group: first variable 1 of each group, then variable 2, and so on.

    Any leading axes are for samples.
    """

    maps: Floats
    centre: Floats

    @staticmethod
    def of(lower: Floats, means: Floats, centre: Floats) -> GroupMetrics | None:
        """From each group's lower-triangular A′ and its mean. None where the groups lie too far apart for this."""
        shifts = (centre - means)[..., None]
        if not (np.abs(lower) @ np.abs(shifts)).max() < _LARGEST_TERMS:
            return None
        maps = np.concatenate([lower @ shifts, lower], axis=-1).swapaxes(-3, -2)
        return GroupMetrics(maps.reshape(*maps.shape[:-3], -1, maps.shape[-1]), centre)

    def take(self, samples: Ints) -> GroupMetrics:
        return GroupMetrics(self.maps[samples], self.centre)

    def rows(self, x: Floats, order: Literal["C", "F"]) -> Floats:
        """The cases as `d2` takes them."""
        rows = np.empty((len(x), x.shape[1] + 1), order=order)
        rows[:, 0] = 1
        np.subtract(x, self.centre, out=rows[:, 1:])
        return rows

    def d2(self, rows: Floats) -> Floats:
        """The squared distances, as groups × cases."""
        cases, variables = rows.shape[-2], rows.shape[-1] - 1
        groups = self.maps.shape[-2] // variables
        z = np.empty((*self.maps.shape[:-1], cases))
        for top, end in bands(variables, 8, cases):
            band = slice(top * groups, end * groups)
            np.matmul(self.maps[..., band, : end + 1], rows[..., : end + 1].mT, out=z[..., band, :])
        z = z.reshape(*z.shape[:-2], variables, groups * cases)
        return np.einsum("...pc,...pc->...c", z, z).reshape(*z.shape[:-2], groups, cases)
