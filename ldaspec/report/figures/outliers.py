"""Each row's squared distance, in file order and against the χ² distribution."""

from __future__ import annotations

from functools import partial

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.drawing.axis import Axis, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.legend import group_keys, legend_under
from ldaspec.report.drawing.panel import Panel, tick_width
from ldaspec.report.drawing.shapes import Drawing, Paint, unit_circle
from ldaspec.report.drawing.style import DASHED, INK, RULE, TITLE, WIDTH, tint
from ldaspec.report.figures.lookup import group_names
from ldaspec.report.findings import Findings
from ldaspec.report.text.numbers import significant
from ldaspec.report.text.phrases import sentences
from ldaspec.results.exhibits import OutlierPoints

_HEIGHT = 140.0
_GAP = 12.0
_RING = 4.2
_MOST_LABELS, _LEAST_LABELS = 8, 3
_MOST_RINGS = 30
_LEGEND_GROUPS = 12


def outliers(f: Findings) -> Picture | None:
    points, rule = f.results.exhibits.outliers, f.spec.outliers
    if not points or not np.isfinite(points.d2).any():
        return None
    cutoffs = _cutoffs(points)
    centre = "its group’s" if len(f.results.groups) > 1 and rule.centre == "group" else "the overall"
    if not len(cutoffs):
        line = ""
    elif len(cutoffs) == 1:
        line = f"The dashed line is the cutoff, {significant(cutoffs[0])}."
    else:
        low, high = map(significant, cutoffs.tolist())
        line = f"The cutoff depends on the group’s size, and runs from {low} to {high} (dashed lines)."
    caption = sentences(
        f"{'Robust squared' if rule.estimator == 'mcd' else 'Squared'} Mahalanobis distance (D²) of each row from",
        f"{centre} {'centre' if rule.estimator == 'mcd' else 'mean'}: (a) in file order; (b) against the χ²",
        f"distribution on {points.predictors:,} df, where normal data in a large sample follow the solid line.",
        line,
        "Symbols show the groups, as in the other figures." if len(f.results.groups) > _LEGEND_GROUPS else "",
        "Flagged rows are ringed, and the largest labelled." if _ringed(points) else "The largest are labelled.",
        f"Of the {points.total:,} rows, {len(points.d2):,} are shown: a random sample, and those with the largest D²."
        if len(points.d2) < points.total
        else "",
    )
    alt = "Two plots of the rows’ squared Mahalanobis distances: by row number, and as a χ² Q-Q plot."
    return Picture(caption, alt, partial(_draw, points, f))


def _cutoffs(points: OutlierPoints) -> Floats:
    """None, one, or the least and the greatest."""
    finite = points.cutoff[np.isfinite(points.cutoff)]
    if not len(finite):
        return finite
    ends = np.array([finite.min(), finite.max()])
    return ends[:1] if significant(ends[0]) == significant(ends[1]) else ends


def _ringed(points: OutlierPoints) -> bool:
    return 0 < int(points.flagged.sum()) <= _MOST_RINGS


def _labelled(points: OutlierPoints) -> Ints:
    count = np.clip(points.flagged.sum(), _LEAST_LABELS, _MOST_LABELS)
    known = np.flatnonzero(np.isfinite(points.d2))
    return known[np.argsort(-points.d2[known], kind="stable")[:count]]


def _draw(points: OutlierPoints, f: Findings) -> Drawing:
    drawing, cutoffs, top = Drawing(), _cutoffs(points), _labelled(points)
    tallest = extent(points.d2, cutoffs, 0, pad=0.1)[1]
    y = Axis(-0.02 * tallest, tallest, _HEIGHT, "D²", upright=True, spacing=28)
    room = WIDTH - 24 - tick_width(y) - _GAP
    rows = Axis(*extent(points.row, pad=0.03), 0.6 * room, "Row", whole=True, overhang=3)
    widest = extent(points.chi2_quantile, 0)[1]
    quantiles = Axis(-0.02 * widest, widest, 0.4 * room, "χ² quantile", overhang=3, spacing=34)
    by_row, qq = Panel(drawing, rows, y), Panel(drawing, quantiles, y, rows.length + _GAP)
    for panel, x, letter in (by_row, points.row.astype(float), "(a)"), (qq, points.chi2_quantile, "(b)"):
        if len(cutoffs) > 1:
            drawing.boxes([panel.area((panel.x.low, panel.x.high), cutoffs.tolist())], Paint(fill=tint(INK, 0.07)))
        for cutoff in cutoffs:
            panel.horizontal(cutoff, Paint(stroke=INK, width=0.6, dash=DASHED))
        if panel is qq:
            panel.line([0, min(widest, tallest)], [0, min(widest, tallest)], Paint(stroke=RULE, width=0.7))
        panel.points(x, points.d2, points.group, scale=0.85)
        if len(x) < points.total:  # a crowd's symbols are faint
            panel.points(x[top], points.d2[top], points.group[top], scale=0.7)
        places = panel.place(x, points.d2)
        panel.frame(y_labels=panel is by_row)
        drawing.text(letter, panel.left, -7, TITLE)
        if panel is by_row:
            ringed = places[points.flagged & _ringed(points)]
            drawing.symbols(ringed, None, _RING, Paint(stroke=INK, width=0.55))
            rings = (ringed[:, None] + (_RING - 2) * unit_circle(4)).reshape(-1, 2)
            lines = [panel.place(np.linspace(rows.low, rows.high, 100), cutoff) for cutoff in cutoffs]
            texts = [points.ids[row] for row in top]
            panel.annotate(places[top], texts, np.concatenate([places, rings, *lines]))
    if 1 < len(f.results.groups) <= _LEGEND_GROUPS:
        legend_under(group_keys(group_names(f)), WIDTH - 20).draw_under(drawing, qq.box.right / 2)
    return drawing
