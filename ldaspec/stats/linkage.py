"""Hierarchical clustering. SciPy has it too, but importing that part takes a tenth of a small report's time."""

from collections.abc import Callable

import numpy as np

from ldaspec.arrays import Floats

# Lance and Williams: the distances to the union of clusters A and B, from those to each, their own, and the sizes.
_UPDATES: dict[str, Callable[[Floats, Floats, float, float, float, Floats], Floats]] = {
    "single": lambda a, b, ab, na, nb, n: np.minimum(a, b),
    "complete": lambda a, b, ab, na, nb, n: np.maximum(a, b),
    "average": lambda a, b, ab, na, nb, n: (na * a + nb * b) / (na + nb),
    "ward": lambda a, b, ab, na, nb, n: np.sqrt(((na + n) * a**2 + (nb + n) * b**2 - n * ab**2) / (na + nb + n)),
}


def linkage(distances: Floats, method: str) -> Floats:
    """For each step, in SciPy's layout: the two clusters, their height and their size. Step i makes cluster n + i."""
    count, between = len(distances), distances + np.diag(np.full(len(distances), np.inf))
    names, sizes, nearest = np.arange(count), np.ones(count), between.argmin(axis=1)
    least, merges = between.min(axis=1), []
    for step in range(count - 1):
        a = int(least.argmin())
        b, height = int(nearest[a]), float(least[a])
        merges.append([*sorted(names[[a, b]]), height, sizes[a] + sizes[b]])
        union = _UPDATES[method](between[a], between[b], height, sizes[a], sizes[b], sizes)
        union[[a, b]] = np.inf
        between[a], between[:, a], between[b], between[:, b] = union, union, np.inf, np.inf
        names[a], sizes[a], least[b] = count + step, sizes[a] + sizes[b], np.inf
        # A union is never nearer than both its parts, so only their neighbours need another look.
        nearest[nearest == b] = a
        stale = np.flatnonzero((nearest == a) & (union > least))
        nearest[stale], least[stale] = between[stale].argmin(axis=1), between[stale].min(axis=1)
    return np.array(merges)
