"""Charts with a labelled row for each predictor, method or group."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ldaspec.report.drawing.axis import Scale
from ldaspec.report.drawing.panel import AXIS_LINE, Panel
from ldaspec.report.drawing.shapes import Box, Drawing, Paint
from ldaspec.report.drawing.style import FAINT, SMALL, WIDTH
from ldaspec.report.drawing.typeface import block_width, wrapped_apart

_BAR = Paint(fill="#5b6b7a")
_GUIDE = Paint(stroke=FAINT, width=0.4)
MOST_BARS = 20
# So few numbers are read as easily in their table as from bars.
TAKEN_IN_AT_A_GLANCE = 8


class LabelledRows:
    """A drawing that starts with its rows' labels, to the left of x = 0. They leave `room` for the panels."""

    def __init__(self, labels: Sequence[str], height: float = 250) -> None:
        two_lines = 19 * len(labels) <= height
        names = wrapped_apart(labels, 150 if two_lines else 190, SMALL, 1 + two_lines)
        self.drawing, self.count, self.room = Drawing(), len(labels), WIDTH - block_width(names, SMALL) - 16
        self.pitch = 19 if any(len(lines) > 1 for lines in names) else max(10.5, min(16, 130 / len(labels)))
        for row, lines in enumerate(names):
            self.drawing.text(lines, -6, (row + 0.5) * self.pitch, SMALL, "end")

    def panel(self, x: Scale, left: float = 0.0) -> Panel:
        """Its y is the row's number, from 0 at the top."""
        panel = Panel(self.drawing, x, Scale(self.count - 0.3, -0.5, self.pitch * (self.count + 0.2)), left)
        for row in range(self.count):
            panel.horizontal(row, _GUIDE)
        return panel

    def bar(self, panel: Panel, row: int, start: float, end: float) -> Box:
        half = min(0.32, 4.5 / self.pitch)
        return panel.area((start, end), (row + half, row - half))

    def bars(self, x: Scale, values: ArrayLike, notes: Sequence[str] = (), left: float = 0.0) -> Drawing:
        panel, ends = self.panel(x, left), enumerate(np.asarray(values, dtype=float))
        self.drawing.boxes([self.bar(panel, row, 0, end) for row, end in ends if np.isfinite(end)], _BAR)
        panel.vertical(0, AXIS_LINE)
        return self.finish(panel, notes)

    def finish(self, panel: Panel, notes: Sequence[str]) -> Drawing:
        """With the panel's axis, and a column of figures to its right."""
        panel.bottom_axis()
        right = panel.box.right + 8 + block_width([notes], SMALL)
        for row, text in enumerate(notes):
            self.drawing.text(text, right, (row + 0.5) * self.pitch, SMALL, "end")
        return self.drawing


def top_note(shown: int, total: int, which: str) -> str:
    return f"The {shown} of {total:,} {which} are shown." if shown < total else ""
