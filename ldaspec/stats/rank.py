"""Which columns are constant, redundant, or give the group away. Every judgement is free of units."""

from dataclasses import field

import numpy as np

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.immutable import immutable
from ldaspec.stats.matrices import column_squares, triangular, upper_inverse
from ldaspec.stats.summary import Summary

_TOLERANCE = 1e-7
_ROUNDING = 10 * float(np.finfo(float).eps)


@immutable
class Rank:
    """The columns that are `kept` as independent, and those that are set aside.

    `collinear` and `separating` map a column to the earlier columns that determine it within groups. A separating one
    still differs between groups once those are taken out, so it gives the group away.
    """

    kept: Ints
    collinear: dict[int, list[int]] = field(default_factory=dict)
    separating: dict[int, list[int]] = field(default_factory=dict)


def rounding_noise(summary: Summary) -> Floats:
    """How long a column's residual vector can be from the rounding of its stored values alone."""
    largest = np.abs(summary.means[summary.counts > 0] + summary.origin).max(axis=0)
    return _ROUNDING * largest * np.sqrt(max(summary.df, 1))


def constancy(summary: Summary) -> tuple[Flags, Flags]:
    """The columns that are constant, and those that are so only within groups."""
    noise = rounding_noise(summary)
    flat_within = np.sqrt(summary.within_squares) <= noise
    if not flat_within.any():
        return flat_within, flat_within
    flat_between = np.sqrt(column_squares(summary.between)) <= noise
    return flat_within & flat_between, flat_within & ~flat_between


def rank(summary: Summary) -> Rank:
    """In order, sets aside each column that the earlier ones determine within groups."""
    noise = rounding_noise(summary)
    norms = np.sqrt(summary.within_squares)
    if summary.columns <= min(summary.df, len(summary.within)):
        residuals = np.abs(triangular(summary.within).diagonal())
        # Far from the threshold nothing is in doubt, and most data stops here.
        if (residuals > 1e-3 * norms).all() and (noise < 1e-10 * norms).all():
            return Rank(np.arange(summary.columns))
    return _rank_in_order(summary, norms, noise)


def _rank_in_order(summary: Summary, norms: Floats, noise: Floats) -> Rank:
    within, between = summary.within, summary.between
    most = int(min(summary.columns, len(within), summary.df))
    basis = np.zeros((most, len(within)))  # orthonormal, by Gram–Schmidt
    recipes = np.zeros((most, most))  # each basis vector as a combination of the kept columns
    kept: list[int] = []
    collinear: dict[int, list[int]] = {}
    separating: dict[int, list[int]] = {}
    for column in range(summary.columns):
        known = basis[: len(kept)]
        residual, along = within[:, column].copy(), np.zeros(len(kept))
        for _ in range(2):  # twice is enough for orthogonality to rounding error
            step = known @ residual
            residual -= step @ known
            along += step
        slopes = along @ recipes[: len(kept), : len(kept)]
        floor = max(noise[column], np.abs(slopes) @ noise[kept])
        length = float(np.linalg.norm(residual))
        if length > max(_TOLERANCE * norms[column], floor) and len(kept) < most:
            basis[len(kept)] = residual / length
            recipes[len(kept), : len(kept) + 1] = np.append(-slopes, 1) / length
            kept.append(column)
            continue
        parts = np.array(kept, dtype=int)[np.abs(slopes) * norms[kept] > 1e-4 * norms[column]].tolist()
        gap = np.linalg.norm(between[:, column] - between[:, kept] @ slopes)
        spread = np.hypot(norms[column], np.linalg.norm(between[:, column]))
        # The margin keeps a column that only just counts as determined from also counting as a giveaway.
        (separating if gap > max(10 * length, _TOLERANCE * spread, floor) else collinear)[column] = parts
    return Rank(np.array(kept, dtype=int), collinear, separating)


def tolerances(summary: Summary) -> Floats:
    """1 − R² of each column on all the others, within groups. The columns have full rank."""
    inverse = upper_inverse(triangular(summary.within))
    return np.minimum(1 / (column_squares(inverse.T) * summary.within_squares), 1)
