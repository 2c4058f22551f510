"""Decision regions: traced, shaded, and named so that they can be read without colour."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ldaspec.arrays import Flags, Floats, Ints
from ldaspec.report.drawing.geometry import simplified
from ldaspec.report.drawing.panel import Panel
from ldaspec.report.drawing.shapes import Paint, block_height
from ldaspec.report.drawing.style import GREY, RULE, SMALL, look_of, tint
from ldaspec.report.drawing.typeface import block_width, wrapped_apart

_CELL = 2.5  # points
_BISECTIONS = 6
_POINTS_IN_A_CALL = 4096


class Territories:
    """A rectangle divided among groups. `decide` gives the group at points × 2, measured from the top left corner."""

    def __init__(self, decide: Callable[[Floats], Ints], width: float, height: float) -> None:
        columns, rows = math.ceil(width / _CELL), math.ceil(height / _CELL)
        self._decide = decide
        self._cell = np.array([width / columns, height / rows])
        nodes = np.mgrid[: rows + 1, : columns + 1][::-1].reshape(2, -1).T
        self._grid = self._groups_at(nodes).reshape(rows + 1, columns + 1)

    def _groups_at(self, nodes: Floats) -> Ints:
        pieces = np.array_split(nodes * self._cell, math.ceil(len(nodes) / _POINTS_IN_A_CALL))
        return np.concatenate([self._decide(piece) for piece in pieces])

    def outlines(self) -> dict[int, list[Floats]]:
        """Each group's closed outlines. A hole runs against its surround, so a nonzero fill leaves it open."""
        from contourpy import contour_generator

        owners: list[int] = []
        loops: list[Floats] = []
        for group in np.unique(self._grid).tolist():
            tracer = contour_generator(z=(self._grid == group).astype(float), fill_type="OuterOffset")
            for polygon, starts in zip(*tracer.filled(0.5, 1.5), strict=True):
                loops += np.split(polygon, starts[1:-1])
            owners += [group] * (len(loops) - len(owners))
        lengths = [len(loop) for loop in loops]
        corners = self._on_boundary(np.concatenate(loops).round(3), np.repeat(owners, lengths))
        outlines: dict[int, list[Floats]] = {}
        for group, loop in zip(owners, np.split(corners * self._cell, np.cumsum(lengths)[:-1]), strict=True):
            outlines.setdefault(group, []).append(simplified(loop))
        return outlines

    def _on_boundary(self, corners: Floats, owner: Ints) -> Floats:
        """A traced corner lies halfway between a node inside and one outside; bisection finds the true crossing."""
        below, above = np.floor(corners), np.ceil(corners)
        starts_inside = (self._grid[below[:, 1].astype(int), below[:, 0].astype(int)] == owner)[:, None]
        inside, outside = np.where(starts_inside, below, above), np.where(starts_inside, above, below)
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            holds = (self._groups_at(middle) == owner)[:, None]
            inside, outside = np.where(holds, middle, inside), np.where(holds, outside, middle)
        return (inside + outside) / 2

    def clearing(self, group: int, size: Floats, points: Floats) -> Floats | None:
        """The middle of a box of this size in a group's region, as far as can be from its edge and from the points."""
        free = self._grid == group
        columns, rows = (points[np.isfinite(points).all(axis=1)] / self._cell).round().astype(int).T
        free[rows, columns] = False
        window = np.ceil(size / self._cell).astype(int) + 3
        fits = _all_within(free, window)
        if not fits.any():
            return None
        while (roomier := _all_within(fits, np.array([3, 3]))).any():
            fits, window = roomier, window + 2
        places = np.argwhere(fits)[:, ::-1]
        return (places[len(places) // 2] + (window - 1) / 2) * self._cell


def _all_within(flags: Flags, window: Ints) -> Flags:
    """For each place of a window of so many columns and rows, whether all its flags hold."""
    for axis, length in (1, window[0]), (0, window[1]):
        if length > flags.shape[axis]:
            return np.zeros((0, 0), dtype=bool)
        flags = np.logical_and.reduce(sliding_window_view(flags, length, axis), axis=-1)
    return flags


def shade_regions(panel: Panel, decide: Callable[[Floats, Floats], Ints], names: Sequence[str], avoid: Floats) -> None:
    """A region gets its group's name if that fits between the points in `avoid`."""

    def decide_at(points: Floats) -> Ints:
        return decide(panel.x.at(points[:, 0]), panel.y.at(panel.y.length - points[:, 1]))

    regions, corner = Territories(decide_at, panel.x.length, panel.y.length), np.array([panel.left, panel.top])
    for group, loops in regions.outlines().items():
        paint = Paint(fill=tint(look_of(group).colour, 0.14), stroke=RULE, width=0.6)
        panel.drawing.lines([loop + corner for loop in loops], paint)
    for group, lines in enumerate(wrapped_apart(names, 80, SMALL)):
        size = np.array([block_width([lines], SMALL), block_height(len(lines), SMALL)])
        if (middle := regions.clearing(group, size, avoid - corner)) is not None:
            x, y = (corner + middle).tolist()
            panel.drawing.text(lines, x, y, SMALL, "middle", colour=GREY)
