"""Scatter plots of scores and of predictors, alone, over decision regions, or as a matrix."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.charts.sample import SampleView, Variable, group_names, missing_note
from ldaspec.report.drawing.axis import Axis, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import ellipse, simplified
from ldaspec.report.drawing.legend import group_keys, legend_beside, legend_under
from ldaspec.report.drawing.panel import LEFT_AXIS_ROOM, Panel, tick_width
from ldaspec.report.drawing.shading import shade_regions
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import COLOURS, FAINT, MATRIX_VARIABLES, NAMED_GROUPS, SMALL, WIDTH, look_of
from ldaspec.report.text.phrases import sentences

_HEIGHT = 184.0
_LEGEND_GAP = 12.0
_LONGEST_TAG = 7  # characters
_MATRIX_ROWS = 600
_MATRIX_GAP = 7.0


def scatter(view: SampleView, x: Variable, y: Variable, level: float | None = 0.95) -> Picture:
    ellipses = ellipses_of(view, x, y, level)
    scores = x.is_score and y.is_score
    lead = f"{'Discriminant scores on ' if scores else 'Scatter plot of '}{_against(x, y)}"
    caption = sentences(
        f"{lead}{view.by_group}{', on equal scales' if scores else ''}.", *scatter_notes(view, x, y, ellipses, level)
    )
    alt = f"Scatter plot of {y.label} against {x.label}{view.by_group}."
    return Picture(caption, alt, partial(draw_scatter, view, x, y, ellipses))


def predictor_scatter(view: SampleView) -> Picture | None:
    if len(view.candidates) < 2:
        return None
    variables, which = view.leading(view.candidates, MATRIX_VARIABLES)
    if len(variables) == 2:
        return scatter(view, variables[0], variables[1])
    view = view.thinned(_MATRIX_ROWS, [variable.name for variable in variables])
    variables = [view.column(variable.name) for variable in variables]
    caption = f"Scatter plots of each pair of {which}{view.by_group}."
    return Picture(
        sentences(caption, view.size_note, _crowd_note(view), view.sample_note),
        f"Scatter plot matrix of {which}{view.by_group}.",
        partial(_draw_matrix, view, variables),
    )


def _against(x: Variable, y: Variable) -> str:
    return f"{x.label} and {y.label}" if x.is_score and y.is_score else f"{y.label} against {x.label}"


def ellipses_of(view: SampleView, x: Variable, y: Variable, level: float | None) -> dict[int, Floats]:
    if not level or len(view.groups) > NAMED_GROUPS:
        return {}
    sample, points = view.sample, np.column_stack([x.values, y.values])
    members = {group: sample.group == group for group in range(len(view.groups) or 1)}
    found = {group: ellipse(points[rows], sample.weight[rows], level) for group, rows in members.items()}
    return {group: outline for group, outline in found.items() if outline is not None}


def _centroids(view: SampleView, x: Variable, y: Variable) -> Floats | None:
    if x.centroids is None or y.centroids is None or len(view.groups) > NAMED_GROUPS:
        return None
    return np.column_stack([x.centroids, y.centroids])


def _tags(view: SampleView) -> Sequence[str]:
    """What centroids are labelled with once colours repeat: the groups' labels if those are short, else numbers."""
    if len(view.groups) <= len(COLOURS):
        return ()
    short = max(map(len, view.groups)) <= _LONGEST_TAG
    return view.groups if short else [str(group + 1) for group in range(len(view.groups))]


def _crowd_note(view: SampleView) -> str:
    return f"The {len(view.groups)} groups are too many for a legend." if len(view.groups) > NAMED_GROUPS else ""


def scatter_notes(
    view: SampleView, x: Variable, y: Variable, ellipses: dict[int, Floats], level: float | None
) -> list[str]:
    notes = []
    if _centroids(view, x, y) is not None:
        tagged = ", labelled where there is room" if _tags(view) else ""
        notes.append(f"Outlined symbols mark the group centroids{tagged}.")
    if ellipses and level:
        whose = "each group" if view.groups else "the cases"
        lacking = "; a group with too few distinct points has none" if len(ellipses) < len(view.groups) else ""
        notes.append(f"An ellipse holds {100 * level:.6g}% of a normal distribution fitted to {whose}{lacking}.")
    return [*notes, view.size_note, _crowd_note(view), view.sample_note, missing_note(x, y)]


