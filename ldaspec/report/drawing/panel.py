"""One pair of axes on a drawing, and the marks that go in it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ldaspec.arrays import Floats, Ints
from ldaspec.report.drawing.axis import LONGEST_TICK, Scale
from ldaspec.report.drawing.shapes import Box, Drawing, Hints, Label, Paint, block_height
from ldaspec.report.drawing.style import GREY, INK, SMALL, TINY, TITLE, WHITE, Look, look_of, tint
from ldaspec.report.drawing.typeface import block_width, printable, shortened, text_width

AXIS_LINE = Paint(stroke=INK, width=0.5)
_TICK = 2.5
# The most that a left axis takes: ticks, their labels and a title of two lines.
LEFT_AXIS_ROOM = 9 + 0.5 * SMALL * LONGEST_TICK + block_height(2, TITLE)
_SYMBOLS_IN_A_LAYER = 150


class Panel(NamedTuple):
    """A pair of axes, with its top left corner on the drawing."""

    drawing: Drawing
    x: Scale
    y: Scale
    left: float = 0.0
    top: float = 0.0

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.left + self.x.length, self.top + self.y.length)

    def place(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Where data values are on the drawing, as points × 2."""
        across, down = self.left + self.x.along(x), self.top + self.y.length - self.y.along(y)
        return np.column_stack(np.broadcast_arrays(across, down))

    def line(self, x: ArrayLike, y: ArrayLike, paint: Paint) -> None:
        self.drawing.lines([self.place(x, y)], paint)

    def vertical(self, x: float, paint: Paint) -> None:
        self.line(x, [self.y.low, self.y.high], paint)

    def horizontal(self, y: float, paint: Paint) -> None:
        self.line([self.x.low, self.x.high], y, paint)

    def area(self, x: Sequence[float], y: Sequence[float]) -> Box:
        (left, bottom), (right, top) = self.place(sorted(x), sorted(y)).tolist()
        return Box(left, top, right, bottom)

    def outline(self) -> None:
        """The top and right sides; the axes are the other two."""
        left, top, right, bottom = self.box
        self.drawing.lines([[(left, top), (right, top), (right, bottom)]], AXIS_LINE)

    def frame(self, *, y_labels: bool = True) -> None:
        self.outline()
        self.bottom_axis()
        self.left_axis(labels=y_labels)

    def bottom_axis(self, *, labels: bool = True, size: float = TITLE, lines: int = 2) -> None:
        left, _, right, bottom = self.box
        places = (left + self.x.along(self.x.ticks.values)).tolist()
        ticks = [[(x, bottom), (x, bottom + _TICK)] for x in places]
        self.drawing.lines([[(left, bottom), (right, bottom)], *ticks], AXIS_LINE)
        if labels:
            for x, label in zip(places, self.x.ticks.labels, strict=True):
                self.drawing.text(label, x, bottom + 8, SMALL, "middle")
            title = self.x.title_lines(self.x.length, size, lines)
            middle = bottom + 14.5 + block_height(len(title), size) / 2
            self.drawing.text(title, (left + right) / 2, middle, size, "middle")

    def left_axis(self, *, labels: bool = True, size: float = TITLE, lines: int = 2, indent: float = 0.0) -> None:
        """`indent` keeps the title clear of labels as wide as that, to line up those of stacked panels."""
        left, top, _, bottom = self.box
        places = (bottom - self.y.along(self.y.ticks.values)).tolist()
        ticks = [[(left, y), (left - _TICK, y)] for y in places]
        self.drawing.lines([[(left, top), (left, bottom)], *ticks], AXIS_LINE)
        if labels:
            for y, label in zip(places, self.y.ticks.labels, strict=True):
                self.drawing.text(label, left - 4.5, y, SMALL, "end")
            title = self.y.title_lines(self.y.length, size, lines)
            middle = left - 8 - max(indent, tick_width(self.y)) - block_height(len(title), size) / 2
            self.drawing.text(title, middle, (top + bottom) / 2, size, "middle", upward=True)

    def points(
        self,
        x: Floats,
        y: Floats,
        group: Ints,
        weight: Floats | None = None,
        scale: float = 1.0,
        *,
        faint: bool = False,
        hints: Callable[[Ints], Sequence[str]] | None = None,
    ) -> None:
        """Each row as its group's marker: smaller and fainter in a crowd, and larger where it stands for more cases.

        The groups take turns, a layer at a time, so that the last doesn't bury the others.
        """
        places = self.place(x, y)
        shown = np.isfinite(places).all(axis=1)
        self.drawing.hints += [Hints(places, hints)] if hints else []
        crowd = np.log10(max(len(x), 1))
        radius = scale * float(np.interp(crowd, [1.3, 2.2, 3.5], [2.5, 2.0, 1.1]))
        opacity = float(np.interp(crowd, [1.3, 2.2, 3.5], [0.9, 0.75, 0.5])) * (0.6 if faint else 1)
        growth = np.ones(len(x))
        if weight is not None and weight.max() > weight.min():
            growth = 0.6 + np.round(5 * np.sqrt(weight / weight.max())) / 5.5
        layers = []
        for index, size in sorted(set(zip(group[shown].tolist(), growth[shown].tolist(), strict=True))):
            centres = places[shown & (group == index) & (growth == size)]
            count = -(-len(centres) // _SYMBOLS_IN_A_LAYER)
            layers += [((turn + 0.5) / count, index, size, centres[turn::count]) for turn in range(count)]
        for _, index, size, centres in sorted(layers, key=lambda layer: layer[:2]):
            mark(self.drawing, centres, look_of(index), radius * size, opacity)

    def centroid(self, place: Floats, group: int, radius: float) -> None:
        """A group's marker with a dark edge, on a white one that lifts it off the points."""
        look = look_of(group)
        self.drawing.symbols(place, look.outline, radius, Paint(stroke=WHITE, width=0.7 * radius))
        fill = tint(look.colour, 0.25) if look.hollow else look.colour
        self.drawing.symbols(place, look.outline, radius, Paint(fill=fill, stroke=INK, width=0.22 * radius))

    def annotate(self, places: Floats, texts: Sequence[str], avoid: Floats, clearance: float = 5.0) -> None:
        """Labels beside `places`, most important first, each on the side that hides least; none where all collide."""
        taken = [label.box for label in self.drawing.labels]
        taken += [Box(x, y, x, y).padded(clearance - 1) for x, y in places]
        for (x, y), text in zip(places.tolist(), texts, strict=True):
            text = shortened(printable(text), min(90, self.x.length / 2.5), TINY)
            options = [
                (_hidden(label.box, avoid) + cost, label, leader)
                for cost, label, leader in _beside(text, x, y, clearance)
                if self.box.padded(-1).holds(label.box) and not any(map(label.box.padded(1).overlaps, taken))
            ]
            if options:
                _, label, leader = min(options, key=lambda option: option[0])
                self.drawing.labels.append(label)
                self.drawing.lines(leader, Paint(stroke=GREY, width=0.4))
                taken.append(label.box.padded(1))
                if _hidden(label.box, avoid):
                    self.drawing.boxes([label.box], Paint(fill=WHITE, opacity=0.8))


def mark(drawing: Drawing, centres: ArrayLike, look: Look, radius: float, opacity: float = 1.0) -> None:
    paint = Paint(stroke=look.colour, width=0.3 * radius) if look.hollow else Paint(fill=look.colour)
    drawing.symbols(centres, look.outline, 0.9 * radius if look.hollow else radius, paint._replace(opacity=opacity))


def mark_choice(drawing: Drawing, centres: ArrayLike) -> None:
    """A dot in a ring, on the point of a curve that was chosen."""
    drawing.symbols(centres, None, 3.6, Paint(fill=WHITE, stroke=INK, width=1.0))
    drawing.symbols(centres, None, 1.4, Paint(fill=INK))


def tick_width(axis: Scale) -> float:
    return block_width([axis.ticks.labels], SMALL)


def _hidden(box: Box, points: Floats) -> int:
    left, top, right, bottom = box.padded(2)
    return int(((points >= (left, top)) & (points <= (right, bottom))).all(axis=1).sum())


def _beside(text: str, x: float, y: float, clearance: float) -> list[tuple[float, Label, list[ArrayLike]]]:
    """The places that a point's label could take: how much worse each is than the first, and any leader line."""
    half = text_width(text, TINY) / 2
    point = np.array([x, y])
    options: list[tuple[float, Label, list[ArrayLike]]] = []
    for ring, reach in enumerate((clearance + 0.5, clearance + 8)):
        for across, down in (1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1):
            way = np.array([across, down]) / np.hypot(across, down)
            end_x, end_y = (point + reach * way).tolist()
            label = Label(text, end_x + across * half, end_y + (0.25 + 0.5 * down) * TINY, TINY, "middle")
            leader: list[ArrayLike] = [point + np.outer([clearance - 1, reach - 0.5], way)] if ring else []
            options.append((1.5 * ring + 0.01 * len(options), label, leader))
    return options
