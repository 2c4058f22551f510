"""Accuracies side by side, each a dot on its confidence interval."""

from collections.abc import Sequence

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.bars import LabelledRows
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import DASHED, GREY, INK, PHONE_WIDTH, WIDTH
from ldaspec.report.text.numbers import percent


def accuracy_intervals(
    labels: Sequence[str], shares: Floats, chance: float | None = None, narrow: bool = False
) -> Drawing:
    """`shares` has a row for each label: the accuracy, and its two limits."""
    rows, limits = LabelledRows(labels), 100 * shares
    low, high = extent(limits, [] if chance is None else [100 * chance])
    width = max(rows.room - 35 - (WIDTH - PHONE_WIDTH), 90) if narrow else min(300, rows.room - 35)
    panel = rows.panel(Scale(max(low, 0), min(high, 100), width, "Classified correctly (%)"))
    if chance is not None:
        panel.vertical(100 * chance, Paint(stroke=GREY, width=0.7, dash=DASHED))
    for row in np.flatnonzero(np.isfinite(limits).all(axis=1)):
        panel.line(limits[row, 1:], row, Paint(stroke=INK, width=0.9))
    known = np.flatnonzero(np.isfinite(limits[:, 0]))
    rows.drawing.symbols(panel.place(limits[known, 0], known), None, 2.6, Paint(fill=INK))
    return rows.finish(panel, [percent(None if np.isnan(share) else share) for share in shares[:, 0]])
