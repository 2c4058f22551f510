"""Scatter plots of scores and of predictors, alone, over decision regions, or as a matrix."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from ldaspec.report.charts.new_cases import NewPoints
from ldaspec.report.charts.sample import SampleView, Variable, group_names, jitter_note, jittered, missing_note
from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.figure import Picture
from ldaspec.report.drawing.geometry import ellipse, simplified, strays
from ldaspec.report.drawing.legend import group_keys, legend_beside, legend_under
from ldaspec.report.drawing.panel import LEFT_AXIS_ROOM, Panel, tick_width
from ldaspec.report.drawing.shading import shade_regions
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import COLOURS, FAINT, NAMED_GROUPS, PHONE_WIDTH, SMALL, WIDTH, look_of
from ldaspec.report.text.phrases import sentences
from ldaspec.results.exhibits import Regions

_HEIGHT = 184.0
_LEGEND_GAP = 12.0
_LONGEST_TAG = 7  # characters
_MATRIX_GAP = 7.0
_MOST_STRAYS = 5


def scatter(view: SampleView, x: Variable, y: Variable, level: float | None = 0.95) -> Picture:
    notes, draw = scatter_parts(view, x, y, level)
    alt = f"Scatter plot of {y.label} against {x.label}{view.by_group}."
    scores = f"Discriminant scores on {x.label} and {y.label}{view.by_group}, on equal scales."
    return Picture(
        sentences(scores if x.is_score and y.is_score else alt, notes), alt, draw, partial(draw, narrow=True)
    )


def scatter_matrix(view: SampleView, names: Sequence[str], which: str) -> Picture:
    variables = list(map(view.column, names))
    stars = (
        "Stars mark new cases; one far outside a panel is drawn at its edge."
        if any(NewPoints.on(view.f, *pair).names for pair in combinations(variables, 2))
        else ""
    )
    notes = sentences(stars, jitter_note(*variables), _symbol_notes(view))
    caption = sentences(f"Scatter plots of each pair of {which}{view.by_group}.", notes)
    alt = f"Scatter plot matrix of {which}{view.by_group}."
    return Picture(caption, alt, partial(_draw_matrix, view, variables))


def scatter_parts(
    view: SampleView, x: Variable, y: Variable, level: float | None, regions: Regions | None = None
) -> tuple[str, Callable[..., Drawing]]:
    """What a caption says of a scatter plot's symbols, and how to draw it. Each ellipse holds the share `level`."""
    sample, groups, points = view.sample, view.groups, np.column_stack([x.values, y.values])
    few, scores, crowded = len(groups) <= NAMED_GROUPS, x.is_score and y.is_score, len(groups) > len(COLOURS)
    centroids = np.transpose(np.array([x.centroids, y.centroids]) if few and scores else np.zeros((2, 0)))
    members = [sample.group == group for group in range(len(groups) or 1)] if few else []
    outlines = [ellipse(points[rows], sample.weight[rows], level) for rows in members] if level else []
    ellipses = {group: outline for group, outline in enumerate(outlines) if outline is not None}
    # Once colours repeat, centroids are tagged: with the groups' labels if those are short, else with numbers.
    tags = groups if crowded and len(centroids) else []
    if max(map(len, tags), default=0) > _LONGEST_TAG:
        tags = [str(group + 1) for group in range(len(groups))]

    far, hints = strays(points, sample.group, 0 if crowded else _MOST_STRAYS), partial(view.hints, x, y)
    new = NewPoints.on(view.f, x, y)

    def draw(narrow: bool = False) -> Drawing:
        drawing, keys = Drawing(), group_keys(groups, tags) + new.keys
        widest = 195 if len(keys) > 20 else 150
        legend = legend_beside(keys, view.f.group_column, widest, _HEIGHT + 22) if keys and not narrow else None
        room = min(
            330,
            (PHONE_WIDTH + 18 if narrow else WIDTH) - LEFT_AXIS_ROOM - (legend.width + _LEGEND_GAP if legend else 0),
        )
        spread = np.column_stack([jittered(x).values, jittered(y).values])
        held = np.concatenate([spread, *ellipses.values(), centroids, new.points])
        across, up = (extent(values, pad=0.05) for values in held.T)
        width, height = min(room, 1.45 * _HEIGHT), _HEIGHT
        if scores:
            scale = min(room / np.ptp(across), _HEIGHT / np.ptp(up))
            width = max(scale * np.ptp(across), min(room, 1.35 * _HEIGHT))
            height = min(_HEIGHT, max(scale * np.ptp(up), 0.8 * _HEIGHT, legend.height if legend else 0))
            across, up = _widened(across, width / scale), _widened(up, height / scale)
        bottom = Scale(*across, width, x.title, whole=x.whole, spacing=36, overhang=3)
        panel = Panel(drawing, bottom, Scale(*up, height, y.title, upright=True, whole=y.whole, spacing=36))
        if regions:
            shade_regions(panel, regions.groups_at, () if crowded else group_names(view.f), panel.place(*held.T))
        elif scores:
            panel.vertical(0, Paint(stroke=FAINT))
            panel.horizontal(0, Paint(stroke=FAINT))
        panel.points(spread[:, 0], spread[:, 1], sample.group, sample.weight, faint=bool(tags), hints=hints)
        for group, outline in ellipses.items():
            paint = Paint(stroke=look_of(group).colour, width=0.4 if crowded else 0.8)
            drawing.lines([simplified(panel.place(*outline.T), 0.05)], paint)
        panel.frame()
        for group, place in enumerate(panel.place(*centroids.T)):
            panel.centroid(place, group, 2.8 if crowded else 3.8)
        new.draw(panel, panel.place(*new.points.T), panel.place(*held.T))
        if tags:
            panel.annotate(panel.place(*centroids.T), tags, panel.place(*points.T), clearance=4.5)
        panel.annotate(panel.place(*spread[far].T), [sample.ids[row] for row in far], panel.place(*held.T), 3.5)
        if legend:
            legend.draw(drawing, width + _LEGEND_GAP, 0)
        elif keys:
            legend_under(keys, PHONE_WIDTH - 10).draw_under(drawing, width / 2)
        return drawing

    marked = f"Outlined symbols mark the group centroids{', labelled where there is room' if tags else ''}."
    fitted = f"{100 * (level or 0):.6g}% of a normal distribution fitted to {'each group' if groups else 'the cases'}"
    lacking = "; a group with too few distinct points has none" if len(ellipses) < len(groups) else ""
    notes = [marked if len(centroids) else "", f"An ellipse holds {fitted}{lacking}." if ellipses else ""]
    notes.append(
        f"Labels identify the {'cases farthest from their groups' if groups else 'farthest cases'}." * bool(len(far))
    )
    return sentences(*notes, new.note, jitter_note(x, y), _symbol_notes(view), missing_note(x, y)), draw


