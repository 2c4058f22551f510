"""The shapes that figures compute from data: ellipses, histogram bins, and the outlines of decision regions."""

import math
from collections.abc import Callable

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.output.figures.axis import extent
from ldaspec.output.figures.drawing import unit_circle

_REGION_CELL = 2.5  # points
_BISECTIONS = 6
_POINTS_IN_A_CALL = 4096


def ellipse(points: Floats, weight: Floats, level: float) -> Floats | None:
    """The contour that holds the share `level` of a normal distribution with the points' mean and covariance."""
    known = np.isfinite(points).all(axis=1)
    points, weight = points[known], weight[known]
    if len(points) < 3:
        return None
    shifted = points - points[0]
    spread = np.abs(shifted).max(axis=0)
    if not spread.all():
        return None
    # In units of the spread, so that neither an offset nor axes of very different scale cost digits.
    scaled = shifted / spread
    mean = np.average(scaled, axis=0, weights=weight)
    covariance = (scaled - mean).T * weight @ (scaled - mean) / (weight.sum() - 1)
    variances, directions = np.linalg.eigh(covariance)
    radii = np.sqrt(-2 * math.log1p(-level) * variances.clip(0))  # the χ² quantile on 2 df
    return points[0] + spread * (mean + unit_circle(64) * radii @ directions.T)


def bin_edges(values: Floats, most: int, through: float | None = None) -> Floats:
    """Equal bins of a round width. One edge falls on `through`; else each bin holds as many steps of rounded data."""
    values = values[np.isfinite(values)]
    low, high = extent(values, pad=0)
    distinct = np.unique(values)
    wanted = (high - low) / min(most, max(6, 2.2 * len(values) ** 0.42))
    decade = 10.0 ** math.floor(math.log10(wanted))
    width = min((digit * decade for digit in (1, 2, 2.5, 5, 10)), key=lambda step: abs(math.log(step / wanted)))
    origin = low // width * width if through is None else through
    if through is None and len(distinct) > 1:
        # Bins that cut across the recording step would hold two of its values and three by turns.
        step = float(np.diff(distinct).min())
        counts = (distinct - low) / step
        if step > wanted / 20 and np.allclose(counts, counts.round(), rtol=0, atol=1e-3):
            width, origin = step * max(1, round(wanted / step)), low - step / 2
    return origin + width * np.arange(math.floor((low - origin) / width), math.floor((high - origin) / width) + 2)


def simplified(points: Floats, tolerance: float = 0.1) -> Floats:
    """The line without the points that move it by less than `tolerance` (Douglas and Peucker's algorithm)."""
    keep = np.zeros(len(points), dtype=bool)
    keep[[0, -1]] = True
    pending = [(0, len(points) - 1)]
    while pending:
        first, last = pending.pop()
        if last - first < 2:
            continue
        chord, offsets = points[last] - points[first], points[first + 1 : last] - points[first]
        along = (offsets @ chord / (chord @ chord or 1)).clip(0, 1)
        distances = np.hypot(*(offsets - along[:, None] * chord).T)
        if distances.max() > tolerance:
            farthest = first + 1 + int(distances.argmax())
            keep[farthest] = True
            pending += [(first, farthest), (farthest, last)]
    return points[keep]


def region_outlines(decide: Callable[[Floats], Ints], width: float, height: float) -> dict[int, list[Floats]]:
    """For each group that `decide` gives somewhere in a rectangle, the closed outlines of where it does.

    Outlines are traced on a grid. Each corner then lies between a node inside and one outside, and bisection
    moves it onto the true boundary. A hole runs against its surround, so a nonzero fill leaves it open.
    """
    from contourpy import contour_generator

    def decide_at(nodes: Floats) -> Ints:
        pieces = np.array_split(nodes * cell, -(-len(nodes) // _POINTS_IN_A_CALL))
        return np.concatenate([decide(piece) for piece in pieces])

    columns, rows = math.ceil(width / _REGION_CELL), math.ceil(height / _REGION_CELL)
    cell = np.array([width / columns, height / rows])
    grid = decide_at(np.mgrid[: rows + 1, : columns + 1][::-1].reshape(2, -1).T).reshape(rows + 1, columns + 1)
    owners: list[int] = []
    loops: list[Floats] = []
    for group in np.unique(grid[grid >= 0]).tolist():
        tracer = contour_generator(z=(grid == group).astype(float), fill_type="OuterOffset")
        for polygon, starts in zip(*tracer.filled(0.5, 1.5), strict=True):
            loops += np.split(polygon, starts[1:-1])
        owners += [group] * (len(loops) - len(owners))
    if not loops:
        return {}
    lengths = [len(loop) for loop in loops]
    corners, owner = np.concatenate(loops).round(3), np.repeat(owners, lengths)
    below, above = np.floor(corners), np.ceil(corners)
    starts_inside = (grid[below[:, 1].astype(int), below[:, 0].astype(int)] == owner)[:, None]
    inside, outside = np.where(starts_inside, below, above), np.where(starts_inside, above, below)
    for _ in range(_BISECTIONS):
        middle = (inside + outside) / 2
        holds = (decide_at(middle) == owner)[:, None]
        inside, outside = np.where(holds, middle, inside), np.where(holds, outside, middle)
    outlines: dict[int, list[Floats]] = {}
    for group, loop in zip(owners, np.split((inside + outside) / 2 * cell, np.cumsum(lengths)[:-1]), strict=True):
        outlines.setdefault(group, []).append(simplified(loop))
    return outlines
