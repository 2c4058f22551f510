"""A figure as a list of shapes and labels, in points, with y running down. Its page is whatever they cover."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ldaspec.arrays import Floats, Ints
from ldaspec.report.drawing.style import INK, SMALL
from ldaspec.report.drawing.typeface import ASCENT, DESCENT, LEADING, text_width

Anchor = Literal["start", "middle", "end"]
ANCHOR_SHARE = {"start": 0.0, "middle": 0.5, "end": 1.0}
MARGIN = 2.0


class Box(NamedTuple):
    """A rectangle on the drawing, by its four sides."""

    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: Box) -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def holds(self, other: Box) -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    def padded(self, by: float) -> Box:
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)


class Paint(NamedTuple):
    """How a shape is filled and stroked."""

    fill: str | None = None
    stroke: str | None = None
    width: float = 0.5
    dash: tuple[float, ...] = ()
    opacity: float = 1.0


class Lines(NamedTuple):
    """Polylines, each points × 2. One that ends where it starts is closed."""

    parts: Sequence[Floats]
    paint: Paint

    @property
    def box(self) -> Box:
        return _around(np.concatenate(self.parts))


class Symbols(NamedTuple):
    """One outline, scaled by `radius`, around each of `centres`. No outline is a circle."""

    centres: Floats
    outline: Floats | None
    radius: float
    paint: Paint

    @property
    def box(self) -> Box:
        return _around(self.centres).padded(1.5 * self.radius)

    @property
    def corners(self) -> Floats:
        return self.radius * (unit_circle(12 if self.radius < 3 else 24)[:-1] if self.outline is None else self.outline)


class Label(NamedTuple):
    """One line of text, anchored on its baseline. `upward` text reads from bottom to top."""

    text: str
    x: float
    y: float
    size: float = SMALL
    anchor: Anchor = "start"
    upward: bool = False
    colour: str = INK

    @property
    def box(self) -> Box:
        width = text_width(self.text, self.size)
        before, above, below = width * ANCHOR_SHARE[self.anchor], ASCENT * self.size, DESCENT * self.size
        if self.upward:
            return Box(self.x - above, self.y + before - width, self.x + below, self.y + before)
        return Box(self.x - before, self.y - above, self.x - before + width, self.y + below)


class Hints(NamedTuple):
    """What a browser shows on pointing at each of some places. `texts` words those at the positions given."""

    places: Floats
    texts: Callable[[Ints], Sequence[str]]


@dataclass
class Drawing:
    """A figure's shapes, which are painted in order, and its labels, which go over them."""

    shapes: list[Lines | Symbols] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    hints: list[Hints] = field(default_factory=list)

    def lines(self, parts: Sequence[ArrayLike], paint: Paint) -> None:
        if len(parts):
            self.shapes.append(Lines([np.asarray(part, dtype=float) for part in parts], paint))

    def boxes(self, boxes: Sequence[Box], paint: Paint) -> None:
        self.lines([[(a, b), (c, b), (c, d), (a, d), (a, b)] for a, b, c, d in boxes], paint)

    def symbols(self, centres: ArrayLike, outline: Floats | None, radius: float, paint: Paint) -> None:
        if np.size(centres):
            self.shapes.append(Symbols(np.asarray(centres, dtype=float).reshape(-1, 2), outline, radius, paint))

    def text(
        self,
        lines: Sequence[str],
        x: float,
        y: float,
        size: float = SMALL,
        anchor: Anchor = "start",
        *,
        upward: bool = False,
        colour: str = INK,
    ) -> None:
        """A line or several, with the middle of the block at `y`, or for upward text at `x`."""
        lines = [lines] if isinstance(lines, str) else lines
        for index, line in enumerate(lines):
            drop = size * (0.3 + LEADING * (index - (len(lines) - 1) / 2))
            place = (x + drop, y) if upward else (x, y + drop)
            self.labels.append(Label(line, *place, size, anchor, upward, colour))

    @property
    def box(self) -> Box:
        boxes = [shape.box for shape in self.shapes] + [label.box for label in self.labels]
        return _around(np.reshape(boxes, (-1, 2)))

    @property
    def page(self) -> Box:
        """Whole points, so that nothing is clipped when a viewer rounds."""
        left, top, right, bottom = self.box.padded(MARGIN)
        return Box(round(left), round(top), round(right), round(bottom))


def block_height(lines: int, size: float) -> float:
    return lines * size * LEADING


def unit_circle(sides: int) -> Floats:
    """A closed regular polygon that starts at the top."""
    angles = 2 * np.pi * (np.arange(sides + 1) % sides) / sides
    return np.column_stack([np.sin(angles), -np.cos(angles)])


def _around(points: Floats) -> Box:
    return Box(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
