"""Sizes in points, colours, and the colour and marker that each group keeps in every figure."""

from typing import NamedTuple

import numpy as np

from ldaspec.arrays import Floats

WIDTH = 448.0  # with its margins, within 6.3 inches
PHONE_WIDTH = 212.0
TITLE, SMALL, TINY = 8.5, 7.5, 6.5
INK, GREY, RULE, FAINT, WHITE = "#1a1a1a", "#666666", "#999999", "#dddddd", "#ffffff"
DASHED, DOTTED = (3.5, 2.0), (1.0, 1.8)
# Past this many groups, a legend or a stack of histograms can't be read.
NAMED_GROUPS = 40

# From Okabe and Ito's palette and Tol's muted one, both made for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#882255", "#e69f00", "#56b4e9", "#332288", "#cc79a7", "#777722")


def _star(tips: int, outer: float, inner: float, turn: float = 0.0) -> Floats:
    """A regular polygon, or with an `inner` radius a star, with a tip `turn` degrees clockwise from the top."""
    radii = np.tile([outer, inner] if inner else [outer], tips)
    angles = np.radians(turn) + np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    return radii[:, None] * np.column_stack([np.sin(angles), -np.cos(angles)])


_PLUS = np.array([(-1, -3), (1, -3), (1, -1), (3, -1), (3, 1), (1, 1)]) * 0.4
_PLUS = np.concatenate([_PLUS, -_PLUS])
_CROSS = _PLUS @ np.array([[1, 1], [-1, 1]]) / np.sqrt(2)
STAR = _star(5, 1.4, 0.65)
# Sized to look as heavy as the unit circle, which is None.
OUTLINES = (
    None,
    _star(3, 1.5, 0),
    _star(4, 1.22, 0, 45),
    _star(4, 1.35, 0),
    _star(3, 1.5, 0, 180),
    _PLUS,
    _CROSS,
    STAR,
    _star(3, 1.5, 0, 270),
    _star(3, 1.5, 0, 90),
)


class Look(NamedTuple):
    """The colour and marker of a group."""

    colour: str
    outline: Floats | None = None
    hollow: bool = False


def look_of(group: int) -> Look:
    """Nine colours and twenty markers have no common factor, so the first 180 groups all differ."""
    lap, shape = divmod(group, len(OUTLINES))
    return Look(COLOURS[group % len(COLOURS)], OUTLINES[shape], hollow=lap % 2 == 1)


def tint(colour: str, strength: float) -> str:
    """The colour thinned with white; opaque, so that it prints alike everywhere."""
    return "#" + bytes(round(255 - strength * (255 - channel)) for channel in bytes.fromhex(colour[1:])).hex()
