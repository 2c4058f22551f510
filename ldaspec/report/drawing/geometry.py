"""The shapes that figures compute from data: ellipses, histogram bins and simplified lines."""

import math

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.drawing.axis import extent
from ldaspec.report.drawing.shapes import unit_circle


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


def strays(points: Floats, group: Ints, most: int) -> Ints:
    """The rows outside their group's 99% ellipse, the farthest first."""
    d2, known = np.zeros(len(points)), np.isfinite(points).all(axis=1)
    for rows in (np.flatnonzero(known & (group == index)) for index in np.unique(group)):
        if len(rows) > 2:
            deviations = points[rows] - points[rows].mean(axis=0)
            basis, sizes, _ = np.linalg.svd(deviations / np.abs(deviations).max(axis=0).clip(1e-300), False)
            d2[rows] = (len(rows) - 1) * (basis[:, sizes > 1e-8] ** 2).sum(axis=1)  # D² is (n − 1) × leverage
    farthest = np.argsort(-d2, kind="stable")[:most]
    return farthest[d2[farthest] > -2 * math.log(0.01)]


def _scott_width(values: Floats, group: Ints) -> float:
    """Scott's rule for a typical group, with 2.2 for his 3.5: his bins are smoother than a reader wants."""
    if not len(values):
        return 0.0
    rows = np.bincount(group)
    residuals = values - (np.bincount(group, values) / rows.clip(1))[group]
    return float(2.2 * residuals.std() * np.median(rows[rows > 0]) ** (-1 / 3))


def bin_edges(values: Floats, group: Ints, most: int, through: float | None = None) -> Floats:
    """Equal bins of a round width. One edge falls on `through`; else each bin holds as many steps of rounded data."""
    known = np.isfinite(values)
    values, group = values[known], group[known]
    low, high = extent(values, pad=0)
    distinct = np.unique(values)
    wanted = (high - low) * float(np.clip(_scott_width((values - low) / (high - low), group), 1 / most, 1 / 6))
    decade = 10.0 ** math.floor(math.log10(wanted))
    width = min((digit * decade for digit in (1, 2, 2.5, 5, 10)), key=lambda step: abs(math.log(step / wanted)))
    origin = low // width * width if through is None else through
    if through is None and len(distinct) > 1:
        # Bins that cut across the recording step would hold two of its values and three by turns.
        step = float(np.diff(distinct).min())
        if step > wanted / 20 and np.allclose(counts := (distinct - low) / step, counts.round(), rtol=0, atol=1e-3):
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
