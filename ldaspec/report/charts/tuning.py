"""Tuning curves, each over bars that count the folds which chose each value."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.legend import legend_under, line_key
from ldaspec.report.drawing.panel import AXIS_LINE, Panel, mark_choice
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import DASHED, DOTTED, GREY, INK, SMALL, TINY, WIDTH
from ldaspec.report.drawing.typeface import text_width
from ldaspec.report.text.numbers import power_of_ten

_HEIGHT, _BARS, _AXIS_ROOM = 100.0, 28.0, 46.0
_LINES = [
    Paint(stroke=colour, width=1.0, dash=dash)
    for colour, dash in ((INK, ()), (INK, DASHED), (GREY, ()), (GREY, DASHED), (INK, DOTTED))
]


class TuningCurve(NamedTuple):
    """Each line has an accuracy, or NaN, for each of the rising `values`, which stand at equal steps."""

    title: str
    values: list[float]
    lines: Mapping[str, Floats]
    chosen: tuple[float, float]  # its value and accuracy
    folds: Mapping[float, float]  # how many chose each value


def tuning_curves(curves: Sequence[TuningCurve]) -> Drawing:
    drawing, columns = Drawing(), min(len(curves), 2)
    length, top = min(WIDTH / columns - _AXIS_ROOM - 4, 330), 0.0
    for start in range(0, len(curves), columns):
        for column, curve in enumerate(curves[start : start + columns]):
            _draw(drawing, curve, column * (length + _AXIS_ROOM + 4), top, length)
        if several := next((curve.lines for curve in curves[start : start + columns] if len(curve.lines) > 1), None):
            keys = [line_key(name, paint) for name, paint in zip(several, _LINES, strict=False)]
            legend_under(keys, WIDTH - _AXIS_ROOM).draw_under(
                drawing, (columns * (length + _AXIS_ROOM) - _AXIS_ROOM) / 2
            )
        top = drawing.box.bottom + 14
    return drawing


def _draw(drawing: Drawing, curve: TuningCurve, left: float, top: float, length: float) -> None:
    values, steps = curve.values, np.arange(len(curve.values))
    x = Scale(-0.6, len(values) - 0.4, length, curve.title, most=-1)  # its ticks are not round numbers
    low, high = extent(*(100 * line for line in curve.lines.values()), pad=0.1)
    panel = Panel(drawing, x, Scale(low, high, _HEIGHT, "Accuracy (%)", True, spacing=24, most=100), left, top)
    for line, paint in zip(curve.lines.values(), _LINES, strict=False):
        if (known := np.isfinite(line)).sum() > 1:
            panel.line(steps[known], 100 * line[known], paint)
    mark_choice(drawing, panel.place(values.index(curve.chosen[0]), 100 * curve.chosen[1]))
    panel.outline()
    panel.left_axis(indent=14)
    if curve.folds:
        panel.bottom_axis(labels=False)
        counts = Scale(0, 1.1 * max(curve.folds.values()), _BARS, "Folds", True, whole=True, spacing=20, overhang=4)
        panel = Panel(drawing, x, counts, left, top + _HEIGHT + 6)
        bars = [(values.index(value), count) for value, count in curve.folds.items()]
        drawing.boxes([panel.area((at - 0.35, at + 0.35), (0, count)) for at, count in bars], Paint(fill=GREY))
        panel.left_axis(indent=14)
    panel.bottom_axis()
    _label_steps(panel, values)


def _label_steps(panel: Panel, values: Sequence[float]) -> None:
    labels = [
        power_of_ten(round(np.log10(value))) if value in (1e-3, 1e-4, 1e-5, 1e-6) else f"{value:g}" for value in values
    ]
    pitch, bottom = panel.x.length / (len(values) + 0.2), panel.box.bottom
    size = SMALL if max(text_width(label, SMALL) for label in labels) + 3 < pitch else TINY
    every = int((max(text_width(label, size) for label in labels) + 2) // pitch) + 1
    for step in range(every - 1, len(values), every):
        across = panel.left + float(panel.x.along(step))
        panel.drawing.lines([[(across, bottom), (across, bottom + 2.5)]], AXIS_LINE)
        panel.drawing.text(labels[step], across, bottom + 8, size, "middle")