def draw_scatter(
    view: SampleView,
    x: Variable,
    y: Variable,
    ellipses: dict[int, Floats],
    decide: Callable[[Floats, Floats], Ints] | None = None,
) -> Drawing:
    drawing, sample, centroids = Drawing(), view.sample, _centroids(view, x, y)
    tags = () if centroids is None else _tags(view)
    keys = group_keys(view.groups, tags)
    legend = (
        legend_beside(keys, view.findings.group_column, 195 if len(keys) > 20 else 150, _HEIGHT + 22) if keys else None
    )
    room = min(330, WIDTH - LEFT_AXIS_ROOM - (legend.width + _LEGEND_GAP if legend else 0))
    held = [np.column_stack([x.values, y.values]), *ellipses.values(), *([] if centroids is None else [centroids])]
    across, up = (extent(values, pad=0.05) for values in np.concatenate(held).T)
    width, height = min(room, 1.45 * _HEIGHT), _HEIGHT
    if x.is_score and y.is_score:
        scale = min(room / np.ptp(across), _HEIGHT / np.ptp(up))
        width, height = max(scale * np.ptp(across), min(room, 1.35 * _HEIGHT)), max(scale * np.ptp(up), 0.8 * _HEIGHT)
        height = min(_HEIGHT, max(height, legend.height if legend else 0))
        across, up = _widened(across, width / scale), _widened(up, height / scale)
    panel = Panel(
        drawing,
        Axis(*across, width, x.title, whole=x.whole, spacing=36, overhang=3),
        Axis(*up, height, y.title, upright=True, whole=y.whole, spacing=36),
    )
    crowded = len(view.groups) > len(COLOURS)
    if decide:
        shade_regions(
            panel, decide, () if crowded else group_names(view.findings), panel.place(*np.concatenate(held).T)
        )
    elif x.is_score and y.is_score:
        panel.vertical(0, Paint(stroke=FAINT))
        panel.horizontal(0, Paint(stroke=FAINT))
    panel.points(x.values, y.values, sample.group, sample.weight, faint=bool(tags))
    for group, outline in ellipses.items():
        paint = Paint(stroke=look_of(group).colour, width=0.4 if crowded else 0.8)
        drawing.lines([simplified(panel.place(*outline.T), 0.05)], paint)
    panel.frame()
    if centroids is not None:
        places = panel.place(*centroids.T)
        for group, place in enumerate(places):
            panel.centroid(place, group, 2.8 if crowded else 3.8)
        if tags:
            panel.annotate(places, tags, panel.place(x.values, y.values), clearance=4.5)
    if legend:
        legend.draw(drawing, width + _LEGEND_GAP, 0)
    return drawing


def _widened(limits: tuple[float, float], span: float) -> tuple[float, float]:
    middle = sum(limits) / 2
    return middle - span / 2, middle + span / 2


def _draw_matrix(view: SampleView, variables: Sequence[Variable]) -> Drawing:
    """The lower triangle; the legend takes the empty corner if it fits there."""
    drawing, sample, sides = Drawing(), view.sample, len(variables) - 1
    width = min(160.0, (WIDTH - LEFT_AXIS_ROOM - 16 + _MATRIX_GAP) / sides - _MATRIX_GAP)
    height = (255 + _MATRIX_GAP) / sides - _MATRIX_GAP
    across = [
        Axis(*extent(variable.values, pad=0.07), width, variable.title, whole=variable.whole, overhang=2, spacing=30)
        for variable in variables
    ]
    up = [replace(axis, length=height, upright=True, spacing=22) for axis in across]
    panels = {
        (row, column): Panel(
            drawing, across[column], up[row], column * (width + _MATRIX_GAP), (row - 1) * (height + _MATRIX_GAP)
        )
        for row in range(1, sides + 1)
        for column in range(row)
    }
    for (row, column), panel in panels.items():
        panel.points(variables[column].values, variables[row].values, sample.group, sample.weight, scale=0.75)
    indent = max(map(tick_width, up[1:]))
    for (row, column), panel in panels.items():
        panel.outline()
        panel.bottom_axis(labels=row == sides, size=SMALL, lines=3)
        panel.left_axis(labels=column == 0, size=SMALL, lines=4, indent=indent)
    if keys := group_keys(view.groups):
        corner = legend_beside(keys, view.findings.group_column, width - 6, (sides - 1) * (height + _MATRIX_GAP) - 10)
        if corner.whole and corner.height < (sides - 1) * (height + _MATRIX_GAP):
            corner.draw(drawing, (sides - 1) * (width + _MATRIX_GAP) + 6, 0)
        else:
            legend_under(keys, WIDTH - 20).draw_under(drawing, sides * (width + _MATRIX_GAP) / 2)
    return drawing
