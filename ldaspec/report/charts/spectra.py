"""Curves along the wavelengths, in panels that share that axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ldaspec.arrays import Floats
from ldaspec.report.drawing.axis import Scale, extent
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.legend import legend_under, line_key
from ldaspec.report.drawing.panel import LEFT_AXIS_ROOM, Panel, tick_width
from ldaspec.report.drawing.shapes import Drawing, Paint
from ldaspec.report.drawing.style import DASHED, DOTTED, GREY, INK, NAMED_GROUPS, SMALL, WIDTH, look_of

_GAP = 7.0
_LENGTH = WIDTH - LEFT_AXIS_ROOM - 12
_DASHES = ((), DASHED, DOTTED, (5.0, 1.8, 1.0, 1.8))
# A step this many times the usual one is a stretch that was left out, which no line crosses.
_BREAK = 5


class Track(NamedTuple):
    """One panel: a curve for each group, or a single one that rises from 0. A dashed line marks its `level`."""

    title: str
    curves: Floats
    height: float
    level: float | None = None


def stacked_spectra(positions: Floats, tracks: Sequence[Track], axis: str, groups: Sequence[str]) -> Drawing:
    drawing, top = Drawing(), 0.0
    x = Scale(*extent(positions, pad=0.01), _LENGTH, axis, spacing=50)
    scales = [_scale(track) for track in tracks]
    steps = np.diff(positions)
    stretches = np.split(np.arange(len(positions)), np.flatnonzero(steps > _BREAK * np.median(steps)) + 1)
    for track, y in zip(tracks, scales, strict=True):
        panel = Panel(drawing, x, y, top=top)
        if track.level is not None:
            panel.horizontal(track.level, Paint(stroke=GREY, width=0.5, dash=DASHED))
        for group, curve in enumerate(track.curves):
            places = panel.place(positions, curve)
            # A wavelength that stands alone is a short dash.
            parts = [simplified(places[run]) if len(run) > 1 else places[run] + [(-1, 0), (1, 0)] for run in stretches]
            drawing.lines(parts, _paint(group) if len(track.curves) > 1 else Paint(stroke=INK, width=0.7))
        panel.outline()
        panel.bottom_axis(labels=track is tracks[-1])
        panel.left_axis(size=SMALL, indent=max(map(tick_width, scales)))
        top += track.height + _GAP
    if 1 < len(groups) <= NAMED_GROUPS:
        keys = [line_key(label, _paint(group)._replace(width=1.2)) for group, label in enumerate(groups)]
        legend_under(keys, _LENGTH).draw_under(drawing, _LENGTH / 2)
    return drawing


def _scale(track: Track) -> Scale:
    low, high = extent(track.curves, [] if track.level is None else [track.level])
    return Scale(low if len(track.curves) > 1 else 0, high, track.height, track.title, upright=True, spacing=22)


def _paint(group: int) -> Paint:
    return Paint(stroke=look_of(group).colour, width=0.8, dash=_DASHES[group % len(_DASHES)])
