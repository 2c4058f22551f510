"""How often two rows would be equal by chance."""

import numpy as np

from ldaspec.arrays import Floats, Ints

_SIGNIFICANCE = 1e-4
_RAREST = 3


def beyond_chance(observed: int, expected: float) -> bool:
    """By Chernoff's bound on the tail of a Poisson count."""
    expected = max(expected, 1e-300)
    return observed > expected and observed - expected - observed * np.log(observed / expected) < np.log(_SIGNIFICANCE)


def distinct_ranks(x: Floats) -> Ints:
    """The columns as ranks, without those that say the same as another, as an age and its square do."""
    ranks = (np.unique(column, return_inverse=True)[1] for column in x.T)
    return np.column_stack(list({min(one.tobytes(), (one.max() - one).tobytes()): one for one in ranks}.values()))


def twin_chances(ranks: Ints, group: Ints) -> tuple[Floats, Floats]:
    """For each distinct row, the chance that a new row of its group equals it, if the columns are independent.

    A value's chance comes from the other rows that have it. One that no other has is as likely as the average value.
    The second, cautious answer goes by the row's rarest values alone, since many coarse columns may move together.
    """
    group = np.unique(group, return_inverse=True)[1]
    peers, logs = np.bincount(group)[group], np.empty(ranks.shape)
    for at, column in enumerate(ranks.T):
        _, places, rows = np.unique(group * len(group) + column, return_inverse=True, return_counts=True)
        others = rows[places] - 1.0
        logs[:, at] = np.log(np.where(others > 0, others, min(others.mean() + 1 / len(group), 1)) / peers)
    return np.exp(logs.sum(axis=1)), np.exp(np.sort(logs)[:, :_RAREST].sum(axis=1))
