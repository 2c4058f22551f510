"""Charts with a labelled row for each predictor, method or group."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ldaspec.arrays import Floats, Ints
from ldaspec.report.drawing.axis import Axis
from ldaspec.report.drawing.panel import AXIS_LINE, Panel
from ldaspec.report.drawing.shapes import Box, Drawing, Paint
from ldaspec.report.drawing.style import FAINT, SMALL, WIDTH
from ldaspec.report.drawing.typeface import block_width, wrapped_apart

_BAR = Paint(fill="#5b6b7a")
_GUIDE = Paint(stroke=FAINT, width=0.4)
MOST_BARS = 20


@dataclass(frozen=True)
class LabelledRows:
    """Row labels, drawn to the left of x = 0."""

    drawing: Drawing
    count: int
    pitch: float
    room: float  # the width that the labels leave

    @classmethod
    def labelled(cls, labels: Sequence[str], height: float = 250) -> LabelledRows:
        two_lines = 19 * len(labels) <= height
        names = wrapped_apart(labels, 150 if two_lines else 190, SMALL, 1 + two_lines)
        pitch = 19 if any(len(lines) > 1 for lines in names) else max(10.5, min(16, 130 / len(labels)))
        drawing = Drawing()
        for row, lines in enumerate(names):
            drawing.text(lines, -6, (row + 0.5) * pitch, SMALL, "end")
        return cls(drawing, len(labels), pitch, WIDTH - block_width(names, SMALL) - 16)

    def panel(self, x: Axis, left: float = 0.0) -> Panel:
        """Its y is the row's number, from 0 at the top."""
        panel = Panel(self.drawing, x, Axis(self.count - 0.3, -0.5, self.pitch * (self.count + 0.2)), left)
        for row in range(self.count):
            panel.horizontal(row, _GUIDE)
        return panel

    def bar(self, panel: Panel, row: int, start: float, end: float) -> Box:
        half = min(0.32, 4.5 / self.pitch)
        return panel.area((start, end), (row + half, row - half))

    def bars(self, panel: Panel, values: Floats) -> None:
        self.drawing.boxes([self.bar(panel, row, 0, end) for row, end in enumerate(values) if np.isfinite(end)], _BAR)
        panel.vertical(0, AXIS_LINE)
        panel.bottom_axis()

    def note(self, panel: Panel, texts: Sequence[str]) -> None:
        """A column of figures to the right."""
        right = panel.box.right + 8 + block_width([texts], SMALL)
        for row, text in enumerate(texts):
            self.drawing.text(text, right, (row + 0.5) * self.pitch, SMALL, "end")


def largest(sizes: Floats, most: int) -> Ints:
    return np.argsort(-np.nan_to_num(sizes), kind="stable")[:most]


def top_note(shown: int, total: int, which: str) -> str:
    return f"The {shown} of {total:,} {which} are shown." if shown < total else ""