def _symbol_notes(view: SampleView) -> str:
    sizes = "Larger symbols stand for more cases." if np.ptp(view.sample.weight) else ""
    crowd = f"The {len(view.groups)} groups are too many for a legend." if len(view.groups) > NAMED_GROUPS else ""
    return sentences(sizes, crowd, view.sample_note)


def _widened(limits: tuple[float, float], span: float) -> tuple[float, float]:
    middle = sum(limits) / 2
    return middle - span / 2, middle + span / 2


def _draw_matrix(view: SampleView, variables: Sequence[Variable]) -> Drawing:
    """The lower triangle; the legend takes the empty corner if it fits there."""
    drawing, sample, sides = Drawing(), view.sample, len(variables) - 1
    width = min(160.0, (WIDTH - LEFT_AXIS_ROOM - 16 + _MATRIX_GAP) / sides - _MATRIX_GAP)
    height = (255 + _MATRIX_GAP) / sides - _MATRIX_GAP
    spread = [jittered(variable).values for variable in variables]
    across = [
        Scale(
            *extent(values, NewPoints.on(view.f, variable).points, pad=0.07),
            width,
            variable.title,
            whole=variable.whole,
            overhang=2,
            spacing=30,
        )
        for variable, values in zip(variables, spread, strict=True)
    ]
    up = [replace(axis, length=height, upright=True, spacing=22) for axis in across]
    step, drop = width + _MATRIX_GAP, height + _MATRIX_GAP
    panels = {
        (row, column): Panel(drawing, across[column], up[row], column * step, (row - 1) * drop)
        for row in range(1, sides + 1)
        for column in range(row)
    }
    for (row, column), panel in panels.items():
        hints = partial(view.hints, variables[column], variables[row])
        panel.points(spread[column], spread[row], sample.group, sample.weight, scale=0.75, hints=hints)
        new = NewPoints.on(view.f, variables[column], variables[row])
        new.draw(panel, panel.place(*new.points.T), scale=0.75)
    indent = max(map(tick_width, up[1:]))
    for (row, column), panel in panels.items():
        panel.outline()
        panel.bottom_axis(labels=row == sides, size=SMALL, lines=3)
        panel.left_axis(labels=column == 0, size=SMALL, lines=4, indent=indent)
    if keys := group_keys(view.groups):
        corner = legend_beside(keys, view.f.group_column, width - 6, (sides - 1) * drop - 10)
        if corner.whole and corner.height < (sides - 1) * drop:
            corner.draw(drawing, (sides - 1) * step + 6, 0)
        else:
            legend_under(keys, WIDTH - 20).draw_under(drawing, sides * step / 2)
    return drawing
