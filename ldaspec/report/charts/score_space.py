"""The groups as a rule has them, on one or two discriminant functions, with new cases among them."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ldaspec.analyses.cases.casebook import ScoreSpace
from ldaspec.arrays import Floats
from ldaspec.report.charts.new_cases import NewPoints
from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.legend import group_keys, legend_beside
from ldaspec.report.drawing.panel import LEFT_AXIS_ROOM, Panel
from ldaspec.report.drawing.shapes import Drawing, Paint, unit_circle
from ldaspec.report.drawing.style import COLOURS, RULE, WIDTH, look_of

ELLIPSE_SHARE = 0.95
_HEIGHT, _CURVE_HEIGHT, _STRIP = 170.0, 80.0, 26.0
_MOST_POINTS = 400


def outlines(space: ScoreSpace) -> list[Floats]:
    """Each group's ellipse, which holds `ELLIPSE_SHARE` of it; or on one function, a stretch of 3.5 SDs each way."""
    if space.centroids.shape[1] == 1:
        unit = np.linspace(-3.5, 3.5, 71)[:, None]
    else:
        unit = np.sqrt(special.chdtri(2, 1 - ELLIPSE_SHARE)) * unit_circle(64)
    variances, directions = np.linalg.eigh(space.spreads)
    pairs = zip(space.centroids, np.sqrt(variances.clip(0)), directions, strict=True)
    return [centroid + unit * radii @ axes.T for centroid, radii, axes in pairs]


def draw_space(
    space: ScoreSpace, new: NewPoints, groups: Sequence[str], heading: str, titles: Sequence[str]
) -> Drawing:
    """`heading` is the legend's, and `titles` are the axes'."""
    drawing, shapes, plane = Drawing(), outlines(space), len(titles) == 2
    height = _HEIGHT if plane else _CURVE_HEIGHT + _STRIP
    legend = legend_beside(group_keys(groups) + new.keys, heading, 195 if len(groups) > 20 else 150, height + 22)
    held = np.concatenate([*shapes, space.points, new.points])
    width = min(300, WIDTH - LEFT_AXIS_ROOM - legend.width - 12)
    limits = np.array([extent(values) for values in held.T])
    if plane:  # on equal scales
        spans = (np.ptp(limits, axis=1) / [width, height]).max() * np.array([width, height])
        limits = limits.mean(axis=1)[:, None] + np.outer(spans, [-0.5, 0.5])
    x = Scale(limits[0, 0], limits[0, 1], width, titles[0], spacing=36, overhang=3)
    if plane:
        y = Scale(limits[1, 0], limits[1, 1], height, titles[1], upright=True, spacing=36)
        _draw_plane(Panel(drawing, x, y), space, shapes, new)
    else:
        _draw_curves(drawing, x, space, shapes, new)
    legend.draw(drawing, width + 12, 0)
    return drawing


def _draw_plane(panel: Panel, space: ScoreSpace, shapes: Sequence[Floats], new: NewPoints) -> None:
    crowded, shown = len(shapes) > len(COLOURS), slice(None, None, 1 + len(space.group) // _MOST_POINTS)
    if len(space.group):
        panel.points(space.points[shown, 0], space.points[shown, 1], space.group[shown], faint=True)
    for group, outline in enumerate(shapes):
        paint = Paint(stroke=look_of(group).colour, width=0.4 if crowded else 0.8)
        panel.drawing.lines([simplified(panel.place(*outline.T), 0.05)], paint)
    panel.frame()
    for group, place in enumerate(centroids := panel.place(*space.centroids.T)):
        panel.centroid(place, group, 2.8 if crowded else 3.8)
    new.draw(panel, panel.place(*new.points.T), centroids if len(new.names) > 1 else None, scale=1.3)


def _draw_curves(drawing: Drawing, x: Scale, space: ScoreSpace, shapes: Sequence[Floats], new: NewPoints) -> None:
    sds = np.sqrt(space.spreads.ravel())
    panel = Panel(drawing, x, Scale(0, 1.03 / sds.min(), _CURVE_HEIGHT))
    panel.horizontal(0, Paint(stroke=RULE, width=0.4))
    for group, (scores, centroid, sd) in enumerate(zip(shapes, space.centroids.ravel(), sds, strict=True)):
        density = np.exp(-(((scores.ravel() - centroid) / sd) ** 2) / 2) / sd
        drawing.lines(
            [simplified(panel.place(scores.ravel(), density), 0.05)], Paint(stroke=look_of(group).colour, width=1.0)
        )
        panel.centroid(panel.place(centroid, 0), group, 3)
    strip = Panel(drawing, x, Scale(-1, 1, _STRIP), top=_CURVE_HEIGHT)
    strip.bottom_axis()
    places = strip.place(new.points[:, 0], 0)
    new.draw(strip, places, places if len(places) > 1 else None, scale=1.3)
