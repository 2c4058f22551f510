"""How a rule did on cases that it wasn't fitted to."""

from __future__ import annotations

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.immutable import immutable
from ldaspec.stats.inference.accuracy import expected_loss

_MOST_TABULATED_GROUPS = 60


@immutable
class TrackRecord:
    """An accuracy as page 1 would quote it, and but for very many groups its `confusion`, actual × predicted.

    One that is `simulated` comes from normal theory, and not from held-out cases.
    """

    accuracy: float
    confusion: Floats | None
    simulated: bool = False

    @staticmethod
    def of(confusion: Floats, typed_priors: Floats | None, simulated: bool = False) -> TrackRecord:
        accuracy = float(confusion.trace() / confusion.sum())
        if typed_priors is not None:
            accuracy = 1 - expected_loss(confusion, typed_priors, 1 - np.eye(len(confusion)))
        return TrackRecord(accuracy, confusion if len(confusion) <= _MOST_TABULATED_GROUPS else None, simulated)
