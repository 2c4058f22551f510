"""Legends, fitted to the room beside or under a plot."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from ldaspec.report.drawing.panel import mark
from ldaspec.report.drawing.shapes import Box, Drawing, Paint, block_height
from ldaspec.report.drawing.style import NAMED_GROUPS, SMALL, TINY, TITLE, look_of
from ldaspec.report.drawing.typeface import block_width, wrapped, wrapped_apart

_GUTTER = 9.0


class LegendKey(NamedTuple):
    """One entry of a legend. `draw` paints the sample around a point, within `width`."""

    text: str
    draw: Callable[[Drawing, tuple[float, float]], None]
    width: float = 7.0


class Legend(NamedTuple):
    """Keys laid out in columns of so many `rows`, with their wrapped `texts`."""

    keys: Sequence[LegendKey]
    texts: Sequence[Sequence[str]]
    title: Sequence[str]
    rows: int
    size: float

    @property
    def _indent(self) -> float:
        return max(key.width for key in self.keys) + 3.5

    @property
    def _pitch(self) -> float:
        return block_height(max(map(len, self.texts)), self.size) + (3.5 if self.size > TINY else 1.0)

    @property
    def _columns(self) -> list[float]:
        """Their widths, each with the gutter after it."""
        starts = range(0, len(self.keys), self.rows)
        return [self._indent + block_width(self.texts[at : at + self.rows], self.size) + _GUTTER for at in starts]

    @property
    def _heading(self) -> float:
        return block_height(len(self.title), TITLE) + 2 if self.title else 0.0

    @property
    def width(self) -> float:
        return max(sum(self._columns) - _GUTTER, block_width([self.title], TITLE))

    @property
    def height(self) -> float:
        return self._heading + self.rows * self._pitch

    @property
    def whole(self) -> bool:
        """Whether no text was cut short."""
        pairs = zip(self.keys, self.texts, strict=True)
        return all("".join(lines).count("…") == key.text.count("…") for key, lines in pairs)

    def draw(self, drawing: Drawing, left: float, top: float) -> None:
        drawing.text(self.title, left, top + self._heading / 2 - 1, TITLE)
        columns, indent, pitch = self._columns, self._indent, self._pitch
        for index, (key, lines) in enumerate(zip(self.keys, self.texts, strict=True)):
            column, row = divmod(index, self.rows)
            x, y = left + sum(columns[:column]), top + self._heading + (row + 0.5) * pitch
            key.draw(drawing, (x + key.width / 2, y))
            drawing.text(lines, x + indent, y, self.size)

    def draw_under(self, drawing: Drawing, middle: float) -> None:
        """Below all that is drawn, and centred on `middle` as far as that doesn't widen the drawing."""
        box = drawing.box
        self.draw(drawing, max(box.left, min(middle - self.width / 2, box.right - self.width)), box.bottom + 7)


def _laid_out(keys: Sequence[LegendKey], title: str, width: float, columns: int, lines: int, size: float) -> Legend:
    room = (width + _GUTTER) / columns - _GUTTER - max(key.width for key in keys) - 3.5
    texts = wrapped_apart([key.text for key in keys], room, size, lines)
    heading = wrapped(title, width, TITLE) if title else []
    return Legend(keys, texts, heading, math.ceil(len(keys) / columns), size)


def legend_beside(keys: Sequence[LegendKey], title: str, width: float, height: float) -> Legend:
    """The first layout that fits with whole labels; else the first that fits."""
    fitting = []
    for columns in 1, 2, 3:
        for size, lines in (SMALL, 3), (SMALL, 2), (TINY, 2), (SMALL, 1), (TINY, 1):
            legend = _laid_out(keys, title, width, columns, lines, size)
            if legend.height <= height:
                if legend.whole:
                    return legend
                fitting.append(legend)
    return fitting[0] if fitting else legend


def legend_under(keys: Sequence[LegendKey], width: float) -> Legend:
    """As few rows as the labels allow, in two columns at least."""
    for columns in range(min(len(keys), 8), 2, -1):
        if (legend := _laid_out(keys, "", width, columns, 1, SMALL)).whole:
            return legend
    lines, size = (2, SMALL) if len(keys) <= 16 else (1, TINY)
    return _laid_out(keys, "", width, min(len(keys), 2), lines, size)


def group_keys(groups: Sequence[str], tags: Sequence[str] = ()) -> list[LegendKey]:
    """Empty for a single group, or for more than can be told apart. `tags` stand for the groups in the plot."""
    texts = (label if tag == label else f"{tag}. {label}" for label, tag in zip(groups, tags or groups, strict=True))
    keys = [LegendKey(text, partial(mark, look=look_of(group), radius=2.5)) for group, text in enumerate(texts)]
    return keys if 1 < len(groups) <= NAMED_GROUPS else []


def line_key(text: str, paint: Paint) -> LegendKey:
    return LegendKey(text, lambda drawing, at: drawing.lines([[(at[0] + dx, at[1]) for dx in (-10, 10)]], paint), 20)


def box_key(text: str, paint: Paint) -> LegendKey:
    return LegendKey(text, lambda drawing, at: drawing.boxes([Box(*at, *at).padded(3.5)], paint), 8)
