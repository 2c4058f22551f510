"""Histograms with a strip for each group, one above the other, so that they compare without colour."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.charts.new_cases import NewPoints
from ldaspec.report.charts.sample import SampleView, Variable, group_names, missing_note
from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import bin_edges
from ldaspec.report.drawing.legend import group_keys, legend_under
from ldaspec.report.drawing.panel import AXIS_LINE, Panel, mark, tick_width
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import (
    DASHED,
    DOTTED,
    INK,
    NAMED_GROUPS,
    PHONE_WIDTH,
    RULE,
    SMALL,
    TINY,
    TITLE,
    WIDTH,
    look_of,
    tint,
)
from ldaspec.report.drawing.typeface import block_width, text_width, wrapped_apart
from ldaspec.report.findings import Row
from ldaspec.report.text.numbers import on_score_axis
from ldaspec.report.text.phrases import sentences

PAGE_ONE_STRIPS = 20
_COLUMNS = 4
_GUTTER = 14.0
_NEW_CASES_STRIP = 28.0
_SCALED_PITCH = 30.0  # the least height of a strip that has room for its own axis


class _Rule(NamedTuple):
    """Where a two-group rule changes its decision, and the zone in which it makes none."""

    cutoff: float | None = None
    zone: tuple[float, float] | None = None
    words: str = ""


def histogram(view: SampleView, variable: Variable, most: int = NAMED_GROUPS) -> Picture:
    groups, left_out = _shown_groups(view, most)
    rule = _rule(view.f.values(view.f.main), variable) if variable.is_score and variable.name == "LD1" else _Rule()
    what = f"{'discriminant scores on ' if variable.is_score else ''}{variable.label}{view.by_group}"
    pitch = _pitch(len(groups), 180, 64 if view.groups else 130)
    heights = "" if pitch >= _SCALED_PITCH else "Bar heights are shares of each group, on one scale."
    centroids = "A symbol on each baseline marks the centroid." if variable.is_score else ""
    new = NewPoints.on(view.f, variable)
    notes = sentences(heights, centroids, rule.words, new.note, left_out, view.sample_note, missing_note(variable))
    draw = partial(_draw_histogram, view, variable, groups, rule, new, pitch)
    alt = f"Histogram{'s' if view.groups else ''} of {what}."
    return Picture(sentences(f"Distribution of {what}.", notes), alt, draw, partial(draw, narrow=True))


def histogram_panels(view: SampleView) -> Picture:
    """Those of as many of the candidates as fit."""
    groups, left_out = _shown_groups(view, NAMED_GROUPS)
    rows = 3 if len(groups) <= 2 else 2 if len(groups) <= 6 else 1
    columns = _COLUMNS - any(len(label) > 30 for label in view.groups)
    variables, which = view.leading(view.candidates, rows * columns)
    if len(variables) == 1:
        return histogram(view, variables[0])
    heights = f"Bar heights are shares of {'each group' if view.groups else 'the cases'}, on one scale within a panel."
    caption = sentences(f"Distributions of {which}{view.by_group}.", heights, left_out, view.sample_note)
    alt = f"Histograms of {which}{view.by_group}."
    return Picture(caption, alt, partial(_draw_multiples, view, variables, groups, columns))


def _shown_groups(view: SampleView, most: int) -> tuple[list[int], str]:
    """The groups that get a strip, and a sentence if any don't."""
    sizes = [row.n for row in view.f.rows("groups")] or [1]
    shown = sorted(sorted(np.unique(view.sample.group).tolist(), key=lambda group: -sizes[group])[:most])
    return shown, f"The {len(shown)} largest of the {len(sizes)} groups are shown." if len(shown) < len(sizes) else ""


def _rule(method: Row, scores: Variable) -> _Rule:
    cutoff, low, high = method.cutoff, method.cutoff_low, method.cutoff_high
    if cutoff is None:
        return _Rule()
    left, right = extent(scores.values, pad=1)
    if not left < cutoff < right:  # an axis that reached it would squeeze the bars
        return _Rule(words=f"The cutoff, {on_score_axis(cutoff)}, lies far beyond every score.")
    words = f"The dashed line is the cutoff, {on_score_axis(cutoff)}."
    if low is None or high is None or low == high:
        return _Rule(cutoff, words=words)
    zone = f"In the shaded zone, from {on_score_axis(low)} to {on_score_axis(high)}, a case is undetermined."
    return _Rule(cutoff, (low, high), sentences(words, zone))


def _pitch(strips: int, height: float, most: float) -> float:
    return max(8.5, min(most, height / strips))


def _shares(view: SampleView, variable: Variable, groups: Sequence[int], edges: Floats) -> Floats:
    """Groups × bins, in percent of each group's cases."""
    sample, known = view.sample, np.isfinite(variable.values)
    members = [known & (sample.group == group) for group in groups]
    counts = np.array([np.histogram(variable.values[rows], edges, weights=sample.weight[rows])[0] for rows in members])
    return 100 * counts / counts.sum(axis=1, keepdims=True).clip(1)


def _strips(first: Panel, groups: Sequence[int], pitch: float) -> list[Panel]:
    return [first._replace(top=first.top + index * pitch) for index in range(len(groups))]


def _bars(strips: Sequence[Panel], groups: Sequence[int], edges: Floats, shares: Floats) -> None:
    for strip, group, heights in zip(strips, groups, shares, strict=True):
        colour, filled = look_of(group).colour, np.flatnonzero(heights)
        x, y = edges[np.add.outer(filled, [0, 0, 1, 1])], np.outer(heights[filled], [0, 1, 1, 0])
        corners = strip.place(x.ravel(), y.ravel()).reshape(-1, 4, 2)
        strip.drawing.lines(list(corners), Paint(fill=tint(colour, 0.5), stroke=colour, width=0.4))
    for strip in strips[:-1]:
        strip.horizontal(0, Paint(stroke=RULE, width=0.4))


