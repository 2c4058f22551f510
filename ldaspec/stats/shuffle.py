"""Seeded randomness that depends on a row's position alone, so any batch on any machine gets the same answer."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.stats.matrices import strips

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_SORTED_UP_TO = 4096
_ROUNDS = 4


def key_for(*purpose: object) -> int:
    """A 64-bit key from the seed and whatever tells one use of it from another."""
    return int.from_bytes(hashlib.sha256("/".join(map(str, purpose)).encode()).digest()[:8], "little")


def hashed(positions: Ints, key: int | Ints) -> Ints:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = positions.astype(np.uint64) * _GOLDEN + np.asarray(key, np.uint64)
    bits ^= bits >> np.uint64(30)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    bits ^= bits >> np.uint64(27)
    bits *= np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


def row_hashes(x: Floats) -> Ints:
    """Equal for equal rows, on any machine."""
    hashes, factors = np.empty(len(x), np.uint64), hashed(np.arange(x.shape[1]), 1) | np.uint64(1)
    for strip in strips(len(x), 3 * x.shape[1], fewest=32):
        bits = (x[strip] + 0.0).view(np.uint64)  # adding 0 makes −0 into 0
        bits ^= bits >> np.uint64(32)
        # A sum with odd random factors, which wraps around. Its high bits are the well-mixed ones.
        np.einsum("rc,c->r", bits, factors, out=hashes[strip])
    hashes += np.uint64(2**63)
    return hashes


def uniform(positions: Ints, key: int) -> Floats:
    return (hashed(positions, key) >> np.uint64(11)).view(np.int64) * 2.0**-53


def permutation(size: int, key: int) -> Ints:
    return np.argsort(hashed(np.arange(size), key))


def permutations(size: int, keys: Sequence[int]) -> Ints:
    """A row for each key."""
    return np.argsort(hashed(np.arange(size), np.array(keys, np.uint64)[:, None]))


def permuted(positions: Ints, size: int, key: int) -> Ints:
    """Where each position goes under a random permutation of `size` things, without making the whole of it."""
    if size <= _SORTED_UP_TO:  # a Feistel network mixes a small domain poorly
        return permutation(size, key)[positions]
    # The network permutes a grid of just over `size` cells; one that lands outside goes round again.
    bits = size.bit_length() // 2
    width, height = 1 << bits, -(-size >> bits)
    noise = (hashed(np.arange(_ROUNDS * (width + height)), key) >> np.uint64(1)).view(np.int64).reshape(_ROUNDS, -1)
    short = np.min_scalar_type(2 * max(width, height))
    across, down = (noise[:, :height] % width).astype(short), (noise[:, height:] % height).astype(short)

    def network(cells: Ints) -> Ints:
        row, column = (cells >> bits).astype(short), (cells & (width - 1)).astype(short)
        for step in range(_ROUNDS):
            column ^= across[step].take(row, mode="wrap")
            row += down[step].take(column, mode="wrap")
            np.minimum(row, row - height, out=row)  # modulo the height, since what falls below 0 wraps around
        return (row.astype(np.int64) << bits) | column

    moved = network(positions.astype(np.int64))
    outside = np.flatnonzero(moved >= size)
    while len(outside):
        moved[outside] = network(moved[outside])
        outside = outside[moved[outside] >= size]
    return moved
