"""A mergeable choice of rows: those with the smallest keys."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspec.arrays import Ints


def smallest(keys: NDArray[Any], count: int) -> Ints:
    """The positions of the `count` smallest keys, smallest first; of equal keys, the earlier."""
    if len(keys) <= count:
        return np.argsort(keys, kind="stable")
    within = np.flatnonzero(keys <= np.partition(keys, count - 1)[count - 1])
    return within[np.argsort(keys[within], kind="stable")[:count]]


@dataclass(frozen=True)
class Picked:
    """At most `limit` rows, in the order of the column `key`."""

    limit: int
    columns: Mapping[str, NDArray[Any]]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def merge(self, later: Picked) -> Picked:
        keys = self["key"]
        if len(keys) == self.limit and not (later["key"] < keys[-1]).any():
            return self
        chosen = smallest(np.concatenate([keys, later["key"]]), self.limit)
        return Picked(
            self.limit, {name: np.concatenate([own, later[name]])[chosen] for name, own in self.columns.items()}
        )