def _names(view: SampleView, groups: Sequence[int], pitch: float, width: float) -> tuple[list[list[str]], float]:
    size, names = SMALL if pitch >= 10 else TINY, group_names(view.f)
    labels = [names[group] for group in groups] if names else []
    return wrapped_apart(labels, width, size, max(1, min(3, int(pitch / (1.2 * size))))), size


def _name_strips(strips: Sequence[Panel], groups: Sequence[int], names: Sequence[Sequence[str]], size: float) -> None:
    for strip, group, lines in zip(strips, groups, names, strict=False):
        _, top, right, bottom = strip.box
        mark(strip.drawing, (right + 10, (top + bottom) / 2), look_of(group), 2.5)
        strip.drawing.text(lines, right + 17, (top + bottom) / 2, size)


def _draw_histogram(
    view: SampleView,
    variable: Variable,
    groups: Sequence[int],
    rule: _Rule,
    new: NewPoints,
    pitch: float,
    narrow: bool = False,
) -> Drawing:
    drawing = Drawing()
    names, size = _names(view, groups, pitch, 130 if pitch >= 20 else 190)
    width = PHONE_WIDTH - 40 if narrow else min(320, WIDTH - 58 - block_width(names, size))
    edges = bin_edges(variable.values, view.sample.group, 40, rule.cutoff)
    shares = _shares(view, variable, groups, edges)
    cutoff = [] if rule.cutoff is None else [rule.cutoff]
    x = Scale(*extent(edges, cutoff, new.points, pad=0.02), width, variable.title, whole=variable.whole)
    y = Scale(0, 1.05 * shares.max() or 1, pitch - min(8, pitch / 6), upright=True, overhang=4, spacing=18)
    strips = _strips(Panel(drawing, x, y), groups, pitch)
    last = Panel(drawing, x, Scale(-1, 1, _NEW_CASES_STRIP), top=strips[-1].box.bottom + 2) if new.names else strips[-1]
    whole = Panel(drawing, x, Scale(0, 1, last.box.bottom + 3), top=-3)
    if rule.zone:
        zone = whole.area(np.clip(rule.zone, x.low, x.high).tolist(), (0, 1))
        drawing.boxes([zone], Paint(fill=tint(INK, 0.1)))
        _name_zone(whole, (zone.left + zone.right) / 2, "Undetermined")
    _bars(strips, groups, edges, shares)
    last.bottom_axis()
    if pitch >= _SCALED_PITCH:
        for strip in strips:
            strip.left_axis()
        title = "Share of group (%)" if view.groups else "Share of cases (%)"
        drawing.text(title, -13 - tick_width(y), strips[-1].box.bottom / 2, TITLE, "middle", upward=True)
    for end in rule.zone or ():
        if x.low < end < x.high:
            whole.vertical(end, AXIS_LINE._replace(dash=DOTTED))
    if rule.cutoff is not None:
        whole.vertical(rule.cutoff, AXIS_LINE._replace(width=0.8, dash=DASHED))
        if not rule.zone:
            _name_zone(whole, float(x.along(rule.cutoff)), "Cutoff")
    if variable.centroids is not None:
        for strip, group in zip(strips, groups, strict=True):
            strip.centroid(strip.place(variable.centroids[group], 0), group, min(3, pitch / 5))
    if new.names:
        strips[-1].horizontal(0, Paint(stroke=RULE, width=0.4))
        new.draw(last, places := last.place(new.points[:, 0], 0), places)
        drawing.text([] if narrow else f"New case{'s' * (len(places) > 1)}", last.box.right + 7, places[0, 1], size)
    if not narrow:
        _name_strips(strips, groups, names, size)
    elif keys := group_keys(group_names(view.f)):
        legend_under([keys[group] for group in groups], PHONE_WIDTH - 10).draw_under(drawing, width / 2)
    return drawing


def _name_zone(panel: Panel, middle: float, text: str) -> None:
    half = text_width(text, SMALL) / 2
    panel.drawing.text(text, min(max(middle, half), panel.x.length - half), panel.top - 6, SMALL, "middle")


def _draw_multiples(view: SampleView, variables: Sequence[Variable], groups: Sequence[int], columns: int) -> Drawing:
    drawing = Drawing()
    rows = math.ceil(len(variables) / columns)
    columns = math.ceil(len(variables) / rows)
    pitch = _pitch(len(groups), 270 / rows - 40, 30 if view.groups else 50)
    names, size = _names(view, groups, pitch, 125 if pitch >= 16 else 150)
    room = WIDTH - 6 - (block_width(names, size) + 17 if names else 0)
    width = min(150, (room + _GUTTER) / columns - _GUTTER)
    top = 0.0
    for start in range(0, len(variables), columns):
        for column, variable in enumerate(variables[start : start + columns]):
            edges = bin_edges(variable.values, view.sample.group, int(width / 4))
            shares = _shares(view, variable, groups, edges)
            x = Scale(*extent(edges, pad=0.02), width, variable.title, whole=variable.whole, overhang=4, spacing=27)
            y = Scale(0, shares.max() or 1, 0.86 * pitch)
            strips = _strips(Panel(drawing, x, y, column * (width + _GUTTER), top), groups, pitch)
            _bars(strips, groups, edges, shares)
            strips[-1].bottom_axis(size=SMALL, lines=3)
        _name_strips(strips, groups, names, size)
        top = drawing.box.bottom + 11
    return drawing
