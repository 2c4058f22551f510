"""Small matrix helpers. A "root" of a matrix M is any F with F′F = M."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ldaspec.arrays import Flags, Floats, Ints

# So many numbers at a time stay in the processor's cache.
_STRIP_NUMBERS = 200_000
# From this length on, a call of NumPy for each column costs little.
_LONG_COLUMN = 2000
# Halving a triangle with up to this many rows saves no time.
_SMALL_TRIANGLE = 64


def slices(count: int, step: int) -> Iterator[slice]:
    """So many things in consecutive parts of this length, and then the rest."""
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def strips(rows: int, width: int, fewest: int = 256) -> Iterator[slice]:
    """So many rows of this width in consecutive parts, each of which stays in the processor's cache."""
    return slices(rows, max(_STRIP_NUMBERS // max(width, 1), fewest))


def take_rows(x: Floats, rows: Ints) -> Floats:
    """A copy of `x[rows]` in the memory order of `x`, which is several times faster for column-major data."""
    if x.strides[0] >= x.strides[1]:
        return np.take(x, rows, axis=0, mode="clip")
    if len(rows) >= _LONG_COLUMN and x.strides[0] == x.itemsize:
        taken = np.empty((x.shape[1], len(rows)), x.dtype)
        for column, into in zip(x.T, taken, strict=True):
            column.take(rows, out=into, mode="wrap")
        return taken.T
    if not x.flags.f_contiguous and 8 * len(rows) < len(x):  # `take` would first copy all of it
        return np.asfortranarray(x[rows])
    return np.take(x.T, rows, axis=1, mode="clip").T


def stacked(pieces: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """One under the other. A single piece is not copied."""
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)


def stable_order(codes: Ints) -> Ints:
    """For codes from 0. NumPy sorts keys of up to 16 bits by radix, in linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


def contiguous(x: Floats) -> Floats:
    """In one piece of memory, or `take_rows` would copy it at every call."""
    return x if x.flags.forc else x.copy(order="K")


def own_entries(by_group: Floats, group: Ints) -> Floats:
    """From a groups × cases matrix, each case's entry for its own group."""
    return by_group.take(own_cells(group))


def own_cells(group: Ints) -> Ints:
    cells = group * np.intp(len(group))
    cells += np.arange(len(group))
    return cells


def column_squares(x: Floats) -> Floats:
    return np.einsum("ij,ij->j", x, x)


@lru_cache(maxsize=8)
def _below_diagonal(size: int) -> Flags:
    return np.tri(size, k=-1, dtype=bool)


def triangular(root: Floats) -> Floats:
    """The upper-triangular root of the same matrix."""
    rows, columns = root.shape
    if rows == columns and not root[_below_diagonal(rows)].any():
        return root
    return np.asarray(np.linalg.qr(root, mode="r"))


def bands(size: int, height: int, vectors: int) -> list[tuple[int, int]]:
    """Runs of a lower-triangular matrix's rows, by which its product with many vectors skips most zeros."""
    count = max(min(size // height, 6), 1) if vectors >= 256 else 1
    return list(pairwise(size * band // count for band in range(count + 1)))


def lower_product(lower: Floats, vectors: Floats) -> Floats:
    """`lower @ vectors` for a lower-triangular matrix."""
    if vectors.ndim < 2 or len(parts := bands(len(lower), 14, vectors.shape[1])) < 2:
        return lower @ vectors
    product = np.empty(vectors.shape)
    for top, end in parts:
        np.matmul(lower[top:end, :end], vectors[:end], out=product[top:end])
    return product


def upper_inverse(upper: Floats) -> Floats:
    """Of an upper-triangular matrix. A large one goes by halves, since `inv` would work on all its zeros too."""
    if len(upper) <= _SMALL_TRIANGLE:
        return np.asarray(np.linalg.inv(upper))
    inverse, (top, bottom) = np.zeros(upper.shape), slices(len(upper), (len(upper) + 1) // 2)
    for half in (top, bottom):
        inverse[half, half] = upper_inverse(upper[half, half])
    inverse[top, bottom] = inverse[top, top] @ -upper[top, bottom] @ inverse[bottom, bottom]
    return inverse


def lower_inverse(lower: Floats) -> Floats:
    """Of each lower-triangular matrix in a stack, by forward substitution. `inv` would factor each of them first."""
    inverse, pivots = np.zeros_like(lower), np.diagonal(lower, 0, -2, -1)[..., None, None]
    for row in range(lower.shape[-1]):
        own = slice(row, row + 1)
        inverse[..., own, :row] = lower[..., own, :row] @ inverse[..., :row, :row] / -pivots[..., row, :, :]
        inverse[..., own, own] = 1 / pivots[..., row, :, :]
    return inverse


def squared_distances(points: Floats) -> Floats:
    """Between all rows, from their differences: expanding the square would lose close pairs to cancellation."""
    distances = np.zeros((len(points), len(points)))
    for index in range(1, len(points)):
        distances[index, :index] = column_squares((points[:index] - points[index]).T)
    return distances + distances.T


def to_nine_digits(values: Floats) -> Floats:
    """Doubles rounded to 30 bits, so that those which are equal but for rounding do tie."""
    return ((values.view(np.int64) + 2**21) & -(2**22)).view(float)


def ratio(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """NaN, the mark of an undefined result, where the denominator is not positive."""
    below = np.asarray(denominator, dtype=float)
    return np.asarray(numerator / np.where(below > 0, below, np.nan))
